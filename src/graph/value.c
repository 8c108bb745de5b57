#include "src/graph/value.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <strings.h>

#include "src/graph/graph.h"

Value value_integer(int64_t integer) {
    return (Value){VALUE_INTEGER, .integer = integer};
}

Value value_real(double real) {
    return (Value){VALUE_REAL, .real = real};
}

Value value_boolean(bool boolean) {
    return (Value){VALUE_BOOLEAN, .integer = boolean};
}

Value value_string(const char *string) {
    return (Value){string ? VALUE_STRING : VALUE_NONE, .string = string};
}

Value value_type(ElementType type) {
    return (Value){VALUE_TYPE, .integer = type};
}

Value value_integers(Integers integers) {
    return (Value){VALUE_INTEGERS, .integers = integers};
}

Value value_reals(Reals reals) {
    return (Value){VALUE_REALS, .reals = reals};
}

Value value_strings(Strings strings) {
    return (Value){VALUE_STRINGS, .strings = strings};
}

Value value_shape(const Shape *shape) {
    return (Value){VALUE_SHAPE, .shape = shape};
}

Value value_constant(const Constant *constant) {
    return (Value){constant ? VALUE_CONSTANT : VALUE_NONE, .constant = constant};
}

Value value_tensor(Tensor *tensor) {
    return (Value){tensor ? VALUE_TENSOR : VALUE_NONE, .tensor = tensor};
}

Value value_tensors(Tensors tensors) {
    return (Value){VALUE_TENSORS, .tensors = tensors};
}

Value value_itself(Value value) {
    return value;
}

bool integers_all_equal(Integers list, int64_t value) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i] != value)
            return false;
    return true;
}

static Strings copy_strings(Arena *arena, Strings strings) {
    const char **items = ARENA_NEW(arena, const char *, strings.count);
    for (size_t i = 0; i < strings.count; i++)
        items[i] = arena_string(arena, strings.items[i]);
    return (Strings){items, strings.count};
}

Value value_copy(Arena *arena, Value value) {
    if (value.kind == VALUE_STRING)
        value.string = arena_string(arena, value.string);
    else if (value.kind == VALUE_INTEGERS)
        value.integers.items =
            arena_copy(arena, value.integers.items, value.integers.count * sizeof(int64_t));
    else if (value.kind == VALUE_REALS)
        value.reals.items =
            arena_copy(arena, value.reals.items, value.reals.count * sizeof(double));
    else if (value.kind == VALUE_STRINGS)
        value.strings = copy_strings(arena, value.strings);
    else if (value.kind == VALUE_SHAPE)
        value.shape = arena_copy(arena, value.shape, sizeof(Shape));
    return value;
}

/* Coercion sees every numeric value as a list. */

static bool count_numbers(Value value, size_t *count) {
    switch (value.kind) {
    case VALUE_INTEGER:
    case VALUE_REAL:
    case VALUE_BOOLEAN:
        *count = 1;
        return true;
    case VALUE_INTEGERS:
        *count = value.integers.count;
        return true;
    case VALUE_REALS:
        *count = value.reals.count;
        return true;
    case VALUE_SHAPE:
        *count = (size_t)value.shape->rank;
        return shape_is_static(value.shape);
    case VALUE_CONSTANT:
        *count = value.constant->count;
        return constant_is_small(value.constant);
    default:
        return false;
    }
}

static Value number_at(Value value, size_t index) {
    switch (value.kind) {
    case VALUE_INTEGERS:
        return value_integer(value.integers.items[index]);
    case VALUE_REALS:
        return value_real(value.reals.items[index]);
    case VALUE_SHAPE:
        return value_integer(value.shape->dims[index]);
    case VALUE_CONSTANT:
        return element_is_real(value.constant->type)
                   ? value_real(constant_real(value.constant, index))
                   : value_integer(constant_integer(value.constant, index));
    default:
        return value;
    }
}

static double number_as_real(Value number) {
    return number.kind == VALUE_REAL ? number.real : (double)number.integer;
}

bool value_as_number(Value value, double *number) {
    *number = number_as_real(value);
    return value.kind == VALUE_REAL || value.kind == VALUE_INTEGER;
}

static bool number_as_integer(Value number, int64_t *integer) {
    bool is_real = number.kind == VALUE_REAL;
    if (is_real && !(fabs(number.real) < 0x1p63 && number.real == trunc(number.real)))
        return false;
    *integer = is_real ? (int64_t)number.real : number.integer;
    return true;
}

static bool coerce_scalar(Value number, ValueKind kind, Value *out) {
    if (kind == VALUE_REAL) {
        *out = value_real(number_as_real(number));
        return true;
    }
    *out = (Value){kind};
    if (!number_as_integer(number, &out->integer))
        return false;
    if (kind == VALUE_BOOLEAN)
        out->integer = out->integer != 0;
    return kind == VALUE_TYPE ? out->integer >= 0 && out->integer < TYPE_COUNT
                              : kind == VALUE_INTEGER || kind == VALUE_BOOLEAN;
}

static bool coerce_shape(Arena *arena, const int64_t *dims, size_t count, Value *out) {
    if (count > MAX_RANK)
        return false;
    Shape *shape = ARENA_NEW(arena, Shape, 1);
    for (; shape->rank < (int)count; shape->rank++)
        shape->dims[shape->rank] = dims[shape->rank] < 0 ? DIM_UNKNOWN : dims[shape->rank];
    *out = value_shape(shape);
    return true;
}

static bool coerce_numbers(Arena *arena, Value value, size_t count, ValueKind kind, Value *out) {
    if (kind == VALUE_REALS) {
        double *reals = ARENA_NEW(arena, double, count);
        for (size_t i = 0; i < count; i++)
            reals[i] = number_as_real(number_at(value, i));
        *out = value_reals((Reals){reals, count});
        return true;
    }
    if (kind == VALUE_INTEGERS || kind == VALUE_SHAPE) {
        int64_t *integers = ARENA_NEW(arena, int64_t, count);
        for (size_t i = 0; i < count; i++)
            if (!number_as_integer(number_at(value, i), &integers[i]))
                return false;
        *out = value_integers((Integers){integers, count});
        return kind == VALUE_INTEGERS || coerce_shape(arena, integers, count, out);
    }
    if (kind == VALUE_STRINGS) {
        *out = value_strings((Strings){0});
        return count == 0;
    }
    return count == 1 && coerce_scalar(number_at(value, 0), kind, out);
}

static Strings split_at_commas(Arena *arena, const char *string) {
    size_t most = 1, count = 0;
    for (const char *at = string; *at; at++)
        most += *at == ',';
    const char **items = ARENA_NEW(arena, const char *, most);
    for (const char *at = string + strspn(string, " "); *at; at += strspn(at, ", ")) {
        size_t span = strcspn(at, ","), length = span;
        while (length && at[length - 1] == ' ')
            length--;
        items[count++] = arena_substring(arena, at, length);
        at += span;
    }
    return (Strings){items, count};
}

static bool parse_number(const char *word, Value *number) {
    if (strcasecmp(word, "true") == 0 || strcasecmp(word, "false") == 0) {
        *number = value_boolean(tolower(word[0]) == 't');
        return true;
    }
    if (string_equal(word, "?"))
        word = "-1";
    char *end;
    errno = 0;
    *number = value_integer(strtoll(word, &end, 10));
    if (*end || errno)
        *number = value_real(strtod(word, &end));
    return end != word && !*end;
}

static bool parse_numbers(Arena *arena, Strings words, Value *numbers) {
    int64_t *integers = ARENA_NEW(arena, int64_t, words.count);
    double *reals = ARENA_NEW(arena, double, words.count);
    bool are_integers = true;
    for (size_t i = 0; i < words.count; i++) {
        Value number;
        if (!parse_number(words.items[i], &number))
            return false;
        reals[i] = number_as_real(number);
        are_integers &= number.kind != VALUE_REAL && number_as_integer(number, &integers[i]);
    }
    *numbers = are_integers ? value_integers((Integers){integers, words.count})
                            : value_reals((Reals){reals, words.count});
    return true;
}

static bool coerce_string(Arena *arena, const char *string, ValueKind kind, Value *out) {
    Value numbers;
    if (kind == VALUE_TYPE) {
        *out = value_type(element_from_name(string));
        return out->integer != TYPE_UNKNOWN || string_in_words(string, "dynamic undefined");
    }
    if (kind == VALUE_STRINGS) {
        *out = value_strings(split_at_commas(arena, string));
        return true;
    }
    if (kind == VALUE_SHAPE && string_equal(string, "...")) {
        *out = value_copy(arena, value_shape(&SHAPE_UNKNOWN));
        return true;
    }
    bool is_read = parse_number(string, &numbers) ||
                   parse_numbers(arena, split_at_commas(arena, string), &numbers);
    return is_read && value_coerce(arena, numbers, kind, out);
}

bool value_coerce(Arena *arena, Value value, ValueKind kind, Value *out) {
    size_t count;
    if (value.kind == VALUE_TENSOR && kind != VALUE_TENSOR)
        value = value_constant(value.tensor->constant);
    if (value.kind == kind) {
        *out = value;
        return true;
    }
    if (value.kind == VALUE_TYPE && kind == VALUE_STRING) {
        *out = value_string(element_name((ElementType)value.integer));
        return true;
    }
    if (value.kind == VALUE_STRING)
        return coerce_string(arena, value.string, kind, out);
    return count_numbers(value, &count) && coerce_numbers(arena, value, count, kind, out);
}

static bool bytes_equal(const void *a, size_t a_count, const void *b, size_t b_count, size_t size) {
    return a_count == b_count && (!a_count || memcmp(a, b, a_count * size) == 0);
}

static bool strings_equal(Strings a, Strings b) {
    for (size_t i = 0; i < a.count && a.count == b.count; i++)
        if (!string_equal(a.items[i], b.items[i]))
            return false;
    return a.count == b.count;
}

bool value_equal(Value a, Value b) {
    if (a.kind != b.kind)
        return false;
    switch (a.kind) {
    case VALUE_NONE:
        return true;
    case VALUE_REAL:
        return a.real == b.real || (isnan(a.real) && isnan(b.real));
    case VALUE_STRING:
        return string_equal(a.string, b.string);
    case VALUE_INTEGERS:
        return bytes_equal(a.integers.items, a.integers.count, b.integers.items, b.integers.count,
                           sizeof(int64_t));
    case VALUE_REALS:
        return bytes_equal(a.reals.items, a.reals.count, b.reals.items, b.reals.count,
                           sizeof(double));
    case VALUE_STRINGS:
        return strings_equal(a.strings, b.strings);
    case VALUE_SHAPE:
        return a.shape->rank == b.shape->rank &&
               memcmp(a.shape->dims, b.shape->dims, MAX(a.shape->rank, 0) * sizeof(Dim)) == 0;
    case VALUE_CONSTANT:
        return constant_same(a.constant, b.constant);
    case VALUE_TENSOR:
        return a.tensor == b.tensor;
    case VALUE_TENSORS:
        return bytes_equal(a.tensors.items, a.tensors.count, b.tensors.items, b.tensors.count,
                           sizeof(Tensor *));
    default:
        return a.integer == b.integer;
    }
}

/* With a point, so that it reads back as a real. */
static void print_real(Text *text, double real) {
    size_t start = text->length;
    text_append_real(text, real);
    if (!strpbrk(text_string(text) + start, ".en"))
        text_append(text, ".0");
}

static void print_list(Text *text, Value list, size_t count) {
    text_append(text, "[");
    for (size_t i = 0; i < count; i++) {
        text_append(text, i ? "," : "");
        value_print(text, NULL,
                    list.kind == VALUE_STRINGS ? value_string(list.strings.items[i])
                                               : number_at(list, i));
    }
    text_append(text, "]");
}

void value_print(Text *text, const Symbols *symbols, Value value) {
    if (value.kind == VALUE_INTEGER)
        text_append_integer(text, value.integer);
    else if (value.kind == VALUE_REAL)
        print_real(text, value.real);
    else if (value.kind == VALUE_BOOLEAN)
        text_append(text, value.integer ? "true" : "false");
    else if (value.kind == VALUE_STRING)
        text_append_quoted(text, value.string);
    else if (value.kind == VALUE_TYPE)
        text_append(text, element_name((ElementType)value.integer));
    else if (value.kind == VALUE_INTEGERS)
        print_list(text, value, value.integers.count);
    else if (value.kind == VALUE_REALS)
        print_list(text, value, value.reals.count);
    else if (value.kind == VALUE_STRINGS)
        print_list(text, value, value.strings.count);
    else if (value.kind == VALUE_SHAPE)
        shape_print(text, symbols, value.shape);
    else if (value.kind == VALUE_CONSTANT)
        constant_print(text, value.constant, SMALL_ELEMENTS);
    else
        text_append(text, value_kind_name(value.kind));
}

const char *value_kind_name(ValueKind kind) {
    static const char *const names[] = {
        [VALUE_NONE] = "nothing",
        [VALUE_INTEGER] = "an integer",
        [VALUE_REAL] = "a number",
        [VALUE_BOOLEAN] = "true or false",
        [VALUE_STRING] = "a string",
        [VALUE_TYPE] = "an element type",
        [VALUE_INTEGERS] = "a list of integers",
        [VALUE_REALS] = "a list of numbers",
        [VALUE_STRINGS] = "a list of strings",
        [VALUE_SHAPE] = "a shape",
        [VALUE_CONSTANT] = "a constant",
        [VALUE_TENSOR] = "a tensor",
        [VALUE_TENSORS] = "several tensors",
    };
    return names[kind];
}
