#include "src/ops/ops.h"

extern const Op boundary_ops[] __attribute__((weak));
extern const Op unary_ops[] __attribute__((weak));
extern const Op binary_ops[] __attribute__((weak));
extern const Op activation_ops[] __attribute__((weak));
extern const Op conversion_ops[] __attribute__((weak));
extern const Op reduction_ops[] __attribute__((weak));
extern const Op reshaping_ops[] __attribute__((weak));
extern const Op slicing_ops[] __attribute__((weak));
extern const Op shifting_ops[] __attribute__((weak));
extern const Op joining_ops[] __attribute__((weak));
extern const Op gathering_ops[] __attribute__((weak));
extern const Op scattering_ops[] __attribute__((weak));
extern const Op generation_ops[] __attribute__((weak));
extern const Op rearranging_ops[] __attribute__((weak));
extern const Op sorting_ops[] __attribute__((weak));
extern const Op matrix_ops[] __attribute__((weak));
extern const Op convolution_ops[] __attribute__((weak));
extern const Op pooling_ops[] __attribute__((weak));
extern const Op normalization_ops[] __attribute__((weak));
extern const Op recurrent_ops[] __attribute__((weak));
extern const Op resampling_ops[] __attribute__((weak));
extern const Op detection_ops[] __attribute__((weak));
extern const Op quantization_ops[] __attribute__((weak));
extern const Op signal_ops[] __attribute__((weak));
extern const Op control_ops[] __attribute__((weak));

const Op *const op_families[] = {
    boundary_ops,      unary_ops,       binary_ops,       activation_ops,    conversion_ops,
    reduction_ops,     reshaping_ops,   slicing_ops,      shifting_ops,      joining_ops,
    gathering_ops,     scattering_ops,  generation_ops,   rearranging_ops,   sorting_ops,
    matrix_ops,        convolution_ops, pooling_ops,      normalization_ops, recurrent_ops,
    resampling_ops,    detection_ops,   quantization_ops, signal_ops,        control_ops,
    (const Op[]){{0}},
};
