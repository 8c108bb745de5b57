#include "ui/learn/tutor.h"

enum {
    TITLE_WIDTH = 52
};

static void add_score(Line *line, const Tutor *tutor, const Lesson *lesson) {
    size_t asked = 0, solved = 0;
    for (size_t i = 0; i < lesson->pages.count; i++) {
        asked += lesson->pages.items[i].exercise.kind != NULL;
        solved += tutor_has_solved(tutor, &lesson->pages.items[i]);
    }
    if (solved > 0)
        line_format(line, solved == asked ? ROLE_ADDED : ROLE_PLAIN, "%s %zu of %zu solved",
                    solved == asked ? "✓" : " ", solved, asked);
}

static void fill(App *app, Page *page) {
    const Tutor *tutor = tutor_of(app);
    for (size_t i = 0; i < tutor->course->lessons.count; i++) {
        const Lesson *lesson = &tutor->course->lessons.items[i];
        Line *line = page_line(page);
        line_format(line, ROLE_PLAIN, "%s %2zu. %s", i == tutor->chosen ? "▸" : " ", i + 1,
                    lesson->title);
        line_pad(line, TITLE_WIDTH);
        add_score(line, tutor, lesson);
        line_pad(line, page->width);
        if (i == tutor->chosen)
            line_set_role(line, ROLE_SELECTED);
    }
}

static void add_title(const App *app, Line *title, Side side) {
    (void)app, (void)side;
    line_add(title, ROLE_STRONG, "Lessons");
}

static const View menu_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

bool menu_is_open(const App *app) {
    return app->place.view == &menu_view;
}

void menu_open(App *app, int direction) {
    (void)direction;
    tutor_of(app)->chosen = tutor_of(app)->lesson;
    app_open_aside(app, &menu_view, NULL, 0);
}

void menu_move(App *app, int direction) {
    Tutor *tutor = tutor_of(app);
    size_t chosen = tutor->chosen + (size_t)direction;
    if (chosen < tutor->course->lessons.count)
        tutor->chosen = chosen;
    app->place.scroll.top = tutor->chosen;
    app->page_is_stale = true;
}

void menu_choose(App *app, int direction) {
    (void)direction;
    tutor_open_page(tutor_of(app), tutor_of(app)->chosen, 0);
}
