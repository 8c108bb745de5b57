#include "src/inspect/data.h"

#include "src/formats/npy.h"

void data_free(Data *data) {
    for (size_t i = 0; i < data->count; i++)
        array_free(&data->items[i].array);
    LIST_FREE(data);
}

const Tensor *end_tensor(const Node *end) {
    return end->output_count ? end->outputs[0] : node_input(end, 0);
}

const char *end_name(const Node *end) {
    return end->output_count && end->outputs[0]->name ? end->outputs[0]->name : end->name;
}

const Datum *data_find(const Data *data, const char *name, size_t likely) {
    if (likely < data->count && string_equal(data->items[likely].name, name))
        return &data->items[likely];
    for (size_t i = 0; i < data->count; i++)
        if (string_equal(data->items[i].name, name))
            return &data->items[i];
    return NULL;
}

const Node *end_find(const NodeList *ends, const char *name, size_t likely) {
    if (likely < ends->count && string_equal(end_name(ends->items[likely]), name))
        return ends->items[likely];
    const Node *found = NULL;
    for (size_t i = 0; i < ends->count; i++) {
        const char *own = end_name(ends->items[i]);
        if (string_equal(own, name))
            return ends->items[i];
        if (string_starts_with(own, name) && string_equal(own + strlen(name), ":0"))
            found = ends->items[i];
    }
    return found;
}

static bool refuse_name(const NodeList *ends, const char *role, const char *name, Error *error) {
    enum {
        LISTED = 12
    };
    Text names = {0};
    for (size_t i = 0; i < MIN(ends->count, LISTED); i++)
        text_format(&names, "%s%s", i ? ", " : "", end_name(ends->items[i]));
    error_write(error, "the model has no %s named '%s'; it has %s%s", role, name,
                ends->count ? text_string(&names) : "none",
                ends->count > LISTED ? " and more" : "");
    text_free(&names);
    return false;
}

bool data_bind(const Data *given, const NodeList *ends, const char *role, Data *bound,
               Error *error) {
    bool is_in_order = true; /* then none can repeat */
    for (size_t i = 0; given && i < given->count; i++) {
        const Datum *datum = &given->items[i];
        const Node *end = end_find(ends, datum->name, i);
        if (!end)
            return refuse_name(ends, role, datum->name, error);
        is_in_order &= i < ends->count && end == ends->items[i];
        if (!is_in_order && data_find(bound, end_name(end), 0))
            return error_set(error, "the %s %s is given twice", role, end_name(end));
        ElementType type = end_tensor(end)->type;
        Datum copy = *datum;
        copy.name = end_name(end);
        if (!array_convert(&datum->array,
                           npy_stored_type(type) == datum->array.type ? type : datum->array.type,
                           &copy.array, error))
            return false;
        LIST_PUSH(bound, copy);
    }
    return true;
}
