/* The misses: those of the selected pass or node first, then the rest of the model's. */
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/views.h"

enum {
    MAX_ENTRIES = 200,
    MAX_NEAR_NODE = 4
};

/* An item's lowest bit tells the report, and the rest the entry. */
enum {
    IN_WHOLE,
    IN_ASKED
};

void misses_forget(App *app) {
    miss_counts_free(&app->misses.counts);
    why_free(&app->misses.whole);
    why_free(&app->misses.asked);
    app->misses = (Misses){0};
}

size_t misses_of_stage(const App *app, int stage) {
    const Misses *misses = &app->misses;
    return misses->has_whole ? misses->whole.missed[stage]
                             : miss_counts_of_stage(&misses->counts, stage);
}

static bool explain(App *app, WhyQuery query, const Progress *progress, WhyReport *report,
                    Error *error) {
    why_free(report);
    *report = (WhyReport){0};
    return why_explain(app->session, query, progress, report, error);
}

static bool require_whole(App *app, const Progress *progress, Error *error) {
    Misses *misses = &app->misses;
    if (!misses->has_whole)
        misses->has_whole = explain(app, (WhyQuery){0}, progress, &misses->whole, error);
    return misses->has_whole;
}

static bool require_asked(App *app, Error *error) {
    Misses *misses = &app->misses;
    const Node *node = app->place.node;
    if (misses->has_asked && misses->asked_node == node && misses->asked_stage == app->place.stage)
        return true;
    misses->asked_node = node;
    misses->asked_stage = app->place.stage;
    WhyQuery query = {.node = node ? node->name : NULL};
    query.pass = !node && app_stage(app) ? app_stage(app)->pass->name : NULL;
    misses->has_asked = (query.node || query.pass) &&
                        explain(app, query, app_start_progress(app), &misses->asked, error);
    return misses->has_asked || (!query.node && !query.pass);
}

WhyEntry *why_find_entry(App *app, size_t item, WhyReport **report) {
    Error error;
    bool is_asked = item % 2 == IN_ASKED;
    *report = is_asked ? &app->misses.asked : &app->misses.whole;
    bool is_known =
        is_asked ? require_asked(app, &error) && app->misses.has_asked : app->misses.has_whole;
    return is_known && item / 2 < (*report)->entries.count ? &(*report)->entries.items[item / 2]
                                                           : NULL;
}

static void add_entry(Page *page, const App *app, const WhyEntry *entry, size_t item) {
    const Miss *miss = &entry->miss;
    Line *line = page_link(page, (Link){LINK_MISS, .step = item});
    line_add(line, ROLE_STRONG, app->session->pipeline->stages.items[miss->pass].pass->name);
    line_add(line, ROLE_FAINT, " at ");
    line_add_name(line, ROLE_PLAIN, node_source_name(miss->site), page->width / 3);
    if (entry->site_count > 1)
        line_format(line, ROLE_PLAIN, " and %zu more", entry->site_count - 1);
    line_format(line, ROLE_CHANGED, "  %s", miss_kind_name(miss->defects[0].kind));
    if (miss->of > 0)
        line_format(line, ROLE_FAINT, "  %d of %d match", miss->matched, miss->of);
    for (int i = 0; i < miss->defect_count; i++)
        page_paragraph(page, ROLE_PLAIN, 2, miss->defects[i].message);
}

static bool is_among(const WhyEntry *entry, const WhyReport *report, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (report->entries.items[i].miss.pass == entry->miss.pass &&
            report->entries.items[i].miss.site == entry->miss.site)
            return true;
    return false;
}

/* Returns how many entries it lists. */
static size_t add_asked(App *app, Page *page) {
    const WhyReport *report = &app->misses.asked;
    const Node *node = app->place.node;
    size_t count = MIN(report->entries.count, node ? MAX_NEAR_NODE : MAX_ENTRIES);
    if (node && report->fusing_step) {
        line_format(page_line(page), ROLE_ADDED, "%s is fused by %s.", node->name,
                    session_stage_at(app->session, report->fusing_step)->pass->name);
    } else if (node && count == 0) {
        line_format(page_line(page), ROLE_FAINT, "No rule narrowly missed %s.", node->name);
    } else if (node) {
        line_format(page_line(page), ROLE_ACCENT, "Near %s", node->name);
    } else {
        Text text = {0};
        text_format(&text, "%s: ", app_stage(app)->pass->name);
        why_print_count(&text, app->session, report, app->place.stage);
        line_add_text(page_line(page), ROLE_ACCENT, &text);
    }
    for (size_t i = 0; i < count; i++)
        add_entry(page, app, &report->entries.items[i], 2 * i + IN_ASKED);
    return count;
}

static void add_fusion_counts(App *app, Page *page) {
    bool has_heading = false;
    for (int index = 0; index < app_result_stage(app); index++) {
        const Stage *stage = &app->session->pipeline->stages.items[index];
        size_t fired = why_count_fired(app->session, &app->misses.whole, index);
        if (!stage->pass->is_fusion || !(fired || misses_of_stage(app, index)))
            continue;
        if (!has_heading)
            page_heading(page, "Fusions");
        has_heading = true;
        Text text = {0};
        why_print_count(&text, app->session, &app->misses.whole, index);
        Line *line = page_line(page);
        line_format(line, ROLE_PLAIN, "%-25s ", stage->pass->name);
        line_add_text(line, misses_of_stage(app, index) ? ROLE_CHANGED : ROLE_ADDED, &text);
    }
}

static void fill(App *app, Page *page) {
    Error error;
    if (!require_whole(app, app_start_progress(app), &error)) {
        page_paragraph(page, ROLE_REMOVED, 0, error.message);
        return;
    }
    size_t asked = 0, listed = 0;
    if (!require_asked(app, &error))
        page_paragraph(page, ROLE_FAINT, 0, error.message);
    else if (app->misses.has_asked)
        asked = add_asked(app, page);
    page_heading(page, asked ? "Elsewhere in the model" : "In the whole model");
    const WhyReport *whole = &app->misses.whole;
    for (size_t i = 0; i < MIN(whole->entries.count, MAX_ENTRIES); i++) {
        if (!is_among(&whole->entries.items[i], &app->misses.asked, asked)) {
            add_entry(page, app, &whole->entries.items[i], 2 * i + IN_WHOLE);
            listed++;
        }
    }
    if (listed == 0)
        line_add(page_line(page), ROLE_PLAIN, "No fusion was narrowly missed.");
    add_fusion_counts(app, page);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    line_add(title, ROLE_STRONG, "Why fusions did not fire");
    if (whatif_is_recording(app))
        line_add(title, ROLE_FAINT, "  by graphstep's rules, not OpenVINO's");
}

const View why_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};

/* A node that the rewrite on show made or removed is no miss, so then the pass is meant. */
void why_open(App *app, int direction) {
    (void)direction;
    Node *node = app->focus == FOCUS_PASSES ? NULL : app_node(app);
    if (node && (node_is_end(node) || (app->place.view == &change_view && app_row(app)->mark)))
        node = NULL;
    app_open_aside(app, &why_view, node, 0);
}
