#include "src/ops/ops.h"

extern const Op boundary_ops[];
extern const Op unary_ops[];
extern const Op binary_ops[];
extern const Op activation_ops[];
extern const Op conversion_ops[];
extern const Op reduction_ops[];
extern const Op reshaping_ops[];
extern const Op slicing_ops[];
extern const Op shifting_ops[];
extern const Op joining_ops[];
extern const Op gathering_ops[];
extern const Op scattering_ops[];
extern const Op generation_ops[];
extern const Op rearranging_ops[];
extern const Op sorting_ops[];
extern const Op matrix_ops[];
extern const Op convolution_ops[];
extern const Op pooling_ops[];
extern const Op normalization_ops[];
extern const Op recurrent_ops[];
extern const Op resampling_ops[];
extern const Op detection_ops[];
extern const Op quantization_ops[];
extern const Op signal_ops[];
extern const Op control_ops[];

const Op *const op_families[] = {
    boundary_ops,   unary_ops,       binary_ops,       activation_ops,    conversion_ops,
    reduction_ops,  reshaping_ops,   slicing_ops,      shifting_ops,      joining_ops,
    gathering_ops,  scattering_ops,  generation_ops,   rearranging_ops,   sorting_ops,
    matrix_ops,     convolution_ops, pooling_ops,      normalization_ops, recurrent_ops,
    resampling_ops, detection_ops,   quantization_ops, signal_ops,        control_ops,
    NULL,
};
