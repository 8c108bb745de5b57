#include "ui/draw/label.h"

#include <inttypes.h>

enum {
    INLINE_ELEMENTS = 8,
    INLINE_REALS = 2,
    ATTRIBUTE_WIDTH = 400
};

Label label_count(size_t count) {
    Label label = {0};
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%zu", count);
    for (int i = 0, at = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            label.text[at++] = ',';
        label.text[at++] = digits[i];
    }
    return label;
}

Label label_magnitude(size_t count) {
    static const char *const units[] = {"", "k", "M", "G", "T"};
    Label label;
    double value = (double)count;
    size_t unit = 0;
    for (; value >= 999.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1000;
    snprintf(label.text, sizeof label.text, "%.3g%s", value, units[unit]);
    return label;
}

Label label_plural(size_t count, const char *noun) {
    Label label;
    const char *ending = count == 1 ? "" : string_ends_with(noun, "s") ? "es" : "s";
    snprintf(label.text, sizeof label.text, "%.32s %s%s", label_count(count).text, noun, ending);
    return label;
}

Role label_op_role(const Node *node) {
    if (node->refusal)
        return ROLE_FAULT;
    return node_has_trait(node, OP_OPAQUE) ? ROLE_FOREIGN : ROLE_STRONG;
}

static void add_element(Line *line, const Constant *constant, size_t index) {
    int64_t integer = constant_integer(constant, index);
    if (element_is_real(constant->type)) {
        char digits[32];
        snprintf(digits, sizeof digits, "%.6g", constant_real(constant, index));
        char *padding = strstr(digits, "e-0");
        if (padding)
            memmove(padding + 2, padding + 3, strlen(padding + 2));
        line_add(line, ROLE_CONSTANT, digits);
    } else if (constant->type == TYPE_BOOLEAN) {
        line_add(line, ROLE_CONSTANT, integer ? "true" : "false");
    } else if (integer == INT64_MAX || integer == INT64_MIN) {
        line_add(line, ROLE_CONSTANT, integer > 0 ? "max" : "min");
    } else {
        line_format(line, ROLE_CONSTANT, "%" PRId64, integer);
    }
}

bool label_spells_out(const Constant *constant) {
    size_t limit = element_is_real(constant->type) ? INLINE_REALS : INLINE_ELEMENTS;
    return constant_is_small(constant) && constant->count <= limit;
}

void label_add_constant(Line *line, const Constant *constant) {
    if (!label_spells_out(constant)) {
        line_add(line, ROLE_FAINT, "‹");
        for (int i = 0; i < constant->shape.rank; i++)
            line_format(line, ROLE_FAINT, "%s%" PRId64, i ? "×" : "", constant->shape.dims[i]);
        line_add(line, ROLE_FAINT, "›");
        return;
    }
    bool is_list = constant->count != 1;
    line_add(line, ROLE_CONSTANT, is_list ? "[" : "");
    for (size_t i = 0; i < constant->count; i++) {
        line_add(line, ROLE_CONSTANT, i ? "," : "");
        add_element(line, constant, i);
    }
    line_add(line, ROLE_CONSTANT, is_list ? "]" : "");
}

void label_add_type(Line *line, const Model *model, const Tensor *tensor) {
    bool is_known = tensor->type != TYPE_UNKNOWN || tensor->shape.rank != RANK_UNKNOWN;
    line_add(line, ROLE_TYPE, is_known ? tensor_label(model->symbols, tensor).text : "?");
}

size_t label_shared_scope(const char *name, const char *other) {
    size_t length = 0;
    for (size_t at = 0; name[at] && name[at] == other[at]; at++)
        if (name[at] == '/' && name[at + 1])
            length = at + 1;
    return length;
}

void label_add_neighbour(Line *line, Role role, const Node *neighbour, const Node *from,
                         int width) {
    size_t shared = label_shared_scope(neighbour->name, from->name);
    bool is_cut = (int)strlen(neighbour->name) > width && shared > 2;
    line_add(line, ROLE_FAINT, is_cut ? "…" : "");
    line_add_name(line, role, neighbour->name + (is_cut ? shared - 1 : 0), width - is_cut);
}

void label_add_source(Line *line, const Node *node, int port, int width) {
    const Tensor *tensor = node_input(node, port);
    if (!tensor || !tensor->producer) {
        line_add(line, ROLE_FAINT, "left out");
    } else if (node_is_const(tensor->producer) && constant_is_small(tensor->constant) &&
               tensor->constant->count <= INLINE_ELEMENTS) {
        Text text = {0};
        text_append(&text, "= ");
        constant_print(&text, tensor->constant, INLINE_ELEMENTS);
        line_add_name(line, ROLE_CONSTANT, text_string(&text), width);
        text_free(&text);
    } else {
        Role role = node_is_const(tensor->producer) ? ROLE_CONSTANT : ROLE_PLAIN;
        label_add_neighbour(line, role, tensor->producer, node, width - 2);
        line_format(line, ROLE_FAINT, ":%d", tensor->port);
    }
}

static bool has_default(const Node *node, int index) {
    if (node_has_trait(node, OP_OPAQUE) || !node->op->attributes)
        return false;
    const AttributeSpec *spec = &node->op->attributes[index];
    Arena arena = {0};
    Value fallback;
    bool is_default = spec->fallback &&
                      value_coerce(&arena, value_string(spec->fallback), spec->kind, &fallback) &&
                      value_equal(fallback, node->attributes[index].value);
    arena_free(&arena);
    return is_default;
}

static void add_value(Line *line, const Node *node, Value value) {
    Text text = {0};
    if (value.kind == VALUE_STRING && *value.string)
        text_append(&text, value.string);
    else
        value_print(&text, node->graph->model->symbols, value);
    line_add_name(line, ROLE_CONSTANT, text_string(&text), ATTRIBUTE_WIDTH);
    text_free(&text);
}

void label_add_attributes(Line *line, const Node *node, bool all) {
    const char *separator = "";
    for (int i = 0; i < node->attribute_count; i++) {
        if (!all && has_default(node, i))
            continue;
        line_format(line, ROLE_PLAIN, "%s%s ", separator, node->attributes[i].name);
        add_value(line, node, node->attributes[i].value);
        separator = ", ";
    }
}

void label_add_node(Line *line, const Node *node, int width) {
    int start = line_width(line), op_width = MIN(width / 4, 24), name_width = MIN(width / 2, 56);
    line_add_name(line, label_op_role(node), node->op->name, op_width);
    line_pad(line, start + op_width + 1);
    line_add_name(line, ROLE_PLAIN, node->name, name_width - 2);
    line_pad(line, start + op_width + name_width + 1);
    if (node->output_count > 0)
        label_add_type(line, node->graph->model, node->outputs[0]);
    line_cut(line, start + width);
}

void label_add_breadcrumb(Line *line, Role role, const Graph *graph) {
    const Node *owner = graph->owner;
    if (!owner) {
        line_add(line, role, "main");
        return;
    }
    label_add_breadcrumb(line, role, owner->graph);
    line_format(line, role, " › %s", owner->name);
    for (int i = 0; i < owner->body_count; i++)
        if (owner->bodies[i].graph == graph)
            line_format(line, role, " › %s", owner->bodies[i].name);
}
