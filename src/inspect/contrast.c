#include "src/inspect/contrast.h"

#include <math.h>

#include "src/inspect/store.h"

typedef struct Shared {
    Contrast *contrast;
    double tolerance;
    Map by_name;  /* the second model's tensors */
    Store values; /* the first model's values, under those */
    Map verdicts; /* on those, by id */
} Shared;

static bool is_inner(const Node *node) {
    return node->input_count > 0 && !node->graph->owner;
}

static void list_names(Shared *shared, const Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        for (int port = 0; port < node->output_count && is_inner(node); port++)
            if (node->outputs[port]->name)
                map_put(&shared->by_name, node->outputs[port]->name, node->outputs[port]);
    }
}

static bool keep_shared(void *context, const Node *node, Array *outputs, Error *error) {
    Shared *shared = context;
    for (int port = 0; port < node->output_count && is_inner(node); port++) {
        const char *name = node->outputs[port]->name;
        const Tensor *twin = name ? map_get(&shared->by_name, name) : NULL;
        if (twin && !store_keep(&shared->values, twin, &outputs[port], error))
            return false;
    }
    return true;
}

static bool compare_shared(void *context, const Node *node, Array *outputs, Error *error) {
    Shared *shared = context;
    Contrast *contrast = shared->contrast;
    (void)error;
    for (int port = 0; port < node->output_count; port++) {
        const Array *expected = store_get(&shared->values, node->outputs[port]);
        if (!expected)
            continue;
        Verdict verdict =
            judge_output(expected, &outputs[port], shared->tolerance, NULL, &contrast->arena);
        verdict.tensor = node->outputs[port];
        store_drop(&shared->values, node->outputs[port]);
        /* A converter may well keep a name on a tensor whose layout it changed. */
        if (verdict.deviation.mismatch) {
            contrast->unlike_count++;
            continue;
        }
        contrast->shared_count++;
        *map_slot_number(&shared->verdicts, verdict.tensor->id) =
            arena_copy(&contrast->arena, &verdict, sizeof verdict);
    }
    return true;
}

/* Goes back from the outputs that differ, as far as tensors that agree. A difference off those
 * paths has healed: a converter that folds a scale into a convolution leaves it its tensor's name.
 */
static void trace_differences(const Shared *shared, const Model *model, const NodeList *results) {
    Contrast *contrast = shared->contrast;
    bool *is_suspect = memory_allocate(model->tensor_count + 1, sizeof *is_suspect);
    for (size_t i = 0; i < contrast->outputs.count; i++)
        if (contrast->outputs.items[i].verdict.judgement == JUDGED_DIFFERENT)
            is_suspect[end_tensor(end_find(results, contrast->outputs.items[i].name, i))->id] =
                true;
    for (const Node *node = model->graph->last; node; node = node->previous) {
        bool leads_on = false;
        for (int port = node->output_count - 1; port >= 0; port--) {
            const Tensor *tensor = node->outputs[port];
            const Verdict *verdict = map_get_number(&shared->verdicts, tensor->id);
            if (verdict && verdict->judgement == JUDGED_SAME)
                continue;
            leads_on |= is_suspect[tensor->id];
            if (verdict && is_suspect[tensor->id]) {
                contrast->first = *verdict;
                contrast->different_count++;
            } else if (verdict) {
                contrast->first_healed = tensor;
                contrast->healed_count++;
            }
        }
        for (int port = 0; port < node->input_count && leads_on; port++)
            is_suspect[node_input(node, port)->id] = true;
    }
    free(is_suspect);
}

/* Views of `data` for the ends of the other model. With as many on both sides and no name in
 * common, they take the other model's names in order. */
static Data hand_over(const Data *data, const NodeList *ends) {
    Data handed = {0};
    for (size_t i = 0; i < data->count; i++) {
        const Node *end = end_find(ends, data->items[i].name, i);
        if (end)
            LIST_PUSH(&handed, (Datum){end_name(end), array_view(&data->items[i].array)});
    }
    bool by_position = handed.count == 0 && data->count == ends->count;
    for (size_t i = 0; i < data->count && by_position; i++)
        LIST_PUSH(&handed, (Datum){end_name(ends->items[i]), array_view(&data->items[i].array)});
    return handed;
}

static bool check_handed(const Model *model, const NodeList *parameters, const Data *inputs,
                         const Data *expected, Error *error) {
    for (size_t i = 0; i < parameters->count; i++)
        if (!data_find(inputs, end_name(parameters->items[i]), i))
            return error_set(error, "%s: the first model has no input to match %s", model->path,
                             end_name(parameters->items[i]));
    return expected->count > 0 ||
           error_set(error, "%s: it shares no output with the first model", model->path);
}

static bool run_second(Shared *shared, Model *model, const Progress *progress, Error *error) {
    Contrast *contrast = shared->contrast;
    NodeList parameters = {0}, results = {0};
    graph_list_parameters(model->graph, &parameters);
    graph_list_results(model->graph, &results);
    Data inputs = hand_over(&contrast->run.inputs, &parameters);
    Data expected = hand_over(&contrast->run.outputs, &results);
    for (size_t i = 0; i < inputs.count; i++)
        inputs.items[i].path = "the first model's";
    Run run = {0};
    bool succeeded =
        check_handed(model, &parameters, &inputs, &expected, error) &&
        run_model(model, &inputs, &(Evaluator){progress, compare_shared, shared}, &run, error);
    if (succeeded) {
        judge_outputs(&expected, &run.outputs, shared->tolerance, NULL, &contrast->arena,
                      &contrast->outputs);
        trace_differences(shared, model, &results);
    }
    run_free(&run);
    data_free(&inputs);
    data_free(&expected);
    LIST_FREE(&parameters);
    LIST_FREE(&results);
    return succeeded;
}

/* Returns the step that it left. A model that cannot be lowered goes to its last. */
static size_t seek_lowered(Session *session) {
    size_t current = session->model->history.step, step;
    session_first_lowered_step(session, &step);
    history_seek(session->model, step);
    return current;
}

bool contrast_sessions(Session *first, Session *second, const VerifyOptions *options,
                       const Progress *progress, Contrast *contrast, Error *error) {
    *contrast = (Contrast){0};
    Shared shared = {contrast, options->tolerance};
    size_t first_step = seek_lowered(first), second_step = seek_lowered(second);
    if (shared.tolerance == 0)
        shared.tolerance =
            fmax(graph_tolerance(first->model->graph), graph_tolerance(second->model->graph));
    list_names(&shared, second->model->graph);
    bool succeeded =
        run_model(first->model, options->inputs, &(Evaluator){progress, keep_shared, &shared},
                  &contrast->run, error) &&
        run_second(&shared, second->model, progress, error);
    map_free(&shared.by_name);
    map_free(&shared.verdicts);
    store_free(&shared.values);
    history_seek(second->model, second_step);
    history_seek(first->model, first_step);
    return succeeded;
}

void contrast_free(Contrast *contrast) {
    run_free(&contrast->run);
    LIST_FREE(&contrast->outputs);
    arena_free(&contrast->arena);
}
