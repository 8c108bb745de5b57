/* Strided iteration over several arrays at once, and its division among the cores. All offsets and
 * strides count elements. */
#pragma once

#include "src/graph/array.h"

enum {
    WALK_OPERANDS = 4,
    WALK_AXES = 2 * MAX_RANK + 1,
};

typedef struct Strides {
    int64_t of[MAX_RANK];
} Strides;

Strides strides_dense(const Shape *shape);
/* For reading an array of `shape` as if it were broadcast to `rank` axes. */
Strides strides_broadcast(const Shape *shape, int rank);

/* A static shape seen as three axes: those before `first`, those up to `end`, and the rest. */
typedef struct Sections {
    int64_t outer, middle, inner;
} Sections;

Sections shape_sections(const Shape *shape, int first, int end);

/* One number for each operand. */
typedef struct Offsets {
    int64_t of[WALK_OPERANDS];
} Offsets;

#define OFFSETS(...) ((Offsets){{__VA_ARGS__}})

/* All zeros is a walk over one element. */
typedef struct Walk {
    Offsets start;
    bool is_empty;
    int rank;
    int64_t sizes[WALK_AXES];
    Offsets strides[WALK_AXES];
} Walk;

/* Adds an axis inside those so far, merging the two where every operand allows it. */
void walk_add_axis(Walk *walk, int64_t size, Offsets strides);
int64_t walk_count(const Walk *walk);
/* Where the operands are at the walk's element `index`. */
Offsets walk_locate(const Walk *walk, int64_t index);

/* A run of elements along the innermost axis. */
typedef struct Row {
    int64_t count;
    Offsets at, step;
} Row;

typedef void RowVisitor(void *context, const Row *row);

/* Elements `first` up to `end`, in order. */
void walk_range(const Walk *walk, int64_t first, int64_t end, RowVisitor *visit, void *context);
/* All elements, on all cores if they are many. `written` is the type that the visitor stores. */
void walk_rows(const Walk *walk, ElementType written, RowVisitor *visit, void *context);

/* Covers 0 up to `count` with calls of `job`: on all cores, if that is worth it when one item
 * costs as much as `cost` elements. */
void parallel_ranges(int64_t count, int64_t cost,
                     void (*job)(void *context, int64_t first, int64_t end), void *context);
