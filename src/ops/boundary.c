/* Where values enter and leave a graph. Their facts are given, not inferred. */
#include "src/ops/ops.h"

const Op boundary_ops[] = {
    {"Parameter", "opset1", "An input of the model, or of a body", ""},
    {"Const", "opset1", "A value that is known before the model runs", ""},
    {"Result", "opset1", "An output of the model, or of a body", "input", ""},
    {0},
};
