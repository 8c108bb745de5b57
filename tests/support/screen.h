/* Drives the UI without a terminal, and reads its screen. */
#pragma once

#include "tests/support/support.h"
#include "ui/tui/app.h"

/* Five nodes that l2norm-fusion makes one, between a MatMul and the result. */
extern const char l2norm_graph[];

/* Takes over the session. Adopts UTF-8 for the whole test. */
NEVER_NULL App *screen_open(Session *session, int width, int height);
/* One key for each byte: "\n" is Enter, "\t" Tab and "\033" Esc. */
void screen_press(App *app, const char *keys);
NEVER_NULL const char *screen_text(Arena *arena, const App *app);

#define assert_shows(app, part) screen_check(__FILE__, __LINE__, app, part, true)
#define assert_lacks(app, part) screen_check(__FILE__, __LINE__, app, part, false)
void screen_check(const char *file, int line, const App *app, const char *part, bool wanted);
/* The selected node's name and op: "l2 NormalizeL2". */
void assert_selected(const App *app, const char *expected);
