/* Attributes and remarks in IR's spelling. The names that a file chose for them may be no XML
 * names, or come twice; such a one is left out. */
#pragma once

#include "src/graph/model.h"

void ir_append_attribute(Text *xml, const char *name, Value value);
/* The <data> element of a computing node, if it has attributes. A constant among them is written
 * as `offset`, its place in the .bin. */
void ir_append_data(Text *xml, int depth, const Node *node, size_t offset);
/* An <rt_info> element of the remarks that start with `prefix`, if there are any. */
void ir_append_runtime_info(Text *xml, int depth, const Node *node, const char *prefix);
/* That of the net. `nodes` come from graph_list_nodes. */
void ir_append_net_info(Text *xml, int depth, const Model *model, const NodeList *nodes);
