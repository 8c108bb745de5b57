/* Swish(x, beta) = x * sigmoid(beta * x) = x / (1 + e^(-beta * x)). */
#include "passes/middle/fusion.h"

static const char rules[] = "rule silu\n"
                            "  match   Multiply(x, Sigmoid(x))\n"
                            "  rewrite Swish(x)\n"
                            "\n"
                            "rule beta\n"
                            "  match   Multiply(x, Sigmoid(Multiply(x, beta:Scalar)))\n"
                            "  quiet   op, operand\n"
                            "  rewrite Swish(x, beta)\n"
                            "\n"
                            "rule written-out\n"
                            "  match   Divide(x, Add(Exp(Negative(x)), 1))\n"
                            "  rewrite Swish(x)\n";

const Pass swish_fusion_pass = {
    .name = "swish-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a written-out Swish (SiLU, quick GELU)",
    .formula = "x * sigmoid(beta * x)  ->  Swish(x, beta)",
    .condition = "The gate is computed from the tensor that it multiplies, beta is one constant "
                 "value, and nothing else reads the gate.",
    .benefit = "One pass over the tensor instead of two or three.",
    .example = "x = Parameter() : f32[n,8]\n"
               "gate = Sigmoid(x)\n"
               "swish = Multiply(x, gate)\n"
               "y = Result(swish)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP, BEFORE_CONSTANTS_MOVE),
    .rules = rules,
    .is_fusion = true,
};
