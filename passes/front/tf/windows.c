/* Ops that slide a window over images or volumes: convolutions, pooling and patches. */
#include "passes/front/tf/common.h"

enum {
    MAX_SPATIAL = 3,
    MAX_WINDOW_NUMBER = 1 << 24, /* for sizes, strides and pads, so that their products fit */
};

typedef struct Window {
    Lower *lower;
    int spatial, rank;
    int first_spatial; /* in the node's data_format */
    const char *auto_pad;
    int64_t strides[MAX_SPATIAL], dilations[MAX_SPATIAL];
    int64_t pads_begin[MAX_SPATIAL], pads_end[MAX_SPATIAL];
} Window;

#define SPATIAL(window, values) INTEGERS(values, (window)->spatial)
#define GEOMETRY "strides=$2, dilations=$3, pads_begin=$4, pads_end=$5, auto_pad=$6"

/* TensorFlow lists `per_axis` numbers for every axis; IR has those of the spatial axes only, and
 * takes `neutral` for the others. This picks number `side` of each. An empty list is neutral. */
static void pick_spatial(const Window *window, const char *name, Integers list, int per_axis,
                         int side, int64_t neutral, int64_t *out) {
    Edit *edit = window->lower->edit;
    bool is_whole = list.count == (size_t)window->rank * (size_t)per_axis;
    if (!is_whole && list.count > 0)
        edit_fail(edit, "%s has %zu numbers, not %d", name, list.count, window->rank * per_axis);
    for (int axis = 0; axis < window->rank; axis++) {
        int64_t number = is_whole ? list.items[axis * per_axis + side] : neutral;
        int place = axis - window->first_spatial;
        if (number < neutral || number > MAX_WINDOW_NUMBER)
            edit_fail(edit, "%s holds %lld, which is out of range", name, (long long)number);
        else if (place >= 0 && place < window->spatial)
            out[place] = number;
        else if (number != neutral)
            edit_fail(edit, "%s on the batch or the channels is not supported", name);
    }
}

/* From an attribute, or, where the op has none of that name, from an input if it has that. */
static void read_sizes(const Window *window, const char *name, int port, int64_t *out) {
    Lower *lower = window->lower;
    Integers list = node_integers(lower->node, name);
    int64_t given[MAX_RANK];
    int count;
    if (port && lower_input(lower, port) && lower_integers(lower, port, given, MAX_RANK, &count))
        list = INTEGERS(given, count);
    pick_spatial(window, name, list, 1, 0, 1, out);
}

static Window read_window(Lower *lower) {
    const Node *node = lower->node;
    int spatial = strstr(node->op->name, "3D") ? 3 : 2;
    Window window = {lower, spatial, spatial + 2, tf_is_channels_last(lower) ? 1 : 2};
    const char *padding = node_string(node, "padding", "absent");
    if (!string_in_words(padding, "SAME VALID EXPLICIT"))
        edit_fail(lower->edit, "the padding is %s, not SAME, VALID or EXPLICIT", padding);
    window.auto_pad = string_equal(padding, "SAME") ? "same_upper" : "explicit";
    read_sizes(&window, "strides", node_is(node, "tf.MaxPoolV2") ? 2 : 0, window.strides);
    read_sizes(&window, "dilations", 0, window.dilations);
    Integers pads = node_integers(node, "explicit_paddings");
    pick_spatial(&window, "explicit_paddings", pads, 2, 0, 0, window.pads_begin);
    pick_spatial(&window, "explicit_paddings", pads, 2, 1, 0, window.pads_end);
    return window;
}

/* `source` has the data in NCHW as $0, `operand` as $1, GEOMETRY, and `extra` as $7. */
static Tensor *build_window(const Window *window, const char *source, Tensor *data, Value operand,
                            Value extra) {
    Lower *lower = window->lower;
    return BUILD(lower->edit, source, tf_to_channels_first(lower, data, window->rank), operand,
                 SPATIAL(window, window->strides), SPATIAL(window, window->dilations),
                 SPATIAL(window, window->pads_begin), SPATIAL(window, window->pads_end),
                 window->auto_pad, extra);
}

static void finish_window(const Window *window, Tensor *result) {
    lower_finish(window->lower, tf_from_channels_first(window->lower, result, window->rank));
}

static Dim dimension_at(const Tensor *tensor, int rank, int axis) {
    return tensor->shape.rank == rank ? tensor->shape.dims[axis] : DIM_UNKNOWN;
}

static Dim count_channels(const Window *window, const Tensor *data) {
    return dimension_at(data, window->rank, window->first_spatial == 1 ? window->rank - 1 : 1);
}

/* From [spatial..., in, out] to [out, in, spatial...]. */
static Tensor *transpose_filter(const Window *window) {
    int64_t order[] = {window->rank - 1, window->rank - 2, 0, 1, 2};
    return BUILD(window->lower->edit, "Transpose($0, $1)", lower_input(window->lower, 1),
                 INTEGERS(order, window->rank));
}

/* A filter with fewer input channels than the data means groups. */
static void lower_convolution(Lower *lower) {
    Window window = read_window(lower);
    Tensor *x = lower_input(lower, 0), *filter = transpose_filter(&window);
    Dim channels = count_channels(&window, x), per_group = dimension_at(filter, window.rank, 1);
    const char *source = "Convolution($0, $1, " GEOMETRY ")";
    if (dim_conflict(channels, per_group) && per_group > 0 && channels % per_group == 0) {
        filter = BUILD(lower->edit, "Reshape($0, Concat([$1, -1], $2, axis=0))", filter,
                       channels / per_group, lower_dimensions(lower->edit, filter, 1, window.rank));
        source = "GroupConvolution($0, $1, " GEOMETRY ")";
    }
    finish_window(&window, build_window(&window, source, x, VALUE(filter), BUILD_NONE));
}

static void lower_depthwise(Lower *lower) {
    Window window = read_window(lower);
    Tensor *filter = lower_build(lower, "Unsqueeze(Transpose($1, [2, 3, 0, 1]), [2])");
    finish_window(&window, build_window(&window, "GroupConvolution($0, $1, " GEOMETRY ")",
                                        lower_input(lower, 0), VALUE(filter), BUILD_NONE));
}

/* Input 0 of a transposed convolution gives the result's whole shape, or its spatial part. */
static int first_spatial_size(const Window *window) {
    bool is_spatial_only = shape_count(&lower_input(window->lower, 0)->shape) == window->spatial;
    return is_spatial_only ? 0 : window->first_spatial;
}

/* Unpadded, a transposed convolution gives (size - 1) * stride + reach. `surplus` is how far that
 * exceeds the wanted size, which is often a number where the sizes are not. */
static bool find_surplus(const Window *window, int64_t *surplus) {
    Lower *lower = window->lower;
    Symbols *symbols = lower->edit->model->symbols;
    Dim wanted[MAX_RANK];
    int first = first_spatial_size(window);
    if (tensor_dims(lower_input(lower, 0), wanted, MAX_RANK) < first + window->spatial)
        return false;
    for (int i = 0; i < window->spatial; i++) {
        Dim size = dimension_at(lower_input(lower, 2), window->rank, window->first_spatial + i);
        Dim kernel = dimension_at(lower_input(lower, 1), window->rank, i);
        Dim steps = dim_multiply(symbols, dim_add(symbols, size, -1), window->strides[i]);
        Dim reach = dim_multiply(symbols, dim_add(symbols, kernel, -1), window->dilations[i]);
        Dim full = dim_add(symbols, dim_add(symbols, steps, reach), 1);
        surplus[i] = dim_subtract(symbols, full, wanted[first + i]);
        if (!dim_is_number(surplus[i]) || surplus[i] < -MAX_WINDOW_NUMBER ||
            surplus[i] > MAX_WINDOW_NUMBER)
            return false;
    }
    return true;
}

#define TRANSPOSED "ConvolutionBackpropData($0, $1, " GEOMETRY ", output_padding=$7)"

static Tensor *build_padded_transposed(Window *window, const int64_t *surplus, bool is_same) {
    int64_t missing[MAX_SPATIAL];
    for (int i = 0; i < window->spatial; i++) {
        if (is_same)
            window->pads_begin[i] = MAX(surplus[i], 0) / 2;
        window->pads_end[i] = MAX(surplus[i] - window->pads_begin[i], 0);
        missing[i] = MAX(window->pads_begin[i] - surplus[i], 0);
    }
    return build_window(window, TRANSPOSED, lower_input(window->lower, 2),
                        VALUE(transpose_filter(window)), VALUE(SPATIAL(window, missing)));
}

/* The pads depend on the sizes, so it makes the largest result that can be meant, and crops it. */
static Tensor *build_cropped_transposed(Window *window, bool is_same) {
    Lower *lower = window->lower;
    Edit *edit = lower->edit;
    int64_t spare[MAX_SPATIAL], ones[] = {1, 1, 1}, axes[] = {2, 3, 4};
    Tensor *begin = BUILD(edit, "i64($0)", SPATIAL(window, window->pads_begin));
    for (int i = 0; i < window->spatial; i++) {
        spare[i] = window->strides[i] - 1;
        window->pads_begin[i] = window->pads_end[i] = 0;
    }
    Tensor *full = build_window(window, TRANSPOSED, lower_input(lower, 2),
                                VALUE(transpose_filter(window)), VALUE(SPATIAL(window, spare)));
    int first = first_spatial_size(window);
    Tensor *wanted = BUILD(edit, "Slice($0, [$1], [$2], [1])", tf_indices(lower, 0), first,
                           first + window->spatial);
    if (is_same)
        begin =
            BUILD(edit, "Divide(Maximum(Subtract(Subtract($0, $1), $2), 0), 2)",
                  lower_dimensions(edit, full, 2, window->rank), SPATIAL(window, spare), wanted);
    return BUILD(edit, "Slice($0, $1, Add($1, $2), $3, $4)", full, begin, wanted,
                 SPATIAL(window, ones), SPATIAL(window, axes));
}

static void lower_transposed_convolution(Lower *lower) {
    Window window = read_window(lower);
    bool is_same = string_equal(window.auto_pad, "same_upper");
    window.auto_pad = "explicit";
    int64_t surplus[MAX_SPATIAL];
    if (lower->edit->failed)
        return;
    Tensor *result = find_surplus(&window, surplus)
                         ? build_padded_transposed(&window, surplus, is_same)
                         : build_cropped_transposed(&window, is_same);
    Dim wanted[MAX_RANK];
    if (tensor_dims(lower_input(lower, 0), wanted, MAX_RANK) == window.rank &&
        dim_conflict(wanted[window.first_spatial == 1 ? window.rank - 1 : 1],
                     dimension_at(result, window.rank, 1)))
        edit_fail(lower->edit, "a transposed convolution in groups is not supported");
    finish_window(&window, result);
}

static Tensor *build_pooling(const Window *window) {
    int64_t kernel[MAX_SPATIAL] = {0};
    read_sizes(window, "ksize", 1, kernel);
    return build_window(window, window->lower->row->expression, lower_input(window->lower, 0),
                        VALUE(SPATIAL(window, kernel)), BUILD_NONE);
}

static void lower_pooling(Lower *lower) {
    Window window = read_window(lower);
    finish_window(&window, build_pooling(&window));
}

/* IR gives a maximum's place in its channel, and TensorFlow its place in the NHWC image or batch.
 */
static void lower_pooling_with_places(Lower *lower) {
    Edit *edit = lower->edit;
    Window window = read_window(lower);
    Tensor *x = lower_input(lower, 0), *maxima = build_pooling(&window);
    if (edit->failed)
        return;
    Tensor *channels = tf_dimension(edit, x, 3), *channel = tf_count_to(edit, channels);
    Tensor *places = tf_from_channels_first(lower, maxima->producer->outputs[1], 4);
    places = BUILD(edit, "Add(Multiply($0, $1), $2)", places, channels, channel);
    if (node_flag(lower->node, "include_batch_in_index")) {
        Tensor *image = tf_append_axes(edit, tf_count_to(edit, tf_dimension(edit, x, 0)), 3);
        places = BUILD(edit, "Add($0, Multiply($1, ReduceProd($2, [0])))", places, image,
                       lower_dimensions(edit, x, 1, 4));
    }
    places = lower_convert(edit, places, tf_type_or(lower->node, "Targmax", TYPE_I64));
    Tensor *outputs[] = {tf_from_channels_first(lower, maxima, 4), places};
    edit_replace_outputs(edit, lower->node, TENSORS(outputs, MIN(lower->node->output_count, 2)));
}

static void lower_patches(Lower *lower) {
    Window window = read_window(lower);
    int64_t sizes[MAX_SPATIAL] = {0};
    read_sizes(&window, "ksizes", 0, sizes);
    read_sizes(&window, "rates", 0, window.dilations);
    if (string_equal(window.auto_pad, "explicit"))
        window.auto_pad = "valid";
    finish_window(
        &window,
        build_window(&window,
                     "ExtractImagePatches($0, sizes=$1, strides=$2, rates=$3, auto_pad=$6)",
                     lower_input(lower, 0), VALUE(SPATIAL(&window, sizes)), BUILD_NONE));
}

#define WINDOW "strides padding explicit_paddings data_format "
#define CONVOLUTION WINDOW "dilations use_cudnn_on_gpu"
#define MAX_POOL "MaxPool($0, kernel=$1, " GEOMETRY ")"
#define AVERAGE_POOL "AvgPool($0, kernel=$1, " GEOMETRY ", `exclude-pad`=true)"

const Lowering tf_window_lowerings[] = {
    {"Conv2D", NULL, CONVOLUTION, lower_convolution, 2},
    {"Conv3D", NULL, CONVOLUTION, lower_convolution, 2},
    {"DepthwiseConv2dNative", NULL, CONVOLUTION, lower_depthwise, 2},
    {"Conv2DBackpropInput", NULL, CONVOLUTION, lower_transposed_convolution, 3},
    {"Conv3DBackpropInputV2", NULL, CONVOLUTION, lower_transposed_convolution, 3},
    {"MaxPool", MAX_POOL, WINDOW "ksize", lower_pooling, 1},
    {"MaxPoolV2", MAX_POOL, WINDOW, lower_pooling, 3},
    {"MaxPool3D", MAX_POOL, WINDOW "ksize", lower_pooling, 1},
    {"MaxPoolWithArgmax", "MaxPool($0, kernel=$1, " GEOMETRY ", axis=2)",
     WINDOW "ksize Targmax include_batch_in_index", lower_pooling_with_places, 1},
    {"AvgPool", AVERAGE_POOL, WINDOW "ksize", lower_pooling, 1},
    {"AvgPool3D", AVERAGE_POOL, WINDOW "ksize", lower_pooling, 1},
    {"ExtractImagePatches", NULL, "strides padding ksizes rates", lower_patches, 1},
    {0},
};
