#include "src/formats/tiles.h"

#include <sys/mman.h>
#include <unistd.h>

#include "src/graph/graph.h"

enum {
    TILE_ELEMENTS = 1 << 16,
    MAX_CROPPED_INPUTS = 16
};

typedef struct Box {
    Shape size;
    int64_t start[MAX_RANK];
} Box;

/* How a box of a recipe's output comes from boxes of its inputs. */
typedef struct Cropping {
    const char *op; /* NULL for the element-wise ones */
    /* The output's shape, before any reshaping. False if this use of the op cannot be cropped. */
    bool (*find_shape)(const Recipe *recipe, Shape *shape);
    /* The box of one input. False for an input that is needed whole. */
    bool (*find_box)(const Recipe *recipe, int port, const Box *output, Box *input);
    bool only_crops; /* the box of input 0 is the result */
} Cropping;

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

/* NULL if the recipe has none. Otherwise `shape` gets that of its op's output. */
static const Cropping *find_cropping(const Constant *constant, Shape *shape) {
    const Node *node = constant->recipe->node;
    for (const Cropping *row = croppings; row < croppings + COUNT_OF(croppings); row++)
        if (row->op ? node_is(node, row->op) : node_has_trait(node, OP_ELEMENTWISE))
            return row->find_shape(constant->recipe, shape) &&
                           shape_count(shape) == (int64_t)constant->count
                       ? row
                       : NULL;
    return NULL;
}

/* Restates a box of one shape in another, which may differ in axes of size 1 only. */
static bool reframe(const Shape *from, const Box *box, const Shape *to, Box *out) {
    *out = (Box){*to};
    int source = 0;
    for (int axis = 0; axis < to->rank; axis++) {
        if (to->dims[axis] == 1)
            continue;
        while (source < from->rank && from->dims[source] == 1)
            source++;
        if (source == from->rank || from->dims[source] != to->dims[axis])
            return false;
        out->start[axis] = box->start[source];
        out->size.dims[axis] = box->size.dims[source++];
    }
    return true;
}

static bool has_whole_bytes(ElementType type) {
    return element_info(type)->bits >= 8;
}

static bool is_stored_whole(const Constant *constant) {
    return constant->bytes && constant->stored == constant->count;
}

/* Such a one may be computed whole again for every tile. */
static bool is_cheap(const Constant *constant) {
    return (constant->recipe ? constant->recipe->work : constant->count) <= TILE_ELEMENTS / 8;
}

static bool can_crop(const Constant *constant);

static bool can_crop_inputs(const Recipe *recipe) {
    for (int port = 0; port < recipe->node->input_count; port++)
        if (!can_crop(recipe->inputs[port]))
            return false;
    return true;
}

static bool can_crop(const Constant *constant) {
    Shape shape;
    Box box;
    return has_whole_bytes(constant->type) &&
           (is_stored_whole(constant) || is_cheap(constant) ||
            (constant->recipe && find_cropping(constant, &shape) &&
             reframe(&constant->shape, &(Box){constant->shape}, &shape, &box) &&
             can_crop_inputs(constant->recipe)));
}

/* Reading, unlike the mapping, takes no page faults and leaves nothing resident. */
static bool read_bytes(const Constant *constant, size_t skipped, Array *out, Error *error) {
    const uint8_t *bytes = (const uint8_t *)constant->bytes + skipped;
    const MappedFile *file = constant->file;
    size_t size = array_size(out);
    if (!file) {
        memcpy(out->data, bytes, size);
        return true;
    }
    return pread(file->descriptor, out->data, size, bytes - file->bytes) == (ssize_t)size ||
           error_set(error, "%s: the file cannot be read, or has shrunk since it was opened",
                     file->path);
}

static bool crop_bytes(const Constant *constant, const Box *box, Array *out, Error *error) {
    const Shape *shape = &constant->shape;
    size_t strides[MAX_RANK], stride = element_size(constant->type, 1), run = stride, offset = 0;
    int outer_axes = 0; /* the rest lie in one run of bytes */
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        if (run == stride)
            run *= (size_t)box->size.dims[outer_axes = axis];
        strides[axis] = stride;
        offset += (size_t)box->start[axis] * stride;
        stride *= (size_t)shape->dims[axis];
    }
    size_t size = array_size(out);
    if (run == size)
        return read_bytes(constant, offset, out, error);
    int64_t index[MAX_RANK] = {0};
    for (size_t done = 0; done < size; done += run) {
        memcpy((char *)out->data + done, (const char *)constant->bytes + offset, run);
        for (int axis = outer_axes - 1; axis >= 0; axis--) {
            offset += strides[axis];
            if (++index[axis] < box->size.dims[axis])
                break;
            offset -= strides[axis] * (size_t)index[axis];
            index[axis] = 0;
        }
    }
    return true;
}

static bool crop(const Constant *constant, const Box *box, Array *out, Error *error);

static bool crop_recipe(const Recipe *recipe, const Cropping *cropping, const Box *box, Array *out,
                        Error *error) {
    Box part;
    if (cropping->only_crops)
        return cropping->find_box(recipe, 0, box, &part) &&
               crop(recipe->inputs[0], &part, out, error);
    Array inputs[MAX_CROPPED_INPUTS] = {0};
    bool succeeded = true;
    for (int port = 0; succeeded && port < recipe->node->input_count; port++)
        succeeded = cropping->find_box(recipe, port, box, &part)
                        ? crop(recipe->inputs[port], &part, &inputs[port], error)
                        : constant_load(recipe->inputs[port], &inputs[port], error);
    succeeded = succeeded && (op_evaluate(recipe->node, inputs, out, error) ||
                              error_add_context(error, "node %s", node_source_name(recipe->node)));
    for (int port = 0; port < recipe->node->input_count; port++)
        array_free(&inputs[port]);
    return succeeded;
}

static bool crop_stored(const Constant *constant, const Box *box, Array *out, Error *error) {
    if (array_allocate(out, constant->type, &box->size, error) &&
        (array_count(out) == 0 || crop_bytes(constant, box, out, error)))
        return true;
    array_free(out);
    return false;
}

/* For a constant that can_crop accepts. */
static bool crop(const Constant *constant, const Box *box, Array *out, Error *error) {
    if (is_stored_whole(constant) || shape_count(&box->size) == 0)
        return crop_stored(constant, box, out, error);
    if (is_cheap(constant)) {
        Array whole;
        bool succeeded =
            constant_load(constant, &whole, error) &&
            crop_stored(&(Constant){whole.type, whole.shape, .bytes = whole.data}, box, out, error);
        array_free(&whole);
        return succeeded;
    }
    Shape shape;
    Box inner;
    const Cropping *cropping = find_cropping(constant, &shape);
    bool succeeded = cropping && reframe(&constant->shape, box, &shape, &inner) &&
                     crop_recipe(constant->recipe, cropping, &inner, out, error);
    out->shape = box->size;
    return succeeded;
}

/* The first axis whose single slices fit a tile, and their number of elements. */
static int find_tiled_axis(const Shape *shape, size_t *grain) {
    int axis = shape->rank - 1;
    for (*grain = 1; axis > 0 && *grain * (size_t)shape->dims[axis] <= TILE_ELEMENTS; axis--)
        *grain *= (size_t)shape->dims[axis];
    return axis;
}

static const Cropping *find_tiling(const Constant *constant, Shape *shape) {
    const Cropping *cropping = constant->recipe ? find_cropping(constant, shape) : NULL;
    return cropping && shape->rank > 0 && has_whole_bytes(constant->type) &&
                   can_crop_inputs(constant->recipe)
               ? cropping
               : NULL;
}

static bool is_stored_in_tiles(const Constant *constant) {
    return is_stored_whole(constant) || (constant->bytes && has_whole_bytes(constant->type));
}

size_t tiles_grain(const Constant *constant) {
    Shape shape;
    size_t grain = MAX(constant->count, 1);
    if (is_stored_in_tiles(constant))
        return TILE_ELEMENTS;
    if (find_tiling(constant, &shape))
        find_tiled_axis(&shape, &grain);
    return grain;
}

static bool load_stored(const Constant *constant, size_t first, size_t count, Array *tile,
                        Error *error) {
    if (first + count <= constant->stored)
        return array_allocate(tile, constant->type, &SHAPE((Dim)count), error) &&
               read_bytes(constant, element_size(constant->type, first), tile, error);
    size_t start = MIN(first, MAX(constant->stored, 1) - 1);
    Constant rest = {constant->type, SHAPE((Dim)count), count, constant->stored - start,
                     (const char *)constant->bytes + element_size(constant->type, start)};
    return constant_load(&rest, tile, error);
}

bool tiles_load(const Constant *constant, size_t first, size_t end, Array *tile, Error *error) {
    *tile = (Array){0};
    if (is_stored_in_tiles(constant))
        return load_stored(constant, first, MIN(end - first, TILE_ELEMENTS), tile, error);
    Shape shape;
    const Cropping *cropping = find_tiling(constant, &shape);
    if (!cropping)
        return constant_load(constant, tile, error);
    size_t grain;
    int tiled_axis = find_tiled_axis(&shape, &grain);
    Box box = {shape};
    size_t slice = first / grain;
    for (int axis = tiled_axis; axis >= 0; axis--) {
        box.start[axis] = (int64_t)(slice % (size_t)shape.dims[axis]);
        box.size.dims[axis] = 1;
        slice /= (size_t)shape.dims[axis];
    }
    box.size.dims[tiled_axis] = MIN(shape.dims[tiled_axis] - box.start[tiled_axis],
                                    (int64_t)(MIN(end - first, TILE_ELEMENTS) / grain));
    return crop_recipe(constant->recipe, cropping, &box, tile, error);
}

void tiles_release(const Constant *constant) {
    if (constant->count <= TILE_ELEMENTS)
        return;
    if (constant->file && constant->bytes) {
        size_t before = (uintptr_t)constant->bytes % (size_t)getpagesize();
        madvise((char *)constant->bytes - before,
                before + element_size(constant->type, constant->stored), MADV_DONTNEED);
    }
    for (int i = 0; constant->recipe && i < constant->recipe->node->input_count; i++)
        tiles_release(constant->recipe->inputs[i]);
}
