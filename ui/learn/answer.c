/* The ways of answering: a prompt for a prediction or a line of the model, the selected node, and a
 * form for a rule. What the student changes is run at once, and goes on the screen right or wrong.
 */
#include "src/base/output.h"
#include "ui/learn/tutor.h"
#include "ui/tui/actions.h"

enum {
    RULE_HEAD_LINES = 2, /* "pass" and "rule" */
    RULE_INDENT = 10     /* of what follows a line's keyword */
};

static const char prompt_keys[] = "enter check  tab hint  esc";

static void select_by_name(App *app, const char *name) {
    situation_enter(&(Situation){.words[ASPECT_ON] = name}, app);
}

/* Returns whether the answer is right. */
static bool submit(Tutor *tutor, const char *words) {
    const LessonPage *page = tutor_page(tutor);
    App *app = tutor->app;
    Attempt attempt = {&page->exercise, &page->scene, app->session, words};
    bool is_right = tutor->visit.is_solved = exercise_judge(&attempt);
    if (is_right)
        *map_slot_number(&tutor->solved, (uintptr_t)page) = tutor;
    if (attempt.reveal) {
        app_adopt(app, attempt.reveal);
        select_by_name(app, attempt.node);
    } else if (attempt.step) {
        app_go(app, steps_place_of_rewrite(app, attempt.step, NULL));
    }
    tutor_note(tutor, is_right ? NOTE_RIGHT : NOTE_WRONG, text_string(&attempt.feedback));
    text_free(&attempt.feedback);
    return is_right;
}

/* Puts the scene on the screen. If it does not run, the note says why, and `fault` where. */
static bool run_scene(Tutor *tutor, const Scene *scene, TextPosition *fault) {
    Error error;
    Session *session = scene_open(scene, NULL, &error);
    if (session) {
        app_adopt(tutor->app, session);
    } else {
        *fault = scene_strip_error(scene, &error);
        tutor_note(tutor, NOTE_WRONG, error.message);
    }
    return session;
}

static void move_cursor(App *app, long position) {
    if (position >= 0)
        app->prompt.cursor = MIN((size_t)position, app->prompt.characters.count);
}

static void offer_hint(App *app, Key key) {
    if (key == PRESS_TAB)
        tutor_give_hint(app, 1);
}

static void ask_words(Tutor *tutor);

static void accept_words(App *app, const char *answer, int choice) {
    (void)choice;
    Tutor *tutor = tutor_of(app);
    tutor->visit.words = arena_string(&tutor->visit.arena, answer);
    if (*answer && !submit(tutor, answer))
        ask_words(tutor);
}

static void ask_words(Tutor *tutor) {
    bool is_shape = tutor_page(tutor)->exercise.kind == &shape_exercise;
    Prompt prompt = {.hint = prompt_keys, .accept = accept_words, .other_key = offer_hint};
    prompt_open(tutor->app, prompt, is_shape ? "Shape:" : "Numbers:", tutor->visit.words);
}

static const Node *require_node(App *app) {
    const Node *node = app_node(app);
    if (!node)
        app_say(app, ROLE_CHANGED, "Select a node first: { shows the model, and j and k move.");
    return node;
}

static void take_node(Tutor *tutor) {
    const Node *node = require_node(tutor->app);
    if (node)
        submit(tutor, node_source_name(node));
}

/* Sets the visit's edit range to what follows "NAME =" on the node's line. */
static bool find_definition(Visit *visit, const char *name) {
    Error error;
    for (const char *line = visit->model; line; line = strchr(line, '\n')) {
        line += *line == '\n';
        Parser parser = parser_start(&visit->arena, "", line, &error);
        const char *found = parser_name(&parser);
        if (found && string_equal(found, name) && parser_accept(&parser, "=")) {
            visit->edit_start = (size_t)(parser.at - visit->model) + strspn(parser.at, " \t");
            visit->edit_end = visit->edit_start + strcspn(visit->model + visit->edit_start, "\n");
            return true;
        }
    }
    return false;
}

static void ask_line(Tutor *tutor, const char *line);

static void accept_line(App *app, const char *answer, int choice) {
    (void)choice;
    Tutor *tutor = tutor_of(app);
    Visit *visit = &tutor->visit;
    Scene scene = tutor_page(tutor)->scene;
    scene.model = arena_format(&visit->arena, "%.*s%s%s", (int)visit->edit_start, visit->model,
                               answer, visit->model + visit->edit_end);
    TextPosition fault;
    if (!run_scene(tutor, &scene, &fault)) {
        ask_line(tutor, answer);
        return;
    }
    visit->model = scene.model;
    select_by_name(app, visit->words);
    submit(tutor, NULL);
}

static void ask_line(Tutor *tutor, const char *line) {
    Visit *visit = &tutor->visit;
    Prompt prompt = {.hint = prompt_keys, .accept = accept_line, .other_key = offer_hint};
    prompt_open(tutor->app, prompt, arena_format(&visit->arena, "%s =", visit->words), line);
}

static void edit_line(Tutor *tutor) {
    Visit *visit = &tutor->visit;
    const Node *node = require_node(tutor->app);
    if (!node)
        return;
    visit->words = arena_string(&visit->arena, node_source_name(node));
    if (find_definition(visit, visit->words))
        ask_line(tutor, arena_substring(&visit->arena, visit->model + visit->edit_start,
                                        visit->edit_end - visit->edit_start));
    else
        app_say(tutor->app, ROLE_CHANGED, "%s is a part of its reader's line.", visit->words);
}

/* A rule file. Each part has its line, even if that is empty, so that an error tells the part. */
static const char *spell_rule(Visit *visit) {
    Text text = {0};
    text_append(&text, "pass " STUDENT_PASS "\nrule mine\n");
    for (RulePart part = 0; part < RULE_PART_COUNT; part++) {
        if (*visit->rule[part])
            text_format(&text, "  %-*s%s", RULE_INDENT - 2, rule_keywords[part], visit->rule[part]);
        text_append(&text, "\n");
    }
    return text_finish(&text, &visit->arena);
}

static void ask_rule_part(Tutor *tutor, RulePart part);

static void keep_rule_part(App *app, const char *answer) {
    Visit *visit = &tutor_of(app)->visit;
    visit->rule[visit->rule_part] = arena_string(&visit->arena, answer + strspn(answer, " "));
}

static void move_in_rule(App *app, Key key) {
    Tutor *tutor = tutor_of(app);
    RulePart part = tutor->visit.rule_part;
    if (key == PRESS_UP && part > 0)
        ask_rule_part(tutor, part - 1);
    else if (key == PRESS_DOWN && part + 1 < RULE_PART_COUNT)
        ask_rule_part(tutor, part + 1);
    else
        offer_hint(app, key);
}

/* The parser reads on past the end of a line whose bracket is open, and would blame the next. */
static bool closes_brackets(const char *line) {
    int depth = 0;
    for (; *line; line++)
        depth += (*line == '(' || *line == '[') - (*line == ')' || *line == ']');
    return depth <= 0;
}

/* Goes to the first part that is not ready to run, if there is one. */
static bool ask_unfinished_part(Tutor *tutor) {
    for (RulePart part = 0; part < RULE_PART_COUNT; part++) {
        const char *line = tutor->visit.rule[part];
        if (!closes_brackets(line))
            tutor_note(tutor, NOTE_WRONG, "A bracket on this line is not closed.");
        if (!closes_brackets(line) || (!*line && part != RULE_WHERE)) {
            ask_rule_part(tutor, part);
            return true;
        }
    }
    return false;
}

static void accept_rule(App *app, const char *answer, int choice) {
    (void)answer, (void)choice;
    Tutor *tutor = tutor_of(app);
    Visit *visit = &tutor->visit;
    if (ask_unfinished_part(tutor))
        return;
    Scene scene = tutor_page(tutor)->scene;
    scene.rules = spell_rule(visit);
    TextPosition fault = {0};
    if (run_scene(tutor, &scene, &fault) && submit(tutor, NULL))
        return;
    int part = fault.line - RULE_HEAD_LINES - 1;
    bool is_located = part >= 0 && part < RULE_PART_COUNT;
    ask_rule_part(tutor, is_located ? (RulePart)part : visit->rule_part);
    if (is_located)
        move_cursor(app, fault.column - RULE_INDENT - 1);
}

static void ask_rule_part(Tutor *tutor, RulePart part) {
    Prompt prompt = {.hint = "↑ ↓ line   enter run the rule   tab hint   esc back to the graph",
                     .accept = accept_rule,
                     .change = keep_rule_part,
                     .other_key = move_in_rule,
                     .is_elsewhere = true};
    tutor->visit.rule_part = part;
    prompt_open(tutor->app, prompt, rule_keywords[part], tutor->visit.rule[part]);
}

static void edit_rule(Tutor *tutor) {
    if (!ask_unfinished_part(tutor))
        ask_rule_part(tutor, tutor->visit.rule_part);
}

static void take_setup(Tutor *tutor) {
    submit(tutor, NULL);
}

void answer_start(App *app, int direction) {
    (void)direction;
    static void (*const starts[])(Tutor * tutor) = {
        [RESPONSE_WORDS] = ask_words, [RESPONSE_NODE] = take_node,   [RESPONSE_LINE] = edit_line,
        [RESPONSE_RULE] = edit_rule,  [RESPONSE_SETUP] = take_setup,
    };
    starts[tutor_page(tutor_of(app))->exercise.kind->response](tutor_of(app));
}

bool answer_is_editing_rule(const App *app) {
    return app->prompt.accept == accept_rule;
}

static void save_rule(App *app, const char *path, int choice) {
    (void)choice;
    const char *rule = spell_rule(&tutor_of(app)->visit);
    Error error;
    if (path_exists(path))
        app_say(app, ROLE_REMOVED, "%s exists already. Press S, and give another name.", path);
    else if (output_write_file(path, rule, strlen(rule), &error))
        app_say(app, ROLE_ADDED, "Saved. To use it: graphstep MODEL --rules %s", path);
    else
        app_fail(app, &error);
}

void answer_save_rule(App *app, int direction) {
    (void)direction;
    prompt_open(app, (Prompt){.accept = save_rule}, "Save the rule as:", STUDENT_PASS ".rules");
}
