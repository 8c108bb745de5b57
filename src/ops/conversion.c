/* Changes of element type. */
#include "src/ops/inference.h"
#include "src/ops/walk.h"

static bool holds_sizes(ElementType type) {
    return type == TYPE_I32 || type == TYPE_I64;
}

static void convert_symbolic_elements(Inference *inference, ElementType type) {
    const Tensor *input = inference->inputs[0];
    if (!input->elements || input->constant || !holds_sizes(type) ||
        !(holds_sizes(input->type) || input->type == TYPE_BOOLEAN))
        return;
    Dim elements[MAX_SYMBOLIC_ELEMENTS];
    int count = tensor_dims(input, elements, MAX_SYMBOLIC_ELEMENTS);
    for (int i = 0; i < count; i++)
        if (type == TYPE_I32 && dim_is_number(elements[i]))
            elements[i] = (int32_t)elements[i];
    infer_elements(inference, elements, count);
}

static bool convert_infer(Inference *inference) {
    ElementType type = inference->input_count > 1 ? inference->inputs[1]->type
                                                  : node_type(inference->node, "destination_type");
    if (type == TYPE_UNKNOWN && inference->input_count == 1)
        return error_set(inference->error, "destination_type must be an element type");
    convert_symbolic_elements(inference, type);
    return infer_output(inference, type, &inference->inputs[0]->shape);
}

/* Ranges start at even elements, and so at whole bytes. */
static void convert_range(void *context, int64_t first, int64_t end) {
    const Evaluation *evaluation = context;
    const Array *in = evaluation->inputs, *out = evaluation->outputs;
    elements_convert(in->type, (const char *)in->data + element_size(in->type, first), out->type,
                     (char *)out->data + element_size(out->type, first), end - first);
}

static bool convert_evaluate(Evaluation *evaluation) {
    parallel_ranges((int64_t)array_count(evaluation->inputs), 1, convert_range, evaluation);
    return true;
}

const Op conversion_ops[] = {
    {"Convert", "opset1", "Changes the element type", "data", NULL,
     ATTRIBUTES({"destination_type", VALUE_TYPE}), OP_ELEMENTWISE, convert_infer, convert_evaluate},
    {"ConvertLike", "opset1", "Changes the element type to that of another tensor", "data like",
     NULL, NULL, 0, convert_infer, convert_evaluate},
    {"Identity", "opset16", "Its input, unchanged", "data", NULL, NULL,
     OP_ELEMENTWISE | OP_KEEPS_BYTES, infer_like_input},
    {0},
};
