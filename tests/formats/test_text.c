#include "tests/formats/graphs.h"
#include "tests/support/scratch.h"

/* Writes the graph, reads that and writes it again. Returns the file. */
static const char *round_trip(Scratch *scratch, const char *graph) {
    Model *model = scratch_graph(scratch, graph);
    scratch_export(scratch, model, "a.gst", (WriteOptions){0});
    const char *first = scratch_read(scratch, "a.gst");
    Model *again = scratch_open(scratch, "a.gst");
    assert_string_equal(scratch_print(scratch, again), scratch_print(scratch, model));
    scratch_export(scratch, again, "a.gst", (WriteOptions){.may_replace_input = true});
    assert_string_equal(scratch_read(scratch, "a.gst"), first);
    return first;
}

static void nested_calls_and_literals_become_nodes(void **state) {
    Model *model = scratch_graph(*state, "x = Parameter() : f16[batch,8]  # a comment\n"
                                         "s = ReduceSum(Multiply(2, x), [1], keep_dims=true)\n"
                                         "`a b` = Split(x, 1, num_splits=2)\n"
                                         "y = Result(Add(s, `a b`:1))");
    assert_string_equal(scratch_print(*state, model),
                        "x = Parameter() : f16[batch,8]\n"
                        "s/Multiply/0 = Const(2) : f16[]\n"
                        "s/Multiply = Multiply(s/Multiply/0, x) : f16[batch,8]\n"
                        "s/1 = Const([1]) : i64[1]\n"
                        "s = ReduceSum(s/Multiply, s/1, keep_dims=true) : f16[batch,1]\n"
                        "`a b/1` = Const(1) : i64[]\n"
                        "`a b` = Split(x, `a b/1`, num_splits=2) : f16[batch,4], f16[batch,4]\n"
                        "y/Add = Add(s, `a b`:1) : f16[batch,4]\n"
                        "y = Result(y/Add)\n");
}

static void opaque_nodes_keep_everything(void **state) {
    static const char line[] =
        "n = onnx.Odd(x, _, `_`, real=2.0, whole=2, kind=f16, size=shape(\"[2,?]\"), "
        "value=Const([1, 2], type=\"i8[2]\"), words=[\"a\",\"b\\n\"]) : f32[`a, b`,?] as `n:out`, "
        "? as _ version 13 after gate\n";
    const char *graph = arena_format(&((Scratch *)*state)->arena, "%s%s%s",
                                     "x = Parameter() : ?[3] as `x:0`\n"
                                     "`_` = tf.Source() : i32[...]\n"
                                     "gate = tf.NoOp() : none\n",
                                     line, "n = Result(n:1)\n");
    assert_contains(round_trip(*state, graph), line);
}

static void a_cycle_reads_a_later_line(void **state) {
    assert_contains(round_trip(*state, "x = Parameter() : f32[2]\n"
                                       "merge = tf.Merge(x, next) : ?, ?\n"
                                       "next = tf.NextIteration(merge:0)\n"
                                       "y = Result(merge:0)\n"),
                    "merge = tf.Merge(x, next) : ?, ?\n");
}

static void a_literal_takes_its_type_from_a_later_line(void **state) {
    assert_contains(
        scratch_print(*state, scratch_graph(*state, "y = Result(Add(Sin(root), 0.5))\n"
                                                    "root = Sqrt(x)\n"
                                                    "first = Parameter() : i8[]\n"
                                                    "x = Parameter() : f16[2]\n")),
        "first = Parameter() : i8[]\nx = Parameter() : f16[2]\n"
        "root = Sqrt(x) : f16[2]\ny/Add/Sin = Sin(root) : f16[2]\ny/Add/1 = Const(0.5) : f16[]\n");
}

static void bodies_keep_their_links(void **state) {
    const char *file = round_trip(*state, loop_graph);
    assert_contains(file, "input(2, x, axis=0, start=-1, end=0, stride=-1, part_size=1)\n");
    assert_contains(file, "    back_edge(next, sum)\n    iteration(i)\n    condition(more)\n}\n");
    assert_contains(file, "    else_body {\n        b = Parameter() : f32[4]\n");
}

static void numbers_read_back_exactly(void **state) {
    const char *file = round_trip(*state, "a = Const([0.1, -0.0, inf, nan, 1e-30]) : f32[5]\n"
                                          "b = Const(0.100000001490116119) : f64[]\n"
                                          "c = Const([-9223372036854775808, 9007199254740993])\n"
                                          "d = Const(3) : u8[1000000,1000000]\n");
    assert_contains(file, "Const([0.1, -0.0, inf, nan, 1e-30])");
    assert_contains(file, "Const(0.10000000149011612) : f64[]");
    assert_contains(file, "Const([-9223372036854775808, 9007199254740993]) : i64[2]");
    assert_string_equal(scratch_list(*state), "a.gst ");
}

static void large_constants_go_to_a_side_file(void **state) {
    assert_contains(round_trip(*state, dense_graph), "w = Const(offset=0) : f32[32,48]");
    const Constant *written =
        scratch_graph(*state, dense_graph)->graph->first->next->outputs[0]->constant;
    const Constant *read = scratch_open(*state, "a.gst")->graph->first->next->outputs[0]->constant;
    assert_memory_equal(read->bytes, written->bytes, sizeof(float) * 32 * 48);
    scratch_write(*state, "a.gst.bin", "short");
    assert_contains(scratch_refusal(*state, "a.gst"), "past the end of");
}

static void windows_line_ends_read_the_same(void **state) {
    scratch_write(*state, "A.GST",
                  "\xef\xbb\xbfgraphstep 1\r\nx = Parameter() : f32[n]\r\ny = Result(x)");
    assert_string_equal(scratch_print(*state, scratch_open(*state, "A.GST")),
                        "x = Parameter() : f32[n]\ny = Result(x)\n");
}

static void mistakes_are_placed_and_explained(void **state) {
    static const char *const cases[][2] = {
        {"y = Relu(x)", "a.gst:2:5: there is no op 'Relu'; did you mean 'ReLU'?"},
        {"y = ReLU(inpt)", "a.gst:2:10: there is no node 'inpt'"},
        {"x = ReLU(x)", "x is defined twice"},
        {"y = ReLU(x:1)", "x has no output 1"},
        {"y = ReLU(x, x)", "a.gst:2:5: y: ReLU takes the inputs"},
        {"y = Add(x, [1, 2, 3])", "a.gst:2:5: y: "},
        {"y = ReLU(z)\nz = ReLU(y)", "cycle"},
        {"c = Const([1, 2, 3]) : f32[2]", "there are 3 values, and the shape has 2"},
        {"c = Const(random=1) : f32[100000,100000]", "random values"},
        {"c = Const(1) : f32[n]", "fixed shape"},
        {"c = Const(offset=0) : f32[2]", "no `weights` line"},
        {"weights \"../other.bin\"", "beside this file"},
        {"p = Parameter() : float[2]", "float is not an element type"},
        {"p = Parameter() : f32[-1]", "an unknown one is ?"},
        {"graphstep 2", "version 2"},
        {"y = Split(x, 0, num_splits=1000000)", "list them"},
        {"l = TensorIterator(x)\nbody {\np = Parameter()\n", "lacks its }"},
        {"l = TensorIterator(x)\nbody {\np = Parameter()\ninput(3, p)\n}", "port 3"},
    };
    Scratch *scratch = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        scratch_write(scratch, "a.gst",
                      arena_format(&scratch->arena, "x = Parameter() : f32[2]\n%s\n", cases[i][0]));
        assert_contains(scratch_refusal(scratch, "a.gst"), cases[i][1]);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(nested_calls_and_literals_become_nodes),
        scratch_test(opaque_nodes_keep_everything),
        scratch_test(a_cycle_reads_a_later_line),
        scratch_test(a_literal_takes_its_type_from_a_later_line),
        scratch_test(bodies_keep_their_links),
        scratch_test(numbers_read_back_exactly),
        scratch_test(large_constants_go_to_a_side_file),
        scratch_test(windows_line_ends_read_the_same),
        scratch_test(mistakes_are_placed_and_explained),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
