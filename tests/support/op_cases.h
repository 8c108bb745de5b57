/* Tables of single ops, written as expressions over the tensors that a prelude defines. */
#pragma once

#include "tests/support/values.h"

typedef struct ValueCase {
    const char *expression;
    const char *form; /* "f32[2,3]" */
    const char *elements;
    int port;
} ValueCase;

/* What inference finds, "f32[batch,3]"; or for a refusal, part of the error. */
typedef struct FactCase {
    const char *expression;
    const char *expected;
} FactCase;

/* "$T" in the prelude, expressions and forms stands for `type`. Inference must agree with the run.
 */
void check_values(const char *prelude, const char *type, const ValueCase *cases, size_t count);
void check_inference(const char *prelude, const FactCase *cases, size_t count);
/* Each must be refused, when it is read or else when it runs. */
void check_refusals(const char *prelude, const FactCase *cases, size_t count);
