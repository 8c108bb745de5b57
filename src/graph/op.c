#include "src/graph/op.h"

#include "src/graph/graph.h"

static PortSpec parse_port(const char *word) {
    PortSpec spec = {0};
    size_t length = strcspn(word, " :?*");
    memcpy(spec.name, word, MIN(length, sizeof spec.name - 1));
    if (word[length] == ':') {
        char type[16] = "";
        const char *start = word + length + 1;
        memcpy(type, start, MIN(strcspn(start, " ?*"), sizeof type - 1));
        spec.literal_type = element_from_name(type);
    }
    return spec;
}

static PortSpec find_port(const char *ports, int port) {
    for (const char *word = ports; word && *word; port--) {
        const char *end = strchrnul(word, ' ');
        if (port == 0 || end[-1] == '*')
            return parse_port(word);
        word = *end ? end + 1 : end;
    }
    return (PortSpec){0};
}

PortSpec op_input_spec(const Op *op, int port) {
    return find_port(op->inputs, port);
}

PortSpec op_output_spec(const Op *op, int port) {
    return find_port(op->outputs || op->traits & OP_OPAQUE ? op->outputs : "output", port);
}

void op_count_ports(const char *ports, int *least, int *most) {
    *least = *most = 0;
    for (const char *word = ports; word && *word;) {
        const char *end = strchrnul(word, ' ');
        *least += end[-1] != '?' && end[-1] != '*';
        *most = end[-1] == '*' ? MAX_PORTS : *most + 1;
        word = *end ? end + 1 : end;
    }
}

bool op_can_evaluate(const Op *op) {
    return op->evaluate || op->traits & OP_KEEPS_BYTES;
}

/* Inference reads tensors, so each array gets one, with the array as its value. */
static bool infer_outputs(const Evaluation *evaluation, Arena *arena) {
    int count = evaluation->input_count + evaluation->output_count;
    Tensor *tensors = ARENA_NEW(arena, Tensor, count);
    Tensor **ports = ARENA_NEW(arena, Tensor *, count);
    for (int i = 0; i < count; i++) {
        ports[i] = &tensors[i];
        tensors[i].shape.rank = RANK_UNKNOWN;
    }
    for (int i = 0; i < evaluation->input_count; i++) {
        const Array *input = &evaluation->inputs[i];
        tensors[i].type = input->type;
        tensors[i].shape = input->shape;
        tensors[i].constant = constant_view(arena, input->type, &input->shape, input->data, NULL);
    }
    Inference inference = {.node = evaluation->node,
                           .inputs = ports,
                           .input_count = evaluation->input_count,
                           .outputs = ports + evaluation->input_count,
                           .output_count = evaluation->output_count,
                           .arena = arena,
                           .error = evaluation->error};
    if (!evaluation->node->op->infer(&inference))
        return false;
    for (int i = 0; i < evaluation->output_count; i++)
        evaluation->outputs[i] = (Array){inference.outputs[i]->type, inference.outputs[i]->shape};
    return true;
}

static bool prepare_outputs(const Evaluation *evaluation) {
    Arena arena = {0};
    bool succeeded = infer_outputs(evaluation, &arena);
    arena_free(&arena);
    for (int i = 0; i < evaluation->output_count && succeeded; i++) {
        Array *output = &evaluation->outputs[i], wanted = *output;
        if (shape_is_static(&wanted.shape))
            succeeded = array_allocate(output, wanted.type, &wanted.shape, evaluation->error);
    }
    return succeeded;
}

static bool copy_bytes(Evaluation *evaluation) {
    const Array *input = &evaluation->inputs[0], *output = &evaluation->outputs[0];
    if (!output->data || array_size(output) != array_size(input))
        return error_set(evaluation->error, "the output's shape does not fit the input's");
    memcpy(output->data, input->data, array_size(input));
    return true;
}

/* A kernel's outer loops could still be long, as for the shape [2^40, 0]. */
static bool has_nothing_to_compute(const Evaluation *evaluation) {
    for (int i = 0; i < evaluation->output_count; i++)
        if (!evaluation->outputs[i].data || array_count(&evaluation->outputs[i]))
            return false;
    return evaluation->output_count > 0;
}

bool op_evaluate(const Node *node, const Array *inputs, Array *outputs, Error *error) {
    const Op *op = node->op;
    Evaluation evaluation = {node, inputs, node->input_count, outputs, node->output_count, error};
    for (int i = 0; i < node->output_count; i++)
        outputs[i] = (Array){0};
    if (!op_can_evaluate(op))
        return error_set(error, "graphstep cannot evaluate %s", op->name);
    bool succeeded = (op->traits & OP_OWNS_SHAPES || prepare_outputs(&evaluation)) &&
                     (has_nothing_to_compute(&evaluation) ||
                      (op->evaluate ? op->evaluate : copy_bytes)(&evaluation));
    for (int i = 0; i < node->output_count && !succeeded; i++)
        array_free(&outputs[i]);
    return succeeded;
}

bool op_is_of_framework(const Op *op) {
    return op->traits & OP_OPAQUE && !string_starts_with(op->name, "ir.");
}

const Op *op_find(OpFamilies families, const char *name) {
    for (; *families; families++)
        for (const Op *op = *families; op->name; op++)
            if (string_equal(op->name, name))
                return op;
    return NULL;
}

const AttributeSpec *op_find_attribute(const Op *op, const char *name) {
    for (const AttributeSpec *spec = op->attributes; spec && spec->name; spec++)
        if (string_equal(spec->name, name))
            return spec;
    return NULL;
}

bool op_fail_unknown(OpFamilies families, const char *name, Error *error) {
    Nearest nearest = {name};
    for (; *families; families++)
        for (const Op *op = *families; op->name; op++)
            nearest_consider(&nearest, op->name);
    return nearest_fail(&nearest, "op", error);
}
