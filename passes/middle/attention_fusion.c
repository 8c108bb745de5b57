/* softmax(q k^T * scale + mask) v. A scalar may stand on q, on k or on their product, since it
 * commutes with the MatMul. A Select that puts a hugely negative value in place of a score equals
 * adding that value, because the score vanishes in the rounding. */
#include "passes/middle/attention_path.h"
#include "passes/middle/fusion.h"

static const char rules[] =
    "let times(x, factor) = Multiply(x, factor:Scalar) | x\n"
    "let logits() = times(scores:MatMul(times(q, a), times(keys, b)), c)\n"
    "let attend(x) = context:MatMul(softmax:SoftMax(x), v)\n"
    "\n"
    "rule additive-mask\n"
    "  match   attend(logits() | Add(logits(), mask) | Add(logits(), mask, bias))\n"
    "  where   is_computed(keys), is_computed(v), last_axis(softmax),\n"
    "          is_batched(scores, context), fits_scores(scores, mask), fits_scores(scores, bias)\n"
    "  rewrite attention(scores, q, keys, v, summed(mask, bias), product(product(a, b), c))\n"
    "\n"
    "let filled() = select:(Select(test, logits(), fill:Scalar)\n"
    "                     | Select(test, fill:Scalar, logits()))\n"
    "\n"
    "rule boolean-mask\n"
    "  match   attend(filled() | Add(filled(), mask))\n"
    "  where   is_computed(keys), is_computed(v), last_axis(softmax),\n"
    "          is_batched(scores, context), fits_scores(scores, test), fits_scores(scores, mask),\n"
    "          in_range(fill, -inf, -1e20)\n"
    "  quiet   op\n"
    "  rewrite attention(scores, q, keys, v, summed(as_mask(select, fill), mask),\n"
    "                    product(product(a, b), c))\n";

static bool has_one_head(const Node *product) {
    const Tensor *matrices = node_is(product, "MatMul") ? node_input(product, 1) : NULL;
    return matrices && matrices->shape.rank == 4 && matrices->shape.dims[1] == 1;
}

/* Leading axes that broadcast against each other are left to the plain MatMuls, except where all
 * heads share their keys and values. */
static bool has_whole_batches(const Node *product, bool shares_heads) {
    const Shape *a = &node_input(product, 0)->shape, *b = &node_input(product, 1)->shape;
    for (int axis = 0; axis < a->rank - 2 && a->rank == b->rank; axis++)
        if ((a->dims[axis] == 1) != (b->dims[axis] == 1) && !(shares_heads && axis == 1))
            return false;
    return a->rank == b->rank && a->rank >= 3;
}

static bool is_batched(Guard *guard) {
    bool shares_heads = has_one_head(guard_node(guard, 0)) && has_one_head(guard_node(guard, 1));
    for (int i = 0; i < 2; i++) {
        Node *product = guard_node(guard, i);
        if (!node_is(product, "MatMul"))
            return guard_refuse(guard, product, product->op->name, "a MatMul", NULL);
        const Tensor *a = node_input(product, 0), *b = node_input(product, 1);
        if (!guard_require_rank(guard, product, a) || !guard_require_rank(guard, product, b))
            return false;
        if (node_flag(product, "transpose_a") || (i == 1 && node_flag(product, "transpose_b")))
            return guard_refuse(guard, product, "a transposed operand", "plain queries and values",
                                "transpose with a node of its own");
        if (!has_whole_batches(product, shares_heads))
            return guard_refuse(guard, product,
                                guard_text(guard, "operands of %s and %s", guard_shape(guard, a),
                                           guard_shape(guard, b)),
                                "the same leading axes on both, and at least one",
                                "expand the operands to the same batch and heads");
    }
    return true;
}

static bool fits_scores(Guard *guard) {
    const Tensor *scores = guard_tensor(guard, 0), *mask = guard_tensor(guard, 1);
    if (!mask)
        return true;
    return attention_operand_fits(&scores->shape, &mask->shape) ||
           guard_refuse(guard, mask->producer,
                        guard_text(guard, "the shape %s", guard_shape(guard, mask)),
                        guard_text(guard, "one that broadcasts to the scores' %s",
                                   guard_shape(guard, scores)),
                        "keep the mask from enlarging the scores");
}

static Value summed(Edit *edit, const Value *arguments) {
    if (arguments[1].kind == VALUE_NONE)
        return arguments[0];
    return value_tensor(BUILD(edit, "Add($0, $1)", arguments[0], arguments[1]));
}

static Value as_mask(Edit *edit, const Value *arguments) {
    Tensor *result = arguments[0].tensor;
    const Node *select = result->producer;
    bool fills_where_true = node_is_const(node_producer(select, 1));
    return value_tensor(BUILD(edit,
                              fills_where_true ? "Select($0, like($1, $2), like($1, 0))"
                                               : "Select($0, like($1, 0), like($1, $2))",
                              node_input(select, 0), result, arguments[1]));
}

/* The op takes no mask of rank 1, and the runtime's kernel none that is short along the keys. */
static Tensor *widen_mask(Edit *edit, Tensor *mask, Tensor *keys) {
    int rank = mask->shape.rank;
    if (rank == 0 || (rank > 0 && mask->shape.dims[rank - 1] == 1))
        mask =
            BUILD(edit, "Broadcast($0, Gather(ShapeOf($1), i64([-2]), 0), mode=\"bidirectional\")",
                  mask, keys);
    return mask->shape.rank == 1 ? BUILD(edit, "Unsqueeze($0, [0])", mask) : mask;
}

static Value attention(Edit *edit, const Value *arguments) {
    const Node *scores = arguments[0].tensor->producer;
    Tensor *keys = arguments[2].tensor;
    if (!node_flag(scores, "transpose_b"))
        keys = build_last_axes_swapped(edit, keys);
    Tensor *mask = arguments[4].kind == VALUE_NONE ? BUILD(edit, "like($0, 0)", keys)
                                                   : widen_mask(edit, arguments[4].tensor, keys);
    return value_tensor(
        BUILD(edit, "ScaledDotProductAttention($0, $1, $2, $3, like($0, $4), causal=false)",
              arguments[1], keys, arguments[3], mask, arguments[5]));
}

const Pass attention_fusion_pass = {
    .name = "attention-fusion",
    .phase = PHASE_MIDDLE,
    .summary = "Fuses written-out attention into ScaledDotProductAttention",
    .formula = "softmax(q k^T * scale + mask) v  ->  ScaledDotProductAttention(q, k, v)",
    .condition = "The softmax runs over the keys, the scale is one constant value, the mask does "
                 "not enlarge the scores, and nothing else reads the scores or the probabilities.",
    .benefit = "The scores, which grow with the square of the sequence, are never stored whole.",
    .example = "q = Parameter() : f32[1,seq,8]\n"
               "k = Parameter() : f32[1,seq,8]\n"
               "v = Parameter() : f32[1,seq,8]\n"
               "keys = Transpose(k, [0, 2, 1])\n"
               "scores = MatMul(q, keys)\n"
               "scaled = Multiply(scores, 0.35)\n"
               "softmax = SoftMax(scaled, axis=-1)\n"
               "context = MatMul(softmax, v)\n"
               "y = Result(context)\n",
    .orderings = ORDERINGS(AFTER_CLEANING_UP, BEFORE_CONSTANTS_MOVE,
                           {.after = "softmax-fusion", .reason = "its rules need a SoftMax node"}),
    .rules = rules,
    .functions = FUNCTIONS(
        {"is_batched", "scores context", "both MatMuls pair whole batches, untransposed",
         is_batched},
        {"fits_scores", "scores mask?", "the mask does not enlarge the scores", fits_scores},
        {"summed", "a? b?", "Add(a, b), or a if b is unbound", .build = summed},
        {"as_mask", "select:Select fill:number", "what to add, in place of that Select",
         .build = as_mask},
        {"attention", "scores q keys v mask? scale:number",
         "the fused node; `keys` is as the scores' MatMul reads it", .build = attention}),
    .is_fusion = true,
};
