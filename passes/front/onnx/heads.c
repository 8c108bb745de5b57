#include "passes/front/onnx/heads.h"

Tensor *heads_split(Lower *lower, Tensor *tensor, int64_t count) {
    if (count < 1)
        edit_fail(lower->edit, "the number of heads is missing");
    Dim width = onnx_dim(tensor, 2);
    return BUILD(lower->edit,
                 "Transpose(Reshape($0, [0, 0, $1, $2], special_zero=true), [0, 2, 1, 3])", tensor,
                 count, dim_is_number(width) && count > 0 ? width / count : -1);
}

Tensor *heads_merge(Edit *edit, Tensor *heads) {
    return BUILD(edit, "Reshape(Transpose($0, [0, 2, 1, 3]), [0, 0, -1], special_zero=true)",
                 heads);
}

static Tensor *rotate_all(Edit *edit, Tensor *heads, Tensor *cosines, Tensor *sines,
                          bool is_interleaved) {
    Tensor *pairs = is_interleaved
                        ? BUILD(edit, "Reshape($0, [0, 0, 0, -1, 2], special_zero=true)", heads)
                        : heads;
    const char *widen = is_interleaved ? "Unsqueeze($0, [1, 4])" : "Unsqueeze($0, [1])";
    Tensor *first = BUILD(edit, "Split($0, -1, num_splits=2)", pairs);
    Tensor *rotated = BUILD(edit,
                            "Concat(Subtract(Multiply($0, $2), Multiply($1, $3)), "
                            "Add(Multiply($0, $3), Multiply($1, $2)), axis=-1)",
                            first, onnx_sibling(edit, first, 1), BUILD(edit, widen, cosines),
                            BUILD(edit, widen, sines));
    return is_interleaved ? BUILD(edit, "Reshape($0, [0, 0, 0, -1], special_zero=true)", rotated)
                          : rotated;
}

Tensor *heads_rotate(Lower *lower, Tensor *heads, Tensor *cosines, Tensor *sines,
                     const char *interleaved) {
    Edit *edit = lower->edit;
    bool is_interleaved = onnx_flag(lower, interleaved, false);
    int64_t pairs, width;
    onnx_static_dim(lower, cosines, -1, "the width of the cosine table", &pairs);
    onnx_static_dim(lower, heads, -1, "the size of a head", &width);
    if (2 * pairs == width)
        return rotate_all(edit, heads, cosines, sines, is_interleaved);
    Tensor *part = BUILD(edit, "VariadicSplit($0, -1, [$1, -1])", heads, 2 * pairs);
    return BUILD(edit, "Concat($0, $1, axis=-1)",
                 rotate_all(edit, part, cosines, sines, is_interleaved),
                 onnx_sibling(edit, part, 1));
}
