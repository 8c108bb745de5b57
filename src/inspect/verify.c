#include "src/inspect/verify.h"

#include "src/inspect/probes.h"
#include "src/inspect/trial.h"
#include "src/inspect/unsupported.h"

/* Keeps the real values that rewrites still to come will read, and no others. */
typedef struct Keeper {
    Model *model;
    Store values;
    size_t *last_uses; /* by tensor id: the last step that reads it */
    uint32_t *rounds;  /* by tensor id: the round in which it was last seen */
    uint32_t round;    /* one for each run of the model, and for each rewrite */
    size_t step;
    bool is_lowered_run;
    Statistics *statistics;
} Keeper;

static bool keep_outputs(void *context, const Node *node, Array *outputs, Error *error) {
    Keeper *keeper = context;
    /* A model that refused one guess of its inputs starts again at its first node. */
    keeper->round += keeper->is_lowered_run && node == keeper->model->graph->first;
    for (int port = 0; port < node->output_count && !node_is_const(node); port++) {
        const Tensor *tensor = node->outputs[port];
        bool is_in_body = node->graph->owner && node->made_by != keeper->step;
        bool is_known = !keeper->is_lowered_run && !is_in_body && keeper->rounds[tensor->id];
        if (is_known || keeper->rounds[tensor->id] == keeper->round)
            continue;
        keeper->rounds[tensor->id] = keeper->round;
        if (keeper->statistics)
            keeper->statistics[tensor->id] = statistics_of(&outputs[port]);
        if (keeper->last_uses[tensor->id] > keeper->step &&
            !store_keep(&keeper->values, tensor, &outputs[port], error))
            return false;
    }
    return true;
}

static void note_uses(Keeper *keeper, size_t step) {
    bool can_widen = true;
    for (int is_wide = 0; is_wide <= 1 && can_widen; is_wide++) {
        Region region = region_find(keeper->model, step, is_wide);
        for (size_t i = 0; i < region.boundary.count; i++)
            keeper->last_uses[region.boundary.items[i]->id] = step;
        can_widen = region.can_widen;
        region_free(&region);
    }
}

/* Runs the graph at `first`, keeping what the rewrites up to `last` need. */
static bool keeper_start(Keeper *keeper, size_t first, size_t last, const Data *inputs,
                         const Evaluator *evaluator, Run *run, Error *error) {
    Model *model = keeper->model;
    keeper->last_uses = memory_allocate(model->tensor_count + 1, sizeof *keeper->last_uses);
    keeper->rounds = memory_allocate(model->tensor_count + 1, sizeof *keeper->rounds);
    for (size_t step = first + 1; step <= last; step++)
        note_uses(keeper, step);
    history_seek(model, first);
    keeper->step = first;
    keeper->round = 1;
    keeper->is_lowered_run = true;
    bool succeeded = run_model(model, inputs, evaluator, run, error);
    keeper->is_lowered_run = false;
    return succeeded;
}

static void keeper_free(Keeper *keeper) {
    store_free(&keeper->values);
    free(keeper->last_uses);
    free(keeper->rounds);
}

static bool judge_step(Keeper *keeper, const Bench *bench, size_t step, Verdict *verdict,
                       Error *error) {
    keeper->step = step;
    keeper->round++;
    Region region = region_find(keeper->model, step, false);
    bool succeeded = trial_judge(bench, &region, verdict, error);
    if (succeeded && verdict->judgement == JUDGED_DIFFERENT && region.can_widen) {
        Region wide = region_find(keeper->model, step, true);
        succeeded = trial_judge(bench, &wide, verdict, error);
        region_free(&wide);
    }
    for (size_t i = 0; i < region.boundary.count; i++)
        if (keeper->last_uses[region.boundary.items[i]->id] <= step)
            store_drop(&keeper->values, region.boundary.items[i]);
    region_free(&region);
    return succeeded;
}

bool verify_step(Model *model, size_t step, const Progress *progress, Arena *arena,
                 Verdict *verdict, Error *error) {
    size_t current = model->history.step;
    Keeper keeper = {model};
    Evaluator evaluator = {progress, keep_outputs, &keeper};
    Bench bench = {model, &keeper.values, &evaluator, true, true, arena};
    Run run;
    bool succeeded = keeper_start(&keeper, step - 1, step, NULL, &evaluator, &run, error) &&
                     judge_step(&keeper, &bench, step, verdict, error);
    run_free(&run);
    keeper_free(&keeper);
    history_seek(model, current);
    return succeeded;
}

/* While rewrites are checked, the bar shows those, whatever runs inside one. */
typedef struct Position {
    const Progress *progress;
    size_t done, total;
} Position;

static bool report_position(void *context, const char *activity, size_t done, size_t total) {
    const Position *position = context;
    (void)activity, (void)done, (void)total;
    return !position->progress ||
           position->progress->report(position->progress->context, "checking rewrites",
                                      position->done, position->total);
}

static bool check_rewrites(Model *model, const VerifyOptions *options, const Progress *progress,
                           Verification *verification, Error *error) {
    size_t first = verification->first_step, last = verification->last_step;
    Keeper keeper = {model, .statistics = verification->statistics};
    Evaluator evaluator = {progress, keep_outputs, &keeper};
    Bench bench = {model, &keeper.values, &evaluator, !options->skips_probes,
                   .arena = &verification->arena};
    bool succeeded =
        keeper_start(&keeper, first, last, options->inputs, &evaluator, &verification->run, error);
    Position position = {progress, 0, last - first};
    Progress steady = {report_position, &position};
    evaluator.progress = &steady;
    for (size_t step = 1; step <= last && succeeded; step++) {
        Verdict *verdict = &verification->verdicts[step];
        if (step <= first) {
            verdict->reason = "the graph before it has framework ops, which cannot run";
        } else {
            position.done = step - first - 1;
            succeeded = progress_report(&steady, "", 0, 0, error) &&
                        judge_step(&keeper, &bench, step, verdict, error);
        }
        verification->counts[verdict->judgement]++;
        if (verdict->judgement == JUDGED_DIFFERENT && !verification->first_failure)
            verification->first_failure = step;
    }
    keeper_free(&keeper);
    return succeeded;
}

typedef struct Disturber {
    int disturbance;
    Random random;
} Disturber;

static bool disturb_outputs(void *context, const Node *node, Array *outputs, Error *error) {
    Disturber *disturber = context;
    (void)error;
    for (int port = 0; port < node->output_count && node->input_count; port++)
        if (outputs[port].owned && !node->outputs[port]->constant &&
            !node_has_trait(node, OP_MOVES_DATA | OP_KEEPS_BYTES))
            array_disturb(&outputs[port], disturber->disturbance, &disturber->random);
    return true;
}

/* How far rounding alone moves each output of the first graph. Fails only if cancelled. */
static bool measure_output_noise(Model *model, const Progress *progress,
                                 const Verification *verification, Array *noise, Error *error) {
    const Run *run = &verification->run;
    history_seek(model, verification->first_step);
    /* The first two push every node the same way, which adds up as rounding does not. */
    for (Disturber disturber = {2}; disturber.disturbance < DISTURBANCES; disturber.disturbance++) {
        Data outputs = {0};
        bool has_run =
            run_again(model, &run->inputs, &(Evaluator){progress, disturb_outputs, &disturber},
                      &outputs, error);
        for (size_t i = 0; i < outputs.count && has_run; i++)
            has_run = noise_include(&noise[i], &run->outputs.items[i].array,
                                    &outputs.items[i].array, 1, error);
        data_free(&outputs);
        if (!has_run && run_was_cancelled(error))
            return false;
    }
    return true;
}

static bool check_outputs(Model *model, const VerifyOptions *options, const Data *expected,
                          const Progress *progress, Verification *verification, Error *error) {
    const Data *first = &verification->run.outputs;
    Arena *arena = &verification->arena;
    Data last = {0};
    history_seek(model, verification->last_step);
    double tolerance = options->tolerance > 0 ? options->tolerance : graph_tolerance(model->graph);
    if (!run_again(model, &verification->run.inputs, &(Evaluator){progress}, &last, error)) {
        const char *reason = arena_format(arena, "not computed: %s", error->message);
        LIST_PUSH(
            &verification->outputs,
            (OutputVerdict){"every output", {JUDGED_DIFFERENT, reason, .deviation = {true, true}}});
        return !run_was_cancelled(error);
    }
    bool succeeded = true;
    judge_outputs(expected, &last, tolerance, NULL, arena, &verification->expectations);
    judge_outputs(first, &last, tolerance, NULL, arena, &verification->outputs);
    if (!outputs_agree(&verification->outputs) && !verification->first_failure) {
        Array *noise = memory_allocate(first->count, sizeof *noise);
        succeeded = measure_output_noise(model, progress, verification, noise, error);
        judge_outputs(first, &last, tolerance, noise, arena, &verification->outputs);
        for (size_t i = 0; i < first->count; i++)
            array_free(&noise[i]);
        free(noise);
    }
    data_free(&last);
    return succeeded;
}

bool verify_session(Session *session, const VerifyOptions *options, const Progress *progress,
                    Verification *verification, Error *error) {
    Model *model = session->model;
    size_t current = model->history.step;
    *verification =
        (Verification){.last_step = history_last_step(model), .tensor_count = model->tensor_count};
    verification->verdicts = ARENA_NEW(&verification->arena, Verdict, verification->last_step + 1);
    if (options->wants_statistics)
        verification->statistics =
            ARENA_NEW(&verification->arena, Statistics, model->tensor_count + 1);
    NodeList results = {0};
    Data expected = {0};
    history_seek(model, verification->last_step);
    graph_list_results(model->graph, &results);
    bool succeeded = unsupported_require_none(model, FOR_EVALUATION, error) &&
                     (data_bind(options->expected, &results, "output", &expected, error) ||
                      error_add_context(error, "%s", model->path)) &&
                     session_first_lowered_step(session, &verification->first_step) &&
                     check_rewrites(model, options, progress, verification, error) &&
                     check_outputs(model, options, &expected, progress, verification, error);
    data_free(&expected);
    LIST_FREE(&results);
    history_seek(model, current);
    return succeeded;
}

void verification_free(Verification *verification) {
    run_free(&verification->run);
    LIST_FREE(&verification->outputs);
    LIST_FREE(&verification->expectations);
    arena_free(&verification->arena);
    *verification = (Verification){0};
}

bool verification_holds(const Verification *verification) {
    return !verification->first_failure && outputs_agree(&verification->outputs) &&
           outputs_agree(&verification->expectations);
}

Judgement verification_judge_steps(const Verification *verification, size_t from_step,
                                   size_t to_step) {
    Judgement judgement = JUDGED_NOT;
    for (size_t step = from_step + 1; step <= MIN(to_step, verification->last_step); step++)
        judgement = MAX(judgement, verification->verdicts[step].judgement);
    return judgement;
}

const Statistics *verification_statistics(const Verification *verification, const Tensor *tensor) {
    if (!verification->statistics || tensor->id >= verification->tensor_count)
        return NULL;
    return verification->statistics[tensor->id].is_known ? &verification->statistics[tensor->id]
                                                         : NULL;
}
