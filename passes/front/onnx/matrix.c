/* Matrix products. */
#include "passes/front/onnx/families.h"

static Tensor *multiply_matrices(Lower *lower) {
    Tensor *product = BUILD(lower->edit, "MatMul($0, $1, transpose_a=$2, transpose_b=$3)",
                            lower_input(lower, 0), lower_input(lower, 1),
                            onnx_flag(lower, "transA", false), onnx_flag(lower, "transB", false));
    return onnx_scale(lower->edit, product, node_real(lower->node, "alpha", 1));
}

static void lower_gemm(Lower *lower) {
    Tensor *addend = lower_input(lower, 2);
    double beta = node_real(lower->node, "beta", 1);
    addend = addend && beta != 0 ? onnx_scale(lower->edit, addend, beta) : NULL;
    lower_finish(lower, onnx_add_optional(lower->edit, multiply_matrices(lower), addend));
}

static void lower_fused_product(Lower *lower) {
    onnx_require_attribute(lower, "transBatchA", 0);
    onnx_require_attribute(lower, "transBatchB", 0);
    lower_finish(lower, multiply_matrices(lower));
}

const Lowering onnx_matrix_lowerings[] = {
    {"MatMul", "MatMul($0, $1)"},
    {"Gemm", NULL, "alpha beta transA transB broadcast", lower_gemm, .inputs = 2},
    {"Einsum", "Einsum(inputs, equation=equation)", "equation"},
    {"com.microsoft.FusedMatMul", NULL, "alpha transA transB transBatchA transBatchB",
     lower_fused_product, .inputs = 2},
    {0},
};
