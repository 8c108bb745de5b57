/* `show`, `trace`, and `graphstep MODEL` without a terminal. */
#include <jansson.h>

#include "tests/support/screen.h"

typedef struct Files {
    Arena arena;
    const char *folder, *model;
} Files;

static int set_up(void **state) {
    Files *files = *state = memory_allocate(1, sizeof *files);
    files->folder = support_make_folder(&files->arena);
    files->model = support_write_file(&files->arena, files->folder, "m.gst", l2norm_graph,
                                      strlen(l2norm_graph));
    return setenv("LC_ALL", "C.UTF-8", true);
}

static int tear_down(void **state) {
    Files *files = *state;
    support_remove_folder(files->folder);
    arena_free(&files->arena);
    free(files);
    return 0;
}

static Outcome run(void **state, const char *command, const char *options) {
    Files *files = *state;
    return support_command(&files->arena, "%s %s %s", command, files->model, options);
}

static json_t *run_json(void **state, const char *command, const char *options) {
    json_t *json = json_loads(run(state, command, options).output, 0, NULL);
    assert_non_null(json);
    return json;
}

static void assert_found(void **state, const char *query, const char *expected) {
    Files *files = *state;
    json_t *json =
        run_json(state, "show", arena_format(&files->arena, "--step 0 --json --find '%s'", query));
    json_t *nodes = json_object_get(json, "nodes");
    Text names = {0};
    for (size_t i = 0; i < json_array_size(nodes); i++)
        text_format(&names, "%s%s", i ? " " : "",
                    json_string_value(json_object_get(json_array_get(nodes, i), "name")));
    assert_string_equal(text_string(&names), expected);
    text_free(&names);
    json_decref(json);
}

static void show_draws_any_step(void **state) {
    assert_string_equal(run(state, "show", "").output, "  ● Parameter       x         f32[n,64]\n"
                                                       "  ● MatMul ‹64×128› fc        f32[n,128]\n"
                                                       "  ● NormalizeL2 1   l2        f32[n,128]\n"
                                                       "  ● Result          embedding\n");
    assert_contains(run(state, "show", "--step 0").output, "│ ● Power -0.5");
    assert_contains(run(state, "show", "--step fold-constants").output, "│ ● Power -0.5");
    Outcome outcome = run(state, "show", "--step 2");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.messages, "the last is 1");
}

static void show_tells_what_became_of_a_node(void **state) {
    assert_contains(run(state, "show", "--at l2/Max").output, "+ NormalizeL2");
    assert_contains(run(state, "show", "--at l2/Mxa").messages, "did you mean 'l2/Max'");
}

static void show_finds_by_name_op_shape_and_pattern(void **state) {
    assert_found(state, "RSQRT power", "l2/Rsqrt");
    assert_found(state, "l2 multiply", "l2/Square l2");
    assert_found(state, "[?, 1]", "l2/Sum l2/Max l2/Rsqrt");
    assert_found(state, "f32[64,", "w");
    assert_found(state, "Maximum(ReduceSum(_, _), _)", "l2/Max");
    assert_found(state, "Multiply(a, a)", "l2/Square");
    assert_found(state, "nothing", "");
    assert_int_equal(run(state, "show", "--find 'Add('").status, 1);
}

static void a_name_with_a_bracket_is_found(void **state) {
    Files *files = *state;
    static const char graph[] =
        "x = Parameter() : f32[2]\n`act (1)` = Abs(x)\ny = Result(`act (1)`)";
    const char *path =
        support_write_file(&files->arena, files->folder, "odd.gst", graph, strlen(graph));
    assert_contains(support_command(&files->arena, "show %s --find 'act (1'", path).output,
                    "act (1)");
}

static void trace_lists_passes_and_draws_their_rewrites(void **state) {
    assert_contains(run(state, "trace", "").output, "l2norm-fusion                       1");
    assert_contains(run(state, "trace", "l2norm-fusion").output, "│ + ●   NormalizeL2 1");
    assert_contains(run(state, "trace", "l2norm-fusoin").messages, "did you mean");
    json_t *json = run_json(state, "trace", "l2norm-fusion --json");
    const char *rule, *at;
    assert_int_equal(json_unpack(json, "{s[{ss ss}]}", "rewrites", "rule", &rule, "at", &at), 0);
    assert_string_equal(rule, "max-eps");
    assert_string_equal(at, "l2");
    json_decref(json);
}

static void without_a_terminal_the_batch_commands_are_named(void **state) {
    Outcome outcome = run(state, "", "");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.output, "6 nodes; 2 after 1 rewrite");
    assert_contains(outcome.output, "graphstep why");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(show_draws_any_step),
        cmocka_unit_test(show_tells_what_became_of_a_node),
        cmocka_unit_test(show_finds_by_name_op_shape_and_pattern),
        cmocka_unit_test(a_name_with_a_bracket_is_found),
        cmocka_unit_test(trace_lists_passes_and_draws_their_rewrites),
        cmocka_unit_test(without_a_terminal_the_batch_commands_are_named),
    };
    return cmocka_run_group_tests(tests, set_up, tear_down);
}
