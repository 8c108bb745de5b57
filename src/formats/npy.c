#include "src/formats/npy.h"

#include <ctype.h>

#include "src/base/output.h"
#include "src/ops/copy.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_SIZE = sizeof MAGIC - 1,
    LENGTH_AT = MAGIC_SIZE + 2,
    ALIGNMENT = 64,
};

static const char *const type_codes[TYPE_COUNT] = {
    [TYPE_BOOLEAN] = "b1", [TYPE_I8] = "i1",  [TYPE_I16] = "i2", [TYPE_I32] = "i4",
    [TYPE_I64] = "i8",     [TYPE_U8] = "u1",  [TYPE_U16] = "u2", [TYPE_U32] = "u4",
    [TYPE_U64] = "u8",     [TYPE_F16] = "f2", [TYPE_F32] = "f4", [TYPE_F64] = "f8",
};

typedef struct Header {
    ElementType type;
    Shape shape;
    bool is_big_endian, is_column_major;
} Header;

ElementType npy_stored_type(ElementType type) {
    if (type_codes[type] || type == TYPE_UNKNOWN)
        return type;
    return element_is_real(type) ? TYPE_F32 : type == TYPE_I4 ? TYPE_I8 : TYPE_U8;
}

/* What follows the key in the header's Python dictionary; "" if it is not there. */
static const char *find_value(const char *dictionary, const char *key) {
    const char *at = strstr(dictionary, key);
    at = at ? strchr(at, ':') : NULL;
    return at ? at + 1 + strspn(at + 1, " ") : "";
}

static bool parse_type(const char *value, Header *header, Error *error) {
    if (!*value || !strchr("'\"", *value) || !value[1] || !strchr("<>|=", value[1]))
        return error_set(error, "its elements are not plain numbers");
    header->is_big_endian = value[1] == '>';
    for (header->type = 0; header->type < TYPE_COUNT; header->type++) {
        const char *code = type_codes[header->type];
        if (code && string_starts_with(value + 2, code) && value[4] == value[0])
            return true;
    }
    return error_set(error, "its element type, %.*s, is not supported",
                     (int)MIN(strcspn(value + 1, "'\""), 16), value + 1);
}

static bool parse_shape(const char *value, Shape *shape, Error *error) {
    if (*value++ != '(')
        return error_set(error, "its header gives no shape");
    while (isdigit((unsigned char)*(value += strspn(value, " ,L")))) {
        if (shape->rank == MAX_RANK)
            return error_set(error, "it has more than %d axes", MAX_RANK);
        char *end;
        shape->dims[shape->rank++] = strtoll(value, &end, 10);
        value = end;
    }
    if (*value != ')')
        return error_set(error, "the shape in its header is not a list of sizes");
    return shape_count(shape) >= 0 || error_set(error, "it has more than 2^40 elements");
}

static bool parse_header(const uint8_t *bytes, size_t size, Header *header, size_t *end,
                         Error *error) {
    if (size < LENGTH_AT + 4 || memcmp(bytes, MAGIC, MAGIC_SIZE) != 0)
        return error_set(error,
                         size > 2 && memcmp(bytes, "PK", 2) == 0
                             ? "this is a zip archive, such as .npz; unzip it to get .npy files"
                             : "this is not a .npy file");
    ElementType length_type = bytes[MAGIC_SIZE] == 1 ? TYPE_U16 : TYPE_U32;
    size_t start = LENGTH_AT + element_size(length_type, 1);
    size_t length = (size_t)element_integer(length_type, bytes + LENGTH_AT, 0);
    if (length > size - start)
        return error_set(error, "it ends within its header");
    *end = start + length;
    Text text = {0};
    text_append_bytes(&text, (const char *)bytes + start, length);
    const char *dictionary = text_string(&text);
    header->is_column_major = *find_value(dictionary, "fortran_order") == 'T';
    bool succeeded = parse_type(find_value(dictionary, "descr"), header, error) &&
                     parse_shape(find_value(dictionary, "shape"), &header->shape, error);
    text_free(&text);
    return succeeded;
}

static void swap_byte_order(Array *array) {
    size_t width = element_size(array->type, 1), size = array_size(array);
    uint8_t *bytes = array->data;
    for (size_t at = 0; at < size; at += width)
        for (size_t low = at, high = at + width - 1; low < high; low++, high--) {
            uint8_t byte = bytes[low];
            bytes[low] = bytes[high];
            bytes[high] = byte;
        }
}

static bool make_row_major(Array *array, Error *error) {
    Array stored = *array;
    int rank = stored.shape.rank, order[MAX_RANK] = {0};
    bool succeeded = array_allocate(array, stored.type, &stored.shape, error);
    for (int axis = 0; axis < rank; axis++) {
        order[axis] = rank - 1 - axis;
        stored.shape.dims[order[axis]] = array->shape.dims[axis];
    }
    if (succeeded)
        copy_transposed(array, &stored, order);
    array_free(&stored);
    return succeeded;
}

bool npy_parse(const uint8_t *bytes, size_t size, Array *array, Error *error) {
    Header header = {0};
    size_t start;
    if (!parse_header(bytes, size, &header, &start, error))
        return false;
    size_t needed = element_size(header.type, (size_t)shape_count(&header.shape));
    if (size - start < needed)
        return error_set(error, "it holds %zu bytes of data, but %s%s takes %zu", size - start,
                         element_name(header.type), shape_label(NULL, &header.shape).text, needed);
    if (!array_allocate(array, header.type, &header.shape, error))
        return false;
    memcpy(array->data, bytes + start, needed);
    if (header.is_big_endian)
        swap_byte_order(array);
    return !header.is_column_major || make_row_major(array, error);
}

bool npy_read(const char *path, Array *array, Error *error) {
    MappedFile file;
    if (!file_map(&file, path, error))
        return false;
    bool succeeded = npy_parse(file.bytes, file.size, array, error);
    file_unmap(&file);
    return succeeded || error_add_context(error, "%s", path);
}

static void print_header(Text *text, const Array *array) {
    text_append_bytes(text, MAGIC "\1\0\0\0", LENGTH_AT + 2);
    text_format(text, "{'descr': '%c%s', 'fortran_order': False, 'shape': (",
                element_info(array->type)->bits == 8 ? '|' : '<', type_codes[array->type]);
    for (int axis = 0; axis < array->shape.rank; axis++)
        text_format(text, "%lld,", (long long)array->shape.dims[axis]);
    text_append(text, "), }");
    text_format(text, "%*s\n", (int)(ALIGNMENT - 1 - text->length % ALIGNMENT), "");
    int64_t length = (int64_t)text->length - LENGTH_AT - 2;
    elements_store_integers(TYPE_U16, text->characters + LENGTH_AT, 0, 1, &length);
}

bool npy_write(const char *path, const Array *array, Error *error) {
    Array stored;
    if (!array_convert(array, npy_stored_type(array->type), &stored, error))
        return error_add_context(error, "%s", path);
    Text header = {0};
    Output output = {0};
    print_header(&header, &stored);
    bool succeeded = output_open(&output, path, error) &&
                     output_append(&output, header.characters, header.length, error) &&
                     output_append(&output, stored.data, array_size(&stored), error) &&
                     output_commit(&output, NULL, error);
    output_close(&output);
    text_free(&header);
    array_free(&stored);
    return succeeded;
}
