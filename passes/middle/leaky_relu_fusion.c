/* For a slope from 0 to 1, the larger of x and slope * x is x where x is positive, and slope * x
 * elsewhere. The other two spellings hold for any slope. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "rule maximum\n"
    "  match   Maximum(x, Multiply(x, slope:Scalar))\n"
    "  where   is_real(x), in_range(slope, 0, 1)\n"
    "  rewrite PReLU(x, [slope])\n"
    "\n"
    "rule select\n"
    "  match   Select(Greater(x, 0) | GreaterEqual(x, 0), x, Multiply(x, slope:Scalar))\n"
    "        | Select(Less(x, 0) | LessEqual(x, 0), Multiply(x, slope:Scalar), x)\n"
    "  where   is_real(x)\n"
    "  quiet   op, operand\n"
    "  rewrite PReLU(x, [slope])\n"
    "\n"
    "rule two-relus\n"
    "  match   Subtract(ReLU(x), Multiply(ReLU(Negative(x)), slope:Scalar))\n"
    "  where   is_real(x)\n"
    "  rewrite PReLU(x, [slope])\n";

const Pass leaky_relu_fusion_pass = {
    .name = "leaky-relu-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a written-out leaky ReLU into PReLU",
    .formula = "max(x, slope * x)  ->  PReLU(x, slope)",
    .condition = "The slope is one constant value from 0 to 1; above 1 the maximum picks the other "
                 "side.",
    .benefit = "One pass over the tensor instead of two.",
    .example = "x = Parameter() : f32[n,8]\n"
               "leak = Multiply(x, 0.1)\n"
               "leaky = Maximum(x, leak)\n"
               "y = Result(leaky)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP, BEFORE_CONSTANTS_MOVE),
    .rules = rules,
    .is_fusion = true,
};
