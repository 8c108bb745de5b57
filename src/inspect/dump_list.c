#include "src/inspect/dump_list.h"

#include <ctype.h>
#include <dirent.h>

#include "src/formats/formats.h"

/* Digits and an underscore. NULL if they are not there. */
static const char *take_number(const char *at, unsigned *number) {
    if (!at || !isdigit((unsigned char)*at))
        return NULL;
    char *end;
    *number = (unsigned)strtoul(at, &end, 10);
    return *end == '_' ? end + 1 : NULL;
}

static int compare_order(const void *a, const void *b) {
    const Dump *left = a, *right = b;
    return left->order != right->order ? (left->order > right->order ? 1 : -1)
                                       : strcmp(left->path, right->path);
}

DumpList dump_list_find(Arena *arena, const char *folder) {
    DumpList dumps = {0};
    DIR *entries = opendir(folder);
    if (!entries)
        return dumps;
    for (const struct dirent *entry; (entry = readdir(entries));) {
        const char *name = entry->d_name;
        Dump dump = {0};
        if (!string_starts_with(name, "Model") || !string_ends_with(name, ".xml"))
            continue;
        const char *pass =
            take_number(take_number(name + strlen("Model"), &dump.model), &dump.order);
        struct stat status;
        if (!pass || fstatat(dirfd(entries), name, &status, 0) != 0)
            continue;
        dump.path = arena_format(arena, "%s/%s", folder, name);
        dump.pass = arena_substring(arena, pass, strlen(pass) - strlen(".xml"));
        dump.size = (size_t)status.st_size;
        LIST_PUSH(&dumps, dump);
    }
    closedir(entries);
    LIST_SORT(&dumps, compare_order);
    return dumps;
}

Model *dump_read(const Dump *dump, OpFamilies families, Error *error) {
    Model *model = model_create(dump->path, families);
    if (formats_read(model, NULL, error))
        return model;
    model_free(model);
    return NULL;
}

/* The dumps that have one N. */
typedef struct Series {
    const Dump *first, *last, *largest;
    bool is_main;
} Series;

typedef LIST(Series *) SeriesList;

static int compare_sizes(const void *a, const void *b) {
    const Dump *left = (*(Series *const *)a)->largest, *right = (*(Series *const *)b)->largest;
    return left->size != right->size ? (left->size < right->size ? 1 : -1)
                                     : compare_order(left, right);
}

static bool shares_a_name(const Model *a, const Model *b,
                          void (*list_ends)(const Graph *, NodeList *)) {
    NodeList ends = {0};
    Map names = {0};
    list_ends(a->graph, &ends);
    size_t count = ends.count;
    list_ends(b->graph, &ends);
    bool shares = ends.count == 0;
    for (size_t i = 0; i < ends.count; i++) {
        if (i < count)
            map_put(&names, ends.items[i]->name, a);
        else
            shares |= map_get(&names, ends.items[i]->name) != NULL;
    }
    LIST_FREE(&ends);
    map_free(&names);
    return shares;
}

static bool lies_inside_any(const Series *series, const SeriesList *others) {
    for (size_t i = 0; i < others->count; i++)
        if (others->items[i]->first < series->first && series->first < others->items[i]->last)
            return true;
    return false;
}

/* A body has its network's name, so it is told by where it comes and by its inputs and outputs. A
 * series that cannot be read is kept, and the reason is given when its turn comes. */
static void mark_main(const SeriesList *by_size, OpFamilies families) {
    SeriesList main = {0};
    Model *reference = NULL;
    for (size_t i = 0; i < by_size->count; i++) {
        Series *series = by_size->items[i];
        if (lies_inside_any(series, &main))
            continue;
        Error ignored;
        Model *model = dump_read(series->largest, families, &ignored);
        series->is_main = !model || !reference ||
                          (shares_a_name(reference, model, graph_list_parameters) &&
                           shares_a_name(reference, model, graph_list_results));
        if (series->is_main && model)
            LIST_PUSH(&main, series);
        if (reference)
            model_free(model);
        else
            reference = model;
    }
    model_free(reference);
    LIST_FREE(&main);
}

void dump_list_keep_main(DumpList *dumps, OpFamilies families) {
    Arena arena = {0};
    Map by_model = {0};
    SeriesList all = {0};
    for (size_t i = 0; i < dumps->count; i++) {
        const Dump *dump = &dumps->items[i];
        void **slot = map_slot_number(&by_model, dump->model);
        if (!*slot) {
            *slot = arena_copy(&arena, &(Series){dump, dump, dump}, sizeof(Series));
            LIST_PUSH(&all, *slot);
        }
        Series *series = *slot;
        series->last = dump;
        if (dump->size > series->largest->size)
            series->largest = dump;
    }
    LIST_SORT(&all, compare_sizes);
    mark_main(&all, families);
    size_t kept = 0;
    for (size_t i = 0; i < dumps->count; i++)
        if (((const Series *)map_get_number(&by_model, dumps->items[i].model))->is_main)
            dumps->items[kept++] = dumps->items[i];
    dumps->count = kept;
    LIST_FREE(&all);
    map_free(&by_model);
    arena_free(&arena);
}
