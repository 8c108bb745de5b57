/* Runs and verifies the acceptance cases against the outputs that their frameworks computed. Each
 * set is skipped where it is absent. GRAPHSTEP_CASES names one folder to check instead, with
 * probes.
 */
#include <glob.h>
#include <jansson.h>
#include <stdio.h>

#include "src/formats/npy.h"
#include "tests/support/support.h"

typedef struct Sweep {
    const char *options;
    bool may_refuse; /* a case that does not convert is no failure */
    size_t passed, refused, failed;
} Sweep;

static const char *quote(Arena *arena, const char *word) {
    Text text = {0};
    text_append(&text, "'");
    for (; *word; word++)
        text_format(&text, *word == '\'' ? "'\\''" : "%c", *word);
    text_append(&text, "'");
    return text_finish(&text, arena);
}

static Text unzip(Arena *arena, const char *option, const char *archive) {
    FILE *pipe = popen(
        arena_format(arena, "LC_ALL=C.UTF-8 unzip %s %s", option, quote(arena, archive)), "r");
    assert_non_null(pipe);
    Text text = {0};
    char block[1 << 16];
    for (size_t count; (count = fread(block, 1, sizeof block, pipe)) > 0;)
        text_append_bytes(&text, block, count);
    assert_int_equal(pclose(pipe), 0);
    return text;
}

/* Unpacks in/NAME.npy and out/NAME.npy, whose names may not suit a file, as --data and --expect. */
static bool unpack_run(Arena *arena, const char *archive, const char *folder, Text *options) {
    Text names = unzip(arena, "-Z1", archive), bytes = unzip(arena, "-p", archive);
    bool succeeded = true;
    size_t at = 0;
    for (char *rest = names.characters, *name;
         succeeded && (name = strsep(&rest, "\n")) && *name;) {
        const uint8_t *start = (const uint8_t *)text_string(&bytes) + at;
        Array array;
        Error error;
        succeeded = npy_parse(start, bytes.length - at, &array, &error);
        if (!succeeded)
            break;
        size_t size = 10 + start[8] + 256 * start[9] + array_size(&array);
        const char *path =
            support_write_file(arena, folder, arena_format(arena, "%zu.npy", at), start, size);
        name[strlen(name) - strlen(".npy")] = '\0';
        text_format(options, " --%s %s=%s", *name == 'i' ? "data" : "expect",
                    quote(arena, strchr(name, '/') + 1), path);
        at += size;
        array_free(&array);
    }
    text_free(&names);
    text_free(&bytes);
    return succeeded;
}

static const char *model_and_arguments(Arena *arena, const char *folder,
                                       const json_t *description) {
    Text text = {0};
    const json_t *words = json_object_get(description, "args");
    const char *model = json_string_value(json_object_get(description, "model"));
    text_append(&text, quote(arena, arena_format(arena, "%s/%s", folder, model)));
    for (size_t i = 0; i < json_array_size(words); i++)
        text_format(&text, " %s", quote(arena, json_string_value(json_array_get(words, i))));
    return text_finish(&text, arena);
}

static Outcome verify_runs(const Sweep *sweep, Arena *arena, const char *folder, const char *model,
                           double tolerance, const char *scratch) {
    Outcome outcome = {1, "", "it has no stored run\n"};
    for (int run = 0; run == 0 || outcome.status == 0; run++) {
        const char *archive = arena_format(arena, "%s/run%d.npz", folder, run);
        if (!path_exists(archive))
            break;
        Text options = {0};
        outcome = (Outcome){1, "", "its arrays cannot be read\n"};
        if (unpack_run(arena, archive, scratch, &options))
            outcome = support_command(arena, "verify %s %s --tolerance %g%s", model, sweep->options,
                                      tolerance, text_string(&options));
        text_free(&options);
    }
    return outcome;
}

static void check_case(Sweep *sweep, const char *path, const char *scratch) {
    json_t *description = json_load_file(path, 0, NULL);
    assert_non_null(description);
    Arena arena = {0};
    if (!json_object_get(description, "refuse")) {
        const char *folder = path_folder(&arena, path);
        const char *model = model_and_arguments(&arena, folder, description);
        double tolerance = json_number_value(json_object_get(description, "tolerance"));
        Outcome outcome =
            verify_runs(sweep, &arena, folder, model, tolerance > 0 ? tolerance : 1e-4, scratch);
        if (outcome.status == 0) {
            sweep->passed++;
        } else if (sweep->may_refuse &&
                   support_command(&arena, "convert %s -o %s/out.xml", model, scratch).status ==
                       1) {
            sweep->refused++;
        } else {
            sweep->failed++;
            fprintf(stderr, "FAILED %s\n%s%s\n", folder, outcome.output, outcome.messages);
        }
    }
    arena_free(&arena);
    json_decref(description);
}

static void check_set(const char *folder, Sweep sweep) {
    if (!path_is_folder("../shared") || !path_is_folder(folder))
        skip();
    Arena arena = {0};
    const char *scratch = support_make_folder(&arena);
    glob_t found;
    glob(arena_format(&arena, "%s/{,*/,*/*/}case.json", folder), GLOB_BRACE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        check_case(&sweep, found.gl_pathv[i], scratch);
    print_message("%s: %zu passed, %zu refused, %zu failed\n", folder, sweep.passed, sweep.refused,
                  sweep.failed);
    globfree(&found);
    support_remove_folder(scratch);
    arena_free(&arena);
    assert_int_equal(sweep.failed, 0);
    assert_true(sweep.passed > 0);
}

static void check_cached_set(const char *name, Sweep sweep) {
    const char *cache = getenv("GRAPHSTEP_CACHE"), *home = getenv("HOME");
    char folder[4096];
    snprintf(folder, sizeof folder, "%s%s/models/%s",
             cache  ? cache
             : home ? home
                    : "",
             cache ? "" : "/.cache/graphstep", name);
    check_set(folder, sweep);
}

static void test_small_cases(void **state) {
    (void)state;
    check_set("../shared/cases", (Sweep){""});
}

static void test_conformance_cases(void **state) {
    (void)state;
    check_cached_set("conformance", (Sweep){"", .may_refuse = true});
}

static void test_onnx_models(void **state) {
    (void)state;
    check_cached_set("onnx", (Sweep){"--no-probes"});
}

static void test_tensorflow_models(void **state) {
    (void)state;
    check_cached_set("tf", (Sweep){"--no-probes"});
}

static void test_chosen_cases(void **state) {
    const char *folder = *state;
    check_set(folder, (Sweep){"", .may_refuse = strstr(folder, "conformance")});
}

int main(void) {
    char *folder = getenv("GRAPHSTEP_CASES");
    const struct CMUnitTest chosen[] = {cmocka_unit_test_prestate(test_chosen_cases, folder)};
    const struct CMUnitTest all[] = {
        cmocka_unit_test(test_small_cases),
        cmocka_unit_test(test_conformance_cases),
        cmocka_unit_test(test_onnx_models),
        cmocka_unit_test(test_tensorflow_models),
    };
    return folder ? cmocka_run_group_tests(chosen, NULL, NULL)
                  : cmocka_run_group_tests(all, NULL, NULL);
}
