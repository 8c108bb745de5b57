/* What the rows of the convolution family share with their kernels, which work on f32. */
#pragma once

#include "src/ops/window.h"

/* The variants of a row's FloatKernel. */
enum {
    CONVOLUTION_GROUPED = 1 << 0, /* the weights begin with an axis of groups */
    CONVOLUTION_TRANSPOSED = 1 << 1,
};

enum {
    DEFORMABLE_OFFSETS_PORT = 1,
    DEFORMABLE_WEIGHTS_PORT,
    DEFORMABLE_MASK_PORT
};

bool convolution_run(Evaluation *evaluation);
bool convolution_run_transposed(Evaluation *evaluation);
bool convolution_run_deformable(Evaluation *evaluation);
bool convolution_run_col2im(Evaluation *evaluation);
bool convolution_run_patches(Evaluation *evaluation);
