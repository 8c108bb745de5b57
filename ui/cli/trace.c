#include "ui/cli/drawing.h"
#include "ui/draw/figure.h"
#include "ui/draw/label.h"
#include "ui/draw/tally.h"

enum {
    NAME_WIDTH = 28
};

/* What a pass did, as read off the journal. */
typedef struct Effect {
    size_t removed, added;
    Tally rules;
} Effect;

static Effect find_effect(const Model *model, const Stage *stage) {
    Change change = history_change(model, stage->first_step, stage->last_step);
    Effect effect = {change.removed.count, change.added.count};
    change_free(&change);
    tally_rules(&effect.rules, model, stage);
    tally_sort(&effect.rules);
    return effect;
}

static void add_stage(Page *page, const Model *model, const Stage *stage, int name_width) {
    Effect effect = find_effect(model, stage);
    Line *line = page_line(page);
    line_add_name(line, ROLE_STRONG, stage->pass->name, name_width);
    line_pad(line, name_width);
    line_format(line, ROLE_PLAIN, " %8zu", stage_rewrite_count(stage));
    line_format(line, ROLE_REMOVED, " %8zu", effect.removed);
    line_format(line, ROLE_ADDED, " %8zu  ", effect.added);
    for (size_t i = 0; i < effect.rules.entries.count; i++) {
        const Count *rule = &effect.rules.entries.items[i];
        line_format(line, ROLE_FAINT, "%s%s", i ? ", " : "", rule->name);
        if (effect.rules.entries.count > 1)
            line_format(line, ROLE_FAINT, " %zu", rule->counts[AFTER]);
    }
    line_cut(line, MIN(page->width, 120));
    tally_free(&effect.rules);
}

static void print_stages(const Session *session) {
    const Pipeline *pipeline = session->pipeline;
    Page page = drawing_start_page();
    int name_width = NAME_WIDTH;
    size_t idle = 0;
    for (size_t i = 0; i < pipeline->stages.count; i++)
        if (stage_rewrite_count(&pipeline->stages.items[i]) > 0)
            name_width = MAX(name_width, (int)strlen(pipeline->stages.items[i].pass->name));
    name_width = MIN(name_width, page.width / 2);
    line_format(page_line(&page), ROLE_FAINT, "%-*s rewrites  removed    added  rules", name_width,
                "pass");
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const Stage *stage = &pipeline->stages.items[i];
        if (stage_rewrite_count(stage) > 0)
            add_stage(&page, session->model, stage, name_width);
        else
            idle += stage->enabled;
    }
    line_format(page_line(&page), ROLE_FAINT, "%s changed nothing.",
                label_plural(idle, "pass").text);
    drawing_print_page(&page);
}

static json_t *stage_json(const Model *model, const Stage *stage) {
    Effect effect = find_effect(model, stage);
    json_t *rules = json_array();
    for (size_t i = 0; i < effect.rules.entries.count; i++) {
        const Count *rule = &effect.rules.entries.items[i];
        json_array_append_new(rules, json_pack("{so sI}", "rule", json_text(rule->name), "rewrites",
                                               (json_int_t)rule->counts[AFTER]));
    }
    tally_free(&effect.rules);
    return json_pack("{so ss sb sI sI sI sI sI so}", "pass", json_text(stage->pass->name), "phase",
                     phase_name(stage->pass->phase), "enabled", stage->enabled, "first_step",
                     (json_int_t)stage->first_step, "last_step", (json_int_t)stage->last_step,
                     "rewrites", (json_int_t)stage_rewrite_count(stage), "removed",
                     (json_int_t)effect.removed, "added", (json_int_t)effect.added, "rules", rules);
}

static void print_stages_json(const Session *session) {
    json_t *passes = json_array();
    for (size_t i = 0; i < session->pipeline->stages.count; i++)
        json_array_append_new(passes,
                              stage_json(session->model, &session->pipeline->stages.items[i]));
    command_print_json(json_pack("{so}", "passes", passes));
}

static void print_rewrites(Model *model, const Stage *stage, Listing *listing) {
    Page page = drawing_start_page();
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++) {
        const Rewrite *rewrite = history_rewrite(model, step);
        Line *line = page_line(&page);
        line_format(line, ROLE_ACCENT, "%s %zu/%zu", stage->pass->name, step - stage->first_step,
                    stage_rewrite_count(stage));
        line_format(line, ROLE_PLAIN, "  step %zu  %s", step, rewrite->rule ? rewrite->rule : "");
        if (rewrite->root)
            line_format(line, ROLE_PLAIN, " at %s", rewrite->root->name);
        listing_of_change(listing, model, step - 1, step, NULL);
        figure_add_to_page(&page, listing, 0);
        page_line(&page);
        drawing_print_page(&page);
    }
}

static json_t *rewrite_json(Model *model, size_t step) {
    const Rewrite *rewrite = history_rewrite(model, step);
    Change change = history_change(model, step - 1, step);
    history_seek(model, step - 1);
    json_t *removed = drawing_nodes_json(&change.removed), *rewired = json_array();
    history_seek(model, step);
    for (size_t i = 0; i < change.rewired.count; i++) {
        const Rewiring *rewiring = &change.rewired.items[i];
        const Node *producer = node_producer(rewiring->node, rewiring->port);
        json_array_append_new(rewired,
                              json_pack("{so si so}", "node", json_text(rewiring->node->name),
                                        "port", rewiring->port, "reads",
                                        json_text(producer ? producer->name : NULL)));
    }
    json_t *json =
        json_pack("{sI so so so so so}", "step", (json_int_t)step, "rule", json_text(rewrite->rule),
                  "at", json_text(rewrite->root ? rewrite->root->name : NULL), "removed", removed,
                  "added", drawing_nodes_json(&change.added), "rewired", rewired);
    change_free(&change);
    return json;
}

/* In a folder of dumps, one name may stand for several runs of a pass. */
static void trace_pass(Session *session, const char *name, bool json) {
    json_t *rewrites = json_array();
    Listing listing = {0};
    size_t count = 0;
    for (size_t i = 0; i < session->pipeline->stages.count; i++) {
        const Stage *stage = &session->pipeline->stages.items[i];
        if (!string_equal(stage->pass->name, name))
            continue;
        count += stage_rewrite_count(stage);
        for (size_t step = stage->first_step + 1; json && step <= stage->last_step; step++)
            json_array_append_new(rewrites, rewrite_json(session->model, step));
        if (!json)
            print_rewrites(session->model, stage, &listing);
    }
    if (json)
        command_print_json(json_pack("{so sO}", "pass", json_text(name), "rewrites", rewrites));
    else if (count == 0)
        command_say(arena_format(&session->arena, "%s changed nothing", name));
    json_decref(rewrites);
    listing_free(&listing);
}

static int run(const Arguments *arguments) {
    Session *session = command_open(arguments);
    if (!session)
        return EXIT_BAD_INPUT;
    const char *pass = arguments->operand_count > 1 ? arguments->operands[1] : NULL;
    Error error;
    bool succeeded = !pass || pipeline_find(session->pipeline, pass, &error) >= 0;
    if (!pass)
        (arguments->json ? print_stages_json : print_stages)(session);
    else if (succeeded)
        trace_pass(session, pass, arguments->json);
    session_free(session);
    return succeeded ? EXIT_DONE : command_fail(&error);
}

const Command trace_command = {
    .name = "trace",
    .operands = "MODEL [PASS]",
    .summary = "what each pass did; with a pass, its diffs",
    .description = "Lists the passes that changed the model, with the nodes that each removed and "
                   "added. With a pass, draws each of its rewrites, before and after.",
    .least_operands = 1,
    .most_operands = 2,
    .loads_model = true,
    .reports = true,
    .run = run,
};
