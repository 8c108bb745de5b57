/* Why a fusion did not fire: the misses of a session, folded by cause and ranked. */
#pragma once

#include "src/inspect/session.h"

typedef struct WhyQuery {
    const char *pass; /* NULL for every fusion */
    const char *node; /* NULL for the whole model; a name at any step */
} WhyQuery;

/* One cause, with every site at which it stops one pass. */
typedef struct WhyEntry {
    Miss miss; /* at the first site */
    Node **sites;
    size_t site_count;
    const char *trial; /* a sentence on what forcing the rewrite does, once why_try has run */
    bool is_measured;
    double trial_error; /* the largest absolute one, if it is */
} WhyEntry;

/* The sites of one of graphstep's passes that OpenVINO fused, as its dumps show. */
typedef struct ForeignFusions {
    size_t count, first_step;
} ForeignFusions;

typedef struct WhyReport {
    Arena arena;
    LIST(WhyEntry) entries;  /* best first */
    size_t *missed;          /* sites, for each stage of the pipeline */
    ForeignFusions *foreign; /* likewise */
    size_t fusing_step;      /* the rewrite that fused the node asked about, or 0 */
    bool is_of_dumps;        /* the history is OpenVINO's, and only the rules are graphstep's */
} WhyReport;

/* Leaves the history where it was. Free the report either way. */
bool why_explain(Session *session, WhyQuery query, const Progress *progress, WhyReport *report,
                 Error *error);
/* Applies the entry's rewrite despite its defect, on a fork of the history, and sets `trial`. */
bool why_try(Session *session, WhyReport *report, WhyEntry *entry, const Progress *progress,
             Error *error);
void why_free(WhyReport *report);
/* The stage's rewrites; on dumps, the sites of its rules that OpenVINO fused. */
size_t why_count_fired(const Session *session, const WhyReport *report, int stage);

/* The entry as `graphstep why` prints it: several lines, with names made printable. */
void why_print_entry(Text *text, const Session *session, const WhyReport *report,
                     const WhyEntry *entry);
/* Its first line alone. */
void why_print_heading(Text *text, const Session *session, const Miss *miss);
/* "11 of 12 fused", "all 12 fused", or "nothing like it in this model". */
void why_print_count(Text *text, const Session *session, const WhyReport *report, int index);
