/* The one inference and the one kernel of all element-wise ops. An op gives its formula for each
 * lane; broadcasting, other element types and threads are dealt with here. */
#pragma once

#include <math.h>

#include "src/ops/inference.h"

enum {
    MAX_OPERANDS = 3
};

typedef struct Block {
    int64_t count;
    const void *inputs[MAX_OPERANDS]; /* an absent one repeats the first */
    void *output;
    double parameters[2];
} Block;

typedef void Loop(const Block *block);

/* Defines a Loop. The formula reads the operands as x, y and z, and the parameters as p and q. */
// NOLINTBEGIN(bugprone-macro-parentheses): Type is a type
#define LOOP(name, Type, formula)                                                                  \
    static void name(const Block *block) {                                                         \
        const Type *xs = block->inputs[0], *ys = block->inputs[1], *zs = block->inputs[2];         \
        Type *restrict out = block->output;                                                        \
        __attribute__((unused)) double p = block->parameters[0], q = block->parameters[1];         \
        for (int64_t i = 0, count = block->count; i < count; i++) {                                \
            __attribute__((unused)) Type x = xs[i], y = ys[i], z = zs[i];                          \
            out[i] = (Type)(formula);                                                              \
        }                                                                                          \
    }
// NOLINTEND(bugprone-macro-parentheses)

#define FLOATS(name, formula) LOOP(name##_floats, float, formula)
#define REALS(name, formula) LOOP(name##_reals, double, formula)
#define INTEGERS(name, formula) LOOP(name##_integers, int64_t, formula)
/* Also serves signed integers where the bits come out the same, since it wraps. */
#define NATURALS(name, formula) LOOP(name##_naturals, uint64_t, formula)

typedef struct Elementwise {
    Domain domain;
    Loop *reals;
    Loop *floats;   /* a faster way for f32, if there is one */
    Loop *integers; /* without it, integers are computed as reals */
    Loop *naturals; /* for u64, if `integers` would not do */
    bool gives_boolean;
    const char *parameters[2]; /* the attributes that p and q stand for */
    /* One element, from operands of which some are not numbers. */
    Dim (*symbolic)(Symbols *symbols, const Dim *operands);
} Elementwise;

/* For rows whose detail is an Elementwise. */
bool elementwise_infer(Inference *inference);
bool elementwise_evaluate(Evaluation *evaluation);

/* The shape and symbolic elements of output 0, for an op that checks the types itself. */
bool elementwise_infer_output(Inference *inference, ElementType type);
/* For an op that picks its formula by an attribute. The last input decides the lane. */
bool elementwise_run(Evaluation *evaluation, const Elementwise *formula);

#define BROADCASTING                                                                               \
    { "auto_broadcast", VALUE_STRING, "numpy", "numpy|none|explicit" }
