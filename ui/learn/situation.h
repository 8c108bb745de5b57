/* Where a student stands in the UI, as a lesson names it: "at fold-constants, on conv". */
#pragma once

#include "ui/tui/app.h"

typedef enum Aspect {
    ASPECT_AT,      /* a pass, "start" or "result" */
    ASPECT_REWRITE, /* its number within the pass */
    ASPECT_ON,      /* the selected node */
    ASPECT_OFF,     /* a pass that is switched off */
    ASPECT_SHOWING, /* what the main pane holds */
    ASPECT_VERIFIED,
    ASPECT_SOLVED,
    ASPECT_COUNT
} Aspect;

/* The word after each aspect's own; NULL where the aspect does not matter. */
typedef struct Situation {
    const char *words[ASPECT_COUNT];
} Situation;

/* The errors of these three give the cause only. */
bool situation_parse(Arena *arena, const char *source, Situation *situation, Error *error);
/* Fails unless situation_enter can bring it about. */
bool situation_require_start(const Situation *situation, Error *error);
/* Fails if it names a pass, a rewrite or a node that the session lacks. */
bool situation_check(const Situation *situation, const Session *session, Error *error);

bool situation_holds(const Situation *situation, App *app, bool is_solved);
/* Goes to its pass, rewrite, view and node, from the start of a session that has its pass off. */
void situation_enter(const Situation *situation, App *app);
