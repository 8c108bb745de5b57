#include "tests/support/support.h"

static void products_name_a_missing_library(void **state) {
    (void)state;
    Arena arena = {0};
    const char *folder = support_make_folder(&arena);
    const char *graph = "x = Parameter() : f32[2,2]\ny = Result(MatMul(x, x))\n";
    const char *path = support_write_file(&arena, folder, "product.gst", graph, strlen(graph));
    support_write_file(&arena, folder, "libopenblas.so.0", "", 0);
    setenv("LD_LIBRARY_PATH", folder, true);
    Outcome outcome = support_command(&arena, "run %s", path);
    unsetenv("LD_LIBRARY_PATH");
    assert_int_equal(outcome.status, 1);
    assert_contains(outcome.messages, "matrix products need OpenBLAS");
    support_remove_folder(folder);
    arena_free(&arena);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(products_name_a_missing_library)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
