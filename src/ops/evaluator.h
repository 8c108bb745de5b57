/* Runs a graph, bodies too, with the kernels that fold constants. Each tensor is freed after its
 * last use. Only a Const supplies a value: no other node is skipped because its value is known. */
#pragma once

#include "src/base/progress.h"
#include "src/graph/graph.h"

/* Iterations of one loop, with those of the loops inside it. */
enum {
    MAX_LOOP_TRIPS = 1000000
};

/* All zeros is a plain run. */
typedef struct Evaluator {
    const Progress *progress;
    /* Sees the outputs of every node but Results, in order: of Parameters and Consts too, and of a
     * body's nodes on each iteration, before those of the body's owner. To keep an `owned` array,
     * copy the struct and clear `owned` in `outputs`; free it only after the run. An array that
     * arrives not owned is borrowed, and in a body lasts for the call only. False ends the run. */
    bool (*observe)(void *context, const Node *node, Array *outputs, Error *error);
    void *context;
    int64_t max_trips; /* 0 for MAX_LOOP_TRIPS */
} Evaluator;

/* `inputs` has an array for each Parameter and `results` gets one for each Result, in the order of
 * graph_list_parameters and graph_list_results. The caller frees the results, which borrow
 * nothing; after a failure there are none. The error names the node. */
bool evaluator_run(const Evaluator *evaluator, const Graph *graph, const Array *inputs,
                   Array *results, Error *error);

/* op_evaluate, where the node's bodies run under the evaluator's progress, hook and limit. */
bool evaluator_run_node(const Evaluator *evaluator, const Node *node, const Array *inputs,
                        Array *outputs, Error *error);
