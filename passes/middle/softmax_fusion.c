/* softmax(x) = e^x / sum(e^x), along one axis. Subtracting a value that is the same along that
 * axis, as its maximum is, cancels in the quotient. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "let normalised(x) = Divide(e:Exp(x), sum:ReduceSum(e, axes:Const))\n"
    "\n"
    "rule with-max\n"
    "  match   normalised(Subtract(x, max:ReduceMax(x, Const)))\n"
    "  where   keeps_dims(sum), keeps_dims(max), one_axis(sum), same_axes(sum, max)\n"
    "  rewrite SoftMax(x, axis=axes)\n"
    "\n"
    "rule shifted\n"
    "  match   softmax:SoftMax(Subtract(x, max:ReduceMax(x, axes:Const)))\n"
    "  where   keeps_dims(max), same_axes(softmax, max)\n"
    "  quiet   op, operand, interposed\n"
    "  rewrite SoftMax(x, axis=axes)\n"
    "\n"
    "rule plain\n"
    "  match   normalised(x)\n"
    "  where   keeps_dims(sum), one_axis(sum)\n"
    "  quiet   op\n"
    "  rewrite SoftMax(x, axis=axes)\n";

const Pass softmax_fusion_pass = {
    .name = "softmax-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a written-out softmax",
    .formula = "exp(x - max(x)) / sum(exp(x - max(x)))  ->  SoftMax(x, axis)",
    .condition = "The sum runs over one constant axis and keeps it, and nothing else reads the "
                 "tensors in between.",
    .benefit = "One kernel works on a row while it is in the cache, and attention-fusion can "
               "recognise it.",
    .example = "x = Parameter() : f32[n,8]\n"
               "exp = Exp(x)\n"
               "sum = ReduceSum(exp, [1], keep_dims=true)\n"
               "softmax = Divide(exp, sum)\n"
               "y = Result(softmax)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP),
    .rules = rules,
    .is_fusion = true,
};
