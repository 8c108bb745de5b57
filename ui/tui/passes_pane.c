/* The list of passes, between the model as read and the result. */
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/screen.h"
#include "ui/tui/views.h"

/* A line of the list: a stage, or the heading of its phase. */
typedef struct Entry {
    int stage;
    bool is_heading;
} Entry;

typedef struct PassList {
    LIST(Entry) entries;
    size_t top, hidden;
} PassList;

static const Stage *stage_at(const App *app, int stage) {
    return &app->session->pipeline->stages.items[stage];
}

static bool is_pass(const App *app, int stage) {
    return stage > STAGE_SOURCE && stage < app_result_stage(app);
}

static bool is_foreign_to_recording(const App *app, int stage) {
    return !stage_at(app, stage)->enabled && whatif_is_recording(app);
}

static bool is_listed(const App *app, int stage) {
    if (!is_pass(app, stage) || stage == app->place.stage)
        return true;
    const Stage *pass = stage_at(app, stage);
    const char *disabled = app->session->setup.disable;
    return !is_foreign_to_recording(app, stage) &&
           (app->show_idle || stage_rewrite_count(pass) > 0 || misses_of_stage(app, stage) > 0 ||
            pass->rule_file || (!pass->enabled && disabled && strstr(disabled, pass->pass->name)));
}

int passes_neighbour(const App *app, int stage, int direction) {
    for (int next = stage + direction; next >= STAGE_SOURCE && next <= app_result_stage(app);
         next += direction)
        if (is_listed(app, next))
            return next;
    return stage;
}

static PassList list_passes(const App *app) {
    PassList list = {0};
    size_t cursor = 0;
    int phase = -1;
    for (int stage = STAGE_SOURCE; stage <= app_result_stage(app); stage++) {
        if (!is_listed(app, stage)) {
            list.hidden += !is_foreign_to_recording(app, stage);
            continue;
        }
        if (is_pass(app, stage) && (int)stage_at(app, stage)->pass->phase != phase &&
            !whatif_is_recording(app)) {
            phase = (int)stage_at(app, stage)->pass->phase;
            LIST_PUSH(&list.entries, (Entry){stage, true});
        }
        cursor = stage == app->place.stage ? list.entries.count : cursor;
        LIST_PUSH(&list.entries, (Entry){stage});
    }
    size_t height = (size_t)box_inside(app->boxes[FOCUS_PASSES]).height;
    size_t last_top = list.entries.count - MIN(list.entries.count, height);
    list.top = MIN(cursor - MIN(cursor, height / 2), last_top);
    return list;
}

static void add_counts(Line *line, const App *app, int index) {
    const Stage *stage = stage_at(app, index);
    size_t count = stage_rewrite_count(stage), missed = misses_of_stage(app, index);
    if (missed > 0)
        line_format(line, ROLE_CHANGED, "%zu? ", missed);
    if (!stage->enabled)
        line_add(line, ROLE_REMOVED, "off");
    else if (index == app->place.stage && app->place.since + 1 == app->place.step)
        line_format(line, ROLE_PLAIN, "%zu/%zu", app->place.step - stage->first_step, count);
    else
        line_add(line, count ? ROLE_PLAIN : ROLE_FAINT, label_count(count).text);
    verdicts_add_mark(line, app, stage->first_step, stage->last_step, false);
}

static void add_entry(Line *line, const App *app, Entry entry, int width) {
    if (!is_pass(app, entry.stage)) {
        bool is_source = entry.stage == STAGE_SOURCE;
        Label size = label_plural(is_source ? app->source_size : app->result_size, "node");
        line_add(line, ROLE_STRONG, is_source ? "as read" : "result");
        line_format(line, ROLE_FAINT, "%*s", width - line_width(line), size.text);
        return;
    }
    const Stage *stage = stage_at(app, entry.stage);
    if (entry.is_heading) {
        line_add(line, ROLE_FAINT, phase_name(stage->pass->phase));
        return;
    }
    Line counts = {0};
    add_counts(&counts, app, entry.stage);
    line_pad(line, 1);
    line_add(line, stage_rewrite_count(stage) ? ROLE_PLAIN : ROLE_FAINT, stage->pass->name);
    line_cut(line, width - line_width(&counts) - 1);
    line_pad(line, width - line_width(&counts));
    line_take(line, &counts);
}

void passes_pane_draw(App *app) {
    Box box = app->boxes[FOCUS_PASSES], inside = box_inside(box);
    bool focused = app->focus == FOCUS_PASSES;
    Line line = {0};
    line_add(&line, ROLE_STRONG, "Passes");
    grid_frame(&app->grid, box, &line, focused);
    PassList list = list_passes(app);
    for (int row = 0; row < inside.height && list.top + row < list.entries.count; row++) {
        Entry entry = list.entries.items[list.top + row];
        add_entry(&line, app, entry, inside.width);
        grid_take(&app->grid, inside, row, &line);
        if (entry.stage == app->place.stage && !entry.is_heading)
            grid_select(&app->grid, box, inside, row, focused);
    }
    grid_scrollbar(&app->grid, box, list.top, list.entries.count);
    if (list.hidden > 0) {
        char note[48];
        snprintf(note, sizeof note, "a shows %zu idle", list.hidden);
        grid_frame_note(&app->grid, box, note);
    }
    LIST_FREE(&list.entries);
}

void passes_move(App *app, long distance) {
    int stage = app->place.stage;
    for (long moved = 0; moved < MIN(labs(distance), app_result_stage(app) + 1); moved++)
        stage = passes_neighbour(app, stage, distance > 0 ? 1 : -1);
    if (stage != app->place.stage)
        steps_go_to_stage(app, stage);
}

void passes_click(App *app, size_t row) {
    PassList list = list_passes(app);
    if (list.top + row < list.entries.count)
        steps_go_to_stage(app, list.entries.items[list.top + row].stage);
    LIST_FREE(&list.entries);
}

void passes_toggle_idle(App *app, int direction) {
    (void)direction;
    app->show_idle = !app->show_idle;
}
