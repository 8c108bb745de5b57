/* IR has no complex type, so a Fourier transform is lowered with the op that makes it real again.
 */
#include "passes/front/tf/common.h"

/* The row's expression gets the spectrum as $0, with real and imaginary parts on a last axis. */
static void lower_part_of_spectrum(Lower *lower) {
    const Node *transform = node_producer(lower->node, 0);
    bool is_flat = node_is(transform, "tf.RFFT");
    if ((!is_flat && !node_is(transform, "tf.RFFT2D")) || transform->input_count != 2) {
        edit_fail(lower->edit, "complex numbers are supported only straight from RFFT or RFFT2D");
        return;
    }
    Tensor *spectrum = BUILD(lower->edit, is_flat ? "RDFT($0, [-1], $1)" : "RDFT($0, [-2, -1], $1)",
                             node_input(transform, 0), node_input(transform, 1));
    lower_finish(lower, BUILD(lower->edit, lower->row->expression, spectrum));
}

const Lowering tf_spectrum_lowerings[] = {
    {"ComplexAbs", "ReduceL2($0, [-1])", "Tout", lower_part_of_spectrum, 1},
    {"Real", "Gather($0, i64(0), -1)", "Tout", lower_part_of_spectrum, 1},
    {"Imag", "Gather($0, i64(1), -1)", "Tout", lower_part_of_spectrum, 1},
    {0},
};
