#include "ui/draw/tally.h"

#include "ui/draw/label.h"

enum {
    NUMBER_WIDTH = 8,
    MAX_BAR = 48,
    MAX_DIFFERENCES = 8
};

void tally_count(Tally *tally, Side side, const char *name, Link link) {
    void **slot = map_slot(&tally->places, name);
    if (!*slot) {
        LIST_PUSH(&tally->entries, (Count){name, .first = link});
        *slot = map_number_as_value(tally->entries.count);
    }
    Count *entry = &tally->entries.items[(uintptr_t)*slot - 1];
    if (entry->counts[side]++ == 0)
        entry->first = link;
    tally->totals[side]++;
}

void tally_ops(Tally *tally, Side side, const Model *model) {
    NodeList nodes = {0};
    graph_list_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        if (!node_is_const(nodes.items[i]) && !node_is_end(nodes.items[i]))
            tally_count(tally, side, nodes.items[i]->op->name,
                        (Link){LINK_NODE, nodes.items[i], model->history.step});
    LIST_FREE(&nodes);
}

void tally_rules(Tally *tally, const Model *model, const Stage *stage) {
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++) {
        const char *rule = history_rewrite(model, step)->rule;
        tally_count(tally, AFTER, rule ? rule : stage->pass->name,
                    (Link){LINK_REWRITE, NULL, step});
    }
}

void tally_roots(Tally *tally, const Model *model, const Stage *stage) {
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++) {
        const Node *root = history_rewrite(model, step)->root;
        if (root)
            tally_count(tally, AFTER, root->op->name, (Link){LINK_REWRITE, NULL, step});
    }
}

static size_t larger_side(const Count *entry) {
    return MAX(entry->counts[BEFORE], entry->counts[AFTER]);
}

static int compare_counts(const void *a, const void *b) {
    size_t left = larger_side(a), right = larger_side(b);
    bool left_stays = ((const Count *)a)->counts[AFTER],
         right_stays = ((const Count *)b)->counts[AFTER];
    if (left_stays != right_stays)
        return left_stays - right_stays;
    if (left != right)
        return left > right ? -1 : 1;
    return strcmp(((const Count *)a)->name, ((const Count *)b)->name);
}

void tally_sort(Tally *tally) {
    LIST_SORT(&tally->entries, compare_counts);
    map_free(&tally->places);
}

void tally_free(Tally *tally) {
    LIST_FREE(&tally->entries);
    map_free(&tally->places);
}

static Role bar_role(const Count *entry, Side side, bool is_pair) {
    if (!is_pair || entry->counts[BEFORE] == entry->counts[AFTER])
        return ROLE_TYPE;
    if (side == BEFORE)
        return entry->counts[BEFORE] > entry->counts[AFTER] ? ROLE_REMOVED : ROLE_FAINT;
    return entry->counts[AFTER] > entry->counts[BEFORE] ? ROLE_ADDED : ROLE_FAINT;
}

void tally_add_bars(Page *page, const Tally *tally, const char *const *headings) {
    int name_width = 8, sides = headings ? 2 : 1;
    size_t largest = 1;
    for (size_t i = 0; i < tally->entries.count; i++) {
        name_width = MAX(name_width, (int)strlen(tally->entries.items[i].name));
        largest = MAX(largest, larger_side(&tally->entries.items[i]));
    }
    name_width = MIN(name_width, page->width / (sides + 1));
    int column = MIN((page->width - name_width) / sides, MAX_BAR + NUMBER_WIDTH);
    Line *head = headings ? page_line(page) : NULL;
    for (Side side = BEFORE; head && side < SIDE_COUNT; side++) {
        line_pad(head, name_width + (int)side * column);
        line_format(head, ROLE_STRONG, "%*s ", NUMBER_WIDTH, label_count(tally->totals[side]).text);
        line_add_name(head, ROLE_STRONG, headings[side], column - NUMBER_WIDTH - 1);
    }
    for (size_t i = 0; i < tally->entries.count; i++) {
        const Count *entry = &tally->entries.items[i];
        Line *line = page_link(page, entry->first);
        line_add_name(line, ROLE_PLAIN, entry->name, name_width);
        for (int at = 0; at < sides; at++) {
            Side side = headings ? (Side)at : AFTER;
            size_t value = entry->counts[side];
            line_pad(line, name_width + at * column);
            line_format(line, ROLE_PLAIN, "%*s ", NUMBER_WIDTH,
                        value ? label_count(value).text : "");
            line_add_bar(line, bar_role(entry, side, headings), value, largest,
                         column - NUMBER_WIDTH - 1);
        }
    }
}

bool tally_print_difference(Text *text, const Tally *tally) {
    int listed = 0;
    for (size_t i = 0; i < tally->entries.count; i++) {
        const Count *entry = &tally->entries.items[i];
        long change = (long)entry->counts[AFTER] - (long)entry->counts[BEFORE];
        if (change == 0)
            continue;
        if (listed == MAX_DIFFERENCES) {
            text_append(text, ", …");
            break;
        }
        text_format(text, "%s%+ld %s", listed++ ? ", " : "", change, entry->name);
    }
    return listed > 0;
}
