/* reduce(reduce(x, a), b) = reduce(x, a and b), for two reductions of one kind. If the first drops
 * its axes, b counts the axes that are left, and is mapped back to those of x. A mean of means is
 * the mean, since all groups have one size; but not in integers, where each step rounds. */
#include "src/rewrite/functions.h"
#include "src/rewrite/pass.h"

static const char rules[] =
    "rule chain\n"
    "  match   second:(ReduceSum(first:ReduceSum(_, Const), Const)\n"
    "                | ReduceMean(first:ReduceMean(_, Const), Const)\n"
    "                | ReduceProd(first:ReduceProd(_, Const), Const)\n"
    "                | ReduceMax(first:ReduceMax(_, Const), Const)\n"
    "                | ReduceMin(first:ReduceMin(_, Const), Const)\n"
    "                | ReduceL1(first:ReduceL1(_, Const), Const)\n"
    "                | ReduceL2(first:ReduceL2(_, Const), Const)\n"
    "                | ReduceLogicalAnd(first:ReduceLogicalAnd(_, Const), Const)\n"
    "                | ReduceLogicalOr(first:ReduceLogicalOr(_, Const), Const))\n"
    "  where   keep_dims_alike(first, second), composes_exactly(first)\n"
    "  rewrite merged(first, second)\n";

static bool keep_dims_alike(Guard *guard) {
    Node *first = guard_node(guard, 0), *second = guard_node(guard, 1);
    bool keeps = node_flag(second, "keep_dims");
    guard->defect.related = first;
    return node_flag(first, "keep_dims") == keeps ||
           guard_refuse(guard, second, keeps ? "keep_dims=true" : "keep_dims=false",
                        guard_text(guard, "keep_dims=%s, as %s has", keeps ? "false" : "true",
                                   node_source_name(first)),
                        "give both reductions the same keepdims, and reshape afterwards");
}

static bool composes_exactly(Guard *guard) {
    Node *first = guard_node(guard, 0);
    const Tensor *data = node_input(first, 0);
    if (!data || !guard_require_rank(guard, first, data))
        return false;
    return element_is_real(data->type) ||
           !string_in_words(first->op->name, "ReduceMean ReduceL2") ||
           guard_refuse(guard, first,
                        guard_text(guard, "the type %s, in which each step rounds",
                                   element_name(data->type)),
                        "a floating-point type",
                        "reduce in floating point, or over all axes at once");
}

/* `later` numbers the axes that `dropped` leaves. */
static AxisSet map_back(AxisSet later, AxisSet dropped) {
    AxisSet original = 0;
    for (int axis = 0, kept = 0; axis < MAX_RANK; axis++)
        if (!(dropped >> axis & 1))
            original |= (later >> kept++ & 1) << axis;
    return original;
}

static Value merged(Edit *edit, const Value *arguments) {
    const Node *first = arguments[0].tensor->producer, *second = arguments[1].tensor->producer;
    AxisSet earlier, later;
    if (!node_axes(first, &earlier) || !node_axes(second, &later)) {
        edit_fail(edit, "the axes are not known");
        return arguments[0];
    }
    int64_t axes[MAX_RANK];
    int count = axes_list(
        earlier | (node_flag(first, "keep_dims") ? later : map_back(later, earlier)), axes);
    Tensor *inputs[] = {node_input(first, 0), BUILD(edit, "i64($0)", INTEGERS(axes, count))};
    return value_tensor(build_variant(edit, second, TENSORS(inputs, 2), NULL, 0));
}

const Pass reduce_merge_pass = {
    .name = "reduce-merge",
    .phase = PHASE_BACK,
    .summary = "Merges a chain of reductions of one kind into one",
    .formula = "ReduceSum(ReduceSum(x, a), b)  ->  ReduceSum(x, a and b)",
    .condition = "Both are of one kind and have the same keep_dims, their axes are constant, and "
                 "nothing else reads the first. An integer mean or L2 norm rounds at each step, "
                 "and does not merge.",
    .benefit = "The tensor in between is never stored.",
    .example = "x = Parameter() : f32[n,3,4,5]\n"
               "rows = ReduceMean(x, [-1])\n"
               "planes = ReduceMean(rows, [-1])\n"
               "y = Result(planes)\n",
    .orderings =
        ORDERINGS({.after = "mvn-fusion", .reason = "it could take one of an MVN's means"}),
    .rules = rules,
    .functions = FUNCTIONS(
        {"keep_dims_alike", "first second", "both have the same keep_dims", keep_dims_alike},
        {"composes_exactly", "reduction", "its rank is known, and it does not round to integers",
         composes_exactly},
        {"merged", "first second", "one reduction over the axes of both", .build = merged}),
    .is_fusion = true,
};
