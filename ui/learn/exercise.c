#include "ui/learn/exercise.h"

const char *const rule_keywords[RULE_PART_COUNT] = {"match", "where", "rewrite"};

static const ExerciseKind *const kinds[] = {
    &shape_exercise, &value_exercise,   &culprit_exercise, &removed_exercise,
    &mend_exercise,  &respell_exercise, &fire_exercise,    &rule_exercise,
};

/* Returns the line's first word, and leaves `line` at what follows it. */
static const char *take_word(Arena *arena, const char **line) {
    const char *word = *line + strspn(*line, " \t");
    size_t length = strcspn(word, " \t");
    *line = word + length + strspn(word + length, " \t");
    return arena_substring(arena, word, length);
}

static bool parse_rule(Arena *arena, const char *body, Exercise *exercise, Error *error) {
    for (char *rest = arena_string(arena, body); rest;) {
        const char *line = strsep(&rest, "\n"), *keyword = take_word(arena, &line);
        RulePart part = 0;
        while (part < RULE_PART_COUNT && !string_equal(keyword, rule_keywords[part]))
            part++;
        if (part < RULE_PART_COUNT)
            exercise->rule[part] = line;
        else if (*keyword)
            return error_set(error, "a rule's line starts with match, where or rewrite, not '%s'",
                             keyword);
    }
    return true;
}

bool exercise_parse(Arena *arena, const char *heading, const char *body, Exercise *exercise,
                    Error *error) {
    Nearest nearest = {take_word(arena, &heading)};
    *exercise = (Exercise){.subject = heading, .rule = {"", "", ""}};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        nearest_consider(&nearest, kinds[i]->name);
        if (string_equal(kinds[i]->name, nearest.wanted))
            exercise->kind = kinds[i];
    }
    const ExerciseKind *kind = exercise->kind;
    if (!kind)
        return nearest_fail(&nearest, "exercise", error);
    if (!*exercise->subject)
        return error_set(error, "'ask %s' needs %s after it", kind->name, kind->operand);
    if (kind->response == RESPONSE_RULE)
        return parse_rule(arena, body, exercise, error);
    return !*body || error_set(error,
                               "'ask %s' has no lines under it; the question is the text "
                               "of its page",
                               kind->name);
}

bool exercise_check(const Exercise *exercise, const Scene *scene, Session *session, Error *error) {
    return exercise->kind->check(exercise, scene, session, error);
}

bool exercise_judge(Attempt *attempt) {
    Model *model = attempt->session->model;
    size_t step = model->history.step;
    bool is_right = attempt->exercise->kind->judge(attempt);
    history_seek(model, step);
    return is_right;
}

bool attempt_accept(Attempt *attempt, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&attempt->feedback, format, arguments);
    va_end(arguments);
    return true;
}

bool attempt_refuse(Attempt *attempt, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&attempt->feedback, format, arguments);
    va_end(arguments);
    return false;
}
