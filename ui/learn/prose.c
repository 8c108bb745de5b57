#include "ui/learn/prose.h"

typedef struct Paragraph {
    Line line;
    Role role;
    bool is_quoted, is_spaced;
} Paragraph;

static void add_words(Paragraph *paragraph, const char *words, size_t length) {
    if (paragraph->line.count > 0)
        line_add(&paragraph->line, ROLE_PLAIN, " ");
    for (const char *end = words + length; words < end; words++) {
        size_t piece = strcspn(words, "`\n");
        line_format(&paragraph->line, paragraph->is_quoted ? ROLE_ACCENT : paragraph->role, "%.*s",
                    (int)piece, words);
        words += piece;
        paragraph->is_quoted ^= *words == '`';
    }
}

static void end_paragraph(Page *page, Paragraph *paragraph, int indent) {
    if (paragraph->line.count > 0)
        page_wrap(page, &paragraph->line, indent);
    paragraph->is_quoted = false;
}

static void add_lines(Page *page, Paragraph *paragraph, const char *prose, int indent) {
    while (*prose) {
        size_t length = strcspn(prose, "\n"), margin = strspn(prose, " \t");
        if (length == 0 || margin > 0)
            end_paragraph(page, paragraph, indent);
        if (margin > 0) {
            line_format(&paragraph->line, ROLE_TYPE, "%*s%.*s", (int)margin, "",
                        (int)(length - margin), prose + margin);
            end_paragraph(page, paragraph, (int)margin);
        } else if (length > 0) {
            add_words(paragraph, prose, length);
        } else if (paragraph->is_spaced) {
            page_line(page);
        }
        prose += length + (prose[length] == '\n');
    }
    end_paragraph(page, paragraph, indent);
}

void prose_add(Page *page, const char *prose, bool is_spaced) {
    add_lines(page, &(Paragraph){.role = ROLE_PLAIN, .is_spaced = is_spaced}, prose, 0);
}

void prose_add_marked(Page *page, Role role, const char *sign, const char *prose) {
    Paragraph paragraph = {.role = role};
    line_add(&paragraph.line, role, sign);
    add_lines(page, &paragraph, prose, 2);
}
