#include "tests/support/sites.h"

#define SQUARES "sq = Multiply(x, x)\nsum = ReduceSum(sq, [1], keep_dims=true)\n"
#define MEAN "mean = ReduceMean(x, [3], keep_dims=true)\n"
#define VARIANCE                                                                                   \
    MEAN "c = Subtract(x, mean)\nsq = Power(c, 2)\nvar = ReduceMean(sq, [3], keep_dims=true)\n"
#define SCORES "scores = MatMul(x, k)\nscaled = Multiply(scores, 0.3)\n"
#define CONTEXT "p = SoftMax(masked, axis=3)\nout = MatMul(p, v)\n"
#define RELU6 "add = Add(x, 3)\nclip = Clamp(add, min=0, max=6)\n"
#define KERNEL "w = Const(random=1) : f32[3,4,3,3]\n"
#define CONV KERNEL "s = Const([2, -3, 0.5]) : f32[1,3,1,1]\nconv = Convolution(x, w, " WINDOW ")\n"
#define BIAS "b = Const([0.5, 1.5, -1]) : f32[1,3,1,1]\nbias = Add(conv, b)\n"

const Site fusion_sites[] = {
    {"l2norm-fusion", "max-eps",
     SQUARES "max = Maximum(sum, 0.01)\nr = Power(max, -0.5)\nout = Multiply(x, r)\n",
     "NormalizeL2"},
    {"l2norm-fusion", "add-eps",
     SQUARES "add = Add(sum, 0.01)\nr = Sqrt(add)\nout = Divide(x, r)\n", "NormalizeL2"},
    {"l2norm-fusion", "bounded-norm",
     "n = ReduceL2(x, [1], keep_dims=true)\nmax = Maximum(n, 0.25)\nout = Divide(x, max)\n",
     "NormalizeL2"},
    {"l2norm-fusion", "expanded-norm",
     "n = ReduceL2(x, [1], keep_dims=true)\nmax = Maximum(n, 0.25)\n"
     "wide = Broadcast(max, [3, 2, 4, 6, 6])\nout = Divide(x, wide)\n",
     "NormalizeL2 Broadcast"},
    {"l2norm-fusion", "bounded-inverse",
     SQUARES "r = Power(sum, -0.5)\nmin = Minimum(r, 4)\nout = Multiply(x, min)\n", "NormalizeL2"},
    {"l2norm-fusion", "no-eps", SQUARES "n = Sqrt(sum)\nout = Divide(x, n)\n", "NormalizeL2"},
    {"mvn-fusion", "eps-inside",
     VARIANCE "add = Add(var, 0.01)\ndev = Sqrt(add)\nout = Divide(c, dev)\n", "MVN"},
    {"mvn-fusion", "eps-outside",
     VARIANCE "dev = Sqrt(var)\nadd = Add(dev, 0.01)\nout = Divide(c, add)\n", "MVN"},
    {"mvn-fusion", "unbiased",
     VARIANCE
     "more = Multiply(var, 1.2)\ndev = Sqrt(more)\nadd = Add(dev, 0.01)\nout = Divide(c, add)\n",
     "MVN Multiply"},
    {"mvn-fusion", "multiplied-out",
     MEAN "sq = SquaredDifference(x, mean)\nvar = ReduceMean(sq, [3], keep_dims=true)\n"
          "add = Add(var, 0.01)\nr = Power(add, -0.5)\na = Multiply(x, r)\nb = Multiply(mean, r)\n"
          "out = Subtract(a, b)\n",
     "MVN"},
    {"mvn-fusion", "batch-statistics",
     "mean = ReduceMean(x, [0, 2, 3], keep_dims=true)\nsq = SquaredDifference(x, mean)\n"
     "sum = ReduceSum(sq, [0, 2, 3])\nvar = Divide(sum, 72)\nflat = Squeeze(mean, [0, 2, 3])\n"
     "gamma = Const(random=1) : f32[4]\nbeta = Const(random=2) : f32[4]\n"
     "out = BatchNormInference(x, gamma, beta, flat, var, epsilon=0.01)\n",
     "MVN Multiply Add"},
    {"gelu-fusion", "erf",
     "div = Divide(x, 1.4142135)\nerf = Erf(div)\nadd = Add(erf, 1)\nmul = Multiply(x, add)\n"
     "out = Multiply(mul, 0.5)\n",
     "Gelu"},
    {"gelu-fusion", "erfc",
     "neg = Multiply(x, -0.70710678)\nerf = Erf(neg)\nsub = Subtract(1, erf)\n"
     "half = Multiply(x, 0.5)\nout = Multiply(half, sub)\n",
     "Gelu"},
    {"gelu-fusion", "tanh",
     "cube = Power(x, 3)\ncubic = Multiply(cube, 0.044715)\nsum = Add(x, cubic)\n"
     "inner = Multiply(sum, 0.79788456)\ntanh = Tanh(inner)\nadd = Add(tanh, 1)\n"
     "half = Multiply(x, 0.5)\nout = Multiply(half, add)\n",
     "Gelu"},
    {"mish-fusion", "mish", "soft = SoftPlus(x)\ntanh = Tanh(soft)\nout = Multiply(x, tanh)\n",
     "Mish"},
    {"swish-fusion", "silu", "gate = Sigmoid(x)\nout = Multiply(x, gate)\n", "Swish"},
    {"swish-fusion", "beta",
     "mul = Multiply(x, 1.702)\ngate = Sigmoid(mul)\nout = Multiply(x, gate)\n", "Swish"},
    {"swish-fusion", "written-out",
     "neg = Negative(x)\nexp = Exp(neg)\nadd = Add(exp, 1)\nout = Divide(x, add)\n", "Swish"},
    {"hswish-fusion", "hswish", RELU6 "mul = Multiply(x, clip)\nout = Divide(mul, 6)\n", "HSwish"},
    {"hsigmoid-fusion", "hsigmoid", RELU6 "out = Divide(clip, 6)\n", "HSigmoid"},
    {"softmax-fusion", "with-max",
     "max = ReduceMax(x, [2], keep_dims=true)\nsub = Subtract(x, max)\nexp = Exp(sub)\n"
     "sum = ReduceSum(exp, [2], keep_dims=true)\nout = Divide(exp, sum)\n",
     "SoftMax"},
    {"softmax-fusion", "shifted",
     "max = ReduceMax(x, [2], keep_dims=true)\nsub = Subtract(x, max)\nout = SoftMax(sub, axis=2)\n",
     "SoftMax"},
    {"softmax-fusion", "plain",
     "exp = Exp(x)\nsum = ReduceSum(exp, [2], keep_dims=true)\nout = Divide(exp, sum)\n",
     "SoftMax"},
    {"attention-fusion", "additive-mask",
     SCORES "m = Const(random=2) : f32[6,6]\nmasked = Add(scaled, m)\n" CONTEXT,
     "Transpose ScaledDotProductAttention"},
    {"attention-fusion", "boolean-mask",
     SCORES
     "m = Const([1, 0, 1, 1, 0, 1]) : boolean[1,6]\nmasked = Select(m, scaled, -3e38)\n" CONTEXT,
     "Transpose ScaledDotProductAttention"},
    {"leaky-relu-fusion", "maximum", "leak = Multiply(x, 0.1)\nout = Maximum(x, leak)\n", "PReLU"},
    {"leaky-relu-fusion", "select",
     "test = Greater(x, 0)\nleak = Multiply(x, 0.1)\nout = Select(test, x, leak)\n", "PReLU"},
    {"leaky-relu-fusion", "two-relus",
     "pos = ReLU(x)\nneg = Negative(x)\nrelu = ReLU(neg)\nleak = Multiply(relu, 0.2)\n"
     "out = Subtract(pos, leak)\n",
     "PReLU"},
    {"clamp-fusion", "both-bounds", "low = Maximum(x, -0.5)\nout = Minimum(low, 0.25)\n", "Clamp"},
    {"clamp-fusion", "capped-relu", "relu = ReLU(x)\nout = Minimum(relu, 0.5)\n", "Clamp"},
    {"conv-scale-fusion", "scale", CONV "out = Multiply(conv, s)\n", "Convolution"},
    {"conv-scale-fusion", "bias-and-scale", CONV BIAS "out = Multiply(bias, s)\n",
     "Convolution Add"},
    {"conv-scale-fusion", "divisor", CONV "out = Divide(conv, s)\n", "Convolution"},
    {"conv-scale-fusion", "bias-and-divisor", CONV BIAS "out = Divide(bias, s)\n",
     "Convolution Add"},
    {"pad-fusion", "zeros",
     KERNEL "pad = Pad(x, [0,0,1,2], [0,0,0,1], 0, pad_mode=\"constant\")\n"
            "out = Convolution(pad, w, " WINDOW ")\n",
     "Convolution"},
    {"dilated-conv-fusion", "dilated",
     KERNEL
     "split = SpaceToBatch(x, [1,1,2,2], [0,0,2,2], [0,0,2,2])\nconv = Convolution(split, w, " WINDOW
     ")\n"
     "out = BatchToSpace(conv, [1,1,2,2], [0,0,0,0], [0,0,0,0])\n",
     "Convolution"},
    {"dilated-conv-fusion", "one-dimensional",
     "row = ReduceMax(x, [2])\nw = Const(random=1) : f32[3,4,1,3]\n"
     "split = SpaceToBatch(row, [1,1,2], [0,0,2], [0,0,2])\nlift = Unsqueeze(split, [2])\n"
     "conv = Convolution(lift, w, " WINDOW ")\ndrop = Squeeze(conv, [2])\n"
     "out = BatchToSpace(drop, [1,1,2], [0,0,0], [0,0,0])\n",
     "ReduceMax Unsqueeze Convolution Squeeze"},
    {"batchnorm-decompose", "scale-and-shift",
     "gamma = Const([2, 3, 4, 5]) : f32[4]\nbeta = Const([0.5, 1, 2, 3]) : f32[4]\n"
     "mean = Const([1, -1, 0, 2]) : f32[4]\nvar = Const([4, 9, 1, 2]) : f32[4]\n"
     "out = BatchNormInference(x, gamma, beta, mean, var, epsilon=0.01)\n",
     "Multiply Add"},
    {"linear-merge", "two-factors", "first = Multiply(x, 3)\nout = Multiply(first, 0.25)\n",
     "Multiply"},
    {"linear-merge", "two-terms", "first = Add(x, 3)\nout = Add(first, 0.25)\n", "Add"},
    {"linear-merge", "factor-over-sum",
     "first = Multiply(x, 3)\nsum = Add(first, 2)\nout = Multiply(sum, 0.25)\n", "Multiply Add"},
    {"matmul-transpose-fusion", "second-operand",
     "swap = Transpose(k, [0,1,3,2])\nout = MatMul(x, swap)\n", "MatMul"},
    {"matmul-transpose-fusion", "first-operand",
     "swap = Transpose(x, [0,1,3,2])\nout = MatMul(swap, k)\n", "MatMul"},
    {"reduce-merge", "chain", "first = ReduceSum(x, [1])\nout = ReduceSum(first, [2])\n",
     "ReduceSum"},
    {0},
};

const char *site_graph(Arena *arena, const char *lines) {
    return arena_format(arena,
                        "x = Parameter() : f32[2,4,6,6]\nk = Parameter() : f32[2,4,6,6]\n"
                        "v = Parameter() : f32[2,4,6,6]\n%sy = Result(out)\n",
                        lines);
}
