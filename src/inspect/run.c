#include "src/inspect/run.h"

#include "src/inspect/inputs.h"
#include "src/inspect/unsupported.h"

bool run_was_cancelled(const Error *error) {
    return string_ends_with(error->message, "cancelled");
}

static bool arrange_inputs(const NodeList *parameters, const Data *inputs, Array *arrays,
                           Error *error) {
    for (size_t i = 0; i < parameters->count; i++) {
        const char *name = end_name(parameters->items[i]);
        const Datum *datum = data_find(inputs, name, i);
        if (!datum)
            return error_set(error, "input %s has no value", name);
        arrays[i] = array_view(&datum->array);
    }
    return true;
}

bool run_again(Model *model, const Data *inputs, const Evaluator *evaluator, Data *outputs,
               Error *error) {
    NodeList parameters = {0}, results = {0};
    graph_list_parameters(model->graph, &parameters);
    graph_list_results(model->graph, &results);
    Array *arrays = memory_allocate(parameters.count + results.count + 1, sizeof *arrays);
    bool succeeded =
        arrange_inputs(&parameters, inputs, arrays, error) &&
        evaluator_run(evaluator, model->graph, arrays, arrays + parameters.count, error);
    for (size_t i = 0; i < results.count && succeeded; i++)
        LIST_PUSH(outputs, (Datum){end_name(results.items[i]), arrays[parameters.count + i]});
    free(arrays);
    LIST_FREE(&parameters);
    LIST_FREE(&results);
    return succeeded;
}

static bool run_with_guesses(Model *model, const Data *given, const Evaluator *evaluator, Run *run,
                             Error *error) {
    Error first;
    for (int guess = 0; guess < INPUT_GUESSES; guess++) {
        bool may_vary;
        run_free(run);
        if (!inputs_choose(model->graph, given, guess, &run->inputs, &may_vary, error)) {
            if (guess == 0)
                return false;
        } else if (run_again(model, &run->inputs, evaluator, &run->outputs, error)) {
            return true;
        } else if (!may_vary || run_was_cancelled(error)) {
            return false;
        }
        if (guess == 0)
            first = *error;
    }
    return error_set(
        error,
        "%s. The inputs were guessed: give their values with --data, or their shapes with --input",
        first.message);
}

bool run_model(Model *model, const Data *given, const Evaluator *evaluator, Run *run,
               Error *error) {
    *run = (Run){0};
    return unsupported_require_none(model, FOR_EVALUATION, error) &&
           (run_with_guesses(model, given, evaluator, run, error) ||
            (!run_was_cancelled(error) && error_add_context(error, "%s", model->path)));
}

void run_free(Run *run) {
    data_free(&run->inputs);
    data_free(&run->outputs);
}
