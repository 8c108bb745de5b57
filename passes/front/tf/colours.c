/* Colour spaces, and adjustments of colour. */
#include "passes/front/tf/common.h"

/* Hue, saturation and value, each between 0 and 1 and with a last axis of size one. */
typedef struct Colour {
    Tensor *hue, *saturation, *value;
} Colour;

static Colour colour_from_rgb(Edit *edit, Tensor *images) {
    Tensor *red = tf_take_column(edit, images, 0), *green = tf_take_column(edit, images, 1);
    Tensor *blue = tf_take_column(edit, images, 2);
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
    Tensor *images = lower_input(lower, 0), *hue = tf_take_column(edit, images, 0);
    Tensor *saturation = tf_take_column(edit, images, 1);
    lower_finish(lower,
                 colour_to_rgb(edit, (Colour){hue, saturation, tf_take_column(edit, images, 2)}));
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

const Lowering tf_colour_lowerings[] = {
    {"RGBToHSV", NULL, NULL, lower_rgb_to_hsv, 1},
    {"HSVToRGB", NULL, NULL, lower_hsv_to_rgb, 1},
    {"AdjustHue", NULL, NULL, lower_adjust_hue, 2},
    {"AdjustSaturation", NULL, NULL, lower_adjust_saturation, 2},
    {"AdjustContrastv2", NULL, NULL, lower_adjust_contrast, 2},
    {0},
};
