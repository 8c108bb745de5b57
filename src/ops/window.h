/* The geometry of a kernel that slides over an image, which convolutions and pools share. */
#pragma once

#include "src/graph/graph.h"

enum {
    WINDOW_AXES = 3,
    MAX_WINDOW = 1 << 24 /* of a kernel's side, a stride, a dilation or a pad */
};

typedef struct WindowAxis {
    Dim image, kernel, output;
    int64_t stride, dilation, pad_begin, pad_end;
} WindowAxis;

/* The image's `rank` spatial axes are the last of `axes`; those before have length 1. */
typedef struct Window {
    int rank;
    WindowAxis axes[WINDOW_AXES];
} Window;

static inline WindowAxis *window_axis(Window *window, int spatial_axis) {
    return &window->axes[WINDOW_AXES - window->rank + spatial_axis];
}

/* An empty list means ones for strides and dilations, and zeros for pads. */
// clang-format off
#define WINDOW_STEP_ATTRIBUTES(ones, zeros)                                                        \
    {"strides", VALUE_INTEGERS, ones}, {"dilations", VALUE_INTEGERS, ones},                        \
    {"pads_begin", VALUE_INTEGERS, zeros}, {"pads_end", VALUE_INTEGERS, zeros}
#define WINDOW_ATTRIBUTES WINDOW_STEP_ATTRIBUTES("", ""),                                          \
    {"auto_pad", VALUE_STRING, "explicit", "explicit|same_upper|same_lower|valid|notset"}
// clang-format on

/* The value to export for an attribute of any node. The runtime's pools take no empty list, so
 * theirs are spelled out. */
Value window_export_attribute(const Node *node, const Attribute *attribute);

/* Reads a list attribute with one entry for each spatial axis. */
bool window_read_attribute(const Node *node, const char *name, int rank, int64_t fallback,
                           int64_t least, int64_t *values, Error *error);
/* Reads the node's attributes, and finds the pads and the output's size. */
bool window_slide(Window *window, const Node *node, Symbols *symbols, int rank, const Dim *image,
                  const Dim *kernel, Error *error);
/* For a transposed convolution: finds the image that gives `output`. `image` may be NULL. */
bool window_slide_back(Window *window, const Node *node, Symbols *symbols, int rank,
                       const Dim *output, const Dim *kernel, const Dim *image, Error *error);
/* [batch, channels, the window's outputs...] */
Shape window_output_shape(const Window *window, Dim batch, Dim channels);

/* The rest is for kernels, where every size is a number. */
typedef struct WindowSizes {
    int64_t image, taps, outputs;
} WindowSizes;

WindowSizes window_sizes(const Window *window);

/* Where in the image an output position reads for one element of the kernel. */
static inline int64_t window_origin(const WindowAxis *axis, int64_t output, int64_t tap) {
    return output * axis->stride + tap * axis->dilation - axis->pad_begin;
}

/* Output positions next to one another, whose kernel element `tap` lies inside the image. */
typedef struct WindowRun {
    int64_t tap;
    int64_t output; /* counted from the tile's first */
    int64_t image, count;
} WindowRun;

/* What `count` output positions in a row read. The same runs serve every channel. */
typedef struct WindowTile {
    LIST(WindowRun) runs;
    int64_t first, count, taps, stride;
} WindowTile;

/* How many positions to put in a tile, so that `rows` of them fit in the cache. */
int64_t window_tile_length(const Window *window, int64_t rows);
WindowTile window_tile(const Window *window, int64_t first, int64_t length);
void window_tile_free(WindowTile *tile);
/* Between one channel of the image and columns[tap][position], whose rows are `row_stride` apart.
 * Gathering writes zeros for the pads, and scattering adds to the image. */
void window_gather(const WindowTile *tile, const float *image, float *columns, int64_t row_stride);
void window_scatter(const WindowTile *tile, const float *columns, int64_t row_stride, float *image);

/* The steps i in 0 .. count - 1 for which origin + i * step lies in 0 .. length - 1. */
typedef struct WindowSpan {
    int64_t first, end;
} WindowSpan;

WindowSpan window_span(int64_t origin, int64_t step, int64_t count, int64_t length);
