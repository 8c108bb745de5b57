/* XML that is written piece by piece. libxml2 escapes what comes from a model. The fixed markup is
 * appended as it is, since a call to xmlTextWriter for each tag would take most of an export. */
#pragma once

#include "src/base/text.h"

/* The string, or a copy in which what XML cannot hold (most control characters, invalid UTF-8)
 * is spelled \xNN. */
NEVER_NULL const char *markup_clean(Arena *arena, const char *string);
bool markup_is_name(const char *name);

/* Each appends ` name="value"`. */
void markup_attribute(Text *text, const char *name, const char *value);
void markup_integer(Text *text, const char *name, int64_t value);
/* Starts a line. */
void markup_line(Text *text, int depth, const char *markup);
