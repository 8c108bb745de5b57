/* Turns a file's tensors into constants, which point into the file wherever the bytes allow. */
#include "src/formats/onnx/reader.h"
#include "src/formats/onnx/types.h"

static bool read_shape(const Onnx__Tensor *source, Shape *shape, Error *error) {
    if (source->n_dims > MAX_RANK)
        return error_set(error, "rank %zu is more than %d", source->n_dims, MAX_RANK);
    *shape = (Shape){.rank = (int)source->n_dims};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (source->dims[axis] < 0)
            return error_set(error, "dimension %d is negative", axis);
        shape->dims[axis] = source->dims[axis];
    }
    if (shape_count(shape) < 0)
        return error_set(error, "shape %s has too many elements", shape_label(NULL, shape).text);
    return true;
}

/* Each varint holds the bits of one element, or of one byte of packed elements. */
static bool decode_varints(Arena *arena, Bytes varints, ElementType type, size_t size, Bytes *out,
                           Error *error) {
    size_t width = element_size(type, 1), count = size / width;
    if (count > varints.size)
        return error_set(error, "it holds fewer than the %zu values of its shape", count);
    uint8_t *bytes = arena_allocate(arena, count, width);
    for (size_t i = 0; i < count; i++) {
        uint64_t bits;
        if (!protobuf_take_varint(&varints, &bits))
            return error_set(error, "it holds fewer than the %zu values of its shape", count);
        for (size_t byte = 0; byte < width; byte++)
            bytes[i * width + byte] = (uint8_t)(bits >> (8 * byte));
    }
    if (varints.size > 0)
        return error_set(error, "it holds more than the %zu values of its shape", count);
    *out = (Bytes){bytes, size};
    return true;
}

static Bytes typed_field(Arena *arena, const Onnx__Tensor *source, ElementType type) {
    switch (type) {
    case TYPE_F32:
        return payload_join(arena, source->float_data, source->n_float_data);
    case TYPE_F64:
        return payload_join(arena, source->double_data, source->n_double_data);
    case TYPE_I64:
        return payload_join(arena, source->int64_data, source->n_int64_data);
    case TYPE_U32:
    case TYPE_U64:
        return payload_join(arena, source->uint64_data, source->n_uint64_data);
    default:
        return payload_join(arena, source->int32_data, source->n_int32_data);
    }
}

static bool find_inline(OnnxReader *reader, const Onnx__Tensor *source, ElementType type,
                        size_t size, Bytes *bytes) {
    Arena *arena = &reader->model->arena;
    *bytes = payload_bytes(source->raw_data);
    if (bytes->size == 0) {
        *bytes = typed_field(arena, source, type);
        if (type != TYPE_F32 && type != TYPE_F64)
            return decode_varints(arena, *bytes, type, size, bytes, reader->error);
    }
    if (bytes->size != size)
        return error_set(reader->error, "it holds %zu bytes, but its type and shape need %zu",
                         bytes->size, size);
    return true;
}

static bool is_in_file(const MappedFile *file, Bytes bytes) {
    return (uintptr_t)bytes.start - (uintptr_t)file->bytes < file->size;
}

const Constant *onnx_read_constant(OnnxReader *reader, const Onnx__Tensor *source) {
    Arena *arena = &reader->model->arena;
    ElementType type = onnx_element_type(source->data_type);
    Shape shape;
    if (!read_shape(source, &shape, reader->error))
        return NULL;
    size_t size = element_size(type, (size_t)shape_count(&shape));
    if (size == 0)
        return constant_view(arena, type, &shape, "", NULL);
    const MappedFile *file = reader->file;
    Bytes bytes;
    bool found = source->is_external ? onnx_find_external(reader, source, size, &file, &bytes)
                                     : find_inline(reader, source, type, size, &bytes);
    if (!found)
        return NULL;
    return constant_view(arena, type, &shape, bytes.start, is_in_file(file, bytes) ? file : NULL);
}
