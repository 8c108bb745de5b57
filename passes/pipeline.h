/* The built-in passes, in the order in which they run. */
#pragma once

#include "src/rewrite/pass.h"

/* Ends with NULL. */
extern const Pass *const builtin_passes[];
