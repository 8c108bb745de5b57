/* The values of the ops that move, pick and generate elements. */
#include "src/ops/copy.h"
#include "tests/support/op_cases.h"

static const char prelude[] = "m = Const([1, 2, 3, 4, 5, 6]) : $T[2,3]\n"
                              "v = Const([1, 2, 3, 4, 5]) : $T[5]\n"
                              "pair = Const([7, 0]) : $T[2]\n"
                              "column = Const([7, 0]) : $T[2,1]\n"
                              "deep = Const([0, 1, 2, 3, 4, 5, 6, 7]) : $T[1,4,2]\n"
                              "twice = Const([3, 1, 3, 2, 1]) : $T[5]\n"
                              "none = Const([]) : $T[2,0]\n"
                              "picks = Const([2, 0, -2, 1]) : i32[2,2]\n"
                              "tuples = Const([1, 0, 0, -1]) : i64[2,2]\n"
                              "singles = Const([2, 0]) : i64[2,1]\n";

static void check_every_type(const ValueCase *cases, size_t count) {
    for (ElementType type = TYPE_I4; type < TYPE_COUNT; type++)
        check_values(prelude, element_name(type), cases, count);
}

static void test_reshaping_and_joining(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Reshape(deep, [0, -1], special_zero=true)", "$T[1,8]", "0 1 2 3 4 5 6 7"},
        {"Reshape(none, [0, 5])", "$T[0,5]", ""},
        {"Squeeze(column)", "$T[2]", "7 0"},
        {"Unsqueeze(pair, [0, -1])", "$T[1,2,1]", "7 0"},
        {"ShapeOf(deep, output_type=i32)", "i32[3]", "1 4 2"},
        {"Transpose(m, [1, 0])", "$T[3,2]", "1 4 2 5 3 6"},
        {"Transpose(deep, [])", "$T[2,4,1]", "0 2 4 6 1 3 5 7"},
        {"Broadcast(pair, [2, 2])", "$T[2,2]", "7 0 7 0"},
        {"Broadcast(column, [3], mode=\"bidirectional\")", "$T[2,3]", "7 7 7 0 0 0"},
        {"Broadcast(pair, [2, 3], [0], mode=\"explicit\")", "$T[2,3]", "7 7 7 0 0 0"},
        {"Tile(column, [2, 1, 2])", "$T[2,2,2]", "7 7 0 0 7 7 0 0"},
        {"Tile(m, [2])", "$T[2,6]", "1 2 3 1 2 3 4 5 6 4 5 6"},
        {"Concat(column, none, m, axis=-1)", "$T[2,4]", "7 1 2 3 0 4 5 6"},
        {"Split(m, 1, num_splits=3)", "$T[2,1]", "3 6", 2},
        {"VariadicSplit(m, -1, [1, 0, -1])", "$T[2,2]", "2 3 5 6", 2},
    };
    check_every_type(cases, COUNT_OF(cases));
}

static void test_slicing_and_shifting(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Slice(v, [1], [100], [2])", "$T[2]", "2 4"},
        {"Slice(v, [-1], [-9223372036854775808], [-2])", "$T[3]", "5 3 1"},
        {"Slice(v, [4], [-4611686018427387904], [-9223372036854775808])", "$T[1]", "5"},
        {"Slice(v, [3], [1], [1])", "$T[0]", ""},
        {"Slice(m, [1], [3], [1], [-1])", "$T[2,2]", "2 3 5 6"},
        {"StridedSlice(m, [-1, 0], [0, 0], [1, -1], shrink_axis_mask=[1, 0], begin_mask=[0, 1], end_mask=[0, 1])",
         "$T[3]", "6 5 4"},
        {"StridedSlice(m, [0, 0, 1], [0, 0, 2], begin_mask=[0, 0], ellipsis_mask=[1, 0], new_axis_mask=[0, 1])",
         "$T[2,1,1]", "2 5"},
        {"Reverse(m, [-1])", "$T[2,3]", "3 2 1 6 5 4"},
        {"Reverse(m, [1, 0], mode=\"mask\")", "$T[2,3]", "4 5 6 1 2 3"},
        {"ReverseSequence(m, [2, 3])", "$T[2,3]", "2 1 3 6 5 4"},
        {"Roll(m, [1, -1], [0, 1])", "$T[2,3]", "5 6 4 2 3 1"},
        {"Pad(m, [1, -1], [0, 1], 7)", "$T[3,3]", "7 7 7 2 3 7 5 6 7"},
        {"Pad(none, [0, 1], [0, 0])", "$T[2,1]", "0 0"},
        {"Pad(v, [2], [1], pad_mode=\"edge\")", "$T[8]", "1 1 1 2 3 4 5 5"},
        {"Pad(v, [2], [1], pad_mode=\"reflect\")", "$T[8]", "3 2 1 2 3 4 5 4"},
        {"Pad(v, [2], [1], pad_mode=\"symmetric\")", "$T[8]", "2 1 1 2 3 4 5 5"},
        {"Pad(m, [1, 0], [0, 0], pad_mode=\"reflect\")", "$T[3,3]", "4 5 6 1 2 3 4 5 6"},
    };
    check_every_type(cases, COUNT_OF(cases));
}

static void test_gathering_and_scattering(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Gather(m, [2, -3, 9], 1)", "$T[2,3]", "3 1 0 6 4 0"},
        {"Gather(m, 1, 0)", "$T[3]", "4 5 6"},
        {"Gather(m, picks, 1, batch_dims=1)", "$T[2,2]", "3 1 5 5"},
        {"GatherElements(m, picks, axis=1)", "$T[2,2]", "3 1 5 5"},
        {"GatherElements(m, tuples, axis=0)", "$T[2,2]", "4 2 1 5"},
        {"GatherND(m, tuples)", "$T[2]", "4 3"},
        {"GatherND(m, [1])", "$T[3]", "4 5 6"},
        {"GatherND(m, singles, batch_dims=1)", "$T[2]", "3 4"},
        {"ScatterUpdate(m, [1], column, 1)", "$T[2,3]", "1 7 3 4 0 6"},
        {"ScatterElementsUpdate(m, singles, column, 1)", "$T[2,3]", "1 2 7 0 5 6"},
        {"ScatterElementsUpdate(v, [0, 0], [2, 3], 0, reduction=\"sum\")", "$T[5]", "6 2 3 4 5"},
        {"ScatterElementsUpdate(v, [4, 4], [2, 3], 0, reduction=\"prod\", use_init_val=false)",
         "$T[5]", "1 2 3 4 6"},
        {"ScatterElementsUpdate(v, [0, 0], [2, 6], 0, reduction=\"mean\")", "$T[5]", "3 2 3 4 5"},
        {"ScatterNDUpdate(m, tuples, pair)", "$T[2,3]", "1 2 0 7 5 6"},
        {"ScatterNDUpdate(m, tuples, pair, reduction=\"max\")", "$T[2,3]", "1 2 3 7 5 6"},
        {"ScatterNDUpdate(m, [1], [1, 2, 3], reduction=\"sub\")", "$T[2,3]", "1 2 3 3 3 3"},
    };
    check_every_type(cases, COUNT_OF(cases));
}

static void test_rearranging_and_sorting(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"SpaceToBatch(m, [1, 2], [0, 1], [0, 0])", "$T[4,2]", "0 2 0 5 1 3 4 6"},
        {"BatchToSpace(m, [1, 2], [0, 1], [0, 0])", "$T[1,5]", "4 2 5 3 6"},
        {"DepthToSpace(deep, block_size=2)", "$T[1,2,4]", "0 4 1 5 2 6 3 7"},
        {"DepthToSpace(deep, block_size=2, mode=\"depth_first\")", "$T[1,2,4]", "0 2 1 3 4 6 5 7"},
        {"SpaceToDepth(deep, block_size=2)", "$T[1,8,1]", "0 2 4 6 1 3 5 7"},
        {"TopK(twice, 3)", "$T[3]", "3 3 2"},
        {"TopK(twice, 3)", "i32[3]", "0 2 3", 1},
        {"TopK(twice, 3, mode=\"min\", sort=\"index\")", "i32[3]", "1 3 4", 1},
        {"TopK(m, 1, axis=0)", "$T[1,3]", "4 5 6"},
        {"NonZero(Subtract(m, Minimum(m, 4)))", "i64[2,2]", "1 1 1 2"},
        {"Unique(twice)", "$T[3]", "1 2 3"},
        {"Unique(twice)", "i64[3]", "1 3 0", 1},
        {"Unique(twice, sorted=false)", "i64[5]", "0 1 0 2 1", 2},
        {"Unique(twice, sorted=false)", "i64[3]", "2 2 1", 3},
        {"Unique(Concat(m, column, m, axis=1), 1)", "$T[2,4]", "1 2 3 7 4 5 6 0"},
    };
    check_every_type(cases, COUNT_OF(cases));
}

static void test_generation(void **state) {
    (void)state;
    static const ValueCase cases[] = {
        {"Range(5, -1, -2, output_type=i32)", "i32[3]", "5 3 1"},
        {"Range(1.0, 2.0, 0.375, output_type=f32)", "f32[3]", "1 1.375 1.75"},
        {"Range(3, 1, 1)", "i64[0]", ""},
        {"OneHot([2, -1], 3, 5.0, 1.0)", "f32[2,3]", "1 1 5 1 1 1"},
        {"OneHot([2, 0], 3, 5.0, 1.0, axis=0)", "f32[3,2]", "1 5 1 1 5 1"},
        {"Eye(2, 3, 1, [2], output_type=i8)", "i8[2,2,3]", "0 1 0 0 0 1 0 1 0 0 0 1"},
        /* The example in OpenVINO's specification of the op. */
        {"RandomUniform([3], 0.0, 1.0, global_seed=150, op_seed=10)", "f32[3]",
         "0.7011236 0.30539632 0.93931055"},
    };
    check_values(prelude, "f32", cases, COUNT_OF(cases));
}

/* Sizes on both sides of the tiles' edges, and enough for several threads. */
static void test_tiled_transposition(void **state) {
    (void)state;
    static const int orders[][4] = {{3, 2, 0, 1}, {0, 3, 1, 2}, {0, 2, 3, 1}, {1, 0, 2, 3}};
    const Shape shape = SHAPE(3, 5, 131, 135);
    Strides strides = strides_dense(&shape);
    Array from, to;
    Error error;
    assert_ok(array_allocate(&from, TYPE_I32, &shape, &error), &error);
    assert_ok(array_allocate(&to, TYPE_I32, &shape, &error), &error);
    for (int32_t i = 0; i < shape_count(&shape); i++)
        ((int32_t *)from.data)[i] = i;
    for (size_t row = 0; row < COUNT_OF(orders); row++) {
        for (int axis = 0; axis < 4; axis++)
            to.shape.dims[axis] = shape.dims[orders[row][axis]];
        copy_transposed(&to, &from, orders[row]);
        for (int64_t i = 0, count = shape_count(&shape); i < count; i++) {
            int64_t source = 0, rest = i;
            for (int axis = 3; axis >= 0; rest /= to.shape.dims[axis--])
                source += rest % to.shape.dims[axis] * strides.of[orders[row][axis]];
            assert_int_equal(((int32_t *)to.data)[i], source);
        }
    }
    array_free(&from);
    array_free(&to);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_reshaping_and_joining),
        cmocka_unit_test(test_slicing_and_shifting),
        cmocka_unit_test(test_gathering_and_scattering),
        cmocka_unit_test(test_rearranging_and_sorting),
        cmocka_unit_test(test_generation),
        cmocka_unit_test(test_tiled_transposition),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
