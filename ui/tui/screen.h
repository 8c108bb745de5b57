/* Lays the panes out, and draws the whole screen into the app's grid. */
#pragma once

#include "ui/tui/app.h"

bool screen_is_large_enough(const App *app);
void screen_draw(App *app);
/* Puts a progress bar in the footer's place, and touches nothing else. */
void screen_draw_progress(App *app, const char *activity, size_t done, size_t total);

/* The panes, each in its box of app->boxes. */
void passes_pane_draw(App *app);
void listing_pane_draw(App *app);
/* Fills app->node_pane, for a pane with that much room inside. */
void node_pane_fill(App *app, int width, int height);
/* Also brings the cursor into sight, and onto a link. Frees the title. */
void page_pane_draw(App *app, Focus pane, const Page *page, Scroll *scroll, Line *title);
