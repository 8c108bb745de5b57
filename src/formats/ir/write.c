/* Writes OpenVINO IR, version 11. The weights are given their places first, so that one core can
 * write the XML while the others write the .bin. */
#include <libxml/parser.h>

#include "src/formats/ir/attributes.h"
#include "src/formats/ir/compression.h"
#include "src/formats/ir/markup.h"
#include "src/formats/ir/tensor_names.h"
#include "src/formats/listing.h"
#include "src/formats/remarks.h"
#include "src/formats/weights.h"
#include "src/formats/writers.h"

enum {
    FLUSH_SIZE = 1 << 17
};

typedef struct IrWriter {
    const Model *model;
    Output *output;
    Arena arena;
    NodeList nodes;
    Weights weights;

    NodeList *listings; /* by graph id */
    /* By node id. A compressed Const and a shared Result are two layers each, and have the id of
     * the second. */
    bool *listed, *compressed, *shared;
    uint32_t *layer_ids;
    size_t *offsets;
    const char **layer_names;

    NameSet names;
    TensorNames tensor_names;
    Text xml, value;
    int depth;
} IrWriter;

static void line(IrWriter *writer, const char *markup) {
    markup_line(&writer->xml, writer->depth, markup);
}

/* Ends the start tag, which is written up to its last attribute. */
static void enter(IrWriter *writer) {
    text_append_bytes(&writer->xml, ">", 1);
    writer->depth++;
}

static void leave(IrWriter *writer, const char *end_tag) {
    writer->depth--;
    line(writer, end_tag);
}

/* Of a Parameter or a Const. */
static void write_tensor_data(IrWriter *writer, const Node *node, ElementType type) {
    const Tensor *tensor = node->outputs[0];
    line(writer, "<data");
    const char *foreign_type = remarks_string(node->remarks, node->remark_count, REMARK_TYPE, NULL);
    ir_append_attribute(&writer->xml, "element_type",
                        foreign_type && type == TYPE_UNKNOWN ? value_string(foreign_type)
                                                             : value_type(type));
    ir_append_attribute(&writer->xml, "shape", value_shape(&tensor->shape));
    if (node_is(node, "Const")) {
        markup_integer(&writer->xml, "offset", (int64_t)writer->offsets[node->id]);
        markup_integer(&writer->xml, "size", (int64_t)element_size(type, tensor->constant->count));
    }
    text_append(&writer->xml, "/>");
}

/* OpenVINO ignores the name. With it, graphstep knows again which sizes of the inputs are equal. */
static void write_named_dim(IrWriter *writer, Dim dim) {
    text_truncate(&writer->value, 0);
    dim_print(&writer->value, writer->model->symbols, dim);
    text_append(&writer->xml, "<dim");
    if (!strchr(text_string(&writer->value), '?'))
        markup_attribute(&writer->xml, "name", text_string(&writer->value));
    text_append(&writer->xml, ">-1</dim>");
}

/* Up to its end tag. */
static void start_port(IrWriter *writer, int id, ElementType type, const Shape *shape,
                       const char *names, bool names_dims) {
    Text *xml = &writer->xml;
    line(writer, "<port");
    markup_integer(xml, "id", id);
    markup_attribute(xml, "precision",
                     type == TYPE_UNKNOWN ? "UNSPECIFIED" : element_info(type)->precision);
    if (names)
        markup_attribute(xml, "names", names);
    text_append(xml, ">");
    for (int axis = 0; axis < shape->rank; axis++) {
        Dim dim = shape->dims[axis];
        if (names_dims && !dim_is_number(dim)) {
            write_named_dim(writer, dim);
            continue;
        }
        text_append(xml, "<dim>");
        text_append_integer(xml, dim_is_number(dim) ? dim : -1);
        text_append(xml, "</dim>");
    }
}

static void write_inputs(IrWriter *writer, const Node *node) {
    if (node->input_count == 0)
        return;
    line(writer, "<input");
    enter(writer);
    for (int port = 0; port < node->input_count; port++) {
        const Tensor *tensor = node_input(node, port);
        start_port(writer, port, tensor->type, &tensor->shape, NULL, false);
        text_append(&writer->xml, "</port>");
    }
    leave(writer, "</input>");
}

static void write_outputs(IrWriter *writer, const Node *node, int first_id) {
    if (node->output_count == 0)
        return;
    line(writer, "<output");
    enter(writer);
    for (int port = 0; port < node->output_count; port++) {
        const Tensor *tensor = node->outputs[port];
        start_port(writer, first_id + port, tensor->type, &tensor->shape,
                   writer->tensor_names.of_tensor[tensor->id], node_is_model_input(node));
        if (port == 0)
            ir_append_runtime_info(&writer->xml, writer->depth, node, REMARK_PORT_INFO);
        text_append(&writer->xml, "</port>");
    }
    leave(writer, "</output>");
}

/* Up to the last attribute of its start tag. `version` may be NULL. */
static void start_layer(IrWriter *writer, uint32_t id, const char *name, const char *type,
                        const char *version) {
    line(writer, "<layer");
    markup_integer(&writer->xml, "id", id);
    markup_attribute(&writer->xml, "name", name);
    markup_attribute(&writer->xml, "type", type);
    if (version)
        markup_attribute(&writer->xml, "version", version);
}

static const char *derive_name(IrWriter *writer, const Node *node, const char *suffix) {
    return names_claim_like(&writer->names, arena_format(&writer->arena, "%s%s",
                                                         writer->layer_names[node->id], suffix));
}

static void write_lone_port(IrWriter *writer, bool is_output, int id, ElementType type,
                            const Shape *shape, const char *names) {
    line(writer, is_output ? "<output" : "<input");
    enter(writer);
    start_port(writer, id, type, shape, names, false);
    text_append(&writer->xml, "</port>");
    leave(writer, is_output ? "</output>" : "</input>");
}

static void write_identity_for(IrWriter *writer, const Node *result) {
    const Tensor *tensor = node_input(result, 0);
    start_layer(writer, writer->layer_ids[result->id] - 1, derive_name(writer, result, "/Identity"),
                "Identity", "opset16");
    enter(writer);
    write_inputs(writer, result);
    write_lone_port(writer, true, 1, tensor->type, &tensor->shape,
                    writer->tensor_names.of_result[result->id]);
    leave(writer, "</layer>");
}

static void write_compressed(IrWriter *writer, const Node *node) {
    uint32_t id = writer->layer_ids[node->id];
    start_layer(writer, id - 1, derive_name(writer, node, "_compressed"), "Const", "opset1");
    enter(writer);
    write_tensor_data(writer, node, TYPE_F16);
    write_lone_port(writer, true, 0, TYPE_F16, &node->outputs[0]->shape, NULL);
    leave(writer, "</layer>");

    start_layer(writer, id, writer->layer_names[node->id], "Convert", "opset1");
    enter(writer);
    line(writer, "<data destination_type=\"f32\"/>");
    line(writer, "<rt_info><attribute name=\"decompression\" version=\"0\"/></rt_info>");
    write_lone_port(writer, false, 0, TYPE_F16, &node->outputs[0]->shape, NULL);
    write_outputs(writer, node, 1);
    leave(writer, "</layer>");
}

static void start_link(IrWriter *writer, const char *tag, int port_id, const Node *inner) {
    line(writer, tag);
    markup_integer(&writer->xml, "external_port_id", port_id);
    markup_integer(&writer->xml, "internal_layer_id", writer->layer_ids[inner->id]);
}

static void write_links(IrWriter *writer, const char *tag, const PortLink *links, int count,
                        int first_id) {
    for (const PortLink *link = links; count-- > 0; link++) {
        start_link(writer, tag, first_id + link->port, link->inner);
        if (link->sliced) {
            markup_integer(&writer->xml, "axis", link->axis);
            markup_integer(&writer->xml, "start", link->start);
            markup_integer(&writer->xml, "end", link->end);
            markup_integer(&writer->xml, "stride", link->stride);
            markup_integer(&writer->xml, "part_size", link->part_size);
        }
        text_append(&writer->xml, "/>");
    }
}

/* "then_", "else_" or nothing: what a body's tags start with. */
static const char *body_prefix(const Body *body) {
    return string_equal(body->name, "then_body")   ? "then_"
           : string_equal(body->name, "else_body") ? "else_"
                                                   : "";
}

static void write_port_map(IrWriter *writer, const Node *node, const Body *body) {
    const char *prefix = body_prefix(body);
    line(writer, "<");
    text_format(&writer->xml, "%sport_map", prefix);
    enter(writer);
    write_links(writer, "<input", body->inputs, body->input_count, 0);
    if (body->iteration) {
        start_link(writer, "<input", -1, body->iteration);
        text_append(&writer->xml, " purpose=\"current_iteration\"/>");
    }
    write_links(writer, "<output", body->outputs, body->output_count, node->input_count);
    if (body->condition) {
        start_link(writer, "<output", -1, body->condition);
        text_append(&writer->xml, " purpose=\"execution_condition\"/>");
    }
    leave(writer, "</");
    text_format(&writer->xml, "%sport_map>", prefix);
}

static void write_back_edges(IrWriter *writer, const Body *body) {
    if (body->back_edge_count == 0)
        return;
    line(writer, "<back_edges");
    enter(writer);
    for (int i = 0; i < body->back_edge_count; i++) {
        const BackEdge *edge = &body->back_edges[i];
        line(writer, "<edge");
        markup_integer(&writer->xml, "from-layer", writer->layer_ids[edge->result->id]);
        markup_integer(&writer->xml, "to-layer", writer->layer_ids[edge->parameter->id]);
        text_append(&writer->xml, "/>");
    }
    leave(writer, "</back_edges>");
}

static bool write_graph(IrWriter *writer, const Graph *graph, Error *error);

static bool write_body(IrWriter *writer, const Node *node, const Body *body, Error *error) {
    write_port_map(writer, node, body);
    write_back_edges(writer, body);
    line(writer, "<");
    text_format(&writer->xml, "%sbody", body_prefix(body));
    enter(writer);
    if (!write_graph(writer, body->graph, error))
        return false;
    leave(writer, "</");
    text_format(&writer->xml, "%sbody>", body_prefix(body));
    return true;
}

static const char *opaque_version(IrWriter *writer, const Node *node) {
    const char *opset =
        node->version > 0 ? arena_format(&writer->arena, "opset%d", node->version) : NULL;
    return remarks_string(node->remarks, node->remark_count, REMARK_VERSION, opset);
}

static bool write_layer(IrWriter *writer, const Node *node, Error *error) {
    bool is_opaque = node_has_trait(node, OP_OPAQUE), is_output = node_is_model_output(node);
    if (writer->shared[node->id])
        write_identity_for(writer, node);
    start_layer(writer, writer->layer_ids[node->id],
                is_output ? derive_name(writer, node, "/sink_port_0")
                          : writer->layer_names[node->id],
                node->op->name + (is_opaque ? strlen("ir.") : 0),
                is_opaque ? opaque_version(writer, node) : node->op->version);
    if (is_output)
        markup_attribute(&writer->xml, "output_names", writer->tensor_names.of_result[node->id]);
    enter(writer);
    if (node_is(node, "Const") || node_is(node, "Parameter"))
        write_tensor_data(writer, node, node->outputs[0]->type);
    else
        ir_append_data(&writer->xml, writer->depth, node, writer->offsets[node->id]);
    ir_append_runtime_info(&writer->xml, writer->depth, node, REMARK_LAYER_INFO);
    write_inputs(writer, node);
    write_outputs(writer, node, node->input_count);
    for (int i = 0; i < node->body_count; i++)
        if (!write_body(writer, node, &node->bodies[i], error))
            return false;
    leave(writer, "</layer>");
    return true;
}

static void write_edge(IrWriter *writer, uint32_t from, int from_port, uint32_t to, int to_port) {
    line(writer, "<edge");
    markup_integer(&writer->xml, "from-layer", from);
    markup_integer(&writer->xml, "from-port", from_port);
    markup_integer(&writer->xml, "to-layer", to);
    markup_integer(&writer->xml, "to-port", to_port);
    text_append(&writer->xml, "/>");
}

static void write_edges_to(IrWriter *writer, const Node *node) {
    uint32_t id = writer->layer_ids[node->id];
    if (writer->compressed[node->id])
        write_edge(writer, id - 1, 0, id, 0);
    for (int port = 0; port < node->input_count; port++) {
        const Node *producer = node_producer(node, port);
        int first_id = writer->compressed[producer->id] ? 1 : producer->input_count;
        write_edge(writer, writer->layer_ids[producer->id], first_id + node_input(node, port)->port,
                   id - writer->shared[node->id], port);
    }
    if (writer->shared[node->id])
        write_edge(writer, id - 1, 1, id, 0);
}

static bool flush(IrWriter *writer, size_t least, Error *error) {
    if (writer->xml.length < least)
        return true;
    bool written = output_append(writer->output, writer->xml.characters, writer->xml.length, error);
    text_truncate(&writer->xml, 0);
    return written;
}

static bool write_graph(IrWriter *writer, const Graph *graph, Error *error) {
    const NodeList *nodes = &writer->listings[graph->id];
    line(writer, "<layers");
    enter(writer);
    for (size_t i = 0; i < nodes->count; i++) {
        if (writer->compressed[nodes->items[i]->id])
            write_compressed(writer, nodes->items[i]);
        else if (!write_layer(writer, nodes->items[i], error))
            return false;
        if (!flush(writer, FLUSH_SIZE, error))
            return false;
    }
    leave(writer, "</layers>");
    line(writer, "<edges");
    enter(writer);
    for (size_t i = 0; i < nodes->count; i++) {
        write_edges_to(writer, nodes->items[i]);
        if (!flush(writer, FLUSH_SIZE, error))
            return false;
    }
    leave(writer, "</edges>");
    return true;
}

static bool write_xml(void *context, Error *error) {
    IrWriter *writer = context;
    const Model *model = writer->model;
    writer->layer_names = listing_name_nodes(model, &writer->names, tensor_names_clean);
    writer->tensor_names =
        tensor_names_choose(model, &writer->nodes, writer->shared, &writer->arena);
    text_append(&writer->xml, "<?xml version=\"1.0\"?>\n<net");
    markup_attribute(
        &writer->xml, "name",
        remarks_string(model->remarks, model->remark_count, REMARK_NET_NAME, model->name));
    markup_integer(&writer->xml, "version", 11);
    enter(writer);
    if (!write_graph(writer, model->graph, error))
        return false;
    ir_append_net_info(&writer->xml, writer->depth, model, &writer->nodes);
    leave(writer, "</net>\n");
    return flush(writer, 0, error);
}

static bool plan_node(IrWriter *writer, const Node *node, Error *error) {
    if (node_has_trait(node, OP_OPAQUE) && !string_starts_with(node->op->name, "ir."))
        return error_set(error, "IR has no layer for %s", node->op->name);
    for (int port = 0; port < node->input_count; port++)
        if (!node_input(node, port))
            return error_set(error, "input %d is left out, which IR cannot say", port);
    if (node->refusal)
        return error_set(error, "%s", node->refusal);
    const Value *bytes = node_is(node, "ir.Const") ? node_attribute(node, "offset") : NULL;
    const Constant *constant = node_is_const(node)                      ? node->outputs[0]->constant
                               : bytes && bytes->kind == VALUE_CONSTANT ? bytes->constant
                                                                        : NULL;
    return !constant || weights_place(&writer->weights, constant,
                                      writer->compressed[node->id] ? TYPE_F16 : constant->type,
                                      &writer->offsets[node->id], error);
}

static bool plan_graph(IrWriter *writer, const Graph *graph, Error *error) {
    NodeList *nodes = &writer->listings[graph->id];
    listing_order(graph, writer->listed, nodes);
    uint32_t next_id = 0;
    for (size_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        next_id += writer->compressed[node->id] || writer->shared[node->id];
        writer->layer_ids[node->id] = next_id++;
        if (!plan_node(writer, node, error))
            return error_add_context(error, "%s: node %s", writer->model->path, node->name);
        for (int body = 0; body < node->body_count; body++)
            if (!plan_graph(writer, node->bodies[body].graph, error))
                return false;
    }
    return true;
}

bool ir_write(Export *job, Error *error) {
    const Model *model = job->model;
    IrWriter writer = {.model = model, .output = &job->file};
    writer.listings = ARENA_NEW(&writer.arena, NodeList, model->graphs.count);
    writer.listed = ARENA_NEW(&writer.arena, bool, model->node_count);
    writer.compressed = ARENA_NEW(&writer.arena, bool, model->node_count);
    writer.shared = ARENA_NEW(&writer.arena, bool, model->node_count);
    writer.layer_ids = ARENA_NEW(&writer.arena, uint32_t, model->node_count);
    writer.offsets = ARENA_NEW(&writer.arena, size_t, model->node_count);
    xmlInitParser();
    graph_list_nodes(model->graph, &writer.nodes);
    tensor_names_find_shared(model, writer.shared);
    compression_choose(model, &writer.nodes, job->options->compress_to_fp16, writer.compressed);
    bool written = plan_graph(&writer, model->graph, error) &&
                   weights_write(&writer.weights, &job->weights, (SideJob){write_xml, &writer},
                                 job->options->progress, error);
    for (size_t i = 0; i < model->graphs.count; i++)
        LIST_FREE(&writer.listings[i]);
    LIST_FREE(&writer.nodes);
    weights_free(&writer.weights);
    names_free(&writer.names);
    text_free(&writer.xml);
    text_free(&writer.value);
    arena_free(&writer.arena);
    return written;
}
