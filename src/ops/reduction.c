/* Reductions along axes, and the running sum. Reals accumulate in f64. */
#include <math.h>

#include "src/ops/inference.h"
#include "src/ops/lane.h"
#include "src/ops/monoid.h"
#include "src/ops/walk.h"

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
    if (reduction->monoid == &monoid_product)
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

static void finish_totals(Totals *totals, int64_t count, int64_t terms) {
    double *reals = totals->array.data;
    for (int64_t i = 0; i < count && totals->reduction->norm == 2; i++)
        reals[i] = sqrt(reals[i]);
    for (int64_t i = 0; i < count && totals->reduction->is_mean; i++)
        total_divide(&totals->array, i, terms);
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
    totals.combine = monoid_combine(totals.reduction->monoid, lane);
    for (int axis = shape.rank - 1; axis >= 0; axis--)
        if (shape.dims[axis] > 1)
            totals.split = axis;
    int64_t parts = totals.split < 0 ? 1 : shape.dims[totals.split];
    monoid_start(totals.reduction->monoid, totals.data->type, &totals.array, 0, count);
    if (elements > 0)
        parallel_ranges(parts, elements / parts, reduce_range, &totals);
    finish_totals(&totals, count, elements / count);
    lane_store(evaluation->outputs, 0, count, lane, totals.array.data);
    array_free(&totals.array);
    return true;
}

static bool cumsum_infer(Inference *inference) {
    int axis;
    if (element_info(inference->inputs[0]->type)->bits == 4)
        return infer_refuse(inference, 0, "must not be of a packed type");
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
        monoid_combine(&monoid_sum, lane)(&totals, &values, count);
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
    REDUCTION("ReduceSum", 1, "The sum along axes", DOMAIN_NUMBERS, &monoid_sum),
    REDUCTION("ReduceProd", 1, "The product along axes", DOMAIN_NUMBERS, &monoid_product),
    REDUCTION("ReduceMax", 1, "The greatest element along axes", DOMAIN_ANY, &monoid_maximum),
    REDUCTION("ReduceMin", 1, "The least element along axes", DOMAIN_ANY, &monoid_minimum),
    REDUCTION("ReduceMean", 1, "The mean along axes", DOMAIN_NUMBERS, &monoid_sum, .is_mean = true),
    REDUCTION("ReduceLogicalAnd", 1, "Whether all are true along axes", DOMAIN_BOOLEANS,
              &monoid_minimum),
    REDUCTION("ReduceLogicalOr", 1, "Whether any is true along axes", DOMAIN_BOOLEANS,
              &monoid_maximum),
    REDUCTION("ReduceL1", 4, "The sum of absolute values along axes", DOMAIN_NUMBERS, &monoid_sum,
              1),
    REDUCTION("ReduceL2", 4, "The Euclidean length along axes", DOMAIN_NUMBERS, &monoid_sum, 2),
    {"CumSum", "opset3", "The running sum along an axis", "data axis:i64?", NULL,
     ATTRIBUTES({"exclusive", VALUE_BOOLEAN, "false"}, {"reverse", VALUE_BOOLEAN, "false"}), 0,
     cumsum_infer, cumsum_evaluate},
    {0},
};
