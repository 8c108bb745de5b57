/* Shapes, and the handling of axes and broadcasting that every op shares. */
#pragma once

#include "src/base/error.h"
#include "src/base/limits.h"
#include "src/graph/dim.h"

enum {
    RANK_UNKNOWN = -1
};

typedef struct Shape {
    int rank;
    Dim dims[MAX_RANK];
} Shape;

#define SHAPE_SCALAR ((Shape){.rank = 0})
#define SHAPE_UNKNOWN ((Shape){.rank = RANK_UNKNOWN})
#define SHAPE(...) ((Shape){sizeof((Dim[]){__VA_ARGS__}) / sizeof(Dim), {__VA_ARGS__}})

/* A set of axes: bit n stands for axis n. */
typedef uint32_t AxisSet;

/* Every dimension unknown. `rank` may be RANK_UNKNOWN. */
Shape shape_of_rank(int rank);
bool shape_is_static(const Shape *shape);
/* The number of elements, or -1 if the shape is not static or has more than MAX_ELEMENTS. */
int64_t shape_count(const Shape *shape);
/* The product of dimensions `first` up to, but without, `end`. */
Dim shape_product(Symbols *symbols, const Shape *shape, int first, int end);
/* Equal on every run; equal on no run. */
bool shape_same(const Shape *a, const Shape *b);
bool shape_conflict(const Shape *a, const Shape *b);
/* Of two shapes that must be equal, all that either says. */
Shape shape_merge(const Shape *a, const Shape *b);
/* What holds for a tensor that has either shape. */
Shape shape_generalise(const Shape *a, const Shape *b);
/* NumPy's broadcasting. False if the shapes do not fit. `out` may be one of the two. */
bool shape_broadcast(const Shape *a, const Shape *b, Shape *out);
/* Whether broadcasting `operand` against `shape` is sure to give `shape`. */
bool shape_absorbs(const Shape *shape, const Shape *operand);

/* Turns an axis that may count from the end into 0 .. rank - 1, or fails. */
bool axis_normalise(int64_t axis, int rank, int *out, Error *error);

/* The axes in rising order, and how many they are. */
int axes_list(AxisSet axes, int64_t list[MAX_RANK]);

/* "[batch,3,224]", or "[...]" if the rank is unknown. */
void shape_print(Text *text, const Symbols *symbols, const Shape *shape);

/* For messages: error_set(error, "%s", shape_label(symbols, &shape).text). */
typedef struct Label {
    char text[160];
} Label;

Label shape_label(const Symbols *symbols, const Shape *shape);
/* Cuts the text to fit, and frees it. */
Label label_from_text(Text *text);
