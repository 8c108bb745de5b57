/* x / sqrt(max(sum(x^2), eps)) and x / sqrt(sum(x^2) + eps) are NormalizeL2's two modes. A bound
 * on the norm itself is a bound on the sum too: max(sqrt(s), eps) = sqrt(max(s, eps^2)), as long as
 * eps^2 does not vanish in a float. The sum must keep its axes, or it broadcasts along others. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "let squares(x) = sum:ReduceSum(Power(x, 2), axes:Const)\n"
    "let norm(x) = sum:ReduceL2(x, axes:Const) | Sqrt(squares(x))\n"
    "\n"
    "rule max-eps\n"
    "  match   Multiply(x, Power(Maximum(squares(x), eps:Scalar), -0.5))\n"
    "  where   keeps_dims(sum), has_axes(sum), in_range(eps, 0, 1e38)\n"
    "  rewrite NormalizeL2(x, axes, eps=eps, eps_mode=\"max\")\n"
    "\n"
    "rule add-eps\n"
    "  match   Multiply(x, Power(Add(squares(x), eps:Scalar), -0.5))\n"
    "  where   keeps_dims(sum), has_axes(sum), in_range(eps, 0, 1e38)\n"
    "  rewrite NormalizeL2(x, axes, eps=eps, eps_mode=\"add\")\n"
    "\n"
    "rule bounded-norm\n"
    "  match   Divide(x, Maximum(norm(x), eps:Scalar))\n"
    "  where   keeps_dims(sum), has_axes(sum), in_range(eps, 1.1e-19, 1e19)\n"
    "  rewrite NormalizeL2(x, axes, eps=product(eps, eps), eps_mode=\"max\")\n"
    "\n"
    "rule expanded-norm\n"
    "  match   Divide(x, Broadcast(Maximum(norm(x), eps:Scalar), shape))\n"
    "  where   keeps_dims(sum), has_axes(sum), in_range(eps, 1.1e-19, 1e19)\n"
    "  quiet   op\n"
    "  rewrite Broadcast(NormalizeL2(x, axes, eps=product(eps, eps), eps_mode=\"max\"), shape,\n"
    "                    mode=\"bidirectional\")\n"
    "\n"
    "rule bounded-inverse\n"
    "  match   Multiply(x, Minimum(Divide(1, norm(x)), limit:Scalar))\n"
    "  where   keeps_dims(sum), has_axes(sum), in_range(limit, 1e-19, 9e18)\n"
    "  quiet   op\n"
    "  rewrite NormalizeL2(x, axes, eps=Power(f64(limit), -2), eps_mode=\"max\")\n"
    "\n"
    "rule no-eps\n"
    "  match   Divide(x, norm(x))\n"
    "  where   keeps_dims(sum), has_axes(sum)\n"
    "  quiet   op\n"
    "  rewrite NormalizeL2(x, axes, eps=0, eps_mode=\"add\")\n"
    "\n"
    "rule rms-norm\n"
    "  match   Divide(x, Sqrt(Add(ReduceMean(Power(x, 2), Const), Scalar)))\n"
    "  leave   \"it is an RMSNorm, which has no op in the opsets; the runtime fuses it\"\n";

const Pass l2norm_fusion_pass = {
    .name = "l2norm-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a written-out L2 normalisation into NormalizeL2",
    .formula = "x * max(sum(x^2), eps)^-0.5  ->  NormalizeL2(x, axes, eps, \"max\")\n"
               "x * (sum(x^2) + eps)^-0.5    ->  NormalizeL2(x, axes, eps, \"add\")",
    .condition = "The axes are constant, eps is one constant value, the sum keeps its dimensions, "
                 "and nothing else reads the tensors in between.",
    .benefit = "One kernel reads x twice, where five nodes wrote and read four tensors.",
    .example = "x = Parameter() : f32[n,8]\n"
               "square = Multiply(x, x)\n"
               "sum = ReduceSum(square, [1], keep_dims=true)\n"
               "max = Maximum(sum, 1e-12)\n"
               "rsqrt = Power(max, -0.5)\n"
               "unit = Multiply(x, rsqrt)\n"
               "y = Result(unit)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP),
    .rules = rules,
    .is_fusion = true,
};
