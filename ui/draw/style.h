/* How roles and glyphs look. Everything is drawn in roles and in Unicode; only what puts it on a
 * screen or in a file turns those into colours and, where it must, into ASCII. */
#pragma once

#include <stdio.h>

#include "src/base/memory.h"

typedef enum Role {
    ROLE_PLAIN,
    ROLE_FAINT,
    ROLE_STRONG,
    ROLE_ACCENT,  /* keys, headings and the frame of the focused pane */
    ROLE_FOREIGN, /* an op of the source framework */
    ROLE_TYPE,
    ROLE_CONSTANT,
    ROLE_REMOVED,
    ROLE_ADDED,
    ROLE_CHANGED,
    ROLE_FAULT,
    ROLE_SELECTED,
    ROLE_SELECTED_REMOVED,
    ROLE_SELECTED_ADDED,
    ROLE_COUNT
} Role;

enum {
    DEFAULT_COLOUR = -1
};

typedef struct Colours {
    short foreground, background;
} Colours;

typedef struct RoleLook {
    Colours of_256, of_8;
    bool bold;
} RoleLook;

NEVER_NULL const RoleLook *role_look(Role role);

typedef struct Style {
    bool unicode, colour;
} Style;

#define STYLE_PLAIN ((Style){.unicode = true})

/* Unicode follows the locale. Colour needs a terminal, and NO_COLOR unset. */
Style style_detect(FILE *stream);
/* The character itself, or its stand-in if the style is ASCII. */
uint32_t style_character(Style style, uint32_t character);
