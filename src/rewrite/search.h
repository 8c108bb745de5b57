/* The backtracking search that search.c and chain.c share. Each function tries every way to reach
 * its goal and those after it, restores the match, and returns true if the search is to stop. */
#pragma once

#include "src/rewrite/match.h"

typedef struct Chain Chain;

/* Either a pattern to match at a place, or a sum or product to go on with. */
typedef struct Goal {
    const Pattern *pattern;
    Place place;
    const Chain *chain;
    const struct Goal *next;
} Goal;

typedef struct Search {
    Match *match;
    Match *best; /* NULL to stop at the first match, and leave it in `match` */
    bool has_best;
    int allowed_flaws;
    int steps_left;
} Search;

/* How far the match had got. */
typedef struct Mark {
    VariableSet bound, doubtful;
    int node_count, choice_count, flaw_count, leftover_count;
} Mark;

static inline Mark search_mark(const Search *search) {
    const Match *match = search->match;
    return (Mark){match->bound,        match->doubtful,   match->node_count,
                  match->choice_count, match->flaw_count, match->leftover_count};
}

/* Always false, so that a failed attempt reads `return attempt(...) || search_undo(...)`. */
static inline bool search_undo(Search *search, Mark mark) {
    Match *match = search->match;
    match->bound = mark.bound;
    match->doubtful = mark.doubtful;
    match->node_count = mark.node_count;
    match->choice_count = mark.choice_count;
    match->flaw_count = mark.flaw_count;
    match->leftover_count = mark.leftover_count;
    return false;
}

static inline bool search_may_spend(const Search *search) {
    return search->match->flaw_count < search->allowed_flaws;
}

/* These four add to the match, and are false if it has no room or no flaw to spend. */
bool search_spend(Search *search, Flaw flaw);
bool search_take_node(Search *search, Node *node, const Pattern *pattern);
bool search_take_choice(Search *search, const Pattern *choice);
bool search_bind(Search *search, const Pattern *pattern, Value value, Node *reader);
/* Whether nothing outside the match reads the node, or a flaw is or can be spent on that. */
bool search_accept_readers(Search *search, Node *node, const Pattern *pattern);
/* Spends a flaw on the place's producer, and gives the place before it through input `port`. */
bool search_skip_node(Search *search, const Pattern *pattern, Place place, int port, Place *before);

bool search_solve(Search *search, const Goal *goal);
bool chain_start(Search *search, const Goal *goal);
bool chain_continue(Search *search, const Chain *chain, const Goal *next);

/* Whether it is a Const node of one value throughout. */
bool place_is_number(Place place, double *number);
/* Whether the constant makes its reader's result larger than the other operand does. */
bool place_enlarges(Place place);
/* Equal within the rounding of the type, or of six printed digits. */
bool numbers_agree(double found, double expected, ElementType type);
/* The flaw of a place at which one constant value should be and is not. */
Flaw flaw_of_non_number(const Pattern *pattern, Place place);
