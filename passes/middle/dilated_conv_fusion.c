/* SpaceToBatch deals a padded image out to b smaller ones, each of every b-th element. A
 * convolution of those, put back together, is the convolution of the padded image with its taps b
 * apart. Cropping that result by c is the same as padding by c less. */
#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

enum {
    BLOCK = 1,
    BEGIN,
    END
};

enum {
    FIRST_SPATIAL_AXIS = 2,
    NO_AXIS = MAX_RANK
};

static bool same_blocks(Guard *guard) {
    Node *to_batch = guard_node(guard, 0), *to_space = guard_node(guard, 1);
    const Tensor *first = node_input(to_batch, BLOCK), *second = node_input(to_space, BLOCK);
    Shape one = {0}, other = {0};
    one.rank = tensor_integers(first, one.dims, MAX_RANK);
    other.rank = tensor_integers(second, other.dims, MAX_RANK);
    if (!first->constant || !second->constant || shape_same(&one, &other))
        return true;
    guard->defect.kind = MISS_CONSTANT;
    guard->defect.related = to_batch;
    return guard_refuse(
        guard, to_space, guard_text(guard, "the block %s", guard_value(guard, second)),
        guard_text(guard, "%s, as %s has", guard_value(guard, first), node_source_name(to_batch)),
        "use one block shape for both");
}

static bool spatial_only(Guard *guard) {
    Node *node = guard_node(guard, 0);
    for (int port = BLOCK; port <= END; port++) {
        Dim values[MAX_RANK], neutral = port == BLOCK;
        const Tensor *vector = node_input(node, port);
        if (port == BLOCK && !vector->constant)
            continue;
        if (tensor_dims(vector, values, MAX_RANK) <= FIRST_SPATIAL_AXIS || values[0] != neutral ||
            values[1] != neutral)
            return guard_refuse(guard, node,
                                guard_text(guard, "the %s %s", op_input_spec(node->op, port).name,
                                           guard_value(guard, vector)),
                                "the batch and the channels left alone",
                                "block, pad and crop the spatial axes only");
    }
    return true;
}

static bool plain_window(Guard *guard) {
    Node *node = guard_node(guard, 0);
    const char *mode = node_string(node, "auto_pad", "");
    if (!guard_require_rank(guard, node, node_input(node, 0)))
        return false;
    if (!integers_all_equal(node_integers(node, "strides"), 1))
        return guard_refuse(guard, node, "a stride above 1", "strides of 1",
                            "convolve with stride 1; a dilated convolution skips other positions");
    return string_equal(mode, "valid") ||
           (!string_starts_with(mode, "same") &&
            integers_all_equal(node_integers(node, "pads_begin"), 0) &&
            integers_all_equal(node_integers(node, "pads_end"), 0)) ||
           guard_refuse(guard, node, "padding of its own", "none",
                        "convolve with padding VALID, and pad in SpaceToBatch");
}

/* Whether `wide` is `narrow` with that axis added, where the node makes one from the other. */
static bool has_unit_axis(const Node *node, const Shape *wide, int axis, const Shape *narrow) {
    AxisSet axes;
    if (wide->rank != narrow->rank + 1 || axis >= wide->rank || wide->dims[axis] != 1)
        return false;
    if (!node_is(node, "Reshape") && tensor_axes(node_input(node, 1), wide->rank, &axes) &&
        axes == 1U << axis)
        return true;
    for (int i = 0; i < narrow->rank; i++)
        if (!dim_same(narrow->dims[i], wide->dims[i + (i >= axis)]))
            return false;
    return true;
}

/* The spatial axis of size one that the convolution has and the two other nodes lack. */
static int find_unit_axis(const Node *to_batch, const Node *convolution, const Node *to_space) {
    const Tensor *lifted = node_input(convolution, 0), *dropped = node_input(to_space, 0);
    for (int axis = FIRST_SPATIAL_AXIS; axis < lifted->shape.rank; axis++)
        if (has_unit_axis(lifted->producer, &lifted->shape, axis, &to_batch->outputs[0]->shape) &&
            has_unit_axis(dropped->producer, &convolution->outputs[0]->shape, axis,
                          &dropped->shape))
            return axis;
    return NO_AXIS;
}

static bool one_unit_axis(Guard *guard) {
    Node *convolution = guard_node(guard, 1);
    const Tensor *input = node_input(convolution, 0);
    return find_unit_axis(guard_node(guard, 0), convolution, guard_node(guard, 2)) != NO_AXIS ||
           guard_refuse(guard, input->producer,
                        guard_text(guard, "the shape %s", guard_shape(guard, input)),
                        "a spatial axis of size 1, added here and dropped after the convolution",
                        "convolve the result of SpaceToBatch as it is");
}

/* Pads less crops. False unless they are known, and none is negative. */
static bool find_net_pads(const Node *to_batch, const Node *to_space, int port, int rank,
                          Dim *net) {
    Dim pads[MAX_RANK], crops[MAX_RANK];
    bool are_known = tensor_dims(node_input(to_batch, port), pads, MAX_RANK) == rank &&
                     tensor_dims(node_input(to_space, port), crops, MAX_RANK) == rank;
    for (int i = 0; are_known && i < rank; i++) {
        net[i] = dim_subtract(to_batch->graph->model->symbols, pads[i], crops[i]);
        are_known = dim_is_number(net[i]) && net[i] >= 0;
    }
    return are_known;
}

static Tensor *build_net_pads(Edit *edit, const Node *to_batch, const Node *to_space, int port) {
    Tensor *pads = node_input(to_batch, port), *crops = node_input(to_space, port);
    return BUILD(
        edit, pads->type == crops->type ? "Subtract($0, $1)" : "Subtract($0, ConvertLike($1, $0))",
        pads, crops);
}

static Tensor *build_convolution(Edit *edit, const Node *convolution, Tensor *data, int unit_axis,
                                 const int64_t *block, Dim net[2][MAX_RANK]) {
    Integers old = node_integers(convolution, "dilations");
    int64_t dilations[MAX_RANK], pads[2][MAX_RANK];
    int count = data->shape.rank - FIRST_SPATIAL_AXIS;
    for (int i = 0; i < count; i++) {
        int axis = FIRST_SPATIAL_AXIS + i, source = axis - (axis > unit_axis);
        dilations[i] = dim_multiply(NULL, (size_t)i < old.count ? old.items[i] : 1,
                                    axis == unit_axis ? 1 : block[source]);
        for (int side = 0; side < 2; side++)
            pads[side][i] = axis == unit_axis ? 0 : net[side][source];
    }
    count = MAX(count, 0);
    Attribute changes[] = {{"dilations", value_integers(INTEGERS(dilations, count))},
                           {"pads_begin", value_integers(INTEGERS(pads[0], count))},
                           {"pads_end", value_integers(INTEGERS(pads[1], count))},
                           {"auto_pad", value_string("explicit")}};
    Tensor *inputs[] = {data, node_input(convolution, 1)};
    return build_variant(edit, convolution, TENSORS(inputs, 2), changes, COUNT_OF(changes));
}

static Value dilate(Edit *edit, const Value *arguments) {
    const Node *to_batch = arguments[0].tensor->producer, *to_space = arguments[2].tensor->producer;
    const Node *convolution = arguments[1].tensor->producer;
    Tensor *data = node_input(to_batch, 0);
    int64_t block[MAX_RANK] = {0};
    int rank = tensor_integers(node_input(to_batch, BLOCK), block, MAX_RANK);
    if (!data || rank < 0 || rank != data->shape.rank || to_batch->input_count <= END ||
        to_space->input_count <= END || convolution->input_count != 2) {
        edit_fail(edit, "the block of %s is not known", node_source_name(to_batch));
        return arguments[2];
    }
    Dim net[2][MAX_RANK];
    if (!find_net_pads(to_batch, to_space, BEGIN, rank, net[0]) ||
        !find_net_pads(to_batch, to_space, END, rank, net[1])) {
        memset(net, 0, sizeof net);
        Tensor *begin = build_net_pads(edit, to_batch, to_space, BEGIN);
        Tensor *end = build_net_pads(edit, to_batch, to_space, END);
        data = BUILD(edit, "Pad($0, $1, $2, pad_mode=\"constant\")", data, begin, end);
    }
    int axis = find_unit_axis(to_batch, convolution, to_space);
    if (axis != NO_AXIS)
        data = BUILD(edit, "Unsqueeze($0, [$1])", data, axis);
    data = build_convolution(edit, convolution, data, axis, block, net);
    return value_tensor(axis == NO_AXIS ? data : BUILD(edit, "Squeeze($0, [$1])", data, axis));
}

#define THE_THREE                                                                                  \
    "to_batch:SpaceToBatch convolution:Convolution|GroupConvolution to_space:BatchToSpace"

const Pass dilated_conv_fusion_pass = {
    .name = "dilated-conv-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Turns SpaceToBatch, convolution, BatchToSpace into a dilated convolution",
    .formula = "BatchToSpace(Convolution(SpaceToBatch(x, b, pads)), b, crops)\n"
               "    -> Convolution(x, dilations=b, pads=pads - crops)",
    .condition = "Both have one constant block, on spatial axes only, and the convolution has "
                 "stride 1 and no padding. Where pads less crops is negative or is known only at "
                 "run time, a Pad applies it.",
    .benefit = "Two copies of the whole image are saved, and the batch stays as it is.",
    .example = "x = Parameter() : f32[1,2,6,6]\n"
               "w = Const(random=1) : f32[3,2,3,3]\n"
               "parts = SpaceToBatch(x, [1, 1, 2, 2], [0, 0, 2, 2], [0, 0, 2, 2])\n"
               "conv = Convolution(parts, w)\n"
               "whole = BatchToSpace(conv, [1, 1, 2, 2], [0, 0, 0, 0], [0, 0, 0, 0])\n"
               "y = Result(whole)\n",
    .orderings =
        ORDERINGS({.before = "pad-fusion", .reason = "a Pad may stand before SpaceToBatch"},
                  {.before = "conv-scale-fusion",
                   .reason = "BatchToSpace stands between the convolution and its scale"}),
    .rules =
        "let convolve(image) = Convolution(image, weights) | GroupConvolution(image, weights)\n"
        "let lift(image) = Unsqueeze(image, _) | Reshape(image, _)\n"
        "let drop(image) = Squeeze(image, _) | Reshape(image, _)\n"
        "\n"
        "rule dilated\n"
        "  match   to_space:BatchToSpace(conv:convolve(to_batch:SpaceToBatch(x, Const, _, _)),\n"
        "                                Const, _, _)\n"
        "  where   same_blocks(to_batch, to_space), spatial_only(to_batch),\n"
        "          spatial_only(to_space), plain_window(conv)\n"
        "  rewrite dilate(to_batch, conv, to_space)\n"
        "\n"
        "rule one-dimensional\n"
        "  match   to_space:BatchToSpace(\n"
        "              drop(conv:convolve(lift(to_batch:SpaceToBatch(x, Const, _, _)))),\n"
        "              Const, _, _)\n"
        "  where   same_blocks(to_batch, to_space), spatial_only(to_batch),\n"
        "          spatial_only(to_space), plain_window(conv),\n"
        "          one_unit_axis(to_batch, conv, to_space)\n"
        "  rewrite dilate(to_batch, conv, to_space)\n",
    .functions = FUNCTIONS(
        {"same_blocks", "to_batch:SpaceToBatch to_space:BatchToSpace",
         "the two have the same block", same_blocks},
        {"spatial_only", "node:SpaceToBatch|BatchToSpace",
         "it neither blocks, pads nor crops the batch or the channels", spatial_only},
        {"plain_window", "convolution:Convolution|GroupConvolution",
         "it has strides of 1 and no padding", plain_window},
        {"one_unit_axis", THE_THREE,
         "the convolution's input and output have one more spatial axis, of size 1", one_unit_axis},
        {"dilate", THE_THREE, "the dilated convolution that the three are", .build = dilate}),
    .is_fusion = true,
};
