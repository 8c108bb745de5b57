#include "src/inspect/session.h"

#include "src/formats/formats.h"
#include "src/graph/assemble.h"
#include "src/graph/check.h"
#include "src/inspect/cut.h"
#include "src/inspect/dumps.h"
#include "src/ops/ops.h"

static const char *copy_option(Arena *arena, const char *string) {
    return string && *string ? arena_string(arena, string) : NULL;
}

static Setup copy_setup(Arena *arena, const Setup *setup) {
    Setup copy = *setup;
    copy.path = arena_string(arena, setup->path ? setup->path : "graph");
    copy.source = setup->source ? arena_string(arena, setup->source) : NULL;
    const char **options[] = {&copy.input,      &copy.output, &copy.signature,  &copy.disable,
                              &copy.stop_after, &copy.move,   &copy.rule_source};
    for (size_t i = 0; i < COUNT_OF(options); i++)
        *options[i] = copy_option(arena, *options[i]);
    copy.rule_files = (StringList){0};
    for (size_t i = 0; i < setup->rule_files.count; i++)
        LIST_PUSH(&copy.rule_files, arena_string(arena, setup->rule_files.items[i]));
    return copy;
}

static Strings split_option(Arena *arena, const char *option) {
    Value list;
    return value_coerce(arena, value_string(option), VALUE_STRINGS, &list) ? list.strings
                                                                           : (Strings){0};
}

static bool add_rule_files(Pipeline *pipeline, const Setup *setup, Error *error) {
    for (size_t i = 0; i < setup->rule_files.count; i++) {
        const char *path = setup->rule_files.items[i];
        const char *source = file_read_text(&pipeline->arena, path, error);
        if (!source || !pipeline_add_rules(pipeline, path, source, error))
            return false;
    }
    return !setup->rule_source || pipeline_add_rules(pipeline, "rules", setup->rule_source, error);
}

static bool move_pass(Pipeline *pipeline, const char *move, Error *error) {
    const char *after = strstr(move, ":after:"), *middle = after ? after : strstr(move, ":before:");
    if (!middle)
        return error_set(error, "'%s' is neither PASS:before:OTHER nor PASS:after:OTHER", move);
    const char *name = arena_substring(&pipeline->arena, move, (size_t)(middle - move));
    int pass = pipeline_find(pipeline, name, error);
    int other = pass < 0 ? -1 : pipeline_find(pipeline, strchr(middle + 1, ':') + 1, error);
    if (other >= 0)
        pipeline_move(pipeline, pass, other, after != NULL);
    return other >= 0;
}

static bool arrange(Pipeline *pipeline, const Setup *setup, Error *error) {
    Strings moves = split_option(&pipeline->arena, setup->move);
    for (size_t i = 0; i < moves.count; i++)
        if (!move_pass(pipeline, moves.items[i], error))
            return error_add_context(error, "--move");
    Strings disabled = split_option(&pipeline->arena, setup->disable);
    for (size_t i = 0; i < disabled.count; i++) {
        int index = pipeline_find(pipeline, disabled.items[i], error);
        if (index < 0)
            return error_add_context(error, "--disable");
        pipeline->stages.items[index].enabled = false;
    }
    if (setup->stop_after && *setup->stop_after) {
        int last = pipeline_find(pipeline, setup->stop_after, error);
        if (last < 0)
            return error_add_context(error, "--stop-after");
        for (size_t i = (size_t)last + 1; i < pipeline->stages.count; i++)
            pipeline->stages.items[i].enabled = false;
    }
    return pipeline_check_order(pipeline, error);
}

Pipeline *setup_create_pipeline(const Setup *setup, Error *error) {
    Pipeline *pipeline = pipeline_create(setup->passes, op_families, error);
    if (pipeline && add_rule_files(pipeline, setup, error) && arrange(pipeline, setup, error))
        return pipeline;
    pipeline_free(pipeline);
    return NULL;
}

static void disable_from(Pipeline *pipeline, Phase phase) {
    for (size_t i = 0; i < pipeline->stages.count; i++)
        pipeline->stages.items[i].enabled &= pipeline->stages.items[i].pass->phase < phase;
}

static Model *read_model(const Setup *setup, const Progress *progress, Error *error) {
    Model *model = model_create(setup->path, op_families);
    bool succeeded;
    if (setup->source)
        succeeded = text_graph_read(model, setup->source, error) &&
                    (assemble_finish(model, error) || error_add_context(error, "%s", model->path));
    else
        succeeded = formats_read(model, &(ReadOptions){setup->signature, progress}, error);
    if (succeeded)
        return model;
    model_free(model);
    return NULL;
}

/* A cut at an inner tensor needs its type and shape, which only lowering finds. */
static Model *open_lowered(void *context, Error *error) {
    const Setup *setup = context;
    Pipeline *pipeline = pipeline_create(setup->passes, op_families, error);
    Model *model = pipeline ? read_model(setup, NULL, error) : NULL;
    if (model) {
        disable_from(pipeline, PHASE_MIDDLE);
        if (pipeline_run(pipeline, model, false, NULL, error)) {
            history_seek(model, 0);
        } else {
            model_free(model);
            model = NULL;
        }
    }
    pipeline_free(pipeline);
    return model;
}

static bool convert(Session *session, const Progress *progress, Error *error) {
    Setup *setup = &session->setup;
    if ((setup->input || setup->output) &&
        !cut_model(session->model, setup->input, setup->output, open_lowered, setup, error))
        return false;
    return (!setup->check || model_check(session->model, error)) &&
           pipeline_run(session->pipeline, session->model, setup->check, progress, error);
}

static bool load(Session *session, const Progress *progress, Error *error) {
    const Setup *setup = &session->setup;
    session->pipeline = setup_create_pipeline(setup, error);
    if (!session->pipeline)
        return false;
    bool is_dumps = !setup->source && dumps_is_folder(setup->path);
    if (setup->skip_passes || is_dumps)
        disable_from(session->pipeline, PHASE_FRONT);
    if (is_dumps)
        return dumps_load(session, progress, error);
    session->model = read_model(setup, progress, error);
    return session->model &&
           (convert(session, progress, error) || error_add_context(error, "%s", setup->path));
}

Session *session_open(const Setup *setup, const Progress *progress, Error *error) {
    Session *session = memory_allocate(1, sizeof *session);
    session->setup = copy_setup(&session->arena, setup);
    if (load(session, progress, error))
        return session;
    session_free(session);
    return NULL;
}

void session_free(Session *session) {
    if (!session)
        return;
    model_free(session->model);
    pipeline_free(session->pipeline);
    LIST_FREE(&session->setup.rule_files);
    arena_free(&session->arena);
    free(session);
}

static void print_shell_word(Text *text, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+.,/:=@";
    if (*word && !word[strspn(word, plain)]) {
        text_append(text, word);
        return;
    }
    text_append(text, "'");
    for (; *word; word++)
        text_append_bytes(text, *word == '\'' ? "'\\''" : word, *word == '\'' ? 4 : 1);
    text_append(text, "'");
}

static void print_option(Text *text, const char *name, const char *value) {
    if (value && *value) {
        text_format(text, " --%s ", name);
        print_shell_word(text, value);
    }
}

void setup_print_arguments(Text *text, const Setup *setup) {
    print_shell_word(text, setup->path);
    print_option(text, "signature", setup->signature);
    print_option(text, "input", setup->input);
    print_option(text, "output", setup->output);
    for (size_t i = 0; i < setup->rule_files.count; i++)
        print_option(text, "rules", setup->rule_files.items[i]);
    print_option(text, "move", setup->move);
    print_option(text, "disable", setup->disable);
    print_option(text, "stop-after", setup->stop_after);
}

const Stage *session_stage_at(const Session *session, size_t step) {
    return &session->pipeline->stages.items[history_rewrite(session->model, step)->pass];
}

static bool is_of_framework(const Op *op, const void *context) {
    (void)context;
    return op_is_of_framework(op);
}

static bool is_lowered_at(Model *model, size_t step) {
    NodeList nodes = {0};
    history_seek(model, step);
    model_list_nodes_if(model, is_of_framework, NULL, &nodes);
    bool is_lowered = !nodes.count;
    LIST_FREE(&nodes);
    return is_lowered;
}

/* No pass brings a framework op back once the last is gone, so a bisection finds the step. */
bool session_first_lowered_step(const Session *session, size_t *step) {
    Model *model = session->model;
    size_t current = model->history.step, low = 0;
    *step = history_last_step(model);
    bool exists = is_lowered_at(model, *step);
    while (exists && low < *step) {
        size_t middle = low + (*step - low) / 2;
        if (is_lowered_at(model, middle))
            *step = middle;
        else
            low = middle + 1;
    }
    history_seek(model, current);
    return exists;
}
