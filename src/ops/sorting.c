/* Ops that order or pick elements by their values. Ties keep their order, and NaN is greatest. */
#include <math.h>

#include "src/ops/copy.h"
#include "src/ops/inference.h"
#include "src/ops/lane.h"

#define SIGN_BIT ((uint64_t)1 << 63)

static uint64_t real_key(uint64_t bits) {
    double real;
    memcpy(&real, &bits, sizeof real);
    if (isnan(real))
        return UINT64_MAX;
    return real == 0 ? SIGN_BIT : bits & SIGN_BIT ? ~bits : bits | SIGN_BIT;
}

/* For each element, an unsigned number that sorts as it does. */
static bool make_keys(const Array *data, Array *keys, Error *error) {
    ElementType lane = lane_of(data->type);
    size_t count = array_count(data);
    if (!array_allocate(keys, TYPE_U64, &data->shape, error))
        return false;
    lane_load(data, 0, (int64_t)count, lane, keys->data);
    uint64_t *key = keys->data;
    for (size_t i = 0; i < count && lane != TYPE_U64; i++)
        key[i] = lane == TYPE_F64 ? real_key(key[i]) : key[i] ^ SIGN_BIT;
    return true;
}

/* Orders the slices along the middle of `sections`, each by its elements in turn. */
typedef struct Ordering {
    const uint64_t *keys;
    Sections sections;
    int64_t stride; /* from one slice to the next */
    bool descends;
} Ordering;

static int compare_slices(const Ordering *ordering, int64_t a, int64_t b) {
    const Sections *sections = &ordering->sections;
    for (int64_t outer = 0; outer < sections->outer; outer++) {
        const uint64_t *keys = ordering->keys + outer * sections->middle * ordering->stride;
        for (int64_t inner = 0; inner < sections->inner; inner++) {
            uint64_t x = keys[a * ordering->stride + inner], y = keys[b * ordering->stride + inner];
            if (x != y)
                return (x < y) != ordering->descends ? -1 : 1;
        }
    }
    return 0;
}

/* With no ordering, by position alone. */
static int compare_positions(const void *first, const void *second, void *ordering) {
    int64_t a = *(const int64_t *)first, b = *(const int64_t *)second;
    int order = ordering ? compare_slices(ordering, a, b) : 0;
    return order ? order : (a > b) - (a < b);
}

/* Lists the positions of the slices, of which at least the first `wanted` are in order. */
static void sort_positions(Ordering *ordering, int64_t *positions, int64_t wanted) {
    int64_t count = ordering->sections.middle;
    for (int64_t i = 0; i < count; i++)
        positions[i] = i;
    if (wanted > 1)
        qsort_r(positions, count, sizeof *positions, compare_positions, ordering);
    for (int64_t i = 1; i < count && wanted == 1; i++)
        if (compare_slices(ordering, i, positions[0]) < 0)
            positions[0] = i;
}

static void store_index(Array *array, int64_t at, int64_t index) {
    elements_store_integers(array->type, array->data, at, 1, &index);
}

static bool top_k_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    Shape shape = data->shape;
    ElementType index_type;
    Dim k;
    int axis;
    if (!infer_index_type(inference, "index_element_type", &index_type) ||
        !infer_scalar(inference, 1, &k))
        return false;
    if (shape.rank != RANK_UNKNOWN) {
        if (!axis_normalise(node_integer(inference->node, "axis", -1), shape.rank, &axis,
                            inference->error))
            return false;
        shape.dims[axis] = dim_minimum(inference->symbols, shape.dims[axis], k);
    }
    return infer_output(inference, data->type, &shape) &&
           infer_output_at(inference, 1, index_type, &shape);
}

static void pick_top(Evaluation *evaluation, int axis, const uint64_t *keys, int64_t *positions) {
    Sections lines = shape_sections(&evaluation->inputs[0].shape, axis, axis + 1);
    int64_t k = evaluation->outputs[0].shape.dims[axis];
    bool descends = string_equal(node_string(evaluation->node, "mode", ""), "max");
    bool by_index = string_equal(node_string(evaluation->node, "sort", ""), "index");
    for (int64_t line = 0; line < lines.outer * lines.inner; line++) {
        int64_t outer = line / lines.inner, inner = line % lines.inner;
        int64_t start = outer * lines.middle * lines.inner + inner;
        sort_positions(&(Ordering){keys + start, {1, lines.middle, 1}, lines.inner, descends},
                       positions, k);
        if (by_index)
            qsort_r(positions, k, sizeof *positions, compare_positions, NULL);
        for (int64_t i = 0; i < k; i++) {
            int64_t at = (outer * k + i) * lines.inner + inner;
            copy_elements(evaluation->outputs, at, evaluation->inputs,
                          start + positions[i] * lines.inner, 1);
            store_index(&evaluation->outputs[1], at, positions[i]);
        }
    }
}

static bool top_k_evaluate(Evaluation *evaluation) {
    const Array *data = evaluation->inputs;
    int axis = (int)index_from_start(node_integer(evaluation->node, "axis", -1), data->shape.rank);
    Array keys = {0}, positions = {0};
    bool succeeded =
        make_keys(data, &keys, evaluation->error) &&
        array_allocate(&positions, TYPE_I64, &SHAPE(data->shape.dims[axis]), evaluation->error);
    if (succeeded)
        pick_top(evaluation, axis, keys.data, positions.data);
    array_free(&keys);
    array_free(&positions);
    return succeeded;
}

static bool non_zero_infer(Inference *inference) {
    int rank = inference->inputs[0]->shape.rank;
    inference->outputs[0]->shape = SHAPE(rank > 0 ? rank : DIM_UNKNOWN, DIM_UNKNOWN);
    return infer_index_type(inference, "output_type", &inference->outputs[0]->type);
}

static bool non_zero_evaluate(Evaluation *evaluation) {
    const Shape *shape = &evaluation->inputs[0].shape;
    Array truths, *output = evaluation->outputs;
    if (!array_convert(evaluation->inputs, TYPE_BOOLEAN, &truths, evaluation->error))
        return false;
    const uint8_t *is_set = truths.data;
    int64_t total = (int64_t)array_count(&truths), count = 0;
    for (int64_t i = 0; i < total; i++)
        count += is_set[i] != 0;
    int64_t rows = shape->rank ? shape->rank : count;
    bool succeeded = array_allocate(output, output->type, &SHAPE(rows, count), evaluation->error);
    Strides strides = strides_dense(shape);
    for (int64_t i = 0, column = 0; i < total && succeeded; column += is_set[i++] != 0)
        for (int axis = 0; axis < rows && is_set[i]; axis++)
            store_index(output, axis * count + column,
                        shape->rank ? i / strides.of[axis] % shape->dims[axis] : 0);
    array_free(&truths);
    return succeeded;
}

enum {
    UNIQUE_VALUES,
    UNIQUE_FIRSTS,
    UNIQUE_INVERSE,
    UNIQUE_COUNTS
};

static bool unique_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    Tensor *const *outputs = inference->outputs;
    Dim size = shape_product(inference->symbols, &data->shape, 0, data->shape.rank);
    Shape shape = SHAPE(DIM_UNKNOWN);
    if (inference->input_count > 1) {
        int axis;
        if (!infer_axis(inference, 1, data->shape.rank, &axis))
            return false;
        shape = axis == AXIS_UNKNOWN ? shape_of_rank(data->shape.rank) : data->shape;
        size = axis == AXIS_UNKNOWN ? DIM_UNKNOWN : shape.dims[axis];
        if (axis != AXIS_UNKNOWN)
            shape.dims[axis] = DIM_UNKNOWN;
    }
    outputs[UNIQUE_VALUES]->type = data->type;
    outputs[UNIQUE_VALUES]->shape = shape;
    outputs[UNIQUE_FIRSTS]->shape = outputs[UNIQUE_COUNTS]->shape = SHAPE(DIM_UNKNOWN);
    outputs[UNIQUE_INVERSE]->shape = SHAPE(size);
    return infer_index_type(inference, "index_element_type", &outputs[UNIQUE_FIRSTS]->type) &&
           infer_index_type(inference, "index_element_type", &outputs[UNIQUE_INVERSE]->type) &&
           infer_index_type(inference, "count_element_type", &outputs[UNIQUE_COUNTS]->type);
}

/* Sets leaders[n] to the first slice that equals slice n, and leaves those first slices at the
 * start of `positions`, in order. Returns their number. */
static int64_t group_slices(Ordering *ordering, int64_t *positions, int64_t *leaders) {
    int64_t groups = 0;
    sort_positions(ordering, positions, INT64_MAX);
    for (int64_t i = 0; i < ordering->sections.middle; i++) {
        if (groups == 0 || compare_slices(ordering, positions[groups - 1], positions[i]) != 0)
            positions[groups++] = positions[i];
        leaders[positions[i]] = positions[groups - 1];
    }
    return groups;
}

static bool write_groups(Evaluation *evaluation, Sections slices, const int64_t *firsts,
                         int64_t groups, const int64_t *leaders) {
    Array *outputs = evaluation->outputs;
    for (int port = UNIQUE_VALUES; port <= UNIQUE_COUNTS; port++) {
        Shape shape = outputs[port].shape;
        for (int axis = 0; axis < shape.rank; axis++)
            shape.dims[axis] = dim_merge(shape.dims[axis], groups);
        if (!outputs[port].data &&
            !array_allocate(&outputs[port], outputs[port].type, &shape, evaluation->error))
            return false;
    }
    copy_fill(&outputs[UNIQUE_COUNTS], 0, groups, NULL);
    for (int64_t group = 0; group < groups; group++) {
        store_index(&outputs[UNIQUE_FIRSTS], group, firsts[group]);
        store_index(&outputs[UNIQUE_INVERSE], firsts[group], group);
        for (int64_t outer = 0; outer < slices.outer; outer++)
            copy_elements(outputs, (outer * groups + group) * slices.inner, evaluation->inputs,
                          (outer * slices.middle + firsts[group]) * slices.inner, slices.inner);
    }
    for (int64_t i = 0; i < slices.middle; i++) {
        int64_t group = array_integer(&outputs[UNIQUE_INVERSE], leaders[i]);
        store_index(&outputs[UNIQUE_INVERSE], i, group);
        store_index(&outputs[UNIQUE_COUNTS], group,
                    array_integer(&outputs[UNIQUE_COUNTS], group) + 1);
    }
    return true;
}

static bool unique_evaluate(Evaluation *evaluation) {
    const Array *data = evaluation->inputs;
    bool has_axis = evaluation->input_count > 1;
    int axis = has_axis ? evaluation_axis(evaluation, 1) : 0;
    Sections slices = shape_sections(&data->shape, axis, has_axis ? axis + 1 : MAX_RANK);
    Array keys = {0}, lists = {0};
    bool succeeded = make_keys(data, &keys, evaluation->error) &&
                     array_allocate(&lists, TYPE_I64, &SHAPE(2, slices.middle), evaluation->error);
    if (succeeded) {
        int64_t *positions = lists.data, *leaders = positions + slices.middle;
        int64_t groups =
            group_slices(&(Ordering){keys.data, slices, slices.inner}, positions, leaders);
        if (!node_flag(evaluation->node, "sorted"))
            qsort_r(positions, groups, sizeof *positions, compare_positions, NULL);
        succeeded = write_groups(evaluation, slices, positions, groups, leaders);
    }
    array_free(&keys);
    array_free(&lists);
    return succeeded;
}

const Op sorting_ops[] = {
    {"TopK", "opset11", "The k greatest or least elements along an axis", "data k:i64",
     "values indices",
     ATTRIBUTES({"axis", VALUE_INTEGER, "-1"}, {"mode", VALUE_STRING, "max", "max|min"},
                {"sort", VALUE_STRING, "value", "value|index|none"},
                {"index_element_type", VALUE_TYPE, "i32"}, {"stable", VALUE_BOOLEAN, "false"}),
     0, top_k_infer, top_k_evaluate},
    {"NonZero", "opset3", "The positions of the elements that are not zero", "data", NULL,
     ATTRIBUTES({"output_type", VALUE_TYPE, "i64"}), 0, non_zero_infer, non_zero_evaluate},
    {"Unique", "opset10", "The distinct elements, or slices along an axis", "data axis:i64?",
     "values indices inverse counts",
     ATTRIBUTES({"sorted", VALUE_BOOLEAN, "true"}, {"index_element_type", VALUE_TYPE, "i64"},
                {"count_element_type", VALUE_TYPE, "i64"}),
     0, unique_infer, unique_evaluate},
    {0},
};
