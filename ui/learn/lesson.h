/* A lesson, as read from its text file. docs/lessons.md describes the format. */
#pragma once

#include "ui/learn/exercise.h"
#include "ui/learn/situation.h"

/* What the lesson says while the student is in some situation. */
typedef struct Cue {
    Situation situation;
    const char *prose; /* without its indent */
    const char *task;  /* the line that says what to do next, or NULL */
    int line;
} Cue;

typedef struct LessonPage {
    Scene scene;
    LIST(Cue) cues;    /* the first is the page's own, and its situation is where the page opens */
    Exercise exercise; /* without a kind if there is none */
    int exercise_line;
    StringList hints;
} LessonPage;

typedef struct Lesson {
    Arena arena;
    const char *path, *title, *summary;
    LIST(LessonPage) pages;
} Lesson;

/* Free the lesson either way. The errors of both give file, line and cause. */
bool lesson_parse(Lesson *lesson, const char *path, const char *source, Error *error);
/* Runs every page's model, to see that what the page names and asks for is there. */
bool lesson_check(const Lesson *lesson, Error *error);
void lesson_free(Lesson *lesson);
