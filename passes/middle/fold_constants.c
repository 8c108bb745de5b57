#include "src/graph/infer.h"
#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

static void fold_node(PassRun *run, Node *node) {
    Edit edit = pass_edit(run, "fold", node);
    Tensor **values = ARENA_NEW(&run->model->arena, Tensor *, node->output_count);
    for (int port = 0; port < node->output_count; port++)
        if (node->outputs[port]->reader_count)
            values[port] = edit_add_constant(&edit, node->outputs[port]->constant);
    edit_replace_outputs(&edit, node, TENSORS(values, node->output_count));
    pass_commit(run, &edit);
}

/* A body's Parameter stays, since its owner links to it. Its readers get the value. */
static void copy_into_body(PassRun *run, Node *parameter) {
    Edit edit = pass_edit(run, "constant-input", parameter);
    Tensor *input = parameter->outputs[0];
    edit_redirect(&edit, input, edit_add_constant(&edit, input->constant));
    pass_commit(run, &edit);
}

static void visit(PassRun *run, Node *node) {
    if (node_is_foldable(node))
        fold_node(run, node);
    else if (node->graph->owner && node_is(node, "Parameter") && node_is_read(node) &&
             constant_is_small(node->outputs[0]->constant))
        copy_into_body(run, node);
}

/* The MatMul can take that Transpose in, and the weights then go from file to file untouched. */
static bool transposes_weights(const Node *node) {
    return node_swaps_last_axes(node) && !constant_is_small(node->outputs[0]->constant) &&
           node_is(tensor_only_reader(node->outputs[0]), "MatMul");
}

static void visit_early(PassRun *run, Node *node) {
    if (!transposes_weights(node))
        visit(run, node);
}

static void fold_early(PassRun *run) {
    pass_visit(run, NULL, visit_early);
}

static void fold_all(PassRun *run) {
    pass_visit(run, NULL, visit);
}

static const char formula[] = "Op(constants)  ->  Const\n"
                              "ShapeOf(x)     ->  Const, where the shape is static";

static const char condition[] =
    "The value is known before the model runs, and storing it does not make the model much larger. "
    "So a Broadcast to a large shape stays, and so does the Convert that widens f16 or quantised "
    "weights.";

static const char example[] = "x = Parameter() : f32[2]\n"
                              "root = Sqrt(f32([4, 9]))\n"
                              "scaled = Multiply(x, root)\n"
                              "y = Result(scaled)\n";

const Pass fold_constants_pass = {
    .name = "fold-constants",
    .phase = PHASE_MIDDLE,
    .summary = "Computes what does not depend on the inputs",
    .formula = formula,
    .condition = condition,
    .benefit = "The work is done once, and not at every inference. And rules see a constant only "
               "where there is a Const node, so most fusions rely on this pass.",
    .example = example,
    .run = fold_early,
};

const Pass final_folding_pass = {
    .name = "final-folding",
    .phase = PHASE_BACK,
    .summary = "Folds what the other passes have made constant",
    .formula = formula,
    .condition = condition,
    .benefit = "Nothing that could be computed now is left for the runtime.",
    .example = example,
    .run = fold_all,
};
