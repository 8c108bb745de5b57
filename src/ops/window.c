#include "src/ops/window.h"

#include <inttypes.h>

enum {
    TILE_ELEMENTS = 1 << 17,
    SHORTEST_TILE = 192, /* below this, a matrix product spends its time on packing the weights */
    LARGEST_TILE_ELEMENTS = 1 << 22
};

static int64_t divide_up(int64_t a, int64_t b) {
    return (a + b - 1) / b;
}

Value window_export_attribute(const Node *node, const Attribute *attribute) {
    static const int64_t ones[WINDOW_AXES] = {1, 1, 1}, zeros[WINDOW_AXES] = {0};
    Value value = attribute->value;
    if (node_has_trait(node, OP_OPAQUE) || value.kind != VALUE_INTEGERS || value.integers.count > 0)
        return value;
    return value_integers((Integers){string_starts_with(attribute->name, "pads") ? zeros : ones,
                                     MIN(node_integers(node, "kernel").count, WINDOW_AXES)});
}

bool window_read_attribute(const Node *node, const char *name, int rank, int64_t fallback,
                           int64_t least, int64_t *values, Error *error) {
    Integers list = node_integers(node, name);
    if (list.count != 0 && list.count != (size_t)rank)
        return error_set(error, "%s has %zu entries, for %d spatial axes", name, list.count, rank);
    for (int i = 0; i < rank; i++) {
        values[i] = list.count ? list.items[i] : fallback;
        if (values[i] < least || values[i] > MAX_WINDOW)
            return error_set(error, "%s holds %" PRId64 ", not %" PRId64 " to %d", name, values[i],
                             least, MAX_WINDOW);
    }
    return true;
}

static bool pads_automatically(const Node *node, const char *modes) {
    return string_in_words(node_string(node, "auto_pad", "explicit"), modes);
}

static bool read_attributes(Window *window, const Node *node, int rank, const Dim *kernel,
                            Error *error) {
    int64_t strides[WINDOW_AXES], dilations[WINDOW_AXES];
    int64_t begins[WINDOW_AXES] = {0}, ends[WINDOW_AXES] = {0};
    const char *dilation_name = node_attribute(node, "rates") ? "rates" : "dilations";
    if (!window_read_attribute(node, "strides", rank, 1, 1, strides, error) ||
        !window_read_attribute(node, dilation_name, rank, 1, 1, dilations, error))
        return false;
    if (pads_automatically(node, "explicit notset") &&
        (!window_read_attribute(node, "pads_begin", rank, 0, -MAX_WINDOW, begins, error) ||
         !window_read_attribute(node, "pads_end", rank, 0, -MAX_WINDOW, ends, error)))
        return false;
    window->rank = rank;
    for (int i = 0; i < WINDOW_AXES; i++)
        window->axes[i] = (WindowAxis){1, 1, 1, 1, 1};
    for (int i = 0; i < rank; i++) {
        if (dim_is_number(kernel[i]) && (kernel[i] < 1 || kernel[i] > MAX_WINDOW))
            return error_set(error, "the kernel has a side of %" PRId64, kernel[i]);
        *window_axis(window, i) = (WindowAxis){DIM_UNKNOWN,  kernel[i], DIM_UNKNOWN, strides[i],
                                               dilations[i], begins[i], ends[i]};
    }
    return true;
}

static bool check_length(Dim length, Error *error) {
    return !dim_is_number(length) || length <= MAX_ELEMENTS / 4 ||
           error_set(error, "a spatial axis of length %" PRId64 " is too long", length);
}

/* How far the kernel reaches, with the gaps of its dilation. */
static Dim find_reach(Symbols *symbols, const WindowAxis *axis) {
    Dim gaps = dim_multiply(symbols, dim_subtract(symbols, axis->kernel, 1), axis->dilation);
    return dim_add(symbols, gaps, 1);
}

/* The length that all of the outputs read, pads included. */
static Dim find_covered(Symbols *symbols, const WindowAxis *axis) {
    Dim steps = dim_multiply(symbols, dim_subtract(symbols, axis->output, 1), axis->stride);
    return dim_add(symbols, steps, find_reach(symbols, axis));
}

static void share_pads(WindowAxis *axis, Dim total, bool more_at_end) {
    total = dim_is_number(total) ? MAX(total, 0) : 0;
    axis->pad_begin = more_at_end ? total / 2 : total - total / 2;
    axis->pad_end = total - axis->pad_begin;
}

static void slide_same(WindowAxis *axis, Symbols *symbols, bool more_at_end) {
    Dim rounded = dim_add(symbols, axis->image, axis->stride - 1);
    axis->output = dim_divide(symbols, rounded, axis->stride);
    share_pads(axis, dim_subtract(symbols, find_covered(symbols, axis), axis->image), more_at_end);
}

/* PyTorch drops a last window that would begin in the padding. */
static void drop_window_in_padding(WindowAxis *axis, Dim reach) {
    if (!dim_is_number(axis->output) || !dim_is_number(axis->image)) {
        if (axis->pad_end + axis->stride > reach)
            axis->output = DIM_UNKNOWN;
    } else if ((axis->output - 1) * axis->stride >= axis->image + axis->pad_begin) {
        axis->output--;
    }
}

static bool slide_padded(WindowAxis *axis, Symbols *symbols, const char *rounding, Error *error) {
    Dim padded = dim_add(symbols, axis->image, axis->pad_begin + axis->pad_end);
    Dim reach = find_reach(symbols, axis), room = dim_subtract(symbols, padded, reach);
    if (dim_is_number(room) && room < 0)
        return error_set(error,
                         "the kernel reaches over %" PRId64
                         " elements, but the padded image has %" PRId64,
                         reach, padded);
    int64_t extra = string_equal(rounding, "floor") ? axis->stride : 2 * axis->stride - 1;
    axis->output = dim_divide(symbols, dim_add(symbols, room, extra), axis->stride);
    if (string_equal(rounding, "ceil_torch"))
        drop_window_in_padding(axis, reach);
    return true;
}

bool window_slide(Window *window, const Node *node, Symbols *symbols, int rank, const Dim *image,
                  const Dim *kernel, Error *error) {
    if (!read_attributes(window, node, rank, kernel, error))
        return false;
    for (int i = 0; i < rank; i++) {
        WindowAxis *axis = window_axis(window, i);
        axis->image = image[i];
        if (!check_length(image[i], error))
            return false;
        if (pads_automatically(node, "same_upper same_lower"))
            slide_same(axis, symbols, pads_automatically(node, "same_upper"));
        else if (!slide_padded(axis, symbols, node_string(node, "rounding_type", "floor"), error))
            return false;
    }
    return true;
}

bool window_slide_back(Window *window, const Node *node, Symbols *symbols, int rank,
                       const Dim *output, const Dim *kernel, const Dim *image, Error *error) {
    int64_t extra[WINDOW_AXES];
    if (!read_attributes(window, node, rank, kernel, error) ||
        !window_read_attribute(node, "output_padding", rank, 0, 0, extra, error))
        return false;
    for (int i = 0; i < rank; i++) {
        WindowAxis *axis = window_axis(window, i);
        axis->output = output[i];
        Dim full = dim_add(symbols, find_covered(symbols, axis), extra[i]);
        if (!check_length(output[i], error) || !check_length(full, error))
            return false;
        axis->image =
            image ? image[i] : dim_subtract(symbols, full, axis->pad_begin + axis->pad_end);
        if (dim_is_number(axis->image) && axis->image < 0)
            return error_set(error, "the pads are larger than the output");
        /* The specification gives the two modes each other's meaning here. */
        if (image && pads_automatically(node, "same_upper same_lower"))
            share_pads(axis, dim_subtract(symbols, full, image[i]),
                       pads_automatically(node, "same_lower"));
    }
    return true;
}

Shape window_output_shape(const Window *window, Dim batch, Dim channels) {
    Shape shape = {window->rank + 2, {batch, channels}};
    for (int i = 0; i < window->rank; i++)
        shape.dims[2 + i] = window->axes[WINDOW_AXES - window->rank + i].output;
    return shape;
}

WindowSizes window_sizes(const Window *window) {
    WindowSizes sizes = {1, 1, 1};
    for (int i = 0; i < WINDOW_AXES; i++) {
        sizes.image *= window->axes[i].image;
        sizes.taps *= window->axes[i].kernel;
        sizes.outputs *= window->axes[i].output;
    }
    return sizes;
}

WindowSpan window_span(int64_t origin, int64_t step, int64_t count, int64_t length) {
    int64_t first = origin < 0 ? divide_up(-origin, step) : 0;
    int64_t end = origin < length ? MIN(count, divide_up(length - origin, step)) : 0;
    return (WindowSpan){first, MAX(first, end)};
}

int64_t window_tile_length(const Window *window, int64_t rows) {
    int64_t outputs = window_sizes(window).outputs;
    int64_t longest = MAX(TILE_ELEMENTS / rows, SHORTEST_TILE);
    longest = MIN(longest, MAX(LARGEST_TILE_ELEMENTS / rows, 1));
    return divide_up(outputs, MAX(outputs / longest, 1));
}

static void list_runs_of_tap(WindowTile *tile, const Window *window, int64_t tap) {
    const WindowAxis *deep = &window->axes[0], *down = &window->axes[1], *across = &window->axes[2];
    int64_t tap_row = tap / across->kernel;
    for (int64_t done = 0, count; done < tile->count; done += count) {
        int64_t row = (tile->first + done) / across->output;
        int64_t column = (tile->first + done) % across->output;
        count = MIN(across->output - column, tile->count - done);
        int64_t z = window_origin(deep, row / down->output, tap_row / down->kernel);
        int64_t y = window_origin(down, row % down->output, tap_row % down->kernel);
        int64_t x = window_origin(across, column, tap % across->kernel);
        WindowSpan span = window_span(x, across->stride, count, across->image);
        if (z < 0 || z >= deep->image || y < 0 || y >= down->image || span.first == span.end)
            continue;
        int64_t place = (z * down->image + y) * across->image + x + span.first * across->stride;
        LIST_PUSH(&tile->runs, (WindowRun){tap, done + span.first, place, span.end - span.first});
    }
}

WindowTile window_tile(const Window *window, int64_t first, int64_t length) {
    WindowSizes sizes = window_sizes(window);
    WindowTile tile = {.first = first,
                       .count = MIN(length, sizes.outputs - first),
                       .taps = sizes.taps,
                       .stride = window->axes[WINDOW_AXES - 1].stride};
    for (int64_t tap = 0; tap < sizes.taps; tap++)
        list_runs_of_tap(&tile, window, tap);
    return tile;
}

void window_tile_free(WindowTile *tile) {
    LIST_FREE(&tile->runs);
}

void window_gather(const WindowTile *tile, const float *image, float *columns, int64_t row_stride) {
    for (int64_t tap = 0; tap < tile->taps; tap++)
        memset(columns + tap * row_stride, 0, tile->count * sizeof(float));
    for (size_t i = 0; i < tile->runs.count; i++) {
        WindowRun run = tile->runs.items[i];
        float *out = columns + run.tap * row_stride + run.output;
        if (tile->stride == 1)
            memcpy(out, image + run.image, run.count * sizeof(float));
        else
            for (int64_t j = 0; j < run.count; j++)
                out[j] = image[run.image + j * tile->stride];
    }
}

void window_scatter(const WindowTile *tile, const float *columns, int64_t row_stride,
                    float *image) {
    for (size_t i = 0; i < tile->runs.count; i++) {
        WindowRun run = tile->runs.items[i];
        const float *in = columns + run.tap * row_stride + run.output;
        for (int64_t j = 0; j < run.count; j++)
            image[run.image + j * tile->stride] += in[j];
    }
}
