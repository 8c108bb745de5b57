#include "src/formats/ir/versions.h"

#include <strings.h>

static const struct {
    const char *in_file, *op;
} other_spellings[] = {
    {"Softmax", "SoftMax"},
    {"Relu", "ReLU"},
    {"PRelu", "PReLU"},
    {"ELU", "Elu"},
};

static const char *attribute_of(const LayerCall *call, const char *name, const char *fallback) {
    for (int i = 0; i < call->attribute_count; i++)
        if (string_equal(call->attributes[i].name, name))
            return call->attributes[i].value.string;
    return fallback;
}

static void supply_attribute(LayerCall *call, const char *name, const char *value) {
    for (const AttributeSpec *spec = call->op->attributes; spec && spec->name; spec++)
        if (string_equal(spec->name, name) && !attribute_of(call, name, NULL))
            call->attributes[call->attribute_count++] = (Attribute){name, value_string(value)};
}

static void drop_input(LayerCall *call, int port) {
    if (port >= call->input_count)
        return;
    call->input_count--;
    memmove(&call->inputs[port], &call->inputs[port + 1],
            (size_t)(call->input_count - port) * sizeof(Tensor *));
}

static void restate_max_pool(LayerCall *call) {
    call->output_count = 2;
}

/* These two repeat pooled_h and pooled_w. */
static void restate_region_pool(LayerCall *call) {
    int kept = 0;
    for (int i = 0; i < call->attribute_count; i++)
        if (!string_in_words(call->attributes[i].name, "output_size output_roi"))
            call->attributes[kept++] = call->attributes[i];
    call->attribute_count = kept;
}

/* Version 1 always has the axes mapping, even in the mode that has no use for it. */
static void restate_broadcast(LayerCall *call) {
    if (string_equal(attribute_of(call, "mode", "numpy"), "numpy"))
        drop_input(call, 2);
}

static void restate_range(LayerCall *call) {
    if (call->input_count > 0)
        supply_attribute(call, "output_type", element_name(call->inputs[0]->type));
}

/* Version 4 has both sizes and scales, and uses one. */
static void restate_interpolate(LayerCall *call) {
    drop_input(call,
               string_equal(attribute_of(call, "shape_calculation_mode", ""), "sizes") ? 2 : 1);
}

static const struct {
    const char *op, *versions;
    void (*restate)(LayerCall *call);
    const char *attribute, *value; /* one that the older versions lack */
} restatements[] = {
    {"AvgPool", "opset1 opset14"},
    {"Broadcast", "opset1", restate_broadcast},
    {"Gather", "opset1 opset7"},
    {"Gelu", "opset2", NULL, "approximation_mode", "ERF"},
    {"Interpolate", "opset4", restate_interpolate},
    {"LogicalXor", "opset2"},
    {"MaxPool", "opset1 opset8", restate_max_pool},
    {"Mod", "opset2"},
    {"Pad", "opset1"},
    {"Range", "opset1", restate_range},
    {"ROIAlign", "opset3", NULL, "aligned_mode", "asymmetric"},
    {"ROIPooling", "opset1 opset2", restate_region_pool},
    {"ScatterElementsUpdate", "opset3"},
    {"ScatterNDUpdate", "opset3 opset4"},
    {"ShapeOf", "opset1"},
    {"SoftMax", "opset1"},
    {"TopK", "opset1 opset3"},
};

static const char *find_choice(const char *choices, const char *word) {
    for (const char *at = choices; *at; at += *at == '|') {
        size_t length = strcspn(at, "|");
        if (length == strlen(word) && strncasecmp(at, word, length) == 0)
            return at;
        at += length;
    }
    return NULL;
}

/* OpenVINO reads a choice in any case, and writes some in another than it documents. */
static void respell_choices(LayerCall *call, Arena *scratch) {
    for (const AttributeSpec *spec = call->op->attributes; spec && spec->name; spec++)
        for (int i = 0; spec->choices && i < call->attribute_count; i++) {
            Attribute *given = &call->attributes[i];
            const char *found = string_equal(given->name, spec->name)
                                    ? find_choice(spec->choices, given->value.string)
                                    : NULL;
            if (found)
                given->value.string = arena_substring(scratch, found, strlen(given->value.string));
        }
}

bool versions_restate(Model *model, const IrLayer *layer, Arena *scratch, LayerCall *call) {
    call->op = model_find_op(model, layer->type);
    for (size_t i = 0; !call->op && i < COUNT_OF(other_spellings); i++)
        if (string_equal(layer->type, other_spellings[i].in_file))
            call->op = model_find_op(model, other_spellings[i].op);
    if (!call->op || !call->op->infer || !layer->version)
        return false;
    respell_choices(call, scratch);
    for (size_t i = 0; i < COUNT_OF(restatements); i++) {
        if (!string_equal(restatements[i].op, call->op->name) ||
            !string_in_words(layer->version, restatements[i].versions))
            continue;
        if (restatements[i].restate)
            restatements[i].restate(call);
        if (restatements[i].attribute)
            supply_attribute(call, restatements[i].attribute, restatements[i].value);
        return true;
    }
    return string_equal(layer->version, call->op->version);
}
