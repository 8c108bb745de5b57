/* Ops that hand a tensor on, read or change its shape, or join and split tensors. */
#include "passes/front/tf/common.h"

/* Replaces output n by the row's expression of input n, with out_type as $1. */
static void lower_each(Lower *lower) {
    Node *node = lower->node;
    if (node->input_count != node->output_count) {
        edit_fail(lower->edit, "it has %d inputs but %d outputs", node->input_count,
                  node->output_count);
        return;
    }
    Tensor **outputs = memory_allocate((size_t)node->output_count, sizeof *outputs);
    ElementType type = tf_type_or(node, "out_type", TYPE_I32);
    for (int port = 0; port < node->output_count; port++)
        outputs[port] = BUILD(lower->edit, lower->row->expression, lower_input(lower, port), type);
    edit_replace_outputs(lower->edit, node, TENSORS(outputs, node->output_count));
    free(outputs);
}

static void lower_squeeze(Lower *lower) {
    bool has_axes = node_integers(lower->node, "squeeze_dims").count > 0;
    lower_finish(lower, lower_build(lower, has_axes ? "Squeeze($0, squeeze_dims)" : "Squeeze($0)"));
}

/* The axis comes last, or for the first version of the op first. */
static void lower_concat(Lower *lower) {
    Tensors inputs = node_inputs(lower->node);
    bool starts_with_axis = node_is(lower->node, "tf.Concat");
    int64_t axis;
    if (lower_integer(lower, starts_with_axis ? 0 : (int)inputs.count - 1, &axis))
        lower_finish(lower,
                     BUILD(lower->edit, "Concat($0, axis=$1)",
                           TENSORS(inputs.items + starts_with_axis, inputs.count - 1), axis));
}

static void lower_pack(Lower *lower) {
    int count = lower->node->input_count;
    int64_t axis = node_integer(lower->node, "axis", 0);
    Tensor *axes = BUILD(lower->edit, "i64([$0])", axis);
    Tensor **parts = memory_allocate((size_t)count, sizeof *parts);
    for (int port = 0; port < count; port++)
        parts[port] = BUILD(lower->edit, "Unsqueeze($0, $1)", lower_input(lower, port), axes);
    lower_finish(
        lower, count == 1 ? parts[0]
                          : BUILD(lower->edit, "Concat($0, axis=$1)", TENSORS(parts, count), axis));
    free(parts);
}

static void lower_unpack(Lower *lower) {
    Edit *edit = lower->edit;
    int count = lower->node->output_count;
    int64_t axis = node_integer(lower->node, "axis", 0);
    Tensor *x = lower_input(lower, 0);
    Tensor *first = count == 1 ? x : BUILD(edit, "Split($0, $1, num_splits=$2)", x, axis, count);
    if (edit->failed)
        return;
    Tensor *axes = BUILD(edit, "i64([$0])", axis);
    Tensor **parts = memory_allocate((size_t)count, sizeof *parts);
    for (int port = 0; port < count; port++)
        if (count == 1 || lower->node->outputs[port]->reader_count > 0)
            parts[port] =
                BUILD(edit, "Squeeze($0, $1)", port ? first->producer->outputs[port] : first, axes);
    edit_replace_outputs(edit, lower->node, TENSORS(parts, count));
    free(parts);
}

const Lowering tf_shaping_lowerings[] = {
    {"Identity", "Identity($0)"},
    {"IdentityN", "Identity($0)", NULL, lower_each},
    {"StopGradient", "Identity($0)"},
    {"PreventGradient", "Identity($0)", "message"},
    {"Snapshot", "Identity($0)"},
    {"DeepCopy", "Identity($0)"},
    {"GuaranteeConst", "Identity($0)"},
    {"CheckNumerics", "Identity($0)", "message"},
    {"CheckNumericsV2", "Identity($0)", "message"},
    {"EnsureShape", "Identity($0)", "shape"},
    {"Print", "Identity($0)", "U message first_n summarize"},

    {"Shape", "ShapeOf($0, output_type=out_type)", "out_type=i32"},
    {"VariableShape", "ShapeOf($0, output_type=out_type)", "out_type=i32"},
    {"ShapeN", "ShapeOf($0, output_type=$1)", "out_type", lower_each},
    {"Size", "ReduceProd(ShapeOf($0, output_type=out_type), [0])", "out_type=i32"},
    {"BroadcastArgs",
     "ConvertLike(ShapeOf(Broadcast(Broadcast(i8(0), $0), $1, mode=\"bidirectional\")), $0)"},

    {"Reshape", "Reshape($0, $1, special_zero=false)"},
    {"ExpandDims", "Unsqueeze($0, $1)"},
    {"Squeeze", NULL, "squeeze_dims", lower_squeeze, 1},
    {"Transpose", "Transpose($0, $1)"},
    {"ConjugateTranspose", "Transpose($0, $1)"},
    {"BroadcastTo", "Broadcast($0, $1)"},
    {"Tile", "Tile($0, $1)"},
    {"SpaceToDepth", "SpaceToDepth($0, block_size=block_size, mode=\"blocks_first\")",
     "block_size data_format", tf_lower_on_images, 1},
    {"DepthToSpace", "DepthToSpace($0, block_size=block_size, mode=\"blocks_first\")",
     "block_size data_format", tf_lower_on_images, 1},

    {"Concat", NULL, NULL, lower_concat, 2},
    {"ConcatV2", NULL, NULL, lower_concat, 2},
    {"Pack", NULL, "axis", lower_pack, 1},
    {"Unpack", NULL, "axis num", lower_unpack, 1},
    {"Split", "Split($1, $0, num_splits=num_split)", "num_split", tf_lower_outputs},
    {"SplitV", "VariadicSplit($0, $2, $1)", "num_split", tf_lower_outputs},
    {0},
};
