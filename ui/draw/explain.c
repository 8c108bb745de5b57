#include "ui/draw/explain.h"

#include "ui/draw/figure.h"

enum {
    INDENT = 11,
    PRINTED_WIDTH = 100
};

static void add_orderings(Page *page, const Pass *pass) {
    for (const Ordering *order = pass->orderings; order && (order->before || order->after);
         order++) {
        Line line = {0};
        line_add(&line, ROLE_FAINT, order->before ? "Before" : "After");
        line_pad(&line, INDENT);
        line_add(&line, ROLE_STRONG, order->before ? order->before : order->after);
        line_format(&line, ROLE_PLAIN, ": %s", order->reason);
        page_wrap(page, &line, INDENT);
    }
}

static void add_example(Page *page, const Pass *pass, const Pass *const *passes) {
    Setup setup = {.path = "example", .source = pass->example, .stop_after = pass->name};
    setup.passes = passes;
    Error error;
    Session *session = pass->example ? session_open(&setup, NULL, &error) : NULL;
    if (!session)
        return;
    int index = pipeline_find(session->pipeline, pass->name, &error);
    const Stage *stage = index >= 0 ? &session->pipeline->stages.items[index] : NULL;
    if (stage && stage_rewrite_count(stage) > 0) {
        Listing listing = {0};
        listing_of_change(&listing, session->model, stage->first_step, stage->last_step, NULL);
        page_heading(page, "Example, before and after");
        figure_add_to_page(page, &listing, 0);
        listing_free(&listing);
    }
    session_free(session);
}

void explain_add_pass(Page *page, const Pass *pass, const Pass *const *passes, bool with_rules) {
    page_paragraph(page, ROLE_STRONG, 0, pass->summary);
    if (pass->formula || pass->condition || pass->benefit || pass->orderings)
        page_line(page);
    page_field(page, "Formula", INDENT, ROLE_TYPE, pass->formula);
    page_field(page, "Holds", INDENT, ROLE_PLAIN, pass->condition);
    page_field(page, "Benefit", INDENT, ROLE_PLAIN, pass->benefit);
    add_orderings(page, pass);
    add_example(page, pass, passes);
    if (with_rules && pass->rules) {
        page_heading(page, "Rules");
        page_paragraph(page, ROLE_PLAIN, 0, pass->rules);
    }
}

void explain_print_pass(Text *text, const Pass *pass, const Pass *const *passes, bool with_rules) {
    Style style = style_detect(stdout);
    Page page = {.width = PRINTED_WIDTH};
    explain_add_pass(&page, pass, passes, with_rules);
    page_print(text, &page, style);
}
