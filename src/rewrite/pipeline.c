#include "src/rewrite/pipeline.h"

#include "src/graph/check.h"

Pipeline *pipeline_create(const Pass *const *passes, OpFamilies families, Error *error) {
    Pipeline *pipeline = memory_allocate(1, sizeof *pipeline);
    pipeline->families = families;
    for (; !*passes || (*passes)->name; passes++)
        if (*passes)
            LIST_PUSH(&pipeline->stages, (Stage){*passes, .enabled = true});
    (void)error;
    return pipeline;
}

bool pipeline_add_rules(Pipeline *pipeline, const char *file, const char *source, Error *error) {
    (void)pipeline, (void)source;
    return error_set(error, "%s: rule files cannot be read yet", file);
}

void pipeline_free(Pipeline *pipeline) {
    if (!pipeline)
        return;
    LIST_FREE(&pipeline->stages);
    LIST_FREE(&pipeline->misses);
    arena_free(&pipeline->arena);
    free(pipeline);
}

static int find_stage(const Pipeline *pipeline, const char *name) {
    for (size_t i = 0; i < pipeline->stages.count; i++)
        if (string_equal(pipeline->stages.items[i].pass->name, name))
            return (int)i;
    return -1;
}

int pipeline_find(const Pipeline *pipeline, const char *name, Error *error) {
    int index = find_stage(pipeline, name);
    if (index < 0) {
        Nearest nearest = {name};
        for (size_t i = 0; i < pipeline->stages.count; i++)
            nearest_consider(&nearest, pipeline->stages.items[i].pass->name);
        nearest_fail(&nearest, "pass", error);
    }
    return index;
}

void pipeline_move(Pipeline *pipeline, int pass, int other, bool after) {
    if (pass == other)
        return;
    Stage *stages = pipeline->stages.items, moved = stages[pass];
    int goal = other + after - (pass < other);
    for (; pass < goal; pass++)
        stages[pass] = stages[pass + 1];
    for (; pass > goal; pass--)
        stages[pass] = stages[pass - 1];
    stages[goal] = moved;
}

static bool check_stage_order(const Pipeline *pipeline, int index, Error *error) {
    const Pass *pass = pipeline->stages.items[index].pass;
    const Pass *previous = pipeline->stages.items[MAX(index - 1, 0)].pass;
    for (const Ordering *ordering = pass->orderings; ordering && ordering->reason; ordering++) {
        const char *name = ordering->before ? ordering->before : ordering->after;
        int other = find_stage(pipeline, name);
        if (other >= 0 && (other > index) != (ordering->before != NULL))
            return error_set(error, "%s must run %s %s: %s", pass->name,
                             ordering->before ? "before" : "after", name, ordering->reason);
    }
    if (previous->phase > pass->phase)
        return error_set(error,
                         "%s, a %s pass, must run after %s, a %s pass: each phase relies "
                         "on the work of the one before",
                         previous->name, phase_name(previous->phase), pass->name,
                         phase_name(pass->phase));
    return true;
}

bool pipeline_check_order(const Pipeline *pipeline, Error *error) {
    for (size_t i = 0; i < pipeline->stages.count; i++)
        if (!check_stage_order(pipeline, (int)i, error))
            return false;
    return true;
}

bool pipeline_run(Pipeline *pipeline, Model *model, bool check, const Progress *progress,
                  Error *error) {
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        Stage *stage = &pipeline->stages.items[i];
        PassRun run = {.model = model,
                       .pass = stage->pass,
                       .index = (int)i,
                       .progress = progress,
                       .misses = &pipeline->misses,
                       .error = error};
        stage->first_step = model->history.step;
        if (stage->enabled && stage->pass->run)
            stage->pass->run(&run);
        stage->last_step = model->history.step;
        if (run.failed)
            return false;
        if (check && stage_rewrite_count(stage) && !model_check(model, error))
            return error_add_context(error, "the graph is inconsistent after %s",
                                     stage->pass->name);
    }
    return true;
}
