/* An Einsum of two operands is a MatMul if one index is summed over, each operand has one index of
 * its own, and all others are in both operands and the result. Transposes bring the operands to
 * [batch..., row, inner] and [batch..., inner, column], and the product to the result's order. */
#include <ctype.h>

#include "passes/middle/fusion.h"

/* One character for each axis. The axes that an ellipsis stands for are digits. */
typedef struct Term {
    char axes[MAX_RANK + 1];
    Tensor *tensor;
} Term;

static void append_axis(Term *term, char axis) {
    size_t length = strlen(term->axes);
    if (length < MAX_RANK)
        term->axes[length] = axis;
}

/* Inference has checked the equation. False for an index that is repeated, or a rank unknown. */
static bool read_term(const char **text, Tensor *tensor, Term *term) {
    *term = (Term){.tensor = tensor};
    const char *end = *text + strcspn(*text, ",-");
    int spare = tensor->shape.rank;
    for (const char *at = *text; at < end; at++)
        spare -= isalpha((unsigned char)*at) != 0;
    for (const char *at = *text; at < end; at++) {
        while (*at == '.' && spare > 0)
            append_axis(term, (char)('0' + --spare));
        if (strchr(term->axes, *at))
            return false;
        if (isalpha((unsigned char)*at))
            append_axis(term, *at);
    }
    *text = end + strspn(end, ",->");
    return (int)strlen(term->axes) == tensor->shape.rank;
}

/* The axes of `term` that `second` and `third` have, or lack, as asked. */
static Term select_axes(const Term *term, const Term *second, bool in_second, const Term *third,
                        bool in_third) {
    Term selected = {0};
    for (const char *axis = term->axes; *axis; axis++)
        if (!!strchr(second->axes, *axis) == in_second && !!strchr(third->axes, *axis) == in_third)
            append_axis(&selected, *axis);
    return selected;
}

static int place_of(const Term *term, char axis) {
    return (int)(strchr(term->axes, axis) - term->axes);
}

static Term matrices(Term batch, char row, char column) {
    append_axis(&batch, row);
    append_axis(&batch, column);
    return batch;
}

static Tensor *arrange(Edit *edit, Term from, Term to) {
    if (string_equal(from.axes, to.axes))
        return from.tensor;
    int64_t order[MAX_RANK];
    size_t rank = strlen(to.axes);
    for (size_t i = 0; i < rank; i++)
        order[i] = place_of(&from, to.axes[i]);
    return BUILD(edit, "Transpose($0, $1)", from.tensor, INTEGERS(order, rank));
}

static bool is_probabilities(const Term *term) {
    const Node *producer = term->tensor->producer;
    return node_is(node_is(producer, "Convert") ? node_producer(producer, 0) : producer, "SoftMax");
}

/* An attention's probabilities go on the left as they are. Otherwise the result sets the order. */
static void multiply(PassRun *run, Node *einsum, Term a, Term b, Term result) {
    char row = select_axes(&a, &b, false, &result, true).axes[0];
    char column = select_axes(&b, &a, false, &result, true).axes[0];
    char inner = select_axes(&a, &b, true, &result, false).axes[0];
    bool swaps = is_probabilities(&a) != is_probabilities(&b)
                     ? is_probabilities(&b)
                     : place_of(&result, column) < place_of(&result, row);
    Term left = swaps ? b : a, right = swaps ? a : b;
    char first = swaps ? column : row, last = swaps ? row : column;
    Term batch = is_probabilities(&left) ? select_axes(&left, &right, true, &result, true)
                                         : select_axes(&result, &left, true, &right, true);
    Edit edit = pass_edit(run, "product", einsum);
    Tensor *rows = arrange(&edit, left, matrices(batch, first, inner));
    Term product = matrices(batch, first, last);
    product.tensor =
        BUILD(&edit, "MatMul($0, $1)", rows, arrange(&edit, right, matrices(batch, inner, last)));
    edit_replace(&edit, einsum, arrange(&edit, product, result));
    pass_commit(run, &edit);
}

static bool is_product(const Term *a, const Term *b, const Term *result) {
    size_t batch = strlen(select_axes(a, b, true, result, true).axes);
    Term inner = select_axes(a, b, true, result, false);
    if (strlen(inner.axes) != 1 || strlen(a->axes) != batch + 2 || strlen(b->axes) != batch + 2 ||
        strlen(result->axes) != batch + 2)
        return false;
    Dim left = a->tensor->shape.dims[place_of(a, inner.axes[0])];
    Dim right = b->tensor->shape.dims[place_of(b, inner.axes[0])];
    return (left == 1) == (right == 1);
}

static void visit(PassRun *run, Node *einsum) {
    const char *text = node_string(einsum, "equation", "");
    Term a, b, result;
    if (einsum->input_count == 2 && strstr(text, "->") &&
        read_term(&text, node_input(einsum, 0), &a) &&
        read_term(&text, node_input(einsum, 1), &b) &&
        read_term(&text, einsum->outputs[0], &result) && is_product(&a, &b, &result))
        multiply(run, einsum, a, b, result);
}

static void run_pass(PassRun *run) {
    pass_visit(run, "Einsum", visit);
}

const Pass einsum_to_matmul_pass = {
    .name = "einsum-to-matmul",
    .phase = PHASE_MIDDLE,
    .summary = "Spells an Einsum that is a matrix product as Transposes and a MatMul",
    .formula = "Einsum(a, b, \"bid,bjd->bij\")  ->  MatMul(a, Transpose(b))",
    .condition = "One index is summed over and does not broadcast, each operand has one index of "
                 "its own, and the others are in both operands and the result.",
    .benefit = "Keras and many PyTorch models write attention so, and the fusions know MatMul.",
    .example = "a = Parameter() : f32[2,3,4]\n"
               "b = Parameter() : f32[2,5,4]\n"
               "product = Einsum(a, b, equation=\"bid,bjd->bij\")\n"
               "y = Result(product)\n",
    .orderings = ORDERINGS(
        {.after = "identity-removal", .reason = "it looks for a SoftMax among the operands"},
        {.before = "attention-normalize", .reason = "that pass starts from MatMuls"}),
    .run = run_pass,
};
