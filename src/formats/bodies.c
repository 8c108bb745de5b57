#include "src/formats/bodies.h"

PortLink body_sliced_link(int port, Node *inner, int64_t axis) {
    return (PortLink){port, inner, true, axis, .start = 0, .end = -1, .stride = 1, .part_size = 1};
}

int64_t *body_slicing_field(PortLink *link, const char *name) {
    const char *const names[] = {"axis", "start", "end", "stride", "part_size"};
    int64_t *const fields[] = {&link->axis, &link->start, &link->end, &link->stride,
                               &link->part_size};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (string_equal(name, names[i]))
            return fields[i];
    return NULL;
}

#define MOVE_LIST(arena, list, items_out, count_out)                                               \
    do {                                                                                           \
        if ((list).count > 0)                                                                      \
            (items_out) = arena_copy(arena, (list).items, (list).count * sizeof *(list).items);    \
        (count_out) = (int)(list).count;                                                           \
        LIST_FREE(&(list));                                                                        \
    } while (0)

Body body_finish(BodyDraft *draft, Model *model) {
    Body body = draft->body;
    MOVE_LIST(&model->arena, draft->inputs, body.inputs, body.input_count);
    MOVE_LIST(&model->arena, draft->outputs, body.outputs, body.output_count);
    MOVE_LIST(&model->arena, draft->back_edges, body.back_edges, body.back_edge_count);
    return body;
}

static bool check_end(const Node *node, const char *op, Error *error) {
    return node_is(node, op) ||
           error_set(error, "a link of its body leads to %s, which is not a %s", node->name, op);
}

static bool check_links(const PortLink *links, int count, const char *op, int port_count,
                        Error *error) {
    for (int i = 0; i < count; i++) {
        if (links[i].port < 0 || links[i].port >= port_count)
            return error_set(error, "%s is linked to port %d, which its owner does not have",
                             links[i].inner->name, links[i].port);
        if (!check_end(links[i].inner, op, error))
            return false;
    }
    return true;
}

bool body_check_links(const Body *body, int input_count, int output_count, Error *error) {
    for (int i = 0; i < body->back_edge_count; i++)
        if (!check_end(body->back_edges[i].result, "Result", error) ||
            !check_end(body->back_edges[i].parameter, "Parameter", error))
            return false;
    return check_links(body->inputs, body->input_count, "Parameter", input_count, error) &&
           check_links(body->outputs, body->output_count, "Result", output_count, error) &&
           (!body->iteration || check_end(body->iteration, "Parameter", error)) &&
           (!body->condition || check_end(body->condition, "Result", error));
}
