/* A value known before the model runs. It is immutable and lives in the model's arena. Its bytes
 * are in memory, in a mapped file, or not computed yet: then it is a recipe. */
#pragma once

#include "src/base/file.h"
#include "src/graph/array.h"

/* Results of up to this many elements are computed during inference; larger ones are recipes. */
enum {
    SMALL_ELEMENTS = 256
};

typedef struct Constant Constant;

/* Output `port` of `node`'s op and attributes, applied to `inputs`. */
typedef struct Recipe {
    const struct Node *node;
    int port;
    int cost;    /* evaluations that computing it takes, those of its inputs included */
    size_t work; /* elements that those evaluations read and write */
    const Constant **inputs;
} Recipe;

struct Constant {
    ElementType type;
    Shape shape;
    size_t count;
    size_t stored;          /* elements in `bytes`; if fewer than `count`, the last one repeats */
    const void *bytes;      /* perhaps unaligned; NULL for a recipe, or if the weights are absent */
    const MappedFile *file; /* if `bytes` point into one */
    const Recipe *recipe;
};

/* `shape` must have a shape_count. The view borrows `bytes`; `file` may be NULL. */
NEVER_NULL Constant *constant_view(Arena *arena, ElementType type, const Shape *shape,
                                   const void *bytes, const MappedFile *file);
NEVER_NULL Constant *constant_from_array(Arena *arena, const Array *array);
NEVER_NULL Constant *constant_from_integers(Arena *arena, ElementType type, const Shape *shape,
                                            const int64_t *integers);
NEVER_NULL Constant *constant_from_reals(Arena *arena, ElementType type, const Shape *shape,
                                         const double *reals);

size_t constant_size(const Constant *constant);
/* The one way to all of a constant's elements: aligns them and computes recipes. Free the array
 * afterwards. Several threads may call it at once. */
bool constant_load(const Constant *constant, Array *out, Error *error);

/* op_evaluate, on one constant for each input. */
bool constants_evaluate(const struct Node *node, const Constant *const *constants, Array *outputs,
                        Error *error);

/* Single elements, of a constant that has `bytes`. */
double constant_real(const Constant *constant, size_t index);
int64_t constant_integer(const Constant *constant, size_t index);
/* Whether it is small and at hand, so that a guard may look at all of it. NULL is not. */
bool constant_is_small(const Constant *constant);
/* Whether it is small, not empty, and has one value throughout. */
bool constant_is_uniform(const Constant *constant, double *value);
/* Small ones by their bytes, large ones by where their bytes come from. */
bool constant_same(const Constant *a, const Constant *b);

/* "0.5" or "[1,2,3]", flat; past `limit` elements, or for a recipe, type and shape instead. */
void constant_print(Text *text, const Constant *constant, size_t limit);
