#include "ui/draw/page.h"

Line *page_link(Page *page, Link link) {
    LIST_PUSH(&page->lines, (PageLine){.link = link});
    return &LIST_LAST(&page->lines).line;
}

Line *page_line(Page *page) {
    return page_link(page, (Link){0});
}

void page_heading(Page *page, const char *heading) {
    if (page->lines.count > 0)
        page_line(page);
    line_add(page_line(page), ROLE_ACCENT, heading);
}

/* Where the piece that starts at `first` ends: at a space, unless that leaves it half empty. */
static size_t find_break(const Line *line, size_t first, size_t room) {
    if (line->count - first <= room)
        return line->count;
    for (size_t end = first + room; end > first + room / 2; end--)
        if (line->items[end].character == ' ')
            return end;
    return first + room - (line->items[first + room].character == WIDE_TAIL);
}

/* Spaces that align a line with its neighbours are of no use once it wraps. */
static void squeeze(Line *line, size_t first) {
    size_t kept = first;
    for (size_t i = first; i < line->count; i++)
        if (line->items[i].character != ' ' || kept == first ||
            line->items[kept - 1].character != ' ')
            line->items[kept++] = line->items[i];
    line->count = MIN(line->count, kept);
}

void page_wrap(Page *page, Line *line, int indent) {
    if (line_width(line) > page->width)
        squeeze(line, (size_t)indent);
    size_t first = 0;
    do {
        Line *piece = page_line(page);
        line_pad(piece, first > 0 ? indent : 0);
        size_t end = find_break(line, first, (size_t)MAX(page->width - line_width(piece), 8));
        for (; first < end; first++)
            LIST_PUSH(piece, line->items[first]);
        while (first < line->count && line->items[first].character == ' ')
            first++;
    } while (first < line->count);
    LIST_FREE(line);
}

void page_field(Page *page, const char *label, int indent, Role role, const char *string) {
    for (; string && *string; label = "") {
        size_t length = strcspn(string, "\n");
        Line line = {0};
        line_add(&line, ROLE_FAINT, label);
        line_pad(&line, indent);
        line_format(&line, role, "%.*s", (int)length, string);
        page_wrap(page, &line, indent + (int)MIN(strspn(string, " "), 12));
        string += length + (string[length] == '\n');
    }
}

void page_paragraph(Page *page, Role role, int indent, const char *string) {
    page_field(page, "", indent, role, string);
}

void page_print(Text *text, Page *page, Style style) {
    for (size_t i = 0; i < page->lines.count; i++)
        cells_print(text, page->lines.items[i].line.items, page->lines.items[i].line.count, style);
    page_free(page);
}

void page_free(Page *page) {
    for (size_t i = 0; i < page->lines.count; i++)
        LIST_FREE(&page->lines.items[i].line);
    LIST_FREE(&page->lines);
}
