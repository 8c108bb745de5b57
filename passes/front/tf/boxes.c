/* Cropping by boxes, and the suppression of boxes that overlap. */
#include "passes/front/tf/common.h"

/* [boxes, count]: evenly spaced places between two sides of each box, from -1 to 1 in the image. */
static Tensor *spread_samples(Edit *edit, Tensor *boxes, int side, int64_t count) {
    Tensor *near = tf_take_column(edit, boxes, side), *far = tf_take_column(edit, boxes, side + 2);
    Tensor *shares = BUILD(edit,
                           count > 1 ? "Divide(Range(f32(0), f32($0), f32(1), output_type=f32), $1)"
                                     : "f32([0.5])",
                           count, (double)count - 1);
    return BUILD(edit, "Subtract(Multiply(Add($0, Multiply(Subtract($1, $0), $2)), 2), 1)", near,
                 far, shares);
}

static void lower_crop_and_resize(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t size[2] = {0};
    int count;
    if (!lower_integers(lower, 3, size, 2, &count))
        return;
    Tensor *boxes = lower_input(lower, 1);
    Tensor *down = BUILD(edit, "Unsqueeze($0, [2, 3])", spread_samples(edit, boxes, 0, size[0]));
    Tensor *across = BUILD(edit, "Unsqueeze($0, [1, 3])", spread_samples(edit, boxes, 1, size[1]));
    Tensor *grid = BUILD(edit, "Concat(Tile($0, [1, $2, 1, 1]), Tile($1, [1, 1, $3, 1]), axis=3)",
                         across, down, size[0], size[1]);
    Tensor *images = lower_build(lower, "Convert(Gather($0, $2, 0), destination_type=f32)");
    Tensor *crops =
        BUILD(edit, "GridSample($0, $1, align_corners=true, mode=$2, padding_mode=\"border\")",
              tf_to_channels_first(lower, images, 4), grid,
              node_string(lower->node, "method", "bilinear"));
    lower_finish(lower,
                 BUILD(edit,
                       "Select(Greater(ReduceMax(Abs($0), [3], keep_dims=true), 1), f32($1), $2)",
                       grid, node_real(lower->node, "extrapolation_value", 0),
                       tf_from_channels_first(lower, crops, 4)));
}

#define SUPPRESSION_OPTIONS "box_encoding=\"corner\", sort_result_descending=false, output_type=i32"

/* The row's expression gives IR's rows of batch, class and box. */
static void lower_suppression(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *rows = lower_build(lower, lower->row->expression);
    if (edit->failed)
        return;
    Tensor *outputs[3] = {BUILD(edit, "Gather($0, i64(2), 1)", rows)};
    int last = MIN(lower->node->output_count, 3) - 1;
    if (last == 2)
        outputs[1] = BUILD(edit, "Gather($0, i64(2), 1)", rows->producer->outputs[1]);
    if (last > 0)
        outputs[last] = lower_convert(edit, tf_dimension(edit, rows, 0), TYPE_I32);
    for (int i = 0; i < last && node_flag(lower->node, "pad_to_max_output_size"); i++)
        outputs[i] =
            BUILD(edit, "Pad($0, i32([0]), Reshape(Subtract($1, $2), [1]), pad_mode=\"constant\")",
                  outputs[i], lower_input(lower, 2), outputs[last]);
    edit_replace_outputs(edit, lower->node, TENSORS(outputs, last + 1));
}

/* Suppresses each class of each image alone. `boxes` is [batch, classes, count, 4]. The result is
 * [batch, classes * count]: the scores of the boxes that stay, and -inf for the others. */
static Tensor *suppress_classes(Lower *lower, Tensor *boxes) {
    Edit *edit = lower->edit;
    Tensor *sizes = BUILD(edit, "Concat([-1], $0, axis=0)", lower_dimensions(edit, boxes, 2, 4));
    Tensor *scores = BUILD(edit, "Reshape(Transpose($0, [0, 2, 1]), Concat([-1, 1], $1, axis=0))",
                           lower_input(lower, 1), lower_dimensions(edit, boxes, 2, 3));
    Tensor *rows = BUILD(
        edit, "NonMaxSuppression(Reshape($0, $1), $2, $3, $4, $5, " SUPPRESSION_OPTIONS ")", boxes,
        sizes, scores, lower_input(lower, 2), lower_input(lower, 4), lower_input(lower, 5));
    return BUILD(edit,
                 "Reshape(ScatterNDUpdate(Broadcast(like($0, -inf), ShapeOf($0)), $1, "
                 "GatherND($0, $1)), Concat($2, [-1], axis=0))",
                 scores, rows, lower_dimensions(edit, boxes, 0, 1));
}

/* The best of what stays in all classes, filled up with zeros. */
static void lower_combined_suppression(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t total;
    if (node_flag(lower->node, "pad_per_class"))
        edit_fail(edit, "pad_per_class is not supported");
    if (!lower_integer(lower, 3, &total))
        return;
    Tensor *boxes = lower_build(lower, "Transpose(Broadcast($0, Concat(ShapeOf($1), [4], axis=0)), "
                                       "[0, 2, 1, 3])");
    Tensor *scores =
        BUILD(edit,
              "TopK(Pad($0, [0, 0], [0, $1], like($0, -inf), pad_mode=\"constant\"), $1, "
              "axis=1, mode=\"max\", sort=\"value\", stable=true, index_element_type=i64)",
              suppress_classes(lower, boxes), total);
    if (edit->failed)
        return;
    Tensor *is_found = BUILD(edit, "IsFinite($0)", scores);
    Tensor *places =
        BUILD(edit, "Select($0, $1, like($1, 0))", is_found, scores->producer->outputs[1]);
    Tensor *best =
        BUILD(edit, "Gather(Reshape($0, [0, -1, 4], special_zero=true), $1, 1, batch_dims=1)",
              boxes, places);
    if (node_integer(lower->node, "clip_boxes", true))
        best = BUILD(edit, "Clamp($0, min=0, max=1)", best);
    Tensor *outputs[4];
    outputs[0] = BUILD(edit, "Select(Unsqueeze($0, [2]), $1, like($1, 0))", is_found, best);
    outputs[1] = BUILD(edit, "Select($0, $1, like($1, 0))", is_found, scores);
    outputs[2] = BUILD(edit, "f32(Divide($0, $1))", places, tf_dimension(edit, boxes, 2));
    outputs[3] = BUILD(edit, "ReduceSum(i32($0), [1])", is_found);
    edit_replace_outputs(edit, lower->node, TENSORS(outputs, MIN(lower->node->output_count, 4)));
}

#define SUPPRESSION(thresholds)                                                                    \
    "NonMaxSuppression(Unsqueeze($0, [0]), Unsqueeze($1, [0, 1]), $2, " thresholds                 \
    ", " SUPPRESSION_OPTIONS ")"

const Lowering tf_box_lowerings[] = {
    {"CropAndResize", NULL, "method extrapolation_value", lower_crop_and_resize, 4},
    {"NonMaxSuppression", SUPPRESSION("f32(iou_threshold), f32(-inf)"), "iou_threshold=0.5",
     lower_suppression, 3},
    {"NonMaxSuppressionV2", SUPPRESSION("$3, f32(-inf)"), "T_threshold", lower_suppression, 4},
    {"NonMaxSuppressionV3", SUPPRESSION("$3, $4"), "T_threshold", lower_suppression, 5},
    {"NonMaxSuppressionV4", SUPPRESSION("$3, $4"), "T_threshold pad_to_max_output_size",
     lower_suppression, 5},
    {"NonMaxSuppressionV5", SUPPRESSION("$3, $4, $5"), "pad_to_max_output_size", lower_suppression,
     6},
    {"CombinedNonMaxSuppression", NULL, "pad_per_class clip_boxes", lower_combined_suppression, 6},
    {0},
};
