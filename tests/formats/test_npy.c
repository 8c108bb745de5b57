#include "src/formats/npy.h"
#include "src/inspect/compare.h"
#include "tests/support/scratch.h"

static bool parse(const char *dictionary, const char *data, size_t size, Array *array,
                  Error *error) {
    Text file = {0};
    text_append_bytes(&file, "\x93NUMPY\1\0", 8);
    text_append_bytes(&file, (char[]){(char)strlen(dictionary), 0}, 2);
    text_append(&file, dictionary);
    text_append_bytes(&file, data, size);
    bool succeeded = npy_parse((const uint8_t *)file.characters, file.length, array, error);
    text_free(&file);
    return succeeded;
}

static void test_other_orders_are_read(void **state) {
    (void)state;
    Array array;
    Error error;
    assert_ok(parse("{'descr': '>i2', 'fortran_order': True, 'shape': (2, 3), }\n",
                    "\0\1\0\4\0\2\0\5\0\3\1\0", 12, &array, &error),
              &error);
    assert_string_equal(array_label(&array).text, "i16[2,3]");
    assert_memory_equal(array.data, ((int16_t[]){1, 2, 3, 4, 5, 256}), 12);
    array_free(&array);
}

static void test_bad_files_are_refused(void **state) {
    (void)state;
    static const char *const cases[][2] = {
        {"{'descr': '<f4', 'shape': (3,)}", "holds 8 bytes of data, but f32[3] takes 12"},
        {"{'descr': '<c8', 'shape': (1,)}", "<c8, is not supported"},
        {"{'descr': [('a', '<f4')], 'shape': (1,)}", "not plain numbers"},
        {"{'descr': '<f4', 'shape': (-1,)}", "not a list of sizes"},
        {"{'descr': '<f4', 'shape': (99999999999999999999, 2)}", "2^40"},
        {"{'descr': '<f4', 'shape': (1,1,1,1,1,1,1,1,1,1,1)}", "more than 10 axes"},
        {"{'descr': '<f4'}", "no shape"},
    };
    Array array;
    Error error;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        assert_false(parse(cases[i][0], "12345678", 8, &array, &error));
        assert_contains(error.message, cases[i][1]);
    }
    assert_false(npy_parse((const uint8_t *)"\x93NUMPY\1\0\xff\0{}", 12, &array, &error));
    assert_contains(error.message, "ends within its header");
    assert_false(npy_parse((const uint8_t *)"PK\3\4 an archive", 15, &array, &error));
    assert_contains(error.message, ".npz");
}

static void test_every_type_is_written_and_read_back(void **state) {
    const char *path = scratch_path(*state, "array.npy");
    for (ElementType type = TYPE_BOOLEAN; type < TYPE_COUNT; type++) {
        uint64_t bytes[3];
        elements_store_integers(type, bytes, 0, 3, (int64_t[]){1, 0, 1});
        Array read;
        Error error;
        assert_ok(npy_write(path, &(Array){type, SHAPE(3), bytes}, &error), &error);
        assert_ok(npy_read(path, &read, &error), &error);
        assert_int_equal(read.type, npy_stored_type(type));
        assert_int_equal(scratch_size(*state, "array.npy") % 64, array_size(&read));
        assert_true(array_real(&read, 0) == 1 && array_real(&read, 1) == 0 &&
                    array_real(&read, 2) == 1);
        array_free(&read);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_other_orders_are_read),
        cmocka_unit_test(test_bad_files_are_refused),
        scratch_test(test_every_type_is_written_and_read_back),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
