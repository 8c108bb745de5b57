#include "src/formats/ir/document.h"

#include <errno.h>
#include <libxml/SAX2.h>
#include <libxml/parser.h>

enum {
    MAX_ELEMENT_DEPTH = 4 * MAX_BODY_DEPTH + 16,
    MAX_XML_ATTRIBUTES = 1000, /* libxml2 takes quadratic time in those of one element */
    FIELDS_PER_ATTRIBUTE = 5,  /* in libxml2's list: name, prefix, URI, value, end of value */
};

const char *const ir_body_names[IR_BODY_KINDS] = {"body", "then_body", "else_body"};

typedef enum Place {
    IN_DOCUMENT,
    IN_GRAPH,
    IN_LAYERS,
    IN_EDGES,
    IN_LAYER,
    IN_INPUTS,
    IN_OUTPUTS,
    IN_OUTPUT_PORT,
    IN_DIM,
    IN_RUNTIME_INFO,
    IN_NET_INFO,
    IN_PORT_MAP,
    IN_BACK_EDGES,
    IN_OTHER,
} Place;

/* An open element, with what it and those around it are part of. */
typedef struct Frame {
    Place place;
    int body_depth;
    IrGraph *graph;
    IrLayer *layer;
    IrPort *port;
    IrBody *body;
    IrEntries *entries;
} Frame;

typedef struct Reading {
    IrDocument *document;
    const MappedFile *file;
    size_t position;
    const Progress *progress;
    xmlParserCtxt *context;
    Frame frames[MAX_ELEMENT_DEPTH];
    int depth;
    const xmlChar **attributes; /* of the element that starts */
    int attribute_count;
    Text characters;
    const char *dim_name;
    size_t layer_count;
    bool failed;
    Error *error;
} Reading;

bool ir_parse_integer(const char *string, int64_t *integer) {
    if (!string)
        return false;
    char *end;
    errno = 0;
    *integer = strtoll(string, &end, 10);
    return end != string && errno == 0 && end[strspn(end, " \t\r\n")] == '\0';
}

const char *ir_pairs_find(Strings pairs, const char *name) {
    for (size_t i = 0; i + 1 < pairs.count; i += 2)
        if (string_equal(pairs.items[i], name))
            return pairs.items[i + 1];
    return NULL;
}

static void PRINTF_LIKE(2) fail(Reading *reading, const char *format, ...) {
    if (reading->failed)
        return;
    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&cause, format, arguments);
    va_end(arguments);
    error_write(reading->error, "line %d: %s", xmlSAX2GetLineNumber(reading->context),
                text_string(&cause));
    text_free(&cause);
    reading->failed = true;
}

static const xmlChar **find_attribute(const Reading *reading, const char *name) {
    for (int i = 0; i < reading->attribute_count; i++)
        if (string_equal((const char *)reading->attributes[i * FIELDS_PER_ATTRIBUTE], name))
            return &reading->attributes[i * FIELDS_PER_ATTRIBUTE];
    return NULL;
}

static const char *copy_value(const Reading *reading, const xmlChar **fields) {
    return fields ? arena_substring(&reading->document->arena, (const char *)fields[3],
                                    (size_t)(fields[4] - fields[3]))
                  : NULL;
}

static const char *string_attribute(const Reading *reading, const char *name) {
    return copy_value(reading, find_attribute(reading, name));
}

static int64_t integer_attribute(Reading *reading, const char *name) {
    const xmlChar **fields = find_attribute(reading, name);
    char digits[24] = {0};
    int64_t integer = 0;
    if (fields && (size_t)(fields[4] - fields[3]) < sizeof digits)
        memcpy(digits, fields[3], (size_t)(fields[4] - fields[3]));
    if (!ir_parse_integer(digits, &integer))
        fail(reading, "the attribute '%s' is missing, or is not an integer", name);
    return integer;
}

/* After `room` empty places. */
static Strings all_attributes(const Reading *reading, size_t room) {
    Arena *arena = &reading->document->arena;
    size_t count = room + 2 * (size_t)reading->attribute_count;
    const char **pairs = ARENA_NEW(arena, const char *, count);
    for (size_t i = room; i < count; i += 2) {
        const xmlChar **fields = &reading->attributes[(i - room) / 2 * FIELDS_PER_ATTRIBUTE];
        pairs[i] = arena_string(arena, (const char *)fields[0]);
        pairs[i + 1] = copy_value(reading, fields);
    }
    return (Strings){pairs, count};
}

#define APPEND(first, last, item) (*((last) ? &(last)->next : &(first)) = (item), (last) = (item))

static void add_entry(const Reading *reading, IrEntries *entries, Strings pairs) {
    IrEntry *entry = ARENA_NEW(&reading->document->arena, IrEntry, 1);
    entry->pairs = pairs;
    APPEND(entries->first, entries->last, entry);
}

static void start_net(Reading *reading, Frame *frame, int variant) {
    (void)variant;
    reading->document->name = string_attribute(reading, "name");
    reading->document->version = integer_attribute(reading, "version");
    frame->graph = &reading->document->graph;
    int64_t version = reading->document->version;
    if (version != 10 && version != 11)
        fail(reading,
             "this is IR version %lld, and graphstep reads 10 and 11; convert the "
             "original model again",
             (long long)version);
}

static void start_layer(Reading *reading, Frame *frame, int variant) {
    (void)variant;
    IrLayer *layer = frame->layer = ARENA_NEW(&reading->document->arena, IrLayer, 1);
    layer->id = integer_attribute(reading, "id");
    layer->name = string_attribute(reading, "name");
    layer->type = string_attribute(reading, "type");
    layer->version = string_attribute(reading, "version");
    layer->output_names = string_attribute(reading, "output_names");
    APPEND(frame->graph->first_layer, frame->graph->last_layer, layer);
    frame->graph->layer_count++;
    if (!layer->type || !*layer->type)
        fail(reading, "a layer has no type");
    if (++reading->layer_count > MAX_NODES)
        fail(reading, "there are more than %d layers, which is the limit", MAX_NODES);
}

static void start_edge(Reading *reading, Frame *frame, int variant) {
    (void)variant;
    IrEdge *edge = ARENA_NEW(&reading->document->arena, IrEdge, 1);
    edge->from_layer = integer_attribute(reading, "from-layer");
    edge->from_port = integer_attribute(reading, "from-port");
    edge->to_layer = integer_attribute(reading, "to-layer");
    edge->to_port = integer_attribute(reading, "to-port");
    edge->next = frame->graph->edges;
    frame->graph->edges = edge;
}

static void start_data(Reading *reading, Frame *frame, int variant) {
    (void)variant;
    frame->layer->data = all_attributes(reading, 0);
}

static void start_port(Reading *reading, Frame *frame, int is_output) {
    IrPorts *ports = is_output ? &frame->layer->outputs : &frame->layer->inputs;
    IrPort *port = frame->port = ARENA_NEW(&reading->document->arena, IrPort, 1);
    port->id = integer_attribute(reading, "id");
    if (is_output) {
        port->precision = string_attribute(reading, "precision");
        port->names = string_attribute(reading, "names");
    }
    APPEND(ports->first, ports->last, port);
    if (++ports->count > MAX_PORTS)
        fail(reading, "a layer has more than %d ports, which is the limit", MAX_PORTS);
}

static void start_dim(Reading *reading, Frame *frame, int variant) {
    (void)frame, (void)variant;
    reading->dim_name = string_attribute(reading, "name");
    text_truncate(&reading->characters, 0);
}

/* A range, such as "1..10", is as unknown as -1. */
static void end_dim(Reading *reading, Shape *shape) {
    int64_t size;
    if (shape->rank == MAX_RANK) {
        fail(reading, "a port has more than %d dimensions, which is the limit", MAX_RANK);
        return;
    }
    bool is_fixed = ir_parse_integer(text_string(&reading->characters), &size) && size >= 0;
    Dim named = !is_fixed && reading->dim_name && *reading->dim_name
                    ? dim_parse(reading->document->symbols, reading->dim_name)
                    : DIM_UNKNOWN;
    shape->dims[shape->rank++] = is_fixed ? size : dim_is_number(named) ? DIM_UNKNOWN : named;
}

static void start_runtime_info(Reading *reading, Frame *frame, int of_port) {
    (void)reading;
    frame->entries = of_port ? &frame->port->runtime_info : &frame->layer->runtime_info;
}

static void choose_body(Reading *reading, Frame *frame, int kind) {
    if (!frame->layer->bodies)
        frame->layer->bodies = ARENA_NEW(&reading->document->arena, IrBody, IR_BODY_KINDS);
    frame->body = &frame->layer->bodies[kind];
    frame->entries = &frame->body->back_edges;
}

static void start_body(Reading *reading, Frame *frame, int kind) {
    choose_body(reading, frame, kind);
    frame->graph = frame->body->graph = ARENA_NEW(&reading->document->arena, IrGraph, 1);
    if (++frame->body_depth > MAX_BODY_DEPTH)
        fail(reading, "bodies are nested more than %d deep, which is the limit", MAX_BODY_DEPTH);
}

static void start_entry(Reading *reading, Frame *frame, int variant) {
    (void)variant;
    add_entry(reading, frame->entries, all_attributes(reading, 0));
}

static void start_link(Reading *reading, Frame *frame, int is_output) {
    add_entry(reading, is_output ? &frame->body->outputs : &frame->body->inputs,
              all_attributes(reading, 0));
}

static void add_net_info(Reading *reading, Frame *frame, const char *tag) {
    Arena *arena = &reading->document->arena;
    Strings words = all_attributes(reading, 2);
    const char **items = (const char **)words.items;
    items[0] = arena_format(arena, "%d", reading->depth - 2);
    items[1] = arena_string(arena, tag);
    add_entry(reading, &reading->document->net_info, words);
    frame->place = IN_NET_INFO;
}

/* The commonest come first. Any other element is skipped, with all that it holds. */
static const struct {
    Place parent, place;
    const char *tag;
    void (*start)(Reading *reading, Frame *frame, int variant);
    int variant;
} elements[] = {
    {IN_OUTPUT_PORT, IN_DIM, "dim", start_dim},
    {IN_INPUTS, IN_OTHER, "port", start_port, false},
    {IN_OUTPUTS, IN_OUTPUT_PORT, "port", start_port, true},
    {IN_EDGES, IN_OTHER, "edge", start_edge},
    {IN_LAYERS, IN_LAYER, "layer", start_layer},
    {IN_LAYER, IN_OTHER, "data", start_data},
    {IN_LAYER, IN_INPUTS, "input"},
    {IN_LAYER, IN_OUTPUTS, "output"},
    {IN_LAYER, IN_RUNTIME_INFO, "rt_info", start_runtime_info, false},
    {IN_OUTPUT_PORT, IN_RUNTIME_INFO, "rt_info", start_runtime_info, true},
    {IN_RUNTIME_INFO, IN_OTHER, "attribute", start_entry},
    {IN_LAYER, IN_GRAPH, "body", start_body, 0},
    {IN_LAYER, IN_GRAPH, "then_body", start_body, 1},
    {IN_LAYER, IN_GRAPH, "else_body", start_body, 2},
    {IN_LAYER, IN_PORT_MAP, "port_map", choose_body, 0},
    {IN_LAYER, IN_PORT_MAP, "then_port_map", choose_body, 1},
    {IN_LAYER, IN_PORT_MAP, "else_port_map", choose_body, 2},
    {IN_LAYER, IN_BACK_EDGES, "back_edges", choose_body, 0},
    {IN_PORT_MAP, IN_OTHER, "input", start_link, false},
    {IN_PORT_MAP, IN_OTHER, "output", start_link, true},
    {IN_BACK_EDGES, IN_OTHER, "edge", start_entry},
    {IN_GRAPH, IN_LAYERS, "layers"},
    {IN_GRAPH, IN_EDGES, "edges"},
    {IN_GRAPH, IN_NET_INFO, "rt_info"},
    {IN_DOCUMENT, IN_GRAPH, "net", start_net},
};

static void enter_element(Reading *reading, const char *tag) {
    Frame *frame = &reading->frames[reading->depth + 1];
    *frame = reading->frames[reading->depth++];
    Place parent = frame->place;
    frame->place = IN_OTHER;
    for (size_t i = 0; parent != IN_OTHER && i < COUNT_OF(elements); i++) {
        if (elements[i].parent != parent || !string_equal(elements[i].tag, tag))
            continue;
        frame->place = elements[i].place;
        if (elements[i].start)
            elements[i].start(reading, frame, elements[i].variant);
        return;
    }
    if (parent == IN_NET_INFO && frame->body_depth == 0)
        add_net_info(reading, frame, tag);
    if (parent == IN_DOCUMENT)
        fail(reading, "this XML is not OpenVINO IR: it starts with <%s>, and not with <net>", tag);
}

static void on_start(void *context, const xmlChar *tag, const xmlChar *prefix, const xmlChar *uri,
                     int namespace_count, const xmlChar **namespaces, int attribute_count,
                     int defaulted_count, const xmlChar **attributes) {
    (void)prefix, (void)uri, (void)namespace_count, (void)namespaces, (void)defaulted_count;
    Reading *reading = context;
    reading->attributes = attributes;
    reading->attribute_count = attribute_count;
    if (reading->depth + 1 == MAX_ELEMENT_DEPTH)
        fail(reading, "elements are nested more than %d deep", MAX_ELEMENT_DEPTH);
    else
        enter_element(reading, (const char *)tag);
    if (reading->failed)
        xmlStopParser(reading->context);
}

static void on_end(void *context, const xmlChar *tag, const xmlChar *prefix, const xmlChar *uri) {
    (void)tag, (void)prefix, (void)uri;
    Reading *reading = context;
    const Frame *frame = &reading->frames[reading->depth--];
    if (frame->place == IN_DIM)
        end_dim(reading, &frame->port->shape);
}

static void on_characters(void *context, const xmlChar *characters, int length) {
    Reading *reading = context;
    if (reading->frames[reading->depth].place == IN_DIM)
        text_append_bytes(&reading->characters, (const char *)characters, (size_t)length);
}

static void on_document_type(void *context, const xmlChar *name, const xmlChar *public_id,
                             const xmlChar *system_id) {
    (void)name, (void)public_id, (void)system_id;
    Reading *reading = context;
    fail(reading, "the file has a DOCTYPE, which OpenVINO IR never has");
    xmlStopParser(reading->context);
}

/* libxml2 2.12 made the second parameter const, so it is passed as void. */
static void on_error(void *context, void *details) {
    const xmlError *error = details;
    const char *message = error->message ? error->message : "";
    if (error->level == XML_ERR_FATAL)
        fail(context, "the XML is malformed or cut short: %.*s", (int)strcspn(message, "\n"),
             message);
}

static int supply_bytes(void *context, char *buffer, int wanted) {
    Reading *reading = context;
    const xmlParserCtxt *parser = reading->context;
    if (parser &&
        MAX(parser->maxatts / FIELDS_PER_ATTRIBUTE, parser->nsNr) > 2 * MAX_XML_ATTRIBUTES)
        fail(reading, "an element has more than %d attributes", MAX_XML_ATTRIBUTES);
    reading->failed =
        reading->failed || !progress_report(reading->progress, "reading", reading->position,
                                            reading->file->size, reading->error);
    size_t count =
        reading->failed ? 0 : MIN((size_t)wanted, reading->file->size - reading->position);
    memcpy(buffer, reading->file->bytes + reading->position, count);
    reading->position += count;
    return (int)count;
}

bool ir_document_parse(IrDocument *document, const MappedFile *file, const Progress *progress,
                       Error *error) {
    xmlSAXHandler handler = {.initialized = XML_SAX2_MAGIC,
                             .startElementNs = on_start,
                             .endElementNs = on_end,
                             .characters = on_characters,
                             .internalSubset = on_document_type,
                             .serror = (xmlStructuredErrorFunc)on_error};
    Reading reading = {document, file, .progress = progress, .error = error};
    xmlInitParser();
    /* Faults in the encoding bypass the parser's own handler, and would go to stderr. */
    xmlSetStructuredErrorFunc(&reading, handler.serror);
    reading.context = xmlCreateIOParserCtxt(&handler, &reading, supply_bytes, NULL, &reading,
                                            XML_CHAR_ENCODING_NONE);
    if (reading.context) {
        /* With no DOCTYPE, the only entities to replace are XML's own five. */
        xmlCtxtUseOptions(reading.context, XML_PARSE_NONET | XML_PARSE_NOENT);
        if (xmlParseDocument(reading.context) != 0)
            fail(&reading, "the XML is malformed");
        xmlFreeParserCtxt(reading.context);
    }
    xmlSetStructuredErrorFunc(NULL, NULL);
    text_free(&reading.characters);
    return !reading.failed && (document->version != 0 || error_set(error, "it holds no XML"));
}
