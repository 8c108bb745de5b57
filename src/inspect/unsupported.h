/* The opaque nodes that stand in the way of export or evaluation at the current step. */
#pragma once

#include "src/graph/model.h"

typedef struct Unsupported {
    const Op *op;
    size_t count;
    const Node *example; /* its `refusal` gives the cause, if the op itself is known */
} Unsupported;

typedef LIST(Unsupported) UnsupportedList;

typedef enum Purpose {
    FOR_EXPORT,    /* an unknown layer read from IR can be written back */
    FOR_EVALUATION /* an op needs a kernel */
} Purpose;

/* One entry for each op. Nodes that fail only because an earlier one did are left out. */
UnsupportedList unsupported_list(Model *model, Purpose purpose);
/* Fails, with the file's name and the whole list, unless that is empty. */
bool unsupported_require_none(Model *model, Purpose purpose, Error *error);
/* "onnx.Foo, node head/foo: this op is not supported". */
void unsupported_print(Text *text, const Unsupported *entry);
