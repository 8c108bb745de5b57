#include "ui/cli/verify_report.h"

#include "ui/cli/data_files.h"
#include "ui/draw/figure.h"
#include "ui/draw/label.h"

enum {
    PASS_WIDTH = 28,
    OUTPUT_WIDTH = 48
};

/* The verdicts on one pass's rewrites. */
typedef struct PassSummary {
    size_t counts[JUDGED_DIFFERENT + 1];
    size_t probed;
    const char *omitted; /* why the first that was not checked was not */
} PassSummary;

static PassSummary summarise(const Verification *verification, const Stage *stage) {
    PassSummary summary = {0};
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++) {
        const Verdict *verdict = &verification->verdicts[step];
        summary.counts[verdict->judgement]++;
        summary.probed += verdict->probe_count > 0;
        if (verdict->judgement == JUDGED_NOT && !summary.omitted)
            summary.omitted = verdict->reason;
    }
    return summary;
}

static void add_pass(Page *page, const Verification *verification, const Stage *stage) {
    PassSummary summary = summarise(verification, stage);
    const size_t *counts = summary.counts;
    Line *line = page_line(page);
    line_pad(line, 2);
    line_add_name(line, ROLE_STRONG, stage->pass->name, PASS_WIDTH);
    line_pad(line, PASS_WIDTH + 2);
    line_format(line, ROLE_PLAIN, " %6zu  ", stage_rewrite_count(stage));
    if (counts[JUDGED_DIFFERENT])
        line_format(line, ROLE_FAULT, "%zu DIFFERENT  ", counts[JUDGED_DIFFERENT]);
    if (counts[JUDGED_SAME] == stage_rewrite_count(stage))
        line_add(line, ROLE_ADDED, "same  ");
    else if (counts[JUDGED_SAME])
        line_format(line, ROLE_ADDED, "%zu same  ", counts[JUDGED_SAME]);
    if (counts[JUDGED_NOT] == stage_rewrite_count(stage))
        line_format(line, ROLE_FAINT, "not checked: %s", summary.omitted);
    else if (counts[JUDGED_NOT])
        line_format(line, ROLE_FAINT, "%zu not checked: %s", counts[JUDGED_NOT], summary.omitted);
}

static void add_outputs(Page *page, const char *heading, const OutputVerdicts *outputs) {
    int width = 0;
    for (size_t i = 0; i < outputs->count; i++)
        width = MAX(width, (int)strnlen(outputs->items[i].name, OUTPUT_WIDTH));
    if (outputs->count)
        page_heading(page, heading);
    for (size_t i = 0; i < outputs->count; i++) {
        const Verdict *verdict = &outputs->items[i].verdict;
        Line *line = page_line(page);
        line_pad(line, 2);
        line_add_name(line, ROLE_STRONG, outputs->items[i].name, OUTPUT_WIDTH);
        line_pad(line, width + 4);
        if (verdict->judgement == JUDGED_DIFFERENT)
            line_format(line, ROLE_FAULT, "DIFFERENT: %s", verdict->reason);
        else if (verdict->deviation.absolute == 0)
            line_add(line, ROLE_ADDED, "identical");
        else
            line_format(line, ROLE_ADDED, "same, to %.1e of its largest value",
                        verdict->deviation.relative);
    }
}

static const char *root_name(const Rewrite *rewrite) {
    return rewrite->root ? node_source_name(rewrite->root) : NULL;
}

static void add_failure(Page *page, Session *session, size_t step, const Verdict *verdict) {
    const Rewrite *rewrite = history_rewrite(session->model, step);
    page_heading(page, "The first rewrite that changes a result");
    page_field(page, "  pass", 10, ROLE_FAULT, session_stage_at(session, step)->pass->name);
    page_field(page, "  rule", 10, ROLE_PLAIN, rewrite->rule);
    page_field(page, "  node", 10, ROLE_PLAIN, root_name(rewrite));
    page_field(page, "  step", 10, ROLE_PLAIN, label_count(step).text);
    page_field(page, "  error", 10, ROLE_PLAIN,
               arena_format(&session->arena, "on %s, %s", verdict->values, verdict->reason));
    page_line(page);
    Listing listing = {0};
    listing_of_change(&listing, session->model, step - 1, step, NULL);
    figure_add_to_page(page, &listing, 2);
    listing_free(&listing);
}

static void add_conclusion(Page *page, const Verification *verification) {
    const size_t *counts = verification->counts;
    Label checked = label_plural(counts[JUDGED_SAME] + counts[JUDGED_DIFFERENT], "rewrite");
    page_line(page);
    Line *line = page_line(page);
    if (verification_holds(verification))
        line_format(line, ROLE_ADDED, "Verified: no difference in %s checked, or in the outputs.",
                    checked.text);
    else if (counts[JUDGED_DIFFERENT])
        line_format(line, ROLE_FAULT, "Failed: a difference in %zu of %s checked.",
                    counts[JUDGED_DIFFERENT], checked.text);
    else
        line_format(line, ROLE_FAULT,
                    "Failed: the outputs differ, although none of %s checked does.", checked.text);
    if (verification->first_step && !verification->expectations.count)
        line_add(page_line(page), ROLE_FAINT,
                 "To check the lowering too, give the framework's outputs with --expect.");
}

static json_t *verdict_json(const Verdict *verdict) {
    static const char *const words[] = {"not checked", "same", "different"};
    return json_pack("{ss so so so so}", "verdict", words[verdict->judgement], "reason",
                     json_text(verdict->reason), "values", json_text(verdict->values),
                     "absolute_error", json_finite(verdict->deviation.absolute), "relative_error",
                     json_finite(verdict->deviation.relative));
}

static json_t *named_verdict_json(const char *name, const Verdict *verdict) {
    json_t *json = json_pack("{so}", "name", json_text(name));
    json_object_update_new(json, verdict_json(verdict));
    return json;
}

static json_t *outputs_json(const OutputVerdicts *outputs) {
    json_t *list = json_array();
    for (size_t i = 0; i < outputs->count; i++)
        json_array_append_new(
            list, named_verdict_json(outputs->items[i].name, &outputs->items[i].verdict));
    return list;
}

static json_t *failures_json(const Session *session, const Verification *verification) {
    json_t *list = json_array();
    for (size_t step = 1; step <= verification->last_step; step++) {
        if (verification->verdicts[step].judgement != JUDGED_DIFFERENT)
            continue;
        const Rewrite *rewrite = history_rewrite(session->model, step);
        json_t *json = json_pack("{sI so so so}", "step", (json_int_t)step, "pass",
                                 json_text(session_stage_at(session, step)->pass->name), "rule",
                                 json_text(rewrite->rule), "node", json_text(root_name(rewrite)));
        json_object_update_new(json, verdict_json(&verification->verdicts[step]));
        json_array_append_new(list, json);
    }
    return list;
}

static json_t *passes_json(const Pipeline *pipeline, const Verification *verification) {
    json_t *list = json_array();
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const Stage *stage = &pipeline->stages.items[i];
        if (stage_rewrite_count(stage) == 0)
            continue;
        PassSummary summary = summarise(verification, stage);
        json_array_append_new(list,
                              json_pack("{so sI sI sI sI so}", "pass", json_text(stage->pass->name),
                                        "same", (json_int_t)summary.counts[JUDGED_SAME],
                                        "different", (json_int_t)summary.counts[JUDGED_DIFFERENT],
                                        "probed", (json_int_t)summary.probed, "not_checked",
                                        (json_int_t)summary.counts[JUDGED_NOT], "reason",
                                        json_text(summary.omitted)));
    }
    return list;
}

void report_verification(Session *session, const Verification *verification, bool json) {
    const Pipeline *pipeline = session->pipeline;
    if (json) {
        command_print_json(json_pack(
            "{sb so so so so so}", "verified", verification_holds(verification), "inputs",
            data_json(&verification->run.inputs), "passes", passes_json(pipeline, verification),
            "failures", failures_json(session, verification), "outputs",
            outputs_json(&verification->outputs), "expected",
            outputs_json(&verification->expectations)));
        return;
    }
    Page page = drawing_start_page();
    data_add_to_page(&page, "Inputs", &verification->run.inputs);
    if (verification->last_step)
        page_heading(&page, "Rewrites");
    for (size_t i = 0; i < pipeline->stages.count; i++)
        if (stage_rewrite_count(&pipeline->stages.items[i]))
            add_pass(&page, verification, &pipeline->stages.items[i]);
    add_outputs(&page, "Outputs, the last graph against the first", &verification->outputs);
    add_outputs(&page, "Outputs, against --expect", &verification->expectations);
    if (verification->first_failure)
        add_failure(&page, session, verification->first_failure,
                    &verification->verdicts[verification->first_failure]);
    add_conclusion(&page, verification);
    drawing_print_page(&page);
}

static void add_shared_tensors(Page *page, const Contrast *contrast) {
    const Tensor *tensor = contrast->first.tensor;
    page_heading(page, "Tensors that both have");
    Line *line = page_line(page);
    line_format(line, ROLE_PLAIN, "  %zu compared, %zu different", contrast->shared_count,
                contrast->different_count);
    if (contrast->unlike_count)
        line_format(line, ROLE_FAINT, "; %zu more have another type or shape",
                    contrast->unlike_count);
    if (contrast->first_healed)
        line_format(page_line(page), ROLE_FAINT,
                    "  %zu with other values that reach no output, the first being %s",
                    contrast->healed_count, contrast->first_healed->name);
    if (!tensor)
        return;
    page_heading(page, "The first that differs");
    page_field(page, "  tensor", 10, ROLE_FAULT, tensor->name);
    page_field(page, "  op", 10, ROLE_PLAIN, tensor->producer->origin->op->name);
    page_field(page, "  node", 10, ROLE_PLAIN, node_source_name(tensor->producer));
    page_field(page, "  error", 10, ROLE_PLAIN, contrast->first.reason);
}

void report_contrast(const Contrast *contrast, bool json) {
    const Tensor *tensor = contrast->first.tensor;
    bool holds = outputs_agree(&contrast->outputs);
    if (json) {
        command_print_json(json_pack(
            "{sb so sI sI sI sI so so}", "verified", holds, "inputs",
            data_json(&contrast->run.inputs), "compared", (json_int_t)contrast->shared_count,
            "different", (json_int_t)contrast->different_count, "healed",
            (json_int_t)contrast->healed_count, "unlike", (json_int_t)contrast->unlike_count,
            "first", tensor ? named_verdict_json(tensor->name, &contrast->first) : json_null(),
            "outputs", outputs_json(&contrast->outputs)));
        return;
    }
    Page page = drawing_start_page();
    data_add_to_page(&page, "Inputs", &contrast->run.inputs);
    add_shared_tensors(&page, contrast);
    add_outputs(&page, "Outputs, the second model against the first", &contrast->outputs);
    page_line(&page);
    line_add(page_line(&page), holds ? ROLE_ADDED : ROLE_FAULT,
             holds ? "Verified: the models agree on these inputs." : "Failed: the models differ.");
    drawing_print_page(&page);
}
