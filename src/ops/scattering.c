/* Ops that write updates where indices point. Of two updates to one place, the later wins. */
#include "src/ops/copy.h"
#include "src/ops/indexing.h"
#include "src/ops/lane.h"
#include "src/ops/monoid.h"

/* Checks the updates against the shape that gathering with the same indices would give. */
static bool infer_scattered(Inference *inference, const Shape *picked) {
    const Shape *updates = &inference->inputs[2]->shape;
    ElementType type;
    if (shape_conflict(updates, picked) && !(picked->rank == 0 && shape_count(updates) == 1))
        return infer_refuse(inference, 2, "the indices call for the shape %s",
                            shape_label(inference->symbols, picked).text);
    return infer_paired_type(inference, 0, 2, &type) &&
           infer_output(inference, type, &inference->inputs[0]->shape);
}

static bool scatter_infer(Inference *inference) {
    int axis;
    Shape picked;
    return infer_axis(inference, 3, inference->inputs[0]->shape.rank, &axis) &&
           infer_picked_slices(inference, axis, 0, &picked) && infer_scattered(inference, &picked);
}

static bool scatter_evaluate(Evaluation *evaluation) {
    const Array *indices = &evaluation->inputs[1];
    int axis = evaluation_axis(evaluation, 3);
    Sections slices = shape_sections(&evaluation->inputs[0].shape, axis, axis + 1);
    int64_t picks = (int64_t)array_count(indices), position;
    copy_all(evaluation->outputs, evaluation->inputs);
    for (int64_t i = 0; i < picks; i++) {
        if (!index_resolve(array_integer(indices, i), slices.middle, &position, evaluation->error))
            return false;
        Walk walk = {.start = OFFSETS(position * slices.inner, i * slices.inner)};
        walk_add_axis(&walk, slices.outer,
                      OFFSETS(slices.middle * slices.inner, picks * slices.inner));
        walk_add_axis(&walk, slices.inner, OFFSETS(1, 1));
        copy_walk(evaluation->outputs, &evaluation->inputs[2], &walk);
    }
    return true;
}

typedef struct Merging {
    const Monoid *monoid; /* NULL to overwrite */
    bool drops_data;      /* a place's old value takes no part once it has an update */
    bool is_mean;
} Merging;

static void take_means(Array *totals, const Places *places, int64_t *hits, bool drops_data) {
    for (int64_t i = 0; i < places->count; i++)
        hits[places_offset(places, i)]++;
    for (size_t at = 0, count = array_count(totals); at < count; at++)
        if (hits[at])
            total_divide(totals, at, hits[at] + !drops_data);
}

static bool merge_updates(Evaluation *evaluation, const Places *places, const Merging *merging) {
    const Array *data = evaluation->inputs;
    ElementType lane = lane_of(data->type);
    int64_t count = (int64_t)array_count(data), length = places->length;
    Array totals = {0}, updates = {0}, hits = {0};
    bool succeeded =
        array_allocate(&totals, lane, &data->shape, evaluation->error) &&
        array_convert(&evaluation->inputs[2], lane, &updates, evaluation->error) &&
        array_allocate(&hits, TYPE_I64, &SHAPE(merging->is_mean ? count : 0), evaluation->error);
    if (succeeded) {
        lane_load(data, 0, count, lane, totals.data);
        for (int64_t i = 0; i < places->count && merging->drops_data; i++)
            monoid_start(merging->monoid, data->type, &totals, places_offset(places, i), length);
        Combine *combine = monoid_combine(merging->monoid, lane);
        for (int64_t i = 0; i < places->count; i++)
            combine((int64_t *)totals.data + places_offset(places, i),
                    (const int64_t *)updates.data + i * length, length);
        if (merging->is_mean)
            take_means(&totals, places, memset(hits.data, 0, array_size(&hits)),
                       merging->drops_data);
        lane_store(evaluation->outputs, 0, count, lane, totals.data);
    }
    array_free(&totals);
    array_free(&updates);
    array_free(&hits);
    return succeeded;
}

static bool scatter_places(Evaluation *evaluation, const Places *places, const Merging *merging) {
    if (merging->monoid)
        return merge_updates(evaluation, places, merging);
    copy_all(evaluation->outputs, evaluation->inputs);
    for (int64_t i = 0; i < places->count; i++)
        copy_elements(evaluation->outputs, places_offset(places, i), &evaluation->inputs[2],
                      i * places->length, places->length);
    return true;
}

#define REDUCTIONS "none|sum|prod|min|max"

/* `last` is for the one choice that an op has beyond REDUCTIONS. */
static const Monoid *choose_monoid(const Node *node, const Monoid *last) {
    const Monoid *monoids[] = {NULL, &monoid_sum, &monoid_product, &monoid_minimum, &monoid_maximum,
                               last};
    return monoids[node_choice(node, "reduction")];
}

static bool scatter_elements_infer(Inference *inference) {
    int axis;
    Shape picked;
    return infer_axis(inference, 3, inference->inputs[0]->shape.rank, &axis) &&
           infer_picked_elements(inference, axis, &picked) && infer_scattered(inference, &picked);
}

static bool scatter_elements_evaluate(Evaluation *evaluation) {
    const Node *node = evaluation->node;
    Merging merging = {choose_monoid(node, &monoid_sum), !node_flag(node, "use_init_val"),
                       string_equal(node_string(node, "reduction", ""), "mean")};
    Places places;
    bool succeeded =
        places_of_elements(&evaluation->inputs[0].shape, &evaluation->inputs[1],
                           evaluation_axis(evaluation, 3), &places, evaluation->error) &&
        scatter_places(evaluation, &places, &merging);
    array_free(&places.offsets);
    return succeeded;
}

static bool scatter_nd_infer(Inference *inference) {
    Shape picked;
    return infer_picked_tuples(inference, 0, &picked) && infer_scattered(inference, &picked);
}

static bool scatter_nd_evaluate(Evaluation *evaluation) {
    Merging merging = {choose_monoid(evaluation->node, &monoid_difference)};
    Places places;
    bool succeeded = places_of_tuples(&evaluation->inputs[0].shape, &evaluation->inputs[1], 0,
                                      &places, evaluation->error) &&
                     scatter_places(evaluation, &places, &merging);
    array_free(&places.offsets);
    return succeeded;
}

const Op scattering_ops[] = {
    {"ScatterUpdate", "opset3", "Replaces slices along an axis, by index",
     "data indices:i64 updates axis:i64", NULL, NULL, OP_MOVES_DATA, scatter_infer,
     scatter_evaluate},
    {"ScatterElementsUpdate", "opset12", "Updates single elements along an axis, by index",
     "data indices:i64 updates axis:i64", NULL,
     ATTRIBUTES({"reduction", VALUE_STRING, "none", REDUCTIONS "|mean"},
                {"use_init_val", VALUE_BOOLEAN, "true"}),
     0, scatter_elements_infer, scatter_elements_evaluate},
    {"ScatterNDUpdate", "opset15", "Updates slices by tuples of indices",
     "data indices:i64 updates", NULL,
     ATTRIBUTES({"reduction", VALUE_STRING, "none", REDUCTIONS "|sub"}), 0, scatter_nd_infer,
     scatter_nd_evaluate},
    {0},
};
