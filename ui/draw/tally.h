/* Counts by name, in two columns: ops before against after, or the rules of a pass. */
#pragma once

#include "src/inspect/session.h"
#include "ui/draw/listing.h"
#include "ui/draw/page.h"

typedef struct Count {
    const char *name; /* borrowed */
    size_t counts[SIDE_COUNT];
    Link first;
} Count;

/* All zeros is an empty one. */
typedef struct Tally {
    LIST(Count) entries;
    Map places;
    size_t totals[SIDE_COUNT];
} Tally;

void tally_count(Tally *tally, Side side, const char *name, Link link);
/* The ops at the current step, in bodies too; without Parameter, Const and Result. */
void tally_ops(Tally *tally, Side side, const Model *model);
/* The rewrites of a stage by rule, on the AFTER side. */
void tally_rules(Tally *tally, const Model *model, const Stage *stage);
/* The same, by the op at which each applied. */
void tally_roots(Tally *tally, const Model *model, const Stage *stage);
/* Those that vanish, then the others; largest first. Nothing may be counted afterwards. */
void tally_sort(Tally *tally);
void tally_free(Tally *tally);

/* A bar for each entry; two, if `headings` names the sides. */
void tally_add_bars(Page *page, const Tally *tally, const char *const *headings);
/* "+4 Multiply, -1 NormalizeL2". False if the sides are equal. */
bool tally_print_difference(Text *text, const Tally *tally);
