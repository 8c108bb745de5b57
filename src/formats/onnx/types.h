/* ONNX's numbers for element types, which tensors and attributes such as Cast's `to` hold. */
#pragma once

#include "src/graph/element.h"

/* TYPE_UNKNOWN for a type that graphstep does not have. */
ElementType onnx_element_type(int64_t code);
/* For messages: "string", "complex64". */
const char *onnx_type_name(int64_t code);
