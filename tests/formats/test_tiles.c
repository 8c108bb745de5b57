#include "src/formats/tiles.h"

#include "tests/support/scratch.h"

static const char weights[] = "w = Const(random=1) : f32[3,3,100,300]\n"
                              "long = Const(random=2) : f32[2,150001]\n"
                              "scale = Const(random=3) : f32[300]\n"
                              "half = Const(0.5) : f32[900,300]\n"
                              "flat = Reshape(w, [900, 300], special_zero=false)\n"
                              "parts = Split(flat, 0, num_splits=3)\n";

/* Returns the number of tiles. */
static size_t check_tiles(const Constant *constant) {
    Array whole, tile;
    Error error;
    assert_ok(constant_load(constant, &whole, &error), &error);
    size_t grain = tiles_grain(constant), piece = (100000 + grain - 1) / grain * grain, tiles = 0;
    for (size_t first = 0; first < constant->count; tiles++) {
        size_t end = MIN((first / piece + 1) * piece, constant->count);
        assert_ok(tiles_load(constant, first, end, &tile, &error), &error);
        assert_in_range(array_count(&tile), 1, end - first);
        assert_memory_equal(tile.data, (char *)whole.data + element_size(whole.type, first),
                            array_size(&tile));
        first += array_count(&tile);
        array_free(&tile);
    }
    array_free(&whole);
    return tiles;
}

static void tiles_add_up_to_the_whole(void **state) {
    static const struct {
        const char *expression;
        bool divides;
    } cases[] = {
        {"w", true},
        {"half", true},
        {"Transpose(w, [3, 2, 0, 1])", true},
        {"Transpose(long, [1, 0])", true},
        {"Transpose(Transpose(long, [1, 0]), [1, 0])", false},
        {"Convert(Negative(long), destination_type=f16)", true},
        {"Multiply(Transpose(w, [3, 2, 0, 1]), Unsqueeze(Exp(scale), [1, 2, 3]))", true},
        {"Add(Unsqueeze(Abs(flat), [1]), CumSum(scale, 0))", true},
        {"Reshape(Abs(flat), [300, 900], special_zero=false)", true},
        {"Concat(parts:2, parts:0, Abs(parts:1), axis=0)", true},
        {"Concat(parts:1, parts:0, axis=-1)", true},
        {"Slice(w, [-250, 1], [1000, -1], [1, 1], [3, -2])", true},
        {"Slice(long, [0, 0], [2, 150001], [1, 2])", false},
        {"Abs(Reshape(Abs(flat), [300, 900], special_zero=false))", false},
        {"Add(flat, half)", false},
        {"Convert(Abs(flat), destination_type=u4)", false},
    };
    Scratch *scratch = *state;
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Model *model = scratch_graph(scratch, arena_format(&scratch->arena, "%sy = Result(%s)",
                                                           weights, cases[i].expression));
        if (i % 2) {
            scratch_export(scratch, model, "a.gst", (WriteOptions){0});
            model = scratch_open(scratch, "a.gst");
        }
        assert_int_equal(check_tiles(node_input(model->graph->last, 0)->constant) > 1,
                         cases[i].divides);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {scratch_test(tiles_add_up_to_the_whole)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
