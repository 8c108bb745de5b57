/* Numeric checks for the test suites. */
#pragma once

#include "tests/support/support.h"

/* Every rewrite after lowering keeps its results, on seeded inputs and on the probes, and the last
 * graph gives what the first lowered one does. */
void assert_same_values(Session *session);
/* Runs the graph at the current step on seeded inputs. Its first output must have this type and
 * shape ("f32[2,3]") and these elements ("1 2.5 nan -inf"), each to about five digits. */
void assert_output(Session *session, const char *form, const char *elements);
/* The same for the output at `index`. */
void assert_output_at(Session *session, size_t index, const char *form, const char *elements);
