#include "ui/cli/drawing.h"

#include <sys/ioctl.h>
#include <unistd.h>

enum {
    FILE_WIDTH = 200,
    LEAST_PAGE_WIDTH = 60
};

Page drawing_start_page(void) {
    struct winsize size;
    bool has_size = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return (Page){.width = has_size ? MAX(size.ws_col, LEAST_PAGE_WIDTH) : FILE_WIDTH};
}

void drawing_print_page(Page *page) {
    Text text = {0};
    page_print(&text, page, style_detect(stdout));
    command_print(&text);
}

static json_t *take_json(Text *text) {
    json_t *json = json_text(text_string(text));
    text_free(text);
    return json;
}

static json_t *input_json(const Tensor *tensor) {
    if (!tensor || !tensor->producer)
        return json_null();
    json_t *json =
        json_pack("{so si}", "node", json_text(tensor->producer->name), "port", tensor->port);
    if (node_is_const(tensor->producer) && constant_is_small(tensor->constant)) {
        Text value = {0};
        constant_print(&value, tensor->constant, SMALL_ELEMENTS);
        json_object_set_new(json, "value", take_json(&value));
    }
    return json;
}

static json_t *attributes_json(const Node *node) {
    json_t *attributes = json_object();
    for (int i = 0; i < node->attribute_count; i++) {
        Text value = {0};
        if (node->attributes[i].value.kind == VALUE_STRING)
            text_append(&value, node->attributes[i].value.string);
        else
            value_print(&value, node->graph->model->symbols, node->attributes[i].value);
        json_t *name = json_text(node->attributes[i].name);
        json_object_set_new(attributes, json_string_value(name), take_json(&value));
        json_decref(name);
    }
    return attributes;
}

json_t *drawing_node_json(const Node *node) {
    json_t *inputs = json_array(), *outputs = json_array();
    for (int port = 0; port < node->input_count; port++)
        json_array_append_new(inputs, input_json(node_input(node, port)));
    for (int port = 0; port < node->output_count; port++) {
        Text type = {0};
        tensor_print_type(&type, node->graph->model->symbols, node->outputs[port]);
        json_array_append_new(outputs,
                              json_pack("{so so}", "name", json_text(node->outputs[port]->name),
                                        "type", take_json(&type)));
    }
    json_t *json = json_pack("{so so so so so}", "name", json_text(node->name), "op",
                             json_text(node->op->name), "inputs", inputs, "outputs", outputs,
                             "attributes", attributes_json(node));
    if (node->graph->owner)
        json_object_set_new(json, "in_body_of", json_text(node->graph->owner->name));
    for (int i = 0; i < node->control_count; i++) {
        if (i == 0)
            json_object_set_new(json, "controls", json_array());
        json_array_append_new(json_object_get(json, "controls"),
                              json_text(node->controls[i]->name));
    }
    return json;
}

json_t *drawing_nodes_json(const NodeList *nodes) {
    json_t *list = json_array();
    for (size_t i = 0; i < nodes->count; i++)
        json_array_append_new(list, drawing_node_json(nodes->items[i]));
    return list;
}
