#include "src/formats/ir/tensor_names.h"

#include "src/formats/ir/markup.h"
#include "src/formats/listing.h"
#include "src/formats/remarks.h"

const char *tensor_names_clean(Arena *arena, const char *name) {
    name = markup_clean(arena, name);
    return string_ends_with(name, "\\") ? arena_format(arena, "%sx5c", name) : name;
}

static const char *escape(Arena *arena, const char *name) {
    name = tensor_names_clean(arena, name);
    if (!strchr(name, ','))
        return name;
    Text text = {0};
    for (; *name; name++) {
        text_append(&text, *name == ',' ? "\\" : "");
        text_append_bytes(&text, name, 1);
    }
    return text_finish(&text, arena);
}

static void append_name(Text *list, const char *name) {
    text_append(list, list->length > 0 ? "," : "");
    text_append(list, name);
}

typedef struct Naming {
    Arena *arena;
    Map last_holder; /* a name to the tensor that took it last */
    Text *lists;     /* of the tensors at the model's ends, by id */
} Naming;

/* Takes the names of an end of the model and returns their list. `tensor` gets them, unless NULL.
 */
static const char *name_end(Naming *naming, const Node *end, const char *own_name,
                            const Tensor *tensor) {
    Strings further = node_remark_list(end, REMARK_NAMES);
    Text list = {0};
    for (size_t i = 0; i <= further.count; i++) {
        const char *name = escape(naming->arena, i == 0 ? own_name : further.items[i - 1]);
        void **holder = map_slot(&naming->last_holder, name);
        append_name(&list, name);
        if (tensor && *holder != tensor)
            append_name(&naming->lists[tensor->id], name);
        *holder = tensor ? (void *)tensor : (void *)end;
    }
    return text_finish(&list, naming->arena);
}

static const char *name_of_input(const Node *parameter) {
    return parameter->outputs[0]->name ? parameter->outputs[0]->name : parameter->name;
}

void tensor_names_find_shared(const Model *model, bool *is_shared) {
    NodeList results = {0};
    Map outputs = {0};
    graph_list_results(model->graph, &results);
    for (size_t i = 0; i < results.count; i++) {
        Node *result = results.items[i];
        const Tensor *tensor = node_input(result, 0);
        void **taker = map_slot_number(&outputs, tensor->id);
        is_shared[result->id] =
            *taker || (node_is(tensor->producer, "Parameter") &&
                       !string_equal(name_of_input(tensor->producer), result->name));
        if (!is_shared[result->id])
            *taker = result;
    }
    LIST_FREE(&results);
    map_free(&outputs);
}

static const char *name_tensor(Naming *naming, const Tensor *tensor) {
    const char *own = tensor->name && *tensor->name ? escape(naming->arena, tensor->name) : NULL;
    void **holder = own ? map_slot(&naming->last_holder, own) : NULL;
    if (holder && !*holder)
        *holder = (void *)tensor;
    else
        own = NULL;
    Text *list = &naming->lists[tensor->id];
    if (list->length == 0)
        return own;
    const char *of_ends = text_finish(list, naming->arena);
    return own ? arena_format(naming->arena, "%s,%s", own, of_ends) : of_ends;
}

TensorNames tensor_names_choose(const Model *model, const NodeList *nodes, const bool *is_shared,
                                Arena *arena) {
    TensorNames names = {ARENA_NEW(arena, const char *, model->tensor_count),
                         ARENA_NEW(arena, const char *, model->node_count)};
    Naming naming = {arena, .lists = memory_allocate(model->tensor_count, sizeof(Text))};
    NodeList ends = {0};
    graph_list_parameters(model->graph, &ends);
    graph_list_results(model->graph, &ends);
    for (size_t i = 0; i < ends.count; i++) {
        const Node *end = ends.items[i];
        if (node_is(end, "Result"))
            names.of_result[end->id] =
                name_end(&naming, end, end->name, is_shared[end->id] ? NULL : node_input(end, 0));
        else
            name_end(&naming, end, name_of_input(end), end->outputs[0]);
    }
    for (size_t i = 0; i < nodes->count; i++)
        for (int port = 0; port < nodes->items[i]->output_count; port++) {
            const Tensor *tensor = nodes->items[i]->outputs[port];
            names.of_tensor[tensor->id] = name_tensor(&naming, tensor);
        }
    LIST_FREE(&ends);
    map_free(&naming.last_holder);
    free(naming.lists);
    return names;
}

Strings tensor_names_split(Arena *arena, const char *list) {
    size_t capacity = 1, count = 0;
    for (const char *at = list; (at = strchr(at, ',')); at++)
        capacity++;
    const char **names = ARENA_NEW(arena, const char *, capacity);
    char *name = arena_string(arena, list), *end = name;
    for (const char *at = list;; at++) {
        if (*at != ',' && *at != '\0') {
            at += at[0] == '\\' && at[1] == ',';
            *end++ = *at;
            continue;
        }
        *end++ = '\0';
        if (*name)
            names[count++] = name;
        name = end;
        if (*at == '\0')
            return (Strings){names, count};
    }
}
