/* Ops that read the elements that indices point to. */
#include "src/ops/copy.h"
#include "src/ops/indexing.h"

static int64_t batch_axes_of(const Node *node) {
    return node_integer(node, "batch_dims", 0);
}

static bool gather_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    int axis;
    Shape shape;
    return infer_axis(inference, 2, data->shape.rank, &axis) &&
           infer_picked_slices(inference, axis, batch_axes_of(inference->node), &shape) &&
           infer_output(inference, data->type, &shape);
}

/* An index that is out of range gives zeros, as OpenVINO specifies. */
static bool gather_evaluate(Evaluation *evaluation) {
    const Array *data = &evaluation->inputs[0];
    Array indices;
    if (!array_convert(&evaluation->inputs[1], TYPE_I64, &indices, evaluation->error))
        return false;
    int axis = evaluation_axis(evaluation, 2);
    int batch_axes = (int)index_from_start(batch_axes_of(evaluation->node), indices.shape.rank);
    Sections slices = shape_sections(&data->shape, axis, axis + 1);
    int64_t lines_in_batch = shape_sections(&data->shape, batch_axes, axis).middle;
    int64_t picks = shape_sections(&indices.shape, batch_axes, batch_axes).inner, at = 0;
    for (int64_t line = 0; line < slices.outer; line++) {
        const int64_t *picked = (const int64_t *)indices.data + line / lines_in_batch * picks;
        for (int64_t i = 0; i < picks; i++, at += slices.inner) {
            int64_t position = index_from_start(picked[i], slices.middle);
            if (position < 0 || position >= slices.middle)
                copy_fill(evaluation->outputs, at, slices.inner, NULL);
            else
                copy_elements(evaluation->outputs, at, data,
                              (line * slices.middle + position) * slices.inner, slices.inner);
        }
    }
    array_free(&indices);
    return true;
}

static bool gather_places(Evaluation *evaluation, Places *places, bool found) {
    for (int64_t i = 0; found && i < places->count; i++)
        copy_elements(evaluation->outputs, i * places->length, evaluation->inputs,
                      places_offset(places, i), places->length);
    array_free(&places->offsets);
    return found;
}

static bool gather_elements_infer(Inference *inference) {
    const Tensor *data = inference->inputs[0];
    int axis = AXIS_UNKNOWN;
    Shape shape;
    return (data->shape.rank == RANK_UNKNOWN ||
            axis_normalise(node_integer(inference->node, "axis", 0), data->shape.rank, &axis,
                           inference->error)) &&
           infer_picked_elements(inference, axis, &shape) &&
           infer_output(inference, data->type, &shape);
}

static bool gather_elements_evaluate(Evaluation *evaluation) {
    const Shape *data = &evaluation->inputs[0].shape;
    int axis = (int)index_from_start(node_integer(evaluation->node, "axis", 0), data->rank);
    Places places;
    bool found = places_of_elements(data, &evaluation->inputs[1], axis, &places, evaluation->error);
    return gather_places(evaluation, &places, found);
}

static bool gather_nd_infer(Inference *inference) {
    Shape shape;
    return infer_picked_tuples(inference, batch_axes_of(inference->node), &shape) &&
           infer_output(inference, inference->inputs[0]->type, &shape);
}

static bool gather_nd_evaluate(Evaluation *evaluation) {
    Places places;
    bool found = places_of_tuples(&evaluation->inputs[0].shape, &evaluation->inputs[1],
                                  (int)batch_axes_of(evaluation->node), &places, evaluation->error);
    return gather_places(evaluation, &places, found);
}

const Op gathering_ops[] = {
    {"Gather", "opset8", "Takes slices along an axis, by index", "data indices:i64 axis:i64", NULL,
     ATTRIBUTES({"batch_dims", VALUE_INTEGER, "0"}), OP_MOVES_DATA, gather_infer, gather_evaluate},
    {"GatherElements", "opset6", "Takes single elements along an axis, by index",
     "data indices:i64", NULL, ATTRIBUTES({"axis", VALUE_INTEGER, "0"}), OP_MOVES_DATA,
     gather_elements_infer, gather_elements_evaluate},
    {"GatherND", "opset8", "Takes slices by tuples of indices", "data indices:i64", NULL,
     ATTRIBUTES({"batch_dims", VALUE_INTEGER, "0"}), OP_MOVES_DATA, gather_nd_infer,
     gather_nd_evaluate},
    {0},
};
