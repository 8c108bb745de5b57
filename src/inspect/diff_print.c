#include "src/formats/formats.h"
#include "src/inspect/diff.h"

void diff_print_detail(Text *text, const DiffDetail *detail) {
    Text line = {0};
    text_format(&line, "%s: ", detail->what);
    if (detail->note && string_equal(detail->before, detail->after))
        text_append(&line, detail->note);
    else
        text_format(&line, detail->note ? "%s -> %s (%s)" : "%s -> %s", detail->before,
                    detail->after, detail->note);
    text_append_printable(text, text_string(&line));
    text_free(&line);
}

static void print_changed(Text *text, const DiffRow *row) {
    text_append_printable(text, row->before->name);
    if (!string_equal(row->before->name, row->after->name)) {
        text_append(text, " -> ");
        text_append_printable(text, row->after->name);
    }
    text_append(text, " (");
    text_append_printable(text, row->after->op->name);
    text_append(text, ")");
    for (int i = 0; i < row->detail_count; i++) {
        text_append(text, "\n      ");
        diff_print_detail(text, &row->details[i]);
    }
}

static void print_place(Text *text, const Graph *graph) {
    text_append(text, graph->owner ? "in a body of " : "in the main graph");
    text_append_printable(text, graph->owner ? graph->owner->name : "");
    text_append(text, ":\n");
}

static void print_totals(Text *text, const Diff *diff) {
    if (diff_change_count(diff) == 0)
        text_format(text, "no differences in %zu node%s", diff->rows.count,
                    diff->rows.count == 1 ? "" : "s");
    else
        text_format(text, "%zu removed, %zu added, %zu changed, %zu the same", diff->removed,
                    diff->added, diff->changed, diff->rows.count - diff_change_count(diff));
    if (diff->renamed > 0)
        text_format(text, "; %zu renamed", diff->renamed);
    text_append(text, "\n");
}

void diff_print(Text *text, const Diff *diff) {
    static const char *const signs[] = {
        [DIFF_REMOVED] = "- ", [DIFF_ADDED] = "+ ", [DIFF_CHANGED] = "~ "};
    size_t owner_rows[MAX_BODY_DEPTH + 2] = {0}, shown_owner = 0; /* counted from 1 */
    for (size_t i = 0; i < diff->rows.count; i++) {
        const DiffRow *row = &diff->rows.items[i];
        const Node *node = row->after ? row->after : row->before;
        int depth = MIN(row->depth, (int)MAX_BODY_DEPTH);
        owner_rows[depth + 1] = i + 1;
        if (row->kind == DIFF_SAME)
            continue;
        if (owner_rows[depth] != shown_owner)
            print_place(text, node->graph);
        shown_owner = owner_rows[depth];
        text_append(text, signs[row->kind]);
        if (row->before && row->after)
            print_changed(text, row);
        else
            text_graph_print_node(text, node);
        text_append(text, "\n");
    }
    print_totals(text, diff);
}
