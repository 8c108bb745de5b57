#include "src/graph/edit.h"

#include <assert.h>

#include "src/graph/infer.h"
#include "src/graph/internal.h"

static void record(Edit *edit, JournalEntry entry) {
    journal_record(&edit->model->history, entry);
}

Edit edit_begin(Model *model, int pass, const char *rule, Node *root) {
    assert(model->history.step == history_last_step(model));
    return (Edit){.model = model,
                  .root = root,
                  .graph = root ? root->graph : model->graph,
                  .before = root,
                  .error = &model->edit_error,
                  .rewrite = {pass, rule, root, model->history.journal.count},
                  .first_node = model->node_count,
                  .first_tensor = model->tensor_count};
}

void edit_fail(Edit *edit, const char *format, ...) {
    if (edit->failed)
        return;
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    edit->failed = !error_set(edit->error, "%s", text_string(&text));
    text_free(&text);
}

void edit_move_to(Edit *edit, Graph *graph, Node *before) {
    edit->graph = graph;
    edit->before = before;
}

static bool is_new(const Edit *edit, const Node *node) {
    return node->id >= edit->first_node;
}

static bool comes_too_late(const Node *producer, const Node *reader) {
    return producer->order >= reader->order && !node_has_trait(producer, OP_BACK_EDGE);
}

/* Moves the producer before the reader, with those of its ancestors that are not there yet. */
static void move_before(Edit *edit, Node *producer, Node *reader) {
    NodeList late = {0};
    Map seen = {0};
    LIST_PUSH(&late, producer);
    for (size_t i = 0; i < late.count; i++) {
        const Node *node = late.items[i];
        if (node == reader)
            edit_fail(edit, "the rewrite would make node %s depend on itself", reader->name);
        for (int port = 0; port < node->input_count && !edit->failed; port++) {
            Node *ancestor = node_producer(node, port);
            if (ancestor && ancestor->alive && comes_too_late(ancestor, reader) &&
                !map_get_number(&seen, ancestor->id)) {
                *map_slot_number(&seen, ancestor->id) = ancestor;
                LIST_PUSH(&late, ancestor);
            }
        }
    }
    LIST_SORT(&late, node_compare_order);
    for (size_t i = 0; i < late.count && !edit->failed; i++)
        record(edit, (JournalEntry){JOURNAL_MOVE, .node = late.items[i], .before = reader});
    LIST_FREE(&late);
    map_free(&seen);
}

static void keep_order(Edit *edit, const Tensor *tensor, Node *reader) {
    if (!tensor || edit->failed)
        return;
    Node *producer = tensor->producer;
    if (!producer->alive || producer->graph != reader->graph)
        edit_fail(edit, "%s would read %s, which is not in its graph", reader->op->name,
                  producer->name);
    else if (comes_too_late(producer, reader))
        move_before(edit, producer, reader);
}

static const Node *root_origin(const Edit *edit) {
    return edit->root ? edit->root->origin : NULL;
}

/* From the origin's name, so that names do not grow from rewrite to rewrite. */
static const char *derive_name(const Edit *edit, const Node *origin, const Op *op) {
    if (!origin)
        return op->name;
    size_t stem = strlen(origin->name), tail = strlen(op->name);
    char *name = arena_allocate(&edit->model->arena, stem + tail + 2, 1);
    memcpy(name, origin->name, stem + 1);
    name[stem] = '/';
    memcpy(name + stem + 1, op->name, tail + 1);
    return name;
}

static Node *create(Edit *edit, const NodeSpec *spec) {
    const Node *origin = spec->origin ? spec->origin : root_origin(edit);
    const char *name = spec->name ? spec->name : derive_name(edit, origin, spec->op);
    Node *node = node_create(edit->graph, spec->op, name, (int)spec->inputs.count);
    for (size_t port = 0; port < spec->inputs.count; port++)
        node->inputs[port].tensor = spec->inputs.items[port];
    node->origin = origin ? origin : node;
    node->made_by = (uint32_t)edit->model->history.step + 1;
    node->version = spec->version;
    node->bodies = spec->bodies;
    node->body_count = spec->body_count;
    return node;
}

static Node *insert(Edit *edit, Node *node) {
    if (edit->failed)
        return node;
    /* A removed node still points to the one that followed it. */
    while (edit->before && !edit->before->alive)
        edit->before = edit->before->next;
    node_register(node);
    record(edit, (JournalEntry){JOURNAL_ADD, .node = node, .before = edit->before});
    for (int port = 0; port < node->input_count; port++)
        keep_order(edit, node->inputs[port].tensor, node);
    return node;
}

static int count_outputs(const Node *node, const NodeSpec *spec) {
    if (node_has_trait(node, OP_OPAQUE) || node->body_count)
        return spec->output_count;
    if (node->op->count_outputs)
        return node->op->count_outputs(node);
    return model_op_entry(node->graph->model, node->op)->least_outputs;
}

static bool complete(Node *node, const NodeSpec *spec, Error *error) {
    if (!node_check_inputs(node, error))
        return false;
    if (!node_set_attributes(node, spec->attributes, spec->attribute_count, error))
        return error_add_context(error, "%s", node->op->name);
    int count = count_outputs(node, spec);
    if (count < 0 || count > MAX_PORTS)
        return error_set(error, "%s: the number of its outputs is unknown, or above %d",
                         node->op->name, MAX_PORTS);
    node_create_outputs(node, count);
    return infer_node(node, error) || error_add_context(error, "%s", node->op->name);
}

enum {
    PLACEHOLDER_OUTPUTS = 8
};

Node *edit_add(Edit *edit, const NodeSpec *spec) {
    Node *node = create(edit, spec);
    if (edit->failed || !complete(node, spec, edit->error)) {
        edit->failed = true;
        node_create_outputs(
            node, MAX(MAX(node->output_count, spec->output_count), (int)PLACEHOLDER_OUTPUTS));
        return node;
    }
    if (edit->fold && node->output_count == 1 && node_is_foldable(node))
        return edit_add_constant(edit, node->outputs[0]->constant)->producer;
    return insert(edit, node);
}

NodeSpec node_spec(const Node *node) {
    return (NodeSpec){.op = node->op,
                      .name = node->name,
                      .inputs = node_inputs(node),
                      .attributes = node->attributes,
                      .attribute_count = node->attribute_count,
                      .output_count = node->output_count,
                      .bodies = node->bodies,
                      .body_count = node->body_count,
                      .version = node->version,
                      .origin = node->origin};
}

Node *edit_add_like(Edit *edit, const Node *node, Tensors inputs) {
    NodeSpec spec = node_spec(node);
    spec.name = NULL;
    spec.inputs = inputs;
    return edit_add(edit, &spec);
}

static Node *create_source(Edit *edit, const Op *op, const char *name) {
    Node *node = create(edit, &(NodeSpec){op, name});
    node_create_outputs(node, 1);
    return node;
}

Tensor *edit_add_constant(Edit *edit, const Constant *constant) {
    Node *node = create_source(edit, edit->model->const_op, NULL);
    tensor_set_constant(node->outputs[0], constant);
    return insert(edit, node)->outputs[0];
}

Tensor *edit_placeholder(Edit *edit) {
    assert(edit->failed);
    return edit_add(edit, &(NodeSpec){edit->model->const_op, "placeholder"})->outputs[0];
}

Node *edit_add_parameter(Edit *edit, const char *name, ElementType type, const Shape *shape) {
    Node *node = create_source(edit, model_find_op(edit->model, "Parameter"), name);
    node->outputs[0]->type = type;
    node->outputs[0]->shape = *shape;
    return insert(edit, node);
}

Node *edit_add_result(Edit *edit, const char *name, Tensor *tensor) {
    return edit_add(edit, &(NodeSpec){model_find_op(edit->model, "Result"), name, {&tensor, 1}});
}

void edit_set_input(Edit *edit, Node *node, int port, Tensor *tensor) {
    if (edit->failed || node->inputs[port].tensor == tensor)
        return;
    record(edit, (JournalEntry){JOURNAL_SET_INPUT, port, node, .new_tensor = tensor});
    keep_order(edit, tensor, node);
}

static void rewire_readers(Edit *edit, Tensor *from, Tensor *to, bool new_ones_too) {
    for (Input *reader = from->first_reader, *next; reader; reader = next) {
        next = reader->next;
        if (new_ones_too || !is_new(edit, reader->node))
            edit_set_input(edit, reader->node, input_port(reader), to);
    }
}

void edit_redirect(Edit *edit, Tensor *from, Tensor *to) {
    rewire_readers(edit, from, to, false);
}

void edit_remove(Edit *edit, Node *node) {
    if (!edit->failed && node->alive)
        record(edit, (JournalEntry){JOURNAL_REMOVE, .node = node});
}

void edit_drop_controls(Edit *edit, Node *node) {
    if (!edit->failed && node->control_count)
        record(edit, (JournalEntry){JOURNAL_DROP_CONTROLS, .node = node});
}

/* An opaque node's shapes are only what its file claims, so they bind nobody. */
static void check_replacement(Edit *edit, const Tensor *old, const Tensor *new) {
    const Symbols *symbols = edit->model->symbols;
    bool types_differ = old->type && new->type && old->type != new->type;
    if (types_differ ||
        (!node_has_trait(old->producer, OP_OPAQUE) && shape_conflict(&old->shape, &new->shape)))
        edit_fail(edit, "the result would change from %s to %s", tensor_label(symbols, old).text,
                  tensor_label(symbols, new).text);
}

static void learn_facts(Tensor *old, const Tensor *new) {
    old->type = new->type ? new->type : old->type;
    bool is_claim = node_has_trait(old->producer, OP_OPAQUE);
    old->shape = is_claim ? new->shape : shape_merge(&old->shape, &new->shape);
    if (new->constant)
        tensor_set_constant(old, new->constant);
    else if (new->elements && !old->constant && !old->elements)
        old->elements = new->elements;
    old->sources |= new->sources;
}

static void adopt(Edit *edit, Tensor *old, Tensor *new) {
    const Node *former = old->producer;
    Node *heir = new->producer;
    heir->outputs[new->port] = old;
    old->producer = heir;
    old->port = new->port;
    if (heir->order > former->order || heir->graph != former->graph) {
        FOR_EACH_READER (reader, old) {
            keep_order(edit, old, reader->node);
        }
    }
}

/* The tensor that stands in `tensor`'s place, if it has been adopted meanwhile. */
static Tensor *current_form(Tensor *tensor) {
    return tensor->producer->outputs[tensor->port];
}

static void replace_output(Edit *edit, Tensor *old, Tensor *new) {
    check_replacement(edit, old, new);
    if (edit->failed)
        return;
    /* What a trial rewrite finds need not be true. */
    bool is_trial = edit->model->history.fork_count > 0;
    if (!is_trial && !node_is_const(old->producer))
        learn_facts(old, new);
    bool is_fresh = new->id >= edit->first_tensor;
    bool fits = !node_is_const(new->producer) || old->constant == new->constant;
    if (is_fresh && !new->reader_count && fits) {
        adopt(edit, old, new);
        return;
    }
    if (is_fresh && !new->name)
        new->name = old->name;
    rewire_readers(edit, old, new, true);
}

void edit_replace_outputs(Edit *edit, Node *node, Tensors tensors) {
    if (edit->failed)
        return;
    bool has_heir = false;
    for (int port = 0; port < node->output_count && !edit->failed; port++) {
        Tensor *new = (size_t)port < tensors.count ? tensors.items[port] : NULL;
        if (!new) {
            if (node->outputs[port]->reader_count)
                edit_fail(edit, "its output %d is read, and is not supported", port);
            continue;
        }
        new = current_form(new);
        if (!has_heir && new->id >= edit->first_tensor) {
            new->producer->name = node->name;
            has_heir = true;
        }
        replace_output(edit, node->outputs[port], new);
    }
    /* Also after a failure: undoing the removal is what gives the node its tensors back. */
    if (node->alive)
        record(edit, (JournalEntry){JOURNAL_REMOVE, .node = node});
}

void edit_replace(Edit *edit, Node *node, Tensor *tensor) {
    edit_replace_outputs(edit, node, (Tensors){&tensor, 1});
}

void edit_replace_node(Edit *edit, Node *node, Node *replacement) {
    edit_replace_outputs(edit, node,
                         (Tensors){replacement->outputs, (size_t)replacement->output_count});
}

static void remove_if_unused(Edit *edit, Node *node) {
    if (node && node->alive && (is_new(edit, node) || !edit->keep_unused) && node->output_count &&
        !node_is_read(node) && !node_is_end(node))
        edit_remove(edit, node);
}

/* Each removal adds an entry to the journal, which brings its own inputs up in turn. */
static void remove_unused(Edit *edit) {
    const History *history = &edit->model->history;
    for (size_t i = edit->rewrite.first_edit; i < history->journal.count && !edit->failed; i++) {
        JournalEntry entry = history->journal.items[i];
        if (entry.kind == JOURNAL_ADD)
            remove_if_unused(edit, entry.node);
        else if (entry.kind == JOURNAL_SET_INPUT && entry.old_tensor)
            remove_if_unused(edit, entry.old_tensor->producer);
        for (int port = 0; entry.kind == JOURNAL_REMOVE && port < entry.node->input_count; port++)
            remove_if_unused(edit, node_producer(entry.node, port));
    }
}

static void check_removals(Edit *edit) {
    const History *history = &edit->model->history;
    for (size_t i = edit->rewrite.first_edit; i < history->journal.count; i++) {
        const JournalEntry *entry = &history->journal.items[i];
        const Node *node = entry->node;
        for (int port = 0; entry->kind == JOURNAL_REMOVE && port < node->output_count; port++) {
            const Tensor *output = node->outputs[port];
            if (output->producer == node && output->first_reader)
                edit_fail(edit, "node %s is removed, and %s still reads it", node->name,
                          output->first_reader->node->name);
        }
    }
}

bool edit_commit(Edit *edit) {
    History *history = &edit->model->history;
    remove_unused(edit);
    check_removals(edit);
    if (edit->failed) {
        journal_roll_back(history, edit->rewrite.first_edit);
        return false;
    }
    edit->rewrite.end_edit = history->journal.count;
    if (edit->rewrite.end_edit > edit->rewrite.first_edit) {
        LIST_PUSH(&history->rewrites, edit->rewrite);
        journal_mark_removals(history, &edit->rewrite, ++history->step);
    }
    return true;
}
