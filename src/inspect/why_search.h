/* What the parts of `why` share: the walk along the history, and the misses found on it. */
#pragma once

#include "src/inspect/why.h"
#include "src/rewrite/match.h"

typedef struct Inquiry {
    Session *session;
    WhyReport *report;
    Arena *arena;       /* the report's */
    int pass;           /* the stage asked about, or -1 */
    const Node *target; /* the file's node that is asked about, or NULL */
    bool is_dumps;      /* the history is OpenVINO's, and graphstep's passes did not run */
    const Progress *progress;
    Error *error;
    size_t visited;
    MissList misses;
} Inquiry;

/* Whether the stage's rules are among those asked about. */
bool inquiry_covers(const Inquiry *inquiry, int stage);
/* The step at which a stage has done all that it does. */
size_t inquiry_step_of(const Inquiry *inquiry, int stage);
/* Counts a node as looked at. False if the user has cancelled. */
bool inquiry_continue(Inquiry *inquiry);
/* Whether the match has to do with the node asked about, if one is. */
bool inquiry_concerns(const Inquiry *inquiry, const Match *match);
/* Whether a later pass made something else of the site, so that nothing is left to mend. */
bool inquiry_finds_taken(const Inquiry *inquiry, const Match *match);

/* Adds the sites at which a stage's rules nearly match. The history must be at its step. */
bool why_find_near_matches(Inquiry *inquiry, int stage, int allowed_flaws);
/* Adds the sites at which a pattern was whole at some step, and its pass did not take it. */
bool why_find_whole_matches(Inquiry *inquiry);
