#include "src/inspect/census.h"
#include "src/inspect/data.h"
#include "src/inspect/unsupported.h"
#include "ui/cli/command.h"

typedef struct Info {
    const Model *model;
    NodeList inputs, outputs;
    Census before, after;
    UnsupportedList unsupported;
} Info;

static void print_ends(Text *text, const Info *info, const char *title, const NodeList *ends) {
    size_t width = 0;
    for (size_t i = 0; i < ends->count; i++)
        width = MAX(width, MIN(strlen(end_name(ends->items[i])), 40));
    text_format(text, "\n%s\n", title);
    for (size_t i = 0; i < ends->count; i++) {
        const char *name = end_name(ends->items[i]);
        text_append(text, "  ");
        text_append_printable(text, name);
        text_format(text, "%*s  ", (int)(width - MIN(strlen(name), width)), "");
        tensor_print_type(text, info->model->symbols, end_tensor(ends->items[i]));
        text_append(text, "\n");
    }
}

static void print_census(Text *text, const char *title, const Census *census) {
    text_format(text, "\n%s: %zu ops, and ", title, census->node_count);
    census_print_size(text, census->weight_bytes);
    text_format(text, " in %zu constants", census->constant_count);
    const char *separator = " (";
    for (ElementType type = TYPE_COUNT - 1; type > TYPE_UNKNOWN; type--) {
        if (census->bytes_by_type[type]) {
            text_format(text, "%s%s ", separator, element_name(type));
            census_print_size(text, census->bytes_by_type[type]);
            separator = ", ";
        }
    }
    text_append(text, *separator == ',' ? ")\n" : "\n");
    for (size_t i = 0; i < census->ops.count; i++) {
        text_format(text, "  %6zu  ", census->ops.items[i].count);
        text_append_printable(text, census->ops.items[i].op->name);
        text_append(text, "\n");
    }
}

static void print_text(const Info *info) {
    const Model *model = info->model;
    Text text = {0};
    text_append_printable(&text, model->path);
    text_format(&text, ": %s%s", model->format, model->producer ? ", " : "");
    text_append_printable(&text, model->producer ? model->producer : "");
    text_append(&text, "\n");
    print_ends(&text, info, "Inputs", &info->inputs);
    print_ends(&text, info, "Outputs", &info->outputs);
    print_census(&text, "In the file", &info->before);
    print_census(&text, "After the passes", &info->after);
    text_append(&text, info->unsupported.count ? "\nUnsupported\n" : "");
    for (size_t i = 0; i < info->unsupported.count; i++) {
        text_append(&text, "  ");
        unsupported_print(&text, &info->unsupported.items[i]);
        text_append(&text, "\n");
    }
    for (size_t i = 0; i < model->notes.count; i++) {
        text_append(&text, i ? "  " : "\nNotes\n  ");
        text_append_printable(&text, model->notes.items[i]);
        text_append(&text, "\n");
    }
    command_print(&text);
}

/* A number for each static dimension, and a string for each other; null if the rank is unknown. */
static json_t *json_shape(const Symbols *symbols, const Shape *shape) {
    json_t *dims = shape->rank < 0 ? json_null() : json_array();
    for (int i = 0; i < shape->rank; i++) {
        Dim dim = shape->dims[i];
        Text text = {0};
        dim_print(&text, symbols, dim);
        json_array_append_new(dims, dim_is_number(dim) ? json_integer(dim)
                                                       : json_text(text_string(&text)));
        text_free(&text);
    }
    return dims;
}

static json_t *json_ends(const Info *info, const NodeList *ends) {
    json_t *list = json_array();
    for (size_t i = 0; i < ends->count; i++) {
        const Tensor *tensor = end_tensor(ends->items[i]);
        json_array_append_new(list,
                              json_pack("{so ss so}", "name", json_text(end_name(ends->items[i])),
                                        "type", element_name(tensor->type), "shape",
                                        json_shape(info->model->symbols, &tensor->shape)));
    }
    return list;
}

static json_t *json_census(const Census *census) {
    json_t *ops = json_object();
    for (size_t i = 0; i < census->ops.count; i++) {
        json_t *name = json_text(census->ops.items[i].op->name);
        json_object_set_new(ops, json_string_value(name),
                            json_integer((json_int_t)census->ops.items[i].count));
        json_decref(name);
    }
    return json_pack("{sI so sI sI}", "op_count", (json_int_t)census->node_count, "ops", ops,
                     "constants", (json_int_t)census->constant_count, "weight_bytes",
                     (json_int_t)census->weight_bytes);
}

static void print_json(const Info *info) {
    const Model *model = info->model;
    json_t *unsupported = json_array(), *notes = json_array();
    for (size_t i = 0; i < info->unsupported.count; i++) {
        const Unsupported *entry = &info->unsupported.items[i];
        json_array_append_new(unsupported,
                              json_pack("{so sI so so}", "op", json_text(entry->op->name), "count",
                                        (json_int_t)entry->count, "node",
                                        json_text(node_source_name(entry->example)), "cause",
                                        json_text(entry->example->refusal)));
    }
    for (size_t i = 0; i < model->notes.count; i++)
        json_array_append_new(notes, json_text(model->notes.items[i]));
    command_print_json(json_pack(
        "{so ss so so so so so so so}", "model", json_text(model->path), "format", model->format,
        "producer", json_text(model->producer), "inputs", json_ends(info, &info->inputs), "outputs",
        json_ends(info, &info->outputs), "file", json_census(&info->before), "converted",
        json_census(&info->after), "unsupported", unsupported, "notes", notes));
}

static int run(const Arguments *arguments) {
    Session *session = command_open(arguments);
    if (!session)
        return EXIT_BAD_INPUT;
    Model *model = session->model;
    Info info = {model, .after = census_take(model),
                 .unsupported = unsupported_list(model, FOR_EXPORT)};
    graph_list_parameters(model->graph, &info.inputs);
    graph_list_results(model->graph, &info.outputs);
    history_seek(model, 0);
    info.before = census_take(model);
    (arguments->json ? print_json : print_text)(&info);
    census_free(&info.before);
    census_free(&info.after);
    LIST_FREE(&info.inputs);
    LIST_FREE(&info.outputs);
    LIST_FREE(&info.unsupported);
    session_free(session);
    return EXIT_DONE;
}

const Command info_command = {
    .name = "info",
    .operands = "MODEL",
    .summary = "inputs, outputs, op counts, weights, unsupported ops",
    .description = "Prints the model's inputs and outputs, its op counts and weight sizes before "
                   "and after the passes, and the ops that stand in the way of an export.",
    .least_operands = 1,
    .most_operands = 1,
    .loads_model = true,
    .reports = true,
    .run = run,
};
