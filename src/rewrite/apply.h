/* Runs a pass that is made of rules. */
#pragma once

#include "src/rewrite/match.h"
#include "src/rewrite/pass.h"

/* Tries the rules, in their order, at each node that one could end in, and again at the nodes that
 * a rewrite makes. `is_users` adds the checks that rules from a file need. */
void rules_run(PassRun *run, const RuleSet *set, bool is_users);
/* The nodes that a match of one of the rules could end in. */
void rules_list_candidates(Model *model, const RuleSet *set, NodeList *list);
/* Replaces the match by its rule's rewrite, flaws or not. The caller commits. */
void match_apply(Edit *edit, const Match *match);
