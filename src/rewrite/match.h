/* The matcher. A pass asks it for a perfect match, and `why` lets it spend a number of flaws on
 * the way: so an explanation comes from the very search that the pass made. */
#pragma once

#include "src/rewrite/rules.h"

enum {
    MAX_MATCHED_NODES = 40,
    MAX_CHAIN = 10
};

/* A tensor, as some node of the match reads it. */
typedef struct Place {
    Tensor *tensor;
    Node *reader;   /* NULL for the match's result */
    bool is_rooted; /* it stands for the tensor's square root: the base of Power(x, -0.5) */
} Place;

/* What a sum or product of the graph adds or multiplies. */
typedef struct Operand {
    Place place; /* without a tensor, the -1 of a Negative */
    bool is_inverse;
    unsigned branch; /* which input of the chain's last node it came through, as a bit */
} Operand;

typedef enum FlawKind {
    FLAW_ATTRIBUTE_VALUE,
    FLAW_VALUE,
    FLAW_VARIES,
    FLAW_ENLARGES,
    FLAW_GUARD,
    FLAW_SHARED,
    FLAW_NOT_CONSTANT,
    FLAW_INTERPOSED,
    FLAW_OPERAND,
    FLAW_OP,
    FLAW_MISSING,
} FlawKind; /* of two flaws that explain as much, the earlier kind is the likelier */

/* A defect as the matcher notes it. src/rewrite/explain.h puts it into words. */
typedef struct Flaw {
    FlawKind kind;
    const Pattern *pattern;
    Node *culprit, *related;
    Tensor *tensor;
    double expected;         /* FLAW_VALUE */
    const char *expected_op; /* FLAW_OP */
    const AttributePattern *attribute;
    const GuardCall *guard;
    bool is_faint;
} Flaw;

typedef struct MatchedNode {
    Node *node;
    const Pattern *pattern; /* NULL for an interposed one */
} MatchedNode;

typedef struct Binding {
    Value value;
    Node *reader;
} Binding;

typedef struct Match {
    const Rule *rule;
    Node *root;
    VariableSet bound;
    VariableSet doubtful; /* a flaw lies there, so guards on them are not asked */
    int node_count, choice_count, flaw_count, leftover_count;
    PatternKind leftover_kind;
    Binding bindings[MAX_VARIABLES];
    MatchedNode nodes[MAX_MATCHED_NODES];      /* the root first */
    const Pattern *choices[MAX_MATCHED_NODES]; /* the alternatives taken */
    Flaw flaws[MAX_DEFECTS];
    Operand leftovers[MAX_CHAIN]; /* of the last sum or product, to be applied again */
} Match;

/* Finds the best match that ends in `root` and has at most `allowed_flaws`. */
bool match_find(const Rule *rule, Node *root, int allowed_flaws, Match *match);
/* Negative if `a` explains its site better: with fewer flaws, or with more nodes. */
int match_compare(const Match *a, const Match *b);
/* The nodes that have the op that the pattern wants. */
int match_count_fitting(const Match *match);
bool match_has_node(const Match *match, const Node *node);
/* The alternative that it took. */
const Pattern *match_chosen(const Match *match, const Pattern *choice);
bool match_has_same_nodes(const Match *a, const Match *b);
/* VALUE_NONE if the variable is unbound. */
Value match_value(const Match *match, int variable);
/* Asks one guard. `guard` holds the arena, if words are wanted, and takes the refusal. */
bool match_ask_guard(const Match *match, const GuardCall *call, Guard *guard);
