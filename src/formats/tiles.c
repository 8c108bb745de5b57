#include "src/formats/tiles.h"

#include <sys/mman.h>
#include <unistd.h>

#include "src/formats/cropping.h"
#include "src/graph/graph.h"

enum {
    TILE_ELEMENTS = 1 << 16,
    MAX_TILE_ELEMENTS = 1 << 21,
    TRANSPOSED_ROWS = 32,
    CACHE_LINE = 64,
    PREFETCHED_RUNS = 6,
    MAX_PREFETCHED_BYTES = 1024,
    HUGE_PAGE = 1 << 21, /* touching one byte of a file may map this many */
};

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
            (constant->recipe && cropping_find(constant, &shape) &&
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

/* The processor does not foresee short runs that lie pages apart. */
static void prefetch(const char *bytes, size_t total, size_t offset, size_t size) {
    size_t end = MIN(offset + MIN(size, MAX_PREFETCHED_BYTES) + CACHE_LINE, total);
    for (; offset < end; offset += CACHE_LINE)
        __builtin_prefetch(bytes + offset);
}

static bool crop_bytes(const Constant *constant, const Box *box, Array *out, Error *error) {
    const Shape *shape = &constant->shape;
    size_t strides[MAX_RANK] = {0}, stride = element_size(constant->type, 1), run = stride,
           offset = 0;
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
        prefetch(constant->bytes, stride,
                 offset + PREFETCHED_RUNS * strides[MAX(outer_axes, 1) - 1], run);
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
    Array *inputs = memory_allocate((size_t)recipe->node->input_count, sizeof(Array));
    bool succeeded = true;
    for (int port = 0; succeeded && port < recipe->node->input_count; port++)
        succeeded = cropping->find_box(recipe, port, box, &part)
                        ? crop(recipe->inputs[port], &part, &inputs[port], error)
                        : constant_load(recipe->inputs[port], &inputs[port], error);
    succeeded = succeeded && (op_evaluate(recipe->node, inputs, out, error) ||
                              error_add_context(error, "node %s", node_source_name(recipe->node)));
    for (int port = 0; port < recipe->node->input_count; port++)
        array_free(&inputs[port]);
    free(inputs);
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
    const Cropping *cropping = cropping_find(constant, &shape);
    bool succeeded = cropping && reframe(&constant->shape, box, &shape, &inner) &&
                     crop_recipe(constant->recipe, cropping, &inner, out, error);
    out->shape = box->size;
    return succeeded;
}

static bool transposes(const Constant *constant) {
    const Recipe *recipe = constant->recipe;
    for (int port = 0; recipe && port < recipe->node->input_count; port++)
        if (node_is(recipe->node, "Transpose") || transposes(recipe->inputs[port]))
            return true;
    return false;
}

typedef struct Tiling {
    const Cropping *cropping; /* NULL if the constant is one tile */
    Shape shape;
    int axis;     /* a tile is some slices along this one */
    size_t slice; /* elements */
    size_t slices;
} Tiling;

static Tiling plan_tiles(const Constant *constant) {
    Tiling tiling = {.slice = 1};
    const Cropping *cropping = constant->recipe ? cropping_find(constant, &tiling.shape) : NULL;
    const Shape *shape = &tiling.shape;
    if (!cropping || constant->count <= SMALL_ELEMENTS || !has_whole_bytes(constant->type) ||
        !can_crop_inputs(constant->recipe))
        return (Tiling){.slice = MAX(constant->count, 1), .slices = 1};
    /* The rows of a transposed tile are columns in the file, so there must be enough of them. */
    size_t row = constant->count / (size_t)shape->dims[0];
    size_t budget = transposes(constant) ? MIN(row * TRANSPOSED_ROWS, MAX_TILE_ELEMENTS) : 0;
    budget = MAX(budget, TILE_ELEMENTS);
    tiling.axis = shape->rank - 1;
    while (tiling.axis > 0 && tiling.slice * (size_t)shape->dims[tiling.axis] <= budget)
        tiling.slice *= (size_t)shape->dims[tiling.axis--];
    tiling.slices = budget / tiling.slice;
    tiling.cropping = cropping;
    return tiling;
}

static bool is_stored_in_tiles(const Constant *constant) {
    return is_stored_whole(constant) || (constant->bytes && has_whole_bytes(constant->type));
}

size_t tiles_grain(const Constant *constant) {
    if (is_stored_in_tiles(constant))
        return TILE_ELEMENTS;
    Tiling tiling = plan_tiles(constant);
    return tiling.slice * tiling.slices;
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
    Tiling tiling = plan_tiles(constant);
    if (!tiling.cropping)
        return constant_load(constant, tile, error);
    const Dim *dims = tiling.shape.dims;
    Box box = {tiling.shape};
    size_t index = first / tiling.slice;
    for (int axis = tiling.axis; axis >= 0; axis--) {
        box.start[axis] = (int64_t)(index % (size_t)dims[axis]);
        box.size.dims[axis] = 1;
        index /= (size_t)dims[axis];
    }
    box.size.dims[tiling.axis] = MIN(dims[tiling.axis] - box.start[tiling.axis],
                                     (int64_t)MIN((end - first) / tiling.slice, tiling.slices));
    return crop_recipe(constant->recipe, tiling.cropping, &box, tile, error);
}

void tiles_release(const Constant *constant) {
    if (constant->count <= TILE_ELEMENTS)
        return;
    if (constant->file && constant->bytes) {
        const MappedFile *file = constant->file;
        size_t offset = (size_t)((const uint8_t *)constant->bytes - file->bytes);
        size_t start = offset - offset % HUGE_PAGE;
        size_t end = offset + element_size(constant->type, constant->stored);
        madvise((void *)(file->bytes + start),
                MIN(end - end % HUGE_PAGE + HUGE_PAGE, file->size) - start, MADV_DONTNEED);
    }
    for (int i = 0; constant->recipe && i < constant->recipe->node->input_count; i++)
        tiles_release(constant->recipe->inputs[i]);
}
