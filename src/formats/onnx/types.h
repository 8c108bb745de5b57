/* ONNX's numbers: of its newest opset, and of the element types that tensors and attributes such as
 * Cast's `to` hold. */
#pragma once

#include "src/graph/element.h"

enum {
    ONNX_NEWEST_OPSET = 27
};

/* What an opaque op means where no version is stated: the newest if it is ONNX's, otherwise 0. */
int onnx_implied_version(const char *op);
/* TYPE_UNKNOWN for a type that graphstep does not have. */
ElementType onnx_element_type(int64_t code);
/* For messages: "string", "complex64". */
const char *onnx_type_name(int64_t code);
