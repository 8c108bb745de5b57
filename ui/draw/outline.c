#include "ui/draw/outline.h"

enum {
    MAX_SCOPE_DEPTH = 16,
    SMALL_GRAPH = 64
};

static NameScope *intern(Outline *outline, NameScope *parent, const char *name, size_t length) {
    NameScope *scope = map_get_bytes(&outline->by_path, name, length);
    if (scope)
        return scope;
    scope = ARENA_NEW(&outline->arena, NameScope, 1);
    *scope = (NameScope){arena_substring(&outline->arena, name, length), parent};
    *map_slot_bytes(&outline->by_path, scope->path, length) = scope;
    LIST_PUSH(&outline->all, scope);
    return scope;
}

static NameScope *scope_of_name(Outline *outline, const char *name) {
    const char *last = strrchr(name, '/');
    size_t length = last ? (size_t)(last - name) + 1 : 0;
    NameScope *scope = outline->latest;
    if (scope && strncmp(scope->path, name, length) == 0 && !scope->path[length])
        return scope;
    scope = &outline->root;
    for (size_t i = 1, depth = 0; i < length && depth < MAX_SCOPE_DEPTH; i++) {
        if (name[i] == '/') {
            scope = intern(outline, scope, name, i + 1);
            depth++;
        }
    }
    outline->latest = scope->parent ? scope : NULL;
    return scope;
}

NameScope *outline_find_scope(Outline *outline, const Node *node) {
    while (outline->by_node.count <= node->id)
        LIST_PUSH(&outline->by_node, NULL);
    NameScope **slot = &outline->by_node.items[node->id];
    if (!*slot)
        *slot = scope_of_name(outline, node_source_name(node));
    return *slot;
}

NameScope *outline_folded_scope(NameScope *scope) {
    NameScope *folded = NULL;
    for (; scope->parent; scope = scope->parent)
        if (!scope->is_open)
            folded = scope;
    return folded;
}

void outline_set_open(Outline *outline, NameScope *scope, bool open) {
    outline->revision += scope->is_open != open;
    scope->is_open = open;
}

void outline_reveal(Outline *outline, const Node *node) {
    for (NameScope *scope = outline_find_scope(outline, node); scope; scope = scope->parent)
        outline_set_open(outline, scope, true);
}

void outline_open_all(Outline *outline, bool open) {
    for (size_t i = 0; i < outline->all.count; i++)
        outline_set_open(outline, outline->all.items[i], open);
}

void outline_open_largest(Outline *outline, const Graph *graph) {
    outline->root.size = 0;
    for (size_t i = 0; i < outline->all.count; i++)
        outline->all.items[i]->size = 0;
    FOR_EACH_NODE (node, graph)
        if (!node_is_const(node))
            for (NameScope *scope = outline_find_scope(outline, node); scope; scope = scope->parent)
                scope->size++;
    size_t total = outline->root.size;
    for (size_t i = 0; i < outline->all.count; i++) {
        NameScope *scope = outline->all.items[i];
        if (scope->size > 0 && (total <= SMALL_GRAPH || scope->size > total / 2))
            outline_set_open(outline, scope, true);
    }
}

void outline_free(Outline *outline) {
    arena_free(&outline->arena);
    map_free(&outline->by_path);
    LIST_FREE(&outline->all);
    LIST_FREE(&outline->by_node);
    *outline = (Outline){0};
}
