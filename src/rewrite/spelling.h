/* Spells out a rule's pattern as one match took it: with its lets expanded, and with only the
 * alternatives that were chosen. */
#pragma once

#include "src/rewrite/match.h"

/* Where a part of the pattern stands in the text. Both are 0 if it was not printed. */
typedef struct Span {
    size_t start, end;
} Span;

/* Parts deeper than `depth` become "...", unless they lead to `marked`, which may be NULL. */
Span spelling_print(Text *text, const Match *match, const Pattern *pattern, int depth,
                    const Pattern *marked);
