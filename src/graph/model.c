#include "src/graph/model.h"

#include "src/graph/assemble.h"
#include "src/graph/internal.h"

static OpEntry *add_op(Model *model, const Op *op) {
    OpEntry *entry = ARENA_NEW(&model->arena, OpEntry, 1);
    entry->op = op;
    op_count_ports(op->inputs, &entry->least_inputs, &entry->most_inputs);
    op_count_ports(op->outputs ? op->outputs : "output", &entry->least_outputs,
                   &entry->most_outputs);
    map_put(&model->ops, op->name, entry);
    *map_slot_number(&model->ops_by_address, (uintptr_t)op) = entry;
    LIST_PUSH(&model->op_entries, entry);
    return entry;
}

Model *model_create(const char *path, OpFamilies families) {
    Model *model = memory_allocate(1, sizeof *model);
    model->path = arena_string(&model->arena, path);
    model->name = path_with_extension(&model->arena, path_file_name(path), "");
    model->format = "";
    model->symbols = symbols_create();
    model->families = families;
    for (; *families; families++)
        for (const Op *op = *families; op->name; op++)
            add_op(model, op);
    model->const_op = model_find_op(model, "Const");
    model->graph = assemble_graph(model);
    return model;
}

void model_free(Model *model) {
    if (!model)
        return;
    for (size_t i = 0; i < model->graphs.count; i++)
        LIST_FREE(&model->graphs.items[i]->ends);
    for (size_t i = 0; i < model->op_entries.count; i++)
        LIST_FREE(&model->op_entries.items[i]->nodes);
    for (size_t i = 0; i < model->files.count; i++)
        file_unmap(model->files.items[i]);
    LIST_FREE(&model->graphs);
    LIST_FREE(&model->op_entries);
    LIST_FREE(&model->files);
    LIST_FREE(&model->notes);
    LIST_FREE(&model->history.journal);
    LIST_FREE(&model->history.rewrites);
    map_free(&model->ops);
    map_free(&model->ops_by_address);
    map_free(&model->files_by_path);
    map_free(&model->expressions);
    symbols_free(model->symbols);
    arena_free(&model->arena);
    free(model);
}

const MappedFile *model_map_file(Model *model, const char *path, Error *error) {
    MappedFile *file = map_get(&model->files_by_path, path);
    if (file)
        return file;
    file = ARENA_NEW(&model->arena, MappedFile, 1);
    if (!file_map(file, arena_string(&model->arena, path), error))
        return NULL;
    map_put(&model->files_by_path, file->path, file);
    LIST_PUSH(&model->files, file);
    return file;
}

void model_note(Model *model, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    const char *note = text_finish(&text, &model->arena);
    LIST_PUSH(&model->notes, note);
}

OpEntry *model_op_entry(Model *model, const Op *op) {
    OpEntry *entry = map_get_number(&model->ops_by_address, (uintptr_t)op);
    return entry ? entry : add_op(model, op);
}

const Op *model_find_op(Model *model, const char *name) {
    const OpEntry *entry = map_get(&model->ops, name);
    return entry ? entry->op : NULL;
}

const Op *model_opaque_op(Model *model, const char *prefix, const char *name) {
    Text full = {0};
    text_append(&full, prefix);
    text_append(&full, name);
    const Op *known = model_find_op(model, text_string(&full));
    if (known) {
        text_free(&full);
        return known;
    }
    Op *op = ARENA_NEW(&model->arena, Op, 1);
    op->name = text_finish(&full, &model->arena);
    op->version = op->summary = "";
    op->traits = OP_OPAQUE;
    if (string_in_words(op->name, "tf.NextIteration tf.RefNextIteration"))
        op->traits |= OP_BACK_EDGE;
    return add_op(model, op)->op;
}

static void sort_unless_sorted(Node **nodes, size_t count) {
    for (size_t i = 1; i < count; i++) {
        if (node_compare_order(&nodes[i - 1], &nodes[i]) > 0) {
            qsort(nodes, count, sizeof *nodes, node_compare_order);
            return;
        }
    }
}

void model_list_nodes_if(Model *model, bool (*wanted)(const Op *op, const void *context),
                         const void *context, NodeList *list) {
    size_t first = list->count;
    for (size_t i = 0; i < model->op_entries.count; i++) {
        const OpEntry *entry = model->op_entries.items[i];
        if (!entry->nodes.count || !wanted(entry->op, context))
            continue;
        for (size_t j = 0; j < entry->nodes.count; j++)
            if (node_is_present(entry->nodes.items[j]))
                LIST_PUSH(list, entry->nodes.items[j]);
    }
    if (list->count > first)
        sort_unless_sorted(list->items + first, list->count - first);
}

bool model_has_op(const Model *model, bool (*wanted)(const Op *op, const void *context),
                  const void *context) {
    for (size_t i = 0; i < model->op_entries.count; i++) {
        const OpEntry *entry = model->op_entries.items[i];
        size_t count = entry->nodes.count && wanted(entry->op, context) ? entry->nodes.count : 0;
        while (count)
            if (node_is_present(entry->nodes.items[--count]))
                return true;
    }
    return false;
}

bool model_has_had_ops(const Model *model, const char *prefix) {
    for (size_t i = 0; i < model->op_entries.count; i++)
        if (string_starts_with(model->op_entries.items[i]->op->name, prefix))
            return true;
    return false;
}

static bool is_named(const Op *op, const void *names) {
    return string_in_words(op->name, names);
}

void model_list_nodes(Model *model, const char *ops, NodeList *list) {
    model_list_nodes_if(model, is_named, ops, list);
}

static bool has_output_named(const Node *node, const char *name) {
    for (int port = 0; port < node->output_count; port++)
        if (node->outputs[port]->name && string_equal(node->outputs[port]->name, name))
            return true;
    return false;
}

Node *model_find_node(const Model *model, const char *name, Error *error) {
    NodeList nodes = {0};
    graph_list_nodes(model->graph, &nodes);
    Node *found = NULL;
    for (size_t i = 0; i < nodes.count && !found; i++)
        if (string_equal(nodes.items[i]->name, name))
            found = nodes.items[i];
    for (size_t i = 0; i < nodes.count && !found; i++)
        if (has_output_named(nodes.items[i], name))
            found = nodes.items[i];
    if (!found) {
        Nearest nearest = {name};
        for (size_t i = 0; i < nodes.count; i++)
            nearest_consider(&nearest, nodes.items[i]->name);
        nearest_fail(&nearest, "node", error);
    }
    LIST_FREE(&nodes);
    return found;
}
