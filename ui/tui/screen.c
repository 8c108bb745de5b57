#include "ui/tui/screen.h"

#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

enum {
    /* From this width on the pass list stands beside the main pane, and not below it. */
    WIDE_SCREEN = 116,
    PASSES_WIDTH = 28,
    ROOMY_SCREEN = 150,
    ROOMY_PASSES_WIDTH = 36,
    NODE_HEIGHT = 8,
    TALL_SCREEN = 32,
    TALL_NODE_HEIGHT = 10,
    SHORT_NODE_HEIGHT = 6,
    LEAST_MAIN_HEIGHT = 9,
    PROGRESS_WIDTH = 24
};

static void add_model(Line *line, const Model *model, int width) {
    const char *name = path_file_name(model->path);
    line_add_name(line, ROLE_STRONG, *name ? name : model->path, width);
}

static void add_position(Line *line, const App *app) {
    const Place *place = &app->place;
    const Stage *stage = app_stage(app);
    if (!stage) {
        line_add(line, ROLE_STRONG, place->stage == STAGE_SOURCE ? "as read" : "result");
        line_format(line, ROLE_PLAIN, "  %s%s",
                    label_plural(history_last_step(app->model), "rewrite").text,
                    place->stage == STAGE_SOURCE ? " ahead" : "");
        verdicts_add_mark(line, app, 0, history_last_step(app->model), true);
        return;
    }
    line_format(line, ROLE_STRONG, "%s  ", stage->pass->name);
    bool is_partway = place->step > stage->first_step && place->step < stage->last_step;
    if (place->since + 1 == place->step || is_partway) {
        line_format(line, ROLE_PLAIN, "rewrite %zu/%zu", place->step - stage->first_step,
                    stage_rewrite_count(stage));
        verdicts_add_mark(line, app, place->step - 1, place->step, true);
    } else {
        pass_add_status(line, app);
        verdicts_add_mark(line, app, stage->first_step, stage->last_step, true);
    }
}

static void draw_header(App *app, Box box) {
    Line left = {0}, right = {0}, facts = {0};
    line_pad(&left, 1);
    if (app->diff) {
        add_model(&left, app->diff->before, box.width / 4);
        line_add(&left, ROLE_FAINT, " → ");
        line_format(&right, ROLE_REMOVED, "%zu removed  ", app->diff->removed);
        line_format(&right, ROLE_ADDED, "%zu added  ", app->diff->added);
        line_format(&right, ROLE_CHANGED, "%zu changed", app->diff->changed);
    } else {
        add_position(&right, app);
        line_format(&facts, ROLE_FAINT, "  %s", app->model->format);
        line_format(&facts, ROLE_PLAIN, "  %s → %s", label_plural(app->source_size, "node").text,
                    label_count(app->result_size).text);
    }
    add_model(&left, app->model, box.width / 4);
    line_add(&left, ROLE_FAULT, app->is_outdated ? " (outdated)" : "");
    line_shorten(&right, box.width - line_width(&left) - 3);
    int room = box.width - line_width(&right) - 1;
    if (line_width(&left) + line_width(&facts) + 2 > room)
        facts.count = 0;
    line_take(&left, &facts);
    line_pad(&left, room);
    line_take(&left, &right);
    grid_take(&app->grid, box, 0, &left);
}

/* The command that reproduces the set-up, once the user has changed that. */
static void draw_command_line(App *app, Box *screen) {
    Text arguments = {0};
    if (app->session && !app->companion.fill)
        setup_print_arguments(&arguments, &app->session->setup);
    if (arguments.length &&
        !string_equal(arguments.characters, text_string(&app->first_arguments))) {
        Page page = {.width = screen->width - 1};
        Line line = {0};
        line_format(&line, ROLE_CHANGED, " $ graphstep %s", arguments.characters);
        line_shorten(&line, 2 * screen->width - 24);
        page_wrap(&page, &line, 3);
        Box box = box_take_top(screen, (int)MIN(page.lines.count, 2));
        for (size_t i = 0; i < page.lines.count; i++)
            grid_put(&app->grid, box, (int)i, &page.lines.items[i].line);
        page_free(&page);
    }
    text_free(&arguments);
}

static void lay_out_companion(App *app, Box *screen) {
    SidePane *pane = &app->companion_pane;
    page_free(&pane->page);
    pane->page.width = box_inside(*screen).width;
    app->companion.fill(app, &pane->page, &pane->title);
    int most = app->grid.height / (app->focus == FOCUS_COMPANION ? 2 : 3) + 1;
    app->boxes[FOCUS_COMPANION] =
        box_take_bottom(screen, (int)MIN(pane->page.lines.count + 2, (size_t)most));
}

static void lay_out_panes(App *app, Box screen) {
    int height = screen.height >= TALL_SCREEN ? TALL_NODE_HEIGHT : NODE_HEIGHT;
    if (app->focus == FOCUS_NODE)
        height = MAX(height, screen.height / 2);
    height = MIN(height, screen.height - LEAST_MAIN_HEIGHT);
    if (height < SHORT_NODE_HEIGHT && app->focus != FOCUS_MAIN && app->focus != FOCUS_COMPANION)
        height = SHORT_NODE_HEIGHT;
    Box bottom = box_take_bottom(&screen, height < SHORT_NODE_HEIGHT ? 0 : height);
    bool is_beside = screen.width >= WIDE_SCREEN && !app->place.is_whole;
    if (app->session)
        app->boxes[FOCUS_PASSES] =
            box_take_left(is_beside ? &screen : &bottom,
                          screen.width >= ROOMY_SCREEN ? ROOMY_PASSES_WIDTH : PASSES_WIDTH);
    app->boxes[FOCUS_NODE] = bottom;
    app->boxes[FOCUS_MAIN] = screen;
}

static void draw_main_page(App *app) {
    int width = box_inside(app->boxes[FOCUS_MAIN]).width;
    if (app->page_is_stale || app->page.width != width) {
        Page page = {.width = width};
        app->place.view->fill_page(app, &page);
        page_free(&app->page);
        app->page = page;
        app->page_is_stale = false;
    }
    Line title = {0};
    app->place.view->add_title(app, &title, AFTER);
    page_pane_draw(app, FOCUS_MAIN, &app->page, &app->place.scroll, &title);
}

static void draw_side_pane(App *app, Focus focus, SidePane *pane) {
    page_pane_draw(app, focus, &pane->page, &pane->scroll, &pane->title);
}

/* One line sits in the lowest frame; more get a box of their own, over the panes. */
static void draw_message(App *app, Box screen) {
    Page page = {.width = box_inside(screen).width - 2};
    page_paragraph(&page, app->message_role, 0, text_string(&app->message));
    Line line = {0};
    if (page.lines.count == 1) {
        line_pad(&line, 1);
        line_append(&line, &page.lines.items[0].line);
        line_add(&line, ROLE_PLAIN, " ");
        line_repeat(&line, ROLE_FAINT, U'─', screen.width - 2 - line_width(&line));
        grid_take(&app->grid, (Box){1, screen.y + screen.height - 1, screen.width - 2, 1}, 0,
                  &line);
    } else if (page.lines.count > 1) {
        screen.height -= app->boxes[FOCUS_COMPANION].height;
        Box box = box_take_bottom(&screen, (int)MIN(page.lines.count + 2, (size_t)screen.height));
        line_add(&line, app->message_role, app->message_role == ROLE_REMOVED ? "Error" : "Note");
        grid_frame(&app->grid, box, &line, false);
        for (int row = 0; row < box.height - 2; row++) {
            line_pad(&line, 1);
            line_append(&line, &page.lines.items[row].line);
            line_pad(&line, box.width - 2);
            grid_take(&app->grid, (Box){1, box.y + 1, box.width - 2, box.height - 2}, row, &line);
        }
    }
    page_free(&page);
}

static void draw_footer(App *app, Line *line) {
    line_pad(line, app->grid.width);
    grid_take(&app->grid, (Box){0, app->grid.height - 1, app->grid.width, 1}, 0, line);
}

static void draw_notice(App *app, Box screen) {
    Page page = {.width = screen.width};
    Line line = {0};
    line_format(&line, ROLE_PLAIN, "graphstep needs %d×%d cells; this window has %d×%d. q quits.",
                LEAST_WIDTH, LEAST_HEIGHT, screen.width, screen.height);
    page_wrap(&page, &line, 0);
    for (size_t i = 0; i < page.lines.count; i++)
        grid_put(&app->grid, screen, (int)i, &page.lines.items[i].line);
    page_free(&page);
}

static void draw_panes(App *app, Box screen) {
    if (app->companion.fill)
        lay_out_companion(app, &screen);
    if (app->place.view->is_aside)
        app->boxes[FOCUS_MAIN] = screen;
    else
        lay_out_panes(app, screen);
    if (app->boxes[FOCUS_PASSES].height > 0)
        passes_pane_draw(app);
    if (app->place.view->fill_listing)
        listing_pane_draw(app);
    else
        draw_main_page(app);
    if (app->boxes[FOCUS_NODE].height > 0) {
        Box inside = box_inside(app->boxes[FOCUS_NODE]);
        node_pane_fill(app, inside.width, inside.height);
        draw_side_pane(app, FOCUS_NODE, &app->node_pane);
    }
    if (app->companion.fill)
        draw_side_pane(app, FOCUS_COMPANION, &app->companion_pane);
}

bool screen_is_large_enough(const App *app) {
    return app->grid.width >= LEAST_WIDTH && app->grid.height >= LEAST_HEIGHT;
}

void screen_draw(App *app) {
    Box screen = {0, 0, app->grid.width, app->grid.height};
    grid_reset(&app->grid, screen.width, screen.height);
    memset(app->boxes, 0, sizeof app->boxes);
    if (!screen_is_large_enough(app)) {
        draw_notice(app, screen);
        return;
    }
    draw_header(app, box_take_top(&screen, 1));
    draw_command_line(app, &screen);
    box_take_bottom(&screen, 1);
    draw_panes(app, screen);
    draw_message(app, screen);
    Line footer = {0};
    if (app->prompt.accept && app->prompt.is_elsewhere)
        line_format(&footer, ROLE_FAINT, " %s", app->prompt.hint);
    else if (app->prompt.accept)
        prompt_add_line(&footer, &app->prompt, screen.width);
    else
        keys_add_footer(&footer, app, screen.width);
    draw_footer(app, &footer);
}

void screen_draw_progress(App *app, const char *activity, size_t done, size_t total) {
    int filled = total ? (int)((double)MIN(done, total) / (double)total * PROGRESS_WIDTH) : 0;
    Line line = {0};
    line_pad(&line, 1);
    line_repeat(&line, ROLE_ACCENT, U'█', filled);
    line_repeat(&line, ROLE_FAINT, U'░', PROGRESS_WIDTH - filled);
    line_add(&line, ROLE_ACCENT, "  esc");
    line_format(&line, ROLE_PLAIN, " cancel  %s", activity);
    draw_footer(app, &line);
}
