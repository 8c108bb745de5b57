#include "src/inspect/cut_list.h"

#include <ctype.h>
#include <errno.h>

enum {
    MAX_COMMAS_IN_ITEM = 64
};

static void add_name(CutNames *names, const char *name, Tensor *tensor, const char *shown) {
    if (!name || map_get(&names->points, name))
        return;
    map_put(&names->points, name,
            arena_copy(&names->arena, &(CutPoint){tensor, shown}, sizeof(CutPoint)));
}

static const char *tensor_name(const Tensor *tensor) {
    const Node *node = tensor->producer;
    if (tensor->name || node->output_count == 1)
        return tensor->name ? tensor->name : node->name;
    return arena_format(&node->graph->model->arena, "%s:%d", node->name, tensor->port);
}

CutNames cut_names_collect(Model *model) {
    CutNames names = {model};
    FOR_EACH_NODE (node, model->graph)
        if (node_is(node, "Result"))
            add_name(&names, node->name, node_input(node, 0), node->name);
    FOR_EACH_NODE (node, model->graph)
        for (int port = 0; port < node->output_count; port++)
            add_name(&names, node->outputs[port]->name, node->outputs[port],
                     node->outputs[port]->name);
    FOR_EACH_NODE (node, model->graph)
        if (node->output_count)
            add_name(&names, node->name, node->outputs[0], tensor_name(node->outputs[0]));
    return names;
}

void cut_names_free(CutNames *names) {
    map_free(&names->points);
    arena_free(&names->arena);
}

static bool parse_count(const char *word, int64_t *count) {
    char *end;
    errno = 0;
    *count = strtoll(word, &end, 10);
    return isdigit((unsigned char)*word) && !*end && !errno && *count <= MAX_ELEMENTS;
}

/* A name, or "node:port". */
static bool look_up(CutNames *names, const char *name, CutPoint *point) {
    const CutPoint *known = map_get(&names->points, name);
    if (known) {
        point->tensor = known->tensor;
        point->name = known->name;
        return true;
    }
    const char *colon = strrchr(name, ':');
    int64_t port;
    if (!colon || !parse_count(colon + 1, &port))
        return false;
    known = map_get_bytes(&names->points, name, colon - name);
    if (!known || port >= known->tensor->producer->output_count)
        return false;
    point->tensor = known->tensor->producer->outputs[port];
    point->name = tensor_name(point->tensor);
    return true;
}

static bool parse_dim(Symbols *symbols, const char *word, Dim *dim, Error *error) {
    bool is_range = strstr(word, "..") && !word[strspn(word, "0123456789.")];
    *dim = DIM_UNKNOWN;
    if (is_range || string_in_words(word, "? -1 None"))
        return true;
    if (isalpha((unsigned char)*word) || *word == '_') {
        *dim = dim_symbol(symbols, word);
        return true;
    }
    return parse_count(word, dim) ||
           error_set(error, "'%s' is no size; write a number, a name, ?, -1 or a range", word);
}

static bool parse_shape(Symbols *symbols, char *sizes, Shape *shape, Error *error) {
    *shape = string_equal(sizes, "...") ? SHAPE_UNKNOWN : SHAPE_SCALAR;
    if (strstr(sizes, ",,"))
        return error_set(error, "the shape [%s] lacks a size between two commas", sizes);
    char *rest;
    for (char *word = shape->rank ? NULL : strtok_r(sizes, ", ", &rest); word;
         word = strtok_r(NULL, ", ", &rest)) {
        if (shape->rank == MAX_RANK)
            return error_set(error, "a shape has at most %d dimensions", MAX_RANK);
        if (!parse_dim(symbols, word, &shape->dims[shape->rank++], error))
            return false;
    }
    return true;
}

/* One item, taken apart in a copy. */
typedef struct Item {
    char *name, *sizes, *type;
} Item;

static char *trim(char *string) {
    string += strspn(string, " ");
    for (size_t length = strlen(string); length && string[length - 1] == ' ';)
        string[--length] = '\0';
    return string;
}

/* Cuts a bracketed tail off the string, and returns what is inside. */
static char *take_suffix(char *string, char open, char close) {
    size_t length = strlen(string);
    char *start = strrchr(string, open);
    if (!start || string[length - 1] != close)
        return NULL;
    *start = string[length - 1] = '\0';
    return start + 1;
}

static Item split_item(CutNames *names, const char *start, const char *end, CutPoint *point) {
    Item item = {trim(arena_substring(&names->arena, start, end - start))};
    if (look_up(names, item.name, point))
        return item;
    item.type = take_suffix(item.name, '{', '}');
    if (!item.type || !look_up(names, item.name, point))
        item.sizes = take_suffix(item.name, '[', ']');
    item.name = trim(item.name);
    look_up(names, item.name, point);
    return item;
}

static const char *first_outer_comma(const char *at) {
    for (int depth = 0; *at && (*at != ',' || depth > 0); at++)
        depth += (*at == '[') - (*at == ']');
    return at;
}

/* The longest stretch that names something; failing that, up to the next comma outside brackets. */
static const char *find_item_end(CutNames *names, const char *start) {
    const char *best = first_outer_comma(start), *end = start;
    for (int i = 0; i < MAX_COMMAS_IN_ITEM && *end; i++) {
        end = strchrnul(end + 1, ',');
        CutPoint point = {0};
        split_item(names, start, end, &point);
        if (point.tensor)
            best = end;
    }
    return best;
}

static bool fail_unknown(const Model *model, const char *name, Error *error) {
    if (strchr(name, '[') && !strchr(name, ']'))
        return error_set(error, "the shape in '%s' lacks its ]", name);
    const Node *node = model_find_node(model, name, error);
    if (node && node->graph->owner)
        return error_set(error, "%s lies in the body of %s, where a model cannot be cut", name,
                         node->graph->owner->name);
    if (node)
        return error_set(error, "node %s has no output", name);
    Nearest nearest = {name};
    FOR_EACH_NODE (other, model->graph) {
        nearest_consider(&nearest, other->name);
        for (int port = 0; port < other->output_count; port++)
            if (other->outputs[port]->name)
                nearest_consider(&nearest, other->outputs[port]->name);
    }
    return nearest_fail(&nearest, "node or tensor", error);
}

static bool parse_item(CutNames *names, const char *start, const char *end, CutPoint *point,
                       Error *error) {
    Item item = split_item(names, start, end, point);
    if (!point->tensor && *item.name)
        return fail_unknown(names->model, item.name, error);
    if (!point->tensor && !item.sizes)
        return error_set(error, "a name is missing");
    if (item.type && !(point->type = element_from_name(item.type)))
        return error_set(error, "'%s' is no element type; write one such as f32 or i64", item.type);
    point->has_shape = item.sizes != NULL;
    return !item.sizes || parse_shape(names->model->symbols, item.sizes, &point->shape, error);
}

bool cut_list_parse(CutNames *names, const char *option, CutList *list, Error *error) {
    for (const char *start = option, *end;; start = end + 1) {
        end = find_item_end(names, start);
        LIST_PUSH(list, (CutPoint){0});
        if (!parse_item(names, start, end, &LIST_LAST(list), error))
            return false;
        if (!*end)
            return true;
    }
}
