/* ONNX's Attention, and the attention ops that ONNX Runtime's optimiser writes. */
#include <math.h>

#include "passes/front/onnx/families.h"
#include "passes/front/onnx/heads.h"

/* The scores after each step, as qk_matmul_output_mode numbers them. */
enum {
    SCORES_SCALED,
    SCORES_CAPPED,
    SCORES_BIASED,
    SCORES_NORMALISED,
    SCORES_COUNT
};

typedef struct Attention {
    Lower *lower;
    Tensor *queries, *keys, *values; /* as heads */
    Tensor *bias;                    /* added to the scores; or NULL */
    bool wants_scores;
    Tensor *scores[SCORES_COUNT];
} Attention;

static void add_bias(Attention *attention, Tensor *bias) {
    if (bias)
        attention->bias = onnx_add_optional(attention->lower->edit, bias, attention->bias);
}

static Tensor *mask_as_bias(const Attention *attention, Tensor *allowed, double penalty) {
    return BUILD(attention->lower->edit, "Select($0, like($1, 0), like($1, $2))", allowed,
                 attention->queries, penalty);
}

static Tensor *key_positions(const Attention *attention) {
    return onnx_positions(attention->lower->edit, attention->keys, 2);
}

/* A column of the queries' positions, counted from `offset`, which may be NULL. */
static Tensor *query_positions(const Attention *attention, Tensor *offset) {
    Edit *edit = attention->lower->edit;
    Tensor *column = BUILD(edit, "Unsqueeze($0, [1])", onnx_positions(edit, attention->queries, 2));
    return onnx_add_optional(edit, column, offset);
}

static void mask_keys(Attention *attention, const char *comparison, Tensor *bound, double penalty) {
    Tensor *allowed = BUILD(attention->lower->edit, comparison, key_positions(attention), bound);
    add_bias(attention, mask_as_bias(attention, allowed, penalty));
}

/* `past` holds the keys that come before the first query, and may be NULL. */
static void mask_future(Attention *attention, Tensor *past) {
    Tensor *offset = past ? onnx_size(attention->lower->edit, past, 2) : NULL;
    mask_keys(attention, "LessEqual($0, $1)", query_positions(attention, offset), -INFINITY);
}

static Tensor *per_batch(Edit *edit, Tensor *numbers) {
    return onnx_along_axis(edit, lower_convert(edit, numbers, TYPE_I64), 0, 4);
}

static void mask_beyond(Attention *attention, Tensor *lengths, double penalty) {
    mask_keys(attention, "Less($0, $1)", per_batch(attention->lower->edit, lengths), penalty);
}

static void prepend_past(Attention *attention, Tensor *keys, Tensor *values) {
    Edit *edit = attention->lower->edit;
    if (!keys && !values)
        return;
    if (!keys || !values)
        edit_fail(edit, "it has past keys or past values, but not both");
    attention->keys = BUILD(edit, "Concat($0, $1, axis=2)", keys, attention->keys);
    attention->values = BUILD(edit, "Concat($0, $1, axis=2)", values, attention->values);
}

/* Gives each query head its group's key or value head. */
static Tensor *repeat_heads(const Attention *attention, Tensor *heads) {
    Edit *edit = attention->lower->edit;
    if (dim_same(onnx_dim(heads, 1), onnx_dim(attention->queries, 1)))
        return heads;
    Tensor *wanted = onnx_size_vector(edit, attention->queries, 1);
    Tensor *repeated = BUILD(edit,
                             "Broadcast(Unsqueeze($0, [2]), Concat([1, 1], Divide($1, $2), [1, 1], "
                             "axis=0), mode=\"bidirectional\")",
                             heads, wanted, onnx_size_vector(edit, heads, 1));
    return BUILD(edit, "Reshape($0, Concat([0], $1, $2, $3, axis=0), special_zero=true)", repeated,
                 wanted, onnx_size_vector(edit, heads, 2), onnx_size_vector(edit, heads, 3));
}

static Tensor *attend_stepwise(Attention *attention, Tensor *keys, Tensor *values, double scale,
                               double cap) {
    Edit *edit = attention->lower->edit;
    Tensor **scores = attention->scores, *queries = attention->queries;
    Tensor *factor =
        scale != 0 ? BUILD(edit, "like($0, $1)", queries, scale)
                   : BUILD(edit, "Power(like($0, $1), -0.5)", queries, onnx_size(edit, queries, 3));
    scores[SCORES_SCALED] =
        BUILD(edit, "MatMul(Multiply($0, $1), $2, transpose_b=true)", queries, factor, keys);
    scores[SCORES_CAPPED] =
        cap == 0 ? scores[SCORES_SCALED]
                 : BUILD(edit, "Multiply(Tanh(Divide($0, $1)), $1)", scores[SCORES_SCALED], cap);
    scores[SCORES_BIASED] = onnx_add_optional(edit, scores[SCORES_CAPPED], attention->bias);
    scores[SCORES_NORMALISED] = BUILD(edit, "SoftMax($0, axis=3)", scores[SCORES_BIASED]);
    return BUILD(edit, "MatMul($0, $1)", scores[SCORES_NORMALISED], values);
}

static Tensor *attend(Attention *attention) {
    Edit *edit = attention->lower->edit;
    double scale = node_real(attention->lower->node, "scale", 0);
    double cap = node_real(attention->lower->node, "softcap", 0);
    Tensor *keys = repeat_heads(attention, attention->keys);
    Tensor *values = repeat_heads(attention, attention->values);
    if (attention->wants_scores || cap != 0)
        return attend_stepwise(attention, keys, values, scale, cap);
    Tensor *queries = attention->queries, *bias = attention->bias;
    if (!bias && scale != 0)
        bias = BUILD(edit, "like($0, 0)", queries);
    else if (bias && bias->shape.rank == 1)
        bias = BUILD(edit, "Unsqueeze($0, [0])", bias);
    return BUILD(edit, "ScaledDotProductAttention($0, $1, $2, $3, $4, causal=false)", queries, keys,
                 values, bias, scale != 0 ? BUILD(edit, "like($0, $1)", queries, scale) : NULL);
}

static Tensor *as_heads(Lower *lower, Tensor *tensor, const char *count_attribute) {
    int rank;
    if (!lower_rank(lower, tensor, &rank) || rank == 4)
        return tensor;
    return heads_split(lower, tensor, node_integer(lower->node, count_attribute, 0));
}

/* From opset 24 on, the keys past a mask's end are masked. */
static Tensor *read_mask(Attention *attention, Tensor *mask) {
    Lower *lower = attention->lower;
    Edit *edit = lower->edit;
    Tensor *bias = mask->type == TYPE_BOOLEAN ? mask_as_bias(attention, mask, -INFINITY)
                                              : lower_convert(edit, mask, attention->queries->type);
    Dim length = onnx_dim(mask, -1);
    int rank;
    if (lower->node->version < 24 || dim_same(length, onnx_dim(attention->keys, 2)) ||
        !lower_rank(lower, mask, &rank))
        return bias;
    Tensor *missing = BUILD(edit, "Subtract($0, $1)", onnx_size_vector(edit, attention->keys, 2),
                            onnx_size_vector(edit, mask, -1));
    return BUILD(edit,
                 "Pad($0, Broadcast(i64(0), [$1]), Concat(Broadcast(i64(0), [$2]), $3, axis=0), "
                 "like($0, -inf), pad_mode=\"constant\")",
                 bias, rank, rank - 1, missing);
}

static void lower_attention(Lower *lower) {
    Attention attention = {lower, as_heads(lower, lower_input(lower, 0), "q_num_heads"),
                           as_heads(lower, lower_input(lower, 1), "kv_num_heads"),
                           as_heads(lower, lower_input(lower, 2), "kv_num_heads"),
                           .wants_scores = onnx_is_read(lower, 3)};
    int64_t mode = node_integer(lower->node, "qk_matmul_output_mode", SCORES_SCALED);
    if (mode < 0 || mode >= SCORES_COUNT) {
        onnx_refuse_attribute(lower, "qk_matmul_output_mode");
        return;
    }
    prepend_past(&attention, lower_input(lower, 4), lower_input(lower, 5));
    if (lower_input(lower, 3))
        add_bias(&attention, read_mask(&attention, lower_input(lower, 3)));
    if (onnx_flag(lower, "is_causal", false)) {
        /* Releases of ONNX differ on where the queries then stand among the keys. */
        onnx_refuse_input(lower, 6, "nonpad_kv_seqlen with is_causal");
        mask_future(&attention, lower_input(lower, 4));
    }
    if (lower_input(lower, 6))
        mask_beyond(&attention, lower_input(lower, 6), -INFINITY);
    Tensor *result = attend(&attention);
    if (lower_input(lower, 0)->shape.rank == 3)
        result = heads_merge(lower->edit, result);
    ONNX_FINISH(lower, result, onnx_is_read(lower, 1) ? attention.keys : NULL,
                onnx_is_read(lower, 2) ? attention.values : NULL, attention.scores[mode]);
}

/* A vector that is twice as long as the batch has each sequence's start after the ends. */
static void mask_outside(Attention *attention, Tensor *bounds, double penalty) {
    Edit *edit = attention->lower->edit;
    Tensor *ends = bounds;
    if (!dim_same(onnx_dim(bounds, 0), onnx_dim(attention->queries, 0))) {
        Tensor *batch = onnx_size_vector(edit, attention->queries, 0);
        ends = BUILD(edit, "Slice($0, [0], $1, [1])", bounds, batch);
        Tensor *starts = BUILD(edit,
                               "Select(Equal(ShapeOf($0), Multiply($1, 2)), "
                               "Slice($0, Negative($1), [$2], [1]), 0)",
                               bounds, batch, INT32_MAX);
        mask_keys(attention, "GreaterEqual($0, $1)", per_batch(edit, starts), penalty);
    }
    mask_beyond(attention, ends, penalty);
}

static bool holds_bounds(const Attention *attention, const Tensor *mask) {
    Dim batch = onnx_dim(attention->queries, 0), length = onnx_dim(mask, 0);
    return mask->shape.rank == 1 && (!dim_conflict(length, batch) || length - batch == batch);
}

/* ONNX Runtime's mask is a length for each sequence, or a 0 or 1 for each key or each score. */
static void add_runtime_masks(Attention *attention, Tensor *mask, Tensor *bias, Tensor *past) {
    Lower *lower = attention->lower;
    Edit *edit = lower->edit;
    double penalty = node_real(lower->node, "mask_filter_value", -10000);
    int rank = mask ? mask->shape.rank : 0;
    add_bias(attention, bias);
    if (mask && holds_bounds(attention, mask))
        mask_outside(attention, mask, penalty);
    else if (rank == 2 || rank == 3)
        add_bias(attention, mask_as_bias(attention,
                                         BUILD(edit, "Greater(Unsqueeze($0, $1), 0)", mask,
                                               onnx_axis_range(edit, 1, 5 - rank)),
                                         penalty));
    else if (mask)
        edit_fail(edit, "a mask of %s is not supported",
                  tensor_label(edit->model->symbols, mask).text);
    if (onnx_flag(lower, "unidirectional", false))
        mask_future(attention, past);
}

/* The widths of queries, keys and values are `lengths`, or equal if that is NULL. */
static void split_three(Edit *edit, Tensor *packed, Tensor *lengths, Tensor *parts[3]) {
    Tensor *first = lengths
                        ? BUILD(edit, "VariadicSplit($0, -1, Reshape($1, [3]))", packed, lengths)
                        : BUILD(edit, "Split($0, -1, num_splits=3)", packed);
    for (int i = 0; i < 3; i++)
        parts[i] = onnx_sibling(edit, first, i);
}

static Attention from_parts(Lower *lower, Tensor *const parts[3], const char *key_heads) {
    return (Attention){lower, as_heads(lower, parts[0], "num_heads"),
                       as_heads(lower, parts[1], key_heads), as_heads(lower, parts[2], key_heads)};
}

/* It projects its input itself, and stacks past and present keys with their values. */
static void lower_projecting(Lower *lower) {
    Edit *edit = lower->edit;
    onnx_require_attribute(lower, "do_rotary", 0);
    onnx_require_attribute(lower, "past_present_share_buffer", 0);
    Tensor *parts[3], *past_keys = NULL;
    split_three(
        edit, onnx_add_optional(edit, lower_build(lower, "MatMul($0, $1)"), lower_input(lower, 2)),
        onnx_list_operand(lower, MAX_PORTS, "qkv_hidden_sizes"), parts);
    Attention attention = from_parts(lower, parts, "num_heads");
    if (lower_input(lower, 4)) {
        past_keys = lower_build(lower, "Gather($4, 0, 0)");
        prepend_past(&attention, past_keys, lower_build(lower, "Gather($4, 1, 0)"));
    }
    add_runtime_masks(&attention, lower_input(lower, 3), lower_input(lower, 5), past_keys);
    Tensor *present = NULL;
    if (onnx_is_read(lower, 1))
        present = BUILD(edit, "Concat(Unsqueeze($0, [0]), Unsqueeze($1, [0]), axis=0)",
                        attention.keys, attention.values);
    ONNX_FINISH(lower, heads_merge(edit, attend(&attention)), present);
}

/* Keys and values that arrive as heads have their bias already. */
static void add_projection_bias(Lower *lower, Tensor *parts[3]) {
    Edit *edit = lower->edit;
    Tensor *biases[3];
    split_three(edit, lower_input(lower, 3),
                BUILD(edit, "Concat($0, $0, [-1], axis=0)", onnx_size_vector(edit, parts[0], 2)),
                biases);
    for (int i = 0; i < 3; i++)
        if (parts[i]->shape.rank == 3)
            parts[i] = onnx_add_optional(edit, parts[i], biases[i]);
}

static void lower_multi_head(Lower *lower) {
    Tensor *parts[] = {lower_input(lower, 0), lower_input(lower, 1), lower_input(lower, 2)};
    onnx_refuse_input(lower, 8, "past_sequence_length");
    onnx_refuse_input(lower, 9, "cache_indirection");
    if (lower_input(lower, 3))
        add_projection_bias(lower, parts);
    Attention attention = from_parts(lower, parts, "num_heads");
    prepend_past(&attention, lower_input(lower, 6), lower_input(lower, 7));
    add_runtime_masks(&attention, lower_input(lower, 4), lower_input(lower, 5),
                      lower_input(lower, 6));
    ONNX_FINISH(lower, heads_merge(lower->edit, attend(&attention)),
                onnx_is_read(lower, 1) ? attention.keys : NULL,
                onnx_is_read(lower, 2) ? attention.values : NULL);
}

static Attention read_grouped(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *parts[] = {lower_input(lower, 0), lower_input(lower, 1), lower_input(lower, 2)};
    if (parts[1] && parts[2])
        return from_parts(lower, parts, "kv_num_heads");
    int64_t query_heads = node_integer(lower->node, "num_heads", 0) & INT32_MAX;
    int64_t key_heads = node_integer(lower->node, "kv_num_heads", 0) & INT32_MAX;
    Tensor *first =
        BUILD(edit, "VariadicSplit($0, 1, [$1, $2, $2])",
              heads_split(lower, parts[0], query_heads + 2 * key_heads), query_heads, key_heads);
    return (Attention){lower, first, onnx_sibling(edit, first, 1), onnx_sibling(edit, first, 2)};
}

/* The cache grows to the total length, unless it is that long already. Past the new tokens it is
 * cleared, since even a weight of 0 does not hide a NaN there. */
static Tensor *write_cache(Lower *lower, Tensor *cache, Tensor *heads, Tensor *positions) {
    Edit *edit = lower->edit;
    if (!cache)
        return heads;
    Tensor *growth =
        BUILD(edit, "Maximum(Subtract(i64($0), $1), 0)",
              onnx_vector(edit, onnx_required_input(lower, 6)), onnx_size_vector(edit, cache, 2));
    Tensor *written =
        BUILD(edit,
              "ScatterElementsUpdate(Pad($0, [0, 0, 0, 0], Concat([0, 0], $1, [0], axis=0), "
              "like($0, 0), pad_mode=\"constant\"), Broadcast($2, ShapeOf($3)), $3, 2)",
              cache, growth, positions, heads);
    return BUILD(edit,
                 "Select(LessEqual(Unsqueeze($0, [1]), ReduceMax($1, [2], keep_dims=true)), $2, 0)",
                 onnx_positions(edit, written, 2), positions, written);
}

static void rotate_grouped(Attention *attention, Tensor *positions) {
    Lower *lower = attention->lower;
    Edit *edit = lower->edit;
    Tensor *rows = BUILD(edit, "Squeeze($0, [1, 3])", positions);
    Tensor *cosines = BUILD(edit, "Gather($0, $1, 0)", lower_input(lower, 7), rows);
    Tensor *sines = BUILD(edit, "Gather($0, $1, 0)", lower_input(lower, 8), rows);
    attention->queries =
        heads_rotate(lower, attention->queries, cosines, sines, "rotary_interleaved");
    attention->keys = heads_rotate(lower, attention->keys, cosines, sines, "rotary_interleaved");
}

/* Each sequence's new tokens end at its entry of seqlens_k, or start a padded prompt. */
static void lower_grouped(Lower *lower) {
    Edit *edit = lower->edit;
    for (int port = 12; port < lower->node->input_count; port++)
        onnx_refuse_input(lower, port, "for a quantised cache or normalised heads");
    onnx_refuse_input(lower, 9, "position_ids");
    onnx_refuse_input(lower, 11, "head_sink");
    if (node_integer(lower->node, "smooth_softmax", 0) > 0)
        onnx_refuse_attribute(lower, "smooth_softmax");
    Attention attention = read_grouped(lower);
    Tensor *offsets = BUILD(edit, "Maximum(Subtract(Add($0, 1), $1), 0)",
                            per_batch(edit, onnx_required_input(lower, 5)),
                            onnx_size(edit, attention.queries, 2));
    Tensor *positions = query_positions(&attention, offsets);
    if (onnx_flag(lower, "do_rotary", false))
        rotate_grouped(&attention, positions);
    attention.keys = write_cache(lower, lower_input(lower, 3), attention.keys, positions);
    attention.values = write_cache(lower, lower_input(lower, 4), attention.values, positions);
    add_bias(&attention, lower_input(lower, 10));
    mask_keys(&attention, "LessEqual($0, $1)", positions, -INFINITY);
    int64_t window = node_integer(lower->node, "local_window_size", -1);
    if (window >= 0)
        mask_keys(&attention, "Greater($0, $1)", BUILD(edit, "Subtract($0, $1)", positions, window),
                  -INFINITY);
    ONNX_FINISH(lower, heads_merge(edit, attend(&attention)), attention.keys, attention.values);
}

const Lowering onnx_attention_lowerings[] = {
    {"Attention", NULL,
     "is_causal kv_num_heads q_num_heads qk_matmul_output_mode scale softcap softmax_precision",
     lower_attention, .inputs = 3},
    {"com.microsoft.Attention", NULL,
     "do_rotary mask_filter_value num_heads past_present_share_buffer qkv_hidden_sizes "
     "rotary_embedding_dim scale unidirectional",
     lower_projecting, .inputs = 2},
    {"com.microsoft.MultiHeadAttention", NULL, "mask_filter_value num_heads scale unidirectional",
     lower_multi_head, .inputs = 3},
    {"com.microsoft.GroupQueryAttention", NULL,
     "do_rotary kv_num_heads local_window_size num_heads rotary_interleaved scale smooth_softmax "
     "softcap",
     lower_grouped, .inputs = 1},
    {0},
};
