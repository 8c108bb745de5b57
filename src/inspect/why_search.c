#include "src/inspect/why_search.h"

#include "src/rewrite/explain.h"

enum {
    NODES_BETWEEN_REPORTS = 128,
    NEIGHBOURHOOD = 100
};

bool inquiry_covers(const Inquiry *inquiry, int index) {
    const Stage *stage = &inquiry->session->pipeline->stages.items[index];
    return stage->rules && (inquiry->pass < 0 ? stage->pass->is_fusion : inquiry->pass == index);
}

/* Compression comes last, and hides every constant behind a Convert. */
static size_t find_last_fusing_step(const Session *session) {
    const Pipeline *pipeline = session->pipeline;
    for (size_t i = 0; i < pipeline->stages.count; i++)
        if (string_starts_with(pipeline->stages.items[i].pass->name, "CompressFloatConstants"))
            return pipeline->stages.items[i].first_step;
    return history_last_step(session->model);
}

size_t inquiry_step_of(const Inquiry *inquiry, int stage) {
    const Session *session = inquiry->session;
    return inquiry->is_dumps ? find_last_fusing_step(session)
                             : session->pipeline->stages.items[stage].last_step;
}

bool inquiry_continue(Inquiry *inquiry) {
    const Model *model = inquiry->session->model;
    return inquiry->visited++ % NODES_BETWEEN_REPORTS ||
           progress_report(inquiry->progress, "looking for misses", model->history.step,
                           history_last_step(model), inquiry->error);
}

bool inquiry_concerns(const Inquiry *inquiry, const Match *match) {
    const Node *target = inquiry->target;
    for (int i = 0; i < match->node_count && target; i++)
        if (match->nodes[i].node->origin == target)
            return true;
    for (int i = 0; i < match->flaw_count && target; i++)
        if (match->flaws[i].related && match->flaws[i].related->origin == target &&
            !match->flaws[i].related->input_count)
            return true;
    return !target;
}

static const Stage *remover_of(const Inquiry *inquiry, const Node *node) {
    return node->removed_by ? session_stage_at(inquiry->session, node->removed_by) : NULL;
}

static bool takes_most(const Inquiry *inquiry, const Match *match, const Stage *remover) {
    int removed = 0;
    for (int i = 0; i < match->node_count && remover; i++)
        removed += remover_of(inquiry, match->nodes[i].node) == remover;
    return 2 * removed > match->node_count;
}

bool inquiry_finds_taken(const Inquiry *inquiry, const Match *match) {
    return takes_most(inquiry, match, remover_of(inquiry, match->root));
}

/* A gate that multiplies another tensor is a whole hard sigmoid, and no broken hard swish. */
static bool is_mostly_another_fusion(const Inquiry *inquiry, const Match *match) {
    if (match->flaws[0].kind != FLAW_OPERAND && match->flaws[0].kind != FLAW_OP)
        return false;
    for (int i = 0; i < match->node_count; i++) {
        const Stage *remover = remover_of(inquiry, match->nodes[i].node);
        if (remover && remover->pass->is_fusion && takes_most(inquiry, match, remover))
            return true;
    }
    return false;
}

/* A rule to try, and whether it can afford a flaw in its last node. */
typedef struct Attempt {
    const Rule *rule;
    bool at_any_op;
} Attempt;

typedef struct Sweep {
    Inquiry *inquiry;
    int stage, allowed_flaws;
    bool is_asked; /* about this pass or a node, so that faint matches count */
    LIST(Attempt) attempts;
} Sweep;

/* Both map elements, or both reduce, and they take as many inputs. */
static bool is_of_the_wanted_kind(const Match *match, const Flaw *flaw) {
    if (flaw->pattern->kind != PATTERN_NODE)
        return true;
    const Op *wanted = model_find_op(match->root->graph->model, flaw->pattern->op);
    return wanted && flaw->culprit->input_count == flaw->pattern->operand_count &&
           node_has_trait(flaw->culprit, wanted->traits & (OP_ELEMENTWISE | OP_REDUCTION));
}

/* With few nodes right, a match says little. One node is enough only as a last resort. */
static bool is_worth_telling(const Sweep *sweep, const Match *match) {
    const Inquiry *inquiry = sweep->inquiry;
    int fitting = match_count_fitting(match);
    int extra_nodes = 0;
    for (int i = 0; i < match->flaw_count; i++)
        extra_nodes += match->flaws[i].kind == FLAW_INTERPOSED;
    if (match->flaw_count > 1)
        return fitting >= match->flaw_count + extra_nodes + (inquiry->target ? 1 : 2);
    const Flaw *flaw = &match->flaws[0];
    if (fitting != 1 || (flaw->kind != FLAW_OP && flaw->kind != FLAW_MISSING))
        return fitting >= 1;
    bool has_fired = stage_rewrite_count(&inquiry->session->pipeline->stages.items[sweep->stage]);
    return (inquiry->target || (sweep->is_asked && !has_fired)) && flaw->kind == FLAW_OP &&
           is_of_the_wanted_kind(match, flaw);
}

/* A rule that reaches further, and is a mere likeness, must not hide a plain miss. */
static bool explains_better(const Match *match, const Match *best) {
    bool is_faint = match_is_faint(match);
    return is_faint == match_is_faint(best) ? match_compare(match, best) < 0 : !is_faint;
}

static bool find_best_match(const Sweep *sweep, Node *root, Match *best) {
    bool has_best = false;
    for (size_t i = 0; i < sweep->attempts.count; i++) {
        const Rule *rule = sweep->attempts.items[i].rule;
        Match match;
        if (!sweep->attempts.items[i].at_any_op && !pattern_may_end_in(rule->pattern, root->op))
            continue;
        if (!match_find(rule, root, rule->rewrite ? sweep->allowed_flaws : 0, &match))
            continue;
        /* A whole match is left on purpose, or is for why_find_whole_matches. */
        if (!match.flaw_count)
            return false;
        if (!is_worth_telling(sweep, &match) || !inquiry_concerns(sweep->inquiry, &match))
            continue;
        if (!has_best || explains_better(&match, best))
            *best = match;
        has_best = true;
    }
    return has_best;
}

static void examine(const Sweep *sweep, Node *root) {
    Inquiry *inquiry = sweep->inquiry;
    Match match;
    if (!root->input_count || !root->output_count || !find_best_match(sweep, root, &match))
        return;
    bool is_taken = inquiry_finds_taken(inquiry, &match);
    bool is_faint = is_taken || match_is_faint(&match) || is_mostly_another_fusion(inquiry, &match);
    bool is_fused = is_taken && remover_of(inquiry, root)->pass->is_fusion;
    if (is_fused ? !inquiry->target : is_faint && !sweep->is_asked)
        return;
    const Match *kept = arena_copy(inquiry->arena, &match, sizeof match);
    LIST_PUSH(&inquiry->misses, explain_match(inquiry->arena, kept, sweep->stage));
    LIST_LAST(&inquiry->misses).is_faint = is_faint;
}

static bool may_end_an_attempt(const Op *op, const void *context) {
    const Sweep *sweep = context;
    for (size_t i = 0; i < sweep->attempts.count; i++)
        if (sweep->attempts.items[i].at_any_op
                ? op->infer != NULL
                : pattern_may_end_in(sweep->attempts.items[i].rule->pattern, op))
            return true;
    return false;
}

/* The nodes that stand for the target, and the nearest that follow them. */
static void list_neighbourhood(const Inquiry *inquiry, NodeList *nodes) {
    NodeList all = {0};
    Map seen = {0};
    graph_list_nodes(inquiry->session->model->graph, &all);
    for (size_t i = 0; i < all.count && nodes->count < NEIGHBOURHOOD; i++) {
        if (all.items[i]->origin == inquiry->target) {
            LIST_PUSH(nodes, all.items[i]);
            *map_slot_number(&seen, all.items[i]->id) = all.items[i];
        }
    }
    for (size_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        for (int port = 0; port < node->output_count; port++) {
            FOR_EACH_READER (reader, node->outputs[port]) {
                void **slot = map_slot_number(&seen, reader->node->id);
                if (!*slot && nodes->count < NEIGHBOURHOOD)
                    LIST_PUSH(nodes, reader->node);
                *slot = reader->node;
            }
        }
    }
    map_free(&seen);
    LIST_FREE(&all);
}

static void plan_attempts(Sweep *sweep) {
    Session *session = sweep->inquiry->session;
    const RuleSet *set = session->pipeline->stages.items[sweep->stage].rules;
    for (const Rule *rule = set->rules; rule; rule = rule->next) {
        int spare = sweep->allowed_flaws - pattern_count_absent_ops(rule->pattern, session->model);
        bool tells_ops = sweep->is_asked || !(rule->quiet_kinds >> MISS_OP & 1);
        bool lacks_last_op = !model_has_op(session->model, pattern_accepts_last_op, rule->pattern);
        if (spare >= 0)
            LIST_PUSH(&sweep->attempts, (Attempt){rule, (spare > 0 || lacks_last_op) && tells_ops});
    }
}

bool why_find_near_matches(Inquiry *inquiry, int stage, int allowed_flaws) {
    Sweep sweep = {inquiry, stage, allowed_flaws, inquiry->pass >= 0 || inquiry->target};
    NodeList roots = {0};
    plan_attempts(&sweep);
    if (inquiry->target)
        list_neighbourhood(inquiry, &roots);
    else
        model_list_nodes_if(inquiry->session->model, may_end_an_attempt, &sweep, &roots);
    bool goes_on = true;
    for (size_t i = 0; i < roots.count && (goes_on = inquiry_continue(inquiry)); i++)
        examine(&sweep, roots.items[i]);
    LIST_FREE(&roots);
    LIST_FREE(&sweep.attempts);
    return goes_on;
}
