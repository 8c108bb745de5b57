/* Prints a text graph: for people, or as a file that reads back with nothing lost. */
#include <inttypes.h>
#include <math.h>

#include "src/formats/listing.h"
#include "src/formats/onnx/types.h"
#include "src/formats/text/annotation.h"
#include "src/formats/weights.h"
#include "src/formats/writers.h"

enum {
    MAX_SHOWN_ELEMENTS = 32
};

typedef struct Printer {
    Text *text;
    const Model *model;
    const char **names; /* by node id; NULL for the nodes' own */
    bool *listed;
    Weights *weights; /* for a file only */
    Error *error;
    bool failed;
} Printer;

static const char *name_of(const Printer *printer, const Node *node) {
    return printer->names ? printer->names[node->id] : node->name;
}

/* A bare _ stands for none. */
static void print_word(Text *text, const char *name) {
    if (string_equal(name, "_"))
        text_append(text, "`_`");
    else
        expression_print_name(text, name);
}

static void print_name(Printer *printer, const Node *node) {
    print_word(printer->text, name_of(printer, node));
}

/* Adds a point where the digits alone would read back as an integer that means something else. */
static void print_real(Text *text, double real, bool is_exact, bool needs_point) {
    size_t start = text->length;
    if (is_exact && isfinite(real))
        listing_append_exact_real(text, real);
    else
        text_append_real(text, real);
    needs_point |= (real == 0 && signbit(real)) || fabs(real) >= 0x1p53;
    if (needs_point && !strpbrk(text_string(text) + start, ".en"))
        text_append(text, ".0");
}

static void print_element(Printer *printer, const Constant *constant, size_t index) {
    if (element_is_real(constant->type))
        print_real(printer->text, constant_real(constant, index), constant->type == TYPE_F64,
                   false);
    else if (constant->type == TYPE_BOOLEAN && constant->shape.rank == 0)
        text_append(printer->text, constant_integer(constant, index) ? "true" : "false");
    else
        text_append_integer(printer->text, constant_integer(constant, index));
}

/* What stands between the brackets of Const(). */
static void print_values(Printer *printer, const Constant *constant) {
    Text *text = printer->text;
    size_t offset, limit = printer->weights ? SMALL_ELEMENTS : MAX_SHOWN_ELEMENTS;
    if (constant->bytes && constant->stored == 1 &&
        (constant->shape.rank == 0 || constant->count > 1)) {
        print_element(printer, constant, 0);
    } else if (constant->count == 0 || (constant->bytes && constant->count <= limit)) {
        text_append(text, "[");
        for (size_t i = 0; i < constant->count; i++) {
            text_append(text, i > 0 ? ", " : "");
            print_element(printer, constant, i);
        }
        text_append(text, "]");
    } else if (printer->weights && (constant->bytes || constant->recipe) && !printer->failed) {
        printer->failed =
            !weights_place(printer->weights, constant, constant->type, &offset, printer->error);
        text_format(text, "offset=%zu", offset);
    }
}

static void print_quoted_annotation(Printer *printer, ElementType type, const Shape *shape) {
    Text annotation = {0};
    annotation_print(&annotation, printer->model->symbols, type, shape);
    text_append_quoted(printer->text, text_string(&annotation) + (type == TYPE_UNKNOWN));
    text_free(&annotation);
}

/* Without a row, only its spelling tells a value's kind. */
static void print_value(Printer *printer, Value value, bool has_row) {
    Text *text = printer->text;
    bool is_exact = printer->weights != NULL;
    if (value.kind == VALUE_REAL) {
        print_real(text, value.real, is_exact, !has_row);
    } else if (value.kind == VALUE_REALS) {
        text_append(text, "[");
        for (size_t i = 0; i < value.reals.count; i++) {
            text_append(text, i > 0 ? ", " : "");
            print_real(text, value.reals.items[i], is_exact, !has_row);
        }
        text_append(text, "]");
    } else if (value.kind == VALUE_SHAPE) {
        text_append(text, "shape(");
        print_quoted_annotation(printer, TYPE_UNKNOWN, value.shape);
        text_append(text, ")");
    } else if (value.kind == VALUE_CONSTANT) {
        size_t start = text->length + strlen("Const(");
        text_append(text, "Const(");
        print_values(printer, value.constant);
        text_append(text, text->length > start ? ", type=" : "type=");
        print_quoted_annotation(printer, value.constant->type, &value.constant->shape);
        text_append(text, ")");
    } else if (value.kind == VALUE_TYPE && value.integer == TYPE_UNKNOWN) {
        text_append(text, "dynamic");
    } else {
        value_print(text, printer->model->symbols, value);
    }
}

static bool is_default(const AttributeSpec *spec, Value value) {
    if (!spec->fallback || value.kind == VALUE_STRING)
        return spec->fallback && string_equal(spec->fallback, value.string);
    Arena arena = {0};
    Value fallback;
    bool is_same = value_coerce(&arena, value_string(spec->fallback), spec->kind, &fallback) &&
                   value_equal(fallback, value);
    arena_free(&arena);
    return is_same;
}

static void print_attributes(Printer *printer, const Attribute *attributes, int count,
                             const AttributeSpec *specs, const char *separator) {
    for (int i = 0; i < count; i++) {
        if (attributes[i].value.kind == VALUE_NONE ||
            (specs && is_default(&specs[i], attributes[i].value)))
            continue;
        text_append(printer->text, separator);
        expression_print_name(printer->text, attributes[i].name);
        text_append(printer->text, "=");
        print_value(printer, attributes[i].value, specs != NULL);
        separator = ", ";
    }
}

static void print_inputs(Printer *printer, const Node *node) {
    for (int port = 0; port < node->input_count; port++) {
        const Tensor *tensor = node_input(node, port);
        text_append(printer->text, port > 0 ? ", " : "");
        if (!tensor) {
            text_append(printer->text, "_");
            continue;
        }
        print_name(printer, tensor->producer);
        if (tensor->producer->output_count > 1)
            text_format(printer->text, ":%d", tensor->port);
    }
}

/* Whether the reader would give the tensor its name unasked. */
static bool has_default_name(const Printer *printer, const Tensor *tensor) {
    const char *node_name = name_of(printer, tensor->producer);
    if (!string_starts_with(tensor->name, node_name))
        return false;
    Text suffix = {0};
    if (tensor->port > 0)
        text_format(&suffix, ":%d", tensor->port);
    bool is_same = string_equal(tensor->name + strlen(node_name), text_string(&suffix));
    text_free(&suffix);
    return is_same;
}

static void print_outputs(Printer *printer, const Node *node) {
    if (node->output_count == 0 && node_has_trait(node, OP_OPAQUE))
        text_append(printer->text, " : none");
    for (int port = 0; port < node->output_count; port++) {
        const Tensor *tensor = node->outputs[port];
        text_append(printer->text, port > 0 ? ", " : " : ");
        annotation_print(printer->text, printer->model->symbols, tensor->type, &tensor->shape);
        if (!tensor->name && printer->weights)
            text_append(printer->text, " as _");
        if (tensor->name && (printer->weights || node_is_model_input(node)) &&
            !has_default_name(printer, tensor)) {
            text_append(printer->text, " as ");
            print_word(printer->text, tensor->name);
        }
    }
}

static void print_controls(Printer *printer, const Node *node) {
    const char *separator = " after ";
    for (int i = 0; i < node->control_count; i++) {
        if (!node->controls[i]->alive || node->controls[i]->graph != node->graph)
            continue;
        text_append(printer->text, separator);
        print_name(printer, node->controls[i]);
        separator = ", ";
    }
}

static void print_node(Printer *printer, const Node *node) {
    Text *text = printer->text;
    bool is_opaque = node_has_trait(node, OP_OPAQUE);
    print_name(printer, node);
    text_append(text, " = ");
    expression_print_name(text, node->op->name);
    text_append(text, "(");
    if (node_is(node, "Const"))
        print_values(printer, node->outputs[0]->constant);
    print_inputs(printer, node);
    print_attributes(printer, node->attributes, node->attribute_count,
                     is_opaque ? NULL : node->op->attributes, node->input_count > 0 ? ", " : "");
    text_append(text, ")");
    print_outputs(printer, node);
    if (is_opaque && node->version != onnx_implied_version(node->op->name))
        text_format(text, " version %d", node->version);
    print_controls(printer, node);
    if (printer->weights && node->remark_count > 0) {
        text_append(text, " remarks(");
        print_attributes(printer, node->remarks, node->remark_count, NULL, "");
        text_append(text, ")");
    }
}

static void indent(Printer *printer, int depth) {
    while (depth-- > 0)
        text_append(printer->text, "    ");
}

static void print_port_links(Printer *printer, const char *word, const PortLink *links, int count,
                             int depth) {
    for (const PortLink *link = links; count-- > 0; link++) {
        indent(printer, depth);
        text_format(printer->text, "%s(%d, ", word, link->port);
        print_name(printer, link->inner);
        if (link->sliced)
            text_format(printer->text,
                        ", axis=%" PRId64 ", start=%" PRId64 ", end=%" PRId64 ", stride=%" PRId64
                        ", part_size=%" PRId64,
                        link->axis, link->start, link->end, link->stride, link->part_size);
        text_append(printer->text, ")\n");
    }
}

static void print_link(Printer *printer, const char *word, const Node *first, const Node *second,
                       int depth) {
    if (!first)
        return;
    indent(printer, depth);
    text_format(printer->text, "%s(", word);
    print_name(printer, first);
    if (second) {
        text_append(printer->text, ", ");
        print_name(printer, second);
    }
    text_append(printer->text, ")\n");
}

static void print_graph(Printer *printer, const Graph *graph, int depth);

static void print_body(Printer *printer, const Body *body, int depth) {
    indent(printer, depth);
    expression_print_name(printer->text, body->name);
    text_append(printer->text, " {\n");
    print_graph(printer, body->graph, depth + 1);
    print_port_links(printer, "input", body->inputs, body->input_count, depth + 1);
    print_port_links(printer, "output", body->outputs, body->output_count, depth + 1);
    for (int i = 0; i < body->back_edge_count; i++)
        print_link(printer, "back_edge", body->back_edges[i].result, body->back_edges[i].parameter,
                   depth + 1);
    print_link(printer, "iteration", body->iteration, NULL, depth + 1);
    print_link(printer, "condition", body->condition, NULL, depth + 1);
    indent(printer, depth);
    text_append(printer->text, "}\n");
}

static void print_graph(Printer *printer, const Graph *graph, int depth) {
    NodeList nodes = {0};
    listing_order(graph, printer->listed, &nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        indent(printer, depth);
        print_node(printer, nodes.items[i]);
        text_append(printer->text, "\n");
        for (int body = 0; body < nodes.items[i]->body_count; body++)
            print_body(printer, &nodes.items[i]->bodies[body], depth);
    }
    LIST_FREE(&nodes);
}

static void print_model(Printer *printer) {
    NameSet names = {0};
    printer->names = listing_name_nodes(printer->model, &names, NULL);
    printer->listed = ARENA_NEW(&names.arena, bool, printer->model->node_count);
    print_graph(printer, printer->model->graph, 0);
    names_free(&names);
}

void text_graph_print(Text *text, const Model *model) {
    print_model(&(Printer){text, model});
}

void text_graph_print_node(Text *text, const Node *node) {
    print_node(&(Printer){text, node->graph->model}, node);
}

static void print_header(Text *text, const Export *job) {
    const Model *model = job->model;
    text_append(text, "graphstep 1\n");
    if (!job->weights_unused) {
        text_append(text, "weights ");
        text_append_quoted(text, path_file_name(job->weights.path));
        text_append(text, "\n");
    }
    if (model->remark_count > 0) {
        text_append(text, "remarks(");
        print_attributes(&(Printer){text, model}, model->remarks, model->remark_count, NULL, "");
        text_append(text, ")\n");
    }
    text_append(text, "\n");
}

bool text_graph_write(Export *job, Error *error) {
    Text header = {0}, lines = {0};
    Weights weights = {0};
    Printer printer = {&lines, job->model, .weights = &weights, .error = error};
    print_model(&printer);
    job->weights_unused = weights.size == 0;
    print_header(&header, job);
    bool written =
        !printer.failed && output_append(&job->file, header.characters, header.length, error) &&
        output_append(&job->file, text_string(&lines), lines.length, error) &&
        weights_write(&weights, &job->weights, (SideJob){0}, job->options->progress, error);
    weights_free(&weights);
    text_free(&header);
    text_free(&lines);
    return written;
}
