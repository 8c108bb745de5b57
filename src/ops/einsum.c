/* Einsum. The operands are contracted from left to right, each pair as a stack of matrix products.
 * An index is a letter, or one of the axes that an ellipsis stands for. */
#include <inttypes.h>

#include "src/ops/blas.h"
#include "src/ops/floats.h"
#include "src/ops/matrix.h"
#include "src/ops/operands.h"

/* Indices are numbered in the order of an implicit output: the ellipsis, A to Z, a to z. */
enum {
    LETTERS = 26,
    INDICES = MAX_RANK + 2 * LETTERS,
    MAX_TERMS = 32,
    MAX_GROWTH = 4096 /* of a partial result, over the operands and the output together */
};

typedef uint64_t IndexSet;

#define ELLIPSIS_INDICES (((IndexSet)1 << MAX_RANK) - 1)

typedef struct Subscript {
    int count;
    uint8_t indices[INDICES];
} Subscript;

typedef struct Equation {
    Subscript operands[MAX_TERMS], output;
    Dim sizes[INDICES];
    IndexSet used, repeated;
    size_t largest_partial; /* in evaluation */
} Equation;

static IndexSet index_bit(int index) {
    return (IndexSet)1 << index;
}

static IndexSet subscript_set(const Subscript *subscript) {
    IndexSet set = 0;
    for (int i = 0; i < subscript->count; i++)
        set |= index_bit(subscript->indices[i]);
    return set;
}

static void append_indices(Subscript *subscript, IndexSet set) {
    for (int index = 0; index < INDICES; index++)
        if (set & index_bit(index))
            subscript->indices[subscript->count++] = index;
}

static int letter_index(char letter) {
    if (letter >= 'A' && letter <= 'Z')
        return MAX_RANK + letter - 'A';
    return letter >= 'a' && letter <= 'z' ? MAX_RANK + LETTERS + letter - 'a' : -1;
}

/* Reads up to a comma, an arrow or the end. An ellipsis stands for the last `spare` indices. */
static bool read_subscript(const char **text, int spare, Subscript *subscript, Error *error) {
    *subscript = (Subscript){0};
    for (bool ellipsis = false; **text && **text != ',' && **text != '-'; ++*text) {
        if (!ellipsis && string_starts_with(*text, "...")) {
            append_indices(subscript, ELLIPSIS_INDICES & ~(ELLIPSIS_INDICES >> spare));
            ellipsis = true;
            *text += 2;
        } else if (letter_index(**text) >= 0) {
            subscript->indices[subscript->count++] = letter_index(**text);
        } else if (**text != ' ') {
            return error_set(error, "the equation is malformed at \"%.20s\"", *text);
        }
        if (subscript->count > MAX_RANK)
            return error_set(error, "a term of the equation has more than %d axes", MAX_RANK);
    }
    return true;
}

/* A size of 1 broadcasts. */
static bool merge_size(Dim *size, Dim dim, Error *error) {
    Shape merged;
    if (!shape_broadcast(&SHAPE(*size), &SHAPE(dim), &merged))
        return error_set(error, "one index has the sizes %" PRId64 " and %" PRId64, *size, dim);
    *size = merged.dims[0];
    return true;
}

static bool read_operand(Equation *equation, const char **text, int port, const Shape *shape,
                         Error *error) {
    Subscript *subscript = &equation->operands[port];
    const char *start = *text;
    if (!read_subscript(&start, 0, subscript, error) ||
        !read_subscript(text, MAX(shape->rank - subscript->count, 0), subscript, error))
        return false;
    if (shape->rank != RANK_UNKNOWN && subscript->count != shape->rank)
        return error_set(error, "operand %d has rank %d, but %d axes in the equation", port,
                         shape->rank, subscript->count);
    for (int axis = 0; axis < subscript->count; axis++) {
        int index = subscript->indices[axis];
        Dim dim = shape->rank == RANK_UNKNOWN ? DIM_UNKNOWN : shape->dims[axis];
        if (!merge_size(&equation->sizes[index], dim, error))
            return false;
        equation->repeated |= equation->used & index_bit(index);
        equation->used |= index_bit(index);
    }
    return true;
}

static bool read_output(Equation *equation, const char *text, Error *error) {
    Subscript *output = &equation->output;
    IndexSet ellipsis = equation->used & ELLIPSIS_INDICES;
    if (!*text) {
        append_indices(output, ellipsis | (equation->used & ~equation->repeated));
        return output->count <= MAX_RANK || error_set(error, "the output has too many axes");
    }
    if (!string_starts_with(text, "->"))
        return error_set(error, "the equation does not have one term for each operand");
    text += 2;
    if (!read_subscript(&text, __builtin_popcountll(ellipsis), output, error))
        return false;
    IndexSet set = subscript_set(output);
    if (*text || set & ~equation->used || __builtin_popcountll(set) != output->count)
        return error_set(error, "the equation's output must name distinct indices of the operands");
    return true;
}

static bool read_equation(Equation *equation, const Node *node, const Shape *const *shapes,
                          int count, Error *error) {
    const char *text = node_string(node, "equation", "");
    *equation = (Equation){0};
    for (int index = 0; index < INDICES; index++)
        equation->sizes[index] = 1;
    for (int port = 0; port < count; port++) {
        if (port > 0 && *text++ != ',')
            return error_set(error, "the equation does not have one term for each operand");
        if (!read_operand(equation, &text, port, shapes[port], error))
            return false;
    }
    return read_output(equation, text, error);
}

bool einsum_infer(Inference *inference) {
    int count = inference->input_count;
    if (count < 1 || count > MAX_TERMS)
        return error_set(inference->error, "there are %d operands, not 1 to %d", count, MAX_TERMS);
    const Shape *shapes[MAX_TERMS];
    bool ranked = true;
    for (int port = 0; port < count; port++) {
        shapes[port] = &inference->inputs[port]->shape;
        ranked &= shapes[port]->rank != RANK_UNKNOWN;
    }
    Equation equation;
    if (!operand_merge_types(inference, 0, count) ||
        !read_equation(&equation, inference->node, shapes, count, inference->error))
        return false;
    if (!ranked && strchr(node_string(inference->node, "equation", ""), '.'))
        return true;
    Shape *shape = &inference->outputs[0]->shape;
    for (shape->rank = 0; shape->rank < equation.output.count; shape->rank++)
        shape->dims[shape->rank] = equation.sizes[equation.output.indices[shape->rank]];
    return true;
}

/* Elements, and how far apart they are along each index. */
typedef struct Term {
    const float *data;
    IndexSet indices;
    int64_t strides[INDICES];
} Term;

/* An index that is repeated walks along the diagonal. `dims` is NULL for the equation's sizes. */
static Term make_term(const Equation *equation, const Subscript *subscript, const Dim *dims,
                      const float *data) {
    Term term = {data, subscript_set(subscript)};
    int64_t stride = 1;
    for (int axis = subscript->count - 1; axis >= 0; axis--) {
        int index = subscript->indices[axis];
        Dim size = dims ? dims[axis] : equation->sizes[index];
        term.strides[index] += size == 1 ? 0 : stride;
        stride *= size;
    }
    return term;
}

static double count_elements(const Equation *equation, IndexSet set) {
    double count = 1;
    for (int index = 0; index < INDICES; index++)
        count *= set & index_bit(index) ? equation->sizes[index] : 1;
    return count;
}

/* Adds the elements along the axes from `depth` on into `out`, whose strides may be zero. */
static void add_elements(const Equation *equation, const Subscript *axes, int depth,
                         const Term *from, const float *in, const Term *to, float *out) {
    if (depth == axes->count) {
        *out += *in;
        return;
    }
    int index = axes->indices[depth];
    if (depth == axes->count - 1 && to->strides[index] == 1) {
        floats_add_scaled(out, in, from->strides[index], 1, equation->sizes[index]);
        return;
    }
    for (int64_t i = 0; i < equation->sizes[index]; i++)
        add_elements(equation, axes, depth + 1, from, in + i * from->strides[index], to,
                     out + i * to->strides[index]);
}

/* Writes the term densely in that order, summed over its other indices. */
static void arrange(const Equation *equation, const Term *term, const Subscript *order,
                    float *out) {
    Term dense = make_term(equation, order, NULL, out);
    Subscript axes = *order;
    append_indices(&axes, term->indices & ~dense.indices);
    memset(out, 0, (size_t)count_elements(equation, dense.indices) * sizeof(float));
    add_elements(equation, &axes, 0, term, term->data, &dense, out);
}

static Subscript order_of(IndexSet first, IndexSet second, IndexSet third) {
    Subscript order = {0};
    append_indices(&order, first);
    append_indices(&order, second);
    append_indices(&order, third);
    return order;
}

static float *allocate_term(const Equation *equation, const Subscript *order, Error *error) {
    double count = count_elements(equation, subscript_set(order));
    if (count <= equation->largest_partial)
        return floats_allocate(count, error);
    error_write(error, "a partial result of %.3g elements is too large", count);
    return NULL;
}

/* Replaces `left` by its product with `right` on the `kept` indices, and returns its memory. */
static float *contract(const Equation *equation, Term *left, const Term *right, IndexSet kept,
                       Error *error) {
    IndexSet shared = left->indices & right->indices, batch = shared & kept,
             summed = shared & ~kept;
    IndexSet rows = left->indices & kept & ~shared, columns = right->indices & kept & ~shared;
    Subscript orders[] = {order_of(batch, rows, summed), order_of(batch, summed, columns),
                          order_of(batch, rows, columns)};
    float *a = allocate_term(equation, &orders[0], error);
    float *b = a ? allocate_term(equation, &orders[1], error) : NULL;
    float *out = b ? allocate_term(equation, &orders[2], error) : NULL;
    if (out) {
        arrange(equation, left, &orders[0], a);
        arrange(equation, right, &orders[1], b);
        int64_t m = count_elements(equation, rows), n = count_elements(equation, columns);
        int64_t k = count_elements(equation, summed), count = count_elements(equation, batch);
        for (int64_t i = 0; i < count; i++)
            blas_multiply_parallel(
                &(Product){m, n, k, {a + i * m * k, k}, {b + i * k * n, n}, out + i * m * n, n});
        *left = make_term(equation, &orders[2], NULL, out);
    }
    free(a);
    free(b);
    return out;
}

static Term make_operand(const Equation *equation, const Evaluation *evaluation, int port) {
    const Array *array = &evaluation->inputs[port];
    return make_term(equation, &equation->operands[port], array->shape.dims, array->data);
}

bool einsum_run(Evaluation *evaluation) {
    const Shape *shapes[MAX_TERMS];
    int count = evaluation->input_count;
    for (int port = 0; port < count; port++)
        shapes[port] = &evaluation->inputs[port].shape;
    Equation equation;
    if (!read_equation(&equation, evaluation->node, shapes, count, evaluation->error) ||
        !blas_prepare(evaluation))
        return false;
    size_t elements = array_count(&evaluation->outputs[0]);
    for (int port = 0; port < count; port++)
        elements += array_count(&evaluation->inputs[port]);
    equation.largest_partial = MIN(elements * MAX_GROWTH, INT32_MAX);
    Term left = make_operand(&equation, evaluation, 0);
    float *partial = NULL;
    for (int port = 1; port < count; port++) {
        IndexSet kept = subscript_set(&equation.output);
        for (int later = port + 1; later < count; later++)
            kept |= subscript_set(&equation.operands[later]);
        Term right = make_operand(&equation, evaluation, port);
        float *next = contract(&equation, &left, &right, kept, evaluation->error);
        free(partial);
        partial = next;
        if (!partial)
            return false;
    }
    arrange(&equation, &left, &equation.output, evaluation->outputs[0].data);
    free(partial);
    return true;
}
