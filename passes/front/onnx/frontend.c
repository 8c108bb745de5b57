#include "passes/front/onnx/frontend.h"

#include "passes/front/onnx/families.h"

static const Lowering *const families[] = {
    onnx_elementwise_lowerings,   onnx_activation_lowerings,
    onnx_reduction_lowerings,     onnx_reshaping_lowerings,
    onnx_slicing_lowerings,       onnx_indexing_lowerings,
    onnx_generation_lowerings,    onnx_matrix_lowerings,
    onnx_convolution_lowerings,   onnx_pooling_lowerings,
    onnx_normalization_lowerings, onnx_resampling_lowerings,
    onnx_detection_lowerings,     onnx_recurrent_lowerings,
    onnx_quantization_lowerings,  onnx_control_lowerings,
    onnx_attention_lowerings,     onnx_rotary_lowerings,
    onnx_signal_lowerings,        onnx_loss_lowerings,
    onnx_sequence_lowerings,      NULL,
};

const Frontend onnx_frontend = {
    .prefix = "onnx.",
    .families = families,
    .ignored_attributes = "consumed_inputs",
};

static void lower_all(PassRun *run) {
    lowering_run(run, &onnx_frontend);
}

const Pass onnx_lower_pass = {
    .name = "onnx-lower",
    .phase = PHASE_FRONT,
    .summary = "Turns each ONNX op into OpenVINO's ops",
    .formula = "onnx.Gemm(a, b, c, transB=1) -> Add(MatMul(a, b, transpose_b=true), c)\n"
               "and so on, for each op by its meaning at the model's opset",
    .condition = "The op is known, and all its attributes can be honoured. Any other node stays "
                 "as it is, and export names it.",
    .benefit = "Shape inference, evaluation, fusions and the IR writer need to know one set of "
               "ops only.",
    .example = "x = Parameter() : f32[2,3]\n"
               "r = onnx.Relu(x)\n"
               "y = Result(r)\n",
    .run = lower_all,
};
