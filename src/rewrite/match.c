/* What can be asked of a match. The search for one is in search.c. */
#include "src/rewrite/match.h"

bool match_has_node(const Match *match, const Node *node) {
    for (int i = 0; i < match->node_count; i++)
        if (match->nodes[i].node == node)
            return true;
    return false;
}

bool match_has_same_nodes(const Match *a, const Match *b) {
    for (int i = 0; i < a->node_count; i++)
        if (!match_has_node(b, a->nodes[i].node))
            return false;
    for (int i = 0; i < a->rule->variables.count; i++)
        if (a->rule != b->rule || !value_equal(match_value(a, i), match_value(b, i)))
            return false;
    return a->node_count == b->node_count;
}

Value match_value(const Match *match, int variable) {
    return match->bound >> variable & 1 ? match->bindings[variable].value : BUILD_NONE;
}

int match_count_fitting(const Match *match) {
    int count = 0;
    for (int i = 0; i < match->node_count; i++)
        count += match->nodes[i].pattern != NULL;
    for (int i = 0; i < match->flaw_count; i++)
        count -= match->flaws[i].kind == FLAW_OP;
    return count;
}

static int unlikelihood(const Match *match) {
    int sum = match->leftover_count;
    for (int i = 0; i < match->flaw_count; i++)
        sum +=
            MAX_CHAIN * ((int)match->flaws[i].kind + 2 * FLAW_MISSING * match->flaws[i].is_faint);
    return sum;
}

const Pattern *match_chosen(const Match *match, const Pattern *choice) {
    for (int i = 0; i < choice->choice_count; i++)
        for (int j = 0; j < match->choice_count; j++)
            if (choice->choices[i] == match->choices[j])
                return choice->choices[i];
    return choice->choices[0];
}

static int count_written_nodes(const Match *match, const Pattern *pattern) {
    if (pattern->kind == PATTERN_CHOICE)
        return count_written_nodes(match, match_chosen(match, pattern));
    bool is_chain = pattern->kind == PATTERN_SUM || pattern->kind == PATTERN_PRODUCT;
    int count = is_chain ? MAX(pattern->operand_count - 1, 1) : pattern->op != NULL;
    for (int i = 0; i < pattern->operand_count; i++)
        count += count_written_nodes(match, pattern->operands[i]);
    return count;
}

/* A match that reaches into a product before it has more nodes, and explains no more. */
static int count_explained(const Match *match) {
    int written = count_written_nodes(match, match->rule->pattern);
    for (int i = 0; i < match->flaw_count; i++)
        written -= match->flaws[i].kind == FLAW_OP || match->flaws[i].kind == FLAW_MISSING;
    return MIN(match_count_fitting(match), written);
}

int match_compare(const Match *a, const Match *b) {
    if (a->flaw_count != b->flaw_count)
        return a->flaw_count - b->flaw_count;
    int more = count_explained(b) - count_explained(a);
    int fewer = match_count_fitting(a) - match_count_fitting(b);
    return more ? more : fewer ? fewer : unlikelihood(a) - unlikelihood(b);
}

/* The node that reads the guard's first constant, or else its last tensor. */
static Node *reader_of_arguments(const Match *match, const GuardCall *call) {
    Node *reader = match->root;
    for (int i = 0; i < call->argument_count; i++) {
        int variable = call->variables[i];
        Value value = variable == NO_VARIABLE ? BUILD_NONE : match_value(match, variable);
        if (value.kind == VALUE_NONE || !match->bindings[variable].reader)
            continue;
        reader = match->bindings[variable].reader;
        if (value.kind != VALUE_TENSOR || value.tensor->constant)
            break;
    }
    return reader;
}

bool match_ask_guard(const Match *match, const GuardCall *call, Guard *guard) {
    Value arguments[MAX_ARGUMENTS];
    for (int i = 0; i < call->argument_count; i++) {
        int variable = call->variables[i];
        if (variable != NO_VARIABLE && match->doubtful >> variable & 1)
            return true;
        arguments[i] = variable == NO_VARIABLE ? call->literals[i] : match_value(match, variable);
    }
    guard->model = match->root->graph->model;
    guard->defect = (Defect){MISS_ATTRIBUTE};
    guard->arguments = arguments;
    bool holds = function_fit_arguments(call->function, arguments, call->argument_count)
                     ? call->function->guard(guard)
                     : guard_refuse(guard, NULL, "values of other kinds",
                                    guard_text(guard, "%s(%s)", call->function->name,
                                               call->function->parameters),
                                    "correct the rule");
    guard->arguments = NULL;
    if (!holds && !guard->defect.culprit)
        guard->defect.culprit = reader_of_arguments(match, call);
    return holds;
}
