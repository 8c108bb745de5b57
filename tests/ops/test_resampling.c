/* The expected values are from PyTorch and ONNX Runtime. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"Interpolate(f32[1,1,3,4], [2,6], [2,3], mode=\"nearest\", "
     "coordinate_transformation_mode=\"asymmetric\", nearest_mode=\"floor\")",
     "f32[1,1,2,6] -0.75 -0.75 1 -0.125 -0.125 -1.25 0.5 0.5 -0.625 1.125 1.125 0"},
    {"Interpolate(f32[1,1,4], [2], [-1], mode=\"nearest\", "
     "nearest_mode=\"round_prefer_floor\")",
     "f32[1,1,2] -0.75 -0.125"},
    {"Interpolate(f32[1,1,4], [2], [-1], mode=\"nearest\", "
     "nearest_mode=\"round_prefer_ceil\")",
     "f32[1,1,2] 1 -1.25"},
    {"Interpolate(f32[1,1,4], [7], [-1], mode=\"nearest\", nearest_mode=\"ceil\")",
     "f32[1,1,7] -0.75 1 1 -0.125 -1.25 -1.25 -1.25"},
    {"Interpolate(f32[1,2,3,4], [1,2,7,5], mode=\"linear_onnx\")",
     "f32[1,2,7,5] 2.277993 0.2222253 -0.2350525"},
    {"Interpolate(f32[1,1,3,4], [5,3], [2,3], mode=\"linear\", "
     "coordinate_transformation_mode=\"align_corners\")",
     "f32[1,1,5,3] -0.1684127 -1.712104 -1.543598"},
    {"Interpolate(f32[1,1,4,4], [7,3], [2,3], mode=\"cubic\")",
     "f32[1,1,7,3] 0.07222346 -1.930166 -1.254377"},
    {"Interpolate(f32[1,1,5], Convert([17], destination_type=f32), [2], "
     "mode=\"linear_onnx\", shape_calculation_mode=\"scales\")",
     "f32[1,1,85] 0.2232685 -0.4596716 -0.1665878"},
    {"Interpolate(f32[1,1,9,8], [3,3], [2,3], mode=\"bilinear_pillow\")",
     "f32[1,1,3,3] 0.06291118 -0.04799107 -0.04810855 0.0625 -0.07242063 0.02083333 "
     "-0.03248355 -0.125372 0.2253289"},
    {"Interpolate(f32[1,1,9,3], [4,7], [2,3], mode=\"bicubic_pillow\", cube_coeff=-0.5)",
     "f32[1,1,4,7] -0.2182762 0.3407652 -1.438097"},
    {"Interpolate(f32[1,1,3], [8], [2], mode=\"linear_onnx\", pads_begin=[0,0,1], "
     "pads_end=[0,0,2])",
     "f32[1,1,8] 0 -0.46875 -0.09375 0.859375 0.015625 -0.046875 0 0"},
    {"GridSample(f32[2,2,4,5], f32[2,3,4,2], mode=\"bilinear\", padding_mode=\"zeros\", "
     "align_corners=false)",
     "f32[2,2,3,4] -0.5007016 -2.534061 1.385951"},
    {"GridSample(f32[2,2,4,5], f32[2,3,4,2], mode=\"bilinear\", "
     "padding_mode=\"reflection\", align_corners=true)",
     "f32[2,2,3,4] -1.62725 1.01014 0.2393399"},
    {"GridSample(f32[2,2,4,5], f32[2,3,4,2], mode=\"bicubic\", padding_mode=\"reflection\", "
     "align_corners=false)",
     "f32[2,2,3,4] -0.7813396 1.4617 0.6117696"},
    {"GridSample(f32[2,2,4,5], f32[2,3,4,2], mode=\"nearest\", padding_mode=\"border\", "
     "align_corners=true)",
     "f32[2,2,3,4] -6.823077 5.619472 -2.227059"},
};

static const LayerCase types[] = {
    {"Interpolate(f32[n,3,h], Convert([2], destination_type=f32), [2], mode=\"nearest\", "
     "shape_calculation_mode=\"scales\")",
     "f32[n,3,2*h]"},
    {"Interpolate(f32[n,3,8], i64[1], [2], mode=\"nearest\")", "f32[n,3,?]"},
    {"GridSample(f32[n,3,8,8], f32[n,h,w,2])", "f32[n,3,h,w]"},
};

static const LayerCase refusals[] = {
    {"Interpolate(f32[2,2], [4], mode=\"nearest\")", "must have the shape [2]"},
    {"Interpolate(f32[2], [2], mode=\"nearest\", shape_calculation_mode=\"scales\")",
     "floating-point"},
    {"GridSample(f32[1,1,2,2], f32[1,2,2,3])", "must have the shape"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
