/* TensorFlow gives a block [M] and pads or crops [M,2] for the M axes after the batch. OpenVINO
 * wants block, begin and end for all axes. The conversion is built as nodes, so that it works on
 * operands known only at run time; constant folding collapses it where it can. */
#include "passes/front/flow/flow.h"

static const struct Form {
    const char *op, *expression;
    int margins_port; /* the older ops have no block input, but a block_size for two axes */
} forms[] = {
    {"tf.SpaceToBatchND", "SpaceToBatch($0, $1, $2, $3)", 2},
    {"tf.BatchToSpaceND", "BatchToSpace($0, $1, $2, $3)", 2},
    {"tf.SpaceToBatch", "SpaceToBatch($0, $1, $2, $3)", 1},
    {"tf.BatchToSpace", "BatchToSpace($0, $1, $2, $3)", 1},
};

static Tensor *count_trailing_axes(Edit *edit, Tensor *data, Tensor *block) {
    NodeSpec spec = {.inputs = TENSORS(&data, 1), .output_count = 1};
    Tensor *rank = lower_convert(edit, flow_add_node(edit, "Rank", spec)->outputs[0], TYPE_I64);
    return BUILD(edit, "Subtract(Subtract($0, 1), ShapeOf($1))", rank, block);
}

static Tensor *for_all_axes(Edit *edit, Tensor *vector, Tensor *trailing, int filler) {
    return BUILD(edit, "Pad($0, [1], $1, i64($2), pad_mode=\"constant\")", vector, trailing,
                 filler);
}

static void normalize(PassRun *run, Node *node) {
    const struct Form *form = forms;
    while (!node_is(node, form->op))
        form++;
    Tensor *data = node_input(node, 0), *margins = node_input(node, form->margins_port);
    if (!data || !margins || !node_input(node, 1))
        return;
    Edit edit = pass_edit(run, "all axes", node);
    int64_t size = node_integer(node, "block_size", 0);
    Tensor *block = form->margins_port == 2 ? lower_convert(&edit, node_input(node, 1), TYPE_I64)
                                            : BUILD(&edit, "i64([$0, $0])", size);
    Node *halves = BUILD(&edit, "Split(Transpose($0, [1, 0]), 0, num_splits=2)", margins)->producer;
    Tensor *trailing = count_trailing_axes(&edit, data, block), *sides[2];
    for (int i = 0; i < 2; i++) {
        Tensor *side = BUILD(&edit, "Squeeze($0, [0])", halves->outputs[i]);
        sides[i] = for_all_axes(&edit, lower_convert(&edit, side, TYPE_I64), trailing, 0);
    }
    block = for_all_axes(&edit, block, trailing, 1);
    edit_replace(&edit, node, BUILD(&edit, form->expression, data, block, sides[0], sides[1]));
    if (!edit_commit(&edit))
        node->refusal =
            arena_format(&run->model->arena, "its operands do not fit: %s", edit.error->message);
}

static void normalize_all(PassRun *run) {
    pass_visit(run, "tf.SpaceToBatchND tf.BatchToSpaceND tf.SpaceToBatch tf.BatchToSpace",
               normalize);
}

const Pass batch_to_space_normalize_pass = {
    .name = "batch-to-space-normalize",
    .phase = PHASE_FRONT,
    .summary = "Gives SpaceToBatch and BatchToSpace a block, a begin and an end for every axis",
    .formula = "SpaceToBatchND(x, block, pads) -> SpaceToBatch(x, [1, block, 1...],\n"
               "                                  [0, pads[:,0], 0...], [0, pads[:,1], 0...])",
    .condition = "Always: rank and operands are taken from the graph. Likewise for BatchToSpaceND.",
    .benefit = "These are the operands that OpenVINO's two ops take.",
    .example = "x = Parameter() : f32[1,4,3]\n"
               "pads = Const([1, 1]) : i32[1,2]\n"
               "y = Result(tf.SpaceToBatchND(x, i32([2]), pads))\n",
    .orderings =
        ORDERINGS({.before = "rank-decompose", .reason = "it adds a Rank, which IR lacks"}),
    .run = normalize_all,
};
