/* The one table of keys, from which dispatch, the footer and the help screen follow. */
#pragma once

#include "ui/draw/page.h"

typedef struct App App;

/* A Unicode character, or one of these. */
typedef int32_t Key;

enum {
    PRESS_TAB = '\t',
    PRESS_ENTER = '\n',
    PRESS_ESCAPE = 0x1b,
    PRESS_BACKSPACE = 0x7f,
    PRESS_UP = 0x110000,
    PRESS_DOWN,
    PRESS_LEFT,
    PRESS_RIGHT,
    PRESS_PAGE_UP,
    PRESS_PAGE_DOWN,
    PRESS_HOME,
    PRESS_END,
    PRESS_BACK_TAB,
    PRESS_DELETE,
    LAST_PRESS = PRESS_DELETE
};

#define PRESS_CONTROL(letter) ((letter)&0x1f)

/* A key runs the first binding that has it and that applies. */
typedef struct Binding {
    /* `run` gets the direction 1 for the first key of a pair, and -1 for the second. */
    Key keys[2];
    const char *hint;                /* for the footer; NULL to stay out of it */
    int rank;                        /* 0 to 31; a narrow footer drops the lowest first */
    const char *help;                /* NULL to stay out of the help */
    bool (*applies)(const App *app); /* NULL for always */
    void (*run)(App *app, int direction);
    Key aliases[2];
    const char *group; /* the heading in the help, on the first binding under it */
} Binding;

void keys_dispatch(App *app, Key key);
void keys_add_footer(Line *line, const App *app, int width);
void keys_add_help(Page *page, const App *app);
/* Ends with a zeroed row. */
extern const Binding bindings[];
