#include "ui/learn/wildcard.h"

static VariableSet only(int variable) {
    return variable == NO_VARIABLE ? 0 : (VariableSet)1 << variable;
}

static VariableSet list_mentions(const Rule *rule, const Expression *expression) {
    VariableSet mentions = expression->kind == EXPRESSION_NAME
                               ? only(variables_find(&rule->variables, expression->name))
                               : 0;
    for (int i = 0; i < expression->operand_count; i++)
        mentions |= list_mentions(rule, expression->operands[i]);
    return mentions;
}

/* A rewrite that uses a labelled node uses all that is under it. A guard on one does not. */
static VariableSet add_inner(const Pattern *pattern, VariableSet used) {
    if (only(pattern->variable) & used)
        return used | pattern->variables;
    for (int i = 0; i < pattern->operand_count; i++)
        used = add_inner(pattern->operands[i], used);
    return used;
}

static const Pattern *find_ignored(const Pattern *pattern, VariableSet used, VariableSet guarded) {
    if (only(pattern->variable) & used)
        return NULL;
    if (pattern->kind == PATTERN_ANY || pattern->kind == PATTERN_CONST ||
        pattern->kind == PATTERN_SCALAR)
        return only(pattern->variable) & guarded ? NULL : pattern;
    const Pattern *ignored = NULL;
    for (int i = 0; !ignored && i < pattern->operand_count; i++)
        ignored = find_ignored(pattern->operands[i], used, guarded);
    for (int i = 0; !ignored && i < pattern->choice_count; i++)
        ignored = find_ignored(pattern->choices[i], used, guarded);
    return ignored;
}

const Pattern *wildcard_find_ignored(const Rule *rule) {
    VariableSet guarded = 0;
    for (const GuardCall *guard = rule->guards; guard; guard = guard->next)
        for (int i = 0; i < guard->argument_count; i++)
            guarded |= only(guard->variables[i]);
    return find_ignored(rule->pattern, add_inner(rule->pattern, list_mentions(rule, rule->rewrite)),
                        guarded);
}

const char *wildcard_name(const Rule *rule, const Pattern *wildcard) {
    if (wildcard->variable != NO_VARIABLE)
        return rule->variables.names[wildcard->variable];
    return wildcard->kind == PATTERN_ANY     ? "_"
           : wildcard->kind == PATTERN_CONST ? "Const"
                                             : "Scalar";
}
