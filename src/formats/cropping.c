#include "src/formats/cropping.h"

#include "src/graph/graph.h"

enum {
    MAX_CROPPED_INPUTS = 16 /* every tile visits them all */
};

static int wrap_axis(int64_t axis, const Shape *shape) {
    return (int)(axis < 0 ? axis + shape->rank : axis);
}

static bool has_small_operands(const Recipe *recipe) {
    for (int port = 1; port < recipe->node->input_count; port++)
        if (!constant_is_small(recipe->inputs[port]))
            return false;
    return true;
}

static bool elementwise_shape(const Recipe *recipe, Shape *shape) {
    *shape = SHAPE_SCALAR;
    for (int port = 0; port < recipe->node->input_count; port++)
        if (!shape_broadcast(shape, &recipe->inputs[port]->shape, shape))
            return false;
    return string_in_words(node_string(recipe->node, "auto_broadcast", "none"), "none numpy");
}

static bool elementwise_box(const Recipe *recipe, int port, const Box *output, Box *input) {
    *input = (Box){recipe->inputs[port]->shape};
    for (int axis = 0, outer = output->size.rank - input->size.rank; axis < input->size.rank;
         axis++)
        if (input->size.dims[axis] != 1) {
            input->start[axis] = output->start[outer + axis];
            input->size.dims[axis] = output->size.dims[outer + axis];
        }
    return true;
}

static int transposed_axis(const Recipe *recipe, int axis) {
    return wrap_axis(constant_integer(recipe->inputs[1], (size_t)axis), &recipe->inputs[0]->shape);
}

static bool transpose_shape(const Recipe *recipe, Shape *shape) {
    *shape = recipe->inputs[0]->shape;
    if (!has_small_operands(recipe) || recipe->inputs[1]->count != (size_t)shape->rank)
        return false;
    for (int axis = 0; axis < shape->rank; axis++)
        shape->dims[axis] = recipe->inputs[0]->shape.dims[transposed_axis(recipe, axis)];
    return true;
}

static bool transpose_box(const Recipe *recipe, int port, const Box *output, Box *input) {
    input->size.rank = output->size.rank;
    for (int axis = 0; port == 0 && axis < output->size.rank; axis++) {
        input->start[transposed_axis(recipe, axis)] = output->start[axis];
        input->size.dims[transposed_axis(recipe, axis)] = output->size.dims[axis];
    }
    return port == 0;
}

static int concat_axis(const Recipe *recipe) {
    return wrap_axis(node_integer(recipe->node, "axis", 0), &recipe->inputs[0]->shape);
}

static int64_t concat_offset(const Recipe *recipe, int axis, int port) {
    int64_t offset = 0;
    while (port-- > 0)
        offset += recipe->inputs[port]->shape.dims[axis];
    return offset;
}

static bool concat_shape(const Recipe *recipe, Shape *shape) {
    int axis = concat_axis(recipe), count = recipe->node->input_count;
    *shape = recipe->inputs[0]->shape;
    shape->dims[axis] = concat_offset(recipe, axis, count);
    return count <= MAX_CROPPED_INPUTS;
}

static bool concat_box(const Recipe *recipe, int port, const Box *output, Box *input) {
    int axis = concat_axis(recipe);
    int64_t start = output->start[axis] - concat_offset(recipe, axis, port);
    int64_t end = MIN(start + output->size.dims[axis], recipe->inputs[port]->shape.dims[axis]);
    *input = *output;
    input->start[axis] = MAX(start, 0);
    input->size.dims[axis] = MAX(end - input->start[axis], 0);
    return true;
}

static int split_axis(const Recipe *recipe) {
    return wrap_axis(constant_integer(recipe->inputs[1], 0), &recipe->inputs[0]->shape);
}

static bool split_shape(const Recipe *recipe, Shape *shape) {
    *shape = recipe->inputs[0]->shape;
    if (!has_small_operands(recipe))
        return false;
    shape->dims[split_axis(recipe)] /= recipe->node->output_count;
    return true;
}

static bool split_box(const Recipe *recipe, int port, const Box *output, Box *input) {
    int axis = split_axis(recipe);
    *input = *output;
    input->start[axis] +=
        recipe->inputs[0]->shape.dims[axis] / recipe->node->output_count * recipe->port;
    return port == 0;
}

static int64_t clamp_index(int64_t index, int64_t length) {
    return index < 0 ? MAX(index + length, 0) : MIN(index, length);
}

/* The box of the input that a Slice takes, if its steps are all 1. */
static bool find_slice(const Recipe *recipe, Box *box) {
    const Constant *const *inputs = recipe->inputs;
    *box = (Box){inputs[0]->shape};
    if (!has_small_operands(recipe))
        return false;
    for (size_t i = 0; i < inputs[1]->count; i++) {
        int axis = recipe->node->input_count > 4
                       ? wrap_axis(constant_integer(inputs[4], i), &box->size)
                       : (int)i;
        int64_t length = inputs[0]->shape.dims[axis];
        box->start[axis] = clamp_index(constant_integer(inputs[1], i), length);
        box->size.dims[axis] =
            clamp_index(constant_integer(inputs[2], i), length) - box->start[axis];
        if (constant_integer(inputs[3], i) != 1)
            return false;
    }
    return true;
}

static bool slice_shape(const Recipe *recipe, Shape *shape) {
    Box box;
    bool is_box = find_slice(recipe, &box);
    *shape = box.size;
    return is_box;
}

static bool slice_box(const Recipe *recipe, int port, const Box *output, Box *input) {
    find_slice(recipe, input);
    input->size = output->size;
    for (int axis = 0; axis < output->size.rank; axis++)
        input->start[axis] += output->start[axis];
    return port == 0;
}

static const Cropping croppings[] = {
    {NULL, elementwise_shape, elementwise_box}, {"Transpose", transpose_shape, transpose_box},
    {"Concat", concat_shape, concat_box},       {"Split", split_shape, split_box, true},
    {"Slice", slice_shape, slice_box, true},
};

const Cropping *cropping_find(const Constant *constant, Shape *shape) {
    const Node *node = constant->recipe->node;
    for (const Cropping *row = croppings; row < croppings + COUNT_OF(croppings); row++)
        if (row->op ? node_is(node, row->op) : node_has_trait(node, OP_ELEMENTWISE))
            return row->find_shape(constant->recipe, shape) &&
                           shape_count(shape) == (int64_t)constant->count
                       ? row
                       : NULL;
    return NULL;
}
