/* What a text graph says of a tensor: f32[batch,128], ?[2,?], i64[...] or ?. */
#pragma once

#include "src/graph/graph.h"
#include "src/rewrite/expression.h"

typedef struct Annotation {
    ElementType type;
    Shape shape;
    const char *name; /* from "as NAME", or NULL */
    bool is_nameless; /* "as _" */
} Annotation;

#define ANNOTATION_NONE ((Annotation){.shape.rank = RANK_UNKNOWN})

bool annotation_parse(Parser *parser, Symbols *symbols, Annotation *annotation);
void annotation_print(Text *text, const Symbols *symbols, ElementType type, const Shape *shape);
