/* Lines, lanes and figures, as text. */
#include <locale.h>

#include "tests/support/screen.h"
#include "ui/draw/explain.h"
#include "ui/draw/figure.h"
#include "ui/draw/label.h"
#include "ui/draw/lanes.h"

static void assert_line(Line *line, Style style, const char *expected) {
    Text text = {0};
    cells_print(&text, line->items, line->count, style);
    text_truncate(&text, text.length - 1);
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
    LIST_FREE(line);
}

static Text draw_listing(Listing *listing, int width, Style style) {
    Page page = {.width = width};
    Text text = {0};
    figure_add_to_page(&page, listing, 0);
    page_print(&text, &page, style);
    return text;
}

static Text draw_graph(const char *graph, int width, Style style) {
    Session *session = support_read(graph);
    Listing listing = {0};
    listing_of_graph(&listing, session->model->graph, NULL, NULL, SIZE_MAX);
    Text text = draw_listing(&listing, width, style);
    listing_free(&listing);
    session_free(session);
    return text;
}

static void assert_text(Text text, const char *expected) {
    assert_string_equal(text_string(&text), expected);
    text_free(&text);
}

static void what_would_steer_a_terminal_is_escaped(void **state) {
    (void)state;
    Line line = {0};
    line_add(&line, ROLE_PLAIN, "a\033[2J\n\xff\xe2\x80\x8b");
    assert_line(&line, STYLE_PLAIN, "a\\x1b[2J\\n\\xff\\u200b");
}

static void long_names_lose_their_middle(void **state) {
    (void)state;
    Line line = {0};
    line_add_name(&line, ROLE_PLAIN, "encoder/layer.11/attention/Softmax", 16);
    assert_line(&line, STYLE_PLAIN, "encode…n/Softmax");
}

static void wide_characters_take_two_cells_and_are_never_halved(void **state) {
    (void)state;
    Line line = {0};
    line_add(&line, ROLE_PLAIN, "卷积层卷积层");
    assert_int_equal(line_width(&line), 12);
    line_shorten(&line, 9);
    assert_int_equal(line_width(&line), 9);
    assert_line(&line, STYLE_PLAIN, "卷 … 积层");
}

static void counts_read_easily(void **state) {
    (void)state;
    assert_string_equal(label_plural(1, "node").text, "1 node");
    assert_string_equal(label_plural(1234567, "pass").text, "1,234,567 passes");
    assert_string_equal(label_magnitude(999999).text, "1M");
    assert_string_equal(label_magnitude(25557032).text, "25.6M");
}

static const char three_branches[] = "x = Parameter() : f32[2]\n"
                                     "q = Abs(x)\n k = Exp(x)\n v = Multiply(x, 0.5)\n"
                                     "qk = Add(q, k)\n o = Add(qk, v)\n y = Result(o)\n";

static void branches_keep_their_lanes(void **state) {
    (void)state;
    assert_text(draw_graph(three_branches, 80, STYLE_PLAIN), "  ●─╮   Parameter    x  f32[2]\n"
                                                             "  │ ●   Abs          q  f32[2]\n"
                                                             "  ├─│─● Exp          k  f32[2]\n"
                                                             "  ● │ │ Multiply 0.5 v  f32[2]\n"
                                                             "  │ ●─╯ Add          qk f32[2]\n"
                                                             "  ●─╯   Add          o  f32[2]\n"
                                                             "  ●     Result       y\n");
}

static void ascii_stands_in_for_every_glyph(void **state) {
    (void)state;
    Text text = draw_graph(three_branches, 80, (Style){0});
    assert_contains(text_string(&text), "  +-|-* Exp");
    assert_null(strchr(text_string(&text), '?'));
    text_free(&text);
}

static void unrelated_nodes_never_touch(void **state) {
    (void)state;
    assert_text(draw_graph("a = Parameter() : f32[]\n y = Result(a)\n"
                           "b = Parameter() : f32[]\n z = Result(b)\n",
                           80, STYLE_PLAIN),
                "  ●   Parameter a f32[]\n"
                "  ●   Result    y\n"
                "    ● Parameter b f32[]\n"
                "    ● Result    z\n");
}

static void an_edge_that_is_too_long_is_named(void **state) {
    (void)state;
    Text graph = {0};
    text_append(&graph, "n0 = Parameter() : f32[2]\n");
    for (int i = 1; i <= LANE_REACH; i++)
        text_format(&graph, "n%d = Abs(n%d)\n", i, i - 1);
    text_format(&graph, "sum = Add(n%d, n0)\n y = Result(sum)\n", LANE_REACH);
    Text text = draw_graph(text_string(&graph), 80, STYLE_PLAIN);
    assert_contains(text_string(&text), "  ● Add ↑n0   sum");
    text_free(&text);
    text_free(&graph);
}

static void edges_past_the_last_lane_are_named(void **state) {
    (void)state;
    Text graph = {0};
    for (int i = 0; i < 12; i++)
        text_format(&graph, "p%d = Parameter() : f32[1]\n", i);
    text_append(&graph, "c = Concat(p0, p1, p2, p3, p4, p5, p6, p7, p8, p9, p10, p11, axis=0)\n"
                        "y = Result(c)\n");
    Text text = draw_graph(text_string(&graph), 100, STYLE_PLAIN);
    assert_contains(text_string(&text), "Concat ↑p6 ↑p7 ↑p8 ↑p11");
    text_free(&text);
    text_free(&graph);
}

static void back_edges_and_control_inputs_are_named(void **state) {
    (void)state;
    Text text = draw_graph("x = Parameter() : f32[2]\n"
                           "merge = tf.Merge(x, next)\n"
                           "step = tf.Neg(merge) after x\n"
                           "next = tf.NextIteration(step)\n"
                           "y = Result(step)\n",
                           100, STYLE_PLAIN);
    assert_contains(text_string(&text), "tf.Merge ↓next");
    assert_contains(text_string(&text), "tf.Neg ^x");
    text_free(&text);
}

static void a_survivor_is_on_one_line_before_and_after(void **state) {
    (void)state;
    Session *session = support_run(l2norm_graph, "l2norm-fusion");
    Listing listing = {0};
    listing_of_change(&listing, session->model, 0, 1, NULL);
    assert_text(
        draw_listing(&listing, 120, STYLE_PLAIN),
        "  ●─╮ MatMul ‹64×128› fc        f32[n,128]  │   ●   MatMul ‹64×128› fc        f32[n,128]\n"
        "- │ ● Multiply        l2/Square f32[n,128]  │   │\n"
        "- │ ● ReduceSum 1     l2/Sum    f32[n,1]    │   │\n"
        "- │ ● Maximum 1e-9    l2/Max    f32[n,1]    │   │\n"
        "- │ ● Power -0.5      l2/Rsqrt  f32[n,1]    │   │\n"
        "- ●─╯ Multiply        l2        f32[n,128]  │   │\n"
        "  │                                         │ + ●   NormalizeL2 1   l2        f32[n,128]\n"
        "  ●   Result          embedding             │   ●   Result          embedding\n");
    assert_int_equal(session->model->history.step, 1);
    listing_free(&listing);
    session_free(session);
}

static void no_row_is_wider_than_its_figure(void **state) {
    (void)state;
    Session *session = support_read(l2norm_graph);
    Listing listing = {0};
    listing_of_graph(&listing, session->model->graph, NULL, NULL, SIZE_MAX);
    for (int width = 1; width < 60; width++) {
        Figure figure = figure_draw(&listing, 0, listing.rows.count, width);
        for (size_t i = 0; i < listing.rows.count; i++)
            assert_in_range(figure.sides[AFTER].lines.items[i].line.count, 1, width);
        figure_free(&figure);
    }
    listing_free(&listing);
    session_free(session);
}

static void a_pass_explains_itself_with_its_example(void **state) {
    (void)state;
    Session *session = support_read(l2norm_graph);
    Error error;
    int index = pipeline_find(session->pipeline, "l2norm-fusion", &error);
    const Pass *pass = session->pipeline->stages.items[index].pass;
    Text text = {0};
    explain_print_pass(&text, pass, session->setup.passes, true);
    assert_contains(text_string(&text), pass->summary);
    assert_contains(text_string(&text), "● ReduceSum");
    assert_contains(text_string(&text), "│ + ●");
    assert_contains(text_string(&text), "rule max-eps");
    text_free(&text);
    session_free(session);
}

int main(void) {
    setlocale(LC_CTYPE, "C.UTF-8");
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_would_steer_a_terminal_is_escaped),
        cmocka_unit_test(long_names_lose_their_middle),
        cmocka_unit_test(wide_characters_take_two_cells_and_are_never_halved),
        cmocka_unit_test(counts_read_easily),
        cmocka_unit_test(branches_keep_their_lanes),
        cmocka_unit_test(ascii_stands_in_for_every_glyph),
        cmocka_unit_test(unrelated_nodes_never_touch),
        cmocka_unit_test(an_edge_that_is_too_long_is_named),
        cmocka_unit_test(edges_past_the_last_lane_are_named),
        cmocka_unit_test(back_edges_and_control_inputs_are_named),
        cmocka_unit_test(a_survivor_is_on_one_line_before_and_after),
        cmocka_unit_test(no_row_is_wider_than_its_figure),
        cmocka_unit_test(a_pass_explains_itself_with_its_example),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
