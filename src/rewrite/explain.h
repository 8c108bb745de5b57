/* Puts a match's flaws into words. Nodes go by their names in the user's file. */
#pragma once

#include "src/rewrite/match.h"

/* The history must be at the step of the match, which the miss borrows. Words go into `arena`. */
Miss explain_match(Arena *arena, const Match *match, int pass);
/* Whether the match is more likely a chance likeness than a fusion that somebody meant. */
bool match_is_faint(const Match *match);
