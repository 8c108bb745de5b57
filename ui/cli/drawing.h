/* What `show` and `trace` share: pages on standard output, and nodes as JSON. */
#pragma once

#include "ui/cli/command.h"
#include "ui/draw/page.h"

/* An empty page, as wide as the terminal; or wide enough for most names, if there is none. */
Page drawing_start_page(void);
/* Prints the page, and leaves it empty. */
void drawing_print_page(Page *page);
/* With its ports as they are at the current step. */
json_t *drawing_node_json(const Node *node);
json_t *drawing_nodes_json(const NodeList *nodes);
