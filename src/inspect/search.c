#include "src/inspect/search.h"

#include <strings.h>

#include "src/rewrite/rules.h"

enum {
    STRIDE = 4
};

typedef struct Word {
    const char *text;
    size_t length;
    char first[3]; /* its first letter in both cases */
    bool is_type;
    Map verdicts; /* by op, or by a hash of type and shape: 1 for no, 2 for yes */
} Word;

typedef struct Query {
    Arena arena;
    const Model *model;
    bool has_bracket;
    const Rule *pattern;
    LIST(Word) words;
} Query;

static void split_words(Query *query, const char *text) {
    for (text += strspn(text, " "); *text; text += strspn(text, " ")) {
        Text word = {0};
        char first = *text, lower = (char)(first | 0x20);
        bool in_brackets = false;
        for (; *text && (*text != ' ' || in_brackets); text++) {
            in_brackets = *text == '[' || (in_brackets && *text != ']');
            text_append_bytes(&word, text, *text != ' ');
        }
        Word added = {.length = word.length, .is_type = strpbrk(text_string(&word), "[]") != NULL};
        added.first[0] = first;
        added.first[1] = (char)(lower >= 'a' && lower <= 'z' ? first ^ 0x20 : 0);
        added.text = text_finish(&word, &query->arena);
        LIST_PUSH(&query->words, added);
    }
}

/* strcasestr spends most of its time on preparing the word, for each of 100,000 short names. */
static bool contains(const char *string, const Word *word) {
    for (; string && (string = strpbrk(string, word->first)); string++)
        if (strncasecmp(string, word->text, word->length) == 0)
            return true;
    return false;
}

static bool type_starts_with(const char *type, const char *wanted) {
    for (; *wanted; wanted++) {
        if (*wanted == '?')
            type += strcspn(type, ",]");
        else if (*type++ != *wanted)
            return false;
    }
    return true;
}

static bool type_contains(const char *type, const char *wanted) {
    for (; *type; type++)
        if (type_starts_with(type, wanted))
            return true;
    return false;
}

static bool has_type(const Query *query, Word *word, const Tensor *tensor) {
    const Shape *shape = &tensor->shape;
    uint64_t key = hash_bytes(shape->dims, (size_t)MAX(shape->rank, 0) * sizeof(Dim),
                              2 * tensor->type + (shape->rank < 0));
    void **verdict = map_slot_number(&word->verdicts, key);
    if (!*verdict)
        *verdict = map_number_as_value(
            1 + type_contains(tensor_label(query->model->symbols, tensor).text, word->text));
    return (uintptr_t)*verdict == 2;
}

static bool has_op(Word *word, const Op *op) {
    void **verdict = map_slot_number(&word->verdicts, (uintptr_t)op);
    if (!*verdict)
        *verdict = map_number_as_value(1 + contains(op->name, word));
    return (uintptr_t)*verdict == 2;
}

static bool has_word(const Query *query, Word *word, const Node *node) {
    if (contains(node->name, word) || (!word->is_type && has_op(word, node->op)))
        return true;
    for (int port = 0; port < node->output_count; port++) {
        const Tensor *tensor = node->outputs[port];
        if (word->is_type ? has_type(query, word, tensor) : contains(tensor->name, word))
            return true;
    }
    return false;
}

static bool matches(Query *query, Node *node) {
    if (query->pattern)
        return pattern_may_end_in(query->pattern->pattern, node->op) && node_is_present(node) &&
               pattern_matches(query->pattern, node);
    /* Every key of a half-typed pattern comes here, and next to no name can match it. */
    if (query->has_bracket && !strchr(node->name, '('))
        return false;
    for (size_t i = 0; i < query->words.count; i++)
        if (!has_word(query, &query->words.items[i], node))
            return false;
    return true;
}

/* A scan waits for memory most of its time, so this asks early for each link on the way to a name.
 */
static void look_ahead(Node *const *nodes, size_t left) {
    if (left <= 4 * STRIDE)
        return;
    __builtin_prefetch(nodes[4 * STRIDE]);
    __builtin_prefetch(&nodes[4 * STRIDE]->name);
    __builtin_prefetch(nodes[3 * STRIDE]->name);
    __builtin_prefetch(nodes[3 * STRIDE]->outputs);
    if (nodes[2 * STRIDE]->output_count > 0)
        __builtin_prefetch(&nodes[2 * STRIDE]->outputs[0]->name);
    if (nodes[STRIDE]->output_count > 0)
        __builtin_prefetch(nodes[STRIDE]->outputs[0]->name);
}

static void collect(Query *query, const NodeList *candidates, const char *text, size_t limit,
                    NodeList *found) {
    NodeList later[2] = {0}; /* other nodes, then constants */
    for (size_t i = 0; i < candidates->count; i++) {
        Node *node = candidates->items[i];
        look_ahead(candidates->items + i, candidates->count - i);
        if (string_equal(node->name, text))
            LIST_PUSH(found, node);
        else if (later[0].count < limit && matches(query, node))
            LIST_PUSH(&later[node_is_const(node)], node);
    }
    for (size_t rank = 0; rank < COUNT_OF(later); rank++) {
        for (size_t i = 0; i < later[rank].count; i++)
            LIST_PUSH(found, later[rank].items[i]);
        LIST_FREE(&later[rank]);
    }
    found->count = MIN(found->count, limit);
}

bool search_nodes(Model *model, const NodeList *candidates, const char *text, size_t limit,
                  NodeList *found, Error *error) {
    Query query = {.model = model, .has_bracket = strchr(text, '(') != NULL};
    if (query.has_bracket)
        query.pattern = pattern_parse(&query.arena, model->families, text, error);
    split_words(&query, text);
    collect(&query, candidates, text, limit, found);
    /* What is no pattern may be a name with a bracket in it. */
    bool is_valid = !query.has_bracket || query.pattern || found->count > 0;
    for (size_t i = 0; i < query.words.count; i++)
        map_free(&query.words.items[i].verdicts);
    LIST_FREE(&query.words);
    arena_free(&query.arena);
    return is_valid;
}

bool search_narrows(const char *earlier, const char *later) {
    return string_starts_with(later, earlier) && !strchr(later, '(') &&
           !strpbrk(later + strlen(earlier), "[]");
}
