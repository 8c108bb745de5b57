/* The tables of lowerings, one for each file, and what one family borrows from another. */
#pragma once

#include "passes/front/onnx/operands.h"

extern const Lowering onnx_activation_lowerings[];
extern const Lowering onnx_attention_lowerings[];
extern const Lowering onnx_control_lowerings[];
extern const Lowering onnx_convolution_lowerings[];
extern const Lowering onnx_detection_lowerings[];
extern const Lowering onnx_elementwise_lowerings[];
extern const Lowering onnx_generation_lowerings[];
extern const Lowering onnx_indexing_lowerings[];
extern const Lowering onnx_loss_lowerings[];
extern const Lowering onnx_matrix_lowerings[];
extern const Lowering onnx_normalization_lowerings[];
extern const Lowering onnx_pooling_lowerings[];
extern const Lowering onnx_quantization_lowerings[];
extern const Lowering onnx_recurrent_lowerings[];
extern const Lowering onnx_reduction_lowerings[];
extern const Lowering onnx_resampling_lowerings[];
extern const Lowering onnx_reshaping_lowerings[];
extern const Lowering onnx_rotary_lowerings[];
extern const Lowering onnx_sequence_lowerings[];
extern const Lowering onnx_signal_lowerings[];
extern const Lowering onnx_slicing_lowerings[];

#define CONVOLUTION_ATTRIBUTES "auto_pad dilations group kernel_shape pads strides"

/* A convolution by the node's attributes. `bias` may be NULL. */
NEVER_NULL Tensor *onnx_convolve(Lower *lower, Tensor *data, Tensor *weights, Tensor *bias);
/* `bias` may be NULL. */
NEVER_NULL Tensor *onnx_normalise_layer(Lower *lower, Tensor *data, Tensor *axes, Tensor *scale,
                                        Tensor *bias, double epsilon);
/* `data` as a matrix whose rows are the axes before `axis`. */
NEVER_NULL Tensor *onnx_flatten(Lower *lower, Tensor *data, int64_t axis);
