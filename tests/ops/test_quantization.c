/* The expected values are from PyTorch, in f64. */
#include "tests/support/layers.h"

static const LayerCase values[] = {
    {"FakeQuantize(f32[8], -1, 0.8, -1, 0.8, levels=7)",
     "f32[8] -0.7 0.8 -0.1 -1 0.5 -0.7 0.8 -0.1"},
    {"FakeQuantize(f32[2,3], -1.1, Add(Abs(f32[2,1]), 0.03), f32[3], 4, levels=256)",
     "f32[2,3] 0.1 4 2.116667 -0.875 3.938725 0.9833333"},
};

static const LayerCase types[] = {
    {"FakeQuantize(f32[n,3], f32[3], 1, 0, 1, levels=2)", "f32[n,3]"},
};

static const LayerCase refusals[] = {
    {"FakeQuantize(f32[3], f32[2,3], 1, 0, 1, levels=2)", "must not enlarge"},
    {"FakeQuantize(f32[3], 0, 1, 0, 1, levels=1)", "levels is 1"},
};

int main(void) {
    return layers_run_suite(LAYER_TABLE(values), LAYER_TABLE(types), LAYER_TABLE(refusals));
}
