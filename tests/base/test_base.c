#include "src/base/map.h"
#include "tests/support/scratch.h"

static void assert_text(Text *text, const char *expected) {
    assert_string_equal(text_string(text), expected);
    text_free(text);
}

static void a_models_text_cannot_drive_the_terminal(void **state) {
    (void)state;
    Text text = {0};
    text_append_printable(&text, "a\x1b[2J\n\xc2\x9b größe \xff\xc0\x80");
    assert_text(&text, "a\\x1b[2J\\n\\xc2\\x9b größe \\xff\\xc0\\x80");
    text_append_quoted(&text, "say \"a\\b\"");
    assert_text(&text, "\"say \\\"a\\\\b\\\"\"");
}

static void reals_print_short_and_read_back(void **state) {
    (void)state;
    const struct {
        double number;
        const char *expected;
    } cases[] = {{0.1, "0.1"},
                 {1e-12F, "1e-12"},
                 {2147483648.0, "2147483648"},
                 {1.0 / 3, "0.3333333333333333"},
                 {1.0F / 3, "0.33333334"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Text text = {0};
        text_append_real(&text, cases[i].number);
        assert_text(&text, cases[i].expected);
    }
}

static void lines_break_between_words(void **state) {
    (void)state;
    Text text = {0};
    text_append(&text, "> ");
    text_append_wrapped(&text, "one two three four", 2, 10);
    assert_text(&text, "> one two\n  three\n  four");
}

static const char *nearest_of(const char *wanted) {
    static const char *const names[] = {"gelu-fusion", "pad-fusion", "reduce-merge"};
    Nearest nearest = {wanted};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        nearest_consider(&nearest, names[i]);
    return nearest.best ? nearest.best : "";
}

static void a_mistyped_word_finds_its_nearest(void **state) {
    (void)state;
    assert_string_equal(nearest_of("gleu-fusion"), "gelu-fusion");
    assert_string_equal(nearest_of("Reduce_Merge"), "reduce-merge");
    assert_string_equal(nearest_of("pad"), "pad-fusion");
    assert_string_equal(nearest_of("attention"), "");
    assert_true(string_in_words("max", "add|max"));
    assert_false(string_in_words("Add", "Added ReAdd"));
}

static void a_map_keeps_its_keys_as_it_grows(void **state) {
    (void)state;
    Map map = {0};
    for (uintptr_t key = 0; key < 5000; key++)
        *map_slot_number(&map, key << 32) = map_number_as_value(key + 1);
    for (uintptr_t key = 0; key < 5000; key++)
        assert_int_equal((uintptr_t)map_get_number(&map, key << 32), key + 1);
    assert_null(map_get_number(&map, 1));
    map_free(&map);
}

static void text_files_read_the_same_however_they_are_saved(void **state) {
    Scratch *scratch = *state;
    Error error;
    const char *path = scratch_write(scratch, "windows", "\xef\xbb\xbfone\r\ntwo");
    assert_string_equal(file_read_text(&scratch->arena, path, &error), "one\ntwo");
    path = support_write_file(&scratch->arena, scratch->folder, "wide", "\xff\xfeo\0n\0", 6);
    assert_null(file_read_text(&scratch->arena, path, &error));
    assert_contains(error.message, "wide: it is not UTF-8");
    assert_null(file_read_text(&scratch->arena, scratch_write(scratch, "old", "one\rtwo"), &error));
    assert_contains(error.message, "old: its lines end in CR alone");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_models_text_cannot_drive_the_terminal),
        cmocka_unit_test(reals_print_short_and_read_back),
        cmocka_unit_test(lines_break_between_words),
        cmocka_unit_test(a_mistyped_word_finds_its_nearest),
        cmocka_unit_test(a_map_keeps_its_keys_as_it_grows),
        scratch_test(text_files_read_the_same_however_they_are_saved),
    };
    return cmocka_run_group_tests_name("base", tests, NULL, NULL);
}
