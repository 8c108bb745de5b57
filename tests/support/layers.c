#include "tests/support/layers.h"

#include <math.h>

#include "src/formats/formats.h"
#include "src/graph/assemble.h"
#include "src/ops/evaluator.h"
#include "src/ops/ops.h"

enum {
    MOST_ENDS = 8,
    LISTED_ELEMENTS = 12,
    CHECKSUMS = 3,
    TEST_TRIPS = 1000
};

/* The length of the type that `at` begins with, or 0. */
static size_t measure_type(const char *at) {
    char name[16] = "";
    size_t length = strcspn(at, "[(), ");
    memcpy(name, at, MIN(length, sizeof name - 1));
    bool is_type = element_from_name(name) != TYPE_UNKNOWN || string_equal(name, "?");
    return is_type && at[length] == '[' ? strcspn(at, "]") + 1 : 0;
}

static void write_graph(Text *graph, const LayerCase *layer) {
    Text call = {0};
    int parameters = 0, results = 1;
    for (const char *at = layer->call; *at;) {
        size_t length = at > layer->call && strchr("( ", at[-1]) ? measure_type(at) : 0;
        if (length) {
            text_format(graph, "p%d = Parameter() : %.*s\n", parameters, (int)length, at);
            text_format(&call, "p%d", parameters++);
        } else {
            text_append_bytes(&call, at, length = 1);
        }
        at += length;
    }
    for (const char *at = layer->expected; *at; at++)
        results += *at == ';';
    text_format(graph, "layer = %s\n", text_string(&call));
    for (int i = 0; i < results; i++)
        text_format(graph, "r%d = Result(layer:%d)\n", i, i);
    text_free(&call);
}

static void check_layers(const LayerTable *table,
                         void (*check)(const char *graph, const char *expected)) {
    for (size_t i = 0; i < table->count; i++) {
        Text graph = {0};
        write_graph(&graph, &table->cases[i]);
        check(text_string(&graph), table->cases[i].expected);
        text_free(&graph);
    }
}

static void generate(Array *array, const Tensor *tensor, size_t number) {
    Error error;
    assert_ok(array_allocate(array, tensor->type, &tensor->shape, &error), &error);
    for (size_t i = 0, count = array_count(array); i < count; i++) {
        double value = (double)((37 * i + 11 * number + 5) % 23) - 11;
        if (!element_is_integer(array->type))
            value = array->type == TYPE_BOOLEAN ? value > -6 : value / 8;
        elements_store_reals(array->type, array->data, i, 1, &value);
    }
}

typedef struct Trial {
    const char *graph;
    Model *model;
    NodeList results;
    Array outputs[MOST_ENDS];
    Error error;
} Trial;

static bool read_trial(Trial *trial, const char *graph) {
    *trial = (Trial){graph, model_create("test.gst", op_families)};
    if (!text_graph_read(trial->model, graph, &trial->error) ||
        !assemble_finish(trial->model, &trial->error))
        return false;
    graph_list_results(trial->model->graph, &trial->results);
    assert_in_range(trial->results.count, 1, MOST_ENDS);
    return true;
}

static bool run_trial(Trial *trial) {
    NodeList parameters = {0};
    Array inputs[MOST_ENDS];
    graph_list_parameters(trial->model->graph, &parameters);
    assert_in_range(parameters.count, 0, MOST_ENDS);
    for (size_t i = 0; i < parameters.count; i++)
        generate(&inputs[i], parameters.items[i]->outputs[0], i);
    bool succeeded = evaluator_run(&(Evaluator){.max_trips = TEST_TRIPS}, trial->model->graph,
                                   inputs, trial->outputs, &trial->error);
    for (size_t i = 0; i < parameters.count; i++)
        array_free(&inputs[i]);
    LIST_FREE(&parameters);
    return succeeded;
}

static void free_trial(Trial *trial) {
    for (size_t i = 0; i < trial->results.count; i++)
        array_free(&trial->outputs[i]);
    LIST_FREE(&trial->results);
    model_free(trial->model);
}

static void require(Trial *trial, bool holds) {
    if (!holds)
        print_error("%s", trial->graph);
    assert_ok(holds, &trial->error);
}

/* For j = 0, the root of the sum of squares, which is what a checksum's error grows with. */
static double find_checksum(const Array *array, size_t j) {
    double sum = 0;
    for (size_t i = 0, count = array_count(array); i < count; i++)
        sum += array_real(array, i) * (j ? cos((double)(i * j)) : array_real(array, i));
    return j ? sum : sqrt(sum);
}

static bool compare_numbers(const Array *array, const char **expected, Error *error) {
    bool is_listed = array_count(array) <= LISTED_ELEMENTS;
    double precision = MAX(element_info(array->type)->epsilon, 1e-5);
    double tolerance = element_is_real(array->type) ? precision * find_checksum(array, 0) : 0;
    for (size_t i = 0; i < (is_listed ? array_count(array) : CHECKSUMS); i++) {
        char *end;
        double wanted = strtod(*expected, &end);
        double found = is_listed ? array_real(array, i) : find_checksum(array, i + 1);
        if (end == *expected ||
            !(fabs(found - wanted) <= tolerance + !is_listed * 1e-6 * fabs(wanted)))
            return error_set(error, "number %zu is %.9g, not %.9g", i, found, wanted);
        *expected = end;
    }
    return true;
}

static bool compare_output(const Array *array, const Tensor *inferred, const char **expected,
                           Error *error) {
    Label type = tensor_label(NULL, &(Tensor){.type = array->type, .shape = array->shape});
    *expected += strspn(*expected, "; ");
    if (!string_starts_with(*expected, type.text))
        return error_set(error, "an output is %s, not %s", type.text, *expected);
    if (inferred->type != array->type || shape_conflict(&inferred->shape, &array->shape))
        return error_set(error, "inference did not foresee %s", type.text);
    *expected += strlen(type.text);
    return compare_numbers(array, expected, error);
}

void assert_graph_values(const char *graph, const char *expected) {
    Trial trial;
    require(&trial, read_trial(&trial, graph) && run_trial(&trial));
    for (size_t i = 0; i < trial.results.count; i++)
        require(&trial, compare_output(&trial.outputs[i], node_input(trial.results.items[i], 0),
                                       &expected, &trial.error));
    assert_string_equal(expected, "");
    free_trial(&trial);
}

void assert_graph_types(const char *graph, const char *expected) {
    Trial trial;
    Text found = {0};
    require(&trial, read_trial(&trial, graph));
    for (size_t i = 0; i < trial.results.count; i++) {
        text_append(&found, i ? "; " : "");
        tensor_print_type(&found, trial.model->symbols, node_input(trial.results.items[i], 0));
    }
    require(&trial, string_equal(text_string(&found), expected) ||
                        error_set(&trial.error, "found %s, not %s", text_string(&found), expected));
    text_free(&found);
    free_trial(&trial);
}

void assert_graph_refusal(const char *graph, const char *expected) {
    Trial trial;
    if (read_trial(&trial, graph) && run_trial(&trial))
        error_write(&trial.error, "it was accepted");
    require(&trial, strstr(trial.error.message, expected));
    free_trial(&trial);
}

static void computes_values(void **table) {
    check_layers(*table, assert_graph_values);
}

static void infers_types(void **table) {
    check_layers(*table, assert_graph_types);
}

static void refuses_bad_operands(void **table) {
    check_layers(*table, assert_graph_refusal);
}

int layers_run_suite(LayerTable values, LayerTable types, LayerTable refusals) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_prestate(computes_values, &values),
        cmocka_unit_test_prestate(infers_types, &types),
        cmocka_unit_test_prestate(refuses_bad_operands, &refusals),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
