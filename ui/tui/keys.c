#include "ui/tui/keys.h"

#include "ui/tui/app.h"

enum {
    KEYS_WIDTH = 12,
    TWO_COLUMNS = 112,
    HIGHEST_RANK = 31
};

typedef LIST(const Binding *) BindingList;

static const struct {
    Key key;
    const char *name;
} key_names[] = {
    {PRESS_TAB, "tab"},      {PRESS_ENTER, "enter"},    {PRESS_ESCAPE, "esc"}, {' ', "space"},
    {PRESS_UP, "↑"},         {PRESS_DOWN, "↓"},         {PRESS_LEFT, "←"},     {PRESS_RIGHT, "→"},
    {PRESS_PAGE_UP, "pgup"}, {PRESS_PAGE_DOWN, "pgdn"}, {'0', "0-9"},
};

static void add_key(Line *line, const char *separator, Key key) {
    for (size_t i = 0; i < COUNT_OF(key_names); i++) {
        if (key_names[i].key == key) {
            line_format(line, ROLE_ACCENT, "%s%s", separator, key_names[i].name);
            return;
        }
    }
    if (key > ' ' && key < PRESS_BACKSPACE)
        line_format(line, ROLE_ACCENT, "%s%c", separator, key);
}

static BindingList list_bindings(const App *app) {
    BindingList list = {0};
    const Binding *tables[] = {app->companion.bindings, bindings};
    for (size_t i = 0; i < COUNT_OF(tables); i++)
        for (const Binding *binding = tables[i]; binding && binding->run; binding++)
            LIST_PUSH(&list, binding);
    return list;
}

static bool applies(const App *app, const Binding *binding) {
    return !binding->applies || binding->applies(app);
}

/* 0 if the binding lacks the key. '0' stands for every digit. */
static int direction_of(const Binding *binding, Key key) {
    if (key == binding->keys[0] || key == binding->aliases[0] ||
        (binding->keys[0] == '0' && key >= '0' && key <= '9'))
        return 1;
    return key == binding->keys[1] || key == binding->aliases[1] ? -1 : 0;
}

static const Binding *find_binding(const App *app, const BindingList *list, Key key) {
    for (size_t i = 0; i < list->count; i++)
        if (direction_of(list->items[i], key) && applies(app, list->items[i]))
            return list->items[i];
    return NULL;
}

void keys_dispatch(App *app, Key key) {
    if (!key)
        return;
    BindingList list = list_bindings(app);
    const Binding *binding = find_binding(app, &list, key);
    LIST_FREE(&list);
    if (binding)
        binding->run(app, direction_of(binding, key));
    else if (key > ' ' && key < PRESS_BACKSPACE)
        app_say(app, ROLE_FAINT, "%c does nothing here. ? lists the keys.", key);
}

static void add_hints(Line *line, const App *app, const BindingList *list, uint32_t ranks) {
    line->count = 0;
    for (size_t i = 0; i < list->count; i++) {
        const Binding *binding = list->items[i];
        if (!binding->hint || !(ranks >> binding->rank & 1) ||
            find_binding(app, list, binding->keys[0]) != binding)
            continue;
        add_key(line, line->count ? "  " : " ", binding->keys[0]);
        add_key(line, "/", binding->keys[1]);
        line_format(line, ROLE_PLAIN, " %s", binding->hint);
    }
}

void keys_add_footer(Line *line, const App *app, int width) {
    BindingList list = list_bindings(app);
    uint32_t ranks = 0;
    for (int rank = HIGHEST_RANK; rank >= 0; rank--) {
        add_hints(line, app, &list, ranks | 1U << rank);
        if (line_width(line) <= width)
            ranks |= 1U << rank;
    }
    add_hints(line, app, &list, ranks);
    LIST_FREE(&list);
}

static void add_help_row(Page *page, const Binding *binding) {
    Line line = {0};
    add_key(&line, " ", binding->keys[0]);
    add_key(&line, " ", binding->keys[1]);
    add_key(&line, " ", binding->aliases[0]);
    add_key(&line, " ", binding->aliases[1]);
    line_pad(&line, KEYS_WIDTH);
    line_add(&line, ROLE_PLAIN, binding->help);
    page_wrap(page, &line, KEYS_WIDTH);
}

/* The blank line between groups that is nearest to the middle. */
static size_t find_split(const Page *page) {
    size_t count = page->lines.count, best = count;
    for (size_t i = 0; i < count; i++)
        if (page->lines.items[i].line.count == 0 && MAX(i, count - i) < MAX(best, count - best))
            best = i;
    return best;
}

void keys_add_help(Page *page, const App *app) {
    bool is_wide = page->width >= TWO_COLUMNS;
    Page column = {.width = is_wide ? MIN(page->width / 2 - 1, 72) : page->width};
    BindingList list = list_bindings(app);
    for (size_t i = 0; i < list.count; i++) {
        if (list.items[i]->group && column.lines.count > 0)
            page_line(&column);
        if (list.items[i]->group)
            line_add(page_line(&column), ROLE_STRONG, list.items[i]->group);
        if (list.items[i]->help)
            add_help_row(&column, list.items[i]);
    }
    size_t count = column.lines.count, split = is_wide ? find_split(&column) : count;
    for (size_t left = 0, right = split + 1; left < split || right < count; left++, right++) {
        Line *line = page_line(page);
        if (left < split)
            line_append(line, &column.lines.items[left].line);
        if (right < count) {
            line_pad(line, column.width + 2);
            line_append(line, &column.lines.items[right].line);
        }
    }
    LIST_FREE(&list);
    page_free(&column);
}
