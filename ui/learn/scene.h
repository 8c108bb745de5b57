/* What a page of a lesson runs: a text graph, and perhaps rules. It borrows its strings. */
#pragma once

#include "src/inspect/session.h"

typedef struct Scene {
    const char *path; /* the lesson's, which errors name */
    const char *model;
    const char *rules; /* may be NULL */
} Scene;

/* Runs the built-in pipeline, without the passes in `disable`, which may be NULL. */
Session *scene_open(const Scene *scene, const char *disable, Error *error);
/* NULL if the session has no such pass; the error offers the nearest name. */
const Stage *scene_find_stage(const Session *session, const char *pass, Error *error);

/* For an error of scene_open: whether it starts with "path:line:". */
bool scene_error_has_line(const Scene *scene, const Error *error);

/* Both count from 1, and are 0 if the error gives none. */
typedef struct TextPosition {
    int line, column;
} TextPosition;

/* Leaves only the cause in such an error, for a student, who sees no file. */
TextPosition scene_strip_error(const Scene *scene, Error *error);
