#include "ui/learn/scene.h"

#include <ctype.h>

#include "passes/pipeline.h"

/* What a session's errors call rules that are in no file. */
static const char rule_source_name[] = "rules";

Session *scene_open(const Scene *scene, const char *disable, Error *error) {
    Setup setup = {scene->path, scene->model, .disable = disable, .rule_source = scene->rules,
                   .passes = builtin_passes};
    Session *session = session_open(&setup, NULL, error);
    size_t length = strlen(rule_source_name);
    if (!session && string_starts_with(error->message, rule_source_name) &&
        error->message[length] == ':') {
        Error cause = *error;
        error_write(error, "%s%s", scene->path, cause.message + length);
    }
    return session;
}

const Stage *scene_find_stage(const Session *session, const char *pass, Error *error) {
    int index = pipeline_find(session->pipeline, pass, error);
    return index < 0 ? NULL : &session->pipeline->stages.items[index];
}

static const char *skip_path(const Scene *scene, const Error *error) {
    return error->message +
           (string_starts_with(error->message, scene->path) ? strlen(scene->path) : 0);
}

static bool starts_number(const char *at) {
    return at[0] == ':' && isdigit((unsigned char)at[1]);
}

bool scene_error_has_line(const Scene *scene, const Error *error) {
    return starts_number(skip_path(scene, error));
}

static int take_number(const char **at) {
    if (!starts_number(*at))
        return 0;
    char *end;
    long number = strtol(*at + 1, &end, 10);
    *at = end;
    return (int)number;
}

TextPosition scene_strip_error(const Scene *scene, Error *error) {
    const char *at = skip_path(scene, error);
    TextPosition position;
    position.line = take_number(&at);
    position.column = take_number(&at);
    at += strspn(at, ": ");
    memmove(error->message, at, strlen(at) + 1);
    return position;
}
