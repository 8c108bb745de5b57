/* The short forms in which nodes, tensors and counts appear on a line. */
#pragma once

#include "src/graph/model.h"
#include "ui/draw/line.h"

/* "1,234,567"; and "1.2M". */
Label label_count(size_t count);
Label label_magnitude(size_t count);
/* "1 node", "1,200 nodes". */
Label label_plural(size_t count, const char *noun);

Role label_op_role(const Node *node);
/* Whether it has so few values that a label shows them. */
bool label_spells_out(const Constant *constant);
/* A few values ("0.5", "[0,2,1]"), or else the shape ("‹64×3×7×7›"). */
void label_add_constant(Line *line, const Constant *constant);
void label_add_type(Line *line, const Model *model, const Tensor *tensor);
/* The length of the scopes that the two names share. Something of `name` is always left. */
size_t label_shared_scope(const char *name, const char *other);
/* A neighbour's name. Where that is too wide, it first loses the scopes that it shares with `from`.
 */
void label_add_neighbour(Line *line, Role role, const Node *neighbour, const Node *from, int width);
/* What an input reads: "fc:0", or a constant's few values. */
void label_add_source(Line *line, const Node *node, int port, int width);
/* "eps 1e-9, eps_mode max". Unless `all`, without those that have their default. */
void label_add_attributes(Line *line, const Node *node, bool all);
/* Op, name and first output's type, in columns that take `width` together. */
void label_add_node(Line *line, const Node *node, int width);
/* "main › loop › body". */
void label_add_breadcrumb(Line *line, Role role, const Graph *graph);
