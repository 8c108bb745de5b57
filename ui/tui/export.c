/* Writing files: the model at a step, and the drawing on show. */
#include "src/base/output.h"
#include "src/formats/dot.h"
#include "src/formats/formats.h"
#include "src/inspect/unsupported.h"
#include "ui/draw/card.h"
#include "ui/draw/figure.h"
#include "ui/tui/actions.h"
#include "ui/tui/reload.h"
#include "ui/tui/views.h"

enum {
    THIS_STEP = 1, /* bits of the prompt's choice */
    MAY_REPLACE = 2,
    SAVED_WIDTH = 160,
    SURROUNDINGS = 3
};

/* Asks once more before a file is replaced. Returns whether to go ahead. */
static bool confirm(App *app, Prompt prompt, const char *path) {
    if (!*path)
        return false;
    if (prompt.choice & MAY_REPLACE || !path_exists(path))
        return true;
    prompt.choice |= MAY_REPLACE;
    prompt.hint = "enter replace it  esc cancel";
    prompt_open(app, prompt, "That file exists:", path);
    return false;
}

static void withdraw_consent(App *app, const char *answer) {
    (void)answer;
    app->prompt.choice &= ~MAY_REPLACE;
    snprintf(app->prompt.label.text, sizeof app->prompt.label.text, "Write to:");
    app->prompt.hint = NULL;
}

static bool require_exportable(App *app, size_t step, Error *error) {
    size_t first;
    if (session_first_lowered_step(app->session, &first) && step < first)
        return error_set(error,
                         "Framework ops remain at step %zu. IR can be exported from step %zu on, "
                         "the last that lowers one (%s). The text form (.gst) works at any step.",
                         step, first, session_stage_at(app->session, first)->pass->name);
    return unsupported_require_none(app->model, FOR_EXPORT, error);
}

static bool report_while_current(void *context, const char *activity, size_t done, size_t total) {
    App *app = context;
    Error error;
    return reload_require_current(app, &error) &&
           progress_report(&app->progress, activity, done, total, &error);
}

static bool write_current_step(App *app, const char *path, bool may_replace, Error *error) {
    if (!reload_require_current(app, error) ||
        (string_ends_with(path, ".xml") &&
         !require_exportable(app, app->model->history.step, error)))
        return false;
    app_start_progress(app);
    WriteOptions options = {.may_replace_input = may_replace,
                            .progress = &(Progress){report_while_current, app}};
    if (formats_write(app->model, path, &options, error))
        return true;
    /* If the model changed meanwhile, that is the cause. */
    reload_require_current(app, error);
    return false;
}

static void write_model(App *app, const char *path, int choice) {
    if (!confirm(app, (Prompt){.accept = write_model, .change = withdraw_consent, .choice = choice},
                 path))
        return;
    size_t step = choice & THIS_STEP ? app->place.step : history_last_step(app->model);
    Error error;
    history_seek(app->model, step);
    if (write_current_step(app, path, choice & MAY_REPLACE, &error)) {
        app_say(app, ROLE_ADDED, "Wrote %s%s.", path,
                string_ends_with(path, ".xml") ? " and its .bin" : "");
        for (size_t i = 0; i < app->model->notes.count; i++)
            text_format(&app->message, "\n%s", app->model->notes.items[i]);
    } else {
        app_fail(app, &error);
    }
    history_seek(app->model, app->place.step);
}

static void label_export(App *app) {
    Prompt *prompt = &app->prompt;
    bool is_this_step = prompt->choice & THIS_STEP;
    snprintf(prompt->label.text, sizeof prompt->label.text,
             is_this_step ? "Export step %zu to:" : "Export the result to:", app->place.step);
    if (app->place.step == history_last_step(app->model))
        prompt->hint = ".xml .gst .dot  esc cancel";
    else
        prompt->hint =
            is_this_step ? "tab the result  .xml .gst .dot" : "tab this step  .xml .gst .dot";
}

static void switch_step(App *app, Key key) {
    if (key != PRESS_TAB)
        return;
    app->prompt.choice ^= THIS_STEP;
    label_export(app);
}

static void open_prompt(App *app, Prompt prompt, const char *label, const char *ending) {
    Text path = {0};
    text_format(&path, "%s%s", app->model->name, ending);
    prompt_open(app, prompt, label, text_string(&path));
    text_free(&path);
}

void export_model(App *app, int direction) {
    (void)direction;
    open_prompt(app, (Prompt){.accept = write_model, .other_key = switch_step}, "", ".xml");
    label_export(app);
}

static void print_dot(Text *text, const Listing *listing) {
    static const DotMark marks[] = {
        [MARK_REMOVED] = DOT_REMOVED, [MARK_ADDED] = DOT_ADDED, [MARK_CHANGED] = DOT_CHANGED};
    LIST(DotNode) nodes = {0};
    for (size_t i = 0; i < listing->rows.count; i++) {
        const Row *row = &listing->rows.items[i];
        const Node *node = row->nodes[row_side(row)];
        if (node && node->graph->model == listing->sides[AFTER].model)
            LIST_PUSH(&nodes, (DotNode){node, marks[row->mark]});
    }
    dot_print_nodes(text, nodes.items, nodes.count);
    LIST_FREE(&nodes);
}

static void print_drawing(Text *text, App *app, Listing *listing) {
    Page page = {.width = SAVED_WIDTH};
    if (app->session) {
        setup_print_arguments(text, &app->session->setup);
        text_format(text, ", step %zu", app->place.step);
        if (app_stage(app))
            text_format(text, ", %s", app_stage(app)->pass->name);
        text_append(text, "\n\n");
    }
    figure_add_to_page(&page, listing, 0);
    if (app_node(app)) {
        page_heading(&page, app_node(app)->name);
        history_seek(app->model, app_node_step(app));
        card_add_details(&page, &(Card){app->session, app_node(app)});
        history_seek(app->model, app->place.step);
    }
    page_print(text, &page, STYLE_PLAIN);
}

static void write_view(App *app, const char *path, int choice) {
    if (!confirm(app, (Prompt){.accept = write_view, .change = withdraw_consent, .choice = choice},
                 path))
        return;
    Listing surroundings = {0};
    Listing *listing = &app->listing;
    if (app->place.view == &graph_view) {
        listing_of_surroundings(&surroundings, app_row(app)->nodes[AFTER], SURROUNDINGS);
        listing = &surroundings;
    }
    Text text = {0};
    if (string_ends_with(path, ".dot"))
        print_dot(&text, listing);
    else
        print_drawing(&text, app, listing);
    Error error;
    if (output_write_file(path, text_string(&text), text.length, &error))
        app_say(app, ROLE_ADDED, "Wrote %s.", path);
    else
        app_fail(app, &error);
    text_free(&text);
    listing_free(&surroundings);
}

void export_view(App *app, int direction) {
    (void)direction;
    bool is_graph = app->place.view == &graph_view;
    open_prompt(app, (Prompt){.hint = ".txt .dot  esc cancel", .accept = write_view},
                is_graph ? "Save the node's surroundings to:" : "Save this diff to:",
                is_graph ? "-node.txt" : "-diff.txt");
}
