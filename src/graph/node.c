/* Making nodes, and linking them into their graph and into their inputs' lists of readers. */
#include "src/graph/internal.h"

#define ORDER_SPACING ((uint64_t)1 << 32)

Node *node_create(Graph *graph, const Op *op, const char *name, int input_count) {
    Model *model = graph->model;
    Node *node = arena_allocate(&model->arena, 1, sizeof(Node) + input_count * sizeof(Input));
    node->op = op;
    node->graph = graph;
    node->id = model->node_count++;
    node->name = name;
    node->origin = node;
    node->inputs = (Input *)(node + 1);
    node->input_count = input_count;
    for (int port = 0; port < input_count; port++)
        node->inputs[port].node = node;
    return node;
}

void node_create_outputs(Node *node, int count) {
    Model *model = node->graph->model;
    node->outputs = ARENA_NEW(&model->arena, Tensor *, count);
    node->output_count = count;
    for (int port = 0; port < count; port++) {
        Tensor *tensor = node->outputs[port] = ARENA_NEW(&model->arena, Tensor, 1);
        tensor->id = model->tensor_count++;
        tensor->producer = node;
        tensor->port = port;
        tensor->shape.rank = RANK_UNKNOWN;
    }
}

void node_register(Node *node) {
    NodeList *peers = &model_op_entry(node->graph->model, node->op)->nodes;
    LIST_PUSH(peers, node);
    if (node_is_end(node))
        LIST_PUSH(&node->graph->ends, node);
}

static const Attribute *find_attribute(const Attribute *attributes, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (string_equal(attributes[i].name, name) && attributes[i].value.kind != VALUE_NONE)
            return &attributes[i];
    return NULL;
}

static int count_specs(const Op *op) {
    int count = 0;
    while (op->attributes && op->attributes[count].name)
        count++;
    return count;
}

static bool fill_attribute(Arena *arena, const AttributeSpec *spec, const Attribute *given,
                           Attribute *out, Error *error) {
    if (!given && !spec->fallback)
        return error_set(error, "the attribute '%s' is missing", spec->name);
    Value value = given ? value_copy(arena, given->value) : value_string(spec->fallback);
    out->name = spec->name;
    if (!value_coerce(arena, value, spec->kind, &out->value))
        return error_set(error, "the attribute '%s' must be %s", spec->name,
                         value_kind_name(spec->kind));
    if (spec->choices && !string_in_words(out->value.string, spec->choices))
        return error_set(error, "the attribute '%s' is \"%s\", and must be one of %s", spec->name,
                         out->value.string, spec->choices);
    return true;
}

static bool set_declared_attributes(Node *node, const Attribute *attributes, int count,
                                    Error *error) {
    Model *model = node->graph->model;
    const Op *op = node->op;
    for (int i = 0; i < count; i++)
        if (!op_find_attribute(op, attributes[i].name))
            return error_set(error, "there is no attribute '%s'", attributes[i].name);
    int total = count_specs(op);
    OpEntry *entry = model_op_entry(model, op);
    if (total && (count || !entry->presets)) {
        Attribute *filled = ARENA_NEW(&model->arena, Attribute, total);
        for (int i = 0; i < total; i++) {
            const Attribute *given = find_attribute(attributes, count, op->attributes[i].name);
            if (!fill_attribute(&model->arena, &op->attributes[i], given, &filled[i], error))
                return false;
        }
        node->attributes = filled;
        if (!count)
            entry->presets = filled;
    } else {
        node->attributes = entry->presets;
    }
    node->attribute_count = total;
    return true;
}

bool node_set_attributes(Node *node, const Attribute *attributes, int count, Error *error) {
    if (!node_has_trait(node, OP_OPAQUE))
        return set_declared_attributes(node, attributes, count, error);
    Arena *arena = &node->graph->model->arena;
    Attribute *copies = count ? ARENA_NEW(arena, Attribute, count) : NULL;
    for (int i = 0; i < count; i++)
        copies[i] = (Attribute){arena_string(arena, attributes[i].name),
                                value_copy(arena, attributes[i].value)};
    node->attributes = copies;
    node->attribute_count = count;
    return true;
}

bool node_check_inputs(const Node *node, Error *error) {
    if (node_has_trait(node, OP_OPAQUE))
        return true;
    const OpEntry *entry = model_op_entry(node->graph->model, node->op);
    int count = node->input_count;
    bool needs_one = entry->most_inputs == MAX_PORTS && !node->body_count;
    if (count < MAX(entry->least_inputs, needs_one) || count > entry->most_inputs)
        return error_set(error, "%s takes the inputs (%s), and has %d", node->op->name,
                         node->op->inputs ? node->op->inputs : "", count);
    for (int port = 0; port < count; port++)
        if (!node->inputs[port].tensor)
            return error_set(error, "input %d of %s is missing", port, node->op->name);
    return true;
}

/* Spreads out the numbers of as few nodes from `first` on as leaves them room. Asking for room
 * that grows with the square of their count keeps the cost per insertion logarithmic. */
static void renumber(Node *first, uint64_t floor) {
    uint64_t count = 1;
    const Node *end = first->next;
    for (; end && end->order - floor <= 16 * (count + 1) * (count + 1); end = end->next)
        count++;
    uint64_t spacing = end ? (end->order - floor) / (count + 1) : ORDER_SPACING;
    for (Node *node = first; node != end; node = node->next)
        node->order = floor += spacing;
}

void node_link(Node *node, Node *before) {
    Graph *graph = node->graph;
    node->next = before;
    node->previous = before ? before->previous : graph->last;
    *(node->previous ? &node->previous->next : &graph->first) = node;
    *(before ? &before->previous : &graph->last) = node;
    graph->node_count++;
    node->alive = true;

    uint64_t floor = node->previous ? node->previous->order : 0;
    if (before && before->order - floor < 2)
        renumber(node, floor);
    else
        node->order = floor + (before ? (before->order - floor) / 2 : ORDER_SPACING);
}

void node_unlink(Node *node) {
    Graph *graph = node->graph;
    *(node->previous ? &node->previous->next : &graph->first) = node->next;
    *(node->next ? &node->next->previous : &graph->last) = node->previous;
    graph->node_count--;
    node->alive = false;
}

void input_link(Input *input, Input *after) {
    Tensor *tensor = input->tensor;
    if (!tensor)
        return;
    input->previous = after;
    input->next = after ? after->next : tensor->first_reader;
    *(after ? &after->next : &tensor->first_reader) = input;
    *(input->next ? &input->next->previous : &tensor->last_reader) = input;
    tensor->reader_count++;
}

void input_append(Input *input) {
    if (input->tensor)
        input_link(input, input->tensor->last_reader);
}

void input_unlink(Input *input) {
    Tensor *tensor = input->tensor;
    if (!tensor)
        return;
    *(input->previous ? &input->previous->next : &tensor->first_reader) = input->next;
    *(input->next ? &input->next->previous : &tensor->last_reader) = input->previous;
    tensor->reader_count--;
}
