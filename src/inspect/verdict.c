#include "src/inspect/verdict.h"

#include <math.h>

#include "src/inspect/probes.h"

double graph_tolerance(const Graph *graph) {
    double tolerance = OUTPUT_TOLERANCE;
    NodeList nodes = {0};
    graph_list_nodes(graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        if (node->input_count && node->output_count &&
            !node_has_trait(node, OP_MOVES_DATA | OP_KEEPS_BYTES))
            tolerance = fmax(tolerance, type_tolerance(node->outputs[0]->type));
    }
    LIST_FREE(&nodes);
    return tolerance;
}

Verdict judge_output(const Array *expected, const Array *found, double relative, const Array *noise,
                     Arena *arena) {
    Tolerance tolerance = {relative > 0 ? relative
                                        : fmax(OUTPUT_TOLERANCE, type_tolerance(expected->type)),
                           fmax(1e-6, type_least_scale(expected->type)), .noise = noise};
    Verdict verdict = {JUDGED_SAME, .deviation = compare_arrays(expected, found, &tolerance)};
    if (verdict.deviation.differs) {
        Text text = {0};
        deviation_print(&text, &verdict.deviation, expected, found);
        verdict.judgement = JUDGED_DIFFERENT;
        verdict.reason = text_finish(&text, arena);
        verdict.values = "the model's inputs";
    }
    return verdict;
}

void judge_outputs(const Data *expected, const Data *found, double relative, const Array *noise,
                   Arena *arena, OutputVerdicts *verdicts) {

    verdicts->count = 0;
    for (size_t i = 0; i < expected->count; i++) {
        const Datum *wanted = &expected->items[i];
        const Datum *got = data_find(found, wanted->name, i);
        Verdict verdict = {JUDGED_DIFFERENT, "missing", .deviation = {true, true}};
        if (got)
            verdict = judge_output(&wanted->array, &got->array, relative, noise ? &noise[i] : NULL,
                                   arena);
        LIST_PUSH(verdicts, (OutputVerdict){wanted->name, verdict});
    }
}

bool outputs_agree(const OutputVerdicts *verdicts) {
    for (size_t i = 0; i < verdicts->count; i++)
        if (verdicts->items[i].verdict.judgement == JUDGED_DIFFERENT)
            return false;
    return true;
}
