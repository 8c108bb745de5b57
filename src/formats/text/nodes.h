/* Turns the calls of a text graph into nodes. Errors have file, line and column. */
#pragma once

#include "src/formats/text/literal.h"

/* An input or a control input that names a node further down. */
typedef struct ForwardReference {
    Node *node;
    int port;
    bool is_control;
    const Expression *expression;
} ForwardReference;

/* One graph while it is read. A body has names of its own. */
typedef struct TextScope {
    LiteralReader *literals;
    Graph *graph;
    Map nodes, results; /* by name; a Result may be called like the node that it reads */
    LIST(ForwardReference) forward;
    bool has_unchecked_nodes;
} TextScope;

/* A node's line, with the bodies under it. */
typedef struct Definition {
    const char *name;
    const Expression *expression;
    LIST(Annotation) outputs;
    bool has_no_outputs; /* ": none" */
    LIST(const Expression *) controls;
    LIST(Body) bodies;
    bool has_unchecked_bodies;
    const Expression *remarks; /* a call whose keywords they are, or NULL */
    int version;
} Definition;

bool text_scope_define(TextScope *scope, const Definition *definition);
/* The Result of that name if `is_result`, and otherwise any other node. */
Node *text_scope_find(const TextScope *scope, const Expression *name, bool is_result);
/* Resolves the forward references. */
bool text_scope_close(TextScope *scope);
void text_scope_free(TextScope *scope);
