/* Colours and boxes. */
#include "passes/front/tf/common.h"

/* Hue, saturation and value, each between 0 and 1 and with a last axis of size one. */
typedef struct Colour {
    Tensor *hue, *saturation, *value;
} Colour;

static Tensor *take_channel(Edit *edit, Tensor *images, int channel) {
    return BUILD(edit, "Gather($0, i64([$1]), -1)", images, channel);
}

static Colour colour_from_rgb(Edit *edit, Tensor *images) {
    Tensor *red = take_channel(edit, images, 0), *green = take_channel(edit, images, 1);
    Tensor *blue = take_channel(edit, images, 2);
    Tensor *value = BUILD(edit, "ReduceMax($0, [-1], keep_dims=true)", images);
    Tensor *range = BUILD(edit, "Subtract($1, ReduceMin($0, [-1], keep_dims=true))", images, value);
    Tensor *sixths = BUILD(edit,
                           "Select(Equal($0, $3), Divide(Subtract($1, $2), $4), "
                           "Select(Equal($1, $3), Add(Divide(Subtract($2, $0), $4), 2), "
                           "Add(Divide(Subtract($0, $1), $4), 4)))",
                           red, green, blue, value, range);
    Tensor *hue = BUILD(edit, "Select(Greater($1, 0), FloorMod(Divide($0, 6), 1), like($0, 0))",
                        sixths, range);
    return (Colour){
        hue, BUILD(edit, "Select(Greater($1, 0), Divide($0, $1), like($0, 0))", range, value),
        value};
}

/* Each channel is a clipped triangle over the hue: upright for green and blue, inverted for red. */
static Tensor *colour_to_rgb(Edit *edit, Colour colour) {
    Tensor *pure = BUILD(edit,
                         "Clamp(Add(Multiply(Abs(Subtract(Multiply($0, 6), [3, 2, 4])), "
                         "[1, -1, -1]), [-1, 2, 2]), min=0, max=1)",
                         colour.hue);
    return BUILD(edit, "Multiply(Add(Multiply(Subtract($0, 1), $1), 1), $2)", pure,
                 colour.saturation, colour.value);
}

static void lower_rgb_to_hsv(Lower *lower) {
    Colour colour = colour_from_rgb(lower->edit, lower_input(lower, 0));
    lower_finish(lower, BUILD(lower->edit, "Concat($0, $1, $2, axis=-1)", colour.hue,
                              colour.saturation, colour.value));
}

static void lower_hsv_to_rgb(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *images = lower_input(lower, 0), *hue = take_channel(edit, images, 0);
    Tensor *saturation = take_channel(edit, images, 1);
    lower_finish(lower,
                 colour_to_rgb(edit, (Colour){hue, saturation, take_channel(edit, images, 2)}));
}

static void lower_adjust_hue(Lower *lower) {
    Colour colour = colour_from_rgb(lower->edit, lower_input(lower, 0));
    colour.hue = BUILD(lower->edit, "FloorMod(Add($0, ConvertLike($1, $0)), 1)", colour.hue,
                       lower_input(lower, 1));
    lower_finish(lower, colour_to_rgb(lower->edit, colour));
}

static void lower_adjust_saturation(Lower *lower) {
    Colour colour = colour_from_rgb(lower->edit, lower_input(lower, 0));
    colour.saturation = BUILD(lower->edit, "Clamp(Multiply($0, ConvertLike($1, $0)), min=0, max=1)",
                              colour.saturation, lower_input(lower, 1));
    lower_finish(lower, colour_to_rgb(lower->edit, colour));
}

static void lower_adjust_contrast(Lower *lower) {
    Tensor *mean = lower_build(lower, "ReduceMean($0, [-3, -2], keep_dims=true)");
    lower_finish(lower,
                 BUILD(lower->edit, "Add(Multiply(Subtract($0, $2), ConvertLike($1, $0)), $2)",
                       lower_input(lower, 0), lower_input(lower, 1), mean));
}

/* [boxes, count]: evenly spaced places between two sides of each box, from -1 to 1 in the image. */
static Tensor *spread_samples(Edit *edit, Tensor *boxes, int side, int64_t count) {
    Tensor *near = take_channel(edit, boxes, side), *far = take_channel(edit, boxes, side + 2);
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

#define SUPPRESSION(thresholds)                                                                    \
    "NonMaxSuppression(Unsqueeze($0, [0]), Unsqueeze($1, [0, 1]), $2, " thresholds                 \
    ", box_encoding=\"corner\", sort_result_descending=false, output_type=i32)"

const Lowering tf_image_lowerings[] = {
    {"RGBToHSV", NULL, NULL, lower_rgb_to_hsv, 1},
    {"HSVToRGB", NULL, NULL, lower_hsv_to_rgb, 1},
    {"AdjustHue", NULL, NULL, lower_adjust_hue, 2},
    {"AdjustSaturation", NULL, NULL, lower_adjust_saturation, 2},
    {"AdjustContrastv2", NULL, NULL, lower_adjust_contrast, 2},
    {"CropAndResize", NULL, "method extrapolation_value", lower_crop_and_resize, 4},
    {"NonMaxSuppression", SUPPRESSION("f32(iou_threshold), f32(-inf)"), "iou_threshold=0.5",
     lower_suppression, 3},
    {"NonMaxSuppressionV2", SUPPRESSION("$3, f32(-inf)"), "T_threshold", lower_suppression, 4},
    {"NonMaxSuppressionV3", SUPPRESSION("$3, $4"), "T_threshold", lower_suppression, 5},
    {"NonMaxSuppressionV4", SUPPRESSION("$3, $4"), "T_threshold pad_to_max_output_size",
     lower_suppression, 5},
    {"NonMaxSuppressionV5", SUPPRESSION("$3, $4, $5"), "pad_to_max_output_size", lower_suppression,
     6},
    {0},
};
