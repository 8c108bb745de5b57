/* (x - mean(x)) / sqrt(mean((x - mean(x))^2) + eps) is MVN, if both means run over the same axes
 * and keep them. TensorFlow multiplies this out, to x * k - mean * k with k = gamma / deviation.
 * PyTorch takes the variance of an f16 tensor in a wider type, as MVN's kernels do anyway. tf2onnx
 * writes Keras's LayerNorm as a BatchNorm on the statistics of its own input. */
#include "passes/middle/fusion.h"

#define CHECKS                                                                                     \
    "  where   keeps_dims(mean), keeps_dims(variance), same_axes(mean, variance),\n"               \
    "          has_axes(mean), in_range(eps, 0, 1e38)"
#define WHERE CHECKS "\n"

static const char rules[] =
    "let average(x) = mean:ReduceMean(x, axes:Const)\n"
    "let centre(x) = centred:Subtract(x, average(x))\n"
    "let spread(x) = variance:ReduceMean(Power(centred, 2) | SquaredDifference(x, mean), Const)\n"
    "\n"
    "rule eps-inside\n"
    "  match   Divide(centre(x), Sqrt(Add(spread(x), eps:Scalar)))\n"
    "        | narrow:Convert(Divide(centred:Convert(Subtract(x, average(x))),\n"
    "                                Sqrt(Add(spread(x), eps:Scalar))))\n" CHECKS
    ", only_widens(x, centred, narrow)\n"
    "  rewrite MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "              eps_mode=\"inside_sqrt\")\n"
    "\n"
    "rule eps-outside\n"
    "  match   Divide(centre(x), Add(Sqrt(spread(x)), eps:Scalar))\n" WHERE
    "  rewrite MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "              eps_mode=\"outside_sqrt\")\n"
    "\n"
    "rule unbiased\n"
    "  match   Divide(centre(x), Add(Sqrt(Multiply(spread(x), bessel:Scalar)), eps:Scalar))\n" CHECKS
    ", in_range(bessel, 1, 2)\n"
    "  quiet   op, not-constant\n"
    "  rewrite Multiply(MVN(x, as_vector(axes), normalize_variance=true,\n"
    "                       eps=Divide(f64(eps), Sqrt(f64(bessel))), eps_mode=\"outside_sqrt\"),\n"
    "                   like(x, Power(f64(bessel), -0.5)))\n"
    "\n"
    "let deviations(x) = SquaredDifference(x, mean) | Power(Subtract(x, mean), 2)\n"
    "let inverse(x) = Power(Add(variance:ReduceMean(deviations(x), Const), eps:Scalar), -0.5)\n"
    "let gained(x) = Multiply(x, k:(inverse(x) | Multiply(inverse(x), gamma)))\n"
    "\n"
    "rule multiplied-out\n"
    "  match   Subtract(gained(x), Multiply(average(x), k))\n"
    "        | Add(gained(x), Multiply(Negative(average(x)), k))\n" WHERE
    "  rewrite scaled(MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "                     eps_mode=\"inside_sqrt\"), gamma)\n"
    "\n"
    "let flat(x) = Squeeze(x, Const) | Reshape(x, Const)\n"
    "\n"
    "rule batch-statistics\n"
    "  match   BatchNormInference(x, gamma, beta, flat(average(x)),\n"
    "              Divide(variance:ReduceSum(deviations(x), Const), count:Scalar), epsilon=eps)\n"
    "  where   keeps_dims(mean), same_axes(mean, variance), spans_channel(mean, count)\n"
    "  quiet   op, operand\n"
    "  rewrite by_channel(MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "                         eps_mode=\"inside_sqrt\"), gamma, beta)\n";

static bool only_widens(Guard *guard) {
    const Tensor *x = guard_tensor(guard, 0), *wide = guard_tensor(guard, 1);
    const Tensor *narrow = guard_tensor(guard, 2);
    if (!narrow)
        return true;
    if (narrow->type != x->type)
        return guard_refuse(guard, narrow->producer, element_name(narrow->type),
                            element_name(x->type), "convert back to the input's type");
    return (element_is_real(x->type) && element_is_real(wide->type) &&
            element_info(wide->type)->bits > element_info(x->type)->bits) ||
           guard_refuse(guard, wide->producer, element_name(wide->type),
                        "a wider floating-point type", "remove the cast");
}

static bool spans_channel(Guard *guard) {
    Node *mean = guard_node(guard, 0);
    const Shape *shape = &node_input(mean, 0)->shape;
    AxisSet axes;
    Shape channel = *shape;
    channel.dims[1] = 1;
    return (shape->rank > 1 && node_axes(mean, &axes) && (axes ^ 2U) == (1U << shape->rank) - 1 &&
            (double)shape_count(&channel) == guard->arguments[1].real) ||
           guard_refuse(guard, mean, "other axes, or another count",
                        "all axes but the channels, and the sum divided by their size", NULL);
}

static bool is_all(const Tensor *tensor, double wanted) {
    const Node *producer = tensor->producer;
    const Tensor *source = node_is(producer, "Broadcast") ? node_input(producer, 0) : tensor;
    return tensor_is_filled_with(source, wanted);
}

static Value by_channel(Edit *edit, const Value *arguments) {
    Tensor *result = arguments[0].tensor;
    int64_t target[MAX_RANK] = {-1};
    int rank = MAX(result->shape.rank - 1, 1);
    for (int axis = 1; axis < rank; axis++)
        target[axis] = 1;
    if (!is_all(arguments[1].tensor, 1))
        result = BUILD(edit, "Multiply($0, Reshape($1, $2))", result, arguments[1],
                       INTEGERS(target, rank));
    if (!is_all(arguments[2].tensor, 0))
        result =
            BUILD(edit, "Add($0, Reshape($1, $2))", result, arguments[2], INTEGERS(target, rank));
    return value_tensor(result);
}

const Pass mvn_fusion_pass = {
    .name = "mvn-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a written-out LayerNorm into MVN",
    .formula = "(x - mean(x)) / sqrt(variance(x) + eps)  ->  MVN(x, axes, eps)",
    .condition = "Mean and variance run over the same constant axes and keep them, eps is one "
                 "constant value, and nothing else reads the tensors in between.",
    .benefit = "One kernel works on a row while it is in the cache, where seven nodes each went "
               "over the whole tensor.",
    .example = "x = Parameter() : f32[n,8]\n"
               "mean = ReduceMean(x, [1], keep_dims=true)\n"
               "centred = Subtract(x, mean)\n"
               "square = Power(centred, 2)\n"
               "variance = ReduceMean(square, [1], keep_dims=true)\n"
               "add = Add(variance, 1e-5)\n"
               "deviation = Sqrt(add)\n"
               "norm = Divide(centred, deviation)\n"
               "y = Result(norm)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP, {.after = "common-subexpressions",
                                               .reason = "models often compute x - mean twice"}),
    .rules = rules,
    .functions =
        FUNCTIONS({"only_widens", "x wide narrow?",
                   "the casts, if any, go to a wider floating-point type and back", only_widens},
                  {"spans_channel", "mean:ReduceMean count:number",
                   "it reduces all axes but axis 1, and they hold `count` elements", spans_channel},
                  {"by_channel", "tensor gamma beta", "the tensor scaled and shifted along axis 1",
                   .build = by_channel}),
    .is_fusion = true,
};
