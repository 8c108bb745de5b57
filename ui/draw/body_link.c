#include "ui/draw/body_link.h"

#include <inttypes.h>

#include "ui/draw/label.h"

enum {
    NAME_WIDTH = 48
};

static const Body *find_body(const Node *end) {
    const Node *owner = node_is_end(end) ? end->graph->owner : NULL;
    for (int i = 0; owner && i < owner->body_count; i++)
        if (owner->bodies[i].graph == end->graph)
            return &owner->bodies[i];
    return NULL;
}

static const PortLink *find_link(const Body *body, const Node *end) {
    bool is_result = end->input_count > 0;
    const PortLink *links = is_result ? body->outputs : body->inputs;
    for (int i = 0; i < (is_result ? body->output_count : body->input_count); i++)
        if (links[i].inner == end)
            return &links[i];
    return NULL;
}

Node *body_link_find_outer(const Node *end) {
    const Body *body = find_body(end);
    const PortLink *link = body ? find_link(body, end) : NULL;
    if (!link)
        return NULL;
    const Node *owner = end->graph->owner;
    if (end->input_count == 0)
        return node_producer(owner, link->port);
    const Input *reader = owner->outputs[link->port]->first_reader;
    return reader ? reader->node : NULL;
}

static void start_clause(Line *line, const char *words) {
    line_format(line, ROLE_FAINT, "%s%s", line->count ? "; " : "", words);
}

static void add_port_link(Line *line, const Node *end, const PortLink *link) {
    const Node *owner = end->graph->owner;
    if (end->input_count > 0) {
        start_clause(line, link->sliced ? "is joined into" : "gives");
        line_format(line, ROLE_PLAIN, " output %d", link->port);
    } else {
        start_clause(line, link->sliced ? "a slice of " : "takes ");
        label_add_source(line, owner, link->port, NAME_WIDTH);
    }
    if (link->sliced)
        line_format(line, ROLE_FAINT, " along axis %" PRId64, link->axis);
}

void body_link_add(Line *line, const Node *end) {
    const Body *body = find_body(end);
    if (!body)
        return;
    const PortLink *link = find_link(body, end);
    if (link)
        add_port_link(line, end, link);
    for (int i = 0; i < body->back_edge_count; i++) {
        const BackEdge *edge = &body->back_edges[i];
        if (edge->result != end && edge->parameter != end)
            continue;
        const Node *other = edge->result == end ? edge->parameter : node_producer(edge->result, 0);
        start_clause(line, edge->result == end ? "goes back to " : "later ");
        if (other)
            label_add_neighbour(line, ROLE_PLAIN, other, end, NAME_WIDTH);
    }
    if (end == body->iteration || end == body->condition)
        start_clause(line,
                     end == body->iteration ? "counts the iterations" : "says whether to go on");
}
