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

/* The runtime does not allow every space that ONNX does. */
static void lower_einsum(Lower *lower) {
    Text equation = {0};
    for (const char *at = node_string(lower->node, "equation", ""); *at; at++)
        if (*at != ' ')
            text_append_bytes(&equation, at, 1);
    lower_finish(lower, BUILD(lower->edit, "Einsum($0, equation=$1)", node_inputs(lower->node),
                              text_string(&equation)));
    text_free(&equation);
}

const Lowering onnx_matrix_lowerings[] = {
    {"MatMul", "MatMul($0, $1)"},
    {"Gemm", NULL, "alpha beta transA transB broadcast", lower_gemm, .inputs = 2},
    {"Einsum", NULL, "equation", lower_einsum, .inputs = 1},
    {"com.microsoft.FusedMatMul", NULL, "alpha transA transB transBatchA transBatchB",
     lower_fused_product, .inputs = 2},
    {0},
};
