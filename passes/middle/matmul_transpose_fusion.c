/* MatMul can read either operand with its last two axes swapped. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "rule second-operand\n"
    "  match   MatMul(a, swap:Transpose(b, Const), transpose_a=first, transpose_b=second)\n"
    "  where   swaps_last_axes(swap)\n"
    "  rewrite MatMul(a, b, transpose_a=first, transpose_b=negated(second))\n"
    "\n"
    "rule first-operand\n"
    "  match   MatMul(swap:Transpose(a, Const), b, transpose_a=first, transpose_b=second)\n"
    "  where   swaps_last_axes(swap)\n"
    "  rewrite MatMul(a, b, transpose_a=negated(first), transpose_b=second)\n";

static bool swaps_last_axes(Guard *guard) {
    Node *transpose = guard_node(guard, 0);
    const Tensor *order = node_input(transpose, 1);
    guard->is_faint = true;
    return node_swaps_last_axes(transpose) ||
           guard_refuse(
               guard, transpose,
               guard_text(guard, "the order %s", order ? guard_value(guard, order) : "none"),
               "one that swaps the last two axes and moves no other", NULL);
}

static Value negated(Edit *edit, const Value *arguments) {
    (void)edit;
    return value_boolean(!arguments[0].integer);
}

const Pass matmul_transpose_fusion_pass = {
    .name = "matmul-transpose-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Moves a Transpose of the last two axes into the MatMul after it",
    .formula = "MatMul(a, Transpose(b))  ->  MatMul(a, b, transpose_b=true)",
    .condition = "The Transpose swaps the last two axes and moves no other.",
    .benefit = "The transposed copy is never made.",
    .example = "a = Parameter() : f32[n,8]\n"
               "b = Parameter() : f32[m,8]\n"
               "swap = Transpose(b, [1, 0])\n"
               "product = MatMul(a, swap)\n"
               "y = Result(product)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP),
    .rules = rules,
    .functions = FUNCTIONS(
        {"swaps_last_axes", "transpose", "it swaps the last two axes only", swaps_last_axes},
        {"negated", "flag:any", "true for false, and false for true", .build = negated}),
};
