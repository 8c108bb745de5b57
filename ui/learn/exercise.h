/* What a page asks of the student, and how the engine judges the answer. No answer is stored: a
 * judge runs the page's model, with whatever the student changed, and looks at what comes out. */
#pragma once

#include "ui/learn/scene.h"

/* How the student answers. */
typedef enum Response {
    RESPONSE_WORDS, /* types a shape or numbers */
    RESPONSE_NODE,  /* selects a node */
    RESPONSE_LINE,  /* edits the selected node's line of the model */
    RESPONSE_RULE,  /* fills in the lines of a rule */
    RESPONSE_SETUP, /* moves or switches passes */
} Response;

typedef enum RulePart {
    RULE_MATCH,
    RULE_WHERE,
    RULE_REWRITE,
    RULE_PART_COUNT
} RulePart;

extern const char *const rule_keywords[RULE_PART_COUNT];

typedef struct Exercise Exercise;

typedef struct Attempt {
    const Exercise *exercise;
    const Scene *scene;
    Session *session;  /* what is on the screen, with the student's changes */
    const char *words; /* what was typed, or the name of the selected node */

    /* The judge's. */
    Text feedback;
    size_t step;      /* a rewrite that the feedback is about, or 0 */
    Session *reveal;  /* to show from now on, or NULL; the caller takes it over */
    const char *node; /* the one to select there */
} Attempt;

typedef struct ExerciseKind {
    const char *name;
    const char *operand; /* what follows the name in the file */
    Response response;
    /* Fails if the exercise cannot be set on that session. Both may move its history. */
    bool (*check)(const Exercise *exercise, const Scene *scene, Session *session, Error *error);
    bool (*judge)(Attempt *attempt);
} ExerciseKind;

struct Exercise {
    const ExerciseKind *kind;
    const char *subject;               /* its operand */
    const char *rule[RULE_PART_COUNT]; /* what a rule's lines start as */
};

/* The name of the pass that holds a student's rule. */
#define STUDENT_PASS "my-fusion"

/* "KIND OPERAND", and the lines under it. The errors of these two give the cause only. */
bool exercise_parse(Arena *arena, const char *heading, const char *body, Exercise *exercise,
                    Error *error);
bool exercise_check(const Exercise *exercise, const Scene *scene, Session *session, Error *error);
/* Whether the answer is right. Leaves the session's history where it was. */
bool exercise_judge(Attempt *attempt);

/* For judges. Each appends to the feedback; the first is always true, and the second false. */
bool attempt_accept(Attempt *attempt, const char *format, ...) PRINTF_LIKE(2);
bool attempt_refuse(Attempt *attempt, const char *format, ...) PRINTF_LIKE(2);

/* judge_prediction.c */
extern const ExerciseKind shape_exercise, value_exercise;
/* judge_choice.c */
extern const ExerciseKind culprit_exercise, removed_exercise;
/* judge_change.c */
extern const ExerciseKind mend_exercise, respell_exercise, fire_exercise, rule_exercise;
