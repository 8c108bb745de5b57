/* min(max(x, low), high) = max(min(x, high), low) = clamp(x, low, high), if low <= high. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "rule both-bounds\n"
    "  match   Minimum(Maximum(x, low:Scalar), high:Scalar)\n"
    "        | Maximum(Minimum(x, high:Scalar), low:Scalar)\n"
    "  where   is_real(x), in_range(high, -3.5e38, 3.5e38), in_range(low, -3.5e38, high)\n"
    "  quiet   interposed, not-constant, constant, attribute\n"
    "  rewrite Clamp(x, min=low, max=high)\n"
    "\n"
    "rule capped-relu\n"
    "  match   Minimum(ReLU(x), high:Scalar) | ReLU(Minimum(x, high:Scalar))\n"
    "  where   is_real(x), in_range(high, 0, 3.5e38)\n"
    "  quiet   interposed, not-constant, constant, attribute\n"
    "  rewrite Clamp(x, min=0, max=high)\n";

const Pass clamp_fusion_pass = {
    .name = "clamp-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a lower and an upper bound into Clamp",
    .formula = "min(max(x, low), high)  ->  Clamp(x, low, high)",
    .condition = "Each bound is one constant value, and low is not above high.",
    .benefit = "One pass over the tensor instead of two, and ReLU6 has one spelling for the "
               "passes that follow.",
    .example = "x = Parameter() : f32[n,8]\n"
               "relu = ReLU(x)\n"
               "relu6 = Minimum(relu, 6)\n"
               "y = Result(relu6)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP),
    .rules = rules,
    .is_fusion = true,
};
