#include "src/inspect/diff.h"

#include "tests/formats/graphs.h"
#include "tests/support/scratch.h"

static const char *compare(Scratch *scratch, const char *before, const char *after) {
    Diff diff;
    Error error;
    Text text = {0};
    assert_ok(diff_models(scratch_graph(scratch, before), scratch_graph(scratch, after), NULL,
                          &diff, &error),
              &error);
    diff_print(&text, &diff);
    diff_free(&diff);
    return text_finish(&text, &scratch->arena);
}

static void an_edit_is_one_change(void **state) {
    static const char *const cases[][4] = {
        {dense_graph, "axis=1", "axis=0", "~ soft (SoftMax)\n      attribute axis: 1 -> 0\n"},
        {dense_graph, "Add", "Multiply", "~ sum (Multiply)\n      op: Add -> Multiply\n"},
        {dense_graph, "sum = Add(product, b)\nsoft = SoftMax(sum",
         "s = Divide(product, b)\nsoft = SoftMax(s", "~ sum -> s (Divide)\n"},
        {dense_graph, "batch", "8", "~ x (Parameter)\n      type: f32[batch,32] -> f32[8,32]\n"},
        {dense_graph, "random=1", "random=9",
         "~ w (Const)\n      values: 1536 of 1536 differ, by up to 1.9"},
        {loop_graph, "0.5", "0.25",
         "in a body of pick:\n~ half/1 (Const)\n      values: 0.5 -> 0.25\n"},
        {loop_graph, "    back_edge(next, sum)\n", "",
         "~ loop (Loop)\n      link: next feeds sum -> none\n"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const char *report = compare(
            *state, cases[i][0], scratch_replace(*state, cases[i][0], cases[i][1], cases[i][2]));
        assert_contains(report, cases[i][3]);
        assert_contains(report, "0 removed, 0 added, 1 changed");
    }
}

static void operand_order_counts_where_it_matters(void **state) {
    const char *swapped = scratch_replace(*state, dense_graph, "product, b", "b, product");
    assert_string_equal(compare(*state, dense_graph, swapped), "no differences in 7 nodes\n");
    assert_contains(compare(*state, scratch_replace(*state, dense_graph, "Add", "Subtract"),
                            scratch_replace(*state, swapped, "Add", "Subtract")),
                    "input 0: product -> b\n");
}

/* Blocks that are all alike but for their weights. Each node is called by the number that
 * `scramble` makes of its place; block `extra` gets one more node. */
static const char *stack_blocks(Scratch *scratch, int count, int scramble, const char *stem,
                                int extra) {
    Text text = {0};
    text_format(&text, "%s0 = Parameter() : f32[n,4]\n", stem);
    for (int block = 0; block < count; block++) {
        int names[5];
        for (int i = 0; i < 5; i++)
            names[i] = (4 * block + i) * scramble % 100003;
        text_format(&text, "%s%d = Const(random=%d) : f32[4]\n", stem, names[1], block % 3);
        text_format(&text, "%s%d = Tanh(%s%d)\n", stem, names[2], stem, names[0]);
        text_format(&text, "%s%d = Tanh(%s%d)\n", stem, names[3], stem, names[0]);
        text_format(&text, "%s%d = Concat(Subtract(%s%d, %s%d), %s(%s%d), axis=0)\n", stem,
                    names[4], stem, names[2], stem, names[1], block == extra ? "Abs" : "", stem,
                    names[3]);
    }
    text_format(&text, "out = Result(%s%d)\n", stem, 4 * count * scramble % 100003);
    return text_finish(&text, &scratch->arena);
}

static void names_do_not_matter(void **state) {
    const char *graph = stack_blocks(*state, 2000, 1, "n", -1);
    assert_string_equal(compare(*state, graph, graph), "no differences in 10002 nodes\n");
    assert_contains(compare(*state, graph, stack_blocks(*state, 2000, 1, "m", -1)),
                    "no differences");
    assert_contains(compare(*state, graph, stack_blocks(*state, 2000, 7, "n", -1)),
                    "no differences");
}

static void an_inserted_node_is_found_without_names(void **state) {
    const char *graph = stack_blocks(*state, 50, 1, "n", -1),
               *longer = stack_blocks(*state, 50, 1, "m", 20);
    const char *report = compare(*state, graph, longer);
    assert_contains(report, "+ m84/Abs = Abs(m83)");
    assert_contains(report, "0 removed, 1 added, 1 changed");
    assert_contains(compare(*state, longer, graph), "1 removed, 0 added, 1 changed");
}

static void a_filled_constant_is_compared_without_filling_it(void **state) {
    assert_contains(compare(*state, "c = Const(1) : u8[1000000,1000000]\ny = Result(c)",
                            "c = Const(3) : u8[1000000,1000000]\ny = Result(c)"),
                    "1000000000000 of 1000000000000 differ, by up to 2");
}

static void the_command_compares_across_formats_after_the_passes(void **state) {
    Scratch *scratch = *state;
    const char *text = scratch_write(
        scratch, "a.gst", scratch_replace(scratch, dense_graph, "(x, w)", "(x, Negative(w))"));
    const char *ir = scratch_path(scratch, "a.xml");
    assert_int_equal(support_command(&scratch->arena, "convert %s -o %s", text, ir).status, 0);
    Outcome outcome = support_command(&scratch->arena, "diff %s %s", text, ir);
    assert_contains(outcome.output, "no differences");
    assert_int_equal(outcome.status, 0);
    outcome = support_command(&scratch->arena, "diff %s %s --stage file --json", text, ir);
    assert_contains(outcome.output, "\"kind\": \"removed\"");
    assert_contains(outcome.output, "\"op\": \"Negative\"");
    assert_int_equal(outcome.status, 1);
    assert_int_equal(support_command(&scratch->arena, "diff %s %s --stage late", text, ir).status,
                     2);
    assert_contains(support_command(&scratch->arena, "diff %s none.xml", text).messages,
                    "none.xml");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(an_edit_is_one_change),
        scratch_test(operand_order_counts_where_it_matters),
        scratch_test(names_do_not_matter),
        scratch_test(an_inserted_node_is_found_without_names),
        scratch_test(a_filled_constant_is_compared_without_filling_it),
        scratch_test(the_command_compares_across_formats_after_the_passes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
