#include "src/inspect/unsupported.h"

static bool stands_in_the_way(const Op *op, const void *context) {
    if (*(const Purpose *)context == FOR_EXPORT)
        return op_is_of_framework(op);
    return op->traits & OP_OPAQUE || (op->infer && !op_can_evaluate(op));
}

/* Marks what follows the node, up to other nodes that are marked already. */
static void mark_descendants(const Node *start, bool *follows) {
    LIST(const Node *) pending = {0};
    LIST_PUSH(&pending, start);
    while (pending.count) {
        const Node *node = LIST_POP(&pending);
        for (int port = 0; port < node->output_count; port++) {
            FOR_EACH_READER (reader, node->outputs[port]) {
                if (!follows[reader->node->id] && reader->node != start)
                    LIST_PUSH(&pending, reader->node);
                follows[reader->node->id] |= reader->node != start;
            }
        }
    }
    LIST_FREE(&pending);
}

static bool lacks_facts(const Node *node) {
    for (int port = 0; port < node->input_count; port++) {
        const Tensor *input = node_input(node, port);
        if (input && (input->type == TYPE_UNKNOWN || input->shape.rank < 0 ||
                      node_has_trait(input->producer, OP_OPAQUE)))
            return true;
    }
    return false;
}

UnsupportedList unsupported_list(Model *model, Purpose purpose) {
    UnsupportedList list = {0};
    NodeList nodes = {0};
    model_list_nodes_if(model, stands_in_the_way, &purpose, &nodes);
    bool *follows = memory_allocate(nodes.count ? model->node_count : 0, sizeof *follows);
    Map places = {0};
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        if (node->refusal && follows[node->id] && lacks_facts(node))
            continue;
        mark_descendants(node, follows);
        void **place = map_slot_number(&places, (uintptr_t)node->op);
        if (!*place) {
            LIST_PUSH(&list, (Unsupported){node->op, 0, node});
            *place = map_number_as_value(list.count);
        }
        list.items[(uintptr_t)*place - 1].count++;
    }
    map_free(&places);
    free(follows);
    LIST_FREE(&nodes);
    return list;
}

void unsupported_print(Text *text, const Unsupported *entry) {
    text_append_printable(text, entry->op->name);
    if (entry->count > 1)
        text_format(text, ", %zu nodes such as ", entry->count);
    else
        text_append(text, ", node ");
    text_append_printable(text, node_source_name(entry->example));
    text_append(text, ": ");
    text_append_printable(text, entry->example->refusal ? entry->example->refusal
                                                        : "this op is not supported");
}

bool unsupported_require_none(Model *model, Purpose purpose, Error *error) {
    UnsupportedList list = unsupported_list(model, purpose);
    if (!list.count)
        return true;
    Text text = {0};
    text_format(&text, "%s: cannot %s it, because of %zu op%s:", model->path,
                purpose == FOR_EXPORT ? "export" : "evaluate", list.count,
                list.count == 1 ? "" : "s");
    for (size_t i = 0; i < list.count; i++) {
        if (text.length > sizeof error->message * 3 / 4) {
            text_format(&text, "\n  and %zu more; `graphstep info` lists all", list.count - i);
            break;
        }
        text_append(&text, "\n  ");
        unsupported_print(&text, &list.items[i]);
    }
    error_write(error, "%s", text_string(&text));
    text_free(&text);
    LIST_FREE(&list);
    return false;
}
