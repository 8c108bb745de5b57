/* Forces a missed rewrite on a fork of the history, and says what came of it. */
#include "src/inspect/verify.h"
#include "src/inspect/why.h"
#include "src/rewrite/apply.h"

/* Up to this relative error, the two are one function with its constants rounded differently. */
#define COARSE_ROUNDING 2e-3

static const char *describe_repeated_work(Arena *arena, const Match *match) {
    Text names = {0};
    int kept = 0;
    for (int i = match->node_count - 1; i > 0; i--)
        if (match->nodes[i].node->alive)
            text_format(&names, "%s%s", kept++ ? ", " : "", node_source_name(match->nodes[i].node));
    return arena_format(
        arena,
        "Fusing anyway would keep %d of the %d nodes for the other reader, and do their work twice: %s.",
        kept, match->node_count, text_finish(&names, arena));
}

static const char *explain_agreement(MissKind kind) {
    if (kind == MISS_NOT_CONSTANT)
        return ", but what is folded for a constant would be computed at every inference";
    return kind >= MISS_ORDER ? "" : ": the rule is stricter than this site needs";
}

static const char *explain_deviation(MissKind kind, const Deviation *deviation) {
    if (deviation->relative >= COARSE_ROUNDING)
        return "this is another function, not a rounding";
    return kind == MISS_CONSTANT ? "nearly the same function, with a coarser constant"
                                 : "nearly the same function";
}

static const char *describe_verdict(Arena *arena, const Miss *miss, const Verdict *verdict) {
    const char *site = node_source_name(miss->site);
    const Deviation *deviation = &verdict->deviation;
    if (verdict->judgement == JUDGED_NOT)
        return arena_format(arena, "The forced rewrite could not be measured: %s.",
                            verdict->reason);
    if (verdict->judgement == JUDGED_SAME)
        return arena_format(arena,
                            "Fusing anyway would change %s by rounding only, on all probes%s.",
                            site, explain_agreement(miss->defects[0].kind));
    if (deviation->mismatch)
        return arena_format(arena, "Fusing anyway would make %s another function: %s.", site,
                            verdict->reason);
    return arena_format(arena, "Fusing anyway would change %s by up to %.1e: %s.", site,
                        deviation->absolute, explain_deviation(miss->defects[0].kind, deviation));
}

static bool force(Model *model, Arena *arena, WhyEntry *entry, const Progress *progress,
                  Error *error) {
    const Miss *miss = &entry->miss;
    Edit edit = edit_begin(model, miss->pass, miss->rule, miss->site);
    edit.fold = true;
    match_apply(&edit, miss->match);
    if (!edit_commit(&edit)) {
        bool lacks_value =
            miss->defects[0].kind == MISS_NOT_CONSTANT || miss->defects[0].kind == MISS_CONSTANT;
        entry->trial =
            arena_format(arena, "It cannot be forced: %s.",
                         lacks_value ? "the fused node needs one value there, known in advance"
                                     : edit.error->message);
        return true;
    }
    if (miss->defect_count == 1 && miss->defects[0].kind == MISS_SHARED) {
        entry->trial = describe_repeated_work(arena, miss->match);
        return true;
    }
    Verdict verdict;
    if (!verify_step(model, model->history.step, progress, arena, &verdict, error))
        return false;
    entry->trial = describe_verdict(arena, miss, &verdict);
    entry->is_measured = verdict.judgement != JUDGED_NOT && !verdict.deviation.mismatch;
    entry->trial_error = verdict.deviation.absolute;
    return true;
}

bool why_try(Session *session, WhyReport *report, WhyEntry *entry, const Progress *progress,
             Error *error) {
    if (!entry->miss.match) {
        entry->trial = "It cannot be forced: the pass has no rewrite for this form.";
        return true;
    }
    Model *model = session->model;
    size_t step = model->history.step;
    history_seek(model, entry->miss.step);
    Fork *fork = history_fork(model);
    bool succeeded = force(model, &report->arena, entry, progress, error);
    history_rejoin(model, fork);
    history_seek(model, step);
    return succeeded;
}
