/* A pass in its own words, with its example run through the engine. */
#pragma once

#include "src/inspect/session.h"
#include "ui/draw/page.h"

/* Summary, formula, condition, benefit, orderings and example, and the rules if asked for. */
void explain_add_pass(Page *page, const Pass *pass, const Pass *const *passes, bool with_rules);
/* The same as text for stdout. `passes` is the built-in list, which ends with NULL. */
void explain_print_pass(Text *text, const Pass *pass, const Pass *const *passes, bool with_rules);
