#include "src/graph/infer.h"

#include "src/graph/model.h"

enum {
    EAGER_WORK = 1 << 16,     /* elements that computing a small result at once may touch */
    MAX_RECIPE_COST = 64,     /* bounds the recursion in computing one */
    MAX_RECIPE_OUTPUTS = 64,  /* each output's recipe computes them all */
    FREE_FOLDING = 64 * 1024, /* bytes by which folding may enlarge a model, for each node */
};

void tensor_set_constant(Tensor *tensor, const Constant *constant) {
    tensor->type = constant->type;
    tensor->shape = constant->shape;
    tensor->constant = constant;
    tensor->elements = NULL;
}

bool infer_settle_shape(Tensor *tensor, Error *error) {
    Symbols *symbols = tensor->producer->graph->model->symbols;
    Shape *shape = &tensor->shape;
    for (int i = 0; i < shape->rank; i++) {
        if (shape->dims[i] == DIM_UNKNOWN)
            shape->dims[i] = dim_fresh(symbols);
        else if (dim_is_number(shape->dims[i]) && shape->dims[i] < 0)
            return error_set(error, "the shape %s has a negative dimension",
                             shape_label(symbols, shape).text);
    }
    if (shape_is_static(shape) && shape_count(shape) < 0)
        return error_set(error, "the shape %s has more than 2^40 elements, which is the limit",
                         shape_label(symbols, shape).text);
    return true;
}

/* The runtime wants quantised weights as they are, with the nodes that expand them. Giving their
 * expansion no value keeps everything after it from folding. */
static bool expands_quantised_weights(const Node *node) {
    const Tensor *data = node_input(node, 0);
    if (node_is(node, "FakeQuantize"))
        return true;
    return node_is(node, "Convert") && data->type != TYPE_BOOLEAN &&
           element_info(data->type)->bits <= 8 && element_is_real(node->outputs[0]->type) &&
           shape_count(&data->shape) > 1;
}

static size_t constant_work(const Constant *constant) {
    return constant->recipe ? constant->recipe->work : constant->count;
}

static void compute_now(const Inference *inference, const Constant *const *inputs) {
    Array *outputs = memory_allocate((size_t)inference->output_count, sizeof *outputs);
    /* A failure may lie in a branch that never runs, so it only leaves the value unknown. */
    Error ignored;
    bool succeeded = constants_evaluate(inference->node, inputs, outputs, &ignored);
    for (int i = 0; i < inference->output_count && succeeded; i++) {
        if (array_count(&outputs[i]) <= EAGER_WORK)
            tensor_set_constant(inference->outputs[i],
                                constant_from_array(inference->arena, &outputs[i]));
        array_free(&outputs[i]);
    }
    free(outputs);
}

static void attach_recipes(const Inference *inference, Recipe recipe) {
    for (; recipe.port < inference->output_count; recipe.port++) {
        Tensor *output = inference->outputs[recipe.port];
        Constant *constant =
            constant_view(inference->arena, output->type, &output->shape, NULL, NULL);
        if (constant->count)
            constant->recipe = arena_copy(inference->arena, &recipe, sizeof recipe);
        tensor_set_constant(output, constant);
    }
}

static void infer_from_constants(const Inference *inference) {
    Recipe recipe = {inference->node, .cost = 1};
    recipe.inputs = ARENA_NEW(inference->arena, const Constant *, inference->input_count);
    for (int i = 0; i < inference->input_count; i++) {
        const Constant *input = recipe.inputs[i] = inference->inputs[i]->constant;
        if (!input->bytes && !input->recipe)
            return;
        recipe.cost += input->recipe ? input->recipe->cost : 0;
        recipe.work += constant_work(input);
    }
    bool is_static = true, is_small = true, can_keep = true;
    for (int i = 0; i < inference->output_count; i++) {
        int64_t count = shape_count(&inference->outputs[i]->shape);
        is_static &= count >= 0 && inference->outputs[i]->type != TYPE_UNKNOWN;
        is_small &= count <= SMALL_ELEMENTS;
        can_keep &= count <= EAGER_WORK;
        recipe.work += (size_t)MAX(count, 0);
    }
    bool can_wait = is_static && recipe.cost <= MAX_RECIPE_COST &&
                    inference->output_count <= MAX_RECIPE_OUTPUTS;
    /* A recipe that has grown too long is computed, and the next one starts from its bytes. */
    bool is_overdue =
        is_static && can_keep && !can_wait && recipe.work <= (size_t)EAGER_WORK * MAX_RECIPE_COST;
    if (is_overdue || (recipe.work <= EAGER_WORK && (is_small || !can_wait)))
        compute_now(inference, recipe.inputs);
    else if (can_wait)
        attach_recipes(inference, recipe);
}

static void reshape_constant(const Inference *inference) {
    const Constant *data = inference->inputs[0]->constant;
    Tensor *output = inference->outputs[0];
    if (shape_count(&output->shape) != (int64_t)data->count)
        return;
    Constant *reshaped = arena_copy(inference->arena, data, sizeof *data);
    reshaped->shape = output->shape;
    tensor_set_constant(output, reshaped);
}

static bool may_hold_symbols(const Tensor *tensor) {
    if (element_is_real(tensor->type) || tensor->type == TYPE_UNKNOWN)
        return false;
    int64_t count = shape_count(&tensor->shape);
    return count > 0 && count <= MAX_SYMBOLIC_ELEMENTS;
}

/* The data as an i64 array of Dims, and any other input as its value. */
static bool load_symbolic_input(const Inference *inference, int port, Array *array) {
    const Tensor *input = inference->inputs[port];
    if (op_input_spec(inference->node->op, port).literal_type != TYPE_UNKNOWN)
        return constant_is_small(input->constant) &&
               constant_load(input->constant, array, inference->error);
    return shape_count(&input->shape) <= MAX_SYMBOLIC_ELEMENTS && shape_is_static(&input->shape) &&
           array_allocate(array, TYPE_I64, &input->shape, inference->error) &&
           tensor_dims(input, array->data, MAX_SYMBOLIC_ELEMENTS) >= 0;
}

/* An op that only copies elements can copy symbols as well as numbers. */
static void move_symbols(const Inference *inference) {
    int count = inference->input_count + inference->output_count;
    Array *arrays = memory_allocate((size_t)count, sizeof *arrays);
    Array *outputs = arrays + inference->input_count;
    bool succeeded = true;
    for (int i = 0; i < inference->input_count && succeeded; i++)
        succeeded = load_symbolic_input(inference, i, &arrays[i]);
    succeeded = succeeded && op_evaluate(inference->node, arrays, outputs, inference->error);
    for (int i = 0; i < inference->output_count && succeeded; i++) {
        Tensor *output = inference->outputs[i];
        if (may_hold_symbols(output) && outputs[i].type == TYPE_I64 &&
            shape_same(&outputs[i].shape, &output->shape))
            output->elements =
                arena_copy(inference->arena, outputs[i].data, array_size(&outputs[i]));
    }
    for (int i = 0; i < count; i++)
        array_free(&arrays[i]);
    free(arrays);
}

static void settle_elements(Arena *arena, Tensor *tensor) {
    if (!tensor->elements)
        return;
    int64_t count = shape_count(&tensor->shape), numbers = 0, unknowns = 0;
    for (int64_t i = 0; i < count && count <= MAX_SYMBOLIC_ELEMENTS; i++) {
        numbers += dim_is_number(tensor->elements[i]);
        unknowns += tensor->elements[i] == DIM_UNKNOWN;
    }
    if (numbers == count && tensor->type != TYPE_UNKNOWN)
        tensor_set_constant(
            tensor, constant_from_integers(arena, tensor->type, &tensor->shape, tensor->elements));
    else if (unknowns == count || !may_hold_symbols(tensor))
        tensor->elements = NULL;
}

static uint64_t sources_of(const Tensor *tensor) {
    const Node *producer = tensor->producer;
    return producer->input_count || tensor->constant ? tensor->sources
                                                     : (uint64_t)1 << producer->id % 64;
}

/* Files give one name to sizes that differ, such as those of a decoder's tokens and of its mask.
 * So seq - seq and seq == seq are not taken for numbers, which folding would build in, unless
 * both sides come from the same inputs, as the queries and keys of a self-attention do. */
static void distrust_cancellation(const Inference *inference) {
    Tensor *output = inference->outputs[0];
    Dim left[MAX_SYMBOLIC_ELEMENTS], right[MAX_SYMBOLIC_ELEMENTS], own[MAX_SYMBOLIC_ELEMENTS];
    if (!output->elements || inference->input_count != 2 ||
        !node_has_trait(inference->node, OP_ELEMENTWISE) ||
        sources_of(inference->inputs[0]) == sources_of(inference->inputs[1]))
        return;
    int left_count = tensor_dims(inference->inputs[0], left, MAX_SYMBOLIC_ELEMENTS);
    int right_count = tensor_dims(inference->inputs[1], right, MAX_SYMBOLIC_ELEMENTS);
    int count = tensor_dims(output, own, MAX_SYMBOLIC_ELEMENTS);
    if (left_count < 1 || right_count < 1 || count < 1)
        return;
    for (int i = 0; i < count; i++)
        if (dim_is_number(own[i]) &&
            dim_is_declared_twice(inference->symbols, left[i % left_count]) &&
            !dim_is_number(right[i % right_count]))
            own[i] = DIM_UNKNOWN;
    output->elements = arena_copy(inference->arena, own, (size_t)count * sizeof *own);
}

static void infer_values(const Inference *inference) {
    const Node *node = inference->node;
    if (!inference->input_count || node->body_count || node_has_trait(node, OP_RANDOM) ||
        !op_can_evaluate(node->op))
        return;
    int constants = 0;
    for (int i = 0; i < inference->input_count; i++)
        constants += inference->inputs[i]->constant != NULL;
    const Tensor *first = inference->outputs[0];
    if (node_has_trait(node, OP_KEEPS_BYTES) && inference->inputs[0]->constant)
        reshape_constant(inference);
    else if (constants == inference->input_count && !expands_quantised_weights(node))
        infer_from_constants(inference);
    else if (node_has_trait(node, OP_MOVES_DATA | OP_KEEPS_BYTES) && !first->elements &&
             may_hold_symbols(first))
        move_symbols(inference);
}

static bool infer_outputs(Node *node, Tensor *const *inputs, Error *error) {
    Model *model = node->graph->model;
    Inference inference = {.node = node,
                           .inputs = inputs,
                           .input_count = node->input_count,
                           .outputs = node->outputs,
                           .output_count = node->output_count,
                           .symbols = model->symbols,
                           .arena = &model->arena,
                           .error = error};
    if (!node->op->infer(&inference))
        return false;
    for (int port = 0; port < node->output_count; port++)
        if (!infer_settle_shape(node->outputs[port], error))
            return false;
    /* The op may know its value already, as ShapeOf does without its input's bytes. */
    if (node->output_count == 1) {
        distrust_cancellation(&inference);
        settle_elements(&model->arena, node->outputs[0]);
    }
    if (node->output_count && !node->outputs[0]->constant)
        infer_values(&inference);
    for (int port = 0; port < node->output_count; port++)
        settle_elements(&model->arena, node->outputs[port]);
    return true;
}

bool infer_node(Node *node, Error *error) {
    if (!node->op->infer)
        return true;
    uint64_t sources = 0;
    for (int port = 0; port < node->input_count; port++)
        sources |= sources_of(node_input(node, port));
    for (int port = 0; port < node->output_count; port++) {
        Tensor *output = node->outputs[port];
        output->sources = sources;
        output->type = TYPE_UNKNOWN;
        output->shape.rank = RANK_UNKNOWN;
        output->constant = NULL;
        output->elements = NULL;
    }
    Tensor *few[8];
    if (node->input_count > (int)COUNT_OF(few))
        return infer_outputs(node, node_inputs(node).items, error);
    for (int port = 0; port < node->input_count; port++)
        few[port] = node->inputs[port].tensor;
    return infer_outputs(node, few, error);
}

bool infer_graph(Graph *graph, Error *error) {
    FOR_EACH_NODE (node, graph) {
        if (!infer_node(node, error))
            return error_add_context(error, "node %s (%s)", node_source_name(node), node->op->name);
        for (int i = 0; i < node->body_count && node_has_trait(node, OP_OPAQUE); i++)
            if (!infer_graph(node->bodies[i].graph, error))
                return false;
    }
    return true;
}

bool node_is_foldable(const Node *node) {
    if (!node->input_count || !node->output_count || node_has_trait(node, OP_OPAQUE))
        return false;
    size_t before = 0, after = 0;
    bool is_small = true;
    for (int port = 0; port < node->output_count; port++) {
        const Constant *output = node->outputs[port]->constant;
        if (!output)
            return false;
        is_small &= constant_is_small(output);
        after += constant_size(output);
    }
    for (int port = 0; port < node->input_count && !is_small; port++) {
        if (!node_is_const(node_producer(node, port)))
            return false;
        before += constant_size(node_input(node, port)->constant);
    }
    /* A widening Convert is how a file says that its weights are to be stored narrow. */
    return is_small || after <= before + (node_is(node, "Convert") ? 0 : FREE_FOLDING);
}
