/* A dimension, or an element of a small integer tensor: a number, a polynomial in named symbols
 * (batch, 12*seq, past+seq), or unknown. Numbers stand for themselves, negative ones too.
 * Polynomials are interned, so two known Dims are equal exactly if they compare equal with ==. */
#pragma once

#include "src/base/text.h"

typedef int64_t Dim;

#define DIM_UNKNOWN (-((Dim)1 << 62))
#define DIM_SYMBOL_RANGE ((Dim)1 << 32)

/* One model's polynomials. Where it is NULL, as in evaluation, only numbers are known. */
typedef struct Symbols Symbols;

Symbols *symbols_create(void);
void symbols_free(Symbols *symbols);

static inline bool dim_is_number(Dim dim) {
    return dim < DIM_UNKNOWN || dim >= DIM_UNKNOWN + DIM_SYMBOL_RANGE;
}

/* Whether the two are equal on every run. */
static inline bool dim_same(Dim a, Dim b) {
    return a == b && a != DIM_UNKNOWN;
}

/* Whether the two are equal on no run. */
static inline bool dim_conflict(Dim a, Dim b) {
    return a != b && dim_is_number(a) && dim_is_number(b);
}

/* The same name gives the same symbol. A symbol stands for a size, so it is never negative. */
Dim dim_symbol(Symbols *symbols, const char *name);
/* A new symbol for a size that has no name. It prints as "?". */
Dim dim_fresh(Symbols *symbols);

/* These give DIM_UNKNOWN where they cannot do better, on overflow too. */
Dim dim_add(Symbols *symbols, Dim a, Dim b);
Dim dim_subtract(Symbols *symbols, Dim a, Dim b);
Dim dim_multiply(Symbols *symbols, Dim a, Dim b);
/* a / b where that leaves no remainder, whatever the symbols' values. */
Dim dim_divide_exactly(Symbols *symbols, Dim a, Dim b);
/* a / b, rounded down. */
Dim dim_divide(Symbols *symbols, Dim a, Dim b);
/* The smaller of the two, for a positive limit. */
Dim dim_at_most(Symbols *symbols, Dim dim, int64_t limit);
/* What dim_at_most was given to make `dim`; otherwise `dim` itself. */
Dim dim_unlimited(const Symbols *symbols, Dim dim);
/* Of two Dims that must be equal, the one that says more. */
Dim dim_merge(Dim a, Dim b);
bool dim_never_negative(const Symbols *symbols, Dim dim);

/* Notes that a model input has this size. The second says whether `dim` involves a symbol that was
 * noted twice, so that only the file's word makes the two sizes one. */
void dim_declare(Symbols *symbols, const Dim *size);
bool dim_is_declared_twice(const Symbols *symbols, Dim dim);

void dim_print(Text *text, const Symbols *symbols, Dim dim);
/* Reads what dim_print wrote; any other word becomes a symbol of that name. "?" is unknown. */
Dim dim_parse(Symbols *symbols, const char *string);
