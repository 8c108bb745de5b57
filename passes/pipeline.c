#include "passes/pipeline.h"

extern const Pass placeholder_default_pass;
extern const Pass branch_fold_pass;
extern const Pass control_flow_recovery_pass;
extern const Pass drop_control_inputs_pass;
extern const Pass dead_code_pass;
extern const Pass inline_calls_pass;
extern const Pass tensor_array_to_list_pass;
extern const Pass loop_back_edge_pass;
extern const Pass loop_condition_pass;
extern const Pass loop_sliced_input_pass;
extern const Pass loop_plain_input_pass;
extern const Pass loop_gathered_output_pass;
extern const Pass loop_last_value_pass;
extern const Pass batch_to_space_normalize_pass;
extern const Pass rank_decompose_pass;
extern const Pass tf_lower_pass;
extern const Pass onnx_lower_pass;
extern const Pass fold_constants_pass;
extern const Pass identity_removal_pass;
extern const Pass einsum_to_matmul_pass;
extern const Pass shape_simplify_pass;
extern const Pass batchnorm_decompose_pass;
extern const Pass common_subexpressions_pass;
extern const Pass attention_normalize_pass;
extern const Pass transpose_sinking_pass;
extern const Pass reshape_merge_pass;
extern const Pass dilated_conv_fusion_pass;
extern const Pass pad_fusion_pass;
extern const Pass l2norm_fusion_pass;
extern const Pass mvn_fusion_pass;
extern const Pass gelu_fusion_pass;
extern const Pass mish_fusion_pass;
extern const Pass hswish_fusion_pass;
extern const Pass hsigmoid_fusion_pass;
extern const Pass swish_fusion_pass;
extern const Pass softmax_fusion_pass;
extern const Pass attention_fusion_pass;
extern const Pass leaky_relu_fusion_pass;
extern const Pass clamp_fusion_pass;
extern const Pass linear_merge_pass;
extern const Pass conv_scale_fusion_pass;
extern const Pass matmul_transpose_fusion_pass;
extern const Pass reduce_merge_pass;
extern const Pass final_folding_pass;
extern const Pass final_merging_pass;
extern const Pass loop_safeguards_pass;

const Pass *const builtin_passes[] = {
    /* front */
    &placeholder_default_pass,
    &branch_fold_pass,
    &control_flow_recovery_pass,
    &drop_control_inputs_pass,
    &dead_code_pass,
    &inline_calls_pass,
    &tensor_array_to_list_pass,
    &loop_back_edge_pass,
    &loop_condition_pass,
    &loop_sliced_input_pass,
    &loop_plain_input_pass,
    &loop_gathered_output_pass,
    &loop_last_value_pass,
    &batch_to_space_normalize_pass,
    &rank_decompose_pass,
    &tf_lower_pass,
    &onnx_lower_pass,
    /* middle */
    &fold_constants_pass,
    &identity_removal_pass,
    &einsum_to_matmul_pass,
    &shape_simplify_pass,
    &batchnorm_decompose_pass,
    &common_subexpressions_pass,
    &attention_normalize_pass,
    &transpose_sinking_pass,
    &reshape_merge_pass,
    &dilated_conv_fusion_pass,
    &pad_fusion_pass,
    &l2norm_fusion_pass,
    &mvn_fusion_pass,
    &gelu_fusion_pass,
    &mish_fusion_pass,
    &leaky_relu_fusion_pass,
    &clamp_fusion_pass,
    &hswish_fusion_pass,
    &hsigmoid_fusion_pass,
    &swish_fusion_pass,
    &softmax_fusion_pass,
    &attention_fusion_pass,
    &matmul_transpose_fusion_pass,
    &conv_scale_fusion_pass,
    &linear_merge_pass,
    /* back */
    &reduce_merge_pass,
    &final_folding_pass,
    &final_merging_pass,
    &loop_safeguards_pass,
    NULL,
};
