/* Where values come from: inputs, variables, fills, ranges and random numbers. */
#include "passes/front/tf/common.h"

/* The reader leaves a placeholder that no output needed; --output has brought it back. */
static void lower_placeholder(Lower *lower) {
    const Node *node = lower->node;
    if (node->output_count != 1 || node->outputs[0]->type == TYPE_UNKNOWN || node->graph->owner) {
        edit_fail(lower->edit, "only numbers can be fed; cut the model behind it with --input");
        return;
    }
    const Tensor *fed = node->outputs[0];
    lower_finish(lower, edit_add_parameter(lower->edit, NULL, fed->type, &fed->shape)->outputs[0]);
}

static void refuse_constant(Lower *lower) {
    edit_fail(lower->edit, "IR has no constants of type %s",
              node_string(lower->node, "dtype", "unknown"));
}

static void refuse_variable(Lower *lower) {
    edit_fail(lower->edit, "the file has no value for this variable: freeze the graph, or export "
                           "a SavedModel");
}

static void lower_variable_read(Lower *lower) {
    const char *writer = node_string(lower->node, "after_write", NULL);
    if (writer)
        edit_fail(lower->edit, "it reads what %s writes, and IR from graphstep keeps no state",
                  writer);
    lower_finish(lower, lower_build(lower, lower->row->expression));
}

static void lower_range(Lower *lower) {
    Tensor *start = lower_input(lower, 0);
    lower_finish(lower, BUILD(lower->edit, "Range($0, $1, $2, output_type=$3)", start,
                              lower_input(lower, 1), lower_input(lower, 2), start->type));
}

static void lower_linear_space(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *start = lower_input(lower, 0), *count = lower_input(lower, 2);
    Tensor *step = BUILD(edit, "Divide(Subtract($1, $0), Maximum(Subtract($2, 1), 1))", start,
                         lower_input(lower, 1), lower_convert(edit, count, start->type));
    Tensor *indices = lower_convert(edit, tf_count_to(edit, count), start->type);
    lower_finish(lower, BUILD(edit, "Add($0, Multiply($1, $2))", start, indices, step));
}

static Tensor *build_uniform(Lower *lower, int64_t stream) {
    const Node *node = lower->node;
    ElementType type = node_type(node, "dtype");
    int64_t seed = node_integer(node, "seed", 0), op_seed = node_integer(node, "seed2", 0);
    return BUILD(lower->edit,
                 "RandomUniform($0, $1, $2, output_type=$3, global_seed=$4, op_seed=$5)",
                 lower_input(lower, 0), build_operand(lower->edit, value_real(0), type),
                 build_operand(lower->edit, value_real(1), type), type, seed,
                 seed || op_seed ? op_seed ^ stream : 0);
}

static void lower_uniform(Lower *lower) {
    lower_finish(lower, build_uniform(lower, 0));
}

/* The Box-Muller transform. */
static void lower_normal(Lower *lower) {
    Tensor *radius = build_uniform(lower, 0), *angle = build_uniform(lower, 1);
    lower_finish(lower, BUILD(lower->edit,
                              "Multiply(Sqrt(Multiply(Log(Subtract(1, $0)), -2)), "
                              "Cos(Multiply($1, 6.283185307179586)))",
                              radius, angle));
}

#define VARIABLE_ATTRIBUTES "shape container shared_name debug_name allowed_devices"

const Lowering tf_source_lowerings[] = {
    {"Placeholder", NULL, "shape", lower_placeholder},
    {"Const", NULL, "value", refuse_constant},
    {"Variable", NULL, VARIABLE_ATTRIBUTES, refuse_variable},
    {"VariableV2", NULL, VARIABLE_ATTRIBUTES, refuse_variable},
    {"VarHandleOp", NULL, VARIABLE_ATTRIBUTES, refuse_variable},
    {"ReadVariableOp", "Identity($0)", "after_write", lower_variable_read, 1},
    {"Fill", "Broadcast($1, $0)", "index_type"},
    {"ZerosLike", "Broadcast(like($0, 0), ShapeOf($0))"},
    {"OnesLike", "Broadcast(like($0, 1), ShapeOf($0))"},
    {"Range", NULL, NULL, lower_range, 3},
    {"LinSpace", NULL, NULL, lower_linear_space, 3},
    {"RandomUniform", NULL, "seed seed2", lower_uniform, 1},
    {"RandomStandardNormal", NULL, "seed seed2", lower_normal, 1},
    {0},
};
