#include "src/graph/shape.h"

#include <stdio.h>

Shape shape_of_rank(int rank) {
    Shape shape = {.rank = rank >= 0 && rank <= MAX_RANK ? rank : RANK_UNKNOWN};
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = DIM_UNKNOWN;
    return shape;
}

bool shape_is_static(const Shape *shape) {
    for (int i = 0; i < shape->rank; i++)
        if (!dim_is_number(shape->dims[i]))
            return false;
    return shape->rank >= 0;
}

/* An empty tensor's other dimensions are held to the limit too, so no partial product overflows. */
int64_t shape_count(const Shape *shape) {
    int64_t count = 1;
    bool is_empty = false;
    for (int i = 0; i < shape->rank; i++) {
        Dim dim = shape->dims[i];
        is_empty |= dim == 0;
        if (dim < 0 || __builtin_mul_overflow(count, MAX(dim, 1), &count) || count > MAX_ELEMENTS)
            return -1;
    }
    return shape->rank < 0 ? -1 : is_empty ? 0 : count;
}

Dim shape_product(Symbols *symbols, const Shape *shape, int first, int end) {
    Dim product = shape->rank < 0 ? DIM_UNKNOWN : 1;
    for (int i = MAX(first, 0); i < MIN(end, shape->rank); i++)
        product = dim_multiply(symbols, product, shape->dims[i]);
    return product;
}

bool shape_same(const Shape *a, const Shape *b) {
    if (a->rank != b->rank || a->rank < 0)
        return false;
    for (int i = 0; i < a->rank; i++)
        if (!dim_same(a->dims[i], b->dims[i]))
            return false;
    return true;
}

bool shape_conflict(const Shape *a, const Shape *b) {
    if (a->rank != b->rank)
        return a->rank >= 0 && b->rank >= 0;
    for (int i = 0; i < a->rank; i++)
        if (dim_conflict(a->dims[i], b->dims[i]))
            return true;
    return false;
}

Shape shape_merge(const Shape *a, const Shape *b) {
    Shape merged = a->rank < 0 ? *b : *a;
    for (int i = 0; i < a->rank && a->rank == b->rank; i++)
        merged.dims[i] = dim_merge(a->dims[i], b->dims[i]);
    return merged;
}

Shape shape_generalise(const Shape *a, const Shape *b) {
    Shape general = shape_of_rank(a->rank == b->rank ? a->rank : RANK_UNKNOWN);
    for (int i = 0; i < general.rank; i++)
        if (a->dims[i] == b->dims[i])
            general.dims[i] = a->dims[i];
    return general;
}

/* Counted from the end, with ones in front of the shape. */
static Dim dim_from_end(const Shape *shape, int back) {
    return back <= shape->rank ? shape->dims[shape->rank - back] : 1;
}

bool shape_broadcast(const Shape *a, const Shape *b, Shape *out) {
    Shape result = {.rank = a->rank < 0 || b->rank < 0 ? RANK_UNKNOWN : MAX(a->rank, b->rank)};
    for (int back = 1; back <= result.rank; back++) {
        Dim left = dim_from_end(a, back), right = dim_from_end(b, back);
        Dim *dim = &result.dims[result.rank - back];
        if (left == 1 || right == 1 || left == right)
            *dim = left == 1 ? right : left;
        else if (dim_conflict(left, right))
            return false;
        else /* Of two symbols, either may turn out to be 1. */
            *dim = dim_is_number(left) ? left : dim_is_number(right) ? right : DIM_UNKNOWN;
    }
    *out = result;
    return true;
}

bool shape_absorbs(const Shape *shape, const Shape *operand) {
    if (operand->rank == 0)
        return true;
    if (operand->rank < 0 || operand->rank > shape->rank)
        return false;
    for (int back = 1; back <= operand->rank; back++) {
        Dim own = dim_from_end(shape, back), other = dim_from_end(operand, back);
        /* Against a number above 1, a symbol can only be that number or 1. */
        bool is_forced = dim_is_number(own) && own != 1 && !dim_is_number(other);
        if (other != 1 && !dim_same(own, other) && !is_forced)
            return false;
    }
    return true;
}

bool axis_normalise(int64_t axis, int rank, int *out, Error *error) {
    if (rank < 0)
        return error_set(error, "axis %lld needs a known rank", (long long)axis);
    if (axis < -rank || axis >= rank)
        return error_set(error, "axis %lld is out of range for rank %d", (long long)axis, rank);
    *out = (int)(axis < 0 ? axis + rank : axis);
    return true;
}

int axes_list(AxisSet axes, int64_t list[MAX_RANK]) {
    int count = 0;
    for (int axis = 0; axis < MAX_RANK; axis++)
        if (axes >> axis & 1)
            list[count++] = axis;
    return count;
}

void shape_print(Text *text, const Symbols *symbols, const Shape *shape) {
    text_append(text, shape->rank < 0 ? "[..." : "[");
    for (int i = 0; i < shape->rank; i++) {
        text_append(text, i ? "," : "");
        dim_print(text, symbols, shape->dims[i]);
    }
    text_append(text, "]");
}

Label label_from_text(Text *text) {
    Label label;
    snprintf(label.text, sizeof label.text, "%s", text_string(text));
    text_free(text);
    return label;
}

Label shape_label(const Symbols *symbols, const Shape *shape) {
    Text text = {0};
    shape_print(&text, symbols, shape);
    return label_from_text(&text);
}
