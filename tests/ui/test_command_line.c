#include "tests/support/scratch.h"
#include "ui/cli/commands.h"

static void every_command_has_help_and_a_version(void **state) {
    Arena *arena = &((Scratch *)*state)->arena;
    const char *overview = support_command(arena, "--help").output;
    for (const Command *const *command = commands + 1; *command; command++) {
        const char *name = (*command)->name;
        Outcome help = support_command(arena, "%s --help", name);
        assert_int_equal(help.status, 0);
        assert_contains(help.output, arena_format(arena, "usage: graphstep %s", name));
        assert_contains(overview, arena_format(arena, "\n  %s ", name));
        assert_string_equal(support_command(arena, "%s --version", name).output,
                            "graphstep " GRAPHSTEP_VERSION "\n");
    }
}

static void mistakes_get_their_status_and_the_nearest_word(void **state) {
    static const struct {
        const char *words;
        int status;
        const char *message;
    } cases[] = {
        {"covnert examples/tour.gst", 2, "did you mean 'convert'?"},
        {"convert", 2, "usage: graphstep convert MODEL"},
        {"info examples/tour.gst --jsno", 2, "did you mean --json?"},
        {"info examples/tour.gst --input", 2, "--input needs a value"},
        {"info examples/tour.gst --disable gelu", 1, "did you mean 'gelu-fusion'?"},
        {"info absent.onnx", 1, "absent.onnx: No such file"},
        {"passes >/dev/full", 1, "cannot write the output"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Outcome outcome = support_command(&((Scratch *)*state)->arena, "%s", cases[i].words);
        assert_contains(outcome.messages, cases[i].message);
        assert_int_equal(outcome.status, cases[i].status);
    }
}

static const char odd_model[] = "x = Parameter() : f32[2]\n"
                                "`a\\x1b[2J` = onnx.Fancy(x)\nb = onnx.Fancy(x)\n"
                                "c = onnx.Relu(b, odd=1)\nd = onnx.Relu(x, odd=1)\n"
                                "y = Result(Add(Add(`a\\x1b[2J`, c), d))\n";

static void a_refusal_lists_every_op_and_leaves_the_output_alone(void **state) {
    Scratch *scratch = *state;
    scratch_write(scratch, "odd.gst", odd_model);
    scratch_write(scratch, "odd.xml", "earlier");
    Outcome outcome = support_command_in(&scratch->arena, scratch->folder, "convert odd.gst");
    assert_int_equal(outcome.status, 1);
    assert_string_equal(outcome.messages,
                        "graphstep: odd.gst: cannot export it, because of 2 ops:\n"
                        "  onnx.Fancy, 2 nodes such as a\\x1b[2J: this op is not supported\n"
                        "  onnx.Relu, node d: its attribute 'odd' is not supported\n");
    assert_string_equal(scratch_list(scratch), "odd.gst odd.xml ");
    assert_string_equal(scratch_read(scratch, "odd.xml"), "earlier");
}

static void info_reports_a_model_that_cannot_be_exported(void **state) {
    Scratch *scratch = *state;
    Outcome outcome = support_command(&scratch->arena, "info --json %s",
                                      scratch_write(scratch, "odd.gst", odd_model));
    json_t *json = json_loads(outcome.output, 0, NULL);
    const char *node;
    int size, count;
    assert_int_equal(json_unpack(json, "{s[{s[i]}] s[{ss si}]}", "inputs", "shape", &size,
                                 "unsupported", "node", &node, "count", &count),
                     0);
    assert_int_equal(size, 2);
    assert_int_equal(count, 2);
    assert_string_equal(node, "a\x1b[2J");
    json_decref(json);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(every_command_has_help_and_a_version),
        scratch_test(mistakes_get_their_status_and_the_nearest_word),
        scratch_test(a_refusal_lists_every_op_and_leaves_the_output_alone),
        scratch_test(info_reports_a_model_that_cannot_be_exported),
    };
    return cmocka_run_group_tests_name("command line", tests, NULL, NULL);
}
