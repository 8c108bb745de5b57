/* A model, opened and run through a pipeline as the user set it up. The UI and every command are
 * views of one. Another set-up is another session: it costs no more than the first did. */
#pragma once

#include "src/rewrite/pipeline.h"

typedef LIST(const char *) StringList;

/* Each field is an option of the command line, in its spelling. NULL or empty if not given. */
typedef struct Setup {
    const char *path;
    const char *source;    /* a text graph to read in place of the file at `path` */
    const char *input;     /* --input 'x[1,3,224,224],mask[1,?]' */
    const char *output;    /* --output a,b */
    const char *signature; /* --signature, of a SavedModel */
    const char *disable;   /* --disable P,Q */
    const char *stop_after;
    const char *move;        /* --move 'P:before:Q,R:after:S' */
    StringList rule_files;   /* --rules */
    const char *rule_source; /* rules to add that are in no file */
    bool check;              /* --check: the consistency check after every pass */
    bool skip_passes;        /* read only */

    const Pass *const *passes; /* ends with NULL */
} Setup;

typedef struct Session {
    Arena arena;
    Setup setup; /* a copy that owns its strings */
    Model *model;
    Pipeline *pipeline;
} Session;

/* Leaves the model at its last step. NULL on failure; the error names the file. */
Session *session_open(const Setup *setup, const Progress *progress, Error *error);
void session_free(Session *session);
/* The pipeline alone, as `setup` arranges it. */
Pipeline *setup_create_pipeline(const Setup *setup, Error *error);
/* The model's path and options, quoted for a shell. */
void setup_print_arguments(Text *text, const Setup *setup);

/* The stage whose rewrite leads to `step`, which is at least 1. */
const Stage *session_stage_at(const Session *session, size_t step);
/* The first step without framework ops. False if the last step has some too. */
bool session_first_lowered_step(const Session *session, size_t *step);
