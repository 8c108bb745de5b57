#include "ui/draw/line.h"

#include <wchar.h>

static void add_cell(Line *line, Role role, uint32_t character) {
    LIST_PUSH(line, (Cell){character, role});
}

static void add_ascii(Line *line, Role role, const char *string) {
    for (; *string; string++)
        add_cell(line, role, (uint8_t)*string);
}

static bool is_plain_ascii(const char *string) {
    while (*string >= ' ' && *string <= '~')
        string++;
    return !*string;
}

/* Characters without a width of their own would hide, or reorder, what stands around them. */
static void add_character(Line *line, Role role, uint32_t character) {
    int width = wcwidth((wchar_t)character);
    if (width == 0 || (width < 0 && MB_CUR_MAX > 1)) {
        char escape[16];
        snprintf(escape, sizeof escape, "\\u%04x", character);
        add_ascii(line, role, escape);
        return;
    }
    add_cell(line, role, character);
    if (width == 2)
        add_cell(line, role, WIDE_TAIL);
}

void line_add(Line *line, Role role, const char *string) {
    if (is_plain_ascii(string)) {
        add_ascii(line, role, string);
        return;
    }
    Text printable = {0};
    text_append_printable(&printable, string);
    for (const char *at = text_string(&printable); *at;) {
        uint32_t character = '?';
        size_t length = utf8_decode(at, &character);
        at += MAX(length, 1);
        add_character(line, role, character);
    }
    text_free(&printable);
}

void line_add_text(Line *line, Role role, Text *text) {
    line_add(line, role, text_string(text));
    text_free(text);
}

void line_format(Line *line, Role role, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    line_add_text(line, role, &text);
}

void line_repeat(Line *line, Role role, uint32_t character, int count) {
    for (int i = 0; i < count; i++)
        add_cell(line, role, character);
}

void line_pad(Line *line, int width) {
    line_repeat(line, ROLE_PLAIN, ' ', width - line_width(line));
}

void line_append(Line *line, const Line *other) {
    for (size_t i = 0; i < other->count; i++)
        LIST_PUSH(line, other->items[i]);
}

void line_take(Line *line, Line *other) {
    line_append(line, other);
    LIST_FREE(other);
}

/* Keeps `head` cells, an ellipsis and `tail` cells. Half a wide character becomes a space. */
static void elide(Line *line, size_t head, size_t tail) {
    Cell *cells = line->items;
    if (cells[head].character == WIDE_TAIL)
        cells[head - 1].character = ' ';
    cells[head].character = U'…';
    memmove(cells + head + 1, cells + line->count - tail, tail * sizeof *cells);
    if (tail > 0 && cells[head + 1].character == WIDE_TAIL)
        cells[head + 1].character = ' ';
    line->count = head + 1 + tail;
}

void line_cut(Line *line, int width) {
    if (width <= 0)
        line->count = 0;
    else if (line->count > (size_t)width)
        elide(line, (size_t)width - 1, 0);
}

void line_shorten(Line *line, int width) {
    if (width <= 0) {
        line->count = 0;
    } else if (line->count > (size_t)width) {
        size_t head = (size_t)(width - 1) * 2 / 5;
        elide(line, head, (size_t)width - 1 - head);
    }
}

void line_add_name(Line *line, Role role, const char *name, int width) {
    Line whole = {0};
    line_add(&whole, role, name);
    line_shorten(&whole, width);
    line_take(line, &whole);
}

void line_set_role(Line *line, Role role) {
    for (size_t i = 0; i < line->count; i++)
        line->items[i].role = role;
}

void line_add_bar(Line *line, Role role, size_t value, size_t largest, int width) {
    if (value > 0)
        line_repeat(line, role, U'▇', MAX(1, (int)((double)value / (double)largest * width)));
}

void text_append_character(Text *text, uint32_t character) {
    int following = character < 0x80 ? 0 : character < 0x800 ? 1 : character < 0x10000 ? 2 : 3;
    static const uint8_t leads[] = {0, 0xc0, 0xe0, 0xf0};
    char bytes[4] = {(char)(leads[following] | character >> 6 * following)};
    for (int i = 1; i <= following; i++)
        bytes[i] = (char)(0x80 | (character >> 6 * (following - i) & 0x3f));
    text_append_bytes(text, bytes, (size_t)following + 1);
}

static void print_role(Text *text, Role role) {
    const RoleLook *look = role_look(role);
    text_append(text, look->bold ? "\033[0;1" : "\033[0");
    if (look->of_256.foreground != DEFAULT_COLOUR)
        text_format(text, ";38;5;%d", look->of_256.foreground);
    text_append(text, "m");
}

void cells_print(Text *text, const Cell *cells, size_t count, Style style) {
    while (count > 0 && cells[count - 1].character == ' ')
        count--;
    Role role = ROLE_PLAIN;
    for (size_t i = 0; i < count; i++) {
        if (style.colour && cells[i].role != role) {
            role = cells[i].role;
            print_role(text, role);
        }
        if (cells[i].character != WIDE_TAIL)
            text_append_character(text, style_character(style, cells[i].character));
    }
    if (role != ROLE_PLAIN)
        print_role(text, ROLE_PLAIN);
    text_append(text, "\n");
}
