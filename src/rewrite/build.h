/* Adds nodes to a graph from an expression:
 *
 *     BUILD(edit, "Reshape($0, Concat([-1], $1, axis=0), special_zero=false)", x, tail)
 *     BUILD(edit, "Convert(ReduceSum($0, $1, keep_dims=$2), destination_type=$3)", x, axes, keep,
 * t)
 *
 * An argument is anything that VALUE takes. As an input, a number or list becomes a Const, typed
 * as Op.inputs says; Tensors become several inputs; and a NULL tensor at the end is left out. As an
 * attribute, a constant tensor gives its value. "[$0, 1]" makes a list from numbers and lists.
 * "i32($0)" types a literal, and "like($0, 0.5)" gives it the element type of a tensor. A type's
 * name alone is that type. "TopK(...):1" picks an output. */
#pragma once

#include "src/graph/edit.h"
#include "src/rewrite/expression.h"

/* What an expression's holes, free names and other calls mean. */
typedef struct Scope {
    const Value *holes;
    int hole_count;
    /* Each returns false if it does not know the name, and may be NULL. */
    bool (*look_up)(void *context, const char *name, Value *out);
    bool (*call)(void *context, const char *name, const Value *arguments, int count, Value *out);
    void *context;
} Scope;

Value build_value(Edit *edit, const Expression *expression, const Scope *scope);
/* The model keeps the parsed form of each source. */
NEVER_NULL Tensor *build_tensor(Edit *edit, const char *source, const Scope *scope);
/* Numbers as a scalar or a vector: of `type`, or of their own if that is unknown. */
const Constant *constant_from_value(Arena *arena, Value value, ElementType type, Error *error);
/* A tensor as it is; anything else as a Const, of `type` unless that is unknown. */
NEVER_NULL Tensor *build_operand(Edit *edit, Value value, ElementType type);

/* BUILD(edit, source, up to twelve arguments) gives the outermost node's first output. */
#define BUILD(edit, ...) BUILD_WITH(edit, __VA_ARGS__, BUILD_PADDING)

// clang-format off
#define BUILD_NONE ((Value){.kind = VALUE_NONE})
#define BUILD_PADDING BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE,      \
    BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE, BUILD_NONE
#define BUILD_WITH(...) BUILD_TWELVE(__VA_ARGS__)
#define BUILD_TWELVE(edit, source, a, b, c, d, e, f, g, h, i, j, k, l, ...)                        \
    build_tensor(edit, source, &(Scope){.hole_count = 12, .holes = (const Value[]){                \
        VALUE(a), VALUE(b), VALUE(c), VALUE(d), VALUE(e), VALUE(f),                                \
        VALUE(g), VALUE(h), VALUE(i), VALUE(j), VALUE(k), VALUE(l)}})
// clang-format on

#define INTEGERS(items, count) ((Integers){items, (size_t)(count)})
#define REALS(items, count) ((Reals){items, (size_t)(count)})
#define TENSORS(items, count) ((Tensors){items, (size_t)(count)})
