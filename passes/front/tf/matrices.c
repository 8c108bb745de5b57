/* Matrix products, inverses, bands and diagonals. */
#include "passes/front/tf/common.h"

/* A matrix that holds column - row: the number of each element's diagonal. */
static Tensor *number_diagonals(Edit *edit, Tensor *rows, Tensor *columns) {
    Tensor *down = tf_count_to(edit, rows), *across = tf_count_to(edit, columns);
    return BUILD(edit, "Subtract($0, Unsqueeze($1, [1]))", across, down);
}

static Tensor *number_diagonals_of(Edit *edit, Tensor *matrices) {
    Tensor *rows = tf_dimension(edit, matrices, -2);
    return number_diagonals(edit, rows, tf_dimension(edit, matrices, -1));
}

/* A negative width keeps that whole triangle. */
static void lower_band(Lower *lower) {
    Tensor *x = lower_input(lower, 0), *diagonals = number_diagonals_of(lower->edit, x);
    Tensor *below = tf_indices(lower, 1), *above = tf_indices(lower, 2);
    lower_finish(lower,
                 BUILD(lower->edit,
                       "Select(LogicalAnd(LogicalOr(Less($2, 0), LessEqual(Negative($1), $2)), "
                       "LogicalOr(Less($3, 0), LessEqual($1, $3))), $0, like($0, 0))",
                       x, diagonals, below, above));
}

/* The first versions of these ops have no such input, and mean the main diagonal. */
static bool read_diagonal(Lower *lower, int port, int64_t *diagonal) {
    int64_t band[2] = {0};
    int count = 1;
    if (lower_input(lower, port) && !lower_integers(lower, port, band, 2, &count))
        return false;
    *diagonal = band[0];
    if ((count == 2 && band[1] != band[0]) || band[0] < -INT32_MAX || band[0] > INT32_MAX)
        edit_fail(lower->edit, "only one diagonal at a time is supported");
    return !lower->edit->failed;
}

/* `values` on that diagonal, and `others` elsewhere. Rows that miss it repeat an end value. */
static Tensor *place_diagonal(Edit *edit, Tensor *values, int64_t diagonal, Tensor *rows,
                              Tensor *columns, Tensor *others) {
    Tensor *row_numbers = tf_count_to(edit, rows);
    Tensor *by_row =
        BUILD(edit, "Gather($0, Maximum(Minimum(Add($1, $2), Subtract($3, 1)), 0), -1)", values,
              row_numbers, MIN(diagonal, 0), tf_dimension(edit, values, -1));
    return BUILD(edit, "Select(Equal($0, $1), Unsqueeze($2, [-1]), $3)",
                 number_diagonals(edit, rows, columns), diagonal, by_row, others);
}

/* A size of -1 is the least that holds the diagonal; with both so, the matrix is square. */
static void lower_make_diagonal(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t diagonal, rows = -1, columns = -1;
    if (!read_diagonal(lower, 1, &diagonal) ||
        (lower_input(lower, 3) &&
         !(lower_integer(lower, 2, &rows) && lower_integer(lower, 3, &columns))))
        return;
    Tensor *values = lower_input(lower, 0), *length = tf_dimension(edit, values, -1);
    bool is_square = rows < 0 && columns < 0;
    int64_t spare_rows = is_square ? llabs(diagonal) : MAX(-diagonal, 0);
    int64_t spare_columns = is_square ? llabs(diagonal) : MAX(diagonal, 0);
    Tensor *height = BUILD(edit, rows < 0 ? "Add($0, $1)" : "i64($2)", length, spare_rows, rows);
    Tensor *width =
        BUILD(edit, columns < 0 ? "Add($0, $1)" : "i64($2)", length, spare_columns, columns);
    Tensor *others = lower_build(lower, lower_input(lower, 4) ? "$4" : "like($0, 0)");
    lower_finish(lower, place_diagonal(edit, values, diagonal, height, width, others));
}

static void lower_set_diagonal(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t diagonal;
    if (!read_diagonal(lower, 2, &diagonal))
        return;
    Tensor *x = lower_input(lower, 0), *rows = tf_dimension(edit, x, -2);
    lower_finish(lower, place_diagonal(edit, lower_input(lower, 1), diagonal, rows,
                                       tf_dimension(edit, x, -1), x));
}

/* In a flattened matrix, a diagonal's elements lie a row and one apart. */
static void lower_take_diagonal(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t diagonal;
    if (!read_diagonal(lower, 1, &diagonal))
        return;
    int64_t top = MAX(-diagonal, 0), left = MAX(diagonal, 0);
    Tensor *x = lower_input(lower, 0), *columns = tf_dimension(edit, x, -1);
    Tensor *length = BUILD(edit, "Minimum(Subtract($0, $1), Subtract($2, $3))",
                           tf_dimension(edit, x, -2), top, columns, left);
    Tensor *places = BUILD(edit, "Add(Multiply($0, Add($1, 1)), Add(Multiply($1, $2), $3))",
                           tf_count_to(edit, length), columns, top, left);
    lower_finish(lower, BUILD(edit,
                              "Gather(Reshape($0, Concat(Slice(ShapeOf($0), [0], [-2], [1]), [-1], "
                              "axis=0)), $1, -1)",
                              x, places));
}

static void require_rank(Lower *lower, int wanted) {
    int rank;
    if (lower_rank(lower, lower_input(lower, 0), &rank) && rank != wanted)
        edit_fail(lower->edit, "only an input of rank %d is supported, not %d", wanted, rank);
}

static void lower_tensor_diagonal(Lower *lower) {
    require_rank(lower, 1);
    lower_make_diagonal(lower);
}

static void lower_tensor_diagonal_part(Lower *lower) {
    require_rank(lower, 2);
    lower_take_diagonal(lower);
}

#define BATCH_PRODUCT "MatMul($0, $1, transpose_a=adj_x, transpose_b=adj_y)"
#define BATCH_PRODUCT_ATTRIBUTES "adj_x=false adj_y=false grad_x grad_y"

const Lowering tf_matrix_lowerings[] = {
    {"MatMul", "MatMul($0, $1, transpose_a=transpose_a, transpose_b=transpose_b)",
     "transpose_a=false transpose_b=false grad_a grad_b"},
    {"BatchMatMul", BATCH_PRODUCT, BATCH_PRODUCT_ATTRIBUTES},
    {"BatchMatMulV2", BATCH_PRODUCT, BATCH_PRODUCT_ATTRIBUTES},
    {"BatchMatMulV3",
     "MatMul(Convert($0, destination_type=Tout), Convert($1, destination_type=Tout), "
     "transpose_a=adj_x, transpose_b=adj_y)",
     BATCH_PRODUCT_ATTRIBUTES " Ta Tb Tout"},
    {"Einsum", "Einsum(inputs, equation=equation)", "equation"},
    {"Cross", "Subtract(Multiply(Gather($0, i64([1, 2, 0]), -1), Gather($1, i64([2, 0, 1]), -1)), "
              "Multiply(Gather($0, i64([2, 0, 1]), -1), Gather($1, i64([1, 2, 0]), -1)))"},
    {"MatrixInverse", "Inverse($0, adjoint=adjoint)", "adjoint=false"},
    {"MatrixSolve", "MatMul(Inverse($0), $1, transpose_a=adjoint)", "adjoint=false"},

    {"MatrixBandPart", NULL, "Tindex", lower_band, 3},
    {"Diag", NULL, NULL, lower_tensor_diagonal, 1},
    {"MatrixDiag", NULL, NULL, lower_make_diagonal, 1},
    {"MatrixDiagV2", NULL, NULL, lower_make_diagonal, 5},
    {"MatrixDiagV3", NULL, "align", lower_make_diagonal, 5},
    {"MatrixSetDiag", NULL, NULL, lower_set_diagonal, 2},
    {"MatrixSetDiagV2", NULL, NULL, lower_set_diagonal, 3},
    {"MatrixSetDiagV3", NULL, "align", lower_set_diagonal, 3},
    {"DiagPart", NULL, NULL, lower_tensor_diagonal_part, 1},
    {"MatrixDiagPart", NULL, NULL, lower_take_diagonal, 1},
    {"MatrixDiagPartV2", NULL, NULL, lower_take_diagonal, 3},
    {"MatrixDiagPartV3", NULL, "align", lower_take_diagonal, 3},
    {0},
};
