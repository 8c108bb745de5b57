/* A convolution pads with zeros itself, so conv(pad(x, p), pads=q) = conv(x, pads=p + q). That
 * holds for no pooling: MaxPool's own padding never wins, and AvgPool may leave it uncounted. */
#include "passes/middle/fusion.h"

static const char rules[] =
    "let padded() = pad:(Pad(x, Const, Const, 0, pad_mode=\"constant\")\n"
    "                  | Pad(x, Const, Const, pad_mode=\"constant\"))\n"
    "\n"
    "rule zeros\n"
    "  match   conv:(Convolution(padded(), _) | GroupConvolution(padded(), _))\n"
    "  where   pads_space_only(pad), adds_something(pad), has_explicit_pads(conv)\n"
    "  rewrite with_padding(conv, pad)\n";

static bool pads_space_only(Guard *guard) {
    Node *pad = guard_node(guard, 0);
    for (int port = 1; port <= 2; port++) {
        int64_t amounts[MAX_RANK];
        int count = tensor_integers(node_input(pad, port), amounts, MAX_RANK);
        for (int axis = 0; axis < count; axis++)
            if (axis < 2 ? amounts[axis] != 0 : amounts[axis] < 0)
                return guard_refuse(
                    guard, pad,
                    guard_text(guard, "the pads %s", guard_value(guard, node_input(pad, port))),
                    "none on batch and channels, and no negative ones",
                    "pad the spatial axes with a node of their own");
    }
    return true;
}

/* A Pad of nothing is identity-removal's, and no miss of this pass. */
static bool adds_something(Guard *guard) {
    Node *pad = guard_node(guard, 0);
    guard->is_faint = true;
    return !tensor_is_filled_with(node_input(pad, 1), 0) ||
           !tensor_is_filled_with(node_input(pad, 2), 0) ||
           guard_refuse(guard, pad, "no padding", "some", NULL);
}

static bool has_explicit_pads(Guard *guard) {
    Node *conv = guard_node(guard, 0);
    const char *mode = node_string(conv, "auto_pad", "explicit");
    return !string_starts_with(mode, "same") ||
           guard_refuse(guard, conv, guard_text(guard, "auto_pad=%s", mode),
                        "explicit or valid padding, since SAME depends on the padded size",
                        "put all the padding into the Pad, and convolve with VALID");
}

static Attribute joined_pads(Edit *edit, const Node *conv, const char *name, const Tensor *extra) {
    int64_t amounts[MAX_RANK];
    int count = tensor_integers(extra, amounts, MAX_RANK) - 2;
    if (count < 1)
        edit_fail(edit, "the pads are not known");
    Integers own = node_integers(conv, name);
    bool has_own = !string_equal(node_string(conv, "auto_pad", ""), "valid");
    int64_t *joined = ARENA_NEW(&edit->model->arena, int64_t, MAX_RANK);
    for (int i = 0; i < count; i++)
        joined[i] =
            dim_add(NULL, amounts[i + 2], has_own && (size_t)i < own.count ? own.items[i] : 0);
    return (Attribute){name, value_integers(INTEGERS(joined, MAX(count, 0)))};
}

static Value with_padding(Edit *edit, const Value *arguments) {
    const Node *conv = arguments[0].tensor->producer, *pad = arguments[1].tensor->producer;
    const Attribute changes[] = {joined_pads(edit, conv, "pads_begin", node_input(pad, 1)),
                                 joined_pads(edit, conv, "pads_end", node_input(pad, 2)),
                                 {"auto_pad", value_string("explicit")}};
    Tensor *inputs[] = {node_input(pad, 0), node_input(conv, 1)};
    return value_tensor(build_variant(edit, conv, TENSORS(inputs, 2), changes, COUNT_OF(changes)));
}

const Pass pad_fusion_pass = {
    .name = "pad-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Moves a Pad with zeros into the convolution after it",
    .formula = "conv(pad(x, p), pads=q)  ->  conv(x, pads=p + q)",
    .condition = "The Pad fills with 0, by constant amounts that are not negative, on spatial axes "
                 "only. It does not hold for pooling.",
    .benefit = "The padded copy of the tensor is never made.",
    .example = "x = Parameter() : f32[1,2,4,4]\n"
               "w = Const(random=1) : f32[3,2,3,3]\n"
               "pad = Pad(x, [0,0,1,1], [0,0,1,1], 0, pad_mode=\"constant\")\n"
               "conv = Convolution(pad, w, strides=[1,1], dilations=[1,1], pads_begin=[0,0], "
               "pads_end=[0,0])\n"
               "y = Result(conv)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP,
                           {.after = "transpose-sinking",
                            .reason = "in a TensorFlow model a Transpose sits between the two"}),
    .rules = rules,
    .functions = FUNCTIONS(
        {"pads_space_only", "pad", "it adds to spatial axes only, and crops none", pads_space_only},
        {"adds_something", "pad", "not all of its amounts are 0", adds_something},
        {"has_explicit_pads", "conv", "its auto_pad is not SAME", has_explicit_pads},
        {"with_padding", "conv pad", "the convolution on the Pad's input, padding as both did",
         .build = with_padding}),
    .is_fusion = true,
};
