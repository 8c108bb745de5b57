#include "ui/draw/life.h"

#include "ui/draw/label.h"

enum {
    MAX_SOURCES = 100,
    SOURCE_WIDTH = 32,
    MAX_CHAPTERS = 12, /* rewrites followed */
    MAX_HEIRS = 8      /* nodes followed from one of them */
};

static void add_rewrite(Line *line, const Session *session, size_t step) {
    const char *rule = history_rewrite(session->model, step)->rule;
    const Stage *stage = session_stage_at(session, step);
    line_add(line, ROLE_STRONG, stage->pass->name);
    if (rule && *rule && !string_equal(rule, stage->pass->name))
        line_format(line, ROLE_FAINT, stage->rules ? ", rule %s" : " (%s)", rule);
}

void life_add_brief(Line *line, const Session *session, const Node *node, int width) {
    Line fate = {0};
    if (node->removed_by) {
        line_add(&fate, ROLE_FAINT, "; removed by ");
        line_add(&fate, ROLE_STRONG, session_stage_at(session, node->removed_by)->pass->name);
    }
    line_add(line, ROLE_FAINT, node->made_by ? "made by " : "from the file");
    if (node->made_by) {
        add_rewrite(line, session, node->made_by);
        NodeList sources = {0};
        history_list_sources(session->model, node, &sources);
        for (size_t i = 0; i < sources.count && line_width(line) < width; i++) {
            line_add(line, ROLE_FAINT, i ? ", " : ", from ");
            label_add_neighbour(line, ROLE_PLAIN, sources.items[i], node, SOURCE_WIDTH);
        }
        LIST_FREE(&sources);
    }
    line_cut(line, MAX(width - line_width(&fate), MIN(width, 48)));
    line_take(line, &fate);
}

static void add_step(Page *page, const Session *session, size_t step, Node *node) {
    Line *line = page_link(page, (Link){LINK_REWRITE, node, step});
    line_format(line, ROLE_FAINT, "step %zu  ", step);
    add_rewrite(line, session, step);
}

static void add_node(Page *page, Node *node, size_t step, Role role, const char *sign) {
    Line *line = page_link(page, (Link){LINK_NODE, node, step});
    line_format(line, role, "  %s ", sign);
    label_add_node(line, node, page->width - line_width(line));
}

static void add_origin(Page *page, const Session *session, Node *node) {
    page_heading(page, "Where it came from");
    if (!node->made_by) {
        line_add(page_link(page, (Link){LINK_NODE, node, 0}), ROLE_PLAIN, "It is in the file.");
        return;
    }
    add_step(page, session, node->made_by, node);
}

static void add_sources(Page *page, const Session *session, const Node *node) {
    NodeList sources = {0};
    history_list_sources(session->model, node, &sources);
    page_line(page);
    line_format(page_line(page), ROLE_ACCENT, "It stands for %s of the file",
                label_plural(sources.count, "node").text);
    for (size_t i = 0; i < MIN(sources.count, MAX_SOURCES); i++)
        add_node(page, sources.items[i], 0, ROLE_FAINT, "●");
    if (sources.count > MAX_SOURCES)
        line_format(page_line(page), ROLE_FAINT, "  … %zu more", sources.count - MAX_SOURCES);
    LIST_FREE(&sources);
}

static Node *first_to_go(const NodeList *nodes) {
    Node *first = NULL;
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i]->removed_by &&
            (!first || nodes->items[i]->removed_by < first->removed_by))
            first = nodes->items[i];
    return first;
}

/* Tells of the rewrite at `step`, and swaps the heirs that it removed for those that it added. */
static void add_chapter(Page *page, const Session *session, size_t step, NodeList *heirs) {
    size_t kept = 0;
    for (size_t i = 0; i < heirs->count; i++) {
        if (heirs->items[i]->removed_by == step)
            add_node(page, heirs->items[i], step - 1, ROLE_REMOVED, "-");
        else
            heirs->items[kept++] = heirs->items[i];
    }
    heirs->count = kept;
    Change change = history_change(session->model, step - 1, step);
    bool only_constants = true;
    for (size_t i = 0; i < change.added.count; i++)
        only_constants &= node_is_const(change.added.items[i]);
    for (size_t i = 0; i < change.added.count && heirs->count < kept + MAX_HEIRS; i++) {
        Node *added = change.added.items[i];
        if (only_constants || !node_is_const(added)) {
            add_node(page, added, step, ROLE_ADDED, "+");
            LIST_PUSH(heirs, added);
        }
    }
    change_free(&change);
}

static void add_fate(Page *page, const Session *session, Node *node) {
    size_t last_step = history_last_step(session->model);
    page_heading(page, "What became of it");
    if (!node->removed_by) {
        line_add(page_line(page), ROLE_PLAIN, "No rewrite removes it.");
        return;
    }
    NodeList heirs = {0};
    LIST_PUSH(&heirs, node);
    Node *next = node;
    for (int chapter = 0; next && chapter < MAX_CHAPTERS; chapter++, next = first_to_go(&heirs)) {
        add_step(page, session, next->removed_by, next);
        add_chapter(page, session, next->removed_by, &heirs);
    }
    line_add(page_line(page), ROLE_FAINT,
             next          ? "Later rewrites change these again."
             : heirs.count ? "In the result:"
                           : "Nothing stands for it in the result.");
    for (size_t i = 0; !next && i < heirs.count; i++)
        add_node(page, heirs.items[i], last_step, ROLE_FAINT, "●");
    LIST_FREE(&heirs);
}

void life_add_story(Page *page, const Session *session, Node *node) {
    add_origin(page, session, node);
    add_fate(page, session, node);
    if (node->made_by)
        add_sources(page, session, node);
}
