/* A list that holds the rows of x, read at the loop's counter, gives row i on iteration i. */
#include "passes/front/flow/draft.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/loop_example.h"
#include "src/formats/bodies.h"

#define RULE "sliced input"

typedef struct Rows {
    Tensor *tensor;
    int64_t count; /* where a constant gives it; otherwise -1 */
} Rows;

static void miss(PassRun *run, const Draft *draft, Defect defect) {
    flow_miss(run, RULE, draft->node, defect, "The loop takes the whole list, and picks from it.");
}

/* n, for a constant n and for StridedSlice(constant shape, [0], [1], [1]). Otherwise -1. */
static int64_t constant_length(Tensor *length) {
    int64_t sizes[MAX_RANK];
    length = tensor_skip_identities(length);
    const Node *slice = length->producer;
    if (node_is(slice, "tf.StridedSlice") && tensor_equals(node_input(slice, 1), 0) &&
        tensor_equals(node_input(slice, 2), 1) && tensor_equals(node_input(slice, 3), 1))
        length = tensor_skip_identities(node_input(slice, 0));
    return tensor_integers(length, sizes, MAX_RANK) > 0 ? MAX(sizes[0], -1) : -1;
}

static bool find_scattered_rows(PassRun *run, const Draft *draft, Node *scatter, Rows *rows) {
    Node *list = node_source(scatter, 0), *range = node_source(scatter, 2);
    if (!list || !range || !node_input(scatter, 1))
        return false;
    if (!tensor_counts_from_zero(node_input(scatter, 2))) {
        miss(run, draft,
             (Defect){node_is(range, "tf.Range") ? MISS_CONSTANT : MISS_OP, scatter, range,
                      "the indices Range(0, length, 1)", "other indices",
                      .remedy = "fill the TensorArray with unstack"});
        return false;
    }
    if (!node_is(list, "tf.TensorListReserve")) {
        miss(run, draft,
             (Defect){MISS_OP, scatter, list, "a new list", "a list that was written before",
                      .remedy = "unstack into a new TensorArray"});
        return false;
    }
    *rows = (Rows){node_input(scatter, 1), constant_length(node_input(range, 1))};
    return true;
}

/* Any list is a tensor with its elements along axis 0, so it can be sliced as it is. */
static bool find_rows(PassRun *run, const Draft *draft, Tensor *list, Rows *rows) {
    Node *source = tensor_skip_identities(list)->producer;
    if (node_is(source, "tf.TensorListScatterIntoExistingList"))
        return find_scattered_rows(run, draft, source, rows);
    bool is_unstacked = node_is(source, "tf.TensorListFromTensor") && node_input(source, 0);
    *rows = (Rows){is_unstacked ? node_input(source, 0) : list, -1};
    return true;
}

static void list_reads(PassRun *run, const Draft *draft, const LoopInput *list, NodeList *reads) {
    FOR_EACH_READER (reader, list->link.inner->outputs[0]) {
        Node *read = reader->node;
        if (!node_is(read, "tf.TensorListGetItem") || input_port(reader) != 0)
            continue;
        if (draft_counts_iterations(draft, node_input(read, 1)))
            LIST_PUSH(reads, read);
        else
            miss(run, draft,
                 (Defect){MISS_OPERAND, read, node_producer(read, 1),
                          "a counter that starts at 0 and goes up by 1", "another index",
                          .remedy = "reorder the sequence before the loop, and read it in order"});
    }
}

static void slice_input(Draft *draft, LoopInput *list, Rows rows, const NodeList *reads) {
    Model *model = draft->edit->model;
    const char *name = rows.tensor->producer->name;
    LoopInput *input =
        draft_add_input(draft, arena_format(&model->arena, "%s/slice", name), rows.tensor);
    input->link = body_sliced_link(0, input->link.inner, 0);
    input->link.end = rows.count > 0 ? rows.count - 1 : -1;
    if (rows.count > 0)
        model_note(model, "loop %s: a constant in the model fixes the sequence length at %lld",
                   draft->node->name, (long long)rows.count);
    for (size_t i = 0; i < reads->count; i++) {
        draft_move_inside(draft, reads->items[i]);
        edit_replace(draft->edit, reads->items[i],
                     BUILD(draft->edit, "Squeeze($0, [0])", input->link.inner->outputs[0]));
    }
    draft_make_plain(draft, list);
}

static bool slice_inputs(PassRun *run, Draft *draft) {
    size_t count = draft->inputs.count;
    NodeList reads = {0};
    for (size_t i = 0; i < count; i++) {
        LoopInput *list = draft->inputs.items[i];
        Rows rows;
        reads.count = 0;
        if (input_is_invariant(list))
            list_reads(run, draft, list, &reads);
        if (reads.count && find_rows(run, draft, list->outer, &rows))
            slice_input(draft, list, rows, &reads);
    }
    LIST_FREE(&reads);
    return draft->inputs.count > count;
}

static void slice_all_inputs(PassRun *run) {
    draft_visit_loops(run, RULE, slice_inputs);
}

const Pass loop_sliced_input_pass = {
    .name = "loop-sliced-input",
    .phase = PHASE_FRONT,
    .summary = "Feeds a loop one row of a tensor on each iteration",
    .formula = "Read(Scatter(TensorArray, Range(0, length, 1), x), i) -> x, sliced on axis 0\n"
               "GetItem(TensorListFromTensor(x), i) -> x, sliced on axis 0",
    .condition =
        "The body leaves the list alone, and i counts iterations from 0. A constant length "
        "is recorded as the slices' start and end. Nodes that others read stay.",
    .benefit = "The loop can be a TensorIterator, which OpenVINO turns into a sequence op.",
    .example = EXAMPLE_LOOP,
    .orderings =
        ORDERINGS({.after = "tensor-array-to-list", .reason = "it matches lists only"},
                  {.after = "loop-condition", .reason = "the condition may read the list"},
                  {.before = "loop-plain-input", .reason = "every other input is passed whole"}),
    .run = slice_all_inputs,
};
