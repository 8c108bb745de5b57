/* (x * a) * b = x * (a * b), (x + a) + b = x + (a + b), and (x * a + b) * c = x * (a * c) + b * c.
 * In floating point these hold up to rounding only while the constants are of ordinary size:
 * (x + 2^23) - 2^23 is how some models round. */
#include <math.h>

#include "passes/middle/fusion.h"

static const char rules[] =
    "rule two-factors\n"
    "  match   Multiply(inner:Multiply(x, a:Const), b:Const)\n"
    "  where   is_plain(x), is_moderate(a), is_moderate(b), stay_small(a, b)\n"
    "  rewrite Multiply(x, Multiply(a, b))\n"
    "\n"
    "rule two-terms\n"
    "  match   Add(inner:Add(x, a:Const), b:Const)\n"
    "  where   is_plain(x), is_moderate(a), is_moderate(b), stay_small(a, b)\n"
    "  rewrite Add(x, Add(a, b))\n"
    "\n"
    "rule factor-over-sum\n"
    "  match   Multiply(Add(Multiply(x, a:Const), b:Const), c:Const)\n"
    "  where   is_plain(x), is_moderate(a), is_moderate(b), is_moderate(c), stay_small(a, c),\n"
    "          stay_small(b, c)\n"
    "  rewrite Add(Multiply(x, Multiply(a, c)), Multiply(b, c))\n";

/* Larger constants are weights, which no guard reads, and which are of ordinary size. */
static bool is_moderate(Guard *guard) {
    const Tensor *tensor = guard_tensor(guard, 0);
    if (!constant_is_small(tensor->constant) || !element_is_real(tensor->type))
        return true;
    double limit = element_info(tensor->type)->bits < 32 ? 16 : 1024, largest = 0;
    for (size_t i = 0; i < tensor->constant->count; i++)
        largest = fmax(largest, fabs(constant_real(tensor->constant, i)));
    return (largest <= limit && (largest == 0 || largest * limit * limit >= 1)) ||
           guard_refuse(guard, tensor->producer, guard_text(guard, "values up to %g", largest),
                        guard_text(guard, "values between %g and %g", 1 / (limit * limit), limit),
                        "merge the constants in the source model, if the rounding does not matter");
}

/* The runtime recognises a dequantisation by its own Multiply. */
static bool is_plain(Guard *guard) {
    Tensor *x = guard_tensor(guard, 0);
    const Node *first =
        node_is(x->producer, "Subtract") ? node_producer(x->producer, 0) : x->producer;
    bool is_quantised = node_is(first, "Convert") &&
                        element_is_integer(node_input(first, 0)->type) &&
                        element_info(node_input(first, 0)->type)->bits <= 8;
    guard->is_faint = true;
    return !is_quantised ||
           guard_refuse(guard, x->producer, "quantised values", "ordinary ones", NULL);
}

static bool stay_small(Guard *guard) {
    const Tensor *a = guard_tensor(guard, 0), *b = guard_tensor(guard, 1);
    Shape both;
    return (shape_broadcast(&a->shape, &b->shape, &both) &&
            shape_count(&both) <= MAX(shape_count(&a->shape), shape_count(&b->shape))) ||
           guard_refuse(
               guard, b->producer, guard_text(guard, "the shape %s", guard_shape(guard, b)),
               guard_text(guard, "one that does not enlarge %s", guard_shape(guard, a)), NULL);
}

const Pass linear_merge_pass = {
    .name = "linear-merge",
    .phase = PHASE_MIDDLE,
    .summary = "Merges chains of constant Multiplies and Adds",
    .formula = "(x * a) * b  ->  x * (a * b)\n(x + a) + b  ->  x + (a + b)",
    .condition = "The constants are of ordinary size, so that only the rounding changes, and "
                 "together they are no larger than apart.",
    .benefit = "Any chain of scales and shifts ends as one Multiply and one Add.",
    .example = "x = Parameter() : f32[n,2]\n"
               "bias = Add(x, [1, 2])\n"
               "shift = Add(bias, 0.5)\n"
               "y = Result(shift)\n",
    .orderings =
        ORDERINGS(AFTER_CLEANING_UP, {.after = "conv-scale-fusion",
                                      .reason = "that pass leaves a bias and a shift in a row"}),
    .rules = rules,
    .functions = FUNCTIONS(
        {"is_moderate", "constant", "its values are of ordinary size for its type", is_moderate},
        {"is_plain", "tensor", "it is not being dequantised", is_plain},
        {"stay_small", "a b", "broadcast together, they are no larger than the larger",
         stay_small}),
};
