/* The views of the main pane, one file each, with the actions that belong to them. */
#pragma once

#include "ui/tui/app.h"

/* One rewrite, before and after. */
extern const View change_view;

/* A whole graph or body, with its name scopes. */
extern const View graph_view;
void graph_fold(App *app, int direction);
void graph_unfold(App *app, int direction);
void graph_enter_body(App *app, int direction);
void graph_leave_body(App *app, int direction);

/* Two models side by side. */
extern const View comparison_view;
void comparison_start(App *app);
void comparison_step(App *app, int direction);
/* How the selected row's two nodes differ. */
void comparison_add_details(Page *page, const App *app);

/* A pass that has no rewrite to show, or too many; and its explanation. */
extern const View pass_view, explanation_view;
void pass_explain(App *app, int direction);
/* What the pass did: "12 rewrites", "switched off". */
void pass_add_status(Line *line, const App *app);

extern const View node_view;
void node_open(App *app, int direction);

/* Of the place's node, which is a Const. */
extern const View values_view;

void counts_open(App *app, int direction);
void help_toggle(App *app, int direction);
void search_open(App *app, int direction);
void search_forget(App *app);

/* The list of misses, and one of them. */
extern const View why_view;
void why_open(App *app, int direction);
/* The entry that a LINK_MISS, or the miss view's item, stands for; or NULL. */
WhyEntry *why_find_entry(App *app, size_t item, WhyReport **report);
void misses_forget(App *app);
/* Known only once the idle work is done. */
size_t misses_of_stage(const App *app, int stage);
extern const View miss_view;
void why_try_entry(App *app, int direction);
