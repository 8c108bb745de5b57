/* The run and verify commands, as a user calls them. */
#include "src/formats/npy.h"
#include "tests/support/scratch.h"

static const char doubler[] = "x = Parameter() : f32[n,2]\n`../y` = Result(Add(x, x))\n";

static const char *write_array(Scratch *scratch, const char *name, Array array) {
    Error error;
    assert_ok(npy_write(scratch_path(scratch, name), &array, &error), &error);
    return scratch_path(scratch, name);
}

static void assert_outcome(Outcome outcome, int status, const char *part) {
    assert_contains(*outcome.messages ? outcome.messages : outcome.output, part);
    assert_int_equal(outcome.status, status);
}

static void test_data_come_and_go_as_files(void **state) {
    Scratch *scratch = *state;
    const char *model = scratch_write(scratch, "m.gst", doubler);
    const char *x = write_array(scratch, "x.npy", (Array){TYPE_F32, SHAPE(1, 2), (float[]){1, -3}});
    const char *y = write_array(scratch, "y.npy", (Array){TYPE_F32, SHAPE(1, 2), (float[]){2, -6}});
    assert_outcome(
        support_command(&scratch->arena, "run %s --data x=%s -o %s/out", model, x, scratch->folder),
        0, "-6 to 2, mean -2");
    assert_true(scratch_files_equal(scratch, "y.npy", "out/_._y.npy"));
    assert_outcome(
        support_command(&scratch->arena, "verify %s --data x=%s --expect ../y=%s", model, x, y), 0,
        "Verified");
    assert_outcome(
        support_command(&scratch->arena, "verify %s --data x=%s --expect ../y=%s", model, x, x), 1,
        "element 1 is -6 instead of -3");
}

static void test_bad_data_are_named(void **state) {
    Scratch *scratch = *state;
    Arena *arena = &scratch->arena;
    const char *model = scratch_write(scratch, "m.gst", doubler);
    const char *wide =
        write_array(scratch, "wide.npy", (Array){TYPE_F32, SHAPE(1, 3), (float[3]){0}});
    const char *whole =
        write_array(scratch, "whole.npy", (Array){TYPE_I32, SHAPE(1, 2), (int32_t[2]){0}});
    const char *clash =
        write_array(scratch, "_._y.npy", (Array){TYPE_F32, SHAPE(1, 2), (float[2]){0}});
    assert_outcome(support_command(arena, "run %s --data x=%s", model, wide), 1,
                   "wide.npy holds f32[1,3]");
    assert_outcome(support_command(arena, "run %s --data x=%s", model, whole), 1,
                   "input x is f32[n,2]");
    assert_outcome(support_command(arena, "run %s --data z=%s", model, wide), 1,
                   "no input named 'z'; it has x");
    assert_outcome(support_command(arena, "run %s --data x=%s", model, model), 1,
                   "m.gst: this is not a .npy file");
    assert_outcome(
        support_command(arena, "run %s --data x=%s -o %s", model, clash, scratch->folder), 1,
        "would replace");
    assert_outcome(support_command(arena, "run %s --data x=%s --data x=%s", model, clash, clash), 1,
                   "given twice");
    assert_outcome(support_command(arena, "run %s --data x", model), 2, "NAME=FILE.npy");
    assert_outcome(support_command(arena, "run %s --input 'x[400000000000,2]'", model), 1,
                   "input x: a tensor of");
}

static void test_chosen_inputs_suit_their_use(void **state) {
    Scratch *scratch = *state;
    const char *model =
        scratch_write(scratch, "m.gst",
                      "ids = Parameter() : i64[batch,seq]\n"
                      "mask = Parameter() : i32[batch,seq]\n"
                      "scale = Parameter() : f32[1]\n"
                      "table = Const(random=1) : f32[50,3]\n"
                      "a = Result(Divide(Gather(table, Reshape(ids, [-1]), 0), scale))\n"
                      "b = Result(Reshape(mask, [-1, 64]))\n");
    Outcome outcome = support_command(&scratch->arena, "run %s", model);
    assert_outcome(outcome, 0, "i64[1,64]  random, 0 to 49");
    assert_contains(outcome.output, "i32[1,64]  a mask");
    assert_contains(outcome.output, "random, 0.5 to 2");
    assert_string_equal(outcome.output, support_command(&scratch->arena, "run %s", model).output);
}

static void test_a_failure_is_reported_in_full(void **state) {
    Scratch *scratch = *state;
    const char *model = scratch_write(
        scratch, "m.gst", "x = Parameter() : f32[8]\ngate = Tanh(x)\ny = Result(gate)\n");
    const char *other = scratch_write(
        scratch, "n.gst", "x = Parameter() : f32[8]\ngate = Erf(x)\ny = Result(gate)\n");
    const char *rules = scratch_write(
        scratch, "r.rules",
        "pass mine after gelu-fusion\nrule near\n  match Tanh(x)\n  rewrite Erf(x)\n");
    Outcome outcome = support_command(&scratch->arena, "verify %s --rules %s", model, rules);
    assert_outcome(outcome, 1, "pass    mine\n  rule    near\n  node    gate\n");
    assert_contains(outcome.output, "off by up to");
    assert_contains(outcome.output, "Erf");
    assert_outcome(support_command(&scratch->arena, "verify %s --rules %s --json", model, rules), 1,
                   "\"rule\": \"near\"");
    assert_outcome(support_command(&scratch->arena, "verify %s %s", model, other), 1,
                   "tensor  gate");
    assert_outcome(support_command(&scratch->arena, "verify %s %s --json", model, model), 0,
                   "\"verified\": true");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(test_data_come_and_go_as_files),
        scratch_test(test_bad_data_are_named),
        scratch_test(test_chosen_inputs_suit_their_use),
        scratch_test(test_a_failure_is_reported_in_full),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
