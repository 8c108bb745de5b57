/* The expected values are from PyTorch and ONNX Runtime. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"MaxPool(f32[1,2,5,5], kernel=[3,3], strides=[2,2], pads_begin=[1,1], pads_end=[1,1])",
     "f32[1,2,3,3] 1.138261 0.3767002 -0.371645; i64[1,2,3,3] -60.71678 -1.697635 20.55039"},
    {"MaxPool(f32[2,1,7], kernel=[2], strides=[2], dilations=[2], axis=2)",
     "f32[2,1,3] -0.125 0.5 1.125 0.625 1.25 1.25; i64[2,1,3] 2 4 6 2 4 4"},
    {"MaxPool(i8[1,1,5], kernel=[2], strides=[2], rounding_type=\"ceil\")", "i8[1,1,3] 8 -1 4"},
    {"MaxPool(f32[1,1,5], kernel=[2], strides=[2], pads_begin=[1], pads_end=[1], "
     "rounding_type=\"ceil_torch\")",
     "f32[1,1,3] -0.75 1 0.5"},
    {"MaxPool(f32[1,2,4,4,4], kernel=[2,2,3])", "f32[1,2,3,3,2] 0.4305489 2.117765 0.4070039"},
    {"AvgPool(f32[1,1,6,6], kernel=[3,3], strides=[2,3], pads_begin=[1,1], pads_end=[1,1], "
     "rounding_type=\"ceil_torch\", `exclude-pad`=true)",
     "f32[1,1,4,3] 0.34375 -0.3125 0.3125 0.04166667 -0.05555556 0.25 -0.04166667 "
     "-0.1388889 0.1666667 -0.5625 0.4583333 0.125"},
    {"AvgPool(f32[1,1,6,6], kernel=[3,3], strides=[2,3], pads_begin=[1,1], pads_end=[1,1], "
     "rounding_type=\"ceil_torch\", `exclude-pad`=false)",
     "f32[1,1,4,3] 0.1527778 -0.2083333 0.1041667 0.02777778 -0.05555556 0.125 -0.02777778 "
     "-0.1388889 0.08333333 -0.1875 0.2291667 0.03125"},
    {"AvgPool(f32[1,1,6], kernel=[2], dilations=[2])", "f32[1,1,4] -0.4375 -0.125 0.1875 -0.9375"},
    {"AdaptiveAvgPool(f32[1,2,5,7], [2,3])",
     "f32[1,2,2,3] 0.1527778 0.1388889 0.125 0.05555556 0.04166667 0.02777778 -0.25 "
     "0.05555556 0.04166667 -0.02777778 -0.04166667 -0.05555556"},
};

static const LayerCase types[] = {
    {"MaxPool(f32[n,c,8,w], kernel=[2,1], strides=[2,1], index_element_type=i32)",
     "f32[n,c,4,w]; i32[n,c,4,w]"},
    {"AvgPool(f32[...], kernel=[2])", "f32[?,?,?]"},
    {"AdaptiveAvgPool(f32[n,3,h,w], [7,7])", "f32[n,3,7,7]"},
};

static const LayerCase refusals[] = {
    {"MaxPool(f32[1,1,4], kernel=[2,2])", "must have the shape"},
    {"MaxPool(f32[1,1,4], kernel=[0])", "kernel holds 0"},
    {"MaxPool(f32[1,1,4], kernel=[2], axis=3)", "axis is 3"},
    {"AvgPool(f32[1,1,4], kernel=[2], pads_begin=[-1])", "cannot be negative"},
    {"AdaptiveAvgPool(f32[1,1,4], [-2])", "-2 is no size"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
