/* The name scopes of a model ("encoder/layer.3/"), and which of them are folded. */
#pragma once

#include "src/graph/model.h"

typedef struct NameScope {
    const char *path; /* with its last slash */
    struct NameScope *parent;
    size_t size; /* nodes seen in it, at any depth */
    bool is_open;
} NameScope;

/* All zeros is a model whose scopes are not known yet. */
typedef struct Outline {
    Arena arena;
    Map by_path;
    LIST(NameScope *) all;
    LIST(NameScope *) by_node;
    NameScope root, *latest;
    size_t revision; /* grows whenever a scope folds or unfolds */
} Outline;

/* The innermost scope of the node of the file that this one stands for. */
NEVER_NULL NameScope *outline_find_scope(Outline *outline, const Node *node);
/* The outermost folded scope that hides what is in `scope`, or NULL. */
NameScope *outline_folded_scope(NameScope *scope);
void outline_set_open(Outline *outline, NameScope *scope, bool open);
/* Unfolds the scopes around the node. */
void outline_reveal(Outline *outline, const Node *node);
void outline_open_all(Outline *outline, bool open);
/* Opens a small graph wholly, and of a large one the scopes that hold most of it. */
void outline_open_largest(Outline *outline, const Graph *graph);
void outline_free(Outline *outline);
