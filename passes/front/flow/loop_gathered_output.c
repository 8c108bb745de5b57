/* A new list that gets element i on iteration i is the iterations' values, joined on axis 0. Where
 * the loop ends early, zeros follow. */
#include "passes/front/flow/draft.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/loop_example.h"
#include "src/formats/bodies.h"

#define RULE "gathered output"

static void miss(PassRun *run, const Draft *draft, Defect defect) {
    flow_miss(run, RULE, draft->node, defect, "The loop carries the whole list.");
}

static Node *other_reader(const Tensor *tensor, const Node *expected) {
    FOR_EACH_READER (reader, tensor) {
        if (reader->node != expected || input_port(reader) != 0)
            return reader->node;
    }
    return NULL;
}

/* Keras keeps a sequence's last step alone in a list of one element. */
static bool keeps_last_only(const Draft *draft, const Node *list, const Node *write) {
    return node_is(list, "tf.TensorListReserve") && tensor_equals(node_input(list, 1), 1) &&
           node_is(write, "tf.TensorListSetItem") &&
           tensor_equals(draft_resolve(draft, node_input(write, 1)), 0);
}

static bool can_gather(PassRun *run, const Draft *draft, const LoopInput *input, Node *write) {
    Node *list = tensor_skip_identities(input->outer)->producer;
    bool appends = node_is(write, "tf.TensorListPushBack");
    Node *reader = other_reader(input->link.inner->outputs[0], write);
    reader = reader ? reader : other_reader(write->outputs[0], input->next);
    Defect defect;
    if (!node_is(list, appends ? "tf.EmptyTensorList" : "tf.TensorListReserve"))
        defect = (Defect){MISS_OP,
                          write,
                          list,
                          "a new list",
                          "a list that was written before",
                          .remedy = "give the loop a new TensorArray, and join the two afterwards"};
    else if (reader)
        defect = (Defect){MISS_SHARED,
                          write,
                          reader,
                          "a list that the body only writes",
                          "a list that the body uses again",
                          .remedy = "carry the value that is read back as a loop variable"};
    else if (!appends && !keeps_last_only(draft, list, write) &&
             !draft_counts_iterations(draft, node_input(write, 1)))
        defect = (Defect){MISS_OPERAND,
                          write,
                          node_producer(write, 1),
                          "a counter that starts at 0 and goes up by 1",
                          "another index",
                          .remedy = "write in order, and reorder the result after the loop"};
    else
        return node_input(write, appends ? 1 : 2) != NULL;
    miss(run, draft, defect);
    return false;
}

static void gather(Draft *draft, LoopInput *input, Node *write) {
    const Node *list = tensor_skip_identities(input->outer)->producer;
    bool appends = node_is(write, "tf.TensorListPushBack");
    if (!keeps_last_only(draft, list, write)) {
        PortLink *link = &input->output->link;
        *link = body_sliced_link(link->port, link->inner, 0);
        input->output->minimum = appends ? NULL : node_input(list, 1);
    }
    draft_move_inside(draft, write);
    edit_replace(draft->edit, write,
                 BUILD(draft->edit, "Unsqueeze($0, [0])", node_input(write, appends ? 1 : 2)));
    edit_remove(draft->edit, input->link.inner);
    input->link.inner = NULL;
}

static bool gather_outputs(PassRun *run, Draft *draft) {
    bool changed = false;
    for (size_t i = 0; i < draft->inputs.count; i++) {
        LoopInput *input = draft->inputs.items[i];
        Node *write = input->output && input->link.inner ? node_producer(input->next, 0) : NULL;
        if (write && node_is_one_of(write, "tf.TensorListSetItem tf.TensorListPushBack") &&
            node_producer(write, 0) == input->link.inner && can_gather(run, draft, input, write)) {
            gather(draft, input, write);
            changed = true;
        }
    }
    return changed;
}

static void gather_all_outputs(PassRun *run) {
    draft_visit_loops(run, RULE, gather_outputs);
}

const Pass loop_gathered_output_pass = {
    .name = "loop-gathered-output",
    .phase = PHASE_FRONT,
    .summary = "Joins the values that a loop writes to a list, one on each iteration",
    .formula = "list = SetItem(list, i, y) -> the output y, joined on axis 0",
    .condition = "The list is new, the body only writes it, and i counts iterations from 0.",
    .benefit = "The list is not copied on each iteration, and its elements' shape need not be "
               "known beforehand.",
    .example = EXAMPLE_LOOP,
    .orderings =
        ORDERINGS({.after = "tensor-array-to-list", .reason = "it matches lists only"},
                  {.after = "loop-condition", .reason = "the condition may read the list"}),
    .run = gather_all_outputs,
};
