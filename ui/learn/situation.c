#include "ui/learn/situation.h"

#include "ui/learn/scene.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static const char sights[] = "graph|body|change|details|explanation|why|miss|trial";

static size_t rewrite_number(const char *word) {
    return word[strspn(word, "0123456789")] ? 0 : strtoul(word, NULL, 10);
}

static bool is_at(App *app, const char *word) {
    const Stage *stage = app_stage(app);
    const char *end = app->place.stage == STAGE_SOURCE ? "start" : "result";
    return string_equal(word, stage ? stage->pass->name : end);
}

static bool is_at_rewrite(App *app, const char *word) {
    const Stage *stage = app_stage(app);
    return stage && app->place.step - stage->first_step == rewrite_number(word);
}

static bool is_on(App *app, const char *word) {
    return app_node(app) && string_equal(app_node(app)->name, word);
}

static bool is_off(App *app, const char *word) {
    Error error;
    const Stage *stage = scene_find_stage(app->session, word, &error);
    return stage && !stage->enabled;
}

static bool shows_trial(App *app) {
    WhyReport *report;
    const WhyEntry *entry = why_find_entry(app, app->place.item, &report);
    return entry && entry->trial;
}

static const char *name_sight(App *app) {
    static const struct {
        const View *view;
        const char *name;
    } views[] = {{&change_view, "change"},
                 {&node_view, "details"},
                 {&explanation_view, "explanation"},
                 {&why_view, "why"}};
    const Place *place = &app->place;
    for (size_t i = 0; i < COUNT_OF(views); i++)
        if (place->view == views[i].view)
            return views[i].name;
    if (place->view == &miss_view)
        return shows_trial(app) ? "trial" : "miss";
    if (place->view == &graph_view)
        return place->graph->owner ? "body" : "graph";
    return "";
}

static bool is_showing(App *app, const char *word) {
    return string_equal(name_sight(app), word);
}

static bool is_verified(App *app, const char *word) {
    (void)word;
    return app->verification;
}

static const struct {
    const char *keyword;
    const char *operand; /* NULL if it takes none */
    bool (*holds)(App *app, const char *word);
} aspects[ASPECT_COUNT] = {
    [ASPECT_AT] = {"at", "a pass, 'start' or 'result'", is_at},
    [ASPECT_REWRITE] = {"rewrite", "a number", is_at_rewrite},
    [ASPECT_ON] = {"on", "a node", is_on},
    [ASPECT_OFF] = {"off", "a pass", is_off},
    [ASPECT_SHOWING] = {"showing", sights, is_showing},
    [ASPECT_VERIFIED] = {"verified", NULL, is_verified},
    [ASPECT_SOLVED] = {"solved"},
};

static bool parse_condition(char *condition, Situation *situation, Error *error) {
    char *rest;
    const char *keyword = strtok_r(condition, " \t", &rest);
    if (!keyword)
        return true;
    const char *word = strtok_r(NULL, " \t", &rest);
    Nearest nearest = {keyword};
    Aspect aspect = 0;
    for (; aspect < ASPECT_COUNT && !string_equal(aspects[aspect].keyword, keyword); aspect++)
        nearest_consider(&nearest, aspects[aspect].keyword);
    if (aspect == ASPECT_COUNT)
        return nearest_fail(&nearest, "condition", error);
    const char *operand = aspects[aspect].operand;
    if (operand && (!word || (aspect == ASPECT_SHOWING && !string_in_words(word, sights))))
        return error_set(error, "'%s' needs %s after it", keyword, operand);
    const char *surplus = operand ? strtok_r(NULL, " \t", &rest) : word;
    if (surplus)
        return error_set(error, "expected a comma before '%s'", surplus);
    if (situation->words[aspect])
        return error_set(error, "'%s' is given twice", keyword);
    situation->words[aspect] = operand ? word : keyword;
    return true;
}

bool situation_parse(Arena *arena, const char *source, Situation *situation, Error *error) {
    *situation = (Situation){0};
    for (char *rest = arena_string(arena, source); rest;)
        if (!parse_condition(strsep(&rest, ","), situation, error))
            return false;
    return true;
}

bool situation_require_start(const Situation *situation, Error *error) {
    const char *sight = situation->words[ASPECT_SHOWING];
    if (sight && !string_equal(sight, "graph"))
        return error_set(error, "a page cannot open on 'showing %s', only on 'showing graph'",
                         sight);
    for (Aspect aspect = ASPECT_VERIFIED; aspect < ASPECT_COUNT; aspect++)
        if (situation->words[aspect])
            return error_set(error, "a page cannot open on '%s'; that belongs after 'when'",
                             aspects[aspect].keyword);
    return true;
}

/* False, with the error, if there is no such pass. */
static bool find_stage(const Session *session, const char *word, int *stage, Error *error) {
    if (!word || string_in_words(word, "start result")) {
        bool is_result = word && string_equal(word, "result");
        *stage = is_result ? (int)session->pipeline->stages.count : STAGE_SOURCE;
        return true;
    }
    *stage = pipeline_find(session->pipeline, word, error);
    return *stage >= 0;
}

static bool check_rewrite(const Session *session, int stage, const char *word, Error *error) {
    if (stage == STAGE_SOURCE || stage == (int)session->pipeline->stages.count)
        return error_set(error, "'rewrite' needs 'at PASS' beside it");
    const Stage *pass = &session->pipeline->stages.items[stage];
    return (rewrite_number(word) >= 1 && rewrite_number(word) <= stage_rewrite_count(pass)) ||
           error_set(error, "%s has no rewrite %s on this model: it makes %zu", pass->pass->name,
                     word, stage_rewrite_count(pass));
}

static bool check_node(Model *model, const char *name, Error *error) {
    for (size_t step = history_last_step(model) + 1; step-- > 0;) {
        history_seek(model, step);
        if (model_find_node(model, name, error))
            return true;
    }
    return false;
}

bool situation_check(const Situation *situation, const Session *session, Error *error) {
    const char *const *words = situation->words;
    int stage;
    if (!find_stage(session, words[ASPECT_AT], &stage, error) ||
        (words[ASPECT_OFF] && !scene_find_stage(session, words[ASPECT_OFF], error)))
        return false;
    /* An answer may bring nodes and rewrites that the page's own model lacks. */
    if (words[ASPECT_SOLVED])
        return true;
    return (!words[ASPECT_REWRITE] ||
            check_rewrite(session, stage, words[ASPECT_REWRITE], error)) &&
           (!words[ASPECT_ON] || check_node(session->model, words[ASPECT_ON], error));
}

bool situation_holds(const Situation *situation, App *app, bool is_solved) {
    for (Aspect aspect = 0; aspect < ASPECT_COUNT; aspect++) {
        const char *word = situation->words[aspect];
        if (word && !(aspect == ASPECT_SOLVED ? is_solved : aspects[aspect].holds(app, word)))
            return false;
    }
    return true;
}

static void select_node(App *app, const char *name) {
    for (size_t row = 0; app_row(app) && row < app->listing.rows.count; row++) {
        const Row *candidate = &app->listing.rows.items[row];
        const Node *node = candidate->nodes[row_side(candidate)];
        if (node && string_equal(node->name, name))
            moves_select_row(app, row);
    }
}

void situation_enter(const Situation *situation, App *app) {
    const char *const *words = situation->words;
    Error error;
    int stage;
    app->place.is_whole = words[ASPECT_SHOWING];
    if (find_stage(app->session, words[ASPECT_AT], &stage, &error))
        steps_go_to_stage(app, stage);
    size_t number = words[ASPECT_REWRITE] ? rewrite_number(words[ASPECT_REWRITE]) : 0;
    if (number && app_stage(app) && number <= stage_rewrite_count(app_stage(app)))
        app_go(app, steps_place_of_rewrite(app, app_stage(app)->first_step + number, NULL));
    if (words[ASPECT_ON])
        select_node(app, words[ASPECT_ON]);
}
