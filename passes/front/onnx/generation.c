/* The ops that make a tensor out of a shape or a few numbers. */
#include <math.h>

#include "passes/front/onnx/families.h"

static void lower_fill(Lower *lower) {
    Edit *edit = lower->edit;
    const Value *value = node_attribute(lower->node, "value");
    if (value && (value->kind != VALUE_CONSTANT || value->constant->count != 1)) {
        onnx_refuse_attribute(lower, "value");
        return;
    }
    Tensor *scalar = build_operand(edit, value_real(0), TYPE_F32);
    if (value)
        scalar =
            edit_add_constant(edit, constant_view(&edit->model->arena, value->constant->type,
                                                  &SHAPE_SCALAR, value->constant->bytes, NULL));
    lower_finish(lower, BUILD(edit, "Broadcast($0, $1)", scalar, lower_input(lower, 0)));
}

static void lower_range(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *start = lower_input(lower, 0);
    lower_finish(lower, BUILD(edit, "Range($0, $1, $2, output_type=$3)", onnx_scalar(edit, start),
                              onnx_scalar(edit, lower_input(lower, 1)),
                              onnx_scalar(edit, lower_input(lower, 2)), start->type));
}

/* No runtime's numbers match another's, so a seed only has to make the runs repeat. */
static Tensor *draw_uniform(Lower *lower, double low, double high, int stream) {
    Tensor *like = lower_input(lower, 0);
    Tensor *shape = like ? lower_build(lower, "ShapeOf($0)") : onnx_list_operand(lower, 0, "shape");
    double seed = node_real(lower->node, "seed", 0);
    int64_t global_seed = 0, op_seed = 0;
    if (node_attribute(lower->node, "seed")) {
        global_seed = (int64_t)(hash_bytes(&seed, sizeof seed, 0) % INT32_MAX);
        op_seed = stream + 1;
    }
    return BUILD(lower->edit,
                 "RandomUniform($0, f32($1), f32($2), output_type=f32, global_seed=$3, op_seed=$4)",
                 shape, low, high, global_seed, op_seed);
}

static void finish_random(Lower *lower, Tensor *values) {
    Tensor *like = lower_input(lower, 0);
    ElementType type = onnx_type_attribute(lower, "dtype", like ? like->type : TYPE_F32);
    lower_finish(lower, lower_convert(lower->edit, values, type));
}

static void lower_uniform(Lower *lower) {
    finish_random(lower, draw_uniform(lower, node_real(lower->node, "low", 0),
                                      node_real(lower->node, "high", 1), 0));
}

/* By the Box-Muller transform. */
static void lower_normal(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *radius =
        BUILD(edit, "Sqrt(Multiply(Log(Subtract(1, $0)), -2))", draw_uniform(lower, 0, 1, 0));
    Tensor *normal =
        BUILD(edit, "Multiply($0, Cos($1))", radius, draw_uniform(lower, 0, 2 * M_PI, 1));
    normal = onnx_scale(edit, normal, node_real(lower->node, "scale", 1));
    finish_random(lower, BUILD(edit, "Add($0, $1)", normal, node_real(lower->node, "mean", 0)));
}

static void lower_bernoulli(Lower *lower) {
    finish_random(lower, BUILD(lower->edit, "Less($0, $1)", draw_uniform(lower, 0, 1, 0),
                               lower_convert(lower->edit, lower_input(lower, 0), TYPE_F32)));
}

const Lowering onnx_generation_lowerings[] = {
    {"ConstantOfShape", NULL, "value", lower_fill, .inputs = 1},
    {"Range", NULL, "stash_type", lower_range, .inputs = 3},
    {"RandomUniform", NULL, "dtype high low seed shape", lower_uniform},
    {"RandomUniformLike", NULL, "dtype high low seed", lower_uniform, .inputs = 1},
    {"RandomNormal", NULL, "dtype mean scale seed shape", lower_normal},
    {"RandomNormalLike", NULL, "dtype mean scale seed", lower_normal, .inputs = 1},
    {"Bernoulli", NULL, "dtype seed", lower_bernoulli, .inputs = 1},
    {0},
};
