/* A line of terminal cells, one for each column. Any string may be added: what a terminal must
 * not be sent arrives escaped. All zeros is an empty line. */
#pragma once

#include "src/base/text.h"
#include "ui/draw/style.h"

enum {
    WIDE_TAIL = 0 /* the character of the cell that a wide character spills into */
};

typedef struct Cell {
    uint32_t character : 24;
    uint32_t role : 8;
} Cell;

typedef LIST(Cell) Line;

static inline int line_width(const Line *line) {
    return (int)line->count;
}

void line_add(Line *line, Role role, const char *string);
void line_format(Line *line, Role role, const char *format, ...) PRINTF_LIKE(3);
/* Adds the text, and frees it. */
void line_add_text(Line *line, Role role, Text *text);
void line_repeat(Line *line, Role role, uint32_t character, int count);
/* Adds spaces up to that width. */
void line_pad(Line *line, int width);
void line_append(Line *line, const Line *other);
/* Appends `other`, and frees it. */
void line_take(Line *line, Line *other);
/* Where the line is wider, these put "…" for its end, or for its middle. */
void line_cut(Line *line, int width);
void line_shorten(Line *line, int width);
/* A name, shortened in the middle to at most that width. */
void line_add_name(Line *line, Role role, const char *name, int width);
void line_set_role(Line *line, Role role);
/* A bar of `width` cells for the largest value, and of at least one for any but zero. */
void line_add_bar(Line *line, Role role, size_t value, size_t largest, int width);

/* As UTF-8. */
void text_append_character(Text *text, uint32_t character);
/* Without trailing spaces, and with a line break. */
void cells_print(Text *text, const Cell *cells, size_t count, Style style);
