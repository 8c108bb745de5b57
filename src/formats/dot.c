#include "src/formats/dot.h"

#include "src/formats/writers.h"

enum {
    MAX_LABEL_ELEMENTS = 8,
    MAX_LABEL_LINE = 200
};

typedef LIST(DotNode) DotNodeList;

static const struct {
    const char *sign, *colour;
} marks[] = {
    [DOT_PLAIN] = {"", "#f2f2f2"},
    [DOT_REMOVED] = {"- ", "#ffd7d5"},
    [DOT_ADDED] = {"+ ", "#ccffd8"},
    [DOT_CHANGED] = {"~ ", "#fff3b0"},
};

static const char preamble[] =
    "digraph {\n"
    "    node [shape=box, style=\"rounded,filled\", fontname=monospace];\n"
    "    edge [fontname=monospace, fontsize=10];\n";

/* Appends `line` as text inside a quoted label, and empties it. */
static void move_into_label(Text *text, Text *line) {
    Text printable = {0};
    if (line->length > MAX_LABEL_LINE) {
        text_truncate(line, MAX_LABEL_LINE);
        text_append(line, "...");
    }
    text_append_printable(&printable, text_string(line));
    for (const char *at = text_string(&printable); *at; at++) {
        text_append(text, *at == '"' || *at == '\\' ? "\\" : "");
        text_append_bytes(text, at, 1);
        text_append(text, *at == '&' ? "amp;" : "");
    }
    text_free(&printable);
    text_free(line);
}

static void print_node(Text *text, DotNode item) {
    const Node *node = item.node;
    Text line = {0};
    text_format(text, "    n%u [fillcolor=\"%s\", label=\"", node->id, marks[item.mark].colour);
    text_format(&line, "%s%s", marks[item.mark].sign, node->op->name);
    if (node_is(node, "Const") && node->outputs[0]->constant) {
        text_append(&line, " ");
        constant_print(&line, node->outputs[0]->constant, MAX_LABEL_ELEMENTS);
    }
    move_into_label(text, &line);
    text_append(text, "\\n");
    text_append(&line, node->name);
    move_into_label(text, &line);
    for (int i = 0; i < node->attribute_count; i++) {
        text_append(text, "\\n");
        text_format(&line, "%s=", node->attributes[i].name);
        value_print(&line, node->graph->model->symbols, node->attributes[i].value);
        move_into_label(text, &line);
    }
    text_append(text, "\"];\n");
}

static void print_edge(Text *text, const Node *from, const Node *to, int port) {
    Text line = {0};
    text_format(text, "    n%u -> n%u [label=\" ", from->id, to->id);
    tensor_print_type(&line, to->graph->model->symbols, node_input(to, port));
    move_into_label(text, &line);
    if (to->input_count > 1)
        text_format(text, "\", headlabel=\"%d ", port);
    text_append(text, "\"];\n");
}

/* One of the listed nodes that make a tensor. */
typedef struct Maker {
    DotNode item;
    struct Maker *next;
} Maker;

static bool ever_coexist(DotMark a, DotMark b) {
    return !(a == DOT_REMOVED && b == DOT_ADDED) && !(a == DOT_ADDED && b == DOT_REMOVED);
}

static void print_edges(Text *text, const DotNode *nodes, size_t count) {
    Arena arena = {0};
    Map makers = {0};
    for (size_t i = 0; i < count; i++)
        for (int port = 0; port < nodes[i].node->output_count; port++) {
            void **first = map_slot_number(&makers, (uintptr_t)nodes[i].node->outputs[port]);
            *first = arena_copy(&arena, &(Maker){nodes[i], *first}, sizeof(Maker));
        }
    for (size_t i = 0; i < count; i++)
        for (int port = 0; port < nodes[i].node->input_count; port++) {
            const Tensor *tensor = node_input(nodes[i].node, port);
            for (const Maker *maker = tensor ? map_get_number(&makers, (uintptr_t)tensor) : NULL;
                 maker; maker = maker->next)
                if (ever_coexist(maker->item.mark, nodes[i].mark))
                    print_edge(text, maker->item.node, nodes[i].node, port);
        }
    map_free(&makers);
    arena_free(&arena);
}

void dot_print_nodes(Text *text, const DotNode *nodes, size_t count) {
    text_append(text, preamble);
    for (size_t i = 0; i < count; i++)
        print_node(text, nodes[i]);
    print_edges(text, nodes, count);
    text_append(text, "}\n");
}

static void add_once(DotNodeList *list, Map *listed, const Node *node, DotMark mark) {
    void **slot = node ? map_slot_number(listed, node->id) : NULL;
    if (!slot || *slot)
        return;
    *slot = list;
    LIST_PUSH(list, (DotNode){node, mark});
}

void dot_print_change(Text *text, const Change *change) {
    DotNodeList list = {0};
    Map listed = {0};
    for (size_t i = 0; i < change->removed.count; i++)
        add_once(&list, &listed, change->removed.items[i], DOT_REMOVED);
    for (size_t i = 0; i < change->added.count; i++)
        add_once(&list, &listed, change->added.items[i], DOT_ADDED);
    for (size_t i = 0; i < change->rewired.count; i++)
        add_once(&list, &listed, change->rewired.items[i].node, DOT_CHANGED);
    for (size_t i = 0, changed = list.count; i < changed; i++) {
        const Node *node = list.items[i].node;
        for (int port = 0; port < node->input_count; port++)
            add_once(&list, &listed, node_producer(node, port), DOT_PLAIN);
        for (int port = 0; port < node->output_count; port++)
            FOR_EACH_READER (reader, node->outputs[port])
                add_once(&list, &listed, reader->node, DOT_PLAIN);
    }
    dot_print_nodes(text, list.items, list.count);
    LIST_FREE(&list);
    map_free(&listed);
}

static void print_graph(Text *text, const Graph *graph);

static void print_body(Text *text, const Node *owner, const Body *body) {
    Text line = {0};
    text_format(text, "    subgraph cluster_%u {\n    label=\"", body->graph->id);
    text_format(&line, "%s of %s", body->name, owner->name);
    move_into_label(text, &line);
    text_append(text, "\";\n");
    print_graph(text, body->graph);
    for (int i = 0; i < body->back_edge_count; i++)
        text_format(text, "    n%u -> n%u [style=dashed, constraint=false];\n",
                    body->back_edges[i].result->id, body->back_edges[i].parameter->id);
    text_append(text, "    }\n");
    for (int i = 0; i < body->input_count; i++)
        text_format(text, "    n%u -> n%u [style=dashed, label=\" input %d\"];\n", owner->id,
                    body->inputs[i].inner->id, body->inputs[i].port);
    for (int i = 0; i < body->output_count; i++)
        text_format(text,
                    "    n%u -> n%u [style=dashed, constraint=false, label=\" output %d\"];\n",
                    body->outputs[i].inner->id, owner->id, body->outputs[i].port);
}

static void print_graph(Text *text, const Graph *graph) {
    FOR_EACH_NODE (node, graph)
        print_node(text, (DotNode){node, DOT_PLAIN});
    FOR_EACH_NODE (node, graph) {
        for (int port = 0; port < node->input_count; port++)
            if (node_input(node, port))
                print_edge(text, node_producer(node, port), node, port);
        for (int i = 0; i < node->control_count; i++)
            if (node->controls[i]->alive)
                text_format(text, "    n%u -> n%u [style=dotted];\n", node->controls[i]->id,
                            node->id);
        for (int i = 0; i < node->body_count; i++)
            print_body(text, node, &node->bodies[i]);
    }
}

bool dot_write(Export *job, Error *error) {
    Text text = {0};
    text_append(&text, preamble);
    print_graph(&text, job->model->graph);
    text_append(&text, "}\n");
    bool written = output_append(&job->file, text.characters, text.length, error);
    text_free(&text);
    return written;
}
