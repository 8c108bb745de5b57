/* The ops for which a box of the output needs only a box of each input. */
#pragma once

#include "src/graph/constant.h"

typedef struct Box {
    Shape size;
    int64_t start[MAX_RANK];
} Box;

/* How a box of a recipe's output comes from boxes of its inputs. */
typedef struct Cropping {
    const char *op; /* NULL for the element-wise ones */
    /* The output's shape, before any reshaping. False if this use of the op cannot be cropped. */
    bool (*find_shape)(const Recipe *recipe, Shape *shape);
    /* The box of one input. False for an input that is needed whole. */
    bool (*find_box)(const Recipe *recipe, int port, const Box *output, Box *input);
    bool only_crops; /* the box of input 0 is the result */
} Cropping;

/* For a constant with a recipe. NULL if its op has none; otherwise `shape` gets that of the op's
 * output. */
const Cropping *cropping_find(const Constant *constant, Shape *shape);
