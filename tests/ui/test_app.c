/* The views and keys, through the grid of cells. */
#include "tests/support/screen.h"

static const char gelus[] = "x = Parameter() : f32[n,8]\n"
                            "a/div = Divide(x, 1.41421356)\n"
                            "a/act = Multiply(Multiply(x, Add(Erf(a/div), 1)), 0.5)\n"
                            "t = Tanh(a/act)\n"
                            "b/div = Divide(t, 1.5)\n"
                            "b/act = Multiply(Multiply(t, Add(Erf(b/div), 1)), 0.5)\n"
                            "y = Result(b/act)\n";

static App *open_l2norm(int width, int height) {
    return screen_open(support_run(l2norm_graph, NULL), width, height);
}

/* Twenty layers of four nodes, each in a scope. */
static App *open_layers(void) {
    Text graph = {0};
    text_append(&graph, "net/layer0/out = Parameter() : f32[n,4]\n");
    for (int i = 1; i <= 20; i++)
        text_format(&graph,
                    "net/layer%d/w = Const(random=%d) : f32[4,4]\n"
                    "net/layer%d/fc = MatMul(net/layer%d/out, net/layer%d/w)\n"
                    "net/layer%d/sin = Sin(net/layer%d/fc)\n"
                    "net/layer%d/cos = Cos(net/layer%d/sin)\n"
                    "net/layer%d/out = Identity(net/layer%d/cos)\n",
                    i, i, i, i - 1, i, i, i, i, i, i, i);
    text_append(&graph, "y = Result(net/layer20/out)\n");
    App *app = screen_open(support_run(text_string(&graph), "identity-removal"), 120, 35);
    text_free(&graph);
    return app;
}

static void a_rewrite_is_drawn_before_and_after(void **state) {
    (void)state;
    App *app = open_l2norm(120, 35);
    assert_shows(app, "6 nodes → 2");
    screen_press(app, "n");
    assert_shows(app, "l2norm-fusion  rewrite 1/1");
    assert_shows(app, "│- │ ● ReduceSum 1     l2/Sum    f32[n,1]    ││  │   ");
    assert_shows(app, "▸+ ●   NormalizeL2 1   l2        f32[n,128]");
    assert_shows(app, "in 0 data f32[n,128]  fc:0  ──┤ NormalizeL2  opset1");
    assert_shows(app, "─▶ embedding");
    assert_shows(app, "made by l2norm-fusion, rule max-eps, from l2/Square, l2/Sum, l2/Max");
    app_free(app);
}

static void all_four_panes_fit_the_smallest_screen(void **state) {
    (void)state;
    App *app = open_l2norm(80, 24);
    screen_press(app, "n");
    static const char *const parts[] = {"┌ Before", "┌ After",  "┌ Passes",    "┌ Node l2",
                                        "Rsqrt",    "eps 1e-0", "n/p rewrite", "? help"};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        assert_shows(app, parts[i]);
    app_resize(app, 79, 24);
    assert_shows(app, "needs 80×24");
    app_free(app);
}

static void stepping_back_shows_the_same_screens(void **state) {
    (void)state;
    App *app = open_layers();
    Arena arena = {0};
    const char *screens[20];
    for (size_t i = 0; i < COUNT_OF(screens); i++) {
        screen_press(app, "n");
        screens[i] = screen_text(&arena, app);
    }
    screen_press(app, "nn");
    assert_shows(app, "This is the result");
    for (size_t i = COUNT_OF(screens); i-- > 0;) {
        screen_press(app, "p");
        assert_string_equal(screen_text(&arena, app), screens[i]);
    }
    screen_press(app, "p");
    assert_int_equal(app->place.stage, STAGE_SOURCE);
    arena_free(&arena);
    app_free(app);
}

static void ports_are_followed_beyond_the_change_and_back(void **state) {
    (void)state;
    App *app = open_l2norm(120, 35);
    screen_press(app, "n");
    assert_lacks(app, "Parameter");
    screen_press(app, "hh");
    assert_selected(app, "x Parameter");
    assert_shows(app, "Parameter");
    screen_press(app, "\033\033");
    assert_selected(app, "l2 NormalizeL2");
    screen_press(app, ">");
    assert_selected(app, "fc MatMul");
    screen_press(app, "jjjjj1");
    assert_selected(app, "l2/Rsqrt Power");
    screen_press(app, "l");
    assert_selected(app, "l2 Multiply");
    app_free(app);
}

static void the_node_pane_lists_every_reader(void **state) {
    (void)state;
    App *app = open_l2norm(80, 24);
    screen_press(app, "j\tjjjj\n");
    assert_selected(app, "l2 Multiply");
    app_free(app);
}

static void scopes_fold_and_count(void **state) {
    (void)state;
    App *app = open_layers();
    assert_shows(app, "■ 4 nodes, 16 parameters net/layer7/");
    screen_press(app, "jj\n");
    assert_selected(app, "net/layer2/fc MatMul");
    assert_lacks(app, "net/layer3/fc");
    screen_press(app, "jf");
    assert_lacks(app, "net/layer2/fc");
    screen_press(app, "F");
    assert_shows(app, "net/layer3/fc");
    app_free(app);
}

static void search_finds_a_node_that_is_gone_and_tells_its_fate(void **state) {
    (void)state;
    App *app = open_l2norm(80, 24);
    screen_press(app, "}/rsq");
    assert_shows(app, "as read");
    screen_press(app, "\n");
    assert_selected(app, "l2/Rsqrt Power");
    screen_press(app, "i");
    assert_shows(app, "step 1  l2norm-fusion, rule max-eps");
    assert_shows(app, "+ NormalizeL2");
    screen_press(app, "\033r");
    assert_shows(app, "rewrite 1/1");
    assert_selected(app, "l2/Rsqrt Power");
    app_free(app);
}

static void a_constant_shows_its_range_and_values(void **state) {
    (void)state;
    App *app = screen_open(support_read("x = Parameter() : f32[2,3]\n"
                                        "c = Const([-2, 0, 1, 3, 4, nan]) : f32[2,3]\n"
                                        "s = Add(x, c)\n y = Result(s)\n"),
                           80, 24);
    screen_press(app, "j1");
    assert_shows(app, "From -2 to 4, mean 1.2, deviation 2.135, 1 zero, 1 not finite");
    assert_shows(app, "[1,0]                       3            4          nan");
    app_free(app);
}

static void a_large_pass_opens_on_its_summary(void **state) {
    (void)state;
    Text graph = {0};
    text_append(&graph, "n0 = Parameter() : f32[2]\n");
    for (int i = 1; i <= 150; i++)
        text_format(&graph, "n%d = onnx.%s(n%d)\n", i, i % 3 ? "Sin" : "Cos", i - 1);
    text_append(&graph, "y = Result(n150)\n");
    App *app = screen_open(support_run(text_string(&graph), NULL), 120, 35);
    screen_press(app, "]");
    assert_shows(app, "Sin          100 ▇");
    screen_press(app, "j\n");
    assert_selected(app, "n3 Cos");
    screen_press(app, "c");
    assert_shows(app, "onnx.Cos      50 ▇");
    text_free(&graph);
    app_free(app);
}

static void idle_passes_are_hidden_until_asked_for(void **state) {
    (void)state;
    App *app = open_l2norm(120, 80);
    assert_lacks(app, "gelu-fusion");
    screen_press(app, "a");
    assert_shows(app, "gelu-fusion");
    app_free(app);
}

static void a_miss_is_counted_explained_tried_and_visited(void **state) {
    (void)state;
    App *app = screen_open(support_run(gelus, NULL), 120, 35);
    assert_lacks(app, "1?");
    app_work_idly(app);
    assert_shows(app, "1? 1");
    screen_press(app, "w");
    assert_shows(app, "1 of 2 fused");
    screen_press(app, "\n");
    assert_shows(app, "✗ Divide(x, 1.41421)");
    assert_shows(app, "│ Divide 1.5");
    screen_press(app, "t");
    assert_shows(app, "Forced");
    screen_press(app, "\n");
    assert_selected(app, "b/div Divide");
    app_free(app);
}

static void switching_a_pass_off_keeps_the_place_and_gives_the_command(void **state) {
    (void)state;
    App *app = open_l2norm(120, 35);
    screen_press(app, "n ");
    assert_shows(app, "l2norm-fusion  switched off");
    assert_shows(app, "--disable l2norm-fusion");
    assert_shows(app, "Result: 2 → 6 nodes: -1 NormalizeL2, +2 Multiply");
    screen_press(app, " ");
    assert_selected(app, "l2 NormalizeL2");
    assert_lacks(app, "--disable");
    app_free(app);
}

static void a_shape_is_set_and_a_wrong_one_changes_nothing(void **state) {
    (void)state;
    App *app = open_l2norm(120, 35);
    screen_press(app, "ns");
    assert_shows(app, "--input x[?,64]");
    screen_press(app, "\025x[5,64]\n");
    assert_shows(app, "outputs now f32[5,128]");
    assert_selected(app, "l2 NormalizeL2");
    screen_press(app, "s\025nobody[1]\n");
    assert_shows(app, "nobody");
    assert_string_equal(app->session->setup.input, "x[5,64]");
    app_free(app);
}

static void dropping_an_output_lets_a_fusion_fire(void **state) {
    (void)state;
    App *app = screen_open(support_run("x = Parameter() : f32[4]\ngate = Sigmoid(x)\n"
                                       "y = Result(Multiply(x, gate))\nprobe = Result(gate)\n",
                                       NULL),
                           120, 35);
    screen_press(app, "S");
    assert_shows(app, "--output y,probe");
    screen_press(app, "\025y\n");
    assert_shows(app, "+1 Swish");
    assert_shows(app, "--output y");
    app_free(app);
}

static void a_narrow_diff_keeps_its_names(void **state) {
    (void)state;
    App *app = screen_open(
        support_run("block/first/input = Parameter() : f32[batch,sequence,768]\n"
                    "block/act/div = Divide(block/first/input, 1.41421356)\n"
                    "block/act/erf = Erf(block/act/div)\nblock/act/add = Add(block/act/erf, 1)\n"
                    "block/act/mul = Multiply(block/first/input, block/act/add)\n"
                    "block/act/half = Multiply(block/act/mul, 0.5)\ny = Result(block/act/half)\n",
                    NULL),
        80, 24);
    screen_press(app, "n");
    assert_shows(app, "in block/act/");
    assert_shows(app, " erf ");
    app_free(app);
}

static void a_move_that_breaks_an_ordering_gives_the_reason(void **state) {
    (void)state;
    App *app = screen_open(support_run(gelus, NULL), 120, 35);
    screen_press(app, "]a");
    for (int i = 0; i < app_result_stage(app); i++)
        screen_press(app, "J");
    assert_shows(app, "must run");
    assert_shows(app, "--move gelu-fusion:after:");
    app_free(app);
}

static bool write_wrong_rule(void *folder, const char *path, Error *error) {
    Arena arena = {0};
    const char *rules = file_read_text(&arena, path, error);
    assert_contains(rules, "eps_mode=\"max\"");
    static const char wrong[] =
        "pass l2norm-fusion\nrule wrong\n"
        "  match Multiply(x, Power(Maximum(ReduceSum(Multiply(x, x), a:Const), _), -0.5))\n"
        "  rewrite NormalizeL2(x, a, eps=1000, eps_mode=\"add\")\n";
    support_write_file(&arena, folder, path_file_name(path), wrong, strlen(wrong));
    arena_free(&arena);
    return true;
}

static void an_edited_rule_runs_and_verify_goes_to_its_fault(void **state) {
    (void)state;
    Arena arena = {0};
    const char *folder = support_make_folder(&arena);
    App *app = open_l2norm(120, 35);
    screen_press(app, "nv");
    assert_shows(app, "verified ✓");
    assert_shows(app, "on a run:");
    app->host = (Host){(void *)folder, .edit_file = write_wrong_rule};
    screen_press(app, arena_format(&arena, "E\025%s/mine.rules\n", folder));
    assert_shows(app, "rule wrong");
    assert_lacks(app, "verified");
    screen_press(app, "{v");
    assert_shows(app, "rewrite 1/1  differs ✗");
    app_free(app);
    support_remove_folder(folder);
    arena_free(&arena);
}

static void export_names_the_first_step_that_ir_can_hold(void **state) {
    (void)state;
    Arena arena = {0};
    Error error;
    const char *folder = support_make_folder(&arena);
    App *app = screen_open(support_run("x = Parameter() : f32[2]\n a = onnx.Sin(x)\n"
                                       "b = onnx.Cos(a)\n y = Result(b)\n",
                                       NULL),
                           120, 35);
    screen_press(app, arena_format(&arena, "ne\t\025%s/m.xml\n", folder));
    assert_shows(app, "from step 2 on");
    assert_false(path_exists(arena_format(&arena, "%s/m.xml", folder)));
    const char *path = arena_format(&arena, "%s/m.gst", folder);
    screen_press(app, arena_format(&arena, "e\t\025%s\n", path));
    assert_contains(file_read_text(&arena, path, &error), "onnx.Cos");
    screen_press(app, arena_format(&arena, "e\025%s\n", path));
    assert_shows(app, "That file exists");
    assert_contains(file_read_text(&arena, path, &error), "onnx.Cos");
    screen_press(app, "\n");
    assert_null(strstr(file_read_text(&arena, path, &error), "onnx.Cos"));

    screen_press(app, arena_format(&arena, "d\025%s/d.txt\nd\025%s/d.dot\n", folder, folder));
    assert_contains(file_read_text(&arena, arena_format(&arena, "%s/d.txt", folder), &error),
                    "- ● onnx.Sin");
    assert_contains(file_read_text(&arena, arena_format(&arena, "%s/d.dot", folder), &error),
                    "digraph");
    app_free(app);
    support_remove_folder(folder);
    arena_free(&arena);
}

static void clicks_select_and_the_wheel_moves(void **state) {
    (void)state;
    App *app = open_l2norm(120, 35);
    app_click(app, 50, 4);
    assert_selected(app, "l2/Square Multiply");
    app_wheel(app, 50, 4, 1);
    assert_selected(app, "l2/Rsqrt Power");
    app_click(app, 5, 4);
    assert_shows(app, "rewrite 1/1");
    app_free(app);
}

static void the_help_has_every_key_of_the_footer(void **state) {
    (void)state;
    App *app = open_l2norm(120, 35);
    screen_press(app, "?");
    for (const Binding *binding = bindings; binding->run; binding++) {
        const Binding *described = bindings;
        while (described->run && (described->keys[0] != binding->keys[0] || !described->help))
            described++;
        assert_non_null(described->help);
        assert_shows(app, described->help);
    }
    app_free(app);
}

static void two_models_are_compared_change_by_change(void **state) {
    (void)state;
    Session *before = support_read("x = Parameter() : f32[2,3]\n a = SoftMax(x, axis=0)\n"
                                   "b = Abs(a)\n c = Exp(b)\n y = Result(c)\n");
    Session *after = support_read("x = Parameter() : f32[2,3]\n a = SoftMax(x, axis=1)\n"
                                  "b = Abs(a)\n c = Exp(b)\n d = Sin(c)\n y = Result(d)\n");
    Diff diff = {0};
    Error error;
    assert_ok(diff_models(before->model, after->model, NULL, &diff, &error), &error);
    before->model->path = "/a/folder/with/a/long/name/for/models/old/model.gst";
    after->model->path = "/a/folder/with/a/long/name/for/models/new/model.gst";
    App *app = app_create_comparison(&diff);
    app_resize(app, 80, 24);
    assert_shows(app, "┌ old/model.gst");
    assert_selected(app, "a SoftMax");
    assert_shows(app, "axis: 0 -> 1");
    screen_press(app, "n");
    assert_selected(app, "d Sin");
    screen_press(app, "p");
    assert_selected(app, "a SoftMax");
    app_free(app);
    diff_free(&diff);
    session_free(before);
    session_free(after);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_rewrite_is_drawn_before_and_after),
        cmocka_unit_test(all_four_panes_fit_the_smallest_screen),
        cmocka_unit_test(stepping_back_shows_the_same_screens),
        cmocka_unit_test(ports_are_followed_beyond_the_change_and_back),
        cmocka_unit_test(the_node_pane_lists_every_reader),
        cmocka_unit_test(scopes_fold_and_count),
        cmocka_unit_test(search_finds_a_node_that_is_gone_and_tells_its_fate),
        cmocka_unit_test(a_constant_shows_its_range_and_values),
        cmocka_unit_test(a_large_pass_opens_on_its_summary),
        cmocka_unit_test(idle_passes_are_hidden_until_asked_for),
        cmocka_unit_test(a_miss_is_counted_explained_tried_and_visited),
        cmocka_unit_test(switching_a_pass_off_keeps_the_place_and_gives_the_command),
        cmocka_unit_test(a_shape_is_set_and_a_wrong_one_changes_nothing),
        cmocka_unit_test(dropping_an_output_lets_a_fusion_fire),
        cmocka_unit_test(a_narrow_diff_keeps_its_names),
        cmocka_unit_test(a_move_that_breaks_an_ordering_gives_the_reason),
        cmocka_unit_test(an_edited_rule_runs_and_verify_goes_to_its_fault),
        cmocka_unit_test(export_names_the_first_step_that_ir_can_hold),
        cmocka_unit_test(clicks_select_and_the_wheel_moves),
        cmocka_unit_test(the_help_has_every_key_of_the_footer),
        cmocka_unit_test(two_models_are_compared_change_by_change),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
