/* Misses of the kinds `order` and `disabled`. The rules are tried after each pass that changed
 * something, and a site is followed by its node of the file, which outlives rewrites. */
#include "src/inspect/why_search.h"
#include "src/rewrite/apply.h"
#include "src/rewrite/explain.h"

/* A site at which a stage's pattern has been whole. */
typedef struct Sighting {
    Miss miss;       /* from the last time that it was */
    int first, last; /* the stages after which it first and last was; -1 for the start */
} Sighting;

typedef struct Timeline {
    Inquiry *inquiry;
    const Stage *stages;
    int stage_count, start, end; /* the first and the last stage after which the rules are tried */
    Map fired, sighted;          /* by site_key; the second leads to a Sighting */
    LIST(Sighting *) sightings;
} Timeline;

static uint64_t site_key(int stage, const Node *site) {
    return (uint64_t)stage << 32 | site->origin->id;
}

static void note_firings(Timeline *timeline, int index) {
    const Stage *stage = &timeline->stages[index];
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++) {
        Node *root = history_rewrite(timeline->inquiry->session->model, step)->root;
        *map_slot_number(&timeline->fired, site_key(index, root)) = root;
    }
}

static bool find_whole_match(const RuleSet *set, Node *root, Match *match) {
    for (const Rule *rule = set->rules; rule; rule = rule->next)
        if (pattern_may_end_in(rule->pattern, root->op) && match_find(rule, root, 0, match))
            return rule->rewrite != NULL;
    return false;
}

static void sight(Timeline *timeline, int stage, int after, const Match *match) {
    Arena *arena = timeline->inquiry->arena;
    void **slot = map_slot_number(&timeline->sighted, site_key(stage, match->root));
    if (!*slot) {
        *slot = arena_copy(arena, &(Sighting){.first = after}, sizeof(Sighting));
        LIST_PUSH(&timeline->sightings, *slot);
    }
    Sighting *sighting = *slot;
    if (!sighting->miss.match || !match_has_same_nodes(sighting->miss.match, match))
        sighting->miss = explain_match(arena, arena_copy(arena, match, sizeof *match), stage);
    sighting->miss.step = timeline->inquiry->session->model->history.step;
    sighting->last = after;
}

static bool look_after(Timeline *timeline, int after) {
    Inquiry *inquiry = timeline->inquiry;
    Model *model = inquiry->session->model;
    history_seek(model, after < 0 ? 0 : timeline->stages[after].last_step);
    bool goes_on = true;
    for (int stage = 0; stage < timeline->stage_count && goes_on; stage++) {
        NodeList roots = {0};
        if (inquiry_covers(inquiry, stage))
            rules_list_candidates(model, timeline->stages[stage].rules, &roots);
        for (size_t i = 0; i < roots.count && (goes_on = inquiry_continue(inquiry)); i++) {
            Match match;
            if (!map_get_number(&timeline->fired, site_key(stage, roots.items[i])) &&
                find_whole_match(timeline->stages[stage].rules, roots.items[i], &match) &&
                inquiry_concerns(inquiry, &match))
                sight(timeline, stage, after, &match);
        }
        LIST_FREE(&roots);
    }
    return goes_on;
}

static const Stage *next_busy_stage(const Timeline *timeline, int after) {
    int index = after + 1;
    while (index < timeline->stage_count - 1 && !stage_rewrite_count(&timeline->stages[index]))
        index++;
    return &timeline->stages[index];
}

static Defect blame_breaker(const Timeline *timeline, const Sighting *sighting) {
    Arena *arena = timeline->inquiry->arena;
    const Match *match = sighting->miss.match;
    const Stage *breaker = next_busy_stage(timeline, sighting->last);
    const char *own = timeline->stages[sighting->miss.pass].pass->name,
               *other = breaker->pass->name;
    Defect defect = {MISS_ORDER, match->root, .expected = "a whole pattern when the pass runs",
                     .found = arena_format(arena, "broken by %s", other)};
    for (int i = 0; i < match->node_count; i++)
        if (!node_exists_at(match->nodes[i].node, breaker->last_step))
            defect.culprit = match->nodes[i].node;
    defect.message = arena_format(arena, "The pattern was whole until %s%s changed %s.",
                                  timeline->inquiry->is_dumps ? "OpenVINO's " : "", other,
                                  node_source_name(defect.culprit));
    if (!timeline->inquiry->is_dumps)
        defect.remedy =
            arena_format(arena, "run it earlier, with --move %s:before:%s, or use --disable %s",
                         own, other, other);
    return defect;
}

static Defect blame_completer(const Timeline *timeline, const Sighting *sighting) {
    Arena *arena = timeline->inquiry->arena;
    const char *own = timeline->stages[sighting->miss.pass].pass->name;
    Defect defect = {
        MISS_ORDER, sighting->miss.site, .expected = "a whole pattern when the pass runs",
        .found = "whole from the start",
        .message = "The pattern is whole from the start, and no pass of OpenVINO's fused it."};
    if (sighting->first < 0)
        return defect;
    const char *other = timeline->stages[sighting->first].pass->name;
    defect.found = arena_format(arena, "completed by %s", other);
    if (timeline->inquiry->is_dumps) {
        defect.message = arena_format(
            arena, "OpenVINO's %s completed the pattern, and no later pass fused it.", other);
    } else {
        defect.message = arena_format(
            arena, "The pattern became whole only through %s, which runs later.", other);
        defect.remedy = arena_format(arena, "run it later, with --move %s:after:%s", own, other);
    }
    return defect;
}

static Defect blame_switch(const Timeline *timeline, const Miss *miss) {
    Arena *arena = timeline->inquiry->arena;
    const char *own = timeline->stages[miss->pass].pass->name;
    return (Defect){
        MISS_DISABLED,
        miss->site,
        .expected = "the pass switched on",
        .found = "the pass switched off",
        .message = arena_format(arena, "The pattern is whole, and %s is switched off.", own),
        .remedy = "switch it on: leave it out of --disable, and stop after no earlier pass"};
}

static bool is_fused_away(const Inquiry *inquiry, const Match *match) {
    size_t step = match->root->removed_by;
    return match->leftover_count || inquiry_finds_taken(inquiry, match) ||
           (step && session_stage_at(inquiry->session, step)->pass->is_fusion);
}

static size_t count_computing(const NodeList *nodes) {
    size_t count = 0;
    for (size_t i = 0; i < nodes->count; i++)
        count += !node_is_const(nodes->items[i]);
    return count;
}

/* Dumps do not say what a rewrite meant. One that takes most of a whole pattern, and leaves fewer
 * nodes, has fused it. */
static bool is_fused_by_openvino(const Inquiry *inquiry, const Match *match) {
    size_t step = match->root->removed_by;
    if (!inquiry->is_dumps || !inquiry_finds_taken(inquiry, match))
        return false;
    Change change = history_change(inquiry->session->model, step - 1, step);
    bool shrinks = count_computing(&change.added) < count_computing(&change.removed);
    change_free(&change);
    return shrinks;
}

static void note_foreign_fusion(const Inquiry *inquiry, const Miss *miss) {
    ForeignFusions *foreign = &inquiry->report->foreign[miss->pass];
    if (foreign->count++ == 0)
        foreign->first_step = miss->site->removed_by;
    if (inquiry->target)
        inquiry->report->fusing_step = miss->site->removed_by;
}

static void judge(const Timeline *timeline, const Sighting *sighting) {
    Inquiry *inquiry = timeline->inquiry;
    Miss miss = sighting->miss;
    const Stage *own = &timeline->stages[miss.pass];
    size_t own_step = inquiry_step_of(inquiry, miss.pass), removal = miss.site->removed_by;
    size_t first_step = sighting->first < 0 ? 0 : timeline->stages[sighting->first].last_step;
    bool lasts = sighting->last == timeline->end;
    if (removal > own->first_step && removal <= own->last_step)
        return;
    if (!own->enabled && !inquiry->is_dumps && first_step <= own_step && miss.step >= own_step) {
        miss.defects[0] = blame_switch(timeline, &miss);
    } else if (lasts) {
        miss.defects[0] = blame_completer(timeline, sighting);
    } else if (is_fused_by_openvino(inquiry, miss.match)) {
        note_foreign_fusion(inquiry, &miss);
        return;
    } else if (miss.step < own_step) {
        miss.defects[0] = blame_breaker(timeline, sighting);
        miss.is_faint = is_fused_away(inquiry, miss.match);
    } else {
        return;
    }
    miss.defect_count = 1;
    if (!miss.is_faint || inquiry->pass >= 0 || inquiry->target)
        LIST_PUSH(&inquiry->misses, miss);
}

bool why_find_whole_matches(Inquiry *inquiry) {
    const Pipeline *pipeline = inquiry->session->pipeline;
    Timeline timeline = {inquiry, pipeline->stages.items, (int)pipeline->stages.count, -1};
    for (int i = 0; i < timeline.stage_count; i++) {
        if (inquiry_covers(inquiry, i))
            note_firings(&timeline, i);
        if (!inquiry->is_dumps && timeline.stages[i].pass->phase == PHASE_FRONT)
            timeline.start = i;
    }
    size_t last_step = inquiry_step_of(inquiry, timeline.stage_count - 1);
    bool goes_on = true;
    for (int i = timeline.start; i < timeline.stage_count && goes_on; i++) {
        const Stage *stage = &timeline.stages[i];
        if (i == timeline.start || (stage_rewrite_count(stage) && stage->last_step <= last_step)) {
            goes_on = look_after(&timeline, i);
            timeline.end = i;
        }
    }
    for (size_t i = 0; i < timeline.sightings.count && goes_on; i++)
        judge(&timeline, timeline.sightings.items[i]);
    map_free(&timeline.fired);
    map_free(&timeline.sighted);
    LIST_FREE(&timeline.sightings);
    return goes_on;
}
