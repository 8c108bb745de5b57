/* A constant's elements, a tile at a time, so that a folded weight goes from the file through its
 * recipe to the output while it is in the cache. Computing it whole would spend most of the time
 * on faults for fresh memory. A tile of a recipe needs only a box of each input, where the op is
 * element-wise or moves boxes; any other recipe is one tile. */
#pragma once

#include "src/graph/constant.h"

/* The work on a constant may be divided at multiples of this number of elements. */
size_t tiles_grain(const Constant *constant);
/* Loads the tile that starts at element `first` and stops at `end` or before; its count tells
 * where. Free the array afterwards. Several threads may call it at once. */
bool tiles_load(const Constant *constant, size_t first, size_t end, Array *tile, Error *error);
/* Gives back the memory that reading a constant, or computing it, took in mapped files. */
void tiles_release(const Constant *constant);
