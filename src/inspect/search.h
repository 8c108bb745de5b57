/* Finds nodes by name, op, type and shape, or by a pattern in the rule language.
 *
 *     layer.3 softmax      every word must be in the node's name, its op or an output's name
 *     [1,64,?,?]  f16[     a word with a bracket must be in an output's type; ? is any dimension
 *     Add(MatMul(_, _), _) anything with a parenthesis is a pattern
 *
 * Case matters in patterns only. */
#pragma once

#include "src/graph/model.h"

/* Fills an empty list with up to `limit` of the candidates that match, in their order, but with
 * those whose whole name is the query first, and constants last. A pattern matches present nodes
 * only. Fails on a pattern that is not valid. */
bool search_nodes(Model *model, const NodeList *candidates, const char *text, size_t limit,
                  NodeList *found, Error *error);
/* Whether `later` is sure to find only nodes that `earlier` finds. */
bool search_narrows(const char *earlier, const char *later);
