/* Reasoning about sizes that may be symbols. An answer holds on every run, or is DIM_UNKNOWN. */
#pragma once

#include "src/graph/dim.h"

bool dim_never_exceeds(Symbols *symbols, Dim a, Dim b);
Dim dim_minimum(Symbols *symbols, Dim a, Dim b);
Dim dim_maximum(Symbols *symbols, Dim a, Dim b);
/* How many steps of that size, whatever its sign, start within `span`. The step is a number. */
Dim dim_count_steps(Symbols *symbols, Dim span, int64_t step);
