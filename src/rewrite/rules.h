/* The rule language. docs/rules.md describes it.
 *
 *     pass my-fusion after gelu-fusion
 *     let root(x) = Sqrt(x) | Power(x, 0.5)
 *     rule name
 *       match   Divide(x, root(sum:ReduceSum(Power(x, 2), axes:Const)))
 *       where   keeps_dims(sum)
 *       rewrite NormalizeL2(x, axes, eps=0, eps_mode="max")
 */
#pragma once

#include "src/rewrite/functions.h"
#include "src/rewrite/pattern.h"

typedef struct GuardCall {
    const RuleFunction *function;
    Value literals[MAX_ARGUMENTS];
    int variables[MAX_ARGUMENTS]; /* NO_VARIABLE where the argument is a literal */
    int argument_count;
    const struct GuardCall *next;
} GuardCall;

/* The functions that rules may call: lists that each end with a zeroed row. */
typedef struct Vocabulary {
    OpFamilies families;
    LIST(const RuleFunction *) functions;
} Vocabulary;

typedef struct Rule {
    const char *name;
    const Pattern *pattern;
    Variables variables;
    const GuardCall *guards;
    const Expression *rewrite;
    const char *left_because; /* in place of a rewrite: why such a site is no miss */
    bool keeps_shared;        /* it fires although inner nodes have other readers */
    unsigned quiet_kinds;     /* bit n: misses of MissKind n are listed only on request */
    const Vocabulary *vocabulary;
    const struct Rule *next;
} Rule;

typedef struct RuleSet {
    const char *name;           /* from its `pass` line; NULL without one */
    const char *before, *after; /* the pass that this line places it next to */
    const char *text;           /* from after that line */
    const char *place;          /* of that line, in the source */
    const Rule *rules;
} RuleSet;

/* Reads one pass: up to the next `pass` line, or the end. It lives in the parser's arena. */
const RuleSet *rules_parse(Parser *parser, const Vocabulary *vocabulary);
const RuleFunction *vocabulary_find(const Vocabulary *vocabulary, const char *name);

/* A lone pattern, for searching. NULL on failure. */
const Rule *pattern_parse(Arena *arena, OpFamilies families, const char *source, Error *error);
/* Whether a match ends in this node, whoever else reads the inner ones. */
bool pattern_matches(const Rule *pattern, Node *node);
