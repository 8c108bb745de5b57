#include "src/graph/dim.h"

#include <ctype.h>

#include "src/base/map.h"

/* Above DIM_UNKNOWN lie the symbols, numbered from 1, and from half the range the polynomials. */
#define FIRST_POLYNOMIAL (DIM_UNKNOWN + DIM_SYMBOL_RANGE / 2)

enum {
    MAX_FACTORS = 4,
    MAX_TERMS = 4,
    LONGEST_DERIVED_NAME = 64
};

typedef struct Term {
    uint32_t factors[MAX_FACTORS]; /* symbols, in falling order, then zeros */
    int64_t coefficient;
} Term;

/* Terms are sorted by their factors, and the unused ones are zeros, so equal means equal bytes. */
typedef struct Polynomial {
    Term terms[MAX_TERMS];
    int64_t count; /* negative if it is unknown, or too large for this form */
} Polynomial;

typedef struct Symbol {
    const char *name; /* NULL if it has none */
    bool may_be_negative;
    const Dim *place; /* where it was last declared */
    bool is_declared_twice;
    Dim unlimited; /* if it stands for min(unlimited, limit) */
    int64_t limit;
} Symbol;

struct Symbols {
    Arena arena;
    LIST(Symbol) symbols;
    LIST(const Polynomial *) polynomials;
    Map by_name, by_terms, by_quotient, by_limit; /* each to a Dim in the arena */
};

static const Polynomial unknown_polynomial = {.count = -1};

Symbols *symbols_create(void) {
    return memory_allocate(1, sizeof(Symbols));
}

void symbols_free(Symbols *symbols) {
    arena_free(&symbols->arena);
    LIST_FREE(&symbols->symbols);
    LIST_FREE(&symbols->polynomials);
    map_free(&symbols->by_name);
    map_free(&symbols->by_terms);
    map_free(&symbols->by_quotient);
    map_free(&symbols->by_limit);
    free(symbols);
}

static Dim add_symbol(Symbols *symbols, Symbol symbol) {
    LIST_PUSH(&symbols->symbols, symbol);
    return DIM_UNKNOWN + (Dim)symbols->symbols.count;
}

static Dim remember(Symbols *symbols, Map *map, const void *key, size_t length, Dim dim) {
    *map_slot_bytes(map, key, length) = arena_copy(&symbols->arena, &dim, sizeof dim);
    return dim;
}

Dim dim_symbol(Symbols *symbols, const char *name) {
    if (!symbols)
        return DIM_UNKNOWN;
    const Dim *known = map_get(&symbols->by_name, name);
    if (known)
        return *known;
    name = arena_string(&symbols->arena, name);
    Dim dim = add_symbol(symbols, (Symbol){name});
    return remember(symbols, &symbols->by_name, name, strlen(name), dim);
}

Dim dim_fresh(Symbols *symbols) {
    return symbols ? add_symbol(symbols, (Symbol){0}) : DIM_UNKNOWN;
}

static Dim number_or_unknown(int64_t number) {
    return dim_is_number(number) ? number : DIM_UNKNOWN;
}

static Polynomial expand(const Symbols *symbols, Dim dim) {
    if (dim_is_number(dim))
        return (Polynomial){{{.coefficient = dim}}, dim != 0};
    if (!symbols || dim == DIM_UNKNOWN)
        return unknown_polynomial;
    if (dim >= FIRST_POLYNOMIAL) {
        size_t index = (size_t)(dim - FIRST_POLYNOMIAL);
        return index < symbols->polynomials.count ? *symbols->polynomials.items[index]
                                                  : unknown_polynomial;
    }
    uint32_t symbol = (uint32_t)(dim - DIM_UNKNOWN);
    return symbol <= symbols->symbols.count ? (Polynomial){{{{symbol}, 1}}, 1} : unknown_polynomial;
}

static Dim intern(Symbols *symbols, const Polynomial *polynomial) {
    const Term *first = &polynomial->terms[0];
    if (polynomial->count <= 0)
        return polynomial->count == 0 ? 0 : DIM_UNKNOWN;
    if (polynomial->count == 1 && !first->factors[0])
        return number_or_unknown(first->coefficient);
    if (polynomial->count == 1 && !first->factors[1] && first->coefficient == 1)
        return DIM_UNKNOWN + first->factors[0];
    if (!symbols)
        return DIM_UNKNOWN;
    const Dim *known = map_get_bytes(&symbols->by_terms, polynomial, sizeof *polynomial);
    if (known)
        return *known;
    const Polynomial *kept = arena_copy(&symbols->arena, polynomial, sizeof *polynomial);
    Dim dim = FIRST_POLYNOMIAL + (Dim)symbols->polynomials.count;
    LIST_PUSH(&symbols->polynomials, kept);
    return remember(symbols, &symbols->by_terms, kept, sizeof *kept, dim);
}

static int compare_factors(const Term *a, const Term *b) {
    for (int i = 0; i < MAX_FACTORS; i++)
        if (a->factors[i] != b->factors[i])
            return a->factors[i] > b->factors[i] ? -1 : 1;
    return 0;
}

static void add_term(Polynomial *sum, const Term *term) {
    if (sum->count < 0 || term->coefficient == 0)
        return;
    Term *at = sum->terms, *end = at + sum->count;
    while (at < end && compare_factors(at, term) < 0)
        at++;
    if (at < end && compare_factors(at, term) == 0) {
        if (__builtin_add_overflow(at->coefficient, term->coefficient, &at->coefficient)) {
            *sum = unknown_polynomial;
        } else if (at->coefficient == 0) {
            memmove(at, at + 1, (size_t)(end - at - 1) * sizeof *at);
            sum->terms[--sum->count] = (Term){0};
        }
    } else if (sum->count == MAX_TERMS) {
        *sum = unknown_polynomial;
    } else {
        memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
        *at = *term;
        sum->count++;
    }
}

static bool multiply_terms(const Term *a, const Term *b, Term *product) {
    int from_a = 0, from_b = 0;
    for (int i = 0; i < MAX_FACTORS; i++)
        product->factors[i] =
            a->factors[from_a] >= b->factors[from_b] ? a->factors[from_a++] : b->factors[from_b++];
    bool has_more = (from_a < MAX_FACTORS && a->factors[from_a]) ||
                    (from_b < MAX_FACTORS && b->factors[from_b]);
    return !has_more &&
           !__builtin_mul_overflow(a->coefficient, b->coefficient, &product->coefficient);
}

static bool divide_terms(const Term *a, const Term *b, Term *quotient) {
    if (a->coefficient == INT64_MIN || a->coefficient % b->coefficient)
        return false;
    *quotient = (Term){.coefficient = a->coefficient / b->coefficient};
    int cancelled = 0, kept = 0;
    for (int i = 0; i < MAX_FACTORS; i++) {
        if (a->factors[i] && a->factors[i] == b->factors[cancelled])
            cancelled++;
        else
            quotient->factors[kept++] = a->factors[i];
    }
    return cancelled == MAX_FACTORS || !b->factors[cancelled];
}

/* sum += polynomial * factor */
static void add_product(Polynomial *sum, const Polynomial *polynomial, const Term *factor) {
    if (polynomial->count < 0)
        *sum = unknown_polynomial;
    for (int i = 0; i < polynomial->count; i++) {
        Term product;
        if (multiply_terms(&polynomial->terms[i], factor, &product))
            add_term(sum, &product);
        else
            *sum = unknown_polynomial;
    }
}

static Dim add_multiple(Symbols *symbols, Dim a, Dim b, int64_t times) {
    Polynomial sum = expand(symbols, a), other = expand(symbols, b);
    add_product(&sum, &other, &(Term){.coefficient = times});
    return intern(symbols, &sum);
}

Dim dim_add(Symbols *symbols, Dim a, Dim b) {
    int64_t sum;
    if (dim_is_number(a) && dim_is_number(b))
        return __builtin_add_overflow(a, b, &sum) ? DIM_UNKNOWN : number_or_unknown(sum);
    return add_multiple(symbols, a, b, 1);
}

Dim dim_subtract(Symbols *symbols, Dim a, Dim b) {
    return add_multiple(symbols, a, b, -1);
}

Dim dim_multiply(Symbols *symbols, Dim a, Dim b) {
    int64_t number;
    if (dim_is_number(a) && dim_is_number(b))
        return __builtin_mul_overflow(a, b, &number) ? DIM_UNKNOWN : number_or_unknown(number);
    if (a == 0 || b == 1)
        return a;
    if (b == 0 || a == 1)
        return b;
    Polynomial left = expand(symbols, a), right = expand(symbols, b), product = {0};
    for (int i = 0; i < right.count; i++)
        add_product(&product, &left, &right.terms[i]);
    return right.count < 0 ? DIM_UNKNOWN : intern(symbols, &product);
}

Dim dim_divide_exactly(Symbols *symbols, Dim a, Dim b) {
    if (b == 1)
        return a;
    Polynomial rest = expand(symbols, a), divisor = expand(symbols, b), quotient = {0};
    for (int turn = 0; turn < MAX_TERMS && rest.count > 0 && divisor.count > 0; turn++) {
        Term term;
        if (!divide_terms(&rest.terms[0], &divisor.terms[0], &term))
            break;
        add_term(&quotient, &term);
        term.coefficient = -term.coefficient;
        add_product(&rest, &divisor, &term);
    }
    return rest.count == 0 && divisor.count > 0 ? intern(symbols, &quotient) : DIM_UNKNOWN;
}

/* The same function of the same pair gets the same symbol, so that two branches still agree. */
static Dim symbol_of_pair(Symbols *symbols, Map *map, Dim a, Dim b, Symbol symbol) {
    const Dim pair[] = {a, b};
    const Dim *known = map_get_bytes(map, pair, sizeof pair);
    if (known)
        return *known;
    symbol.may_be_negative = !dim_never_negative(symbols, a) || !dim_never_negative(symbols, b);
    const void *key = arena_copy(&symbols->arena, pair, sizeof pair);
    return remember(symbols, map, key, sizeof pair, add_symbol(symbols, symbol));
}

Dim dim_at_most(Symbols *symbols, Dim dim, int64_t limit) {
    if (dim_is_number(dim))
        return MIN(dim, limit);
    if (!symbols || dim == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    Text name = {0};
    text_append(&name, "min(");
    dim_print(&name, symbols, dim);
    text_format(&name, ",%lld)", (long long)limit);
    bool is_named = !strchr(text_string(&name), '?') && name.length < LONGEST_DERIVED_NAME;
    Symbol symbol = {is_named ? arena_string(&symbols->arena, text_string(&name)) : NULL,
                     .unlimited = dim, .limit = limit};
    text_free(&name);
    return symbol_of_pair(symbols, &symbols->by_limit, dim, limit, symbol);
}

Dim dim_unlimited(const Symbols *symbols, Dim dim) {
    if (!symbols || dim <= DIM_UNKNOWN || dim > DIM_UNKNOWN + (Dim)symbols->symbols.count)
        return dim;
    const Symbol *symbol = &symbols->symbols.items[dim - DIM_UNKNOWN - 1];
    return symbol->limit ? symbol->unlimited : dim;
}

Dim dim_divide(Symbols *symbols, Dim a, Dim b) {
    if (b == 0 || a == INT64_MIN || a == DIM_UNKNOWN || b == DIM_UNKNOWN)
        return DIM_UNKNOWN;
    if (dim_is_number(a) && dim_is_number(b))
        return number_or_unknown(a / b - (a % b != 0 && (a < 0) != (b < 0)));
    Dim exact = dim_divide_exactly(symbols, a, b);
    return exact != DIM_UNKNOWN || !symbols
               ? exact
               : symbol_of_pair(symbols, &symbols->by_quotient, a, b, (Symbol){0});
}

Dim dim_merge(Dim a, Dim b) {
    return a == DIM_UNKNOWN || (dim_is_number(b) && !dim_is_number(a)) ? b : a;
}

bool dim_never_negative(const Symbols *symbols, Dim dim) {
    Polynomial polynomial = expand(symbols, dim);
    for (int index = 0; index < polynomial.count; index++) {
        const Term *term = &polynomial.terms[index];
        if (term->coefficient < 0)
            return false;
        for (int i = 0; i < MAX_FACTORS && term->factors[i]; i++)
            if (symbols->symbols.items[term->factors[i] - 1].may_be_negative)
                return false;
    }
    return polynomial.count >= 0;
}

void dim_declare(Symbols *symbols, const Dim *size) {
    if (*size <= DIM_UNKNOWN || *size > DIM_UNKNOWN + (Dim)symbols->symbols.count)
        return;
    Symbol *symbol = &symbols->symbols.items[*size - DIM_UNKNOWN - 1];
    symbol->is_declared_twice |= symbol->place && symbol->place != size;
    symbol->place = size;
}

bool dim_is_declared_twice(const Symbols *symbols, Dim dim) {
    Polynomial polynomial = expand(symbols, dim);
    for (int index = 0; index < polynomial.count; index++)
        for (int i = 0; i < MAX_FACTORS && polynomial.terms[index].factors[i]; i++)
            if (symbols->symbols.items[polynomial.terms[index].factors[i] - 1].is_declared_twice)
                return true;
    return false;
}

/* False if a symbol has no name. */
static bool print_term(Text *text, const Symbols *symbols, const Term *term, bool is_first) {
    bool is_bare = term->factors[0] && (term->coefficient == 1 || term->coefficient == -1);
    if (term->coefficient > 0 && !is_first)
        text_append(text, "+");
    if (!is_bare)
        text_append_integer(text, term->coefficient);
    else if (term->coefficient < 0)
        text_append(text, "-");
    for (int i = MAX_FACTORS - 1; i >= 0; i--) {
        if (!term->factors[i])
            continue;
        const char *name = symbols->symbols.items[term->factors[i] - 1].name;
        if (!name)
            return false;
        text_append(text, is_bare ? "" : "*");
        text_append_printable(text, name);
        is_bare = false;
    }
    return true;
}

void dim_print(Text *text, const Symbols *symbols, Dim dim) {
    if (dim_is_number(dim)) {
        text_append_integer(text, dim);
        return;
    }
    Polynomial polynomial = expand(symbols, dim);
    size_t start = text->length;
    bool is_named = polynomial.count > 0;
    for (int i = 0; i < polynomial.count && is_named; i++)
        is_named = print_term(text, symbols, &polynomial.terms[i], i == 0);
    if (!is_named) {
        text_truncate(text, start);
        text_append(text, "?");
    }
}

static Dim parse_factor(Symbols *symbols, const char **at) {
    char word[64] = "";
    size_t length = 0;
    while ((isalnum((unsigned char)**at) || **at == '_') && length + 1 < sizeof word)
        word[length++] = *(*at)++;
    if (length == 0)
        return DIM_UNKNOWN;
    if (strspn(word, "0123456789") < length)
        return dim_symbol(symbols, word);
    return number_or_unknown(strtoll(word, NULL, 10));
}

Dim dim_parse(Symbols *symbols, const char *string) {
    if (!*string || string_equal(string, "?"))
        return DIM_UNKNOWN;
    Dim sum = 0;
    const char *at = string;
    do {
        Dim term = *at == '-' ? -1 : 1;
        at += *at == '-' || *at == '+';
        term = dim_multiply(symbols, term, parse_factor(symbols, &at));
        while (*at == '*') {
            at++;
            term = dim_multiply(symbols, term, parse_factor(symbols, &at));
        }
        sum = dim_add(symbols, sum, term);
    } while (*at == '+' || *at == '-');
    return *at || sum == DIM_UNKNOWN ? dim_symbol(symbols, string) : sum;
}
