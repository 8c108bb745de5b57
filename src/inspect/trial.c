#include "src/inspect/trial.h"

#include <math.h>

#include "src/inspect/probes.h"
#include "src/inspect/run.h"
#include "src/ops/copy.h"

enum {
    UNDISTURBED = -1,
    PROBE_TRIPS = 10000, /* a loop may never end on values that it was not made for */
};

typedef struct Trial {
    const Bench *bench;
    const Region *region;
    const Probe *probe; /* NULL for the real values */
    Store constants;    /* of Consts, which all runs share */
    Store inputs;       /* the probe's values, and what the context makes of them */
    Tolerance tolerance;
    Random random;
    Error *error;
} Trial;

/* One run of one side. */
typedef struct Attempt {
    int side, disturbance;
    Store values;
    Array *results; /* a view for each pair */
} Attempt;

static const Array *look_up(Trial *trial, const Store *own, const Tensor *tensor) {
    const Array *array = store_get(own, tensor);
    if (!array && node_is_const(tensor->producer)) {
        Array loaded;
        array = store_get(&trial->constants, tensor);
        if (!array && constant_load(tensor->constant, &loaded, trial->error))
            array = store_put(&trial->constants, tensor, &loaded);
        return array;
    }
    array = array ? array : store_get(&trial->inputs, tensor);
    array = array ? array : store_get(trial->bench->values, tensor);
    if (!array)
        error_write(trial->error, "its nodes do not run on these inputs");
    return array;
}

static bool has_infinity(const Array *arrays, int count) {
    for (int i = 0; i < count; i++)
        if (array_has_infinity(&arrays[i]))
            return true;
    return false;
}

/* An overflow can end in a finite but wrong result, as in exp(x) / infinity. Making it NaN marks
 * all that depends on it, so that the comparison skips that. Exp's underflow is no different. */
static void mark_overflow(const Node *node, const Array *inputs, Array *output) {
    bool is_exp = node_is(node, "Exp");
    if (!is_exp && (!has_infinity(output, 1) || has_infinity(inputs, node->input_count)))
        return;
    double least = type_least_scale(output->type);
    for (size_t i = 0, count = array_count(output); i < count; i++) {
        double value = array_real(output, i);
        if (isinf(value) || (is_exp && value < least && isfinite(array_real(inputs, i))))
            elements_store_reals(output->type, output->data, i, 1, &(double){NAN});
    }
}

static bool gather_inputs(Trial *trial, const Store *own, const Node *node, Array *inputs) {
    for (int port = 0; port < node->input_count; port++) {
        const Array *input = look_up(trial, own, node_input(node, port));
        if (!input)
            return false;
        inputs[port] = array_view(input);
    }
    return true;
}

/* This stands in for the rounding inside a kernel, as in a long sum. An exponent stays whole, and
 * so does what a comparison reads. */
static bool disturb_inputs(Trial *trial, int disturbance, const Node *node, Array *inputs) {
    if (disturbance == UNDISTURBED || !node->output_count ||
        !element_is_real(node->outputs[0]->type))
        return true;
    for (int port = 0; port < (node_is(node, "Power") ? 1 : node->input_count); port++) {
        Array plain = inputs[port];
        if (!array_allocate(&inputs[port], plain.type, &plain.shape, trial->error))
            return false;
        copy_all(&inputs[port], &plain);
        array_disturb(&inputs[port], disturbance, &trial->random);
    }
    return true;
}

static bool run_node(Trial *trial, const Attempt *attempt, Store *own, const Node *node) {
    const Evaluator *keeper = trial->bench->keeper;
    bool is_kept = attempt->side == AFTER && !trial->probe && attempt->disturbance == UNDISTURBED;
    Evaluator plain = {keeper->progress, .max_trips = trial->probe ? PROBE_TRIPS : 0};
    Array *inputs = memory_allocate((size_t)node->input_count + node->output_count, sizeof *inputs);
    Array *outputs = inputs + node->input_count;
    bool succeeded =
        gather_inputs(trial, own, node, inputs) &&
        disturb_inputs(trial, attempt->disturbance, node, inputs) &&
        (evaluator_run_node(is_kept ? keeper : &plain, node, inputs, outputs, trial->error) ||
         error_add_context(trial->error, "node %s (%s)", node_source_name(node), node->op->name));
    for (int port = 0; port < node->output_count && succeeded; port++) {
        if (trial->probe && attempt->side == BEFORE && element_is_real(outputs[port].type))
            mark_overflow(node, inputs, &outputs[port]);
        if (attempt->disturbance != UNDISTURBED)
            array_disturb(&outputs[port], attempt->disturbance, &trial->random);
        trial->tolerance.relative =
            fmax(trial->tolerance.relative, type_tolerance(outputs[port].type));
        store_put(own, node->outputs[port], &outputs[port]);
    }
    succeeded =
        succeeded && (!is_kept || keeper->observe(keeper->context, node, outputs, trial->error));
    for (int port = 0; port < node->input_count; port++)
        array_free(&inputs[port]);
    free(inputs);
    return succeeded;
}

static bool run_nodes(Trial *trial, const Attempt *attempt, Store *own, const NodeList *nodes) {
    for (size_t i = 0; i < nodes->count; i++)
        if (!run_node(trial, attempt, own, nodes->items[i]))
            return false;
    return true;
}

static bool run_side(Trial *trial, Attempt *attempt) {
    const Region *region = trial->region;
    region_enter(trial->bench->model, region, attempt->side);
    attempt->results = memory_allocate(region->pairs.count + 1, sizeof *attempt->results);
    if (!run_nodes(trial, attempt, &attempt->values, &region->sides[attempt->side]))
        return false;
    for (size_t i = 0; i < region->pairs.count; i++) {
        const Array *result =
            look_up(trial, &attempt->values, region->pairs.items[i].sides[attempt->side]);
        if (!result)
            return false;
        attempt->results[i] = array_view(result);
    }
    return true;
}

static void attempt_free(Attempt *attempt) {
    store_free(&attempt->values);
    free(attempt->results);
}

/* A disturbed run that fails adds no noise, which errs towards reporting a difference. */
static void measure_noise(Trial *trial, const Attempt *before, Array *noise) {
    for (int disturbance = 0; disturbance < DISTURBANCES; disturbance++) {
        Attempt disturbed = {BEFORE, disturbance};
        bool has_run = run_side(trial, &disturbed);
        for (size_t i = 0; i < trial->region->pairs.count && has_run; i++)
            has_run = noise_include(&noise[i], &before->results[i], &disturbed.results[i],
                                    NOISE_FACTOR, trial->error);
        attempt_free(&disturbed);
    }
}

static void record_failure(const Trial *trial, Verdict *verdict, Text *cause) {
    verdict->judgement = JUDGED_DIFFERENT;
    verdict->values = trial->probe ? trial->probe->name : "the model's inputs";
    verdict->reason = text_finish(cause, trial->bench->arena);
}

static void compare_sides(Trial *trial, const Attempt *before, const Attempt *after,
                          Verdict *verdict) {
    size_t count = trial->region->pairs.count;
    Array *noise = NULL;
    for (size_t i = 0; i < count; i++) {
        const Array *expected = &before->results[i], *found = &after->results[i];
        Tolerance tolerance = trial->tolerance;
        tolerance.least_scale = type_least_scale(expected->type);
        Deviation deviation = compare_arrays(expected, found, &tolerance);
        if (deviation.differs && !deviation.mismatch) {
            if (!noise)
                measure_noise(trial, before, noise = memory_allocate(count, sizeof *noise));
            tolerance.noise = &noise[i];
            deviation = compare_arrays(expected, found, &tolerance);
        }
        if (deviation.differs && verdict->judgement != JUDGED_DIFFERENT) {
            Text cause = {0};
            text_append(&cause, "the result is ");
            deviation_print(&cause, &deviation, expected, found);
            record_failure(trial, verdict, &cause);
            verdict->tensor = trial->region->pairs.items[i].sides[BEFORE];
        }
        deviation_merge(&verdict->deviation, &deviation);
    }
    for (size_t i = 0; noise && i < count; i++)
        array_free(&noise[i]);
    free(noise);
}

/* False if the removed nodes do not run on these values. */
static bool try_values(Trial *trial, Verdict *verdict) {
    Attempt before = {BEFORE, UNDISTURBED}, after = {AFTER, UNDISTURBED};
    trial->tolerance = (Tolerance){type_tolerance(TYPE_F32), .by_row = true,
                                   .skips_undefined = trial->probe != NULL};
    bool has_run = run_side(trial, &before);
    if (has_run && run_side(trial, &after)) {
        compare_sides(trial, &before, &after, verdict);
    } else if (has_run && verdict->judgement != JUDGED_DIFFERENT) {
        Text cause = {0};
        text_format(&cause, "the new nodes fail: %s", trial->error->message);
        record_failure(trial, verdict, &cause);
        verdict->deviation.differs = verdict->deviation.mismatch = true;
    }
    attempt_free(&before);
    attempt_free(&after);
    return has_run;
}

/* False if there is nothing to probe, or the context does not run on the probe's values. */
static bool load_probe(Trial *trial) {
    const Region *region = trial->region;
    store_free(&trial->inputs);
    for (size_t i = 0; i < region->sources.count; i++) {
        const Tensor *source = region->sources.items[i];
        const Array *real = store_get(trial->bench->values, source);
        Array array;
        if (!real || !element_is_real(real->type) || source->constant)
            continue;
        if (!array_allocate(&array, real->type, &real->shape, trial->error))
            return false;
        probe_fill(trial->probe, &array, &trial->random);
        store_put(&trial->inputs, source, &array);
    }
    region_enter(trial->bench->model, region, BEFORE);
    return trial->inputs.arrays.count &&
           run_nodes(trial, &(Attempt){BEFORE, UNDISTURBED}, &trial->inputs, &region->context);
}

/* A probe could make such a node ask for any amount of memory. */
static bool takes_size_from_reals(const Node *node) {
    if (node_is(node, "Convert"))
        return element_is_real(node_input(node, 0)->type) &&
               element_info(node->outputs[0]->type)->bits >= 32 &&
               element_is_integer(node->outputs[0]->type);
    return node_is(node, "Range") ||
           (node_is(node, "Interpolate") && !node_input(node, 1)->constant);
}

/* Nodes that only move elements treat all values alike, so one probe does for them. */
static size_t count_probes(const Region *region) {
    const NodeList *lists[] = {&region->sides[BEFORE], &region->sides[AFTER], &region->context};
    size_t count = 1;
    for (size_t list = 0; list < COUNT_OF(lists); list++)
        for (size_t i = 0; i < lists[list]->count; i++) {
            if (takes_size_from_reals(lists[list]->items[i]))
                return 0;
            if (!node_has_trait(lists[list]->items[i], OP_MOVES_DATA | OP_KEEPS_BYTES))
                count = SIZE_MAX;
        }
    return region->is_closed && region->pairs.count ? count : 0;
}

/* As in OpenVINO's dumps. The bench has no values for the new input. */
static bool replaces_an_input(const Region *region) {
    for (size_t i = 0; i < region->pairs.count; i++) {
        const Node *maker = region->pairs.items[i].sides[AFTER]->producer;
        if (node_is(maker, "Parameter") && maker->made_by == region->step)
            return true;
    }
    return false;
}

bool trial_judge(const Bench *bench, const Region *region, Verdict *verdict, Error *error) {
    Trial trial = {bench, region, .random = {region->step}, .error = error};
    *verdict = (Verdict){JUDGED_SAME};
    error->message[0] = '\0';
    region_enter(bench->model, region, AFTER);
    if (replaces_an_input(region))
        *verdict = (Verdict){JUDGED_NOT, .reason = "it replaces an input of the model"};
    else if (!try_values(&trial, verdict))
        *verdict = (Verdict){JUDGED_NOT, .reason = arena_string(bench->arena, error->message)};
    size_t count = bench->probes && verdict->judgement != JUDGED_NOT ? count_probes(region) : 0;
    for (size_t i = 0; i < count && probes[i].name && !run_was_cancelled(error); i++) {
        if (verdict->judgement == JUDGED_DIFFERENT && !bench->is_exhaustive)
            break;
        trial.probe = &probes[i];
        verdict->probe_count += load_probe(&trial) && try_values(&trial, verdict);
    }
    store_free(&trial.constants);
    store_free(&trial.inputs);
    return !run_was_cancelled(error);
}
