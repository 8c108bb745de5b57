#include "src/inspect/transplant.h"

#include "src/graph/assemble.h"
#include "src/graph/infer.h"

static Arena *arena_of(const Transplant *transplant) {
    return &transplant->edit->model->arena;
}

static const Constant *copy_constant(const Transplant *transplant, const Constant *constant) {
    Edit *edit = transplant->edit;
    const MappedFile *file =
        constant->file ? model_map_file(edit->model, constant->file->path, edit->error) : NULL;
    if (constant->file && (!file || file->size != constant->file->size)) {
        edit_fail(edit, "%s has changed while it was read", constant->file->path);
        file = NULL;
    }
    const uint8_t *bytes =
        file ? file->bytes + ((const uint8_t *)constant->bytes - constant->file->bytes) : NULL;
    return constant_view(arena_of(transplant), constant->type, &constant->shape, bytes, file);
}

static const Attribute *copy_attributes(const Transplant *transplant, const Attribute *attributes,
                                        int count) {
    Arena *arena = arena_of(transplant);
    Attribute *copies = ARENA_NEW(arena, Attribute, (size_t)count);
    for (int i = 0; i < count; i++) {
        Value value = attributes[i].value;
        copies[i] = (Attribute){arena_string(arena, attributes[i].name),
                                value.kind == VALUE_CONSTANT
                                    ? value_constant(copy_constant(transplant, value.constant))
                                    : value_copy(arena, value)};
    }
    return copies;
}

void transplant_facts(Tensor *copy, const Tensor *source) {
    if (copy->type == TYPE_UNKNOWN)
        copy->type = source->type;
    Shape fixed = source->shape;
    for (int axis = 0; axis < fixed.rank; axis++)
        if (!dim_is_number(fixed.dims[axis]))
            fixed.dims[axis] = DIM_UNKNOWN;
    if (copy->constant || shape_conflict(&copy->shape, &fixed))
        return;
    Shape before = copy->shape;
    Error ignored;
    copy->shape = shape_merge(&before, &fixed);
    if (!infer_settle_shape(copy, &ignored))
        copy->shape = before;
}

Tensor *transplant_tensor(Transplant *transplant, const Tensor *tensor) {
    const Node *copy = transplant->copies[tensor->producer->id];
    if (node_is_const(tensor->producer) && (!copy || !copy->alive))
        copy = transplant_node(transplant, tensor->producer, NULL);
    if (copy && tensor->port < copy->output_count)
        return copy->outputs[tensor->port];
    edit_fail(transplant->edit, "%s is read before it is made", tensor->producer->name);
    return edit_placeholder(transplant->edit);
}

static PortLink *copy_links(const Transplant *transplant, const PortLink *links, int count) {
    PortLink *copies = ARENA_NEW(arena_of(transplant), PortLink, (size_t)count);
    for (int i = 0; i < count; i++) {
        copies[i] = links[i];
        copies[i].inner = transplant->copies[links[i].inner->id];
    }
    return copies;
}

static Body copy_body(Transplant *transplant, const Body *body) {
    Edit *edit = transplant->edit;
    Node **copies = transplant->copies;
    Body copy = *body;
    copy.name = arena_string(arena_of(transplant), body->name);
    copy.graph = assemble_graph(edit->model);
    Graph *outer = edit->graph;
    Node *place = edit->before;
    edit_move_to(edit, copy.graph, NULL);
    FOR_EACH_NODE (node, body->graph)
        transplant_node(transplant, node, NULL);
    edit_move_to(edit, outer, place);
    copy.inputs = copy_links(transplant, body->inputs, body->input_count);
    copy.outputs = copy_links(transplant, body->outputs, body->output_count);
    copy.back_edges = ARENA_NEW(arena_of(transplant), BackEdge, (size_t)body->back_edge_count);
    for (int i = 0; i < body->back_edge_count; i++)
        copy.back_edges[i] = (BackEdge){copies[body->back_edges[i].result->id],
                                        copies[body->back_edges[i].parameter->id]};
    copy.iteration = body->iteration ? copies[body->iteration->id] : NULL;
    copy.condition = body->condition ? copies[body->condition->id] : NULL;
    return copy;
}

static Node *add_computing(Transplant *transplant, const Node *node) {
    Edit *edit = transplant->edit;
    Tensor **inputs = ARENA_NEW(arena_of(transplant), Tensor *, (size_t)node->input_count);
    for (int port = 0; port < node->input_count; port++)
        inputs[port] = transplant_tensor(transplant, node_input(node, port));
    Body *bodies = ARENA_NEW(arena_of(transplant), Body, (size_t)node->body_count);
    for (int i = 0; i < node->body_count; i++)
        bodies[i] = copy_body(transplant, &node->bodies[i]);
    NodeSpec spec = {
        .op = node_has_trait(node, OP_OPAQUE) ? model_opaque_op(edit->model, "", node->op->name)
                                              : node->op,
        .inputs = {inputs, (size_t)node->input_count},
        .attributes = copy_attributes(transplant, node->attributes, node->attribute_count),
        .attribute_count = node->attribute_count,
        .output_count = node->output_count,
        .bodies = bodies,
        .body_count = node->body_count,
        .version = node->version};
    return edit_add(edit, &spec);
}

Node *transplant_node(Transplant *transplant, const Node *node, const Node *origin) {
    Edit *edit = transplant->edit;
    Arena *arena = arena_of(transplant);
    Node *copy;
    if (node_is_const(node))
        copy = edit_add_constant(edit, copy_constant(transplant, node->outputs[0]->constant))
                   ->producer;
    else if (node_is(node, "Parameter"))
        copy = edit_add_parameter(edit, NULL, TYPE_UNKNOWN, &SHAPE_UNKNOWN);
    else
        copy = add_computing(transplant, node);
    copy->name = arena_string(arena, node->name);
    copy->origin = origin ? origin : copy;
    copy->refusal = node->refusal ? arena_string(arena, node->refusal) : NULL;
    copy->remarks = copy_attributes(transplant, node->remarks, node->remark_count);
    copy->remark_count = node->remark_count;
    for (int port = 0; port < MIN(node->output_count, copy->output_count); port++) {
        const Tensor *source = node->outputs[port];
        copy->outputs[port]->name = source->name ? arena_string(arena, source->name) : NULL;
        transplant_facts(copy->outputs[port], source);
    }
    return transplant->copies[node->id] = copy;
}
