#include "ui/tui/prompt.h"

#include "ui/tui/app.h"

enum {
    MAX_ANSWER = 4096
};

static void insert(Prompt *prompt, uint32_t character) {
    if (prompt->characters.count >= MAX_ANSWER)
        return;
    LIST_PUSH(&prompt->characters, 0);
    uint32_t *at = prompt->characters.items + prompt->cursor++;
    memmove(at + 1, at, (prompt->characters.count - prompt->cursor) * sizeof *at);
    *at = character;
}

static void erase(Prompt *prompt, size_t first, size_t end) {
    if (first >= end || end > prompt->characters.count)
        return;
    uint32_t *characters = prompt->characters.items;
    memmove(characters + first, characters + end,
            (prompt->characters.count - end) * sizeof *characters);
    prompt->characters.count -= end - first;
    prompt->cursor = first;
}

static Text spell(const Prompt *prompt, size_t first, size_t end) {
    Text text = {0};
    for (size_t i = first; i < MIN(end, prompt->characters.count); i++)
        text_append_character(&text, prompt->characters.items[i]);
    return text;
}

void prompt_open(App *app, Prompt prompt, const char *label, const char *answer) {
    snprintf(prompt.label.text, sizeof prompt.label.text, "%s", label);
    while (*answer) {
        uint32_t character = '?';
        size_t length = utf8_decode(answer, &character);
        answer += MAX(length, 1);
        insert(&prompt, character);
    }
    prompt_close(&app->prompt);
    app->prompt = prompt;
}

void prompt_close(Prompt *prompt) {
    LIST_FREE(&prompt->characters);
    *prompt = (Prompt){0};
}

static size_t find_word_start(const Prompt *prompt) {
    size_t at = prompt->cursor ? prompt->cursor - 1 : 0;
    while (at > 0 && prompt->characters.items[at - 1] != ' ' &&
           prompt->characters.items[at - 1] != '/')
        at--;
    return at;
}

/* False for a key that does not edit. */
static bool edit(Prompt *prompt, Key key) {
    size_t cursor = prompt->cursor, count = prompt->characters.count;
    if (key == PRESS_BACKSPACE)
        erase(prompt, cursor - 1, cursor);
    else if (key == PRESS_DELETE)
        erase(prompt, cursor, cursor + 1);
    else if (key == PRESS_CONTROL('u'))
        erase(prompt, 0, cursor);
    else if (key == PRESS_CONTROL('w'))
        erase(prompt, find_word_start(prompt), cursor);
    else if (key == PRESS_LEFT)
        prompt->cursor -= cursor > 0;
    else if (key == PRESS_RIGHT)
        prompt->cursor += cursor < count;
    else if (key == PRESS_HOME || key == PRESS_CONTROL('a'))
        prompt->cursor = 0;
    else if (key == PRESS_END || key == PRESS_CONTROL('e'))
        prompt->cursor = count;
    else if (key >= ' ' && key < PRESS_UP)
        insert(prompt, (uint32_t)key);
    else
        return false;
    return true;
}

void prompt_press(App *app, Key key) {
    Prompt *prompt = &app->prompt;
    bool is_edit = edit(prompt, key);
    Prompt before = *prompt;
    Text answer = spell(prompt, 0, SIZE_MAX);
    if (key == PRESS_ENTER || key == PRESS_ESCAPE)
        prompt_close(prompt);
    if (key == PRESS_ENTER)
        before.accept(app, text_string(&answer), before.choice);
    else if (key == PRESS_ESCAPE && before.cancel)
        before.cancel(app);
    else if (is_edit && before.change)
        before.change(app, text_string(&answer));
    else if (!is_edit && key != PRESS_ESCAPE && before.other_key)
        before.other_key(app, key);
    text_free(&answer);
}

void prompt_add_line(Line *line, const Prompt *prompt, int width) {
    Text head = spell(prompt, 0, prompt->cursor),
         tail = spell(prompt, prompt->cursor + 1, SIZE_MAX);
    Text under = spell(prompt, prompt->cursor, prompt->cursor + 1);
    line_format(line, ROLE_ACCENT, " %s ", prompt->label.text);
    line_add_name(line, ROLE_PLAIN, text_string(&head), width - line_width(line) - 4);
    line_add(line, ROLE_SELECTED, under.length ? text_string(&under) : " ");
    line_add_text(line, ROLE_PLAIN, &tail);
    text_free(&head);
    text_free(&under);
    Line hint = {0};
    line_format(&hint, ROLE_FAINT, "  %s ", prompt->hint ? prompt->hint : "esc cancel");
    if (line_width(line) + line_width(&hint) > width)
        hint.count = 0;
    line_pad(line, width - line_width(&hint));
    line_take(line, &hint);
}
