/* The left side of a rule, compiled: macros are expanded, names are numbered, and the spellings of
 * sums and products are brought to one form. */
#pragma once

#include "src/graph/model.h"
#include "src/rewrite/expression.h"

enum {
    MAX_VARIABLES = 32,
    MAX_PATTERN_OPERANDS = 8,
    NO_VARIABLE = -1
};

/* Bit n stands for variable n. */
typedef uint32_t VariableSet;

typedef enum PatternKind {
    PATTERN_ANY,     /* x */
    PATTERN_CONST,   /* Const */
    PATTERN_SCALAR,  /* Scalar: a constant of one value, bound as a number */
    PATTERN_LITERAL, /* 0.5 or [0, 1] */
    PATTERN_NODE,
    PATTERN_SUM,     /* Add, Subtract */
    PATTERN_PRODUCT, /* Multiply, Divide, Negative, and Power to 2, 3, -1 or -0.5 */
    PATTERN_CHOICE,
} PatternKind;

typedef struct Pattern Pattern;

/* An operand of a sum or product, which is subtracted or divided by if it is inverse. */
typedef struct Term {
    const Pattern *pattern;
    bool is_inverse;
} Term;

/* keyword=literal, or keyword=name. */
typedef struct AttributePattern {
    const char *name;
    Value value;
    int variable;
} AttributePattern;

struct Pattern {
    PatternKind kind;
    int variable; /* its name or label */
    const char *op;
    int port;
    Value value;                                       /* of a literal */
    const Pattern *operands[MAX_PATTERN_OPERANDS + 1]; /* as written; a choice has its own list */
    const Pattern *const *choices;
    int operand_count, choice_count;
    Term terms[MAX_PATTERN_OPERANDS];
    int term_count;
    const AttributePattern *attributes;
    int attribute_count;
    VariableSet variables; /* all in it, its own included */
};

typedef struct Variables {
    const char *names[MAX_VARIABLES];
    int uses[MAX_VARIABLES]; /* places in the pattern, over all choices */
    int count;
} Variables;

/* let name(parameters) = body */
typedef struct Macro {
    const Expression *head, *body;
    const struct Macro *previous;
} Macro;

/* NULL on failure, with the error in the parser. The pattern lives in the parser's arena. */
const Pattern *pattern_compile(Parser *parser, const Expression *expression, const Macro *macros,
                               OpFamilies families, Variables *variables);

int variables_find(const Variables *variables, const char *name);
static inline bool pattern_is_constant(const Pattern *pattern) {
    return pattern->kind == PATTERN_CONST || pattern->kind == PATTERN_SCALAR ||
           pattern->kind == PATTERN_LITERAL;
}
/* Whether a node of this op can be the last one of a match. */
bool pattern_may_end_in(const Pattern *pattern, const Op *op);
/* The same, in the form that model.h asks for. */
bool pattern_accepts_last_op(const Op *op, const void *pattern);
/* The fewest of its nodes whose op the model does not have now. Above 0, it cannot match. */
int pattern_count_absent_ops(const Pattern *pattern, Model *model);
