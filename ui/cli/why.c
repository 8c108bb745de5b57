#include "src/inspect/why.h"
#include "ui/cli/command.h"

enum {
    MOST_LIKENESSES = 5
};

typedef struct Answer {
    Session *session;
    WhyQuery query;
    WhyReport report;
    size_t shown; /* entries */
} Answer;

static const Stage *stage_at(const Answer *answer, size_t index) {
    return &answer->session->pipeline->stages.items[index];
}

static size_t count_fired(const Answer *answer, size_t index) {
    return why_count_fired(answer->session, &answer->report, (int)index);
}

static bool is_counted(const Answer *answer, size_t index) {
    const Stage *stage = stage_at(answer, index);
    if (answer->query.pass)
        return string_equal(stage->pass->name, answer->query.pass);
    return answer->report.missed[index] || (stage->pass->is_fusion && count_fired(answer, index));
}

/* In IR, whatever our passes fuse is something that its converter left unfused. */
static bool is_converted_already(const Answer *answer) {
    return !answer->report.is_of_dumps &&
           string_equal(answer->session->model->format, "OpenVINO IR");
}

static const char *site_of_step(const Answer *answer, size_t step) {
    const Node *root = history_rewrite(answer->session->model, step)->root;
    return root ? node_source_name(root) : "";
}

static void print_counts(Text *text, const Answer *answer) {
    size_t printed = 0;
    for (size_t i = 0; i < answer->session->pipeline->stages.count; i++) {
        const Stage *stage = stage_at(answer, i);
        if (!is_counted(answer, i))
            continue;
        text_append_printable(text, stage->pass->name);
        text_append(text, ": ");
        why_print_count(text, answer->session, &answer->report, (int)i);
        if (is_converted_already(answer) && stage_rewrite_count(stage)) {
            text_append(text, " by graphstep, and left unfused in this IR; the first is ");
            text_append_printable(text, site_of_step(answer, stage->first_step + 1));
        }
        text_append(text, "\n");
        printed++;
    }
    if (!answer->query.pass && !answer->shown)
        text_append(text, printed ? "No fusion was missed.\n"
                                  : "No fusion fired, and nothing in this model is like one.\n");
}

static void print_fate(Text *text, const Answer *answer) {
    size_t step = answer->report.fusing_step;
    if (!step && answer->shown)
        return;
    text_append_printable(text, answer->query.node);
    if (step && answer->report.is_of_dumps) {
        text_format(text, " was fused by OpenVINO's %s, which ",
                    session_stage_at(answer->session, step)->pass->name);
        text_append_printable(text, history_rewrite(answer->session->model, step)->rule);
    } else if (step) {
        text_format(text, " was fused by %s, rule %s, into ",
                    session_stage_at(answer->session, step)->pass->name,
                    history_rewrite(answer->session->model, step)->rule);
        text_append_printable(text, site_of_step(answer, step));
    } else if (answer->query.pass) {
        text_append(text, " is no part of a miss of ");
        text_append_printable(text, answer->query.pass);
    } else {
        text_append(text, " was not fused, and is like no part of a fusion's pattern");
    }
    text_append(text, ".\n");
}

/* Beside a better answer, a distant likeness gets its heading only. */
static void print_entries(Text *text, const Answer *answer) {
    const WhyEntry *entries = answer->report.entries.items;
    for (size_t i = 0; i < answer->shown; i++) {
        if (entries[i].miss.is_faint && (answer->report.fusing_step || !entries[0].miss.is_faint)) {
            why_print_heading(text, answer->session, &entries[i].miss);
            text_append(text, i + 1 == answer->shown && !answer->query.node ? "\n" : "");
        } else {
            why_print_entry(text, answer->session, &answer->report, &entries[i]);
            text_append(text, "\n");
        }
    }
}

static void print_text(const Answer *answer) {
    Text text = {0};
    if (answer->report.is_of_dumps)
        text_append(&text, "The passes that ran are OpenVINO's. The rules are graphstep's, and "
                           "OpenVINO's own may differ.\n\n");
    if (is_converted_already(answer))
        text_append(&text,
                    "What the converter fused is one node in this IR, and is not counted.\n\n");
    if (answer->query.node)
        print_fate(&text, answer);
    print_entries(&text, answer);
    if (!answer->query.node)
        print_counts(&text, answer);
    command_print(&text);
}

static json_t *json_defect(const Defect *defect) {
    json_t *related = json_array();
    if (defect->related)
        json_array_append_new(related, json_text(node_source_name(defect->related)));
    return json_pack("{ss so so so so so so}", "kind", miss_kind_name(defect->kind), "node",
                     json_text(node_source_name(defect->culprit)), "related", related, "expected",
                     json_text(defect->expected), "found", json_text(defect->found), "message",
                     json_text(defect->message), "remedy", json_text(defect->remedy));
}

static json_t *json_entry(const Answer *answer, const WhyEntry *entry) {
    const Miss *miss = &entry->miss;
    json_t *sites = json_array(), *further = json_array();
    for (size_t i = 0; i < entry->site_count; i++)
        json_array_append_new(sites, json_text(node_source_name(entry->sites[i])));
    for (int i = 1; i < miss->defect_count; i++)
        json_array_append_new(further, json_defect(&miss->defects[i]));
    json_t *json =
        json_pack("{so so}", "pass", json_text(stage_at(answer, (size_t)miss->pass)->pass->name),
                  "rule", json_text(miss->rule));
    json_object_update_new(json, json_defect(&miss->defects[0]));
    json_object_update_new(json,
                           json_pack("{si si so so so sb}", "matched", miss->matched, "of",
                                     miss->of, "sites", sites, "pattern", json_text(miss->pattern),
                                     "further_defects", further, "distant", miss->is_faint));
    if (entry->trial)
        json_object_set_new(json, "trial",
                            json_pack("{so so?}", "message", json_text(entry->trial), "error",
                                      entry->is_measured ? json_real(entry->trial_error) : NULL));
    return json;
}

static void print_json(const Answer *answer) {
    json_t *misses = json_array(), *fired = json_object(), *missed = json_object();
    for (size_t i = 0; i < answer->shown; i++)
        json_array_append_new(misses, json_entry(answer, &answer->report.entries.items[i]));
    for (size_t i = 0; i < answer->session->pipeline->stages.count; i++) {
        const Stage *stage = stage_at(answer, i);
        if (!is_counted(answer, i))
            continue;
        json_object_set_new(fired, stage->pass->name,
                            json_integer((json_int_t)count_fired(answer, i)));
        json_object_set_new(missed, stage->pass->name,
                            json_integer((json_int_t)answer->report.missed[i]));
    }
    size_t step = answer->report.fusing_step;
    command_print_json(
        json_pack("{so so so ss*}", "misses", misses, "fired", fired, "missed", missed, "fused_by",
                  step ? session_stage_at(answer->session, step)->pass->name : NULL));
}

static bool parse_requirement(const char *given, size_t *name_length, size_t *count) {
    const char *digits = strrchr(given, '=');
    if (!digits || digits == given || !digits[1] || digits[1 + strspn(digits + 1, "0123456789")])
        return false;
    *name_length = (size_t)(digits - given);
    *count = strtoull(digits + 1, NULL, 10);
    return true;
}

/* On dumps the fusions have to be looked for, and the report may be about something else. */
static bool count_required(const Answer *answer, const char *pass, size_t *fired, Error *error) {
    int index = pipeline_find(answer->session->pipeline, pass, error);
    if (index < 0 || !answer->report.is_of_dumps) {
        *fired = index < 0 ? 0 : count_fired(answer, (size_t)index);
        return index >= 0;
    }
    WhyReport report;
    bool succeeded = why_explain(answer->session, (WhyQuery){pass}, NULL, &report, error);
    *fired = why_count_fired(answer->session, &report, index);
    why_free(&report);
    return succeeded;
}

static int check_requirement(const Answer *answer, const char *given) {
    Session *session = answer->session;
    size_t length, wanted, fired;
    if (!parse_requirement(given, &length, &wanted))
        return command_misuse("--require takes PASS=N, not '%s'", given);
    Error error;
    const char *name = arena_substring(&session->arena, given, length);
    if (!count_required(answer, name, &fired, &error))
        return command_fail(&error);
    if (fired == wanted)
        return EXIT_DONE;
    error_write(&error, "%s: %s fired %zu time%s, and is required to fire %zu",
                session->model->path, name, fired, fired == 1 ? "" : "s", wanted);
    return command_fail(&error);
}

static int check_requirements(const Answer *answer, const Arguments *arguments) {
    int worst = EXIT_DONE;
    for (size_t i = 0; i < arguments->given.count; i++) {
        if (string_equal(arguments->given.items[i].name, "require")) {
            int status = check_requirement(answer, arguments->given.items[i].value);
            worst = MAX(worst, status);
        }
    }
    return worst;
}

/* Every real miss, and after those only the nearest likenesses. */
static size_t count_shown(const Answer *answer) {
    const WhyReport *report = &answer->report;
    size_t shown = 0;
    while (shown < report->entries.count &&
           (!report->entries.items[shown].miss.is_faint || shown < MOST_LIKENESSES))
        shown++;
    return shown;
}

static bool find_answer(Answer *answer, const Arguments *arguments, Error *error) {
    if (!why_explain(answer->session, answer->query, arguments->progress, &answer->report, error))
        return false;
    answer->shown = count_shown(answer);
    for (size_t i = 0; i < answer->shown && arguments_option(arguments, "try"); i++)
        if (!why_try(answer->session, &answer->report, &answer->report.entries.items[i],
                     arguments->progress, error))
            return false;
    return true;
}

static int run(const Arguments *arguments) {
    Answer answer = {command_open(arguments),
                     {arguments->operand_count > 1 ? arguments->operands[1] : NULL,
                      arguments_option(arguments, "at")}};
    if (!answer.session)
        return EXIT_BAD_INPUT;
    /* Missing weights, or dumps that were left out, limit what the answer can say. */
    for (size_t i = 0; i < answer.session->model->notes.count; i++)
        command_say(answer.session->model->notes.items[i]);
    Error error;
    bool is_found = find_answer(&answer, arguments, &error);
    if (is_found)
        (arguments->json ? print_json : print_text)(&answer);
    int status = is_found ? check_requirements(&answer, arguments) : command_fail(&error);
    why_free(&answer.report);
    session_free(answer.session);
    return status;
}

const Command why_command = {
    .name = "why",
    .operands = "MODEL [PASS]",
    .summary = "say why a fusion did not fire",
    .description = "Lists the places where a pass of graphstep's nearly fired, best first, each "
                   "with the one thing that stood in its way. With a pass or a node it looks "
                   "harder, and also lists places with several defects.",
    .least_operands = 1,
    .most_operands = 2,
    .loads_model = true,
    .reports = true,
    .options = OPTIONS({"at", "NODE", "every rule that came near this node"},
                       {"try", NULL, "force each rewrite on a copy, and measure the error"},
                       {"require", "PASS=N", "exit with 1 unless the pass fired N times"}),
    .run = run,
};
