/* Takes a student through a course, as a companion pane of the ordinary UI. */
#pragma once

#include "ui/learn/course.h"

typedef enum NoteKind {
    NOTE_HINT,
    NOTE_WRONG,
    NOTE_RIGHT
} NoteKind;

/* The state of the page on show. */
typedef struct Visit {
    Arena arena;
    const Cue *cue;
    bool is_solved, may_skip;
    const char *note; /* a hint, or what the judge said; NULL for none */
    NoteKind note_kind;
    const Session *judged; /* what the note is about */
    size_t hints_given;

    /* The student's work. */
    const char *words;
    const char *model;
    size_t edit_start, edit_end; /* the part of `model` that is in the prompt */
    const char *rule[RULE_PART_COUNT];
    RulePart rule_part; /* the one that is in the prompt, or last was */
} Visit;

typedef struct Tutor {
    App *app;
    const Course *course;
    size_t lesson, page;
    Visit visit;
    Map solved;    /* the pages whose exercises are, by address */
    size_t chosen; /* in the menu */
} Tutor;

/* Opens the course's first lesson, and borrows the course. NULL on failure. */
Tutor *tutor_create(const Course *course, Error *error);
void tutor_free(Tutor *tutor);

static inline Tutor *tutor_of(const App *app) {
    return app->companion.state;
}

const Lesson *tutor_lesson(const Tutor *tutor);
const LessonPage *tutor_page(const Tutor *tutor);
/* The page's exercise until it is solved; otherwise NULL. */
const Exercise *tutor_open_exercise(const Tutor *tutor);
bool tutor_has_solved(const Tutor *tutor, const LessonPage *page);
void tutor_open_page(Tutor *tutor, size_t lesson, size_t page);
/* It stays until the page's text changes. */
void tutor_note(Tutor *tutor, NoteKind kind, const char *note);
void tutor_give_hint(App *app, int direction);

/* answer.c: takes the answer in the way that the exercise wants, and has it judged. */
void answer_start(App *app, int direction);
bool answer_is_editing_rule(const App *app);
void answer_save_rule(App *app, int direction);

/* pane.c */
void pane_fill(App *app, Page *page, Line *title);

/* menu.c: the list of lessons, in the main pane. */
bool menu_is_open(const App *app);
void menu_open(App *app, int direction);
void menu_move(App *app, int direction);
void menu_choose(App *app, int direction);
