#include "src/formats/tf/values.h"

#include "src/formats/protobuf/protobuf.h"

enum {
    REFERENCE_OFFSET = 100 /* DT_FLOAT_REF is DT_FLOAT plus this */
};

typedef struct TypeRow {
    ElementType type;
    const char *foreign_name;
} TypeRow;

static const TypeRow type_rows[] = {
    [TF__DATA_TYPE__DT_FLOAT] = {TYPE_F32},
    [TF__DATA_TYPE__DT_DOUBLE] = {TYPE_F64},
    [TF__DATA_TYPE__DT_HALF] = {TYPE_F16},
    [TF__DATA_TYPE__DT_BFLOAT16] = {TYPE_BF16},
    [TF__DATA_TYPE__DT_INT8] = {TYPE_I8},
    [TF__DATA_TYPE__DT_INT16] = {TYPE_I16},
    [TF__DATA_TYPE__DT_INT32] = {TYPE_I32},
    [TF__DATA_TYPE__DT_INT64] = {TYPE_I64},
    [TF__DATA_TYPE__DT_UINT8] = {TYPE_U8},
    [TF__DATA_TYPE__DT_UINT16] = {TYPE_U16},
    [TF__DATA_TYPE__DT_UINT32] = {TYPE_U32},
    [TF__DATA_TYPE__DT_UINT64] = {TYPE_U64},
    [TF__DATA_TYPE__DT_BOOL] = {TYPE_BOOLEAN},
    [TF__DATA_TYPE__DT_STRING] = {.foreign_name = "string"},
    [TF__DATA_TYPE__DT_RESOURCE] = {.foreign_name = "resource"},
    [TF__DATA_TYPE__DT_VARIANT] = {.foreign_name = "variant"},
    [TF__DATA_TYPE__DT_COMPLEX64] = {.foreign_name = "complex64"},
    [TF__DATA_TYPE__DT_COMPLEX128] = {.foreign_name = "complex128"},
    [TF__DATA_TYPE__DT_QINT8] = {.foreign_name = "qint8"},
    [TF__DATA_TYPE__DT_QUINT8] = {.foreign_name = "quint8"},
    [TF__DATA_TYPE__DT_QINT16] = {.foreign_name = "qint16"},
    [TF__DATA_TYPE__DT_QUINT16] = {.foreign_name = "quint16"},
    [TF__DATA_TYPE__DT_QINT32] = {.foreign_name = "qint32"},
};

static TypeRow find_type(Tf__DataType type) {
    uint32_t index = (uint32_t)type;
    if (index > REFERENCE_OFFSET)
        index -= REFERENCE_OFFSET;
    return index < COUNT_OF(type_rows) ? type_rows[index] : (TypeRow){0};
}

ElementType tf_element_type(Tf__DataType type) {
    return find_type(type).type;
}

const char *tf_type_name(Tf__DataType type) {
    TypeRow row = find_type(type);
    if (row.type != TYPE_UNKNOWN)
        return element_name(row.type);
    return row.foreign_name ? row.foreign_name : "unknown";
}

bool tf_shape(const Tf__TensorShape *proto, Shape *shape, Error *error) {
    *shape = proto && proto->unknown_rank ? SHAPE_UNKNOWN : SHAPE_SCALAR;
    if (!proto || proto->unknown_rank)
        return true;
    if (proto->n_dim > MAX_RANK)
        return error_set(error, "a shape has rank %zu; the limit is %d", proto->n_dim, MAX_RANK);
    for (size_t i = 0; i < proto->n_dim; i++) {
        int64_t size = proto->dim[i]->size;
        if (size > MAX_ELEMENTS)
            return error_set(error, "a dimension of %lld is too large", (long long)size);
        shape->dims[shape->rank++] = size < 0 ? DIM_UNKNOWN : size;
    }
    return true;
}

static bool read_static_shape(const Tf__TensorShape *proto, Shape *shape, Error *error) {
    if (!tf_shape(proto, shape, error))
        return false;
    return shape_count(shape) >= 0 ||
           error_set(error, "a constant cannot have the shape %s", shape_label(NULL, shape).text);
}

Constant *tf_constant_view(Arena *arena, ElementType type, const Tf__TensorShape *shape,
                           const void *bytes, size_t size, const MappedFile *file, Error *error) {
    Shape fixed;
    if (!read_static_shape(shape, &fixed, error))
        return NULL;
    size_t needed = element_size(type, (size_t)shape_count(&fixed));
    if (size == needed)
        return constant_view(arena, type, &fixed, bytes, file);
    error_write(error, "%s%s takes %zu bytes, but the file gives %zu", element_name(type),
                shape_label(NULL, &fixed).text, needed, size);
    return NULL;
}

typedef struct Listed {
    const void *items;
    size_t count;
} Listed;

/* Types of fewer than 32 bits are listed as 32-bit integers; reals among them by their bits. */
static Listed narrow(Arena *arena, ElementType type, const int32_t *items, size_t count) {
    void *narrowed = arena_allocate(arena, count, element_size(type, 1));
    elements_convert(TYPE_I32, items, element_is_real(type) ? TYPE_U16 : type, narrowed, count);
    return (Listed){narrowed, count};
}

static Listed listed_values(Arena *arena, ElementType type, const Tf__TensorProto *tensor) {
    switch (type) {
    case TYPE_F32:
        return (Listed){tensor->float_val, tensor->n_float_val};
    case TYPE_F64:
        return (Listed){tensor->double_val, tensor->n_double_val};
    case TYPE_I32:
        return (Listed){tensor->int_val, tensor->n_int_val};
    case TYPE_I64:
        return (Listed){tensor->int64_val, tensor->n_int64_val};
    case TYPE_U32:
        return (Listed){tensor->uint32_val, tensor->n_uint32_val};
    case TYPE_U64:
        return (Listed){tensor->uint64_val, tensor->n_uint64_val};
    case TYPE_F16:
    case TYPE_BF16:
        return narrow(arena, type, tensor->half_val, tensor->n_half_val);
    case TYPE_BOOLEAN:
        return narrow(arena, type, tensor->bool_val, tensor->n_bool_val);
    default:
        return narrow(arena, type, tensor->int_val, tensor->n_int_val);
    }
}

const Constant *tf_constant(Arena *arena, const Tf__TensorProto *tensor, const MappedFile *file,
                            Error *error) {
    static const uint64_t zero = 0;
    ElementType type = tf_element_type(tensor->dtype);
    Bytes content = payload_bytes(tensor->tensor_content);
    if (content.size > 0)
        return tf_constant_view(arena, type, tensor->tensor_shape, content.start, content.size,
                                file, error);
    Shape shape;
    if (!read_static_shape(tensor->tensor_shape, &shape, error))
        return NULL;
    Listed listed = listed_values(arena, type, tensor);
    if (listed.count == 0)
        listed = (Listed){&zero, 1};
    Constant *constant = constant_view(arena, type, &shape, listed.items, NULL);
    constant->stored = MIN(listed.count, constant->count);
    return constant;
}

const Tf__AttrValue *tf_find_attribute(const Tf__NodeDef *node, const char *name) {
    for (size_t i = 0; i < node->n_attr; i++)
        if (string_equal(node->attr[i]->key, name))
            return node->attr[i]->value;
    return NULL;
}

static const char *describe_item(Arena *arena, const Tf__AttrList *list, size_t index) {
    if (list->n_type)
        return tf_type_name(list->type[index]);
    if (list->n_func)
        return list->func[index]->name;
    Shape shape;
    Error ignored;
    if (!tf_shape(list->shape[index], &shape, &ignored))
        shape = SHAPE_UNKNOWN;
    return arena_string(arena, shape_label(NULL, &shape).text);
}

static Value list_value(Arena *arena, const Tf__AttrList *list) {
    if (list->n_s)
        return value_strings((Strings){(const char *const *)list->s, list->n_s});
    if (list->n_f) {
        double *reals = ARENA_NEW(arena, double, list->n_f);
        elements_load_reals(TYPE_F32, list->f, 0, list->n_f, reals);
        return value_reals((Reals){reals, list->n_f});
    }
    if (list->n_b) {
        int64_t *flags = ARENA_NEW(arena, int64_t, list->n_b);
        elements_load_integers(TYPE_I32, list->b, 0, list->n_b, flags);
        return value_integers((Integers){flags, list->n_b});
    }
    size_t count = list->n_type ? list->n_type : list->n_func ? list->n_func : list->n_shape;
    if (count == 0)
        return value_integers((Integers){list->i, list->n_i});
    const char **words = ARENA_NEW(arena, const char *, count);
    for (size_t i = 0; i < count; i++)
        words[i] = describe_item(arena, list, i);
    return value_strings((Strings){words, count});
}

static bool tensor_value(Arena *arena, const Tf__TensorProto *tensor, const MappedFile *file,
                         Value *value, Error *error) {
    if (tensor->dtype == TF__DATA_TYPE__DT_STRING)
        *value =
            value_strings((Strings){(const char *const *)tensor->string_val, tensor->n_string_val});
    if (tf_element_type(tensor->dtype) == TYPE_UNKNOWN)
        return true;
    *value = value_constant(tf_constant(arena, tensor, file, error));
    return value->constant != NULL;
}

static Value plain_value(Arena *arena, const Tf__AttrValue *attribute) {
    if (attribute->has_type && tf_element_type(attribute->type) != TYPE_UNKNOWN)
        return value_type(tf_element_type(attribute->type));
    if (attribute->has_type)
        return value_string(tf_type_name(attribute->type));
    if (attribute->s || attribute->func)
        return value_string(attribute->s ? attribute->s : attribute->func->name);
    if (attribute->has_i)
        return value_integer(attribute->i);
    if (attribute->has_f)
        return value_real(attribute->f);
    if (attribute->has_b)
        return value_boolean(attribute->b);
    return attribute->list ? list_value(arena, attribute->list) : (Value){VALUE_NONE};
}

bool tf_attribute_value(Arena *arena, const Tf__AttrValue *attribute, const MappedFile *file,
                        Value *value, Error *error) {
    *value = (Value){VALUE_NONE};
    if (!attribute)
        return true;
    if (attribute->placeholder)
        return error_set(error, "it is left to the caller, and function templates are not read");
    if (attribute->tensor)
        return tensor_value(arena, attribute->tensor, file, value, error);
    if (!attribute->shape) {
        *value = plain_value(arena, attribute);
        return true;
    }
    Shape *shape = ARENA_NEW(arena, Shape, 1);
    *value = value_shape(shape);
    return tf_shape(attribute->shape, shape, error);
}
