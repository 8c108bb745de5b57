#include "src/ops/sizes.h"

bool dim_never_exceeds(Symbols *symbols, Dim a, Dim b) {
    if (dim_is_number(a) && dim_is_number(b))
        return a <= b;
    return dim_never_negative(symbols, dim_subtract(symbols, b, a));
}

Dim dim_minimum(Symbols *symbols, Dim a, Dim b) {
    if (dim_never_exceeds(symbols, a, b))
        return a;
    if (dim_never_exceeds(symbols, b, a))
        return b;
    Dim size = dim_is_number(a) ? b : a, limit = dim_is_number(a) ? a : b;
    bool is_limited = dim_is_number(limit) && limit > 0 && dim_never_negative(symbols, size);
    return is_limited ? dim_at_most(symbols, size, limit) : DIM_UNKNOWN;
}

Dim dim_maximum(Symbols *symbols, Dim a, Dim b) {
    if (dim_never_exceeds(symbols, a, b))
        return b;
    return dim_never_exceeds(symbols, b, a) ? a : DIM_UNKNOWN;
}

Dim dim_count_steps(Symbols *symbols, Dim span, int64_t step) {
    int64_t stride = step < -INT64_MAX ? INT64_MAX : llabs(step);
    if (dim_is_number(span))
        return span > 0 ? (span - 1) / stride + 1 : 0;
    if (!dim_never_negative(symbols, span))
        return DIM_UNKNOWN;
    return dim_divide(symbols, dim_add(symbols, span, stride - 1), stride);
}
