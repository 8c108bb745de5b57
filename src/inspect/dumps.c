#include "src/inspect/dumps.h"

#include "src/inspect/dump_list.h"
#include "src/inspect/replay.h"
#include "src/ops/ops.h"

enum {
    MAX_COMPARED_WEIGHTS = 1 << 20 /* bytes */
};

typedef struct Loader {
    Session *session;
    const Dump *last_read;
    Model *previous;     /* the model of that dump */
    Node **counterparts; /* by the ids of its nodes: those of the session */
    size_t unread;
    Error first_fault;
} Loader;

bool dumps_is_folder(const char *path) {
    Arena arena = {0};
    DumpList dumps = dump_list_find(&arena, path);
    bool has_dumps = dumps.count > 0;
    LIST_FREE(&dumps);
    arena_free(&arena);
    return has_dumps;
}

/* Files of more than `most_read` bytes are judged by their size. */
static bool files_agree(const char *a, const char *b, size_t most_read) {
    MappedFile files[2];
    Error ignored;
    if (!file_map(&files[0], a, &ignored))
        return !path_exists(b);
    bool agree =
        file_map(&files[1], b, &ignored) && files[0].size == files[1].size &&
        (files[0].size > most_read || memcmp(files[0].bytes, files[1].bytes, files[0].size) == 0);
    file_unmap(&files[0]);
    file_unmap(&files[1]);
    return agree;
}

/* OpenVINO numbers each constant that it makes, so new weights nearly always show in the XML. */
static bool dumps_agree(Arena *arena, const Dump *a, const Dump *b) {
    return a->size == b->size && files_agree(a->path, b->path, SIZE_MAX) &&
           files_agree(path_with_extension(arena, a->path, ".bin"),
                       path_with_extension(arena, b->path, ".bin"), MAX_COMPARED_WEIGHTS);
}

/* Two readings of one file number their nodes alike. */
static bool begin(Loader *loader, const Dump *dump, Error *error) {
    Session *session = loader->session;
    Model *model = session->model = dump_read(dump, op_families, error);
    if (!model)
        return false;
    model->path = session->setup.path;
    model->name = "dumps";
    model->format = "OpenVINO dumps";
    NodeList nodes = {0};
    graph_list_nodes(model->graph, &nodes);
    loader->counterparts = memory_allocate(model->node_count, sizeof(Node *));
    for (size_t i = 0; i < nodes.count; i++)
        loader->counterparts[nodes.items[i]->id] = nodes.items[i];
    LIST_FREE(&nodes);
    return model->node_count == loader->previous->node_count ||
           error_set(error, "%s: the file changed while it was read", dump->path);
}

static bool advance(Loader *loader, Model *next, Error *error) {
    Replay replay = {loader->session->model, (int)loader->session->pipeline->stages.count,
                     loader->counterparts, memory_allocate(next->node_count, sizeof(Node *))};
    Diff diff;
    bool succeeded = diff_models_sampled(loader->previous, next, &diff, error) &&
                     replay_diff(&replay, &diff, error);
    diff_free(&diff);
    free(loader->counterparts);
    loader->counterparts = replay.of_after;
    return succeeded || error_add_context(error, "%s", next->path);
}

static bool take_in(Loader *loader, const Dump *dump, Pass *pass, Error *error) {
    if (loader->last_read && dumps_agree(&loader->session->arena, loader->last_read, dump))
        return true;
    Model *next = dump_read(dump, op_families, error);
    if (!next) {
        pass->summary =
            arena_format(&loader->session->arena, "%s; its dump cannot be read", pass->summary);
        if (loader->unread++ == 0)
            loader->first_fault = *error;
        return true;
    }
    bool is_first = !loader->previous, succeeded = is_first || advance(loader, next, error);
    model_free(loader->previous);
    loader->previous = next;
    loader->last_read = dump;
    return is_first ? begin(loader, dump, error) : succeeded;
}

static const char *short_name(const Dump *dump) {
    const char *name = dump->pass;
    for (const char *at; (at = strstr(name, "::")) && at[2];)
        name = at + 2;
    return name;
}

/* A pass that ran more than once goes by its name and the number of its dump. */
static Pass *describe_passes(Arena *arena, const DumpList *dumps) {
    Map counts = {0};
    for (size_t i = 0; i < dumps->count; i++) {
        void **count = map_slot(&counts, short_name(&dumps->items[i]));
        *count = map_number_as_value((uintptr_t)*count + 1);
    }
    Pass *passes = ARENA_NEW(arena, Pass, dumps->count);
    for (size_t i = 0; i < dumps->count; i++) {
        const Dump *dump = &dumps->items[i];
        Text name = {0};
        text_append_printable(&name, short_name(dump));
        if ((uintptr_t)map_get(&counts, short_name(dump)) > 1)
            text_format(&name, ".%u", dump->order);
        passes[i] = (Pass){text_finish(&name, arena), PHASE_BACK};
        text_append(&name, "OpenVINO's pass, from ");
        text_append_printable(&name, path_file_name(dump->path));
        passes[i].summary = text_finish(&name, arena);
    }
    map_free(&counts);
    return passes;
}

static size_t current_step(const Session *session) {
    return session->model ? session->model->history.step : 0;
}

static bool load_each(Loader *loader, const DumpList *dumps, const Progress *progress,
                      Error *error) {
    Session *session = loader->session;
    Pass *passes = describe_passes(&session->arena, dumps);
    for (size_t i = 0; i < dumps->count; i++) {
        const Dump *dump = &dumps->items[i];
        if (i > 0 && dump[-1].order == dump->order)
            return error_set(error,
                             "%s: it holds the dumps of several runs; trace into an empty folder",
                             session->setup.path);
        size_t first_step = current_step(session);
        if (!progress_report(progress, "comparing dumps", i, dumps->count, error) ||
            !take_in(loader, dump, &passes[i], error))
            return false;
        LIST_PUSH(&session->pipeline->stages,
                  (Stage){&passes[i], .enabled = true, .first_step = first_step,
                          .last_step = current_step(session)});
    }
    return session->model || error_set(error, "%s", loader->first_fault.message);
}

bool dumps_load(Session *session, const Progress *progress, Error *error) {
    if (session->setup.input || session->setup.output)
        return error_set(error, "%s: --input and --output do not apply to OpenVINO's dumps",
                         session->setup.path);
    DumpList dumps = dump_list_find(&session->arena, session->setup.path);
    size_t found = dumps.count;
    dump_list_keep_main(&dumps, op_families);
    Loader loader = {session, .first_fault = {"the folder holds no dumps"}};
    bool succeeded = load_each(&loader, &dumps, progress, error);
    if (succeeded && found > dumps.count)
        model_note(session->model, "%zu dumps of bodies or of other networks are left out",
                   found - dumps.count);
    if (succeeded && loader.unread > 0)
        model_note(session->model,
                   "%zu of %zu dumps cannot be read, as when a run breaks off; the first: %s",
                   loader.unread, dumps.count, loader.first_fault.message);
    model_free(loader.previous);
    free(loader.counterparts);
    LIST_FREE(&dumps);
    return succeeded;
}
