/* How a Parameter or Result of a body is tied to the node that owns the body. */
#pragma once

#include "src/graph/graph.h"
#include "ui/draw/line.h"

/* What feeds a Parameter from outside, or first reads a Result there; NULL if nothing does. */
Node *body_link_find_outer(const Node *end);
/* "a slice of x:0 along axis 1". Nothing for any other node. */
void body_link_add(Line *line, const Node *end);
