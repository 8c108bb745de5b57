/* Rotary position embeddings. */
#include "passes/front/onnx/families.h"
#include "passes/front/onnx/heads.h"

/* The table's rows at `positions`, if there are any, cut to the features that rotate. */
static Tensor *look_up_angles(Lower *lower, Tensor *table, Tensor *positions) {
    int64_t pairs = node_integer(lower->node, "rotary_embedding_dim", 0) / 2;
    if (positions)
        table = BUILD(lower->edit, "Gather($0, $1, 0)", table, positions);
    if (pairs > 0 && onnx_dim(table, -1) != pairs)
        table = BUILD(lower->edit, "Slice($0, [0], [$1], [1], [-1])", table, pairs);
    return table;
}

/* The cosine table is at `port`, and the sine table after it. */
static void rotate(Lower *lower, int port, Tensor *positions, int64_t head_count) {
    Tensor *data = lower_input(lower, 0);
    int rank;
    if (!lower_rank(lower, data, &rank))
        return;
    Tensor *rotated =
        heads_rotate(lower, rank == 3 ? heads_split(lower, data, head_count) : data,
                     look_up_angles(lower, lower_input(lower, port), positions),
                     look_up_angles(lower, lower_input(lower, port + 1), positions), "interleaved");
    lower_finish(lower, rank == 3 ? heads_merge(lower->edit, rotated) : rotated);
}

static void lower_rotary(Lower *lower) {
    rotate(lower, 1, lower_input(lower, 3), node_integer(lower->node, "num_heads", 0));
}

/* A single position is that of the first token. The tables' width can give the size of a head. */
static void lower_runtime_rotary(Lower *lower) {
    Edit *edit = lower->edit;
    Tensor *data = lower_input(lower, 0), *positions = lower_input(lower, 1);
    int64_t head_count = node_integer(lower->node, "num_heads", 0);
    Dim width = onnx_dim(data, -1), pairs = onnx_dim(lower_input(lower, 2), -1);
    if (head_count == 0 && dim_is_number(width) && dim_is_number(pairs) && pairs > 0)
        head_count = width / 2 / pairs;
    if (positions->shape.rank < 2)
        positions =
            BUILD(edit, "Unsqueeze(Add($0, $1), [0])", onnx_positions(edit, data, -2), positions);
    onnx_require_attribute(lower, "is_packed_batching", 0);
    if (node_real(lower->node, "scale", 1) != 1)
        onnx_refuse_attribute(lower, "scale");
    rotate(lower, 2, positions, head_count);
}

const Lowering onnx_rotary_lowerings[] = {
    {"RotaryEmbedding", NULL, "interleaved num_heads rotary_embedding_dim", lower_rotary,
     .inputs = 3},
    {"com.microsoft.RotaryEmbedding", NULL,
     "interleaved is_packed_batching num_heads rotary_embedding_dim scale", lower_runtime_rotary,
     .inputs = 4},
    {0},
};
