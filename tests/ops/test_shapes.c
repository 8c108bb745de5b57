/* What inference finds for the element-wise and data-movement ops, and what it refuses. */
#include "tests/support/op_cases.h"

static const char prelude[] = "x = Parameter() : f32[batch,seq,12]\n"
                              "cache = Parameter() : f32[batch,past,12]\n"
                              "any = Parameter() : f32[...]\n"
                              "list = Parameter() : i64[2]\n"
                              "m = Const(1) : f32[2,3]\n"
                              "table = Const(1) : f32[1,512,12]\n"
                              "dims = ShapeOf(x)\n"
                              "batch = Gather(dims, [0], 0)\n"
                              "seq = Gather(dims, [1], 0)\n"
                              "rest = FloorMod(Negative(seq), 4)\n"
                              "past = Gather(ShapeOf(cache), [1], 0)\n";

static void test_symbols_survive(void **state) {
    (void)state;
    static const FactCase cases[] = {
        {"Reshape(x, Concat(batch, seq, [3, -1], axis=0))", "f32[batch,seq,3,4]"},
        {"Reshape(x, [0, -1], special_zero=true)", "f32[batch,12*seq]"},
        {"Reshape(x, ReduceProd(dims, [0], keep_dims=true))", "f32[12*batch*seq]"},
        {"Broadcast(0.0, Convert(Divide(Multiply(seq, 6), 2), destination_type=i32))",
         "f32[3*seq]"},
        {"Broadcast(0.0, Select(Equal(dims, -1), 1, dims))", "f32[batch,seq,12]"},
        {"Broadcast(0.0, Maximum(Abs(seq), Negative(batch)))", "f32[seq]"},
        {"Broadcast(0.0, Mod(Multiply(seq, 4), 2))", "f32[0]"},
        {"Broadcast(0.0, Subtract(Add(rest, 2), rest))", "f32[2]"},
        {"Range(Squeeze(past), Squeeze(Add(past, seq)), 1)", "i64[seq]"},
        {"Slice(Concat(cache, x, axis=1), past, [9223372036854775807], [1], [1])",
         "f32[batch,seq,12]"},
        {"Add(x, Slice(table, [0], seq, [1], [1]))", "f32[batch,seq,12]"},
        {"StridedSlice(x, [0, -1], [0, 0], begin_mask=[1, 0], end_mask=[1, 0], shrink_axis_mask=[0, 1])",
         "f32[batch,12]"},
        {"Pad(x, [0, 1, 0], [0, 2, 0])", "f32[batch,seq+3,12]"},
        {"Tile(m, Concat(batch, [1], axis=0))", "f32[2*batch,3]"},
        {"Split(Tile(x, [1, 2, 1]), 1, num_splits=2)", "f32[batch,seq,12]"},
        {"ReduceMean(Transpose(x, [2, 0, 1]), [0])", "f32[batch,seq]"},
    };
    check_inference(prelude, cases, COUNT_OF(cases));
}

static void test_nothing_uncertain_is_claimed(void **state) {
    (void)state;
    static const FactCase cases[] = {
        {"Add(x, cache)", "f32[batch,?,12]"},
        {"Slice(table, [0], seq, [1], [1])", "f32[1,min(seq,512),12]"},
        {"Slice(x, [1], [9223372036854775807], [1], [1])", "f32[batch,?,12]"},
        {"Reshape(x, Concat(Subtract(seq, 2), [1], axis=0))", "f32[?,1]"},
        {"Range(1, Squeeze(seq), 1)", "i64[?]"},
        {"Broadcast(0.0, Select(Equal(seq, 1), 5, seq))", "f32[?]"},
        {"Squeeze(x)", "f32[...]"},
        {"Reshape(any, list)", "f32[?,?]"},
        {"Transpose(any, [1, 0])", "f32[?,?]"},
        {"ReduceSum(x, list, keep_dims=true)", "f32[?,?,?]"},
        {"Concat(any, m, axis=0)", "f32[?,3]"},
        {"Gather(any, [0], 0)", "f32[...]"},
        {"NonZero(x)", "i64[3,?]"},
    };
    check_inference(prelude, cases, COUNT_OF(cases));
}

static void test_bad_inputs_are_refused(void **state) {
    (void)state;
    static const FactCase cases[] = {
        {"Add(m, table)", "cannot be broadcast"},
        {"Add(m, list)", "must be f32"},
        {"Add(m, [1, 2, 3], auto_broadcast=\"none\")", "without broadcasting"},
        {"LogicalNot(m)", "must hold booleans"},
        {"Clamp(m, min=1, max=0)", "must not exceed"},
        {"ReduceSum(m, [2])", "axis 2 is out of range"},
        {"Reshape(m, [4, -1])", "do not fill"},
        {"Reshape(m, [-1, -1])", "more than once"},
        {"Reshape(m, [-2, 3])", "negative"},
        {"Unsqueeze(m, [0, 1, 2, 3, 4, 5, 6, 7, 8])", "more than 10 axes"},
        {"Transpose(m, [0, 0])", "twice"},
        {"Broadcast(m, [1, 3])", "larger than the target"},
        {"Tile(m, [4611686018427387904, 1])", "overflows"},
        {"Concat(m, Transpose(m, [1, 0]), axis=0)", "the inputs before it"},
        {"Split(m, 1, num_splits=2)", "equal pieces"},
        {"VariadicSplit(m, 1, [1, 1])", "add up"},
        {"Slice(m, [0], [1], [0])", "step along axis 0 is 0"},
        {"StridedSlice(m, [2], [3], begin_mask=[0], shrink_axis_mask=[1])", "index 2 is outside"},
        {"Pad(m, [2, 0], [0, 0], pad_mode=\"reflect\")", "too short"},
        {"StridedSlice(m, [0, 0], [1, 1], begin_mask=[1], end_mask=[1, 0])",
         "as long as begin_mask"},
        {"Pad(m, [1], [1])", "each axis"},
        {"ReverseSequence(m, [4, 1])", "length 4"},
        {"GatherND(m, [2, 0])", "index 2 is outside"},
        {"ScatterUpdate(m, [0], m, 0)", "the indices call for"},
        {"Range(0, 1, 0)", "step is 0"},
        {"Range(0.0, 1.0, nan)", "step is not a number"},
        {"SpaceToBatch(m, [1, 2], [0, 0], [0, 0])", "no multiple of 2"},
        {"TopK(m, -1)", "negative"},
        {"Broadcast(0.0, [1000000, 1000000])", "too large for memory"},
    };
    check_refusals("m = Const(1) : f32[2,3]\n"
                   "table = Const(1) : f32[1,512,12]\n"
                   "list = Parameter() : i64[2]\n",
                   cases, COUNT_OF(cases));
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_symbols_survive),
        cmocka_unit_test(test_nothing_uncertain_is_claimed),
        cmocka_unit_test(test_bad_inputs_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
