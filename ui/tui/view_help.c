/* The keys, and what the signs in a drawing mean. */
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

static const struct {
    const char *sign;
    Role role;
    const char *meaning;
} legend[] = {
    {"-", ROLE_REMOVED, "removed"},
    {"+", ROLE_ADDED, "added"},
    {"~", ROLE_CHANGED, "rewired or changed"},
    {"■", ROLE_ACCENT, "folded scope"},
    {"◆", ROLE_PLAIN, "has a body"},
    {"‹8×4›", ROLE_FAINT, "weights"},
    {"↑x", ROLE_ACCENT, "input from far above"},
    {"↓x", ROLE_ACCENT, "back edge"},
    {"^x", ROLE_ACCENT, "control input"},
    {"2?", ROLE_CHANGED, "missed fusions"},
};

static void fill(App *app, Page *page) {
    keys_add_help(page, app);
    page_line(page);
    Line *line = page_line(page);
    for (size_t i = 0; i < COUNT_OF(legend); i++) {
        Line entry = {0};
        line_add(&entry, legend[i].role, legend[i].sign);
        line_format(&entry, ROLE_PLAIN, " %s   ", legend[i].meaning);
        if (line_width(line) + line_width(&entry) > page->width)
            line = page_line(page);
        line_take(line, &entry);
    }
}

static void add_title(const App *app, Line *title, Side side) {
    (void)app, (void)side;
    line_add(title, ROLE_STRONG, "Help");
}

static const View help_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

void help_toggle(App *app, int direction) {
    if (app->place.view == &help_view)
        moves_back(app, direction);
    else
        app_open_aside(app, &help_view, NULL, 0);
}
