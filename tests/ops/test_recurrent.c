/* The expected values are from ONNX Runtime. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"LSTMSequence(f32[2,3,4], f32[2,2,2], f32[2,2,2], [3,2], f32[2,8,4], f32[2,8,2], "
     "f32[2,8], hidden_size=2, direction=\"bidirectional\")",
     "f32[2,2,3,2] -0.340066 -1.277944 -1.325522; f32[2,2,2] -0.1287748 0.1094347 "
     "0.007015023 0.2668914 0.00219649 0.5302188 0.2252399 -0.004317117; f32[2,2,2] "
     "-0.3919786 0.2773255 0.1127359 0.2780141 0.01945275 0.9252431 0.507283 -0.008802524"},
    {"GRUSequence(f32[2,3,4], f32[2,1,2], [3,0], f32[1,6,4], f32[1,6,2], f32[1,6], "
     "hidden_size=2, clip=0.5)",
     "f32[2,1,3,2] 0.214569 -0.1261039 -0.06528651 -0.2529626 0.2378637 -0.3831528 0 0 0 0 "
     "0 0; f32[2,1,2] 0.2378637 -0.3831528 0 0"},
    {"GRUSequence(f32[2,3,4], f32[2,1,2], [1,3], f32[1,6,4], f32[1,6,2], f32[1,8], "
     "hidden_size=2, direction=\"reverse\", linear_before_reset=true)",
     "f32[2,1,3,2] 0.5518798 0.06981549 0 0 0 0 -0.1580572 -0.4375072 0.9522457 -0.4242572 "
     "-0.03393158 0.09771146; f32[2,1,2] 0.5518798 0.06981549 -0.1580572 -0.4375072"},
    {"RNNSequence(f32[1,3,4], f32[1,1,3], [3], f32[1,3,4], f32[1,3,3], f32[1,3], "
     "hidden_size=3, activations=[\"relu\"])",
     "f32[1,1,3,3] 4.3125 1.09375 0 0 1.300781 0 0 0 4.688477; f32[1,1,3] 0 0 4.688477"},
};

static const LayerCase types[] = {
    {"RNNSequence(f32[n,t,4], f32[n,2,3], i32[n], f32[2,3,4], f32[2,3,3], f32[2,3], "
     "hidden_size=3, direction=\"bidirectional\")",
     "f32[n,2,t,3]; f32[n,2,3]"},
};

static const LayerCase refusals[] = {
    {"RNNSequence(f32[1,2,4], f32[1,1,3], [3], f32[1,3,4], f32[1,3,3], f32[1,3], "
     "hidden_size=3)",
     "has length 3"},
    {"RNNSequence(f32[1,2,4], f32[1,1,3], [2], f32[1,3,5], f32[1,3,3], f32[1,3], "
     "hidden_size=3)",
     "must have the shape [1,3,4]"},
    {"RNNSequence(f32[1,2,4], f32[1,1,3], [2], f32[1,3,4], f32[1,3,3], f32[1,3], "
     "hidden_size=3, activations=[\"elu\"])",
     "activation elu"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
