#include "src/formats/ir/attributes.h"

#include <float.h>
#include <math.h>

#include "src/formats/ir/document.h"
#include "src/formats/ir/markup.h"
#include "src/formats/listing.h"
#include "src/formats/remarks.h"
#include "src/ops/window.h"

/* OpenVINO reads "inf" as zero. */
static void append_real(Text *text, double real) {
    listing_append_exact_real(text, isinf(real) ? copysign(DBL_MAX, real) : real);
}

static void append_shape(Text *text, const Shape *shape) {
    if (shape->rank == RANK_UNKNOWN)
        text_append(text, "...");
    for (int axis = 0; axis < shape->rank; axis++) {
        text_append(text, axis > 0 ? "," : "");
        if (dim_is_number(shape->dims[axis]))
            text_append_integer(text, shape->dims[axis]);
        else
            text_append(text, "?");
    }
}

static void append_list(Text *text, Value list) {
    size_t count = list.kind == VALUE_INTEGERS ? list.integers.count
                   : list.kind == VALUE_REALS  ? list.reals.count
                                               : list.strings.count;
    for (size_t i = 0; i < count; i++) {
        text_append(text, i > 0 ? ", " : "");
        if (list.kind == VALUE_INTEGERS)
            text_append_integer(text, list.integers.items[i]);
        else if (list.kind == VALUE_REALS)
            append_real(text, list.reals.items[i]);
        else
            text_append(text, list.strings.items[i]);
    }
}

static void append_value(Text *text, Value value) {
    switch (value.kind) {
    case VALUE_REAL:
        append_real(text, value.real);
        break;
    case VALUE_TYPE:
        text_append(text, value.integer == TYPE_UNKNOWN ? "dynamic"
                                                        : element_name((ElementType)value.integer));
        break;
    case VALUE_SHAPE:
        append_shape(text, value.shape);
        break;
    case VALUE_INTEGERS:
    case VALUE_REALS:
    case VALUE_STRINGS:
        append_list(text, value);
        break;
    default:
        value_print(text, NULL, value);
    }
}

void ir_append_attribute(Text *xml, const char *name, Value value) {
    Text spelling = {0};
    if (value.kind != VALUE_STRING)
        append_value(&spelling, value);
    markup_attribute(xml, name, value.kind == VALUE_STRING ? value.string : text_string(&spelling));
    text_free(&spelling);
}

static bool claim_attribute(NameSet *taken, const char *name) {
    return markup_is_name(name) && !string_equal(name, "xmlns") && names_claim(taken, name);
}

void ir_append_data(Text *xml, int depth, const Node *node, size_t offset) {
    if (node->attribute_count == 0)
        return;
    NameSet taken = {0};
    markup_line(xml, depth, "<data");
    for (int i = 0; i < node->attribute_count; i++) {
        Attribute attribute = {node->attributes[i].name,
                               window_export_attribute(node, &node->attributes[i])};
        if (attribute.value.kind == VALUE_CONSTANT)
            attribute.value = value_integer((int64_t)offset);
        if (!node_has_trait(node, OP_OPAQUE) || claim_attribute(&taken, attribute.name))
            ir_append_attribute(xml, attribute.name, attribute.value);
    }
    text_append(xml, "/>");
    names_free(&taken);
}

/* `name`, unless NULL, goes first, as the attribute "name". */
static void append_pairs(Text *xml, const char *name, Strings pairs) {
    NameSet taken = {0};
    if (name && names_claim(&taken, "name"))
        markup_attribute(xml, "name", name);
    for (size_t i = 0; i + 1 < pairs.count; i += 2)
        if (claim_attribute(&taken, pairs.items[i]))
            markup_attribute(xml, pairs.items[i], pairs.items[i + 1]);
    names_free(&taken);
}

void ir_append_runtime_info(Text *xml, int depth, const Node *node, const char *prefix) {
    bool has_some = false;
    for (int i = 0; i < node->remark_count; i++) {
        const Attribute *remark = &node->remarks[i];
        if (!string_starts_with(remark->name, prefix) || remark->value.kind != VALUE_STRINGS)
            continue;
        if (!has_some)
            markup_line(xml, depth, "<rt_info>");
        has_some = true;
        text_append(xml, "<attribute");
        append_pairs(xml, remark->name + strlen(prefix), remark->value.strings);
        text_append(xml, "/>");
    }
    if (has_some)
        text_append(xml, "</rt_info>");
}

typedef LIST(const char *) OpenTags;

static void close_tags(Text *xml, OpenTags *open, size_t keep) {
    while (open->count > keep)
        text_format(xml, "</%s>", LIST_POP(open));
}

static void append_net_remarks(Text *xml, int depth, const Attribute *remarks, int count) {
    OpenTags open = {0};
    for (int i = 0; i < count; i++) {
        const Attribute *remark = &remarks[i];
        Strings words = remark->value.strings;
        int64_t level;
        if (!string_equal(remark->name, REMARK_NET_INFO) || remark->value.kind != VALUE_STRINGS ||
            words.count < 2 || !ir_parse_integer(words.items[0], &level) || level < 1 ||
            !markup_is_name(words.items[1]))
            continue;
        if (open.count == 0) {
            markup_line(xml, depth, "<rt_info>");
            LIST_PUSH(&open, "rt_info");
        }
        close_tags(xml, &open, (size_t)level);
        markup_line(xml, depth + (int)open.count, "<");
        text_append(xml, words.items[1]);
        append_pairs(xml, NULL, (Strings){words.items + 2, words.count - 2});
        text_append(xml, ">");
        LIST_PUSH(&open, words.items[1]);
    }
    close_tags(xml, &open, 0);
    LIST_FREE(&open);
}

static bool has_quantised_weights(const NodeList *nodes) {
    for (size_t i = 0; i < nodes->count; i++) {
        const Node *node = nodes->items[i];
        if (!node_is(node, "Convert") || !element_is_real(node->outputs[0]->type))
            continue;
        const Tensor *data = node_input(node, 0);
        if (data->constant && element_is_integer(data->type) && element_info(data->type)->bits <= 8)
            return true;
    }
    return false;
}

/* Where weights are quantised, the CPU plugin by default quantises the activations too, which puts
 * results off by about one percent. A model that was IR already keeps the options that it had. */
void ir_append_net_info(Text *xml, int depth, const Model *model, const NodeList *nodes) {
    static const char *const group[] = {"1", "runtime_options"};
    static const char *const option[] = {"2", "DYNAMIC_QUANTIZATION_GROUP_SIZE", "value", "0"};
    const Attribute exact_activations[] = {
        {REMARK_NET_INFO, value_strings((Strings){group, COUNT_OF(group)})},
        {REMARK_NET_INFO, value_strings((Strings){option, COUNT_OF(option)})}};
    if (model->remark_count == 0 && has_quantised_weights(nodes))
        append_net_remarks(xml, depth, exact_activations, COUNT_OF(exact_activations));
    else
        append_net_remarks(xml, depth, model->remarks, model->remark_count);
}
