/* Reductions along axes, and the running sum. Reals accumulate in f64. */
#include <math.h>

#include "src/ops/inference.h"
#include "src/ops/lane.h"
#include "src/ops/walk.h"

/* Sets totals[i] from itself and values[i]. */
typedef void Combine(void *restrict totals, const void *restrict values, int64_t count);

// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type
#define COMBINE(name, Type, formula)                                                               \
    static void name(void *restrict totals, const void *restrict values, int64_t count) {          \
        for (int64_t i = 0; i < count; i++) {                                                      \
            Type total = ((Type *)totals)[i], x = ((const Type *)values)[i];                       \
            ((Type *)totals)[i] = (formula);                                                       \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

COMBINE(sum_reals, double, total + x)
COMBINE(sum_naturals, uint64_t, total + x)
COMBINE(product_reals, double, (total) * (x))
COMBINE(product_naturals, uint64_t, (total) * (x))
COMBINE(max_reals, double, (total > x) | (isnan(total) != 0) ? total : x)
COMBINE(max_integers, int64_t, MAX(total, x))
COMBINE(max_naturals, uint64_t, MAX(total, x))
COMBINE(min_reals, double, (total < x) | (isnan(total) != 0) ? total : x)
COMBINE(min_integers, int64_t, MIN(total, x))
COMBINE(min_naturals, uint64_t, MIN(total, x))

typedef struct Monoid {
    Combine *reals, *integers, *naturals;
    double neutral;
} Monoid;

static const Monoid sum = {sum_reals, sum_naturals, sum_naturals, 0};
static const Monoid product = {product_reals, product_naturals, product_naturals, 1};
static const Monoid maximum = {max_reals, max_integers, max_naturals, -INFINITY};
static const Monoid minimum = {min_reals, min_integers, min_naturals, INFINITY};

typedef struct Reduction {
    Domain domain;
    const Monoid *monoid;
    int norm; /* 1 or 2 for those norms, and otherwise 0 */
    bool is_mean;
} Reduction;

static Shape reduce_shape(const Shape *shape, AxisSet axes, bool keeps) {
    Shape reduced = SHAPE_SCALAR;
    for (int axis = 0; axis < shape->rank; axis++)
        if (keeps || !axes_contain(axes, axis))
            reduced.dims[reduced.rank++] = axes_contain(axes, axis) ? 1 : shape->dims[axis];
    return reduced;
}

static void multiply_symbolic_elements(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    if (!data->elements || data->constant || shape_count(&inference->outputs[0]->shape) != 1)
        return;
    Dim elements[MAX_SYMBOLIC_ELEMENTS], total = 1;
    int count = tensor_dims(data, elements, MAX_SYMBOLIC_ELEMENTS);
    for (int i = 0; i < count; i++)
        total = dim_multiply(inference->symbols, total, elements[i]);
    if (count > 0 && !dim_is_number(total))
        infer_elements(inference, &total, 1);
}

static bool reduction_infer(Inference *inference) {
    const Reduction *reduction = inference->node->op->detail;
    const Tensor *data = inference->inputs[0];
    bool keeps = node_flag(inference->node, "keep_dims");
    int rank = data->shape.rank;
    DimList list;
    AxisSet axes;
    if (!infer_check_domain(inference, 0, reduction->domain) || !infer_list(inference, 1, &list))
        return false;
    if (rank == RANK_UNKNOWN || !dim_list_is_known(&list)) {
        Shape shape = shape_of_rank(keeps                         ? rank
                                    : list.count == 1 && rank > 0 ? rank - 1
                                                                  : RANK_UNKNOWN);
        return infer_output(inference, data->type, &shape);
    }
    if (!dim_list_axes(&list, rank, &axes, inference->error))
        return false;
    Shape shape = reduce_shape(&data->shape, axes, keeps);
    if (!infer_output(inference, data->type, &shape))
        return false;
    if (reduction->monoid == &product)
        multiply_symbolic_elements(inference);
    return true;
}

typedef struct Totals {
    const Reduction *reduction;
    const Array *data;
    Array array; /* in a lane, with the reduced axes kept */
    Combine *combine;
    int split; /* the outermost axis that is not reduced, or -1: threads share out this one */
} Totals;

static Combine *choose_combine(const Monoid *monoid, ElementType lane) {
    return lane == TYPE_F64   ? monoid->reals
           : lane == TYPE_I64 ? monoid->integers
                              : monoid->naturals;
}

static void raise_to_norm(LaneBuffer *buffer, int64_t count, ElementType lane, int norm) {
    if (lane == TYPE_F64 && norm != 0)
        for (int64_t i = 0; i < count; i++)
            buffer->reals[i] =
                norm == 1 ? fabs(buffer->reals[i]) : buffer->reals[i] * buffer->reals[i];
    else if (lane == TYPE_I64 && norm == 1)
        for (int64_t i = 0; i < count; i++)
            if (buffer->integers[i] < 0)
                buffer->integers[i] = (int64_t)(0 - (uint64_t)buffer->integers[i]);
}

static void reduce_row(void *context, const Row *row) {
    const Totals *totals = context;
    LaneBuffer buffer;
    for (int64_t done = 0; done < row->count; done += BLOCK_ELEMENTS) {
        int64_t count = MIN(row->count - done, BLOCK_ELEMENTS);
        lane_load(totals->data, row->at.of[1] + done, count, totals->array.type, &buffer);
        raise_to_norm(&buffer, count, totals->array.type, totals->reduction->norm);
        /* Folding by halves vectorises, which a running total would not. */
        for (; row->step.of[0] == 0 && count > 1; count -= count / 2)
            totals->combine(buffer.integers, buffer.integers + (count - count / 2), count / 2);
        int64_t at = row->at.of[0] + done * row->step.of[0];
        totals->combine((int64_t *)totals->array.data + at, &buffer, count);
    }
}

static void reduce_range(void *context, int64_t first, int64_t end) {
    const Totals *totals = context;
    const Shape *shape = &totals->data->shape;
    Strides out = strides_broadcast(&totals->array.shape, shape->rank), in = strides_dense(shape);
    Walk walk = {0};
    for (int axis = 0; axis < shape->rank; axis++) {
        if (axis == totals->split)
            walk.start = OFFSETS(first * out.of[axis], first * in.of[axis]);
        walk_add_axis(&walk, axis == totals->split ? end - first : shape->dims[axis],
                      OFFSETS(out.of[axis], in.of[axis]));
    }
    walk_range(&walk, 0, walk_count(&walk), reduce_row, context);
}

static int64_t neutral_integer(double neutral, ElementType type) {
    const ElementInfo *info = element_info(type);
    if (!isinf(neutral))
        return (int64_t)neutral;
    if (type == TYPE_BOOLEAN)
        return neutral > 0;
    uint64_t highest = UINT64_MAX >> (64 - info->bits + info->is_signed);
    return (int64_t)(neutral > 0 ? highest : info->is_signed ? ~highest : 0);
}

static void start_totals(Totals *totals) {
    double neutral = totals->reduction->monoid->neutral;
    bool is_real = totals->array.type == TYPE_F64;
    int64_t integer = is_real ? 0 : neutral_integer(neutral, totals->data->type);
    for (size_t i = 0, count = array_count(&totals->array); i < count; i++)
        if (is_real)
            ((double *)totals->array.data)[i] = neutral;
        else
            ((int64_t *)totals->array.data)[i] = integer;
}

static void finish_totals(Totals *totals, int64_t count, int64_t terms) {
    double *reals = totals->array.data;
    int64_t *integers = totals->array.data;
    ElementType lane = totals->array.type;
    for (int64_t i = 0; i < count && totals->reduction->norm == 2; i++)
        reals[i] = sqrt(reals[i]);
    for (int64_t i = 0; i < count && totals->reduction->is_mean; i++)
        if (lane == TYPE_F64)
            reals[i] /= (double)terms;
        else if (terms > 0)
            integers[i] =
                lane == TYPE_I64 ? integers[i] / terms : (int64_t)((uint64_t)integers[i] / terms);
}

static bool reduction_evaluate(Evaluation *evaluation) {
    Totals totals = {evaluation->node->op->detail, &evaluation->inputs[0], .split = -1};
    int64_t count = (int64_t)array_count(evaluation->outputs);
    int64_t elements = (int64_t)array_count(totals.data);
    DimList list = evaluation_list(evaluation, 1);
    AxisSet axes;
    if (count == 0)
        return true;
    if (!dim_list_axes(&list, totals.data->shape.rank, &axes, evaluation->error))
        return false;
    Shape shape = reduce_shape(&totals.data->shape, axes, true);
    ElementType lane = totals.reduction->norm == 2 ? TYPE_F64 : lane_of(totals.data->type);
    if (!array_allocate(&totals.array, lane, &shape, evaluation->error))
        return false;
    totals.combine = choose_combine(totals.reduction->monoid, lane);
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (shape.dims[axis] > 1)
            totals.split = axis;
    int64_t parts = totals.split < 0 ? 1 : shape.dims[totals.split];
    start_totals(&totals);
    if (elements > 0)
        parallel_ranges(parts, elements / parts, reduce_range, &totals);
    finish_totals(&totals, count, elements / count);
    lane_store(evaluation->outputs, 0, count, lane, totals.array.data);
    array_free(&totals.array);
    return true;
}

static bool cumsum_infer(Inference *inference) {
    int axis;
    return infer_check_domain(inference, 0, DOMAIN_NUMBERS) &&
           infer_check_rank(inference, 0, 1, MAX_RANK) &&
           (inference->input_count == 1 ||
            infer_axis(inference, 1, inference->inputs[0]->shape.rank, &axis)) &&
           infer_like_input(inference);
}

/* Sums `count` neighbouring lines, the first of which starts at `start`. */
static void accumulate_lines(Evaluation *evaluation, Sections sections, int64_t start,
                             int64_t count) {
    bool exclusive = node_flag(evaluation->node, "exclusive");
    bool reverse = node_flag(evaluation->node, "reverse");
    ElementType lane = lane_of(evaluation->inputs[0].type);
    LaneBuffer totals, values;
    memset(&totals, 0, count * sizeof(int64_t));
    for (int64_t step = 0; step < sections.middle; step++) {
        int64_t at = start + (reverse ? sections.middle - 1 - step : step) * sections.inner;
        if (exclusive)
            lane_store(evaluation->outputs, at, count, lane, &totals);
        lane_load(evaluation->inputs, at, count, lane, &values);
        choose_combine(&sum, lane)(&totals, &values, count);
        if (!exclusive)
            lane_store(evaluation->outputs, at, count, lane, &totals);
    }
}

static bool cumsum_evaluate(Evaluation *evaluation) {
    int axis = evaluation->input_count > 1 ? evaluation_axis(evaluation, 1) : 0;
    Sections sections = shape_sections(&evaluation->inputs[0].shape, axis, axis + 1);
    for (int64_t outer = 0; outer < sections.outer; outer++)
        for (int64_t inner = 0; inner < sections.inner; inner += BLOCK_ELEMENTS)
            accumulate_lines(evaluation, sections, outer * sections.middle * sections.inner + inner,
                             MIN(sections.inner - inner, BLOCK_ELEMENTS));
    return true;
}

#define REDUCTION(name, opset, summary, ...)                                                       \
    {                                                                                              \
        name, "opset" #opset, summary, "data axes:i64", NULL,                                      \
            ATTRIBUTES({"keep_dims", VALUE_BOOLEAN, "false"}), OP_REDUCTION, reduction_infer,      \
            reduction_evaluate, .detail = &(const Reduction) {                                     \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

const Op reduction_ops[] = {
    REDUCTION("ReduceSum", 1, "The sum along axes", DOMAIN_NUMBERS, &sum),
    REDUCTION("ReduceProd", 1, "The product along axes", DOMAIN_NUMBERS, &product),
    REDUCTION("ReduceMax", 1, "The greatest element along axes", DOMAIN_ANY, &maximum),
    REDUCTION("ReduceMin", 1, "The least element along axes", DOMAIN_ANY, &minimum),
    REDUCTION("ReduceMean", 1, "The mean along axes", DOMAIN_NUMBERS, &sum, .is_mean = true),
    REDUCTION("ReduceLogicalAnd", 1, "Whether all are true along axes", DOMAIN_BOOLEANS, &minimum),
    REDUCTION("ReduceLogicalOr", 1, "Whether any is true along axes", DOMAIN_BOOLEANS, &maximum),
    REDUCTION("ReduceL1", 4, "The sum of absolute values along axes", DOMAIN_NUMBERS, &sum, 1),
    REDUCTION("ReduceL2", 4, "The Euclidean length along axes", DOMAIN_NUMBERS, &sum, 2),
    {"CumSum", "opset3", "The running sum along an axis", "data axis:i64?", NULL,
     ATTRIBUTES({"exclusive", VALUE_BOOLEAN, "false"}, {"reverse", VALUE_BOOLEAN, "false"}), 0,
     cumsum_infer, cumsum_evaluate},
    {0},
};
