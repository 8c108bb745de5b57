#include "src/formats/ir/layer.h"

#include <strings.h>

#include "src/formats/ir/tensor_names.h"
#include "src/formats/ir/versions.h"
#include "src/formats/remarks.h"
#include "src/graph/assemble.h"
#include "src/graph/infer.h"

typedef LIST(Attribute) Remarks;

static const char *keep(const IrReader *reader, const char *string) {
    return arena_string(&reader->model->arena, string ? string : "");
}

static ElementType type_of_port(const IrPort *port) {
    for (ElementType type = TYPE_UNKNOWN + 1; port->precision && type < TYPE_COUNT; type++)
        if (strcasecmp(port->precision, element_info(type)->precision) == 0)
            return type;
    return TYPE_UNKNOWN;
}

static Strings names_of_port(IrReader *reader, const IrPort *port) {
    return port && port->names ? tensor_names_split(&reader->model->arena, port->names)
                               : (Strings){0};
}

/* "1,?,3", "" or "...". A range, such as "1..10", is read as unknown. */
static bool parse_shape(const IrReader *reader, const char *string, Shape *shape) {
    *shape = string && string_equal(string, "...") ? SHAPE_UNKNOWN : SHAPE_SCALAR;
    if (!string)
        return error_set(reader->error, "it has no shape");
    for (const char *at = string; shape->rank >= 0 && *at; at += *at == ',') {
        char word[48] = {0};
        size_t length = strcspn(at, ",");
        memcpy(word, at, MIN(length, sizeof word - 1));
        at += length;
        int64_t size = -1;
        if (!strchr(word, '?') && !strstr(word, "..") && !ir_parse_integer(word, &size))
            return error_set(reader->error, "its shape, \"%s\", is malformed", string);
        if (shape->rank == MAX_RANK)
            return error_set(reader->error, "it has more than %d dimensions, which is the limit",
                             MAX_RANK);
        shape->dims[shape->rank++] = size < 0 ? DIM_UNKNOWN : size;
    }
    return true;
}

static LayerCall call_as_written(IrReader *reader, const LayerSite *site) {
    const IrLayer *layer = site->layer;
    Arena *scratch = &reader->document.arena;
    LayerCall call = {.input_count = layer->inputs.count,
                      .attribute_count = (int)(layer->data.count / 2),
                      .output_count = layer->outputs.count};
    call.inputs = arena_copy(scratch, site->inputs, (size_t)call.input_count * sizeof(Tensor *));
    call.attributes = ARENA_NEW(scratch, Attribute, (size_t)call.attribute_count + 1);
    for (int i = 0; i < call.attribute_count; i++)
        call.attributes[i] =
            (Attribute){layer->data.items[2 * i], value_string(layer->data.items[2 * i + 1])};
    return call;
}

static Node *assemble_call(const IrReader *reader, const LayerSite *site, const LayerCall *call) {
    Node *node = assemble_node(site->graph, call->op, keep(reader, site->layer->name),
                               call->input_count, call->output_count);
    for (int port = 0; port < call->input_count; port++)
        assemble_connect(node, port, call->inputs[port]);
    assemble_bodies(node, site->bodies, site->body_count);
    return node;
}

static Node *add_opaque(IrReader *reader, const LayerSite *site, LayerCall *call,
                        Remarks *remarks) {
    const IrLayer *layer = site->layer;
    call->op = model_opaque_op(reader->model, "ir.", layer->type);
    Node *node = assemble_call(reader, site, call);
    assemble_attributes(node, call->attributes, call->attribute_count, reader->error);
    int64_t number;
    if (layer->version && string_starts_with(layer->version, "opset") &&
        ir_parse_integer(layer->version + strlen("opset"), &number) && number > 0 && number < 1000)
        node->version = (int)number;
    else if (layer->version)
        LIST_PUSH(remarks, (Attribute){REMARK_VERSION, value_string(layer->version)});
    Tensor **output = node->outputs;
    for (const IrPort *port = layer->outputs.first; port; port = port->next, output++) {
        (*output)->type = type_of_port(port);
        /* IR spells a scalar and an unknown rank alike. */
        (*output)->shape = port->shape.rank > 0 ? port->shape : SHAPE_UNKNOWN;
        if (!infer_settle_shape(*output, reader->error))
            return NULL;
    }
    return node;
}

static bool knows_less_than_file(const Node *node, const IrLayer *layer) {
    Tensor *const *output = node->outputs;
    for (const IrPort *port = layer->outputs.first; port; port = port->next, output++)
        for (int axis = 0; axis < port->shape.rank; axis++)
            if ((*output)->shape.rank != port->shape.rank ||
                (dim_is_number(port->shape.dims[axis]) &&
                 !dim_is_number((*output)->shape.dims[axis])))
                return true;
    return false;
}

/* A layer stays opaque if its attributes say what our op cannot, and also, where the weights are
 * absent, if only they would tell its shapes. One that cannot be right keeps the reason. */
static Node *add_computing(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    LayerCall call = call_as_written(reader, site);
    const char *refusal = NULL;
    if (versions_restate(reader->model, site->layer, &reader->document.arena, &call) &&
        call.output_count >= site->layer->outputs.count) {
        Node *node = assemble_call(reader, site, &call);
        Error cause;
        if (assemble_attributes(node, call.attributes, call.attribute_count, &cause)) {
            bool is_sound = assemble_check_ports(node, &cause) && infer_node(node, &cause);
            if (is_sound && (reader->weights || !knows_less_than_file(node, site->layer)))
                return node;
            refusal = is_sound || !reader->weights ? NULL : keep(reader, cause.message);
        }
        assemble_remove(node);
    }
    call = call_as_written(reader, site);
    Node *node = add_opaque(reader, site, &call, remarks);
    if (node)
        node->refusal = refusal;
    return node;
}

static const Constant *view_weights(const IrReader *reader, const IrLayer *layer, ElementType type,
                                    const Shape *shape) {
    int64_t offset, size, count = shape_count(shape);
    const MappedFile *file = reader->weights;
    if (!ir_parse_integer(ir_pairs_find(layer->data, "offset"), &offset) ||
        !ir_parse_integer(ir_pairs_find(layer->data, "size"), &size) || offset < 0 || count < 0)
        error_write(reader->error, "it lacks an offset, a size or a fixed shape");
    else if (size < (int64_t)element_size(type, (size_t)count))
        error_write(reader->error, "its size is %lld bytes, and its shape takes %zu",
                    (long long)size, element_size(type, (size_t)count));
    else if (file && size > 0 &&
             ((size_t)offset > file->size || (size_t)size > file->size - (size_t)offset))
        error_write(reader->error,
                    "its bytes lie past the end of %s, which is cut short or belongs "
                    "to another model",
                    file->path);
    else
        return constant_view(&reader->model->arena, type, shape,
                             file && size > 0 ? file->bytes + offset : NULL,
                             size > 0 ? file : NULL);
    return NULL;
}

/* One of a type that graphstep lacks, such as nf4, carries its bytes in place of their offset. */
static Node *add_opaque_constant(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    int64_t size;
    if (!ir_parse_integer(ir_pairs_find(site->layer->data, "size"), &size))
        size = -1;
    const Constant *bytes = view_weights(reader, site->layer, TYPE_U8, &SHAPE(MAX(size, -1)));
    if (!bytes)
        return NULL;
    LayerCall call = call_as_written(reader, site);
    for (int i = 0; i < call.attribute_count; i++)
        if (string_equal(call.attributes[i].name, "offset"))
            call.attributes[i].value = value_constant(bytes);
    return add_opaque(reader, site, &call, remarks);
}

static Node *add_constant(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    const IrLayer *layer = site->layer;
    const char *type_name = ir_pairs_find(layer->data, "element_type");
    ElementType type =
        type_name ? element_from_name(type_name) : type_of_port(layer->outputs.first);
    if (type == TYPE_UNKNOWN)
        return add_opaque_constant(reader, site, remarks);
    Shape shape;
    const Constant *constant = parse_shape(reader, ir_pairs_find(layer->data, "shape"), &shape)
                                   ? view_weights(reader, layer, type, &shape)
                                   : NULL;
    return constant ? assemble_constant(site->graph, keep(reader, layer->name), constant) : NULL;
}

/* Of an input's or output's names, one is its own and the others become a remark. */
static const char *choose_name(IrReader *reader, Strings names, const char *legacy_name,
                               Remarks *remarks) {
    const char **all = ARENA_NEW(&reader->document.arena, const char *, names.count + 1);
    size_t count = 0;
    bool needs_legacy_name = names.count == 0 || reader->document.version == 10;
    for (; count < names.count; count++) {
        all[count] = names.items[count];
        needs_legacy_name &= !string_equal(all[count], legacy_name);
    }
    if (needs_legacy_name)
        all[count++] = legacy_name;
    if (count > 1)
        LIST_PUSH(remarks, (Attribute){REMARK_NAMES, value_strings((Strings){all + 1, count - 1})});
    return keep(reader, all[0]);
}

static Node *add_parameter(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    const IrLayer *layer = site->layer;
    const IrPort *port = layer->outputs.first;
    const char *type_name = ir_pairs_find(layer->data, "element_type");
    ElementType type = type_name ? element_from_name(type_name) : type_of_port(port);
    Shape shape;
    if (!parse_shape(reader, ir_pairs_find(layer->data, "shape"), &shape))
        return NULL;
    for (int axis = 0; axis < shape.rank && shape.rank == port->shape.rank; axis++)
        if (!dim_is_number(shape.dims[axis]) && !dim_is_number(port->shape.dims[axis]))
            shape.dims[axis] = port->shape.dims[axis];
    if (type == TYPE_UNKNOWN && type_name && !string_equal(type_name, "dynamic"))
        LIST_PUSH(remarks, (Attribute){REMARK_TYPE, value_string(type_name)});
    Node *node = assemble_parameter(site->graph, keep(reader, layer->name), type, &shape);
    node->outputs[0]->name =
        site->graph == reader->model->graph
            ? choose_name(reader, names_of_port(reader, port), node->name, remarks)
            : NULL;
    return infer_settle_shape(node->outputs[0], reader->error) ? node : NULL;
}

static const char *name_output(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    const Tensor *tensor = site->inputs[0];
    Arena *scratch = &reader->document.arena;
    const char *list =
        site->layer->output_names ? site->layer->output_names : site->first_source->names;
    /* Where an older file has several Results on one port, the first gets its names. */
    site->first_source->names = NULL;
    const char *legacy_name =
        tensor->port > 0 || site->first_source->next
            ? arena_format(scratch, "%s.%d", tensor->producer->name, tensor->port)
            : tensor->producer->name;
    return choose_name(reader, tensor_names_split(scratch, list ? list : ""), legacy_name, remarks);
}

static Node *add_result(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    const char *name = site->graph == reader->model->graph ? name_output(reader, site, remarks)
                                                           : keep(reader, site->layer->name);
    return assemble_result(site->graph, name, site->inputs[0]);
}

static const struct {
    const char *type;
    int input_count, output_count;
    Node *(*add)(IrReader *reader, const LayerSite *site, Remarks *remarks);
} boundary_layers[] = {
    {"Const", 0, 1, add_constant},
    {"Constant", 0, 1, add_constant},
    {"Parameter", 0, 1, add_parameter},
    {"Result", 1, 0, add_result},
};

static Node *add_node(IrReader *reader, const LayerSite *site, Remarks *remarks) {
    const IrLayer *layer = site->layer;
    for (size_t i = 0; i < COUNT_OF(boundary_layers); i++) {
        if (!string_equal(layer->type, boundary_layers[i].type))
            continue;
        if (layer->inputs.count == boundary_layers[i].input_count &&
            layer->outputs.count == boundary_layers[i].output_count && site->body_count == 0)
            return boundary_layers[i].add(reader, site, remarks);
        error_write(reader->error, "a %s cannot have these ports", layer->type);
        return NULL;
    }
    return add_computing(reader, site, remarks);
}

static void collect_runtime_info(IrReader *reader, const IrEntries *entries, const char *prefix,
                                 Remarks *remarks) {
    for (const IrEntry *entry = entries->first; entry; entry = entry->next) {
        const char *name = ir_pairs_find(entry->pairs, "name");
        if (!name)
            continue;
        Strings pairs = entry->pairs;
        if (string_equal(pairs.items[0], "name"))
            pairs = (Strings){pairs.items + 2, pairs.count - 2};
        LIST_PUSH(remarks, (Attribute){arena_format(&reader->model->arena, "%s%s", prefix, name),
                                       value_strings(pairs)});
    }
}

static void attach_remarks(IrReader *reader, Node *node, const IrLayer *layer, Remarks *remarks) {
    Arena *arena = &reader->model->arena;
    collect_runtime_info(reader, &layer->runtime_info, REMARK_LAYER_INFO, remarks);
    if (layer->outputs.first)
        collect_runtime_info(reader, &layer->outputs.first->runtime_info, REMARK_PORT_INFO,
                             remarks);
    for (size_t i = 0; i < remarks->count; i++)
        remarks->items[i].value = value_copy(arena, remarks->items[i].value);
    if (remarks->count > 0)
        node->remarks = arena_copy(arena, remarks->items, remarks->count * sizeof(Attribute));
    node->remark_count = (int)remarks->count;
}

static void name_tensors(IrReader *reader, Node *node, const IrLayer *layer) {
    Tensor **output = node->outputs;
    for (const IrPort *port = layer->outputs.first; port; port = port->next, output++) {
        Strings names = (*output)->name ? (Strings){0} : names_of_port(reader, port);
        if (names.count > 0)
            (*output)->name = names.items[0];
    }
}

Node *layer_read(IrReader *reader, const LayerSite *site) {
    Remarks remarks = {0};
    Node *node = add_node(reader, site, &remarks);
    if (node) {
        name_tensors(reader, node, site->layer);
        attach_remarks(reader, node, site->layer, &remarks);
    }
    LIST_FREE(&remarks);
    return node;
}
