/* Reads OpenVINO IR, versions 10 and 11: joins layers by their edges and port maps, and makes each
 * a node after those that it reads. */
#include "src/formats/bodies.h"
#include "src/formats/foreign.h"
#include "src/formats/formats.h"
#include "src/formats/ir/layer.h"
#include "src/formats/remarks.h"
#include "src/graph/assemble.h"

typedef struct Slot Slot;

typedef struct Source {
    Slot *slot;
    int port;
} Source;

/* A layer on its way to being a node. */
struct Slot {
    const IrLayer *layer;
    Source *sources; /* one for each input */
    IrPort **ports;  /* its inputs, then its outputs */
    int next_input;
    bool is_open;
    Node *node;
};

typedef struct PortKey {
    IrPort **side; /* the first of a layer's inputs, or of its outputs */
    int64_t id;
} PortKey;

typedef struct Slots {
    Slot *items;
    size_t count;
    Map by_id;
    Map odd_ports; /* by PortKey, the place of each port whose id does not count up */
} Slots;

static bool read_graph(IrReader *reader, const IrGraph *source, Graph *graph, Slots *slots);

static const char *name_of(const Slot *slot) {
    return slot->layer->name ? slot->layer->name : slot->layer->type;
}

static uint64_t usual_place(IrPort *const *side, int64_t id) {
    return (uint64_t)id - (uint64_t)side[0]->id;
}

static void index_ports(Arena *scratch, const IrPorts *ports, IrPort **side, Slots *slots) {
    uint64_t place = 0;
    for (IrPort *port = ports->first; port; port = port->next, place++) {
        side[place] = port;
        if (usual_place(side, port->id) != place)
            *map_slot_bytes(&slots->odd_ports,
                            arena_copy(scratch, &(PortKey){side, port->id}, sizeof(PortKey)),
                            sizeof(PortKey)) = &side[place];
    }
}

static bool index_layers(IrReader *reader, const IrGraph *source, Slots *slots) {
    Arena *scratch = &reader->document.arena;
    slots->items = ARENA_NEW(scratch, Slot, source->layer_count);
    map_reserve(&slots->by_id, source->layer_count);
    for (const IrLayer *layer = source->first_layer; layer; layer = layer->next) {
        Slot *slot = &slots->items[slots->count++];
        slot->layer = layer;
        slot->sources = ARENA_NEW(scratch, Source, (size_t)layer->inputs.count);
        slot->ports =
            ARENA_NEW(scratch, IrPort *, (size_t)(layer->inputs.count + layer->outputs.count));
        index_ports(scratch, &layer->inputs, slot->ports, slots);
        index_ports(scratch, &layer->outputs, slot->ports + layer->inputs.count, slots);
        void **known = map_slot_number(&slots->by_id, (uint64_t)layer->id);
        if (*known)
            return error_set(reader->error, "two layers have the id %lld", (long long)layer->id);
        *known = slot;
    }
    return true;
}

static int find_port(const Slots *slots, IrPort **side, int count, int64_t id) {
    if (count == 0)
        return -1;
    uint64_t place = usual_place(side, id);
    if (place < (uint64_t)count && side[place]->id == id)
        return (int)place;
    IrPort **found = map_get_bytes(&slots->odd_ports, &(PortKey){side, id}, sizeof(PortKey));
    return found ? (int)(found - side) : -1;
}

static bool connect_edge(const IrReader *reader, const IrEdge *edge, const Slots *slots) {
    Slot *from = map_get_number(&slots->by_id, (uint64_t)edge->from_layer);
    Slot *to = map_get_number(&slots->by_id, (uint64_t)edge->to_layer);
    if (!from || !to)
        return error_set(reader->error, "an edge names the layer id %lld, which no layer has",
                         (long long)(from ? edge->to_layer : edge->from_layer));
    int output = find_port(slots, from->ports + from->layer->inputs.count,
                           from->layer->outputs.count, edge->from_port);
    int input = find_port(slots, to->ports, to->layer->inputs.count, edge->to_port);
    if (output < 0 || input < 0)
        return error_set(reader->error, "the edge from %s to %s names a port that is not there",
                         name_of(from), name_of(to));
    if (to->sources[input].slot)
        return error_set(reader->error, "layer %s: two edges lead to input %d", name_of(to), input);
    to->sources[input] = (Source){from, output};
    return true;
}

static Node *find_inner(const IrReader *reader, const Slots *inner, const IrEntry *entry,
                        const char *attribute) {
    int64_t id;
    const Slot *slot = ir_parse_integer(ir_pairs_find(entry->pairs, attribute), &id)
                           ? map_get_number(&inner->by_id, (uint64_t)id)
                           : NULL;
    if (!slot)
        error_write(reader->error, "a '%s' names no layer of its body", attribute);
    return slot ? slot->node : NULL;
}

/* `port` is left as the file gives it: an id, and negative for a link to no port. */
static bool read_link(const IrReader *reader, const Slots *inner, const IrEntry *entry,
                      PortLink *link) {
    Node *node = find_inner(reader, inner, entry, "internal_layer_id");
    if (!node)
        return false;
    *link =
        ir_pairs_find(entry->pairs, "axis") ? body_sliced_link(0, node, 0) : (PortLink){0, node};
    int64_t port, *field;
    for (size_t i = 0; link->sliced && i < entry->pairs.count; i += 2)
        if ((field = body_slicing_field(link, entry->pairs.items[i])) &&
            !ir_parse_integer(entry->pairs.items[i + 1], field))
            return error_set(reader->error, "'%s' in its port map is no integer",
                             entry->pairs.items[i]);
    if (!ir_parse_integer(ir_pairs_find(entry->pairs, "external_port_id"), &port) ||
        port > 2 * MAX_PORTS)
        return error_set(reader->error, "its port map has a bad 'external_port_id'");
    link->port = (int)MAX(port, -1);
    return true;
}

static bool has_purpose(const IrEntry *entry, const char *purpose) {
    const char *stated = ir_pairs_find(entry->pairs, "purpose");
    return stated && string_equal(stated, purpose);
}

static int compare_ports(const void *a, const void *b) {
    const PortLink *left = a, *right = b;
    return left->port != right->port
               ? left->port - right->port
               : (left->inner->id > right->inner->id) - (left->inner->id < right->inner->id);
}

static bool read_links(const IrReader *reader, const IrBody *source, const Slots *inner,
                       BodyDraft *draft) {
    PortLink link;
    for (const IrEntry *entry = source->inputs.first; entry; entry = entry->next) {
        if (!read_link(reader, inner, entry, &link))
            return false;
        if (has_purpose(entry, "current_iteration"))
            draft->body.iteration = link.inner;
        if (link.port >= 0)
            LIST_PUSH(&draft->inputs, link);
    }
    for (const IrEntry *entry = source->outputs.first; entry; entry = entry->next) {
        if (!read_link(reader, inner, entry, &link))
            return false;
        if (has_purpose(entry, "execution_condition"))
            draft->body.condition = link.inner;
        if (link.port >= 0)
            LIST_PUSH(&draft->outputs, link);
    }
    /* Writers number outputs in several ways, so OpenVINO goes by the numbers' order alone. */
    LIST_SORT(&draft->outputs, compare_ports);
    for (size_t i = 0; i < draft->outputs.count; i++)
        draft->outputs.items[i].port = (int)i;
    for (const IrEntry *entry = source->back_edges.first; entry; entry = entry->next) {
        BackEdge edge = {find_inner(reader, inner, entry, "from-layer"),
                         find_inner(reader, inner, entry, "to-layer")};
        if (!edge.result || !edge.parameter)
            return false;
        LIST_PUSH(&draft->back_edges, edge);
    }
    return true;
}

static bool read_bodies(IrReader *reader, LayerSite *site) {
    const IrLayer *layer = site->layer;
    Body *bodies = ARENA_NEW(&reader->model->arena, Body, IR_BODY_KINDS);
    site->bodies = bodies;
    for (int kind = 0; kind < IR_BODY_KINDS; kind++) {
        const IrBody *source = &layer->bodies[kind];
        if (!source->graph)
            continue;
        BodyDraft draft = {.body = {ir_body_names[kind], assemble_graph(reader->model)}};
        Slots inner = {0};
        bool is_read = read_graph(reader, source->graph, draft.body.graph, &inner) &&
                       read_links(reader, source, &inner, &draft);
        Body *body = &bodies[site->body_count++];
        *body = body_finish(&draft, reader->model);
        map_free(&inner.by_id);
        if (!is_read ||
            !body_check_links(body, layer->inputs.count, layer->outputs.count, reader->error))
            return false;
    }
    return true;
}

static bool make_node(IrReader *reader, Graph *graph, Slot *slot) {
    const IrLayer *layer = slot->layer;
    LayerSite site = {layer, graph,
                      ARENA_NEW(&reader->document.arena, Tensor *, (size_t)layer->inputs.count)};
    for (int port = 0; port < layer->inputs.count; port++)
        site.inputs[port] = slot->sources[port].slot->node->outputs[slot->sources[port].port];
    if (layer->inputs.count > 0) {
        const Slot *producer = slot->sources[0].slot;
        site.first_source = producer->ports[producer->layer->inputs.count + slot->sources[0].port];
    }
    if (!layer->bodies || read_bodies(reader, &site))
        slot->node = layer_read(reader, &site);
    return slot->node || error_add_context(reader->error, "layer %s", name_of(slot));
}

typedef LIST(Slot *) SlotStack;

static bool make_after_inputs(IrReader *reader, Graph *graph, Slot *start, SlotStack *stack) {
    LIST_PUSH(stack, start);
    while (stack->count > 0) {
        Slot *slot = LIST_LAST(stack);
        slot->is_open = true;
        if (slot->next_input == slot->layer->inputs.count) {
            stack->count--;
            if (!make_node(reader, graph, slot))
                return false;
            continue;
        }
        Slot *producer = slot->sources[slot->next_input++].slot;
        if (!producer)
            return error_set(reader->error, "layer %s: no edge leads to input %d", name_of(slot),
                             slot->next_input - 1);
        if (!producer->node && producer->is_open)
            return error_set(reader->error,
                             "the graph has a cycle: layer %s reads %s, which depends on it",
                             name_of(slot), name_of(producer));
        if (!producer->node)
            LIST_PUSH(stack, producer);
    }
    return true;
}

static bool read_graph(IrReader *reader, const IrGraph *source, Graph *graph, Slots *slots) {
    bool is_read = index_layers(reader, source, slots);
    for (const IrEdge *edge = source->edges; is_read && edge; edge = edge->next)
        is_read = connect_edge(reader, edge, slots);
    map_free(&slots->odd_ports);
    /* Parameters go first, since their order in the file is that of the model's inputs. */
    SlotStack stack = {0};
    for (int round = 0; round < 2; round++)
        for (Slot *slot = slots->items; is_read && slot < slots->items + slots->count; slot++)
            if (!slot->node && (round > 0 || string_equal(slot->layer->type, "Parameter")))
                is_read = make_after_inputs(reader, graph, slot, &stack);
    LIST_FREE(&stack);
    return is_read;
}

/* Some weights start like an archive by chance, so only a pointer file is told by its contents. */
static bool open_weights(IrReader *reader) {
    Model *model = reader->model;
    const char *path = path_with_extension(&model->arena, model->path, ".bin");
    const char *upper_case_path = path_with_extension(&model->arena, model->path, ".BIN");
    if (!path_exists(path) && path_exists(upper_case_path))
        path = upper_case_path;
    if (!path_exists(path)) {
        model_note(model, "%s is missing, so the constants have no values", path);
        return true;
    }
    reader->weights = model_map_file(model, path, reader->error);
    return reader->weights && (foreign_check_not_pointer(reader->weights, reader->error) ||
                               error_add_context(reader->error, "%s", path));
}

static void keep_remarks(Model *model, const IrDocument *document) {
    size_t count = 1;
    for (const IrEntry *entry = document->net_info.first; entry; entry = entry->next)
        count++;
    Attribute *remark = ARENA_NEW(&model->arena, Attribute, count);
    model->remarks = remark;
    model->remark_count = (int)count;
    *remark++ =
        (Attribute){REMARK_NET_NAME, value_copy(&model->arena, value_string(document->name))};
    for (const IrEntry *entry = document->net_info.first; entry; entry = entry->next)
        *remark++ =
            (Attribute){REMARK_NET_INFO, value_copy(&model->arena, value_strings(entry->pairs))};
}

bool ir_read(Model *model, const ReadOptions *options, Error *error) {
    IrReader reader = {model, {.symbols = model->symbols}, .error = error};
    const MappedFile *file = model_map_file(model, model->path, error);
    Slots slots = {0};
    model->format = "OpenVINO IR";
    bool is_read =
        file && ir_document_parse(&reader.document, file, options->progress, error) &&
        (reader.document.graph.layer_count > 0 || error_set(error, "it has no layers")) &&
        open_weights(&reader) && read_graph(&reader, &reader.document.graph, model->graph, &slots);
    keep_remarks(model, &reader.document);
    model->producer = reader.document.version == 10 ? "IR version 10" : "IR version 11";
    map_free(&slots.by_id);
    arena_free(&reader.document.arena);
    return is_read;
}
