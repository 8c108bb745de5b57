#include "ui/draw/style.h"

#include <langinfo.h>
#include <unistd.h>

#include "src/base/text.h"

enum {
    NONE = DEFAULT_COLOUR,
    BLACK,
    RED,
    GREEN,
    YELLOW,
    BLUE,
    MAGENTA,
    CYAN,
    WHITE
};

/* The shades are of middle brightness, so that they read on light and on dark backgrounds. */
static const RoleLook role_looks[ROLE_COUNT] = {
    [ROLE_PLAIN] = {{NONE, NONE}, {NONE, NONE}},
    [ROLE_FAINT] = {{244, NONE}, {NONE, NONE}},
    [ROLE_STRONG] = {{NONE, NONE}, {NONE, NONE}, .bold = true},
    [ROLE_ACCENT] = {{32, NONE}, {CYAN, NONE}, .bold = true},
    [ROLE_FOREIGN] = {{134, NONE}, {MAGENTA, NONE}},
    [ROLE_TYPE] = {{30, NONE}, {CYAN, NONE}},
    [ROLE_CONSTANT] = {{137, NONE}, {YELLOW, NONE}},
    [ROLE_REMOVED] = {{167, NONE}, {RED, NONE}},
    [ROLE_ADDED] = {{34, NONE}, {GREEN, NONE}},
    [ROLE_CHANGED] = {{172, NONE}, {YELLOW, NONE}},
    [ROLE_FAULT] = {{167, NONE}, {RED, NONE}, .bold = true},
    [ROLE_SELECTED] = {{231, 25}, {WHITE, BLUE}},
    [ROLE_SELECTED_REMOVED] = {{231, 124}, {WHITE, RED}},
    [ROLE_SELECTED_ADDED] = {{231, 28}, {BLACK, GREEN}},
};

static const struct {
    uint32_t glyph;
    char ascii;
} ascii_glyphs[] = {
    {U'─', '-'},  {U'│', '|'}, {U'┌', '+'}, {U'┐', '+'}, {U'└', '+'}, {U'┘', '+'}, {U'├', '+'},
    {U'┤', '+'},  {U'┬', '+'}, {U'┴', '+'}, {U'┼', '+'}, {U'╭', '.'}, {U'╮', '.'}, {U'╰', '\''},
    {U'╯', '\''}, {U'●', '*'}, {U'■', '#'}, {U'◆', '@'}, {U'▸', '>'}, {U'▶', '>'}, {U'→', '>'},
    {U'←', '<'},  {U'↑', '^'}, {U'↓', 'v'}, {U'…', '~'}, {U'×', 'x'}, {U'·', '-'}, {U'›', '>'},
    {U'‹', '<'},  {U'✓', '+'}, {U'✗', 'X'}, {U'█', '#'}, {U'░', '.'}, {U'▇', '#'}, {U'┃', '#'},
};

const RoleLook *role_look(Role role) {
    return &role_looks[role];
}

Style style_detect(FILE *stream) {
    const char *no_colour = getenv("NO_COLOR");
    return (Style){.unicode = string_equal(nl_langinfo(CODESET), "UTF-8"),
                   .colour = isatty(fileno(stream)) && !(no_colour && *no_colour)};
}

uint32_t style_character(Style style, uint32_t character) {
    if (style.unicode || character < 0x80)
        return character;
    for (size_t i = 0; i < COUNT_OF(ascii_glyphs); i++)
        if (ascii_glyphs[i].glyph == character)
            return (uint32_t)ascii_glyphs[i].ascii;
    return '?';
}
