/* The expected values are from PyTorch, in f64. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"MatMul(f32[2,3], f32[3,2])", "f32[2,2] 0.90625 0.40625 0.46875 0.21875"},
    {"MatMul(f32[3], f32[3], transpose_a=true)", "f32[] -1.125"},
    {"MatMul(f32[3], f32[2,3,2])", "f32[2,2] 0.90625 0.40625 0.421875 -1.875"},
    {"MatMul(f16[2,2,3], f16[3])", "f16[2,2] -1.125 -1.8125 -0.703125 2.203125"},
    {"MatMul(f32[2,1,3,4], f32[3,5,3], transpose_a=true, transpose_b=true)",
     "f32[2,3,4,5] 6.68748 2.316496 -5.470232"},
    {"MatMul(f32[2,0], f32[0,2])", "f32[2,2] 0 0 0 0"},
    {"MatMul(f32[3,301,70], f32[70,50])", "f32[3,301,50] -24.5578 -20.04687 -21.8098"},
    {"MatMul(f32[70,901], f32[70,50], transpose_a=true)",
     "f32[901,50] 19.54157 -45.03724 6.057403"},
    {"MatMul(f32[50,70], f32[901,70], transpose_b=true)",
     "f32[50,901] 90.55479 -0.2565007 -50.41586"},
    {"MatMul(f32[6,70,80], f32[6,80,90])", "f32[6,70,90] -88.8503 -43.67545 286.3006"},
    {"MatMul(i32[2,3,2], i32[2,3], transpose_a=true, transpose_b=true)",
     "i32[2,2,2] 14 26 30 58 41 57 80 20"},
    {"Subtract(MatMul(Add(i64[1], [3000000007]), [3000000001]), 9000000006000000000)", "i64[] 1"},
    {"Einsum(f32[2,3], f32[3,2], equation=\"ij,jk\")", "f32[2,2] 0.90625 0.40625 0.46875 0.21875"},
    {"Einsum(f32[2,3,3], equation=\"...ii -> ...i\")", "f32[2,3] -0.75 0.5 -1.125 0.625 -1 0.25"},
    {"Einsum(f32[2,1,2,3], f32[4,3,2], equation=\"...ij,...jk->...ki\")",
     "f32[2,4,2,2] -8.714965 9.388252 -2.285597"},
    {"Einsum(f32[2,3], f32[3,4], f32[4,2], equation=\"ab,bc,cd->da\")",
     "f32[2,2] 1.783203 0.6972656 -2.107422 -1.748047"},
    {"Einsum(f32[2,3], f32[2], equation=\"bA,c\")",
     "f32[3,2,2] -0.46875 0.375 -0.78125 0.625 0.625 -0.5 0.3125 -0.25 -0.078125 0.0625 "
     "-0.390625 0.3125"},
    {"Einsum(i32[2,3], i32[1,4], equation=\"ij,jk->i\")", "i32[2] 12 -132"},
    {"ScaledDotProductAttention(f32[2,3,4], f32[2,5,4], f32[1,5,2])",
     "f32[2,3,2] -0.07880537 -0.255108 -0.463183 0.1158101 0.258883 -0.6587394 -0.3216023 "
     "-0.1362006 -0.6030501 0.4091971 -0.299731 -0.1050147"},
    {"ScaledDotProductAttention(f32[2,2,3,4], f32[2,2,5,4], f32[2,2,5,4], f32[2,1,1,5], 0.3)",
     "f32[2,2,3,4] -0.01512095 -1.82926 -1.525011"},
    {"ScaledDotProductAttention(f32[1,3,4], f32[1,5,4], f32[1,5,2], boolean[3,5])",
     "f32[1,3,2] 0.2126887 -0.4430439 -0.2127713 -0.006461865 0.3125994 -0.6999907"},
    {"ScaledDotProductAttention(f32[2,400,8], f32[2,300,8], f32[2,300,8], causal=true)",
     "f32[2,400,8] -1.342664 -0.8177673 4.74796"},
    {"Inverse(f32[2,2,2])",
     "f32[2,2,2] -1.176471 -0.9411765 0.1176471 -0.7058824 0 0.8888889 -1.6 0.7111111"},
    {"Inverse(f32[3,3], adjoint=true)",
     "f32[3,3] 0.3478261 1.304348 0.3478261 -0.6956522 -0.6086957 -0.6956522 0.3478261 "
     "0.1932367 -0.5410628"},
};

static const LayerCase types[] = {
    {"MatMul(f32[batch,seq,8], f32[8,4])", "f32[batch,seq,4]"},
    {"MatMul(f32[...], f32[8,4])", "f32[...]"},
    {"Einsum(f32[b,q,8], f32[b,k,8], equation=\"bqd,bkd->bqk\")", "f32[b,q,k]"},
    {"Einsum(f32[...], equation=\"ij->j\")", "f32[?]"},
    {"ScaledDotProductAttention(f32[b,4,q,8], f32[b,4,k,8], f32[b,4,k,6], f32[b,1,1,k])",
     "f32[b,4,q,6]"},
};

static const LayerCase refusals[] = {
    {"MatMul(f32[2,3], f32[4,2])", "the inner sizes are 3 and 4"},
    {"MatMul(f32[2,2,2], f32[3,2,2])", "do not broadcast"},
    {"MatMul(f32[2], i32[2])", "must be f32"},
    {"MatMul(f32[], f32[2])", "rank 1 or more"},
    {"Einsum(f32[2], equation=\"i,i\")", "one term for each operand"},
    {"Einsum(f32[2], f32[2], equation=\"i\")", "one term for each operand"},
    {"Einsum(f32[2], equation=\"i->j\")", "distinct indices"},
    {"Einsum(f32[2], equation=\"i.\")", "malformed"},
    {"Einsum(f32[2], f32[3], equation=\"i,i\")", "sizes 2 and 3"},
    {"Einsum(Multiply(i32[2], 100000000), equation=\"i->\")", "cannot hold i32"},
    {"ScaledDotProductAttention(f32[1,3,4], f32[1,5,4], f32[1,6,4])", "number of keys"},
    {"ScaledDotProductAttention(f32[1,3,4], f32[1,5,4], f32[1,5,4], f32[3,4])",
     "does not fit the scores"},
    {"Einsum(f32[99], f32[99], f32[99], f32[99], f32[99], f32[99], f32[99], f32[99], "
     "equation=\"a,b,c,d,a,b,c,d\")",
     "a partial result"},
    {"Inverse(f32[2,3])", "not square"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
