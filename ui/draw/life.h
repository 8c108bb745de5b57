/* The life of a node: the rewrite that made it, the nodes of the file that it stands for, and the
 * rewrites that removed it and its successors. */
#pragma once

#include "src/inspect/session.h"
#include "ui/draw/page.h"

/* "made by l2norm-fusion, rule max-eps, from l2/Square, l2/Sum". */
void life_add_brief(Line *line, const Session *session, const Node *node, int width);
/* With a link on every rewrite and node. */
void life_add_story(Page *page, const Session *session, Node *node);
