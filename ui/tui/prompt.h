/* The line at the foot of the screen on which the user types a name, a shape or a query. */
#pragma once

#include "ui/tui/keys.h"

/* It is open while it has `accept`. */
typedef struct Prompt {
    Label label;
    const char *hint;
    LIST(uint32_t) characters;
    size_t cursor;
    /* Gets the answer, after the prompt has closed; so it may open another. */
    void (*accept)(App *app, const char *answer, int choice);
    /* These may be NULL. `change` follows each edit, and `other_key` gets what is not editing. */
    void (*change)(App *app, const char *answer);
    void (*other_key)(App *app, Key key);
    void (*cancel)(App *app);
    bool is_elsewhere; /* its owner draws it, and the footer has only the hint */
    int choice;        /* the owner's own */
} Prompt;

/* Opens `prompt` with that label and a first answer. */
void prompt_open(App *app, Prompt prompt, const char *label, const char *answer);
void prompt_close(Prompt *prompt);
void prompt_press(App *app, Key key);
void prompt_add_line(Line *line, const Prompt *prompt, int width);
