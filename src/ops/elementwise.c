#include "src/ops/elementwise.h"

#include "src/ops/lane.h"
#include "src/ops/walk.h"

static Block start_block(const Node *node, const Elementwise *formula) {
    Block block = {0};
    for (int i = 0; i < 2 && formula->parameters[i]; i++) {
        const Value *value = node_attribute(node, formula->parameters[i]);
        block.parameters[i] = value->kind == VALUE_REAL ? value->real : (double)value->integer;
    }
    return block;
}

static Dim compute_element(const Inference *inference, const Dim *operands) {
    const Elementwise *formula = inference->node->op->detail;
    for (int i = 0; i < MAX_OPERANDS; i++)
        if (!dim_is_number(operands[i]))
            return formula->symbolic ? formula->symbolic(inference->symbols, operands)
                                     : DIM_UNKNOWN;
    int64_t result;
    Block block = start_block(inference->node, formula);
    block.count = 1;
    block.output = &result;
    for (int i = 0; i < MAX_OPERANDS; i++)
        block.inputs[i] = &operands[i];
    formula->integers(&block);
    if (inference->outputs[0]->type == TYPE_BOOLEAN)
        result &= 1;
    if (inference->outputs[0]->type == TYPE_I32)
        result = (int32_t)result;
    return dim_is_number(result) ? result : DIM_UNKNOWN;
}

static bool carries_symbols(ElementType type) {
    return type == TYPE_I64 || type == TYPE_I32 || type == TYPE_BOOLEAN;
}

static void infer_symbolic_elements(Inference *inference) {
    const Elementwise *formula = inference->node->op->detail;
    int64_t count = shape_count(&inference->outputs[0]->shape);
    if (!inference->symbols || !formula->integers || count > MAX_SYMBOLIC_ELEMENTS || count < 1)
        return;
    DimList lists[MAX_OPERANDS];
    bool is_partly_known = false;
    for (int i = 0; i < MAX_OPERANDS; i++) {
        const Tensor *input = inference->inputs[i < inference->input_count ? i : 0];
        if (!carries_symbols(input->type))
            return;
        lists[i].count = tensor_dims(input, lists[i].items, MAX_SYMBOLIC_ELEMENTS);
        if (lists[i].count != 1 && lists[i].count != count)
            return;
        is_partly_known |= input->elements && !input->constant;
    }
    if (!is_partly_known)
        return;
    Dim elements[MAX_SYMBOLIC_ELEMENTS], operands[MAX_OPERANDS];
    for (int element = 0; element < count; element++) {
        for (int i = 0; i < MAX_OPERANDS; i++)
            operands[i] = lists[i].items[lists[i].count == 1 ? 0 : element];
        elements[element] = compute_element(inference, operands);
    }
    infer_elements(inference, elements, (int)count);
}

bool elementwise_infer_output(Inference *inference, ElementType type) {
    Shape shape = inference->inputs[0]->shape;
    bool broadcasts = string_equal(node_string(inference->node, "auto_broadcast", ""), "numpy");
    for (int port = 1; port < inference->input_count; port++) {
        const Shape *other = &inference->inputs[port]->shape;
        if (broadcasts) {
            if (!infer_broadcast(inference, &shape, other, &shape))
                return false;
        } else if (shape_conflict(&shape, other)) {
            return infer_refuse(inference, port, "without broadcasting must have the shape %s",
                                shape_label(inference->symbols, &shape).text);
        } else {
            shape = shape_merge(&shape, other);
        }
    }
    if (!infer_output(inference, type, &shape))
        return false;
    infer_symbolic_elements(inference);
    return true;
}

bool elementwise_infer(Inference *inference) {
    const Elementwise *formula = inference->node->op->detail;
    ElementType type;
    return infer_common_type(inference, 0, inference->input_count, &type) &&
           infer_check_domain(inference, 0, formula->domain) &&
           elementwise_infer_output(inference, formula->gives_boolean ? TYPE_BOOLEAN : type);
}

typedef struct Computation {
    const Evaluation *evaluation;
    ElementType lane;
    Loop *loop;
    Block block;
} Computation;

static void repeat_first(LaneBuffer *buffer, ElementType lane, int64_t count) {
    if (lane == TYPE_F32) {
        float value = buffer->floats[0];
        for (int64_t i = 0; i < count; i++)
            buffer->floats[i] = value;
    } else {
        int64_t bits = buffer->integers[0];
        for (int64_t i = 0; i < count; i++)
            buffer->integers[i] = bits;
    }
}

static const void *fetch(const Array *input, int64_t first, int64_t count, ElementType lane,
                         LaneBuffer *buffer) {
    if (input->type == lane)
        return (const char *)input->data + first * lane_size(lane);
    lane_load(input, first, count, lane, buffer);
    return buffer;
}

/* Along a row, an operand either stands still or is dense. */
static void compute_row(void *context, const Row *row) {
    const Computation *computation = context;
    const Evaluation *evaluation = computation->evaluation;
    Array *output = evaluation->outputs;
    ElementType lane = computation->lane;
    LaneBuffer buffers[MAX_OPERANDS], result;
    Block block = computation->block;
    for (int64_t done = 0; done < row->count; done += block.count) {
        block.count = MIN(row->count - done, BLOCK_ELEMENTS);
        for (int i = 0; i < MAX_OPERANDS; i++) {
            if (i >= evaluation->input_count) {
                block.inputs[i] = block.inputs[0];
            } else if (row->step.of[i + 1] != 0) {
                block.inputs[i] = fetch(&evaluation->inputs[i], row->at.of[i + 1] + done,
                                        block.count, lane, &buffers[i]);
            } else if (done == 0) {
                memmove(&buffers[i],
                        fetch(&evaluation->inputs[i], row->at.of[i + 1], 1, lane, &buffers[i]),
                        lane_size(lane));
                repeat_first(&buffers[i], lane, block.count);
                block.inputs[i] = &buffers[i];
            }
        }
        int64_t at = row->at.of[0] + done;
        block.output =
            output->type == lane ? (char *)output->data + at * lane_size(lane) : (char *)&result;
        computation->loop(&block);
        if (output->type != lane)
            lane_store(output, at, block.count, lane, &result);
    }
}

static void choose_lane(Computation *computation, const Elementwise *formula, ElementType type) {
    computation->lane = formula->integers ? lane_of(type) : TYPE_F64;
    if (type == TYPE_F32 && formula->floats) {
        computation->lane = TYPE_F32;
        computation->loop = formula->floats;
    } else if (computation->lane == TYPE_F64) {
        computation->loop = formula->reals;
    } else {
        bool is_natural = computation->lane == TYPE_U64 && formula->naturals;
        computation->loop = is_natural ? formula->naturals : formula->integers;
    }
}

bool elementwise_run(Evaluation *evaluation, const Elementwise *formula) {
    const Shape *shape = &evaluation->outputs[0].shape;
    Strides strides[WALK_OPERANDS] = {strides_dense(shape)};
    for (int i = 0; i < evaluation->input_count; i++)
        strides[i + 1] = strides_broadcast(&evaluation->inputs[i].shape, shape->rank);
    Walk walk = {0};
    for (int axis = 0; axis < shape->rank; axis++)
        walk_add_axis(&walk, shape->dims[axis],
                      OFFSETS(strides[0].of[axis], strides[1].of[axis], strides[2].of[axis],
                              strides[3].of[axis]));
    Computation computation = {evaluation, .block = start_block(evaluation->node, formula)};
    choose_lane(&computation, formula, evaluation->inputs[evaluation->input_count - 1].type);
    walk_rows(&walk, evaluation->outputs[0].type, compute_row, &computation);
    return true;
}

bool elementwise_evaluate(Evaluation *evaluation) {
    return elementwise_run(evaluation, evaluation->node->op->detail);
}
