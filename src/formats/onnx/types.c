#include "src/formats/onnx/types.h"

#include "src/base/text.h"

static const struct {
    ElementType type;
    const char *name; /* where there is no type */
} types[] = {
    [0] = {.name = "undefined"},
    [1] = {TYPE_F32},
    [2] = {TYPE_U8},
    [3] = {TYPE_I8},
    [4] = {TYPE_U16},
    [5] = {TYPE_I16},
    [6] = {TYPE_I32},
    [7] = {TYPE_I64},
    [8] = {.name = "string"},
    [9] = {TYPE_BOOLEAN},
    [10] = {TYPE_F16},
    [11] = {TYPE_F64},
    [12] = {TYPE_U32},
    [13] = {TYPE_U64},
    [14] = {.name = "complex64"},
    [15] = {.name = "complex128"},
    [16] = {TYPE_BF16},
    [17] = {TYPE_F8E4M3},
    [18] = {.name = "float8e4m3fnuz"},
    [19] = {TYPE_F8E5M2},
    [20] = {.name = "float8e5m2fnuz"},
    [21] = {TYPE_U4},
    [22] = {TYPE_I4},
    [23] = {.name = "float4e2m1"},
    [24] = {.name = "float8e8m0"},
    [25] = {.name = "uint2"},
    [26] = {.name = "int2"},
};

int onnx_implied_version(const char *op) {
    return string_starts_with(op, "onnx.") ? ONNX_NEWEST_OPSET : 0;
}

static size_t row_of(int64_t code) {
    return (uint64_t)code < COUNT_OF(types) ? (size_t)code : 0;
}

ElementType onnx_element_type(int64_t code) {
    return types[row_of(code)].type;
}

const char *onnx_type_name(int64_t code) {
    size_t row = row_of(code);
    return types[row].name ? types[row].name : element_name(types[row].type);
}
