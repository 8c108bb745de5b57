/* A list of lines, some of which lead somewhere. The UI scrolls through a page, and a batch
 * command prints it. All zeros, with a width, is an empty page. */
#pragma once

#include "src/graph/graph.h"
#include "ui/draw/line.h"

typedef enum LinkKind {
    LINK_NONE,
    LINK_NODE,    /* `node`, as the graph is at `step` */
    LINK_REWRITE, /* the rewrite that leads to `step`, with `node` selected if there is one */
    LINK_MISS,    /* entry `step` of the why report */
} LinkKind;

typedef struct Link {
    LinkKind kind;
    Node *node;
    size_t step;
} Link;

typedef struct PageLine {
    Line line;
    Link link;
} PageLine;

typedef struct Page {
    int width; /* at which paragraphs wrap */
    LIST(PageLine) lines;
} Page;

/* A new last line, valid until the next one. */
NEVER_NULL Line *page_line(Page *page);
NEVER_NULL Line *page_link(Page *page, Link link);
/* After a blank line, unless it starts the page. */
void page_heading(Page *page, const char *heading);
/* Wraps the line at spaces, indents the lines after its first, and frees it. */
void page_wrap(Page *page, Line *line, int indent);
/* Keeps the string's line breaks, and wraps each of its lines. */
void page_paragraph(Page *page, Role role, int indent, const char *string);
/* The same after a label, which stands in the indent. Nothing for NULL. */
void page_field(Page *page, const char *label, int indent, Role role, const char *string);
/* Prints the lines, and leaves the page empty. */
void page_print(Text *text, Page *page, Style style);
/* Leaves it empty, with its width. */
void page_free(Page *page);
