/* What keys do, by the file that does it. `direction` is 1, or -1 for the second key of a pair. */
#pragma once

#include "ui/tui/app.h"

/* steps.c: through the history. */
void steps_go_to_stage(App *app, int stage);
/* `node` is the one to select, or NULL. */
Place steps_place_of_rewrite(App *app, size_t step, Node *node);
Place steps_place_of_node(const App *app, Node *node, size_t step);
void steps_by_rewrite(App *app, int direction);
void steps_by_pass(App *app, int direction);
void steps_to_end(App *app, int direction);
void steps_to_life_event(App *app, int direction);
void steps_toggle_whole(App *app, int direction);

/* moves.c: the cursor and the focus. */
void moves_move_pane(App *app, Focus pane, long distance);
void moves_click(App *app, size_t row, bool had_focus);
/* Puts the cursor on the place's node. False if that has no row. */
bool moves_find_node(App *app);
void moves_select_row(App *app, size_t row);
/* The link under the cursor of the focused pane. */
Link moves_link(const App *app);
void moves_by_row(App *app, int direction);
void moves_by_page(App *app, int direction);
void moves_to_end(App *app, int direction);
void moves_focus(App *app, int direction);
void moves_back(App *app, int direction);

/* follow.c: along edges and links. */
void follow_edge(App *app, int direction);
void follow_input(App *app, int direction);
void follow_link(App *app, int direction);

/* passes_pane.c */
void passes_move(App *app, long distance);
void passes_click(App *app, size_t row);
void passes_toggle_idle(App *app, int direction);
/* The next stage in that direction that the list shows; the same one if there is none. */
int passes_neighbour(const App *app, int stage, int direction);

/* whatif.c: other set-ups. */
/* Opens the set-up in the session's stead, keeps the user's place, and says how the result
 * differs. If that fails, it says why and nothing changes. */
bool whatif_apply(App *app, const Setup *setup);
/* Whether the steps are another program's, and so cannot be run differently. */
bool whatif_is_recording(const App *app);
void whatif_switch_pass(App *app, int direction);
void whatif_move_pass(App *app, int direction);
void whatif_set_ends(App *app, int direction);
void whatif_edit_rules(App *app, int direction);
void whatif_reload(App *app, int direction);

/* export.c */
void export_model(App *app, int direction);
void export_view(App *app, int direction);

/* verdicts.c */
void verdicts_run(App *app, int direction);
void verdicts_forget(App *app);
/* Each adds nothing unless the model has been verified. */
void verdicts_add_mark(Line *line, const App *app, size_t from_step, size_t to_step, bool in_words);
void verdicts_add_measures(const void *app, Line *line, const Tensor *tensor);
