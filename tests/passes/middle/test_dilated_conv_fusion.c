#include "tests/support/values.h"

#define IMAGE "x = Parameter() : f32[2,4,7,10]\nw = Const(random=1) : f32[3,4,3,2]\n"
#define SPLIT "parts = SpaceToBatch(x, [1, 1, 2, 3], [0, 0, 2, 1], [0, 0, 3, 4])\n"
#define JOIN(conv) "whole = BatchToSpace(" conv ", [1, 1, 2, 3], [0, 0, 0, 0], [0, 0, 1, 2])\n"
#define END "y = Result(whole)\n"
#define ROW                                                                                        \
    "x = Parameter() : f32[2,4,9]\nparts = SpaceToBatch(x, [1, 1, 2], [0, 0, 2], [0, 0, 3])\n"
#define JOIN_ROW(conv) "whole = BatchToSpace(" conv ", [1, 1, 2], [0, 0, 0], [0, 0, 1])\n" END

static void check(const char *graph, const char *ops) {
    Session *session = support_run(graph, "dilated-conv-fusion");
    assert_ops(session, ops);
    assert_same_values(session);
    session_free(session);
}

static void check_refused(const char *graph) {
    Session *session = support_run(graph, "dilated-conv-fusion");
    assert_int_equal(support_count_ops(session, "BatchToSpace"), 1);
    session_free(session);
}

static void convolutions_take_the_block_as_dilation(void **state) {
    (void)state;
    check(IMAGE SPLIT JOIN("Convolution(parts, w)") END, "Convolution");
    check(IMAGE SPLIT JOIN("Convolution(parts, w, dilations=[2, 3])") END, "Convolution");
    check(IMAGE SPLIT "d = Const(random=2) : f32[4,2,1,3,3]\n" JOIN("GroupConvolution(parts, d)")
              END,
          "GroupConvolution");
}

static void one_dimension_is_lifted_on_either_side(void **state) {
    (void)state;
    check(ROW "w = Const(random=1) : f32[3,4,1,3]\n" JOIN_ROW(
              "Squeeze(Convolution(Unsqueeze(parts, [2]), w), [2])"),
          "Unsqueeze Convolution Squeeze");
    check(ROW "w = Const(random=1) : f32[3,4,3,1]\n" JOIN_ROW(
              "Reshape(Convolution(Reshape(parts, [4, 4, 7, 1]), w), [4, 3, 5])"),
          "Unsqueeze Convolution Squeeze");
}

static void crops_beyond_the_pads_need_a_pad(void **state) {
    (void)state;
    check(
        IMAGE SPLIT
        "whole = BatchToSpace(Convolution(parts, w), [1, 1, 2, 3], [0, 0, 3, 0], [0, 0, 1, 2])\n" END,
        "Pad Convolution");
}

static void pads_may_follow_from_dynamic_sizes(void **state) {
    (void)state;
    Session *session = support_run(
        "x = Parameter() : f32[1,4,n]\nw = Const(random=1) : f32[3,4,2]\n"
        "extra = FloorMod(Negative(Gather(ShapeOf(x), [2], 0)), 3)\n"
        "end = Concat([0, 0], Add(extra, 3), axis=0)\ncrop = Concat([0, 0], extra, axis=0)\n"
        "parts = SpaceToBatch(x, [1, 1, 3], [0, 0, 3], end)\n"
        "y = Result(BatchToSpace(Convolution(parts, w), [1, 1, 3], [0, 0, 0], crop))",
        "dilated-conv-fusion");
    assert_int_equal(support_count_ops(session, "SpaceToBatch BatchToSpace"), 0);
    assert_same_values(session);
    session_free(session);
}

static void each_guard_refuses(void **state) {
    (void)state;
    check_refused(IMAGE SPLIT "whole = BatchToSpace(Convolution(parts, w), [1, 1, 3, 2], "
                              "[0, 0, 0, 0], [0, 0, 0, 0])\n" END);
    check_refused(IMAGE SPLIT "whole = BatchToSpace(Convolution(parts, w), [1, 1, 2, 3], "
                              "[0, 1, 0, 0], [0, 0, 0, 0])\n" END);
    check_refused(IMAGE SPLIT JOIN("Convolution(parts, w, strides=[2, 1])") END);
    check_refused(IMAGE SPLIT JOIN("Convolution(parts, w, auto_pad=\"same_upper\")") END);
    check_refused(IMAGE SPLIT JOIN("Convolution(parts, w)") END "z = Result(parts)");
    check_refused(ROW "w = Const(random=1) : f32[3,2,2,3]\n" JOIN_ROW(
        "Squeeze(Convolution(Reshape(parts, [4, 2, 2, 7]), w), [2])"));
}

static void tensorflow_operands_cover_every_axis(void **state) {
    (void)state;
    Session *session = support_run("x = Const([1, 2, 3, 4, 5, 6]) : f32[1,3,2]\n"
                                   "pads = Const([1, 0]) : i32[1,2]\n"
                                   "y = Result(tf.SpaceToBatchND(x, i32([2]), pads))",
                                   "batch-to-space-normalize rank-decompose");
    assert_output(session, "f32[2,2,2]", "0 0 3 4 1 2 5 6");
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(convolutions_take_the_block_as_dilation),
        cmocka_unit_test(one_dimension_is_lifted_on_either_side),
        cmocka_unit_test(crops_beyond_the_pads_need_a_pad),
        cmocka_unit_test(pads_may_follow_from_dynamic_sizes),
        cmocka_unit_test(each_guard_refuses),
        cmocka_unit_test(tensorflow_operands_cover_every_axis),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
