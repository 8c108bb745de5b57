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
