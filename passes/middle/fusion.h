/* What every fusion of written-out arithmetic asks of the pipeline. */
#pragma once

#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

// clang-format off
#define AFTER_CLEANING_UP                                                                          \
    {.after = "fold-constants", .reason = "its rules see a constant only in a Const node"},        \
    {.after = "identity-removal", .reason = "an idle node between two of its nodes stops a match"}

#define BEFORE_CONSTANTS_MOVE                                                                      \
    {.before = "linear-merge", .reason = "that pass would merge one of its constants away"},       \
    {.before = "conv-scale-fusion", .reason = "that pass would move one of its factors away"}
// clang-format on

/* False for NULL, and for a value that is not known and at hand. */
static inline bool tensor_is_filled_with(const Tensor *tensor, double wanted) {
    double value;
    return tensor && constant_is_uniform(tensor->constant, &value) && value == wanted;
}
