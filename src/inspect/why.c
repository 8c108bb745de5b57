/* Gathers the misses that a query asks for, ranks them, and folds the repeats of one cause. */
#include "src/inspect/why_search.h"

static bool has_foreign_stages(const Pipeline *pipeline) {
    const Pass *last = LIST_LAST(&pipeline->stages).pass;
    return !last->run && !last->rules;
}

/* A name of the file, or one that a rewrite gave. */
static const Node *find_target(Model *model, const char *name, Error *error) {
    Error later_error;
    const Node *node = model_find_node(model, name, &later_error);
    history_seek(model, 0);
    const Node *original = model_find_node(model, name, error);
    return original ? original : node ? node->origin : NULL;
}

static bool has_plain_miss(const Inquiry *inquiry, size_t first) {
    for (size_t i = first; i < inquiry->misses.count; i++)
        if (!inquiry->misses.items[i].is_faint)
            return true;
    return false;
}

static bool find_near_matches(Inquiry *inquiry, int stage) {
    history_seek(inquiry->session->model, inquiry_step_of(inquiry, stage));
    size_t first = inquiry->misses.count;
    int most = inquiry->target ? MAX_DEFECTS : inquiry->pass >= 0 ? 2 : 1;
    for (int flaws = 1; flaws <= most && !has_plain_miss(inquiry, first); flaws++) {
        inquiry->misses.count = first;
        if (!why_find_near_matches(inquiry, stage, flaws))
            return false;
    }
    return true;
}

static bool names_target(const Miss *miss, const Node *target) {
    const Defect *defect = &miss->defects[0];
    return miss->site->origin == target || (defect->culprit && defect->culprit->origin == target) ||
           (defect->related && defect->related->origin == target);
}

static void add_recorded_misses(Inquiry *inquiry) {
    const MissList *recorded = &inquiry->session->pipeline->misses;
    for (size_t i = 0; i < recorded->count; i++) {
        Miss miss = recorded->items[i];
        if (!miss.defects[0].culprit)
            miss.defects[0].culprit = miss.site;
        if ((inquiry->pass < 0 || inquiry->pass == miss.pass) &&
            (inquiry->target ? names_target(&miss, inquiry->target)
                             : inquiry->pass >= 0 || !miss.is_faint))
            LIST_PUSH(&inquiry->misses, miss);
    }
}

static bool find_misses(Inquiry *inquiry) {
    for (int stage = 0; stage < (int)inquiry->session->pipeline->stages.count; stage++)
        if (inquiry_covers(inquiry, stage) && !find_near_matches(inquiry, stage))
            return false;
    add_recorded_misses(inquiry);
    return why_find_whole_matches(inquiry);
}

static int compare_misses(const void *a, const void *b) {
    const Miss *left = a, *right = b;
    const int differences[] = {
        left->is_faint - right->is_faint,
        left->defect_count - right->defect_count,
        !right->match - !left->match,
        left->match && right->match ? match_compare(left->match, right->match)
                                    : right->matched - left->matched,
        left->pass - right->pass,
        (int)left->site->origin->id - (int)right->site->origin->id,
        (int)left->site->id - (int)right->site->id,
    };
    for (size_t i = 0; i < COUNT_OF(differences); i++)
        if (differences[i])
            return differences[i];
    return 0;
}

/* One place in the model gets one explanation: the best. Asked about a node, one for each pass. */
static bool claim_place(Map *claimed, const Miss *miss, bool for_each_pass) {
    uint64_t group = for_each_pass || !miss->match ? (uint64_t)(miss->pass + 1) << 32 : 0;
    if (map_get_number(claimed, group | miss->site->origin->id) ||
        (miss->match && map_get_number(claimed, group | miss->defects[0].culprit->origin->id)))
        return false;
    *map_slot_number(claimed, group | miss->site->origin->id) = miss->site;
    for (int i = 0; i < miss->row_count; i++)
        if (miss->rows[i].node)
            *map_slot_number(claimed, group | miss->rows[i].node->origin->id) = miss->site;
    return true;
}

/* Equal for the misses that one change to the source model would mend. */
static const char *cause_of(Arena *arena, const Miss *miss) {
    Text key = {0};
    text_format(&key, "%d %s %d", miss->pass, miss->rule, miss->is_faint);
    for (int i = 0; i < miss->defect_count; i++) {
        const Defect *defect = &miss->defects[i];
        bool names_a_node = defect->kind == MISS_SHARED || defect->kind == MISS_OPERAND ||
                            defect->kind == MISS_NOT_CONSTANT;
        bool shapes_vary =
            defect->kind == MISS_ATTRIBUTE && defect->found && strchr(defect->found, '[');
        const char *found = names_a_node || shapes_vary || !defect->found ? "" : defect->found;
        text_format(&key, "|%d %s %s %s", defect->kind, defect->culprit->op->name,
                    defect->kind == MISS_SHARED && defect->related ? defect->related->op->name : "",
                    found);
    }
    return text_finish(&key, arena);
}

/* The pass that fused the node asked about did not also come near it. */
static bool is_idle_likeness(const Inquiry *inquiry, const Miss *miss) {
    size_t step = inquiry->report->fusing_step;
    return step && miss->is_faint &&
           history_rewrite(inquiry->session->model, step)->pass == miss->pass;
}

static void fold(const Inquiry *inquiry, WhyReport *report) {
    Map claimed = {0}, by_cause = {0};
    LIST(NodeList) sites = {0};
    for (size_t i = 0; i < inquiry->misses.count; i++) {
        const Miss *miss = &inquiry->misses.items[i];
        if (is_idle_likeness(inquiry, miss) || !claim_place(&claimed, miss, inquiry->target))
            continue;
        void **place = map_slot(&by_cause, cause_of(&report->arena, miss));
        if (!*place) {
            LIST_PUSH(&report->entries, (WhyEntry){*miss});
            LIST_PUSH(&sites, (NodeList){0});
            *place = map_number_as_value(sites.count);
        }
        NodeList *peers = &sites.items[(uintptr_t)*place - 1];
        LIST_PUSH(peers, miss->site);
        report->missed[miss->pass] += !miss->is_faint;
    }
    for (size_t i = 0; i < sites.count; i++) {
        WhyEntry *entry = &report->entries.items[i];
        entry->site_count = sites.items[i].count;
        entry->sites =
            arena_copy(&report->arena, sites.items[i].items, entry->site_count * sizeof(Node *));
        LIST_FREE(&sites.items[i]);
    }
    LIST_FREE(&sites);
    map_free(&claimed);
    map_free(&by_cause);
}

/* The fusion, if any, that took a node which stood for the target. */
static size_t find_fusing_step(const Session *session, const Node *target) {
    const Model *model = session->model;
    for (size_t step = history_last_step(model); step > 0; step--) {
        const Stage *stage = session_stage_at(session, step);
        if (!stage->pass->is_fusion) {
            step = stage->first_step + 1;
            continue;
        }
        Change change = history_change(model, step - 1, step);
        bool took_it = false;
        for (size_t i = 0; i < change.removed.count; i++)
            took_it |= change.removed.items[i]->origin == target;
        change_free(&change);
        if (took_it)
            return step;
    }
    return 0;
}

static bool inquire(Inquiry *inquiry, WhyQuery query, WhyReport *report) {
    Session *session = inquiry->session;
    if (query.pass &&
        (inquiry->pass = pipeline_find(session->pipeline, query.pass, inquiry->error)) < 0)
        return false;
    if (query.node && !(inquiry->target = find_target(session->model, query.node, inquiry->error)))
        return error_add_context(inquiry->error, "%s", session->model->path);
    if (!find_misses(inquiry))
        return false;
    LIST_SORT(&inquiry->misses, compare_misses);
    if (inquiry->target && !inquiry->is_dumps)
        report->fusing_step = find_fusing_step(session, inquiry->target);
    fold(inquiry, report);
    return true;
}

bool why_explain(Session *session, WhyQuery query, const Progress *progress, WhyReport *report,
                 Error *error) {
    *report = (WhyReport){.is_of_dumps = has_foreign_stages(session->pipeline)};
    report->missed = ARENA_NEW(&report->arena, size_t, session->pipeline->stages.count);
    report->foreign = ARENA_NEW(&report->arena, ForeignFusions, session->pipeline->stages.count);
    Inquiry inquiry = {.session = session,
                       .report = report,
                       .arena = &report->arena,
                       .pass = -1,
                       .is_dumps = report->is_of_dumps,
                       .progress = progress,
                       .error = error};
    size_t step = session->model->history.step;
    bool succeeded = inquire(&inquiry, query, report);
    history_seek(session->model, step);
    LIST_FREE(&inquiry.misses);
    return succeeded;
}

void why_free(WhyReport *report) {
    LIST_FREE(&report->entries);
    arena_free(&report->arena);
    report->missed = NULL;
    report->foreign = NULL;
}

size_t why_count_fired(const Session *session, const WhyReport *report, int stage) {
    return stage_rewrite_count(&session->pipeline->stages.items[stage]) +
           report->foreign[stage].count;
}
