/* Batch, instance, group, layer, root-mean-square and Lp normalisation. */
#include <float.h>
#include <math.h>

#include "passes/front/onnx/families.h"

static double read_epsilon(const Lower *lower) {
    return node_real(lower->node, "epsilon", 1e-5F);
}

/* A parameter may have another precision than the data. */
static Tensor *parameter_like(Edit *edit, Tensor *parameter, const Tensor *data) {
    if (!parameter || data->type == TYPE_UNKNOWN)
        return parameter;
    return lower_convert(edit, parameter, data->type);
}

static Tensor *read_parameter(Lower *lower, int port) {
    return parameter_like(lower->edit, lower_input(lower, port), lower_input(lower, 0));
}

static Tensor *standardise(Edit *edit, Tensor *data, Tensor *axes, double epsilon) {
    return BUILD(edit, "MVN($0, $1, normalize_variance=true, eps=$2, eps_mode=\"inside_sqrt\")",
                 data, axes, epsilon);
}

/* With the scale and bias of inputs 1 and 2, which have a value for each channel. */
static Tensor *scale_channels(Lower *lower, Tensor *data, int rank) {
    Edit *edit = lower->edit;
    return BUILD(edit, "Add(Multiply($0, $1), $2)", data,
                 onnx_along_axis(edit, read_parameter(lower, 1), 1, rank),
                 onnx_along_axis(edit, read_parameter(lower, 2), 1, rank));
}

static Tensor *update_statistic(Lower *lower, int port, Tensor *current) {
    double momentum = node_real(lower->node, "momentum", 0.9F);
    Tensor *running = lower_input(lower, port);
    return BUILD(lower->edit, "Add(Multiply($0, $1), Multiply($2, $3))", running, momentum,
                 parameter_like(lower->edit, onnx_vector(lower->edit, current), running),
                 1 - momentum);
}

/* In training mode the statistics are those of the batch. */
static void lower_training_batch(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0);
    int rank;
    if (!lower_rank(lower, data, &rank))
        return;
    Tensor *axes = BUILD(edit, "Concat([0], $0, axis=0)", onnx_axis_range(edit, 2, rank));
    Tensor *mean = BUILD(edit, "ReduceMean($0, $1, keep_dims=true)", data, axes);
    Tensor *variance = BUILD(edit, "ReduceMean(SquaredDifference($0, $1), $2)", data, mean, axes);
    ONNX_FINISH(lower,
                scale_channels(lower, standardise(edit, data, axes, read_epsilon(lower)), rank),
                update_statistic(lower, 3, mean), update_statistic(lower, 4, variance));
}

static void lower_batch(Lower *lower) {
    onnx_require_attribute(lower, "spatial", 1);
    if (onnx_flag(lower, "training_mode", false)) {
        lower_training_batch(lower);
        return;
    }
    for (int port = 1; port < lower->node->output_count; port++)
        onnx_refuse_output(lower, port, "of a statistic for training");
    lower_finish(lower,
                 BUILD(lower->edit, "BatchNormInference($0, $1, $2, $3, $4, epsilon=$5)",
                       lower_input(lower, 0), read_parameter(lower, 1), read_parameter(lower, 2),
                       read_parameter(lower, 3), read_parameter(lower, 4), read_epsilon(lower)));
}

static void lower_instance(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    int rank;
    if (!lower_rank(lower, data, &rank))
        return;
    Tensor *axes = onnx_axis_range(lower->edit, 2, rank);
    lower_finish(
        lower,
        scale_channels(lower, standardise(lower->edit, data, axes, read_epsilon(lower)), rank));
}

/* Before opset 21, scale and bias have a value for each group. */
static Tensor *read_group_parameter(Lower *lower, int port, int64_t groups) {
    Tensor *parameter = read_parameter(lower, port), *data = lower_input(lower, 0);
    if (lower->node->version >= 21 || dim_same(onnx_dim(parameter, 0), onnx_dim(data, 1)))
        return parameter;
    return BUILD(lower->edit,
                 "Reshape(Tile(Unsqueeze($0, [1]), Concat([1], Divide($1, $2), axis=0)), [-1])",
                 parameter, onnx_size_vector(lower->edit, data, 1), groups);
}

static void lower_group(Lower *lower) {
    int64_t groups = node_integer(lower->node, "num_groups", 0);
    if (groups < 1)
        onnx_refuse_attribute(lower, "num_groups");
    lower_finish(lower,
                 BUILD(lower->edit, "GroupNormalization($0, $1, $2, num_groups=$3, epsilon=$4)",
                       lower_input(lower, 0), read_group_parameter(lower, 1, groups),
                       read_group_parameter(lower, 2, groups), groups, read_epsilon(lower)));
}

/* The axes from the node's `axis` on. */
static Tensor *trailing_axes(Lower *lower) {
    Tensor *data = lower_input(lower, 0);
    int64_t given = node_integer(lower->node, "axis", -1);
    int rank = 0, axis = 0;
    if (data->shape.rank == RANK_UNKNOWN && given < 0 && given >= -MAX_RANK)
        return onnx_axis_range(lower->edit, (int)given, 0);
    if (lower_rank(lower, data, &rank))
        lower_axis(lower, data, given, &axis);
    return onnx_axis_range(lower->edit, axis, rank);
}

Tensor *onnx_normalise_layer(Lower *lower, Tensor *data, Tensor *axes, Tensor *scale, Tensor *bias,
                             double epsilon) {
    Edit *edit = lower->edit;
    Tensor *scaled = BUILD(edit, "Multiply($0, $1)", standardise(edit, data, axes, epsilon),
                           parameter_like(edit, scale, data));
    return onnx_add_optional(edit, scaled, parameter_like(edit, bias, data));
}

static void lower_layer(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *axes = trailing_axes(lower);
    Tensor *mean = NULL, *inverse_deviation = NULL;
    if (onnx_is_read(lower, 1) || onnx_is_read(lower, 2)) {
        Tensor *wide =
            lower_convert(edit, data, onnx_type_attribute(lower, "stash_type", TYPE_F32));
        mean = BUILD(edit, "ReduceMean($0, $1, keep_dims=true)", wide, axes);
        inverse_deviation = BUILD(
            edit, "Power(Add(ReduceMean(SquaredDifference($0, $1), $2, keep_dims=true), $3), -0.5)",
            wide, mean, axes, read_epsilon(lower));
    }
    ONNX_FINISH(lower,
                onnx_normalise_layer(lower, data, axes, lower_input(lower, 1),
                                     lower_input(lower, 2), read_epsilon(lower)),
                mean, inverse_deviation);
}

/* It stays written out, in the form that the runtime fuses. Squares of 16-bit reals overflow. */
static Tensor *normalise_root_mean_square(Edit *edit, Tensor *data, Tensor *axes, Tensor *scale,
                                          double epsilon) {
    bool is_narrow = element_info(data->type)->bits == 16;
    Tensor *result = BUILD(
        edit,
        "Multiply($0, Divide(1, Sqrt(Add(ReduceMean(Power($0, 2), $1, keep_dims=true), $2))))",
        is_narrow ? lower_convert(edit, data, TYPE_F32) : data, axes, epsilon);
    return BUILD(edit, "Multiply($0, $1)", parameter_like(edit, result, scale), scale);
}

static void lower_root_mean_square(Lower *lower) {
    onnx_refuse_output(lower, 1, "inv_std_var");
    lower_finish(lower, normalise_root_mean_square(lower->edit, lower_input(lower, 0),
                                                   trailing_axes(lower), lower_input(lower, 1),
                                                   read_epsilon(lower)));
}

/* ONNX Runtime's fused ops add a residual and a bias first, and may give that sum out too. */
static void lower_skip(Lower *lower, bool is_simplified) {
    Edit *edit = lower->edit;
    Tensor *sum = onnx_add_optional(edit, lower_build(lower, "Add($0, $1)"),
                                    lower_input(lower, is_simplified ? 3 : 4));
    Tensor *axes = onnx_axis_range(edit, -1, 0), *scale = lower_input(lower, 2);
    double epsilon = node_real(lower->node, "epsilon", 1e-12F);
    onnx_refuse_output(lower, 1, "mean");
    onnx_refuse_output(lower, 2, "inv_std_var");
    Tensor *result = is_simplified ? normalise_root_mean_square(edit, sum, axes, scale, epsilon)
                                   : onnx_normalise_layer(lower, sum, axes, scale,
                                                          lower_input(lower, 3), epsilon);
    ONNX_FINISH(lower, result, NULL, NULL, sum);
}

static void lower_skip_layer(Lower *lower) {
    lower_skip(lower, false);
}

static void lower_skip_root_mean_square(Lower *lower) {
    lower_skip(lower, true);
}

/* The second output is the number of tokens that the mask keeps in each sequence. */
static void lower_embedding_layer(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *tokens = lower_input(lower, 0), *positions = lower_input(lower, 8);
    Tensor *sum =
        BUILD(edit, "Add(Gather($0, $1, 0), Gather($2, $3, 0))", lower_input(lower, 2), tokens,
              lower_input(lower, 3), positions ? positions : onnx_positions(edit, tokens, 1));
    if (lower_input(lower, 1))
        sum = BUILD(edit, "Add($0, Gather($1, $2, 0))", sum, lower_input(lower, 4),
                    lower_input(lower, 1));
    Tensor *lengths = lower_input(lower, 7)
                          ? lower_build(lower, "ReduceSum($7, [1])")
                          : BUILD(edit, "Broadcast(i32(0), $0)", onnx_size_vector(edit, tokens, 0));
    Tensor *result =
        onnx_normalise_layer(lower, sum, onnx_axis_range(edit, -1, 0), lower_input(lower, 5),
                             lower_input(lower, 6), node_real(lower->node, "epsilon", 1e-12F));
    ONNX_FINISH(lower, result, lengths, sum);
}

/* Zeros stay zeros. */
static void lower_unit_norm(Lower *lower) {
    int64_t power = node_integer(lower->node, "p", 2);
    if (power != 1 && power != 2)
        onnx_refuse_attribute(lower, "p");
    const char *expression = power == 1
                                 ? "Divide($0, Maximum(ReduceL1($0, [$1], keep_dims=true), $2))"
                                 : "NormalizeL2($0, [$1], eps=$2, eps_mode=\"max\")";
    Tensor *data = lower_input(lower, 0);
    lower_finish(lower, BUILD(lower->edit, expression, data, node_integer(lower->node, "axis", -1),
                              data->type == TYPE_F16 ? 0x1p-24 : FLT_MIN));
}

/* OpenVINO centres a window of even size otherwise than ONNX does. Its runtime cuts the bias down
 * to a whole number, so that is factored out. */
static void lower_local_response(Lower *lower) {
    const Node *node = lower->node;
    int64_t size = node_integer(node, "size", 0);
    double bias = node_real(node, "bias", 1), beta = node_real(node, "beta", 0.75);
    double factored = bias == trunc(bias) ? 1 : fabs(bias);
    if (size % 2 != 1)
        onnx_refuse_attribute(lower, "size");
    Tensor *result = BUILD(lower->edit, "LRN($0, [1], alpha=$1, beta=$2, bias=$3, size=$4)",
                           lower_input(lower, 0), node_real(node, "alpha", 1e-4F) / factored, beta,
                           bias / factored, size);
    lower_finish(lower, onnx_scale(lower->edit, result, pow(factored, -beta)));
}

const Lowering onnx_normalization_lowerings[] = {
    {"BatchNormalization", NULL, "epsilon momentum spatial is_test training_mode", lower_batch,
     .inputs = 5},
    {"InstanceNormalization", NULL, "epsilon", lower_instance, .inputs = 3},
    {"GroupNormalization", NULL, "epsilon num_groups stash_type", lower_group, .inputs = 3},
    {"LayerNormalization", NULL, "axis epsilon stash_type", lower_layer, .inputs = 2},
    {"RMSNormalization", NULL, "axis epsilon stash_type", lower_root_mean_square, .inputs = 2},
    {"SimplifiedLayerNormalization", NULL, "axis epsilon stash_type", lower_root_mean_square,
     .inputs = 2},
    {"MeanVarianceNormalization",
     "MVN($0, axes, normalize_variance=true, eps=1e-9, eps_mode=\"outside_sqrt\")", "axes=[0,2,3]"},
    {"LpNormalization", NULL, "axis p", lower_unit_norm, .inputs = 1},
    {"LRN", NULL, "alpha beta bias size", lower_local_response, .inputs = 1},
    {"com.microsoft.SkipLayerNormalization", NULL, "epsilon", lower_skip_layer, .inputs = 3},
    {"com.microsoft.SkipSimplifiedLayerNormalization", NULL, "epsilon", lower_skip_root_mean_square,
     .inputs = 3},
    {"com.microsoft.EmbedLayerNormalization", NULL, "epsilon mask_index_type",
     lower_embedding_layer, .inputs = 1},
    {0},
};
