/* Each TensorFlow op becomes the opset ops that compute the same. Ops on images work in NCHW, so
 * one in NHWC becomes Transpose, op, Transpose, and later passes cancel the Transposes. */
#include "passes/front/flow/flow.h"
#include "passes/front/tf/tf.h"

static const Lowering *const families[] = {
    tf_source_lowerings,    tf_math_lowerings,    tf_activation_lowerings,
    tf_reduction_lowerings, tf_shaping_lowerings, tf_slicing_lowerings,
    tf_indexing_lowerings,  tf_matrix_lowerings,  tf_window_lowerings,
    tf_resize_lowerings,    tf_colour_lowerings,  tf_box_lowerings,
    tf_spectrum_lowerings,  tf_flow_lowerings,    NULL,
};

const Frontend tf_frontend = {
    .prefix = "tf.",
    .families = families,
    /* These repeat the types and the number of a node's inputs. */
    .ignored_attributes = "T N Tidx Tindices Tparams Taxis Tshape Tperm Tpaddings Tdim Tlen "
                          "Tmultiples Index dtype",
};

static void run(PassRun *run) {
    lowering_run(run, &tf_frontend);
}

const Pass tf_lower_pass = {
    .name = "tf-lower",
    .phase = PHASE_FRONT,
    .summary = "Turns TensorFlow ops into opset ops",
    .formula = "tf.Relu6(x) -> Clamp(x, min=0, max=6)\n"
               "tf.Conv2D(x, w) -> Transpose(Convolution(Transpose(x), Transpose(w)))",
    .condition = "The op has a lowering, and that honours each of the node's attributes. Any other "
                 "node stays, and keeps the reason.",
    .benefit = "Shapes, values, fusions and export are defined for opset ops only.",
    .example = "x = Parameter() : f32[2,4]\n"
               "r = tf.Relu6(x)\n"
               "y = Result(r)\n",
    .orderings =
        ORDERINGS({.before = "fold-constants", .reason = "only opset ops can be evaluated"}),
    .run = run,
};
