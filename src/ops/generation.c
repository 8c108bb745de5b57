/* Ops that make a tensor from a few numbers. */
#include <math.h>

#include "src/ops/copy.h"
#include "src/ops/inference.h"

static bool infer_output_type(Inference *inference, ElementType *type) {
    *type = node_type(inference->node, "output_type");
    return *type != TYPE_UNKNOWN ||
           error_set(inference->error, "output_type must be an element type");
}

static Dim count_real_steps(const Inference *inference) {
    double bounds[3];
    for (int port = 0; port < 3; port++)
        if (!tensor_real(inference->inputs[port], &bounds[port]))
            return DIM_UNKNOWN;
    double count = ceil((bounds[1] - bounds[0]) / bounds[2]);
    return count <= 0 ? 0 : count <= (double)MAX_ELEMENTS ? (Dim)count : DIM_UNKNOWN;
}

static Dim count_integer_steps(const Inference *inference) {
    Symbols *symbols = inference->symbols;
    Dim bounds[3];
    for (int port = 0; port < 3; port++)
        if (tensor_dims(inference->inputs[port], &bounds[port], 1) != 1)
            return DIM_UNKNOWN;
    if (!dim_is_number(bounds[2]) || bounds[2] == 0)
        return DIM_UNKNOWN;
    bool rises = bounds[2] > 0;
    return dim_count_steps(symbols, dim_subtract(symbols, bounds[rises], bounds[!rises]),
                           bounds[2]);
}

static bool range_infer(Inference *inference) {
    ElementType type;
    double step;
    if (!infer_output_type(inference, &type))
        return false;
    for (int port = 0; port < 3; port++)
        if (!infer_check_single(inference, port) ||
            !infer_check_domain(inference, port, DOMAIN_NUMBERS))
            return false;
    bool is_real = element_is_real(type);
    if (tensor_real(inference->inputs[2], &step) && !(fabs(is_real ? step : trunc(step)) > 0))
        return error_set(inference->error, "the step is %s", isnan(step) ? "not a number" : "0");
    return infer_output(
        inference, type,
        &SHAPE(is_real ? count_real_steps(inference) : count_integer_steps(inference)));
}

static bool range_evaluate(Evaluation *evaluation) {
    const Array *start = &evaluation->inputs[0], *step = &evaluation->inputs[2];
    Array *output = evaluation->outputs;
    for (size_t i = 0, count = array_count(output); i < count; i++) {
        if (element_is_real(output->type)) {
            double value = array_real(start, 0) + (double)i * array_real(step, 0);
            elements_store_reals(output->type, output->data, i, 1, &value);
        } else {
            int64_t value = (int64_t)(array_integer(start, 0) + i * array_integer(step, 0));
            elements_store_integers(output->type, output->data, i, 1, &value);
        }
    }
    return true;
}

static bool one_hot_infer(Inference *inference) {
    const Shape *indices = &inference->inputs[0]->shape;
    ElementType type;
    Dim depth;
    int axis;
    if (!infer_check_domain(inference, 0, DOMAIN_INTEGERS) || !infer_scalar(inference, 1, &depth) ||
        !infer_check_single(inference, 2) || !infer_check_single(inference, 3) ||
        !infer_common_type(inference, 2, 4, &type))
        return false;
    if (indices->rank == RANK_UNKNOWN)
        return infer_output(inference, type, indices);
    Shape shape = SHAPE_SCALAR;
    Error *error = inference->error;
    return axis_normalise(node_integer(inference->node, "axis", -1), indices->rank + 1, &axis,
                          error) &&
           shape_append_range(&shape, indices, 0, axis, error) &&
           shape_append(&shape, depth, error) &&
           shape_append_range(&shape, indices, axis, indices->rank, error) &&
           infer_output(inference, type, &shape);
}

/* An index that is out of range, or negative, switches nothing on. */
static bool one_hot_evaluate(Evaluation *evaluation) {
    Array *output = evaluation->outputs;
    int axis =
        (int)index_from_start(node_integer(evaluation->node, "axis", -1), output->shape.rank);
    Sections sections = shape_sections(&output->shape, axis, axis + 1);
    copy_fill(output, 0, (int64_t)array_count(output), &evaluation->inputs[3]);
    for (int64_t i = 0; i < sections.outer * sections.inner; i++) {
        int64_t index = array_integer(evaluation->inputs, i), line = i / sections.inner;
        if (index >= 0 && index < sections.middle)
            copy_fill(output,
                      (line * sections.middle + index) * sections.inner + i % sections.inner, 1,
                      &evaluation->inputs[2]);
    }
    return true;
}

static bool eye_infer(Inference *inference) {
    ElementType type;
    Dim rows, columns, diagonal;
    DimList batch;
    Shape shape;
    Error *error = inference->error;
    return infer_output_type(inference, &type) && infer_scalar(inference, 0, &rows) &&
           infer_scalar(inference, 1, &columns) && infer_scalar(inference, 2, &diagonal) &&
           infer_list(inference, 3, &batch) && shape_from_list(&batch, &shape, error) &&
           (shape.rank == RANK_UNKNOWN ||
            (shape_append(&shape, rows, error) && shape_append(&shape, columns, error))) &&
           infer_output(inference, type, &shape);
}

static bool eye_evaluate(Evaluation *evaluation) {
    Array *output = evaluation->outputs;
    Sections matrices =
        shape_sections(&output->shape, output->shape.rank - 2, output->shape.rank - 1);
    int64_t diagonal = array_integer(&evaluation->inputs[2], 0), columns = matrices.inner;
    uint64_t bits = 0;
    elements_store_integers(output->type, &bits, 0, 1, &(int64_t){1});
    copy_fill(output, 0, (int64_t)array_count(output), NULL);
    for (int64_t line = 0; line < matrices.outer * matrices.middle; line++) {
        int64_t row = line % matrices.middle;
        if (diagonal >= -row && diagonal < columns - row)
            copy_fill(output, line * columns + row + diagonal, 1,
                      &(Array){output->type, .data = &bits});
    }
    return true;
}

static bool random_uniform_infer(Inference *inference) {
    ElementType type;
    DimList list;
    Shape shape;
    return infer_output_type(inference, &type) && infer_check_single(inference, 1) &&
           infer_check_single(inference, 2) && infer_list(inference, 0, &list) &&
           shape_from_list(&list, &shape, inference->error) &&
           infer_output(inference, type, &shape);
}

/* Word `index` of the stream of Philox 4x32-10 (Salmon and others, 2011), seeded as in TensorFlow.
 */
static uint32_t philox_word(uint64_t key, uint64_t stream, uint64_t index) {
    uint32_t words[] = {index / 4, index / 4 >> 32, stream, stream >> 32};
    uint32_t low_key = key, high_key = key >> 32;
    for (int round = 0; round < 10; round++) {
        uint64_t first = (uint64_t)0xD2511F53 * words[0], second = (uint64_t)0xCD9E8D57 * words[2];
        words[0] = second >> 32 ^ words[1] ^ low_key;
        words[1] = second;
        words[2] = first >> 32 ^ words[3] ^ high_key;
        words[3] = first;
        low_key += 0x9E3779B9;
        high_key += 0xBB67AE85;
    }
    return words[index % 4];
}

/* Seeds of zero ask a runtime for other numbers on each run. Here every run gives the same. */
static bool random_uniform_evaluate(Evaluation *evaluation) {
    const Array *low = &evaluation->inputs[1], *high = &evaluation->inputs[2];
    Array *output = evaluation->outputs;
    uint64_t key = node_integer(evaluation->node, "global_seed", 0);
    uint64_t stream = node_integer(evaluation->node, "op_seed", 0);
    uint64_t range = (uint64_t)array_integer(high, 0) - array_integer(low, 0);
    double epsilon = element_info(output->type)->epsilon;
    bool is_real = element_is_real(output->type);
    bool is_wide = is_real ? output->type == TYPE_F64 : range > UINT32_MAX;
    for (size_t i = 0, count = array_count(output); i < count; i++) {
        uint64_t bits = philox_word(key, stream, is_wide ? 2 * i : i);
        if (is_wide)
            bits = bits << 32 | philox_word(key, stream, 2 * i + 1);
        if (is_real) {
            double fraction = (double)(bits % (uint64_t)(1 / epsilon)) * epsilon;
            double value =
                array_real(low, 0) + fraction * (array_real(high, 0) - array_real(low, 0));
            elements_store_reals(output->type, output->data, i, 1, &value);
        } else {
            int64_t value = (int64_t)(array_integer(low, 0) + bits % MAX(range, 1));
            elements_store_integers(output->type, output->data, i, 1, &value);
        }
    }
    return true;
}

const Op generation_ops[] = {
    {"Range", "opset4", "Evenly spaced numbers, up to but without a limit", "start stop step", NULL,
     ATTRIBUTES({"output_type", VALUE_TYPE, "i64"}), 0, range_infer, range_evaluate},
    {"OneHot", "opset1", "One value at each index along a new axis, and another elsewhere",
     "indices:i64 depth:i64 on_value off_value", NULL, ATTRIBUTES({"axis", VALUE_INTEGER, "-1"}), 0,
     one_hot_infer, one_hot_evaluate},
    {"Eye", "opset9", "Matrices with ones on a diagonal",
     "num_rows:i64 num_columns:i64 diagonal_index:i64 batch_shape:i64?", NULL,
     ATTRIBUTES({"output_type", VALUE_TYPE, "f32"}), 0, eye_infer, eye_evaluate},
    {"RandomUniform", "opset8", "Random numbers from a range", "shape:i64 minval maxval", NULL,
     ATTRIBUTES({"output_type", VALUE_TYPE, "f32"}, {"global_seed", VALUE_INTEGER, "0"},
                {"op_seed", VALUE_INTEGER, "0"}),
     OP_RANDOM, random_uniform_infer, random_uniform_evaluate},
    {0},
};
