/* The ops of object detectors. */
#include <float.h>

#include "passes/front/onnx/families.h"

/* OpenVINO also drops a box whose overlap equals the threshold, so it gets the next real above. */
static void lower_suppression(Lower *lower) {
    Tensor *overlap = BUILD(lower->edit, "Add(Multiply($0, $1), $2)",
                            onnx_scalar_input(lower, 3, 0, TYPE_F32), 1 + FLT_EPSILON, FLT_MIN);
    lower_finish(lower, BUILD(lower->edit,
                              "NonMaxSuppression($0, $1, $2, $3, $4, box_encoding=$5, "
                              "sort_result_descending=false, output_type=i64)",
                              lower_input(lower, 0), lower_input(lower, 1),
                              onnx_scalar_input(lower, 2, 0, TYPE_I64), overlap,
                              onnx_scalar_input(lower, 4, -FLT_MAX, TYPE_F32),
                              onnx_flag(lower, "center_point_box", false) ? "center" : "corner"));
}

/* In mode "max", ONNX takes the largest weighted corner, and OpenVINO the largest sample. */
static void lower_region_align(Lower *lower) {
    const Node *node = lower->node;
    const char *alignment = "asymmetric";
    if (node->version >= 16)
        alignment = onnx_choose(
            lower, "coordinate_transformation_mode",
            SPELLINGS({"half_pixel", "half_pixel_for_nn"}, {"output_half_pixel", "asymmetric"}));
    lower_finish(
        lower, BUILD(lower->edit,
                     "ROIAlign($0, $1, $2, pooled_h=$3, pooled_w=$4, sampling_ratio=$5, "
                     "spatial_scale=$6, mode=$7, aligned_mode=$8)",
                     lower_input(lower, 0), lower_input(lower, 1), lower_input(lower, 2),
                     node_integer(node, "output_height", 1), node_integer(node, "output_width", 1),
                     node_integer(node, "sampling_ratio", 0), node_real(node, "spatial_scale", 1),
                     onnx_choose(lower, "mode", SPELLINGS({"avg", "avg"})), alignment));
}

static void lower_region_pool(Lower *lower) {
    Integers size = node_integers(lower->node, "pooled_shape");
    if (size.count != 2) {
        onnx_refuse_attribute(lower, "pooled_shape");
        return;
    }
    lower_finish(lower, BUILD(lower->edit,
                              "ROIPooling($0, $1, pooled_h=$2, pooled_w=$3, spatial_scale=$4, "
                              "method=\"max\")",
                              lower_input(lower, 0), lower_input(lower, 1), size.items[0],
                              size.items[1], node_real(lower->node, "spatial_scale", 1)));
}

const Lowering onnx_detection_lowerings[] = {
    {"NonMaxSuppression", NULL, "center_point_box", lower_suppression, .inputs = 2},
    {"RoiAlign", NULL,
     "coordinate_transformation_mode mode output_height output_width sampling_ratio spatial_scale",
     lower_region_align, .inputs = 3},
    {"MaxRoiPool", NULL, "pooled_shape spatial_scale", lower_region_pool, .inputs = 2},
    {0},
};
