#include "src/inspect/census.h"

static int compare_counts(const void *a, const void *b) {
    const OpCount *left = a, *right = b;
    if (left->count != right->count)
        return left->count > right->count ? -1 : 1;
    return strcmp(left->op->name, right->op->name);
}

static void count_graph(Census *census, Map *places, const Graph *graph) {
    FOR_EACH_NODE (node, graph) {
        if (node_is_const(node)) {
            const Constant *constant = node->outputs[0]->constant;
            census->constant_count++;
            census->weight_bytes += constant_size(constant);
            census->bytes_by_type[constant->type] += constant_size(constant);
        } else if (!node_is_end(node)) {
            void **place = map_slot_number(places, (uintptr_t)node->op);
            if (!*place) {
                LIST_PUSH(&census->ops, (OpCount){node->op});
                *place = map_number_as_value(census->ops.count);
            }
            census->ops.items[(uintptr_t)*place - 1].count++;
            census->node_count++;
        }
        for (int i = 0; i < node->body_count; i++)
            count_graph(census, places, node->bodies[i].graph);
    }
}

Census census_take(const Model *model) {
    Census census = {0};
    Map places = {0};
    count_graph(&census, &places, model->graph);
    map_free(&places);
    LIST_SORT(&census.ops, compare_counts);
    return census;
}

void census_free(Census *census) {
    LIST_FREE(&census->ops);
}

void census_print_size(Text *text, size_t bytes) {
    static const char *const units[] = {"B", "kB", "MB", "GB", "TB"};
    double size = (double)bytes;
    size_t unit = 0;
    for (; size >= 1000 && unit + 1 < COUNT_OF(units); unit++)
        size /= 1000;
    text_format(text, "%.*f %s", unit > 0, size, units[unit]);
}
