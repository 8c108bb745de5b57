/* Spells any bytes as a text graph of one op on small constants. Mutating text seldom gets past an
 * op's inference; mutating these bytes reaches its kernel. */
#pragma once

#include "src/base/text.h"

void one_op_write_graph(Text *graph, const uint8_t *bytes, size_t size);
