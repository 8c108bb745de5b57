/* Activations, biases, normalisations and losses. */
#include <math.h>

#include "passes/front/tf/common.h"

/* How many axes follow the channels: a vector over them needs as many more to broadcast. */
static int count_inner_axes(Lower *lower) {
    int rank;
    if (tf_is_channels_last(lower) || !lower_rank(lower, lower_input(lower, 0), &rank))
        return 0;
    return MAX(rank - 2, 0);
}

static void lower_bias(Lower *lower) {
    Tensor *bias = tf_append_axes(lower->edit, lower_input(lower, 1), count_inner_axes(lower));
    lower_finish(lower, BUILD(lower->edit, "Add($0, $1)", lower_input(lower, 0), bias));
}

/* The parameters stay f32 where the data has half precision. */
static Tensor *build_per_channel(Lower *lower, const char *source, Tensor *x, Tensor *vector) {
    Edit *edit = lower->edit;
    if (x->type != TYPE_UNKNOWN)
        vector = lower_convert(edit, vector, x->type);
    return BUILD(edit, source, x, tf_append_axes(edit, vector, count_inner_axes(lower)));
}

static Tensor *normalise_batch(Lower *lower, double epsilon) {
    Tensor *x = lower_input(lower, 0);
    int64_t axes[MAX_RANK];
    int rank, count = 0;
    if (!lower_rank(lower, x, &rank))
        return x;
    for (int axis = 0; axis < rank; axis++)
        if (axis != rank - 1 - count_inner_axes(lower))
            axes[count++] = axis;
    return BUILD(lower->edit,
                 "MVN($0, $1, eps=$2, normalize_variance=true, eps_mode=\"inside_sqrt\")", x,
                 INTEGERS(axes, count), epsilon);
}

/* With is_training it uses the batch's own statistics, which is how Keras spells LayerNorm. */
static void lower_batch_norm(Lower *lower) {
    Edit *edit = lower->edit;
    double epsilon = node_real(lower->node, "epsilon", 0.0001);
    Tensor *x = lower_input(lower, 0), *scale = lower_input(lower, 1);
    Tensor *shift = lower_input(lower, 2);
    if (node_integer(lower->node, "is_training", true)) {
        x = normalise_batch(lower, epsilon);
    } else {
        scale = BUILD(edit, "Multiply($0, Power(Add($1, $2), -0.5))", scale, lower_input(lower, 4),
                      epsilon);
        shift = BUILD(edit, "Subtract($0, Multiply($1, $2))", shift, lower_input(lower, 3), scale);
    }
    Tensor *scaled = build_per_channel(lower, "Multiply($0, $1)", x, scale);
    lower_finish(lower, build_per_channel(lower, "Add($0, $1)", scaled, shift));
}

/* IR divides alpha by the window's size, and TensorFlow does not. OpenVINO's CPU plugin cuts the
 * bias down to an integer, so any other is factored out. */
static void lower_local_response(Lower *lower) {
    const Node *node = lower->node;
    int64_t size = 2 * MIN(MAX(node_integer(node, "depth_radius", 5), -1), INT32_MAX) + 1;
    double bias = node_real(node, "bias", 1), beta = node_real(node, "beta", 0.5);
    double factor = bias > 0 && bias != trunc(bias) ? bias : 1;
    Tensor *result =
        BUILD(lower->edit, "LRN($0, [1], alpha=$1, beta=$2, bias=$3, size=$4)",
              tf_to_channels_first(lower, lower_input(lower, 0), 4),
              node_real(node, "alpha", 1) * (double)size / factor, beta, bias / factor, size);
    if (factor != 1)
        result = BUILD(lower->edit, "Multiply($0, $1)", result, pow(factor, -beta));
    lower_finish(lower, tf_from_channels_first(lower, result, 4));
}

#define BATCH_NORM_ATTRIBUTES "U epsilon data_format is_training exponential_avg_factor"

const Lowering tf_activation_lowerings[] = {
    {"Relu", "ReLU($0)"},
    {"Relu6", "Clamp($0, min=0, max=6)"},
    {"LeakyRelu", "PReLU($0, [alpha])", "alpha=0.2"},
    {"Elu", "Elu($0, alpha=1)"},
    {"Selu", "Selu($0, [1.6732632423543772], [1.0507009873554805])"},
    {"Sigmoid", "Sigmoid($0)"},
    {"Softplus", "SoftPlus($0)"},
    {"Softsign", "SoftSign($0)"},
    {"Softmax", "SoftMax($0, axis=-1)"},
    {"LogSoftmax", "LogSoftmax($0, axis=-1)"},
    {"BiasAdd", NULL, "data_format", lower_bias, 2},
    {"BiasAddV1", "Add($0, $1)"},
    {"FusedBatchNorm", NULL, BATCH_NORM_ATTRIBUTES, lower_batch_norm, 5},
    {"FusedBatchNormV2", NULL, BATCH_NORM_ATTRIBUTES, lower_batch_norm, 5},
    {"FusedBatchNormV3", NULL, BATCH_NORM_ATTRIBUTES, lower_batch_norm, 5},
    {"LRN", NULL, "depth_radius bias alpha beta", lower_local_response, 1},
    {"L2Loss", "Multiply(ReduceSum(Reshape(Multiply($0, $0), [-1]), [0]), 0.5)"},
    {"SoftmaxCrossEntropyWithLogits",
     "Negative(ReduceSum(Multiply(LogSoftmax($0, axis=-1), $1), [-1]))"},
    {"SparseSoftmaxCrossEntropyWithLogits",
     "Negative(Gather(LogSoftmax($0, axis=-1), $1, 1, batch_dims=1))", "Tlabels"},
    {0},
};
