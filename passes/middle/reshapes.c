/* A Reshape's result depends only on its input's elements and on its own output's shape. Where
 * inference knows that shape, in numbers or symbols, neither the nodes that compute it nor an
 * earlier Reshape are needed. */
#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

/* The target that takes `from` to `to`: numbers, 0 to copy a dimension, and at most one -1. */
static bool spell_target(const Shape *from, const Shape *to, int64_t target[MAX_RANK]) {
    int open = 0;
    for (int axis = 0; axis < to->rank; axis++) {
        Dim dim = to->dims[axis];
        bool is_copied = axis < from->rank && dim_same(dim, from->dims[axis]);
        if (dim == 0 && !is_copied)
            return false;
        target[axis] = dim_is_number(dim) ? dim : is_copied ? 0 : -1;
        open += target[axis] == -1;
    }
    return to->rank >= 0 && open <= 1;
}

static bool reshape_directly(PassRun *run, const char *rule, Node *node, Tensor *data) {
    const Shape *goal = &node->outputs[0]->shape;
    int64_t target[MAX_RANK];
    bool is_idle = shape_same(&data->shape, goal);
    if (!is_idle && !spell_target(&data->shape, goal, target))
        return false;
    Edit edit = pass_edit(run, rule, node);
    edit_replace(&edit, node,
                 is_idle ? data
                         : BUILD(&edit, "Reshape($0, $1, special_zero=true)", data,
                                 INTEGERS(target, goal->rank)));
    pass_commit(run, &edit);
    return true;
}

static void simplify_target(PassRun *run, Node *reshape) {
    if (!node_input(reshape, 1)->constant)
        reshape_directly(run, "known-target", reshape, node_input(reshape, 0));
}

static void simplify_shapes(PassRun *run) {
    pass_visit(run, "Reshape", simplify_target);
}

static bool is_reshaping(const Node *node) {
    return node_is(node, "Reshape") || node_is(node, "Squeeze") || node_is(node, "Unsqueeze");
}

static bool has_last_two(const Shape *shape, Dim before_last, Dim last) {
    return shape->rank >= 2 && dim_same(shape->dims[shape->rank - 2], before_last) &&
           dim_same(shape->dims[shape->rank - 1], last);
}

/* Exporters join the leading axes, swap the last two, and split the leading ones again. */
static void unwrap_transpose(PassRun *run, Node *last, const Node *transpose) {
    const Node *first = node_producer(transpose, 0);
    if (!is_reshaping(first) || !node_swaps_last_axes(transpose))
        return;
    Tensor *data = node_input(first, 0);
    const Shape *swapped = &transpose->outputs[0]->shape, *result = &last->outputs[0]->shape;
    Dim rows = swapped->dims[swapped->rank - 1], columns = swapped->dims[swapped->rank - 2];
    bool fits = has_last_two(&data->shape, rows, columns) && has_last_two(result, columns, rows) &&
                result->rank == data->shape.rank;
    for (int axis = 0; fits && axis < result->rank - 2; axis++)
        fits = dim_same(result->dims[axis], data->shape.dims[axis]);
    if (!fits)
        return;
    Edit edit = pass_edit(run, "around-transpose", last);
    edit_replace(&edit, last, build_last_axes_swapped(&edit, data));
    pass_commit(run, &edit);
}

/* Directly, or through a scale. */
static bool feeds_product(const Node *node) {
    const Node *reader = tensor_only_reader(node->outputs[0]);
    return node_is(node_is(reader, "Multiply") ? tensor_only_reader(reader->outputs[0]) : reader,
                   "MatMul");
}

/* A Reshape of the leading axes goes before the swap, so that the MatMul can take that in. */
static void postpone_transpose(PassRun *run, Node *last, const Node *transpose) {
    if (!node_swaps_last_axes(transpose) || !tensor_only_reader(transpose->outputs[0]) ||
        !feeds_product(last))
        return;
    Tensor *data = node_input(transpose, 0);
    const Shape *swapped = &transpose->outputs[0]->shape;
    Dim rows = swapped->dims[swapped->rank - 1], columns = swapped->dims[swapped->rank - 2];
    Shape goal = last->outputs[0]->shape;
    int64_t target[MAX_RANK];
    if (!has_last_two(&goal, columns, rows))
        return;
    goal.dims[goal.rank - 2] = rows;
    goal.dims[goal.rank - 1] = columns;
    if (!spell_target(&data->shape, &goal, target))
        return;
    Edit edit = pass_edit(run, "before-transpose", last);
    edit_replace(&edit, last,
                 build_last_axes_swapped(&edit, BUILD(&edit, "Reshape($0, $1, special_zero=true)",
                                                      data, INTEGERS(target, goal.rank))));
    pass_commit(run, &edit);
}

/* x.mean(axis).unsqueeze(axis) is the mean with keep_dims, which the normalisations look for. */
static void restore_axes(PassRun *run, Node *last, const Node *reduction) {
    AxisSet axes;
    if (node_flag(reduction, "keep_dims") || !node_axes(reduction, &axes) ||
        !tensor_only_reader(reduction->outputs[0]))
        return;
    Shape kept = node_input(reduction, 0)->shape;
    for (int axis = 0; axis < kept.rank; axis++)
        kept.dims[axis] = axes >> axis & 1 ? 1 : kept.dims[axis];
    if (!shape_same(&kept, &last->outputs[0]->shape))
        return;
    Edit edit = pass_edit(run, "restored-axes", last);
    edit_replace(&edit, last,
                 build_variant(&edit, reduction, node_inputs(reduction),
                               &(Attribute){"keep_dims", value_boolean(true)}, 1));
    pass_commit(run, &edit);
}

static void merge(PassRun *run, Node *second) {
    const Node *first = node_producer(second, 0);
    if (node_is(first, "Transpose"))
        unwrap_transpose(run, second, first);
    if (node_is(first, "Transpose") && second->alive)
        postpone_transpose(run, second, first);
    if (node_has_trait(first, OP_REDUCTION))
        restore_axes(run, second, first);
    if (!is_reshaping(first))
        return;
    Tensor *data = node_input(first, 0);
    if (reshape_directly(run, "chain", second, data) || !node_is(second, "Reshape") ||
        node_flag(second, "special_zero"))
        return;
    Edit edit = pass_edit(run, "chain", second);
    edit_replace(&edit, second,
                 BUILD(&edit, "Reshape($0, $1, special_zero=false)", data, node_input(second, 1)));
    pass_commit(run, &edit);
}

/* A merged chain may follow a reduction or a Transpose that its last node did not. */
static void merge_twice(PassRun *run, Node *node) {
    const Tensor *result = node->outputs[0];
    merge(run, node);
    if (result->producer != node && is_reshaping(result->producer))
        merge(run, result->producer);
}

static void merge_reshapes(PassRun *run) {
    pass_visit(run, "Reshape Squeeze Unsqueeze", merge_twice);
}

const Pass shape_simplify_pass = {
    .name = "shape-simplify",
    .phase = PHASE_MIDDLE,
    .summary = "Replaces a Reshape's computed target by a constant",
    .formula = "Reshape(x, Concat(batch, seq, 12, 64))  ->  Reshape(x, [0, 0, 12, 64])",
    .condition = "Each dimension of the result is a number, or the input's own at that place, "
                 "which 0 copies. One other may be left to -1. Dynamic dimensions stay dynamic.",
    .benefit = "The ShapeOf, Gather and Concat nodes that exporters write for each Reshape go.",
    .example = "x = Parameter() : f32[batch,6]\n"
               "shape = ShapeOf(x)\n"
               "batch = Gather(shape, i64([0]), 0)\n"
               "target = Concat(batch, [2, 3], axis=0)\n"
               "split = Reshape(x, target, special_zero=false)\n"
               "y = Result(split)\n",
    .run = simplify_shapes,
};

const Pass reshape_merge_pass = {
    .name = "reshape-merge",
    .phase = PHASE_MIDDLE,
    .summary = "Merges a chain of Reshapes, Squeezes and Unsqueezes",
    .formula = "Reshape(Reshape(x, a), b)  ->  Reshape(x, b)",
    .condition = "The last shape can be said in terms of x: a 0 in b copies a dimension of the "
                 "tensor between, and is spelled anew.",
    .benefit = "Fewer nodes, and often none: the chain may end in the shape that it began with.",
    .example = "x = Parameter() : f32[2,6]\n"
               "flat = Reshape(x, [12])\n"
               "grid = Reshape(flat, [3, 4])\n"
               "y = Result(grid)\n",
    .run = merge_reshapes,
};
