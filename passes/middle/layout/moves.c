#include "passes/middle/layout/moves.h"

enum {
    MAX_FIXED_INPUTS = 5
};

typedef struct Mover Mover;

/* The node that is being built in place of `node`. */
typedef struct Move {
    Edit *edit;
    const Node *node;
    const Mover *mover;
    const Permutation *before, *after;
    Tensor **inputs; /* the data inputs are in their new layout already */
    int input_count;
    Attribute *attributes;
} Move;

struct Mover {
    const char *ops;
    bool all_inputs; /* are data, and not only the first */
    int port;        /* of the axes; or the last of the vectors that have an entry for each axis */
    /* `after` arrives as a copy of `before`. NULL accepts. */
    bool (*plan)(const Mover *mover, const Node *node, const Permutation *before,
                 Permutation *after);
    void (*adapt)(Move *move);
    Tensor *(*build)(Move *move); /* where the op itself changes */
};

static void set_attribute(Move *move, const char *name, Value value) {
    for (int i = 0; i < move->node->attribute_count; i++)
        if (string_equal(move->attributes[i].name, name))
            move->attributes[i].value = value_copy(&move->edit->model->arena, value);
}

static bool plan_elementwise(const Mover *mover, const Node *node, const Permutation *before,
                             Permutation *after) {
    (void)mover, (void)after;
    if (node->outputs[0]->shape.rank != before->rank || node_is(node, "ConvertLike") ||
        string_equal(node_string(node, "auto_broadcast", ""), "pdpd"))
        return false;
    /* A vector of slopes lies along axis 1, not along the last. */
    const Tensor *slope = node_is(node, "PReLU") ? node_input(node, 1) : NULL;
    return !slope || slope->shape.rank > 1 || shape_count(&slope->shape) == 1;
}

/* The axes as the node lists them. Without that input, they count up, one for each of input 1. */
static int list_axes(const Node *node, int port, int rank, int64_t *axes) {
    if (!node_input(node, port)) {
        int64_t count = node_input(node, 1) ? shape_count(&node_input(node, 1)->shape) : -1;
        for (int i = 0; i < MIN(count, rank); i++)
            axes[i] = i;
        return count <= rank ? (int)count : -1;
    }
    int count = tensor_integers(node_input(node, port), axes, MAX_RANK);
    for (int i = 0; i < count; i++) {
        if (axes[i] < -rank || axes[i] >= rank)
            return -1;
        axes[i] += axes[i] < 0 ? rank : 0;
    }
    return count;
}

static bool plan_axes(const Mover *mover, const Node *node, const Permutation *before,
                      Permutation *after) {
    (void)after;
    int64_t axes[MAX_RANK];
    return list_axes(node, mover->port, before->rank, axes) > 0 &&
           integers_all_equal(node_integers(node, "pads_begin"), 0) &&
           integers_all_equal(node_integers(node, "pads_end"), 0);
}

static void adapt_axes(Move *move) {
    int port = move->mover->port;
    int64_t axes[MAX_RANK] = {0};
    int count = list_axes(move->node, port, move->before->rank, axes);
    for (int i = 0; i < count; i++)
        axes[i] = (uint8_t)move->before->axes[axes[i]];
    const Tensor *old = node_input(move->node, port);
    Value value = old && old->shape.rank == 0 ? VALUE(axes[0]) : VALUE(INTEGERS(axes, count));
    move->inputs[port] = build_operand(move->edit, value, TYPE_I64);
    move->input_count = MAX(move->input_count, port + 1);
}

static bool plan_reduction(const Mover *mover, const Node *node, const Permutation *before,
                           Permutation *after) {
    AxisSet axes;
    if (!tensor_axes(node_input(node, mover->port), before->rank, &axes) || axes == 0)
        return false;
    if (node->outputs[0]->shape.rank == before->rank)
        return true;
    int keys[MAX_RANK], count = 0;
    for (int i = 0; i < before->rank; i++)
        if (!(axes >> i & 1))
            keys[count++] = (uint8_t)before->axes[i];
    *after = permutation_from_keys(keys, count);
    return count == node->outputs[0]->shape.rank;
}

static void adapt_reduction(Move *move) {
    AxisSet set = 0;
    tensor_axes(node_input(move->node, 1), move->before->rank, &set);
    Permutation inverse = permutation_invert(move->before);
    int64_t axes[MAX_RANK];
    int count = 0;
    for (int i = 0; i < inverse.rank; i++)
        if (set >> inverse.axes[i] & 1)
            axes[count++] = i;
    move->inputs[1] = build_operand(move->edit, VALUE(INTEGERS(axes, count)), TYPE_I64);
}

static bool plan_axis_attribute(const Mover *mover, const Node *node, const Permutation *before,
                                Permutation *after) {
    (void)mover, (void)after;
    int64_t axis = node_integer(node, "axis", 0);
    return axis >= -before->rank && axis < before->rank;
}

static void adapt_axis_attribute(Move *move) {
    int64_t axis = node_integer(move->node, "axis", 0);
    axis += axis < 0 ? move->before->rank : 0;
    set_attribute(move, "axis", value_integer(move->before->axes[axis]));
}

static bool plan_vectors(const Mover *mover, const Node *node, const Permutation *before,
                         Permutation *after) {
    (void)after;
    for (int port = 1; port <= mover->port; port++)
        if (!shape_same(&node_input(node, port)->shape, &SHAPE(before->rank)))
            return false;
    return true;
}

static Tensor *gather_entries(Edit *edit, Tensor *vector, const Permutation *order) {
    int64_t indices[MAX_RANK];
    for (int i = 0; i < order->rank; i++)
        indices[i] = (uint8_t)order->axes[i];
    return BUILD(edit, "Gather($0, i64($1), 0)", vector, INTEGERS(indices, order->rank));
}

static void adapt_vectors(Move *move) {
    Permutation inverse = permutation_invert(move->before);
    for (int port = 1; port <= move->mover->port; port++)
        move->inputs[port] = gather_entries(move->edit, move->inputs[port], &inverse);
}

/* The batch is numbered through the blocked axes in their order, so that must stay. */
static bool plan_blocks(const Mover *mover, const Node *node, const Permutation *before,
                        Permutation *after) {
    Shape blocks = {.rank = before->rank};
    return before->axes[0] == 0 && plan_vectors(mover, node, before, after) &&
           tensor_integers(node_input(node, 1), blocks.dims, MAX_RANK) == before->rank &&
           permutation_keeps_bytes(before, &blocks);
}

static bool plan_strided_slice(const Mover *mover, const Node *node, const Permutation *before,
                               Permutation *after) {
    (void)mover, (void)after;
    int64_t values[MAX_RANK];
    int count = tensor_integers(node_input(node, 1), values, before->rank);
    for (int port = 2; port < node->input_count; port++)
        if (tensor_integers(node_input(node, port), values, before->rank) != count)
            return false;
    return count > 0 && integers_all_equal(node_integers(node, "new_axis_mask"), 0) &&
           integers_all_equal(node_integers(node, "shrink_axis_mask"), 0) &&
           integers_all_equal(node_integers(node, "ellipsis_mask"), 0);
}

static void adapt_strided_slice(Move *move) {
    const Permutation *layout = move->before;
    int64_t values[MAX_RANK], moved[MAX_RANK];
    int count = 0;
    for (int port = 1; port < move->input_count; port++) {
        count = tensor_integers(move->inputs[port], values, MAX_RANK);
        for (int i = 0; i < layout->rank; i++)
            moved[layout->axes[i]] = i < count ? values[i] : 1;
        move->inputs[port] =
            build_operand(move->edit, VALUE(INTEGERS(moved, layout->rank)), TYPE_I64);
    }
    static const char *const masks[] = {"begin_mask", "end_mask"};
    for (size_t m = 0; m < COUNT_OF(masks); m++) {
        Integers mask = node_integers(move->node, masks[m]);
        for (int i = 0; i < layout->rank; i++)
            moved[layout->axes[i]] = i >= count || ((size_t)i < mask.count && mask.items[i]);
        set_attribute(move, masks[m], VALUE(INTEGERS(moved, layout->rank)));
    }
}

static Shape without_unit_axes(const Shape *shape) {
    Shape rest = {0};
    for (int i = 0; i < shape->rank; i++)
        if (shape->dims[i] != 1)
            rest.dims[rest.rank++] = shape->dims[i];
    return rest;
}

bool node_reshapes_unit_axes(const Node *node) {
    if (!string_in_words(node->op->name, "Reshape Squeeze Unsqueeze"))
        return false;
    const Shape *input = &node_input(node, 0)->shape, *output = &node->outputs[0]->shape;
    if (input->rank < 0 || output->rank < 0)
        return false;
    Shape from = without_unit_axes(input), to = without_unit_axes(output);
    /* One size that is left is the number of elements, known or not. */
    return from.rank == to.rank &&
           (!node_is(node, "Reshape") || from.rank == 1 || shape_same(&from, &to));
}

/* An axis of size one may go anywhere. It stays first if it is first, and otherwise goes with the
 * spatial axes, which is where the next convolution will want it. */
Permutation move_across_unit_axes(const Permutation *layout, const Shape *from, const Shape *to) {
    int keys[MAX_RANK];
    for (int i = 0, source = 0; i < to->rank; i++) {
        while (source < from->rank && from->dims[source] == 1)
            source++;
        int next = source < from->rank ? layout->axes[source] : MAX_RANK;
        if (to->dims[i] != 1) {
            keys[i] = next;
            source++;
        } else {
            keys[i] = i == 0 ? -1 : i == 1 ? next : keys[i - 1];
        }
    }
    return permutation_from_keys(keys, to->rank);
}

static bool plan_reshape(const Mover *mover, const Node *node, const Permutation *before,
                         Permutation *after) {
    (void)mover;
    if (!node_reshapes_unit_axes(node))
        return false;
    *after = move_across_unit_axes(before, &node_input(node, 0)->shape, &node->outputs[0]->shape);
    return true;
}

static Tensor *build_reshape(Move *move) {
    Shape shape = permutation_source_shape(move->after, &move->node->outputs[0]->shape);
    return reshape_unit_axes(move->edit, move->inputs[0], &shape);
}

static bool plan_shape(const Mover *mover, const Node *node, const Permutation *before,
                       Permutation *after) {
    (void)mover, (void)node, (void)before;
    *after = (Permutation){.rank = 1};
    return true;
}

static Tensor *build_shape(Move *move) {
    Node *shape = edit_add_like(move->edit, move->node, TENSORS(move->inputs, 1));
    return gather_entries(move->edit, shape->outputs[0], move->before);
}

static const Mover elementwise = {.all_inputs = true, .plan = plan_elementwise};
static const Mover movers[] = {
    {"MVN NormalizeL2", .port = 1, plan_reduction, adapt_reduction}, /* and every reduction */
    {"Split VariadicSplit CumSum", .port = 1, plan_axes, adapt_axes},
    {"Interpolate", .port = 2, plan_axes, adapt_axes},
    {"Slice", .port = 4, plan_axes, adapt_axes},
    {"StridedSlice", .plan = plan_strided_slice, adapt_strided_slice},
    {"SoftMax LogSoftmax", .plan = plan_axis_attribute, adapt_axis_attribute},
    {"Concat", .all_inputs = true, .plan = plan_axis_attribute, adapt_axis_attribute},
    {"Tile", .port = 1, plan_vectors, adapt_vectors},
    {"Pad", .port = 2, plan_vectors, adapt_vectors},
    {"SpaceToBatch BatchToSpace", .port = 3, plan_blocks, adapt_vectors},
    {"Reshape Squeeze Unsqueeze", .plan = plan_reshape, .build = build_reshape},
    {"ShapeOf", .plan = plan_shape, .build = build_shape},
};

static const Mover *find_mover(const Node *node) {
    if (node_has_trait(node, OP_REDUCTION))
        return &movers[0];
    if (node_has_trait(node, OP_ELEMENTWISE) || node_is(node, "PReLU"))
        return &elementwise;
    for (size_t i = 0; i < COUNT_OF(movers); i++)
        if (string_in_words(node->op->name, movers[i].ops))
            return &movers[i];
    return NULL;
}

int move_count_data_inputs(const Node *node) {
    const Mover *mover = find_mover(node);
    return !mover ? 0 : mover->all_inputs ? node->input_count : 1;
}

bool move_is_possible(const Node *node, const Permutation *before, Permutation *after) {
    const Mover *mover = find_mover(node);
    *after = *before;
    if (!mover || !mover->plan(mover, node, before, after))
        return false;
    for (int port = 0, count = move_count_data_inputs(node); port < count; port++)
        if (node_input(node, port)->shape.rank < 0)
            return false;
    for (int port = 0; port < node->output_count; port++)
        if (node->outputs[port]->shape.rank != after->rank)
            return false;
    return true;
}

bool move_input_is_free(const Tensor *tensor) {
    return node_is(tensor->producer, "Const") || shape_count(&tensor->shape) == 1;
}

static Tensor *untransposed(Edit *edit, Tensor *tensor, const Permutation *layout) {
    Permutation inverse = permutation_invert(layout);
    int missing = layout->rank - tensor->shape.rank;
    if (missing == 0)
        return permutation_apply(edit, tensor, &inverse);
    if (shape_count(&tensor->shape) == 1)
        return tensor;
    Shape full = {.rank = (uint8_t)layout->rank};
    for (int i = 0; i < full.rank; i++)
        full.dims[i] = i < missing ? 1 : tensor->shape.dims[i - missing];
    if (!permutation_keeps_bytes(layout, &full))
        return permutation_apply(edit, reshape_unit_axes(edit, tensor, &full), &inverse);
    Shape source = permutation_source_shape(layout, &full);
    return reshape_unit_axes(edit, tensor, &source);
}

/* Appends the outputs, which are in the new layout. */
static void build_moved(Move *move, TensorList *outputs) {
    if (move->mover->build) {
        LIST_PUSH(outputs, move->mover->build(move));
        return;
    }
    NodeSpec spec = node_spec(move->node);
    if (move->mover->adapt) {
        spec.attributes = move->attributes = arena_copy(&move->edit->model->arena, spec.attributes,
                                                        spec.attribute_count * sizeof(Attribute));
        move->mover->adapt(move);
    }
    spec.inputs = TENSORS(move->inputs, move->input_count);
    Node *moved = edit_add(move->edit, &spec);
    for (int port = 0; port < moved->output_count; port++)
        LIST_PUSH(outputs, moved->outputs[port]);
}

Node *move_node(PassRun *run, const char *rule, Node *node, const Permutation *before) {
    Permutation after;
    move_is_possible(node, before, &after);
    Edit edit = pass_edit(run, rule, node);
    Move move = {&edit, node, find_mover(node), before, &after, .input_count = node->input_count};
    move.inputs = memory_allocate(MAX(node->input_count, MAX_FIXED_INPUTS), sizeof(Tensor *));
    for (int port = 0, data = move_count_data_inputs(node); port < node->input_count; port++) {
        Tensor *input = node_input(node, port);
        move.inputs[port] = port < data ? untransposed(&edit, input, before) : input;
    }
    TensorList outputs = {0};
    build_moved(&move, &outputs);
    Node *moved = outputs.count ? outputs.items[0]->producer : node;

    Node *first_transpose = NULL;
    for (size_t port = 0; port < outputs.count && !permutation_is_identity(&after); port++) {
        bool is_read = (int)port < node->output_count && node->outputs[port]->reader_count > 0;
        outputs.items[port] =
            is_read ? permutation_build(&edit, outputs.items[port], &after) : NULL;
        if (is_read && !first_transpose)
            first_transpose = outputs.items[port]->producer;
    }
    edit_replace_outputs(&edit, node, TENSORS(outputs.items, outputs.count));
    /* The name belongs to the node that does the work, which outlasts the Transpose. */
    if (first_transpose && !edit.failed)
        first_transpose->name = arena_format(&run->model->arena, "%s/Transpose", node->name);
    pass_commit(run, &edit);
    LIST_FREE(&outputs);
    free(move.inputs);
    return moved;
}
