/* Runs the UI on the terminal, which it restores however the program ends. Only here: ncurses. */
#pragma once

#include "ui/tui/app.h"

/* Whether standard input and output are both a terminal. */
bool terminal_is_present(void);
/* Returns when the user quits, or the terminal closes. The caller frees the app. */
bool terminal_run(App *app, Error *error);
/* Two models side by side. */
bool tui_show_diff(const Diff *diff, Error *error);
