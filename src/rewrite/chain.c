/* Matches sums and products whatever their order and grouping. A chain holds the pattern's terms
 * and the graph's operands that are not yet paired. An operand that is itself a sum or product is
 * opened only when a term is looked for inside it, so that a name can bind an inner node. Numbers
 * are compared last and together: x / 2 and x * 0.5 are one product. */
#include "src/rewrite/search.h"

struct Chain {
    const Pattern *pattern;
    bool is_outermost; /* it may have operands left over */
    unsigned branches_needed, branches_used;
    int term_count, operand_count;
    const Pattern *literal; /* the last of the pattern's numbers */
    double wanted;          /* all of them together */
    Term scalar;
    Term terms[MAX_CHAIN];
    Operand operands[MAX_CHAIN];
};

/* One term, on its way to an operand. */
typedef struct Pairing {
    Term term;
    const Goal *next;
} Pairing;

static bool is_product(const Chain *chain) {
    return chain->pattern->kind == PATTERN_PRODUCT;
}

static double combine(const Chain *chain, double total, double number, bool is_inverse) {
    if (is_product(chain))
        return is_inverse ? total / number : total * number;
    return is_inverse ? total - number : total + number;
}

static double neutral(const Chain *chain) {
    return is_product(chain);
}

static Operand take_operand(Chain *chain, int index) {
    Operand operand = chain->operands[index];
    chain->operand_count--;
    memmove(&chain->operands[index], &chain->operands[index + 1],
            (size_t)(chain->operand_count - index) * sizeof operand);
    return operand;
}

static Term take_term(Chain *chain, int index) {
    Term term = chain->terms[index];
    chain->term_count--;
    memmove(&chain->terms[index], &chain->terms[index + 1],
            (size_t)(chain->term_count - index) * sizeof term);
    return term;
}

/* How a node reads as operands of a chain. */
typedef struct Opening {
    int count;
    struct {
        int port; /* negative for the number -1 */
        bool is_inverse, is_rooted;
    } parts[3];
} Opening;

static const double exponents[] = {2, -0.5, -1, 3};
static const Opening powers[] = {
    {2, {{0}, {0}}}, {1, {{0, true, true}}}, {1, {{0, true}}}, {3, {{0}, {0}, {0}}}};
static const Opening direct = {2, {{0}, {1}}}, inverted = {2, {{0}, {1, true}}};
static const Opening negated_factor = {2, {{0}, {-1}}}, negated_term = {1, {{0, true}}};

static const Opening *opening_of_exponent(double exponent) {
    for (size_t i = 0; i < COUNT_OF(exponents); i++)
        if (exponents[i] == exponent)
            return &powers[i];
    return NULL;
}

static const Opening *opening_of_power(Node *node) {
    double exponent;
    Place place = {node_input(node, 1), node};
    return place_is_number(place, &exponent) && !place_enlarges(place)
               ? opening_of_exponent(exponent)
               : NULL;
}

/* Integer division rounds, so it is no inverse of multiplication. */
static const Opening *opening_of(const Chain *chain, Node *node) {
    if (node_is(node, is_product(chain) ? "Multiply" : "Add"))
        return &direct;
    if (node_is(node, "Negative"))
        return is_product(chain) ? &negated_factor : &negated_term;
    if (!is_product(chain))
        return node_is(node, "Subtract") ? &inverted : NULL;
    if (node_is(node, "Divide"))
        return element_is_real(node->outputs[0]->type) ? &inverted : NULL;
    return node_is(node, "Power") && element_is_real(node->outputs[0]->type)
               ? opening_of_power(node)
               : NULL;
}

static bool pair_from(Search *search, const Chain *chain, const Pairing *pairing, int first);

/* Replaces the operand by its parts, and looks for the term among those. With no term, it is the
 * chain's last node that is being opened, and the work starts. */
static bool open_as(Search *search, const Chain *chain, const Pairing *pairing, int index,
                    const Opening *opening) {
    Node *node = chain->operands[index].place.tensor->producer;
    if (chain->operand_count - 1 + opening->count > MAX_CHAIN ||
        !search_take_node(search, node, chain->pattern))
        return false;
    /* Asked now, since a model's residual sums would otherwise all open into one another. */
    if (pairing->term.pattern && !search_accept_readers(search, node, chain->pattern))
        return false;
    Chain opened = *chain;
    Operand whole = take_operand(&opened, index);
    int first = opened.operand_count;
    for (int i = 0; i < opening->count; i++) {
        int port = opening->parts[i].port;
        Place place = {port < 0 ? NULL : node_input(node, port), node, opening->parts[i].is_rooted};
        unsigned branch = pairing->term.pattern ? whole.branch : 1U << i;
        opened.operands[opened.operand_count++] =
            (Operand){place, whole.is_inverse != opening->parts[i].is_inverse, branch};
        opened.branches_needed |= branch;
    }
    return pairing->term.pattern ? pair_from(search, &opened, pairing, first)
                                 : chain_continue(search, &opened, pairing->next);
}

static bool open_power_with_flaw(Search *search, const Chain *chain, const Pairing *pairing,
                                 int index, const Opening *proper) {
    Node *node = chain->operands[index].place.tensor->producer;
    Place place = {node_input(node, 1), node};
    double exponent;
    bool is_number = place_is_number(place, &exponent);
    Flaw flaw = flaw_of_non_number(chain->pattern, place);
    Mark mark = search_mark(search);
    for (size_t i = 0; i < COUNT_OF(exponents); i++) {
        if (is_number)
            flaw.kind = exponent == exponents[i] ? FLAW_ENLARGES : FLAW_VALUE;
        flaw.expected = exponents[i];
        if (&powers[i] != proper && search_spend(search, flaw) &&
            open_as(search, chain, pairing, index, &powers[i]))
            return true;
        search_undo(search, mark);
    }
    return false;
}

/* Where the pattern has a Negative or a Power, the model has another function of one tensor. */
static bool open_other_function(Search *search, const Chain *chain, const Pairing *pairing,
                                int index) {
    const Pattern *pattern = chain->pattern;
    const Opening *opening = string_equal(pattern->op, "Negative") ? &negated_factor : NULL;
    double exponent;
    if (string_equal(pattern->op, "Power") &&
        value_as_number(pattern->operands[1]->value, &exponent))
        opening = opening_of_exponent(exponent);
    Mark mark = search_mark(search);
    Node *node = chain->operands[index].place.tensor->producer;
    return (opening &&
            search_spend(search, (Flaw){FLAW_OP, pattern, node, .expected_op = pattern->op}) &&
            open_as(search, chain, pairing, index, opening)) ||
           search_undo(search, mark);
}

static bool open_with_flaw(Search *search, const Chain *chain, const Pairing *pairing, int index,
                           const Opening *proper) {
    Node *node = chain->operands[index].place.tensor->producer;
    if (!node_has_trait(node, OP_ELEMENTWISE) || !element_is_real(node->outputs[0]->type))
        return false;
    if (node->input_count != 2)
        return node->input_count == 1 && !proper && !pairing->term.pattern &&
               open_other_function(search, chain, pairing, index);
    if (is_product(chain) && node_is(node, "Power"))
        return open_power_with_flaw(search, chain, pairing, index, proper);
    const Opening *const openings[] = {&direct, &inverted};
    static const char *const ops[2][2] = {{"Add", "Subtract"}, {"Multiply", "Divide"}};
    Mark mark = search_mark(search);
    for (size_t i = 0; i < COUNT_OF(openings); i++) {
        Flaw flaw = {FLAW_OP, chain->pattern, node, .expected_op = ops[is_product(chain)][i]};
        if (openings[i] != proper && search_spend(search, flaw) &&
            open_as(search, chain, pairing, index, openings[i]))
            return true;
        search_undo(search, mark);
    }
    return false;
}

static bool open_operand(Search *search, const Chain *chain, const Pairing *pairing, int index) {
    Place place = chain->operands[index].place;
    if (!place.tensor || place.is_rooted || search->steps_left-- <= 0)
        return false;
    const Opening *opening = opening_of(chain, place.tensor->producer);
    Mark mark = search_mark(search);
    return (opening && open_as(search, chain, pairing, index, opening)) ||
           search_undo(search, mark) ||
           (search_may_spend(search) && open_with_flaw(search, chain, pairing, index, opening));
}

/* An extra node may hide a part of the chain. */
static bool open_past_extra_node(Search *search, const Chain *chain, const Pairing *pairing,
                                 int index) {
    Place place = chain->operands[index].place, before;
    if (!place.tensor || opening_of(chain, place.tensor->producer))
        return false;
    Mark mark = search_mark(search);
    if (!search_skip_node(search, chain->pattern, place, 0, &before))
        return search_undo(search, mark);
    Chain skipped = *chain;
    skipped.operands[index].place = before;
    return open_operand(search, &skipped, pairing, index) || search_undo(search, mark);
}

/* Saves copying the chain for a pairing that must fail. */
static bool may_pair(const Search *search, Term term, Operand operand) {
    if (!operand.place.tensor || operand.is_inverse != term.is_inverse)
        return false;
    const Node *producer = operand.place.tensor->producer;
    if (search_may_spend(search) || operand.place.is_rooted)
        return true;
    if (pattern_is_constant(term.pattern))
        return node_is_const(producer);
    return term.pattern->kind == PATTERN_ANY || pattern_may_end_in(term.pattern, producer->op) ||
           term.pattern->kind == PATTERN_CHOICE;
}

static bool pair_with(Search *search, const Chain *chain, const Pairing *pairing, int index) {
    if (!may_pair(search, pairing->term, chain->operands[index]))
        return false;
    Chain rest = *chain;
    Operand operand = take_operand(&rest, index);
    rest.branches_used |= operand.branch;
    Goal after = {.chain = &rest, .next = pairing->next};
    return search_solve(search, &(Goal){pairing->term.pattern, operand.place, NULL, &after});
}

static bool pair_from(Search *search, const Chain *chain, const Pairing *pairing, int first) {
    for (int i = first; i < chain->operand_count; i++)
        if (pair_with(search, chain, pairing, i) || open_operand(search, chain, pairing, i) ||
            (search_may_spend(search) && open_past_extra_node(search, chain, pairing, i)))
            return true;
    return false;
}

static bool operand_is_number(Operand operand, double *number) {
    *number = -1;
    return !operand.place.tensor || place_is_number(operand.place, number);
}

/* Ends the chain, with the operands in `used` accounted for. */
static bool close_chain(Search *search, const Chain *chain, unsigned used, const Goal *next) {
    Match *match = search->match;
    unsigned branches = chain->branches_used;
    for (int i = 0; i < chain->operand_count; i++) {
        Operand operand = chain->operands[i];
        double number;
        bool is_number = operand_is_number(operand, &number);
        bool is_idle = is_number && number == neutral(chain) && !place_enlarges(operand.place);
        if (used >> i & 1 || is_idle) {
            branches |= operand.branch;
        } else if (chain->is_outermost) {
            match->leftover_kind = chain->pattern->kind;
            match->leftovers[match->leftover_count++] = operand;
        } else {
            bool is_faint = !is_number && !operand.place.tensor->constant;
            if (!search_spend(search, (Flaw){FLAW_INTERPOSED, chain->pattern, operand.place.reader,
                                             .is_faint = is_faint}))
                return false;
        }
    }
    /* If the last node adds nothing but a leftover, the match ends in an earlier one. */
    return (!chain->is_outermost || branches == chain->branches_needed) &&
           search_solve(search, next);
}

/* The operands in a set that are numbers, taken together. */
typedef struct Numbers {
    unsigned set;
    double total;
    ElementType type;
    int last; /* the last of them that is a Const, or -1 */
} Numbers;

static Numbers gather_numbers(const Chain *chain, unsigned among) {
    Numbers numbers = {.total = neutral(chain), .type = TYPE_F64, .last = -1};
    for (int i = 0; i < chain->operand_count; i++) {
        Operand operand = chain->operands[i];
        double number;
        if (!(among >> i & 1) || !operand_is_number(operand, &number))
            continue;
        numbers.set |= 1U << i;
        numbers.total = combine(chain, numbers.total, number, operand.is_inverse);
        numbers.type = operand.place.tensor ? operand.place.tensor->type : numbers.type;
        numbers.last = operand.place.tensor ? i : numbers.last;
    }
    return numbers;
}

static Flaw flaw_at(const Chain *chain, FlawKind kind, int index) {
    Place place = chain->operands[index].place;
    return (Flaw){kind, chain->scalar.pattern ? chain->scalar.pattern : chain->literal,
                  place.reader, place.tensor->producer, place.tensor};
}

static bool close_with(Search *search, const Chain *chain, unsigned set, const Goal *next) {
    Mark mark = search_mark(search);
    for (int i = 0; i < chain->operand_count; i++)
        if (set >> i & 1 && chain->operands[i].place.tensor &&
            place_enlarges(chain->operands[i].place) &&
            !search_spend(search, flaw_at(chain, FLAW_ENLARGES, i)))
            return search_undo(search, mark);
    return close_chain(search, chain, set, next) || search_undo(search, mark);
}

/* No number is there: an operand that is something else may have been meant as one. */
static bool close_without_number(Search *search, const Chain *chain, const Goal *next) {
    const Pattern *pattern = chain->scalar.pattern ? chain->scalar.pattern : chain->literal;
    Mark mark = search_mark(search);
    for (int i = 0; i < chain->operand_count; i++) {
        Place place = chain->operands[i].place;
        search->match->doubtful |= pattern->variables;
        if (place.tensor && !place.is_rooted &&
            search_spend(search, flaw_of_non_number(pattern, place)) &&
            close_chain(search, chain, 1U << i, next))
            return true;
        search_undo(search, mark);
    }
    Node *last = chain->operand_count ? NULL : search->match->root;
    for (int i = search->match->node_count - 1; i >= 0 && last; i--)
        last =
            search->match->nodes[i].pattern == chain->pattern ? search->match->nodes[i].node : last;
    return last && !chain->scalar.pattern && chain->pattern->term_count > 2 &&
           search_spend(search, (Flaw){FLAW_MISSING, pattern, last}) &&
           close_chain(search, chain, 0, next);
}

static bool close_with_scalar(Search *search, const Chain *chain, Numbers all, const Goal *next) {
    double rest = combine(chain, all.total, chain->wanted, true);
    double value = combine(chain, neutral(chain), rest, chain->scalar.is_inverse);
    Node *reader = chain->operands[__builtin_ctz(all.set)].place.reader;
    return search_bind(search, chain->scalar.pattern, value_real(value), reader) &&
           close_with(search, chain, all.set, next);
}

/* Blames one constant, and says what it would have to be, given the others. */
static bool close_with_wrong_number(Search *search, const Chain *chain, Numbers all,
                                    const Goal *next) {
    if (all.last < 0)
        return false;
    Numbers others = gather_numbers(chain, all.set & ~(1U << all.last));
    Flaw flaw = flaw_at(chain, FLAW_VALUE, all.last);
    flaw.expected =
        combine(chain, neutral(chain), combine(chain, chain->wanted, others.total, true),
                chain->operands[all.last].is_inverse);
    return search_spend(search, flaw) && close_with(search, chain, all.set, next);
}

static bool settle_numbers(Search *search, const Chain *chain, const Goal *next) {
    if (!chain->literal && !chain->scalar.pattern)
        return close_chain(search, chain, 0, next);
    Numbers all = gather_numbers(chain, ~0U);
    if (!all.set)
        return search_may_spend(search) && close_without_number(search, chain, next);
    if (chain->scalar.pattern)
        return close_with_scalar(search, chain, all, next);
    if (numbers_agree(all.total, chain->wanted, all.type))
        return close_with(search, chain, all.set, next);
    for (int i = 0; i < chain->operand_count; i++) {
        Numbers one = gather_numbers(chain, 1U << i);
        if (one.set && numbers_agree(one.total, chain->wanted, one.type))
            return close_with(search, chain, one.set, next);
    }
    return search_may_spend(search) && close_with_wrong_number(search, chain, all, next);
}

static bool add_terms(Chain *chain, const Pattern *pattern, bool is_inverse);

static bool add_term(Chain *chain, Term term) {
    const Pattern *pattern = term.pattern;
    double number;
    bool is_unnamed = pattern->variable == NO_VARIABLE;
    if (is_unnamed && pattern->kind == chain->pattern->kind)
        return add_terms(chain, pattern, term.is_inverse);
    if (is_unnamed && value_as_number(pattern->value, &number)) {
        chain->wanted = combine(chain, chain->wanted, number, term.is_inverse);
        chain->literal = pattern;
    } else if (pattern->kind == PATTERN_SCALAR && !chain->scalar.pattern) {
        chain->scalar = term;
    } else if (chain->term_count < MAX_CHAIN) {
        chain->terms[chain->term_count++] = term;
    } else {
        return false;
    }
    return true;
}

static bool add_terms(Chain *chain, const Pattern *pattern, bool is_inverse) {
    for (int i = 0; i < pattern->term_count; i++)
        if (!add_term(chain, (Term){pattern->terms[i].pattern,
                                    pattern->terms[i].is_inverse != is_inverse}))
            return false;
    return true;
}

/* Terms that can fail go first, and names that would bind anything last. */
static int urgency(const Search *search, const Pattern *pattern) {
    if (pattern->kind == PATTERN_CHOICE)
        return pattern->variable == NO_VARIABLE ? 5 : 2;
    if (pattern->op)
        return pattern->kind == PATTERN_NODE ? 4 : 2;
    if (pattern->kind != PATTERN_ANY)
        return 3;
    return (pattern->variables & search->match->bound) != 0;
}

/* An alternative may be a chain of the same kind, whose terms then join this one's. */
static bool choose(Search *search, const Chain *chain, Term choice, const Goal *next) {
    Mark mark = search_mark(search);
    for (int i = 0; i < choice.pattern->choice_count; i++) {
        const Pattern *alternative = choice.pattern->choices[i];
        Chain chosen = *chain;
        if (search_take_choice(search, alternative) &&
            add_term(&chosen, (Term){alternative, choice.is_inverse}) &&
            chain_continue(search, &chosen, next))
            return true;
        search_undo(search, mark);
    }
    return false;
}

bool chain_continue(Search *search, const Chain *chain, const Goal *next) {
    if (search->steps_left-- <= 0)
        return false;
    if (!chain->term_count)
        return settle_numbers(search, chain, next);
    int first = 0;
    for (int i = 1; i < chain->term_count; i++)
        if (urgency(search, chain->terms[i].pattern) > urgency(search, chain->terms[first].pattern))
            first = i;
    Chain rest = *chain;
    Term term = take_term(&rest, first);
    if (term.pattern->kind == PATTERN_CHOICE && term.pattern->variable == NO_VARIABLE)
        return choose(search, &rest, term, next);
    return pair_from(search, &rest, &(Pairing){term, next}, 0);
}

/* The name may stand on the chain itself, or on a choice around it. */
static bool names_its_result(const Match *match) {
    for (int i = 0; i < match->rule->variables.count; i++) {
        Value value = match_value(match, i);
        if (value.kind == VALUE_TENSOR && value.tensor->producer == match->root)
            return true;
    }
    return false;
}

bool chain_start(Search *search, const Goal *goal) {
    const Node *node = goal->place.tensor->producer;
    if (!node_has_trait(node, OP_ELEMENTWISE))
        return false;
    /* A rewrite that names the whole result must not get a part of it. */
    Chain chain = {.pattern = goal->pattern,
                   .is_outermost = !goal->place.reader && !names_its_result(search->match),
                   .operand_count = 1,
                   .operands = {{goal->place}}};
    chain.wanted = neutral(&chain);
    return add_terms(&chain, goal->pattern, false) &&
           open_operand(search, &chain, &(Pairing){.next = goal->next}, 0);
}
