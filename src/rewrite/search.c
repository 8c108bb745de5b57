#include <math.h>

#include "src/rewrite/search.h"

/* Far more than a sensible rule takes. It keeps a senseless one from taking for ever. */
enum {
    MAX_STEPS = 20000
};

bool search_spend(Search *search, Flaw flaw) {
    if (!search_may_spend(search))
        return false;
    search->match->flaws[search->match->flaw_count++] = flaw;
    return true;
}

bool search_take_node(Search *search, Node *node, const Pattern *pattern) {
    Match *match = search->match;
    for (int i = 0; i < match->node_count; i++)
        if (match->nodes[i].node == node)
            return !pattern == !match->nodes[i].pattern;
    if (match->node_count == MAX_MATCHED_NODES)
        return false;
    match->nodes[match->node_count++] = (MatchedNode){node, pattern};
    return true;
}

bool search_take_choice(Search *search, const Pattern *choice) {
    Match *match = search->match;
    if (match->choice_count == MAX_MATCHED_NODES)
        return false;
    match->choices[match->choice_count++] = choice;
    return true;
}

static bool values_same(Value a, Value b) {
    bool are_tensors = a.kind == VALUE_TENSOR && b.kind == VALUE_TENSOR;
    return are_tensors ? tensor_same(a.tensor, b.tensor) : value_equal(a, b);
}

/* Both factors of a square come through an extra node before it, and that is one flaw. */
static bool comes_through_extra_node(const Match *match, Value bound, Value value) {
    for (int i = 0; i < match->node_count && value.kind == VALUE_TENSOR; i++)
        if (match->nodes[i].node == value.tensor->producer && !match->nodes[i].pattern)
            return values_same(bound, value_tensor(node_input(match->nodes[i].node, 0)));
    return false;
}

static bool bind(Search *search, const Pattern *pattern, int variable, Value value, Node *reader) {
    Match *match = search->match;
    if (variable == NO_VARIABLE)
        return true;
    if (!(match->bound >> variable & 1)) {
        match->bound |= 1U << variable;
        match->bindings[variable] = (Binding){value, reader};
        return true;
    }
    return values_same(match->bindings[variable].value, value) ||
           (match->flaw_count &&
            comes_through_extra_node(match, match->bindings[variable].value, value)) ||
           (variable == pattern->variable && value.kind == VALUE_TENSOR && reader &&
            search_spend(search, (Flaw){FLAW_OPERAND, pattern, reader,
                                        match->bindings[variable].reader, value.tensor}));
}

bool search_bind(Search *search, const Pattern *pattern, Value value, Node *reader) {
    return bind(search, pattern, pattern->variable, value, reader);
}

bool numbers_agree(double found, double expected, ElementType type) {
    double tolerance = element_is_real(type) ? fmax(element_info(type)->epsilon, 5e-6) : 0;
    return found == expected ||
           (isfinite(expected) && fabs(found - expected) <= tolerance * fabs(expected));
}

bool place_is_number(Place place, double *number) {
    return !place.is_rooted && node_is_const(place.tensor->producer) &&
           constant_is_uniform(place.tensor->constant, number);
}

bool place_enlarges(Place place) {
    const Node *reader = place.reader;
    if (!reader || reader->input_count < 2 || !node_has_trait(reader, OP_ELEMENTWISE))
        return false;
    for (int port = 0; port < reader->input_count; port++) {
        const Tensor *other = node_input(reader, port);
        if (other != place.tensor && shape_absorbs(&other->shape, &place.tensor->shape))
            return false;
    }
    return true;
}

Flaw flaw_of_non_number(const Pattern *pattern, Place place) {
    Node *producer = place.tensor->producer;
    bool is_const = node_is_const(producer);
    return (Flaw){is_const ? FLAW_VARIES : FLAW_NOT_CONSTANT,
                  pattern,
                  place.reader,
                  producer,
                  place.tensor,
                  .is_faint = !is_const && shape_count(&place.tensor->shape) != 1};
}

static bool list_agrees(const Constant *constant, Value list) {
    size_t count = list.kind == VALUE_REALS ? list.reals.count : list.integers.count;
    if (!constant_is_small(constant) || constant->count != count)
        return false;
    for (size_t i = 0; i < count; i++) {
        double item =
            list.kind == VALUE_REALS ? list.reals.items[i] : (double)list.integers.items[i];
        if (!numbers_agree(constant_real(constant, i), item, constant->type))
            return false;
    }
    return true;
}

static bool accept_number(Search *search, const Pattern *pattern, Place place) {
    double number;
    Flaw flaw = {FLAW_VALUE, pattern, place.reader, place.tensor->producer, place.tensor};
    if (!place_is_number(place, &number)) {
        search->match->doubtful |= pattern->variables;
        return search_spend(search, flaw_of_non_number(pattern, place));
    }
    if (pattern->kind == PATTERN_LITERAL) {
        value_as_number(pattern->value, &flaw.expected);
        if (!numbers_agree(number, flaw.expected, place.tensor->type) &&
            !search_spend(search, flaw))
            return false;
    }
    flaw.kind = FLAW_ENLARGES;
    return (!place_enlarges(place) || search_spend(search, flaw)) &&
           search_bind(search, pattern, value_real(number), place.reader);
}

static bool accept_constant(Search *search, const Pattern *pattern, Place place) {
    ValueKind literal = pattern->value.kind;
    bool is_list = literal == VALUE_INTEGERS || literal == VALUE_REALS;
    if (pattern->kind != PATTERN_CONST && !is_list)
        return accept_number(search, pattern, place);
    Node *producer = place.tensor->producer;
    Flaw flaw = {FLAW_NOT_CONSTANT, pattern, place.reader, producer, place.tensor};
    if (node_is_const(producer))
        flaw.kind = FLAW_VALUE;
    bool fits = node_is_const(producer) &&
                (!is_list || list_agrees(place.tensor->constant, pattern->value));
    return (fits || search_spend(search, flaw)) &&
           search_bind(search, pattern, value_tensor(place.tensor), place.reader);
}

static bool accept_attributes(Search *search, const Pattern *pattern, Node *node) {
    for (int i = 0; i < pattern->attribute_count; i++) {
        const AttributePattern *wanted = &pattern->attributes[i];
        const Value *found = node_attribute(node, wanted->name);
        if (!found)
            return false;
        bool fits;
        if (wanted->variable != NO_VARIABLE)
            fits = bind(search, pattern, wanted->variable, *found, node);
        else if (found->kind == VALUE_REAL && wanted->value.kind == VALUE_REAL)
            fits = numbers_agree(found->real, wanted->value.real, node->outputs[0]->type);
        else
            fits = value_equal(*found, wanted->value);
        if (!fits &&
            !search_spend(search, (Flaw){FLAW_ATTRIBUTE_VALUE, pattern, node, .attribute = wanted}))
            return false;
    }
    return true;
}

/* The first `count` operands against the node's inputs, the first two perhaps crosswise. */
static bool solve_inputs(Search *search, const Pattern *pattern, Node *node, int count,
                         bool crosswise, const Goal *next) {
    Goal goals[MAX_PATTERN_OPERANDS];
    for (int i = 0; i < count; i++) {
        Tensor *input = node_input(node, crosswise ? 1 - i : i);
        if (!input)
            return false;
        goals[i] =
            (Goal){pattern->operands[i], {input, node}, NULL, i + 1 < count ? &goals[i + 1] : next};
    }
    return search_solve(search, count ? goals : next);
}

static bool solve_either_way(Search *search, const Pattern *pattern, Node *node, const Goal *next) {
    int count = pattern->operand_count;
    return solve_inputs(search, pattern, node, count, false, next) ||
           (count == 2 && node_has_trait(node, OP_COMMUTATIVE) &&
            solve_inputs(search, pattern, node, count, true, next));
}

/* The one operand that is not a constant, or NULL. */
static const Pattern *only_data_operand(const Pattern *pattern) {
    const Pattern *data = NULL;
    for (int i = 0; i < pattern->operand_count; i++) {
        if (pattern_is_constant(pattern->operands[i]))
            continue;
        if (data)
            return NULL;
        data = pattern->operands[i];
    }
    return data;
}

static bool solve_other_op(Search *search, const Pattern *pattern, Node *node, const Goal *next) {
    bool has_same_arity = node->input_count == pattern->operand_count;
    if (!node->input_count || !pattern->operand_count ||
        (!has_same_arity && only_data_operand(pattern) != pattern->operands[0]) ||
        !search_spend(search, (Flaw){FLAW_OP, pattern, node, .expected_op = pattern->op}))
        return false;
    VariableSet *doubtful = &search->match->doubtful;
    *doubtful |= pattern->variable == NO_VARIABLE ? 0 : 1U << pattern->variable;
    for (int i = 0; i < pattern->attribute_count; i++)
        *doubtful |=
            pattern->attributes[i].variable < 0 ? 0 : 1U << pattern->attributes[i].variable;
    if (has_same_arity)
        return solve_either_way(search, pattern, node, next);
    *doubtful |= pattern->variables & ~pattern->operands[0]->variables;
    return solve_inputs(search, pattern, node, 1, false, next);
}

static bool is_square_root(Node *node) {
    double exponent;
    if (!node_is(node, "Power"))
        return false;
    Place place = {node_input(node, 1), node};
    return place_is_number(place, &exponent) && exponent == 0.5 && !place_enlarges(place);
}

static bool solve_node(Search *search, const Goal *goal) {
    const Pattern *pattern = goal->pattern;
    Place place = goal->place;
    if (place.is_rooted)
        return string_equal(pattern->op, "Sqrt") &&
               search_solve(
                   search,
                   &(Goal){pattern->operands[0], {place.tensor, place.reader}, NULL, goal->next});
    Node *node = place.tensor->producer;
    bool has_op = node_is(node, pattern->op);
    bool is_root = !has_op && string_equal(pattern->op, "Sqrt") && is_square_root(node);
    if ((!has_op && !is_root && !search_may_spend(search)) || place.tensor->port != pattern->port ||
        !search_take_node(search, node, pattern))
        return false;
    if (is_root)
        return solve_inputs(search, pattern, node, 1, false, goal->next);
    if (!has_op)
        return solve_other_op(search, pattern, node, goal->next);
    return node->input_count == pattern->operand_count &&
           accept_attributes(search, pattern, node) &&
           solve_either_way(search, pattern, node, goal->next);
}

static bool solve_choice(Search *search, const Goal *goal) {
    Goal alternative = *goal;
    Mark mark = search_mark(search);
    for (int i = 0; i < goal->pattern->choice_count; i++) {
        alternative.pattern = goal->pattern->choices[i];
        if (search_take_choice(search, alternative.pattern) && search_solve(search, &alternative))
            return true;
        search_undo(search, mark);
    }
    return false;
}

static bool solve_here(Search *search, const Goal *goal) {
    const Pattern *pattern = goal->pattern;
    Place place = goal->place;
    bool takes_roots = pattern->kind == PATTERN_NODE || pattern->kind == PATTERN_CHOICE;
    if (place.is_rooted && (!takes_roots || pattern->variable != NO_VARIABLE))
        return false;
    if (pattern_is_constant(pattern))
        return accept_constant(search, pattern, place) && search_solve(search, goal->next);
    if (!search_bind(search, pattern, value_tensor(place.tensor), place.reader))
        return false;
    switch (pattern->kind) {
    case PATTERN_NODE:
        return solve_node(search, goal);
    case PATTERN_CHOICE:
        return solve_choice(search, goal);
    case PATTERN_ANY:
        return search_solve(search, goal->next);
    default:
        return chain_start(search, goal);
    }
}

bool search_skip_node(Search *search, const Pattern *pattern, Place place, int port,
                      Place *before) {
    Node *extra = place.tensor->producer;
    Tensor *input = node_input(extra, port);
    if (!input || input->constant || place.is_rooted || match_has_node(search->match, extra))
        return false;
    /* A node that mixes in another tensor, or does more than map elements, has a job of its own. */
    bool is_faint = !node_has_trait(extra, OP_ELEMENTWISE | OP_KEEPS_BYTES);
    for (int other = 0; other < extra->input_count && !is_faint; other++)
        is_faint = node_input(extra, other) != input && !node_input(extra, other)->constant;
    *before = (Place){input, extra};
    return search_spend(search, (Flaw){FLAW_INTERPOSED, pattern, extra, place.reader,
                                       .is_faint = is_faint}) &&
           search_take_node(search, extra, NULL);
}

static bool solve_past_extra_node(Search *search, const Goal *goal, Mark mark) {
    Goal skipped = *goal;
    for (int port = 0; port < 2; port++) {
        if (search_skip_node(search, goal->pattern, goal->place, port, &skipped.place) &&
            search_solve(search, &skipped))
            return true;
        search_undo(search, mark);
    }
    return false;
}

static bool solve_without_node(Search *search, const Goal *goal) {
    const Pattern *pattern = goal->pattern, *data = only_data_operand(pattern);
    if (!data || !pattern->op ||
        !search_spend(search, (Flaw){FLAW_MISSING, pattern, goal->place.reader,
                                     goal->place.tensor->producer, goal->place.tensor}))
        return false;
    search->match->doubtful |= pattern->variables & ~data->variables;
    return search_bind(search, pattern, value_tensor(goal->place.tensor), goal->place.reader) &&
           search_solve(search, &(Goal){data, goal->place, NULL, goal->next});
}

/* Where a name stands three times, the place that would bind it may be the odd one out. */
static bool solve_as_odd_one(Search *search, const Goal *goal) {
    int variable = goal->pattern->variable;
    const Match *match = search->match;
    return goal->pattern->kind == PATTERN_ANY && match->rule->variables.uses[variable] > 2 &&
           !(match->bound >> variable & 1) && !goal->place.is_rooted &&
           search_spend(search, (Flaw){FLAW_OPERAND, goal->pattern, goal->place.reader, NULL,
                                       goal->place.tensor}) &&
           search_solve(search, goal->next);
}

static bool solve_with_flaw(Search *search, const Goal *goal, Mark mark) {
    const Pattern *pattern = goal->pattern;
    bool is_lone_name = pattern->kind == PATTERN_ANY &&
                        (pattern->variable == NO_VARIABLE ||
                         search->match->rule->variables.uses[pattern->variable] < 2);
    bool is_plain_choice = pattern->kind == PATTERN_CHOICE && pattern->variable == NO_VARIABLE;
    if (!goal->place.reader || is_lone_name || is_plain_choice || pattern_is_constant(pattern))
        return false;
    return solve_past_extra_node(search, goal, mark) || solve_without_node(search, goal) ||
           search_undo(search, mark) || solve_as_odd_one(search, goal) || search_undo(search, mark);
}

static bool accept_guards(Search *search) {
    for (const GuardCall *call = search->match->rule->guards; call; call = call->next) {
        Guard guard = {0};
        if (!match_ask_guard(search->match, call, &guard) &&
            !search_spend(search, (Flaw){FLAW_GUARD, NULL, guard.defect.culprit, .guard = call,
                                         .is_faint = guard.is_faint}))
            return false;
    }
    return true;
}

static Node *find_outside_reader(const Match *match, const Node *node) {
    for (int port = node == match->root; port < node->output_count; port++) {
        FOR_EACH_READER (reader, node->outputs[port]) {
            bool reads_shape = node != match->root && node_is(reader->node, "ShapeOf");
            if (!reads_shape && !match_has_node(match, reader->node))
                return reader->node;
        }
    }
    return NULL;
}

bool search_accept_readers(Search *search, Node *node, const Pattern *pattern) {
    const Match *match = search->match;
    bool is_free = node == match->root ? !match->rule->rewrite : match->rule->keeps_shared;
    for (int i = 0; i < match->flaw_count; i++)
        is_free |= match->flaws[i].kind == FLAW_SHARED && match->flaws[i].culprit == node;
    Node *reader = is_free ? NULL : find_outside_reader(match, node);
    return !reader || search_spend(search, (Flaw){FLAW_SHARED, pattern, node, reader});
}

static bool accept_readers(Search *search) {
    for (int i = 0; i < search->match->node_count; i++) {
        MatchedNode inner = search->match->nodes[i];
        if (inner.pattern && !search_accept_readers(search, inner.node, inner.pattern))
            return false;
    }
    return true;
}

static bool finish(Search *search) {
    if (!accept_readers(search) || !accept_guards(search))
        return false;
    if (!search->best)
        return true;
    if (!search->has_best || match_compare(search->match, search->best) < 0)
        *search->best = *search->match;
    search->has_best = true;
    search->allowed_flaws = search->best->flaw_count;
    return search->best->flaw_count == 0;
}

bool search_solve(Search *search, const Goal *goal) {
    if (search->steps_left-- <= 0)
        return false;
    Mark mark = search_mark(search);
    if (!goal)
        return finish(search) || search_undo(search, mark);
    if (goal->chain)
        return chain_continue(search, goal->chain, goal->next) || search_undo(search, mark);
    return solve_here(search, goal) || search_undo(search, mark) ||
           (search_may_spend(search) && solve_with_flaw(search, goal, mark));
}

bool match_find(const Rule *rule, Node *root, int allowed_flaws, Match *match) {
    if (!root->output_count || !root->input_count)
        return false;
    Match working;
    Search search = {allowed_flaws ? &working : match, allowed_flaws ? match : NULL, false,
                     MIN(allowed_flaws, MAX_DEFECTS), MAX_STEPS * (1 + allowed_flaws)};
    search.match->rule = rule;
    search.match->root = root;
    search_undo(&search, (Mark){0});
    return search_solve(&search, &(Goal){rule->pattern, {root->outputs[0]}}) || search.has_best;
}

bool pattern_matches(const Rule *pattern, Node *node) {
    Match match;
    return match_find(pattern, node, 0, &match);
}
