#include "src/inspect/diff.h"

#include "ui/cli/command.h"
#include "ui/tui/terminal.h"

static json_t *node_json(const Node *node) {
    if (!node)
        return json_null();
    const Node *owner = node->graph->owner;
    return json_pack("{s:o, s:o, s:o}", "name", json_text(node->name), "op",
                     json_text(node->op->name), "in_body_of",
                     json_text(owner ? owner->name : NULL));
}

static json_t *row_json(const DiffRow *row) {
    static const char *const kinds[] = {
        [DIFF_REMOVED] = "removed", [DIFF_ADDED] = "added", [DIFF_CHANGED] = "changed"};
    json_t *details = json_array();
    for (int i = 0; i < row->detail_count; i++) {
        const DiffDetail *detail = &row->details[i];
        json_array_append_new(details,
                              json_pack("{s:o, s:o, s:o, s:o}", "what", json_text(detail->what),
                                        "before", json_text(detail->before), "after",
                                        json_text(detail->after), "note", json_text(detail->note)));
    }
    return json_pack("{s:s, s:o, s:o, s:o}", "kind", kinds[row->kind], "before",
                     node_json(row->before), "after", node_json(row->after), "details", details);
}

static json_t *diff_json(const Diff *diff, const char *stage) {
    json_t *changes = json_array();
    for (size_t i = 0; i < diff->rows.count; i++)
        if (diff->rows.items[i].kind != DIFF_SAME)
            json_array_append_new(changes, row_json(&diff->rows.items[i]));
    return json_pack("{s:s, s:o, s:I, s:I, s:I, s:I, s:I}", "stage", stage, "changes", changes,
                     "removed", (json_int_t)diff->removed, "added", (json_int_t)diff->added,
                     "changed", (json_int_t)diff->changed, "same",
                     (json_int_t)(diff->rows.count - diff_change_count(diff)), "renamed",
                     (json_int_t)diff->renamed);
}

static bool report(const Arguments *arguments, const Diff *diff, const char *stage, Error *error) {
    if (arguments->json) {
        command_print_json(diff_json(diff, stage));
        return true;
    }
    if (diff_change_count(diff) > 0 && !arguments_option(arguments, "text") &&
        terminal_is_present())
        return tui_show_diff(diff, error);
    Text text = {0};
    diff_print(&text, diff);
    command_print(&text);
    return true;
}

/* Lowering finds the shapes of step 0, but a model that the passes refuse can still be compared as
 * it is written. `refusal` then keeps their error. */
static Session *open_side(const Arguments *arguments, int index, Error *refusal) {
    Setup setup = arguments->setup;
    setup.path = arguments->operands[index];
    Session *session = session_open(&setup, arguments->progress, refusal);
    if (session)
        return session;
    Error error;
    setup.skip_passes = true;
    return session_open(&setup, arguments->progress, &error);
}

static bool seek_stage(Session *session, const char *stage, const Error *refusal, Error *error) {
    size_t step = string_equal(stage, "file") ? 0 : history_last_step(session->model);
    if (session->setup.skip_passes && !string_equal(stage, "file"))
        return error_set(error, "%s", refusal->message);
    if (string_equal(stage, "lowered"))
        session_first_lowered_step(session, &step);
    history_seek(session->model, step);
    return true;
}

static int compare(const Arguments *arguments, Session *const sessions[2],
                   const Error refusals[2]) {
    const Model *before = sessions[0]->model, *after = sessions[1]->model;
    const char *stage = arguments_option(arguments, "stage");
    if (!stage)
        stage = string_equal(before->format, after->format) ? "file" : "final";
    Diff diff = {0};
    Error error;
    bool succeeded = seek_stage(sessions[0], stage, &refusals[0], &error) &&
                     seek_stage(sessions[1], stage, &refusals[1], &error) &&
                     diff_models(before, after, arguments->progress, &diff, &error) &&
                     report(arguments, &diff, stage, &error);
    bool differ = diff_change_count(&diff) > 0;
    diff_free(&diff);
    for (size_t side = 0; side < 2; side++)
        for (size_t i = 0; i < sessions[side]->model->notes.count; i++)
            command_say(sessions[side]->model->notes.items[i]);
    return !succeeded ? command_fail(&error) : differ ? EXIT_BAD_INPUT : EXIT_DONE;
}

static int run(const Arguments *arguments) {
    const char *stage = arguments_option(arguments, "stage");
    if (stage && !string_in_words(stage, "file lowered final"))
        return command_misuse("--stage is file, lowered or final");
    Error refusals[2];
    Session *sessions[2] = {open_side(arguments, 0, &refusals[0])};
    sessions[1] = sessions[0] ? open_side(arguments, 1, &refusals[1]) : NULL;
    int status = sessions[1] ? compare(arguments, sessions, refusals)
                             : command_fail(&refusals[sessions[0] ? 1 : 0]);
    session_free(sessions[0]);
    session_free(sessions[1]);
    return status;
}

const Command diff_command = {
    .name = "diff",
    .operands = "A B",
    .summary = "compare two models of any formats",
    .description =
        "Pairs the nodes of two models by name and then by structure, and shows those "
        "that were removed, added or changed: side by side on a terminal, and as text "
        "otherwise. Two files of one format are compared as they are written, and two of "
        "different formats after graphstep's passes. Exits with 1 if they differ.",
    .least_operands = 2,
    .most_operands = 2,
    .loads_model = true,
    .reports = true,
    .options =
        OPTIONS({"stage", "STAGE", "file (as written), lowered (to OpenVINO's ops) or final"},
                {"text", NULL, "print text, on a terminal too"}),
    .run = run,
};
