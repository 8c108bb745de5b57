/* What an attribute holds, and what an expression yields. A Value borrows what it points to. */
#pragma once

#include "src/graph/constant.h"

typedef struct Tensor Tensor;

typedef struct Integers {
    const int64_t *items;
    size_t count;
} Integers;

typedef struct Reals {
    const double *items;
    size_t count;
} Reals;

typedef struct Strings {
    const char *const *items;
    size_t count;
} Strings;

typedef struct Tensors {
    Tensor *const *items;
    size_t count;
} Tensors;

typedef enum ValueKind {
    VALUE_NONE,
    VALUE_INTEGER,
    VALUE_REAL,
    VALUE_BOOLEAN,
    VALUE_STRING,
    VALUE_TYPE,
    VALUE_INTEGERS,
    VALUE_REALS,
    VALUE_STRINGS,
    VALUE_SHAPE,
    VALUE_CONSTANT,
    VALUE_TENSOR, /* this and the next are never attributes */
    VALUE_TENSORS,
} ValueKind;

typedef struct Value {
    ValueKind kind;
    union {
        int64_t integer; /* also a boolean, and an ElementType */
        double real;
        const char *string;
        Integers integers;
        Reals reals;
        Strings strings;
        const Shape *shape;
        const Constant *constant;
        Tensor *tensor;
        Tensors tensors;
    };
} Value;

typedef struct Attribute {
    const char *name;
    Value value;
} Attribute;

Value value_integer(int64_t integer);
Value value_real(double real);
Value value_boolean(bool boolean);
Value value_string(const char *string);
Value value_type(ElementType type);
Value value_integers(Integers integers);
Value value_reals(Reals reals);
Value value_strings(Strings strings);
Value value_shape(const Shape *shape);
Value value_constant(const Constant *constant);
Value value_tensor(Tensor *tensor); /* VALUE_NONE for NULL */
Value value_tensors(Tensors tensors);
Value value_itself(Value value);

/* Wraps any of the above by its C type. An ElementType passes as an integer. */
// clang-format off
#define VALUE(x) _Generic((x),                                                                     \
    bool: value_boolean, int: value_integer, unsigned: value_integer, long: value_integer,         \
    unsigned long: value_integer, long long: value_integer, float: value_real, double: value_real, \
    char *: value_string, const char *: value_string, Integers: value_integers,                    \
    Reals: value_reals, Strings: value_strings, Shape *: value_shape, const Shape *: value_shape,  \
    Constant *: value_constant, const Constant *: value_constant, Tensor *: value_tensor,          \
    Tensors: value_tensors, Value: value_itself)(x)
// clang-format on

bool integers_all_equal(Integers list, int64_t value);

/* A copy whose lists, strings and shape live in `arena`. */
Value value_copy(Arena *arena, Value value);
/* The value as `kind`, where that loses nothing: 1 as a real, a small constant as a number or a
 * list, and a string in IR's spelling ("1, 2", "true", "f32") as anything but a constant. */
bool value_coerce(Arena *arena, Value value, ValueKind kind, Value *out);
/* Whether it is an integer or a real. */
bool value_as_number(Value value, double *number);
bool value_equal(Value a, Value b);
/* In the notation of rules and text graphs. */
void value_print(Text *text, const Symbols *symbols, Value value);
/* "an integer", "a list of numbers". */
const char *value_kind_name(ValueKind kind);
