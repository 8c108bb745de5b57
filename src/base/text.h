/* A growable string on the heap, and small helpers for strings. All zeros is an empty Text. */
#pragma once

#include <stdarg.h>
#include <string.h>

#include "src/base/arena.h"
#include "src/base/error.h"

typedef struct Text {
    char *characters;
    size_t length, capacity;
} Text;

void text_append(Text *text, const char *string);
void text_append_bytes(Text *text, const char *bytes, size_t length);
void text_format(Text *text, const char *format, ...) PRINTF_LIKE(2);
void text_format_list(Text *text, const char *format, va_list arguments);
void text_append_integer(Text *text, int64_t number);
/* The fewest digits that read back as `number`, or as the same float if it is one. */
void text_append_real(Text *text, double number);
/* For terminals: control characters and invalid UTF-8 become \n or \x1b. */
void text_append_printable(Text *text, const char *string);
/* The same between double quotes, with \" and \\ too, as rules and text graphs spell strings. */
void text_append_quoted(Text *text, const char *string);
/* What the two above share: `quote`, unless it is 0, and backslashes are escaped as well. */
void text_append_escaped(Text *text, const char *string, char quote);
/* Breaks lines between words before column `width`, and indents the new ones by `indent`. */
void text_append_wrapped(Text *text, const char *string, int indent, int width);
/* Valid until the next change. */
NEVER_NULL const char *text_string(const Text *text);
void text_truncate(Text *text, size_t length);
/* Moves the string into the arena, and frees the text. */
NEVER_NULL const char *text_finish(Text *text, Arena *arena);
void text_free(Text *text);

static inline bool string_equal(const char *a, const char *b) {
    return a[0] == b[0] && strcmp(a, b) == 0;
}

/* The length of the character that the string starts with, or 0 if that is not valid UTF-8. */
size_t utf8_decode(const char *string, uint32_t *code);
bool string_starts_with(const char *string, const char *prefix);
/* Ignores case, as file extensions do. */
bool string_ends_with(const char *string, const char *suffix);
/* Whether `word` is one of `words`, which spaces or '|' separate. */
bool string_in_words(const char *word, const char *words);

/* Finds the candidate that a mistyped word most likely meant. `best` stays NULL if none is near. */
typedef struct Nearest {
    const char *wanted;
    const char *best;
    size_t distance;
} Nearest;

void nearest_consider(Nearest *nearest, const char *candidate);
/* Always false: "there is no node 'x'; did you mean 'y'?", where `what` is "node". */
bool nearest_fail(const Nearest *nearest, const char *what, Error *error);
