/* A lesson's text on a page. Lines join into paragraphs, which a blank line ends; an indented line
 * stands as it is; and what is between backquotes stands out. */
#pragma once

#include "ui/draw/page.h"

enum {
    PROSE_WIDTH = 76 /* what the smallest screen has room for, and wider ones keep */
};

/* With blank lines between its paragraphs, if it is spaced. */
void prose_add(Page *page, const char *prose, bool is_spaced);
/* As one paragraph, after a sign such as "▸". */
void prose_add_marked(Page *page, Role role, const char *sign, const char *prose);
