/* Fourier transforms and window functions. A signal's last axis holds a real number, or the two
 * parts of a complex one. */
#include <math.h>

#include "passes/front/onnx/families.h"

/* The row's expression is a function of the angle, which makes one turn over the window. */
static void lower_window(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *size = onnx_scalar(edit, lower_input(lower, 0));
    Tensor *period = lower_convert(edit, size, TYPE_F32);
    if (!onnx_flag(lower, "periodic", true))
        period = BUILD(edit, "Subtract($0, 1)", period);
    Tensor *angles = BUILD(
        edit, "Multiply(Range(like($0, 0), $0, like($0, 1), output_type=f32), Divide($1, $2))",
        size, 2 * M_PI, period);
    lower_finish(lower, lower_convert(edit, BUILD(edit, lower->row->expression, angles),
                                      onnx_type_attribute(lower, "output_datatype", TYPE_F32)));
}

/* Cuts the signal, or pads it with zeros, which the runtime's transforms do not all get right. */
static Tensor *fit_length(Edit *edit, Tensor *signal, Tensor *axes, Tensor *length) {
    Tensor *zeros = BUILD(edit, "Broadcast(i64(0), ShapeOf(ShapeOf($0)))", signal);
    return BUILD(edit,
                 "Pad($0, $1, ScatterUpdate($1, $2, Subtract($3, Gather(ShapeOf($0), $2, 0)), 0), "
                 "like($0, 0), pad_mode=\"constant\")",
                 signal, zeros, axes, length);
}

/* `axes` holds one axis, counted from 0. `length` may be NULL. */
static Tensor *transform(Lower *lower, Tensor *signal, Tensor *axes, Tensor *length,
                         bool is_one_sided) {
    Edit *edit = lower->edit;
    bool is_inverse = onnx_flag(lower, "inverse", false);
    int64_t parts;
    onnx_static_dim(lower, signal, -1, "whether the signal is real or complex", &parts);
    if (is_one_sided && !axes->constant)
        edit_fail(edit, "with onesided=1, the axis must be constant");
    if (length)
        signal = fit_length(
            edit, signal, axes,
            is_one_sided && is_inverse ? BUILD(edit, "Add(Divide($0, 2), 1)", length) : length);
    if (is_one_sided && is_inverse)
        return BUILD(edit, "Unsqueeze(IRDFT($0, $1, $2), [-1])", signal, axes, length);
    if (is_one_sided)
        return BUILD(edit, "RDFT(Squeeze($0, [-1]), $1)", signal, axes);
    if (parts == 1)
        signal = BUILD(edit, "Concat($0, Broadcast(like($0, 0), ShapeOf($0)), axis=-1)", signal);
    return BUILD(edit, is_inverse ? "IDFT($0, $1)" : "DFT($0, $1)", signal, axes);
}

static void lower_transform(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *signal = lower_input(lower, 0), *length = lower_input(lower, 1);
    int64_t axis = node_integer(lower->node, "axis", lower->node->version < 20 ? 1 : -2);
    int rank;
    if (!lower_rank(lower, signal, &rank))
        return;
    Tensor *axes = onnx_vector(edit, onnx_scalar_input(lower, 2, (double)axis, TYPE_I64));
    lower_finish(lower, transform(lower, signal, onnx_positive_axes(edit, axes, rank),
                                  length ? BUILD(edit, "i64($0)", onnx_vector(edit, length)) : NULL,
                                  onnx_flag(lower, "onesided", false)));
}

/* Gathers the frames, as [batch, frame, sample, part], and transforms each. */
static void lower_short_time(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *signal = lower_input(lower, 0), *window = lower_input(lower, 2);
    if (signal->shape.rank == 2)
        signal = BUILD(edit, "Unsqueeze($0, [2])", signal);
    Tensor *total = onnx_size(edit, signal, 1), *length = total;
    if (window)
        length = onnx_size(edit, window, 0);
    else if (lower_input(lower, 3))
        length = lower_convert(edit, onnx_scalar(edit, lower_input(lower, 3)), TYPE_I64);
    Tensor *starts =
        BUILD(edit, "Range(i64(0), Add(Subtract($0, $1), 1), i64($2), output_type=i64)", total,
              length, onnx_scalar(edit, lower_input(lower, 1)));
    Tensor *frames = BUILD(
        edit, "Gather($0, Add(Unsqueeze($1, [1]), Range(i64(0), $2, i64(1), output_type=i64)), 1)",
        signal, starts, length);
    if (window)
        frames = BUILD(edit, "Multiply($0, Unsqueeze($1, [1]))", frames, window);
    lower_finish(lower, transform(lower, frames, onnx_axis_range(edit, 2, 3), NULL,
                                  onnx_flag(lower, "onesided", true)));
}

#define WINDOW(op, expression)                                                                     \
    { op, expression, "output_datatype periodic", lower_window, .inputs = 1 }

const Lowering onnx_signal_lowerings[] = {
    WINDOW("HannWindow", "Subtract(0.5, Multiply(Cos($0), 0.5))"),
    WINDOW("HammingWindow", "Subtract(0.54347826, Multiply(Cos($0), 0.45652174))"),
    WINDOW("BlackmanWindow",
           "Add(Subtract(0.42, Multiply(Cos($0), 0.5)), Multiply(Cos(Multiply($0, 2)), 0.08))"),
    {"DFT", NULL, "axis inverse onesided", lower_transform, .inputs = 1},
    {"STFT", NULL, "onesided", lower_short_time, .inputs = 2},
    {0},
};
