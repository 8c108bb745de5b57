/* What the ONNX lowerings share: reading a node's operands and attributes, and small pieces of
 * shape arithmetic. A function that has no answer refuses the node, and yields false or a
 * harmless value. */
#pragma once

#include "passes/front/lowering.h"

/* Refuses the node for the value of this attribute. */
void onnx_refuse_attribute(Lower *lower, const char *name);
/* Refuses the node unless the integer attribute is absent or has this value. */
void onnx_require_attribute(Lower *lower, const char *name, int64_t value);
/* Refuses the node if it has this input, or if something reads this output. */
void onnx_refuse_input(Lower *lower, int port, const char *name);
void onnx_refuse_output(Lower *lower, int port, const char *name);

/* A value of a string attribute, and what it becomes. */
typedef struct Spelling {
    const char *onnx, *ir;
} Spelling;

#define SPELLINGS(...) ((const Spelling[]){__VA_ARGS__, {0}})

/* The first spelling is the attribute's default. */
const char *onnx_choose(Lower *lower, const char *name, const Spelling *spellings);
/* A list of integers; empty if absent. */
Integers onnx_integers(Lower *lower, const char *name);
bool onnx_flag(const Lower *lower, const char *name, bool fallback);
/* An attribute that holds one of ONNX's numbers for element types, where 0 counts as absent. */
ElementType onnx_type_attribute(Lower *lower, const char *name, ElementType fallback);
/* Input `port`, without which the node is refused. */
NEVER_NULL Tensor *onnx_required_input(Lower *lower, int port);
/* A list that was an attribute in older opsets and is an input in newer ones; NULL if absent. */
Tensor *onnx_list_operand(Lower *lower, int port, const char *name);
/* Input `port` as a scalar, or else `fallback` as a constant of `type`. */
NEVER_NULL Tensor *onnx_scalar_input(Lower *lower, int port, double fallback, ElementType type);

bool onnx_is_read(const Lower *lower, int port);
/* Replaces the node. `outputs` may have more entries than the node, and NULL for unread ones. */
void onnx_finish(Lower *lower, Tensor *const *outputs, int count);
#define ONNX_FINISH(lower, ...)                                                                    \
    onnx_finish(lower, (Tensor *[]){__VA_ARGS__}, (int)COUNT_OF(((Tensor *[]){__VA_ARGS__})))
/* Another output of the node that BUILD made. */
NEVER_NULL Tensor *onnx_sibling(const Edit *edit, Tensor *first, int port);

/* What is known of the size along an axis, which may count from the end. */
Dim onnx_dim(const Tensor *tensor, int64_t axis);
/* That size, which must be a number. `what` names it for the refusal. */
bool onnx_static_dim(Lower *lower, const Tensor *tensor, int64_t axis, const char *what,
                     int64_t *size);
/* That size as an i64 scalar, and as a vector of one element. */
NEVER_NULL Tensor *onnx_size(Edit *edit, Tensor *tensor, int64_t axis);
NEVER_NULL Tensor *onnx_size_vector(Edit *edit, Tensor *tensor, int64_t axis);
/* 0, 1, ... up to that size. */
NEVER_NULL Tensor *onnx_positions(Edit *edit, Tensor *tensor, int64_t axis);
/* Whether it is known to hold only zeros. */
bool onnx_is_zero(const Tensor *tensor);

/* A tensor of one element as a scalar, and as a vector. */
NEVER_NULL Tensor *onnx_scalar(Edit *edit, Tensor *tensor);
NEVER_NULL Tensor *onnx_vector(Edit *edit, Tensor *tensor);
/* The constant [first, ..., end - 1], of at most MAX_RANK axes. */
NEVER_NULL Tensor *onnx_axis_range(Edit *edit, int first, int end);
/* Axes that may count from the end, as numbers from 0. */
NEVER_NULL Tensor *onnx_positive_axes(Edit *edit, Tensor *axes, int rank);
/* The `rank - count` axes that are not among `axes`, which may be computed at run time. */
NEVER_NULL Tensor *onnx_other_axes(Edit *edit, Tensor *axes, int count, int rank);
/* A vector, reshaped to broadcast along `axis` of a tensor of that rank. */
NEVER_NULL Tensor *onnx_along_axis(Edit *edit, Tensor *vector, int axis, int rank);
/* The tensor with one axis moved to another place. */
NEVER_NULL Tensor *onnx_move_axis(Lower *lower, Tensor *tensor, int64_t from, int64_t to);
NEVER_NULL Tensor *onnx_reverse(Edit *edit, Tensor *tensor, int64_t axis);
/* `tensor + addend`, where `addend` may be NULL. */
NEVER_NULL Tensor *onnx_add_optional(Edit *edit, Tensor *tensor, Tensor *addend);
/* `tensor * factor`, with no node for a factor of 1. */
NEVER_NULL Tensor *onnx_scale(Edit *edit, Tensor *tensor, double factor);
