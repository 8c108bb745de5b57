/* gamma * (x - mean) / sqrt(variance + eps) + beta = x * s + (beta - mean * s),
 * where s = gamma / sqrt(variance + eps). */
#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

static const char rules[] =
    "rule scale-and-shift\n"
    "  match   BatchNormInference(x, gamma:Const, beta:Const, mean:Const, variance:Const,\n"
    "                             epsilon=eps)\n"
    "  where   has_rank(x)\n"
    "  rewrite scale_and_shift(x, Divide(gamma, Sqrt(Add(variance, eps))), mean, beta)\n";

static bool has_rank(Guard *guard) {
    return guard_require_rank(guard, NULL, guard_tensor(guard, 0));
}

static Value scale_and_shift(Edit *edit, const Value *arguments) {
    Tensor *x = arguments[0].tensor;
    int64_t channels[MAX_RANK];
    for (int axis = 0; axis < x->shape.rank; axis++)
        channels[axis] = axis == 1 ? -1 : 1;
    return value_tensor(BUILD(
        edit, "Add(Multiply($0, Reshape($1, $4)), Reshape(Subtract($3, Multiply($2, $1)), $4))", x,
        arguments[1], arguments[2], arguments[3], INTEGERS(channels, MAX(x->shape.rank, 0))));
}

const Pass batchnorm_decompose_pass = {
    .name = "batchnorm-decompose",
    .phase = PHASE_MIDDLE,
    .summary = "Turns a BatchNorm into one scale and one shift for each channel",
    .formula = "BatchNormInference(x)  ->  x * s + (beta - mean * s)\n"
               "with s = gamma / sqrt(variance + eps)",
    .condition = "Its four parameters are constant, as they are at inference.",
    .benefit = "The root and the division are done once, and the scale can then move into the "
               "weights of the convolution before it.",
    .example = "x = Parameter() : f32[1,2,4,4]\n"
               "norm = BatchNormInference(x, [2, 3], [0.5, 1], [1, -1], [4, 9], epsilon=1e-5)\n"
               "y = Result(norm)\n",
    .orderings =
        ORDERINGS({.after = "fold-constants", .reason = "its parameters must be Const nodes"},
                  {.before = "conv-scale-fusion",
                   .reason = "that pass takes the Multiply that this one makes"}),
    .rules = rules,
    .functions =
        FUNCTIONS({"has_rank", "tensor", "its rank is known", has_rank},
                  {"scale_and_shift", "x scale mean beta",
                   "x * scale + (beta - mean * scale), along axis 1", .build = scale_and_shift}),
};
