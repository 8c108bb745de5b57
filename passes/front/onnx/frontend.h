/* The lowerings of ONNX's ops, and the pass that applies them. */
#pragma once

#include "passes/front/lowering.h"

extern const Frontend onnx_frontend;
extern const Pass onnx_lower_pass;
