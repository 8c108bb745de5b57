/* A report's entries and counts as text. */
#include "src/inspect/why.h"

enum {
    WIDTH = 100,
    LISTED_SITES = 3
};

/* Frees the sentence. */
static void print_paragraph(Text *text, Text *sentence) {
    Text printable = {0};
    text_append_printable(&printable, text_string(sentence));
    text_append(text, "  ");
    text_append_wrapped(text, text_string(&printable), 2, WIDTH);
    text_append(text, "\n");
    text_free(&printable);
    text_free(sentence);
}

void why_print_heading(Text *text, const Session *session, const Miss *miss) {
    const Stage *stage = &session->pipeline->stages.items[miss->pass];
    text_format(text, "%s %s at ", stage->pass->name, miss->is_faint ? "came near" : "missed");
    text_append_printable(text, node_source_name(miss->site));
    if (miss->of && miss->matched == miss->of)
        text_format(text, ": all %d node%s rule %s\n", miss->of,
                    miss->of == 1 ? " matches" : "s match", miss->rule);
    else if (miss->of)
        text_format(text, ": %d of %d nodes match rule %s\n", miss->matched, miss->of, miss->rule);
    else
        text_format(text, ": rule %s\n", miss->rule);
}

static void print_pattern(Text *text, const Miss *miss) {
    const Defect *first = &miss->defects[0];
    text_append(text, "  ");
    text_append_printable(text, miss->pattern);
    text_append(text, "\n");
    if (!first->start)
        return;
    text_format(text, "  %*s", (int)(first->start - miss->pattern), "");
    for (const char *at = first->start; at < first->end; at++)
        text_append(text, "^");
    text_append(text, "\n");
}

static void print_other_sites(Text *sentence, const WhyEntry *entry, size_t fired) {
    size_t others = entry->site_count - 1;
    if (others)
        text_format(sentence, " The same holds at %zu more site%s:", others,
                    others == 1 ? "" : "s");
    for (size_t i = 1; i <= MIN(others, LISTED_SITES); i++)
        text_format(sentence, " %s%s", node_source_name(entry->sites[i]), i == others ? "." : ",");
    text_append(sentence, others > LISTED_SITES ? " and so on." : "");
    if (fired)
        text_format(sentence, " It fired at %zu other site%s.", fired, fired == 1 ? "" : "s");
}

void why_print_entry(Text *text, const Session *session, const WhyReport *report,
                     const WhyEntry *entry) {
    const Miss *miss = &entry->miss;
    Text sentence = {0};
    why_print_heading(text, session, miss);
    if (miss->pattern)
        print_pattern(text, miss);
    for (int i = 0; i < miss->defect_count; i++)
        text_format(&sentence, "%s%s", i ? " Also: " : "", miss->defects[i].message);
    print_other_sites(&sentence, entry, why_count_fired(session, report, miss->pass));
    print_paragraph(text, &sentence);
    if (entry->trial) {
        text_append(&sentence, entry->trial);
        print_paragraph(text, &sentence);
    }
    for (int i = 0; i < miss->defect_count; i++)
        if (miss->defects[i].remedy)
            text_format(&sentence, "%s%s",
                        sentence.length ? "; and " : "To make it fire: ", miss->defects[i].remedy);
    if (sentence.length) {
        text_append(&sentence, ".");
        print_paragraph(text, &sentence);
    }
}

void why_print_count(Text *text, const Session *session, const WhyReport *report, int index) {
    const Stage *stage = &session->pipeline->stages.items[index];
    const char *verb = stage->pass->is_fusion ? "fused" : "rewritten";
    size_t fired = why_count_fired(session, report, index), missed = report->missed[index];
    bool has_likeness = false;
    for (size_t i = 0; i < report->entries.count; i++)
        has_likeness |= report->entries.items[i].miss.pass == index;
    if (missed || fired == 1)
        text_format(text, "%zu of %zu %s", fired, fired + missed, verb);
    else if (fired)
        text_format(text, "all %zu %s", fired, verb);
    else if (has_likeness)
        text_format(text, "none %s, and only distant likenesses found", verb);
    else if (!stage->enabled && !stage->rules)
        text_append(text, "switched off");
    else
        text_append(text, "nothing like it in this model");
    if (report->foreign[index].count)
        text_format(text, ", %sby OpenVINO's %s", fired > 1 ? "the first " : "",
                    session_stage_at(session, report->foreign[index].first_step)->pass->name);
}
