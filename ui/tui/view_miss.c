/* One miss: the rule's pattern beside the model's nodes, with the defect marked. */
#include "ui/draw/label.h"
#include "ui/tui/views.h"

enum {
    INDENT = 11,
    MAX_SITES = 50
};

static void add_pattern(Page *page, const Miss *miss) {
    const char *at = miss->pattern;
    const Defect *defect = &miss->defects[0];
    Line line = {0};
    line_add(&line, ROLE_FAINT, "Pattern");
    line_pad(&line, INDENT);
    if (defect->start && defect->start >= at && defect->end <= at + strlen(at)) {
        line_format(&line, ROLE_TYPE, "%.*s", (int)(defect->start - at), at);
        line_format(&line, ROLE_FAULT, "%.*s", (int)(defect->end - defect->start), defect->start);
        at = defect->end;
    }
    line_add(&line, ROLE_TYPE, at);
    page_wrap(page, &line, INDENT);
}

static void add_model_node(Line *line, const Node *node, bool at_fault, int width) {
    Line label = {0};
    line_add(&label, at_fault ? ROLE_FAULT : label_op_role(node), node->op->name);
    for (int port = 0; port < MIN(node->input_count, 4); port++) {
        if (node_is_const(node_producer(node, port)) && node_input(node, port)->constant) {
            line_add(&label, ROLE_PLAIN, " ");
            label_add_constant(&label, node_input(node, port)->constant);
        }
    }
    int label_width = MIN(width / 2, 28);
    line_cut(&label, label_width - 1);
    line_pad(&label, label_width);
    line_take(line, &label);
    line_add_name(line, ROLE_PLAIN, node_source_name(node), width - label_width);
}

static void add_rows(Page *page, const Miss *miss) {
    int left = 16;
    for (int i = 0; i < miss->row_count; i++)
        left = MAX(left, miss->rows[i].pattern ? (int)strlen(miss->rows[i].pattern) + 4 : 0);
    left = MIN(left, page->width * 2 / 5);
    page_line(page);
    line_format(page_line(page), ROLE_ACCENT, "  %-*s  The model has", left - 2, "The rule wants");
    for (int i = 0; i < miss->row_count; i++) {
        const MissRow *row = &miss->rows[i];
        Line *line =
            page_link(page, (Link){row->node ? LINK_NODE : LINK_NONE, row->node, miss->step});
        line_add(line, row->at_fault ? ROLE_FAULT : ROLE_ADDED, row->at_fault ? "✗ " : "✓ ");
        line_add(line, row->at_fault ? ROLE_FAULT : ROLE_TYPE,
                 row->pattern ? row->pattern : "nothing");
        line_cut(line, left - 1);
        line_pad(line, left);
        line_add(line, ROLE_FAINT, "│ ");
        if (row->node)
            add_model_node(line, row->node, row->at_fault, page->width - left - 2);
        else
            line_add(line, ROLE_FAULT, "nothing");
    }
}

static void add_party(Page *page, const char *label, Node *node, size_t step) {
    if (!node)
        return;
    Line *line =
        page_link(page, (Link){LINK_NODE, node, node_exists_at(node, step) ? step : node->made_by});
    line_format(line, ROLE_FAINT, "%-*s", INDENT, label);
    line_add_name(line, ROLE_PLAIN, node_source_name(node), page->width - INDENT - 24);
    line_format(line, ROLE_FAINT, "  %s", node->op->name);
}

static void add_miss(Page *page, const WhyEntry *entry) {
    const Miss *miss = &entry->miss;
    for (int i = 0; i < miss->defect_count; i++) {
        page_paragraph(page, ROLE_STRONG, 0, miss->defects[i].message);
        add_party(page, "Culprit", miss->defects[i].culprit, miss->step);
        add_party(page, "Related", miss->defects[i].related, miss->step);
        page_field(page, "Remedy", INDENT, ROLE_ADDED, miss->defects[i].remedy);
    }
    page_field(page, "Forced", INDENT, ROLE_CHANGED, entry->trial);
    if (miss->pattern)
        add_pattern(page, miss);
    if (miss->row_count > 0)
        add_rows(page, miss);
    page_line(page);
    for (size_t i = 0; i < MIN(entry->site_count, MAX_SITES); i++)
        add_party(page, i ? "" : label_plural(entry->site_count, "site").text, entry->sites[i],
                  miss->step);
}

static void fill(App *app, Page *page) {
    WhyReport *report;
    const WhyEntry *entry = why_find_entry(app, app->place.item, &report);
    if (!entry)
        return;
    const Miss *miss = &entry->miss;
    Line line = {0};
    line_add(&line, ROLE_ACCENT, app->session->pipeline->stages.items[miss->pass].pass->name);
    line_format(&line, ROLE_PLAIN, " missed at %s", node_source_name(miss->site));
    if (miss->of > 0)
        line_format(&line, ROLE_PLAIN, ": %d of %d nodes match rule %s", miss->matched, miss->of,
                    miss->rule);
    page_wrap(page, &line, 2);
    page_line(page);
    history_seek(app->model, miss->step);
    add_miss(page, entry);
    history_seek(app->model, app->place.step);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)app, (void)side;
    line_add(title, ROLE_STRONG, "Miss");
}

const View miss_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

void why_try_entry(App *app, int direction) {
    (void)direction;
    WhyReport *report;
    WhyEntry *entry = why_find_entry(app, app->place.item, &report);
    Error error;
    if (entry && !why_try(app->session, report, entry, app_start_progress(app), &error))
        app_fail(app, &error);
    app->page_is_stale = true;
}
