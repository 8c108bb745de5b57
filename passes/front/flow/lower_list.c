/* A list of n tensors of one shape is a tensor with n rows. A row that nobody wrote is zeros. */
#include "passes/front/flow/lower.h"

enum {
    MAX_LIST_CHAIN = 64 /* nodes to look through for where a list comes from */
};

static Tensor *as_length(Edit *edit, Tensor *count) {
    return BUILD(edit, "Reshape($0, [1])", lower_convert(edit, count, TYPE_I64));
}

Tensor *list_build_zeros(Edit *edit, const Node *blank, ElementType type, Tensor *row_shape) {
    Tensor *length = node_is(blank, "tf.EmptyTensorList") ? BUILD(edit, "i64([0])")
                                                          : as_length(edit, node_input(blank, 1));
    if (type == TYPE_UNKNOWN) {
        edit_fail(edit, "its elements are of a type that IR lacks");
        return length;
    }
    return BUILD(edit, "Broadcast($0, Concat($1, $2, axis=0))", build_operand(edit, VALUE(0), type),
                 length, row_shape);
}

void list_lower_reserve(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *shape = lower_input(lower, 0);
    Dim sizes[MAX_RANK];
    int rank = shape->shape.rank == 1 ? tensor_dims(shape, sizes, MAX_RANK - 1) : -1;
    for (int i = 0; i < rank; i++)
        if (dim_is_number(sizes[i]) && sizes[i] < 0)
            rank = -1;
    if (rank < 0)
        edit_fail(edit, "the shape of its elements is not known; give the TensorArray a whole "
                        "element_shape");
    lower_finish(lower, list_build_zeros(edit, lower->node, node_type(lower->node, "element_dtype"),
                                         lower_convert(edit, shape, TYPE_I64)));
}

const Node *list_find_blank(const Tensor *list) {
    const Node *source = list->producer;
    for (int i = 0; i < MAX_LIST_CHAIN && node_is(source, "Identity"); i++)
        source = node_producer(source, 0);
    bool is_blank = node_is_one_of(source, "tf.TensorListReserve tf.EmptyTensorList");
    return is_blank && node_input(source, 1) ? source : NULL;
}

/* A branch's Parameter stands for the list as it was. */
static const Tensor *step_back(const Tensor *list) {
    const Node *node = list->producer;
    for (int b = 0; b < node->body_count; b++)
        for (int i = 0; i < node->bodies[b].output_count; i++) {
            const PortLink *link = &node->bodies[b].outputs[i];
            if (link->port == list->port && !node_is(node_producer(link->inner, 0), "Parameter"))
                return node_input(link->inner, 0);
        }
    return node_is(node, "Identity") ? node_input(node, 0) : NULL;
}

const Tensor *list_find_rows(const Tensor *list) {
    for (int i = 0; list && i < MAX_LIST_CHAIN; i++, list = step_back(list))
        if (node_is(list->producer, "ScatterUpdate"))
            return node_input(list->producer, 2);
    return NULL;
}

/* A blank list takes its shape from the first rows. */
static Tensor *list_for_rows(Lower *lower, Tensor *rows) {
    const Node *blank = list_find_blank(lower_input(lower, 0));
    int rank;
    if (!blank || !lower_rank(lower, rows, &rank))
        return lower_input(lower, 0);
    return list_build_zeros(lower->edit, blank, rows->type,
                            lower_dimensions(lower->edit, rows, 1, rank));
}

static Dim value_of(const Tensor *count) {
    Dim value = DIM_UNKNOWN;
    return tensor_dims(count, &value, 1) == 1 ? value : DIM_UNKNOWN;
}

static Tensor *extend(Lower *lower, Tensor *list, Tensor *minimum) {
    Edit *edit = lower->edit;
    int rank;
    if (!lower_rank(lower, list, &rank) ||
        (rank > 0 && count_compare(minimum, list->shape.dims[0]).at_most))
        return list;
    static const int64_t zeros[MAX_RANK];
    Tensor *missing = BUILD(edit, "Maximum(Subtract($0, $1), 0)", as_length(edit, minimum),
                            lower_dimensions(edit, list, 0, 1));
    if (rank > 1)
        missing = BUILD(edit, "Concat($0, $1, axis=0)", missing, INTEGERS(zeros, rank - 1));
    return BUILD(edit, "Pad($0, $1, $2, pad_mode=\"constant\")", list, INTEGERS(zeros, rank),
                 missing);
}

void list_lower_extend(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *list = lower_input(lower, 0), *minimum = lower_input(lower, 1);
    Tensor *extended = extend(lower, list, minimum);
    /* A loop that may stop early still yields a list of known length. */
    const Node *loop = list->producer;
    loop = node_is(loop, "Slice") ? node_producer(loop, 0) : loop;
    if (extended != list && node_is(loop, "Loop") && node_is(node_producer(loop, 0), "Maximum") &&
        count_compare(node_input(loop, 0), value_of(minimum)).at_most) {
        Tensor *row_shape = lower_dimensions(edit, list, 1, list->shape.rank);
        extended = BUILD(edit, "Reshape($0, Concat($1, $2, axis=0))", extended,
                         as_length(edit, minimum), row_shape);
    }
    lower_finish(lower, extended);
}

void list_lower_resize(Lower *lower) {
    Tensor *size = lower_input(lower, 1);
    Tensor *list = extend(lower, lower_input(lower, 0), size);
    lower_finish(lower, BUILD(lower->edit, "Slice($0, [0], $1, [1], [0])", list,
                              as_length(lower->edit, size)));
}

void list_lower_write(Lower *lower) {
    Edit *edit = lower->edit;
    bool is_single = node_is(lower->node, "tf.TensorListSetItem");
    Tensor *indices = is_single ? lower_build(lower, "Reshape($1, [1])") : lower_input(lower, 2);
    Tensor *rows = is_single ? lower_build(lower, "Unsqueeze($2, [0])") : lower_input(lower, 1);
    Tensor *list = list_for_rows(lower, rows);
    if (!is_single || node_flag(lower->node, "resize_if_index_out_of_bounds"))
        list = extend(lower, list, BUILD(edit, "Add(ReduceMax($0, [0]), 1)", indices));
    lower_finish(lower, BUILD(edit, "ScatterUpdate($0, $1, $2, 0)", list, indices, rows));
}

void list_lower_append(Lower *lower) {
    Tensor *row = lower_build(lower, "Unsqueeze($1, [0])");
    lower_finish(lower,
                 BUILD(lower->edit, "Concat($0, $1, axis=0)", list_for_rows(lower, row), row));
}

void list_lower_concat(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *list = lower_input(lower, 0);
    int rank;
    if (!lower_rank(lower, list, &rank))
        return;
    if (rank < 2 || !dim_is_number(list->shape.dims[1]))
        edit_fail(edit, "its elements must all have one fixed length along axis 0");
    Tensor *row_shape = lower_dimensions(edit, list, 2, rank);
    Tensor *length = lower_dimensions(edit, list, 1, 2),
           *count = lower_dimensions(edit, list, 0, 1);
    Tensor *outputs[] = {BUILD(edit, "Reshape($0, Concat([-1], $1, axis=0))", list, row_shape),
                         BUILD(edit, "Broadcast($0, $1)", length, count)};
    edit_replace_outputs(edit, lower->node, TENSORS(outputs, 2));
}
