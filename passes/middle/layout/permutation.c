#include "passes/middle/layout/permutation.h"

bool permutation_of(const Node *node, Permutation *out) {
    if (!node_is(node, "Transpose"))
        return false;
    int64_t order[MAX_RANK];
    int rank = tensor_integers(node_input(node, 1), order, MAX_RANK);
    if (rank < 1 || rank != node_input(node, 0)->shape.rank || rank != node->outputs[0]->shape.rank)
        return false;
    *out = (Permutation){.rank = rank};
    AxisSet seen = 0;
    for (int i = 0; i < rank; i++) {
        if (order[i] < 0 || order[i] >= rank)
            return false;
        seen |= 1U << order[i];
        out->axes[i] = (int8_t)order[i];
    }
    return seen == (1U << rank) - 1;
}

Permutation permutation_invert(const Permutation *permutation) {
    Permutation inverse = {.rank = permutation->rank};
    for (int i = 0; i < permutation->rank; i++)
        inverse.axes[permutation->axes[i]] = i;
    return inverse;
}

Permutation permutation_compose(const Permutation *first, const Permutation *second) {
    Permutation both = {.rank = second->rank};
    for (int i = 0; i < second->rank; i++)
        both.axes[i] = first->axes[second->axes[i]];
    return both;
}

bool permutation_is_identity(const Permutation *permutation) {
    for (int i = 0; i < permutation->rank; i++)
        if (permutation->axes[i] != i)
            return false;
    return true;
}

bool permutation_keeps_bytes(const Permutation *permutation, const Shape *result) {
    int8_t previous = -1;
    for (int i = 0; i < permutation->rank; i++) {
        if (result->dims[i] == 1)
            continue;
        if (permutation->axes[i] < previous)
            return false;
        previous = permutation->axes[i];
    }
    return true;
}

bool permutation_cancels(const Permutation *first, const Permutation *second, const Shape *result) {
    if (first->rank != second->rank)
        return false;
    Permutation both = permutation_compose(first, second);
    return permutation_keeps_bytes(&both, result);
}

Permutation permutation_from_keys(const int *keys, int count) {
    Permutation ranks = {.rank = count};
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            ranks.axes[i] += keys[j] < keys[i] || (keys[j] == keys[i] && j < i);
    return ranks;
}

Shape permutation_source_shape(const Permutation *permutation, const Shape *result) {
    Shape source = {.rank = result->rank};
    for (int i = 0; i < permutation->rank; i++)
        source.dims[permutation->axes[i]] = result->dims[i];
    return source;
}

Tensor *permutation_build(Edit *edit, Tensor *tensor, const Permutation *permutation) {
    int64_t order[MAX_RANK];
    for (int i = 0; i < permutation->rank; i++)
        order[i] = (uint8_t)permutation->axes[i];
    return BUILD(edit, "Transpose($0, $1)", tensor, INTEGERS(order, permutation->rank));
}

Tensor *permutation_apply(Edit *edit, Tensor *tensor, const Permutation *permutation) {
    if (tensor->shape.rank != permutation->rank)
        return permutation_build(edit, tensor, permutation);
    Permutation order = *permutation, earlier;
    if (permutation_of(tensor->producer, &earlier)) {
        order = permutation_compose(&earlier, permutation);
        tensor = node_input(tensor->producer, 0);
    }
    Permutation inverse = permutation_invert(&order);
    Shape result = permutation_source_shape(&inverse, &tensor->shape);
    if (permutation_keeps_bytes(&order, &result))
        return reshape_unit_axes(edit, tensor, &result);
    return permutation_build(edit, tensor, &order);
}

Tensor *reshape_unit_axes(Edit *edit, Tensor *tensor, const Shape *shape) {
    const Shape *own = &tensor->shape;
    int64_t dropped[MAX_RANK], added[MAX_RANK];
    int dropped_count = 0, added_count = 0;
    for (int from = 0, to = 0; from < own->rank || to < shape->rank;) {
        bool from_one = from < own->rank && own->dims[from] == 1;
        bool to_one = to < shape->rank && shape->dims[to] == 1;
        if (from_one && !to_one) {
            dropped[dropped_count++] = from++;
        } else if (to_one && !from_one) {
            added[added_count++] = to++;
        } else {
            from++;
            to++;
        }
    }
    if (dropped_count && added_count && shape_is_static(shape))
        return BUILD(edit, "Reshape($0, $1, special_zero=false)", tensor,
                     INTEGERS(shape->dims, shape->rank));
    if (dropped_count)
        tensor = BUILD(edit, "Squeeze($0, $1)", tensor, INTEGERS(dropped, dropped_count));
    if (added_count)
        tensor = BUILD(edit, "Unsqueeze($0, $1)", tensor, INTEGERS(added, added_count));
    return tensor;
}
