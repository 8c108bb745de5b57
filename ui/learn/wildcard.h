/* The places of a pattern that match any tensor, or any constant. */
#pragma once

#include "src/rewrite/rules.h"

/* One that neither a guard nor the rewrite looks at, so that the rule gives the same whatever is
 * there; or NULL. */
const Pattern *wildcard_find_ignored(const Rule *rule);
/* As the rule spells it. */
const char *wildcard_name(const Rule *rule, const Pattern *wildcard);
