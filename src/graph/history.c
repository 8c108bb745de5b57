#include "src/graph/history.h"

#include "src/graph/internal.h"

/* A rewrite that adds more nodes than this moves them, and fuses none. */
enum {
    MOST_HEIRS = 64
};

/* Makes the node the producer of its outputs and the owner of its bodies. */
static void claim(Node *node) {
    for (int port = 0; port < node->output_count; port++) {
        node->outputs[port]->producer = node;
        node->outputs[port]->port = port;
    }
    for (int i = 0; i < node->body_count; i++)
        node->bodies[i].graph->owner = node;
}

static void take_out(Node *node) {
    for (int port = 0; port < node->input_count; port++)
        input_unlink(&node->inputs[port]);
    node_unlink(node);
}

static void apply(JournalEntry *entry) {
    Node *node = entry->node;
    switch (entry->kind) {
    case JOURNAL_ADD:
        entry->former = node->body_count ? node->bodies[0].graph->owner : NULL;
        node_link(node, entry->before);
        for (int port = 0; port < node->input_count; port++)
            input_append(&node->inputs[port]);
        claim(node);
        break;
    case JOURNAL_REMOVE:
        take_out(node);
        break;
    case JOURNAL_MOVE:
        entry->former = node->next;
        node_unlink(node);
        node_link(node, entry->before);
        break;
    case JOURNAL_SET_INPUT: {
        Input *input = &node->inputs[entry->number];
        entry->old_tensor = input->tensor;
        entry->old_previous = input->previous;
        input_unlink(input);
        input->tensor = entry->new_tensor;
        input_append(input);
        break;
    }
    case JOURNAL_DROP_CONTROLS:
        entry->number = node->control_count;
        node->control_count = 0;
        break;
    }
}

static void undo(const JournalEntry *entry) {
    Node *node = entry->node;
    switch (entry->kind) {
    case JOURNAL_ADD:
        take_out(node);
        for (int i = 0; i < node->body_count && entry->former; i++)
            node->bodies[i].graph->owner = entry->former;
        break;
    case JOURNAL_REMOVE:
        node_link(node, node->next);
        for (int port = node->input_count - 1; port >= 0; port--)
            input_link(&node->inputs[port], node->inputs[port].previous);
        claim(node);
        break;
    case JOURNAL_MOVE:
        node_unlink(node);
        node_link(node, entry->former);
        break;
    case JOURNAL_SET_INPUT: {
        Input *input = &node->inputs[entry->number];
        input_unlink(input);
        input->tensor = entry->old_tensor;
        input_link(input, entry->old_previous);
        break;
    }
    case JOURNAL_DROP_CONTROLS:
        node->control_count = entry->number;
        break;
    }
}

void journal_record(History *history, JournalEntry entry) {
    apply(&entry);
    LIST_PUSH(&history->journal, entry);
}

void journal_roll_back(History *history, size_t first) {
    while (history->journal.count > first)
        undo(&LIST_POP(&history->journal));
}

void journal_mark_removals(const History *history, const Rewrite *rewrite, size_t step) {
    for (size_t i = rewrite->first_edit; i < rewrite->end_edit; i++)
        if (history->journal.items[i].kind == JOURNAL_REMOVE)
            history->journal.items[i].node->removed_by = (uint32_t)step;
}

size_t history_last_step(const Model *model) {
    return model->history.rewrites.count;
}

const Rewrite *history_rewrite(const Model *model, size_t step) {
    return &model->history.rewrites.items[step - 1];
}

/* How many of the journal's entries are applied at that step. */
static size_t edits_at(const Model *model, size_t step) {
    return step ? history_rewrite(model, step)->end_edit : 0;
}

void history_seek(Model *model, size_t step) {
    History *history = &model->history;
    step = MIN(step, history_last_step(model));
    size_t at = edits_at(model, history->step), goal = edits_at(model, step);
    for (; at < goal; at++)
        apply(&history->journal.items[at]);
    for (; at > goal; at--)
        undo(&history->journal.items[at - 1]);
    history->step = step;
}

bool node_exists_at(const Node *node, size_t step) {
    return node->made_by <= step && (!node->removed_by || node->removed_by > step);
}

/* `places` leads from an input to its place in the list, counted from 1. */
static void note_rewiring(Change *change, Map *places, const JournalEntry *entry) {
    void **slot = map_slot_number(places, (uintptr_t)&entry->node->inputs[entry->number]);
    if (!*slot) {
        LIST_PUSH(&change->rewired, (Rewiring){entry->node, entry->number, entry->old_tensor});
        *slot = map_number_as_value(change->rewired.count);
    }
    change->rewired.items[(uintptr_t)*slot - 1].after = entry->new_tensor;
}

Change history_change(const Model *model, size_t from_step, size_t to_step) {
    Change change = {0};
    Map places = {0};
    for (size_t i = edits_at(model, from_step); i < edits_at(model, to_step); i++) {
        const JournalEntry *entry = &model->history.journal.items[i];
        bool before = node_exists_at(entry->node, from_step);
        bool after = node_exists_at(entry->node, to_step);
        if (entry->kind == JOURNAL_ADD && after)
            LIST_PUSH(&change.added, entry->node);
        else if (entry->kind == JOURNAL_REMOVE && before)
            LIST_PUSH(&change.removed, entry->node);
        else if (entry->kind == JOURNAL_SET_INPUT && before && after)
            note_rewiring(&change, &places, entry);
        else if (entry->kind == JOURNAL_DROP_CONTROLS && before && after)
            LIST_PUSH(&change.uncontrolled, entry->node);
    }
    map_free(&places);
    return change;
}

void change_free(Change *change) {
    LIST_FREE(&change->removed);
    LIST_FREE(&change->added);
    LIST_FREE(&change->rewired);
    LIST_FREE(&change->uncontrolled);
}

int node_compare_order(const void *a, const void *b) {
    const Node *left = *(Node *const *)a, *right = *(Node *const *)b;
    if (left->graph != right->graph)
        return left->graph->id < right->graph->id ? -1 : 1;
    return (left->order > right->order) - (left->order < right->order);
}

static int compare_ids(const void *a, const void *b) {
    const Node *left = *(Node *const *)a, *right = *(Node *const *)b;
    return (left->id > right->id) - (left->id < right->id);
}

static bool has_heir(const Change *change, const Node *removed) {
    for (size_t i = 0; i < change->added.count; i++)
        if (change->added.items[i]->origin == removed->origin &&
            !node_is_const(change->added.items[i]))
            return true;
    return false;
}

/* A new node stands for the removed ones of its own origin. The one that takes the root's name also
 * stands for those that leave no heir. */
static void list_predecessors(const Model *model, const Node *node, NodeList *list) {
    Change change = history_change(model, node->made_by - 1, node->made_by);
    const Node *root = history_rewrite(model, node->made_by)->root;
    bool is_roots_heir = root && node->name == root->name && change.added.count < MOST_HEIRS;
    for (size_t i = 0; i < change.removed.count; i++) {
        Node *removed = change.removed.items[i];
        bool is_orphan = is_roots_heir && (!node_is_const(removed) || node_is_const(node)) &&
                         !has_heir(&change, removed);
        if (removed->origin == node->origin || is_orphan)
            LIST_PUSH(list, removed);
    }
    LIST_PUSH(list, (Node *)node->origin);
    change_free(&change);
}

void history_list_sources(const Model *model, const Node *node, NodeList *list) {
    size_t first = list->count;
    Map seen = {0};
    NodeList pending = {0};
    LIST_PUSH(&pending, (Node *)node);
    while (pending.count) {
        Node *next = LIST_POP(&pending);
        void **slot = map_slot_number(&seen, next->id);
        if (*slot)
            continue;
        *slot = next;
        if (next->made_by)
            list_predecessors(model, next, &pending);
        else
            LIST_PUSH(list, next);
    }
    if (list->count > first)
        qsort(list->items + first, list->count - first, sizeof(Node *), compare_ids);
    LIST_FREE(&pending);
    map_free(&seen);
}

struct Fork {
    size_t step;
    History later; /* its rewrites keep their places in the whole journal */
};

Fork *history_fork(Model *model) {
    History *history = &model->history;
    Fork *fork = memory_allocate(1, sizeof *fork);
    fork->step = history->step;
    for (size_t i = fork->step; i < history->rewrites.count; i++) {
        journal_mark_removals(history, &history->rewrites.items[i], 0);
        LIST_PUSH(&fork->later.rewrites, history->rewrites.items[i]);
    }
    for (size_t i = edits_at(model, fork->step); i < history->journal.count; i++)
        LIST_PUSH(&fork->later.journal, history->journal.items[i]);
    history->journal.count = edits_at(model, fork->step);
    history->rewrites.count = fork->step;
    history->fork_count++;
    return fork;
}

void history_rejoin(Model *model, Fork *fork) {
    History *history = &model->history;
    history_seek(model, fork->step);
    while (history->rewrites.count > fork->step)
        journal_mark_removals(history, &LIST_POP(&history->rewrites), 0);
    history->journal.count = edits_at(model, fork->step);
    for (size_t i = 0; i < fork->later.journal.count; i++)
        LIST_PUSH(&history->journal, fork->later.journal.items[i]);
    for (size_t i = 0; i < fork->later.rewrites.count; i++) {
        LIST_PUSH(&history->rewrites, fork->later.rewrites.items[i]);
        journal_mark_removals(history, &LIST_LAST(&history->rewrites), history->rewrites.count);
    }
    history->fork_count--;
    LIST_FREE(&fork->later.journal);
    LIST_FREE(&fork->later.rewrites);
    free(fork);
}
