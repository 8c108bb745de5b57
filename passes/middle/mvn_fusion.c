/* (x - mean(x)) / sqrt(mean((x - mean(x))^2) + eps) is MVN, if both means run over the same axes
 * and keep them. TensorFlow multiplies this out, to x * k - mean * k with k = gamma / deviation. */
#include "passes/middle/fusion.h"

#define WHERE                                                                                      \
    "  where   keeps_dims(mean), keeps_dims(variance), same_axes(mean, variance),\n"               \
    "          has_axes(mean), in_range(eps, 0, 1e38)\n"

static const char rules[] =
    "let average(x) = mean:ReduceMean(x, axes:Const)\n"
    "let centre(x) = centred:Subtract(x, average(x))\n"
    "let spread(x) = variance:ReduceMean(Power(centred, 2) | SquaredDifference(x, mean), Const)\n"
    "\n"
    "rule eps-inside\n"
    "  match   Divide(centre(x), Sqrt(Add(spread(x), eps:Scalar)))\n" WHERE
    "  rewrite MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "              eps_mode=\"inside_sqrt\")\n"
    "\n"
    "rule eps-outside\n"
    "  match   Divide(centre(x), Add(Sqrt(spread(x)), eps:Scalar))\n" WHERE
    "  rewrite MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "              eps_mode=\"outside_sqrt\")\n"
    "\n"
    "let deviations(x) = SquaredDifference(x, mean) | Power(Subtract(x, mean), 2)\n"
    "let inverse(x) = Power(Add(variance:ReduceMean(deviations(x), Const), eps:Scalar), -0.5)\n"
    "\n"
    "rule multiplied-out\n"
    "  match   Subtract(Multiply(x, k:(inverse(x) | Multiply(inverse(x), gamma))),\n"
    "                   Multiply(average(x), k))\n" WHERE
    "  rewrite scaled(MVN(x, as_vector(axes), normalize_variance=true, eps=eps,\n"
    "                     eps_mode=\"inside_sqrt\"), gamma)\n";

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
    .is_fusion = true,
};
