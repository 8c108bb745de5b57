/* The lowerings of TensorFlow's ops, one family a file. */
#pragma once

#include "passes/front/lowering.h"

extern const Frontend tf_frontend;
extern const Pass tf_lower_pass;

extern const Lowering tf_source_lowerings[], tf_math_lowerings[], tf_activation_lowerings[],
    tf_reduction_lowerings[], tf_shaping_lowerings[], tf_slicing_lowerings[],
    tf_indexing_lowerings[], tf_matrix_lowerings[], tf_window_lowerings[], tf_resize_lowerings[],
    tf_colour_lowerings[], tf_box_lowerings[], tf_spectrum_lowerings[];
