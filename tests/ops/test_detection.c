/* The expected values are from ONNX Runtime, except for two boxes that overlap by a third. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"NonMaxSuppression(Abs(f32[1,9,4]), f32[1,2,9], 4, 0.1, 0.2, "
     "sort_result_descending=false)",
     "i64[5,3] -1.309928 -24.17035 5.083228"},
    {"NonMaxSuppression(Abs(f32[1,9,4]), f32[1,2,9], 3, 0.05, -1, box_encoding=\"center\", "
     "sort_result_descending=false)",
     "i64[6,3] -5.72534 -22.05508 11.81889"},
    {"NonMaxSuppression(Reshape(Convert([0,0,2,2,0,1,2,3], destination_type=f32), [1,2,4]), "
     "Reshape(Convert([1,2], destination_type=f32), [1,1,2]), 5, 0.3)",
     "i64[1,3] 0 0 1; f32[1,3] 0 0 2; i64[1] 1"},
    {"NonMaxSuppression(Reshape(Convert([0,0,2,2,0,1,2,3], destination_type=f32), [1,2,4]), "
     "Reshape(Convert([1,2], destination_type=f32), [1,1,2]), 5, 0.3, 0, 0.5)",
     "i64[2,3] 0 0 1 0 0 0; f32[2,3] 0 0 2 0 0 0.8948393; i64[1] 2"},
    {"NonMaxSuppression(f32[1,2,4], f32[1,1,2])", "i64[0,3]; f32[0,3]; i64[1] 0"},
    {"ROIAlign(f32[2,2,6,7], Reshape(Convert([1,2,9,7,-3,0,5,15], destination_type=f32), "
     "[2,4]), [1,0], pooled_h=2, pooled_w=3, spatial_scale=0.5, sampling_ratio=0, "
     "aligned_mode=\"asymmetric\")",
     "f32[2,2,2,3] -1.253496 -0.7745494 -0.5377885"},
    {"ROIAlign(f32[2,2,6,7], Reshape(Convert([1,2,9,7,-3,0,5,15], destination_type=f32), "
     "[2,4]), [1,0], pooled_h=2, pooled_w=3, spatial_scale=0.5, sampling_ratio=2, "
     "aligned_mode=\"half_pixel_for_nn\")",
     "f32[2,2,2,3] 0.1516961 -0.2195498 -1.711162"},
    {"ROIPooling(f32[2,2,6,7], Reshape(Convert([1,1,2,9,7], destination_type=f32), [1,5]), "
     "pooled_h=2, pooled_w=3, spatial_scale=0.5)",
     "f32[1,2,2,3] 1 1 1.25 0.75 1.375 1 0.875 1.125 1.125 1.25 1.25 0.75"},
};

static const LayerCase types[] = {
    {"NonMaxSuppression(f32[n,9,4], f32[n,2,9], output_type=i32)", "i32[?,3]; f32[?,3]; i32[1]"},
    {"ROIAlign(f32[n,8,h,w], f32[r,4], i64[r], pooled_h=7, pooled_w=7)", "f32[r,8,7,7]"},
};

static const LayerCase refusals[] = {
    {"NonMaxSuppression(f32[1,9,4], f32[1,2,8])", "must have the shape [1,?,9]"},
    {"ROIAlign(f32[1,1,2,2], f32[1,4], [1], pooled_h=1, pooled_w=1)",
     "region 0 is in image 1 of 1"},
    {"ROIAlign(f32[1,1,2,2], Multiply(f32[1,4], 1e30), [0], pooled_h=1, pooled_w=1)", "too large"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
