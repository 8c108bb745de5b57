/* What if: the same model under another set-up, with the user's place kept. */
#include "src/base/output.h"
#include "ui/draw/label.h"
#include "ui/draw/tally.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

/* A place by names, which hold in another session too. */
typedef struct Bookmark {
    const char *pass; /* NULL at the source and the result */
    bool is_result, is_whole, in_graph;
    const char *root, *node;
} Bookmark;

bool whatif_is_recording(const App *app) {
    return string_starts_with(app->model->format, "OpenVINO dumps");
}

static Bookmark mark_place(const App *app, Arena *arena) {
    const Place *place = &app->place;
    Bookmark mark = {.is_result = place->stage != STAGE_SOURCE,
                     .is_whole = place->is_whole,
                     .in_graph = place->view == &graph_view};
    const Node *root =
        place->since + 1 == place->step ? history_rewrite(app->model, place->step)->root : NULL;
    mark.pass = app_stage(app) ? arena_string(arena, app_stage(app)->pass->name) : NULL;
    mark.root = root ? arena_string(arena, root->name) : NULL;
    mark.node = app_node(app) ? arena_string(arena, app_node(app)->name) : NULL;
    return mark;
}

static void return_to_rewrite(App *app, const char *root_name) {
    const Stage *stage = app_stage(app);
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++) {
        const Node *root = history_rewrite(app->model, step)->root;
        if (root && string_equal(root->name, root_name)) {
            app_go(app, steps_place_of_rewrite(app, step, NULL));
            return;
        }
    }
}

static void return_to(App *app, const Bookmark *mark) {
    Error error;
    int stage = mark->pass ? pipeline_find(app->session->pipeline, mark->pass, &error) : -1;
    app->place.is_whole = mark->is_whole;
    steps_go_to_stage(app, stage < 0 && mark->is_result ? app_result_stage(app) : stage);
    if (mark->root && app_stage(app))
        return_to_rewrite(app, mark->root);
    Node *node =
        mark->node && mark->in_graph ? model_find_node(app->model, mark->node, &error) : NULL;
    if (node) {
        outline_reveal(&app->outline, node);
        app_go(app, steps_place_of_node(app, node, app->place.step));
    }
}

static void print_outputs(Text *text, const Model *model) {
    NodeList results = {0};
    graph_list_results(model->graph, &results);
    for (size_t i = 0; i < MIN(results.count, 4); i++) {
        text_append(text, i ? ", " : "");
        if (node_input(results.items[i], 0))
            tensor_print_type(text, model->symbols, node_input(results.items[i], 0));
    }
    LIST_FREE(&results);
}

/* Both models are at their last steps. */
static void print_difference(Text *text, const Model *before, const Model *after) {
    Tally tally = {0};
    tally_ops(&tally, BEFORE, before);
    tally_ops(&tally, AFTER, after);
    tally_sort(&tally);
    text_format(text, "Result: %s → %s nodes: ", label_count(tally.totals[BEFORE]).text,
                label_count(tally.totals[AFTER]).text);
    if (!tally_print_difference(text, &tally)) {
        text_truncate(text, 0);
        text_append(text, "The result has the same ops as before");
    }
    Text outputs[SIDE_COUNT] = {0};
    print_outputs(&outputs[BEFORE], before);
    print_outputs(&outputs[AFTER], after);
    if (!string_equal(text_string(&outputs[BEFORE]), text_string(&outputs[AFTER])))
        text_format(text, "; outputs now %s", text_string(&outputs[AFTER]));
    text_free(&outputs[BEFORE]);
    text_free(&outputs[AFTER]);
    tally_free(&tally);
}

bool whatif_apply(App *app, const Setup *setup) {
    Error error;
    Session *session = session_open(setup, app_start_progress(app), &error);
    if (!session) {
        app_fail(app, &error);
        return false;
    }
    Arena arena = {0};
    Bookmark mark = mark_place(app, &arena);
    Text difference = {0};
    history_seek(app->model, history_last_step(app->model));
    print_difference(&difference, app->model, session->model);
    app_adopt(app, session);
    return_to(app, &mark);
    app_say(app, ROLE_CHANGED, "%s.", text_string(&difference));
    text_free(&difference);
    arena_free(&arena);
    return true;
}

/* The items of a comma-separated list, but for `name` and those that start with "name:". */
static Text list_without(const char *list, const char *name) {
    Text rest = {0};
    size_t name_length = strlen(name);
    while (list && *list) {
        size_t length = strcspn(list, ",");
        if (strcspn(list, ",:") != name_length || strncmp(list, name, name_length) != 0)
            text_format(&rest, "%s%.*s", rest.length ? "," : "", (int)length, list);
        list += length + (list[length] == ',');
    }
    return rest;
}

void whatif_switch_pass(App *app, int direction) {
    (void)direction;
    const Stage *stage = app_stage(app);
    Setup setup = app->session->setup;
    Text disabled = list_without(setup.disable, stage->pass->name);
    if (stage->enabled)
        text_format(&disabled, "%s%s", disabled.length ? "," : "", stage->pass->name);
    else if (disabled.length == (setup.disable ? strlen(setup.disable) : 0))
        setup.stop_after = stage->pass->name;
    setup.disable = disabled.length ? text_string(&disabled) : NULL;
    whatif_apply(app, &setup);
    text_free(&disabled);
}

void whatif_move_pass(App *app, int direction) {
    int other = passes_neighbour(app, app->place.stage, direction);
    if (other == STAGE_SOURCE || other == app_result_stage(app)) {
        app_say(app, ROLE_FAINT, "No listed pass comes %s this one.",
                direction > 0 ? "after" : "before");
        return;
    }
    const char *name = app_stage(app)->pass->name;
    Setup setup = app->session->setup;
    Text moves = {0};
    text_format(&moves, "%s%s%s:%s:%s", setup.move ? setup.move : "", setup.move ? "," : "", name,
                direction > 0 ? "after" : "before",
                app->session->pipeline->stages.items[other].pass->name);
    /* A pass that moves twice in a row needs its last move only. */
    const char *last = setup.move ? strrchr(setup.move, ',') : NULL;
    size_t start = last ? (size_t)(last + 1 - setup.move) : 0;
    if (setup.move && string_starts_with(setup.move + start, name) &&
        setup.move[start + strlen(name)] == ':') {
        const char *latest = moves.characters + strlen(setup.move) + 1;
        memmove(moves.characters + start, latest, strlen(latest) + 1);
    }
    setup.move = moves.characters;
    whatif_apply(app, &setup);
    text_free(&moves);
}

static void apply_shapes(App *app, const char *answer, int choice) {
    (void)choice;
    Setup setup = app->session->setup;
    setup.input = *answer ? answer : NULL;
    whatif_apply(app, &setup);
}

static void apply_outputs(App *app, const char *answer, int choice) {
    (void)choice;
    Setup setup = app->session->setup;
    setup.output = *answer ? answer : NULL;
    whatif_apply(app, &setup);
}

static void print_inputs(Text *text, const Model *model) {
    NodeList inputs = {0};
    graph_list_parameters(model->graph, &inputs);
    for (size_t i = 0; i < inputs.count; i++) {
        const Tensor *tensor = inputs.items[i]->outputs[0];
        text_format(text, "%s%s", i ? "," : "",
                    tensor->name ? tensor->name : inputs.items[i]->name);
        Shape shape = tensor->shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = dim_is_number(shape.dims[axis]) ? shape.dims[axis] : DIM_UNKNOWN;
        if (shape.rank != RANK_UNKNOWN)
            shape_print(text, model->symbols, &shape);
    }
    LIST_FREE(&inputs);
}

static void print_output_names(Text *text, const Model *model) {
    NodeList results = {0};
    graph_list_results(model->graph, &results);
    for (size_t i = 0; i < results.count; i++)
        text_format(text, "%s%s", i ? "," : "", results.items[i]->name);
    LIST_FREE(&results);
}

void whatif_set_ends(App *app, int direction) {
    bool of_inputs = direction > 0;
    const char *given = of_inputs ? app->session->setup.input : app->session->setup.output;
    Text ends = {0};
    if (given)
        text_append(&ends, given);
    else
        (of_inputs ? print_inputs : print_output_names)(&ends, app->model);
    Prompt prompt = {.hint = "empty: as in the file",
                     .accept = of_inputs ? apply_shapes : apply_outputs};
    prompt_open(app, prompt, of_inputs ? "--input" : "--output", text_string(&ends));
    text_free(&ends);
}

/* Edits the file, and runs with it among the rule files. */
static void edit_rule_file(App *app, const char *path) {
    Error error;
    if (app->host.edit_file && !app->host.edit_file(app->host.context, path, &error)) {
        app_fail(app, &error);
        return;
    }
    Setup setup = app->session->setup;
    StringList files = {0};
    bool is_listed = false;
    for (size_t i = 0; i < setup.rule_files.count; i++) {
        LIST_PUSH(&files, setup.rule_files.items[i]);
        is_listed |= string_equal(LIST_LAST(&files), path);
    }
    if (!is_listed)
        LIST_PUSH(&files, path);
    setup.rule_files = files;
    if (!whatif_apply(app, &setup))
        text_append(&app->message, "\nE opens the file again.");
    LIST_FREE(&files);
}

/* A file that exists holds the user's earlier edits, and is opened as it is. */
static void copy_rules_and_edit(App *app, const char *path, int choice) {
    (void)choice;
    Text text = {0};
    Error error;
    text_format(&text, "pass %s\n\n%s", app_stage(app)->pass->name, app_stage(app)->pass->rules);
    if (path_exists(path) || output_write_file(path, text_string(&text), text.length, &error))
        edit_rule_file(app, path);
    else
        app_fail(app, &error);
    text_free(&text);
}

void whatif_edit_rules(App *app, int direction) {
    (void)direction;
    const Stage *stage = app_stage(app);
    const StringList *files = &app->session->setup.rule_files;
    Arena arena = {0};
    if (stage && stage->rule_file && path_exists(stage->rule_file))
        edit_rule_file(app, stage->rule_file);
    else if (stage && stage->pass->rules)
        prompt_open(app, (Prompt){.accept = copy_rules_and_edit}, "Edit a copy of the rules, in:",
                    arena_format(&arena, "%s.rules", stage->pass->name));
    else if (files->count > 0)
        edit_rule_file(app, LIST_LAST(files));
    else
        app_say(app, ROLE_FAINT, "Go to a pass that has rules, such as a fusion, to edit them.");
    arena_free(&arena);
}

void whatif_reload(App *app, int direction) {
    (void)direction;
    whatif_apply(app, &app->session->setup);
}
