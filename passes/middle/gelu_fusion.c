/* GELU(x) = x * P(N < x) for a standard normal N. Its tanh form is another function, up to 5e-4
 * away, so each form keeps its own mode. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "let gated(x, s) = Multiply(x, 0.5, Add(s, 1))\n"
    "                | Multiply(x, Add(Multiply(s, 0.5), 0.5))\n"
    "                | Add(Multiply(x, 0.5, s), Multiply(x, 0.5))\n"
    "\n"
    "rule erf\n"
    "  match   gated(x, Erf(Divide(x, 1.41421356)))\n"
    "  rewrite Gelu(x, approximation_mode=\"ERF\")\n"
    "\n"
    "rule erfc\n"
    "  match   Multiply(x, 0.5, Subtract(1, Erf(Divide(x, -1.41421356))))\n"
    "  rewrite Gelu(x, approximation_mode=\"ERF\")\n"
    "\n"
    "let cubic(x) = Multiply(0.79788456, Add(x, Multiply(0.044715, Power(x, 3))))\n"
    "             | Multiply(0.79788456, x, Add(1, Multiply(0.044715, Power(x, 2))))\n"
    "             | Add(Multiply(0.79788456, x), Multiply(0.035677408, Power(x, 3)))\n"
    "             | Multiply(x, Add(0.79788456, Multiply(0.035677408, Power(x, 2))))\n"
    "\n"
    "rule tanh\n"
    "  match   gated(x, Tanh(cubic(x)))\n"
    "  rewrite Gelu(x, approximation_mode=\"TANH\")\n";

const Pass gelu_fusion_pass = {
    .name = "gelu-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses a written-out GELU, in its erf or its tanh form",
    .formula = "x/2 * (1 + erf(x / sqrt(2)))                        ->  Gelu(x, ERF)\n"
               "x/2 * (1 + tanh(sqrt(2/pi) * (x + 0.044715 * x^3)))  ->  Gelu(x, TANH)",
    .condition = "The constants are those, within rounding, and nothing else reads the tensors in "
                 "between.",
    .benefit = "One pass over a transformer's widest tensor instead of five or eight, and the "
               "runtime can apply it as the MatMul before it writes.",
    .example = "x = Parameter() : f32[n,8]\n"
               "div = Divide(x, 1.4142135)\n"
               "erf = Erf(div)\n"
               "add = Add(erf, 1)\n"
               "mul = Multiply(x, add)\n"
               "gelu = Multiply(mul, 0.5)\n"
               "y = Result(gelu)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP, BEFORE_CONSTANTS_MOVE),
    .rules = rules,
    .is_fusion = true,
};
