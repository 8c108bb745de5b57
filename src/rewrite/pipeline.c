#include "src/rewrite/pipeline.h"

#include "src/graph/check.h"
#include "src/rewrite/apply.h"

static bool parse_builtin_rules(Pipeline *pipeline, Stage *stage, Error *error) {
    Parser parser = parser_start(&pipeline->arena, stage->pass->name, stage->pass->rules, error);
    stage->rules = rules_parse(&parser, &pipeline->vocabulary);
    return stage->rules;
}

Pipeline *pipeline_create(const Pass *const *passes, OpFamilies families, Error *error) {
    Pipeline *pipeline = memory_allocate(1, sizeof *pipeline);
    pipeline->vocabulary.families = families;
    LIST_PUSH(&pipeline->vocabulary.functions, common_functions);
    for (; *passes; passes++) {
        LIST_PUSH(&pipeline->stages, (Stage){*passes, .enabled = true});
        if ((*passes)->functions)
            LIST_PUSH(&pipeline->vocabulary.functions, (*passes)->functions);
    }
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        Stage *stage = &pipeline->stages.items[i];
        if (stage->pass->rules && !parse_builtin_rules(pipeline, stage, error)) {
            pipeline_free(pipeline);
            return NULL;
        }
    }
    return pipeline;
}

void pipeline_free(Pipeline *pipeline) {
    if (!pipeline)
        return;
    LIST_FREE(&pipeline->stages);
    LIST_FREE(&pipeline->misses);
    LIST_FREE(&pipeline->vocabulary.functions);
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

static int last_of_phase(const Pipeline *pipeline, Phase phase) {
    int last = 0;
    for (size_t i = 0; i < pipeline->stages.count; i++)
        last = pipeline->stages.items[i].pass->phase <= phase ? (int)i : last;
    return last;
}

/* The stage of that name, made anew at the end of the middle phase if there is none. */
static int claim_stage(Pipeline *pipeline, const char *name) {
    int index = find_stage(pipeline, name);
    if (index >= 0)
        return index;
    Pass pass = {name, PHASE_MIDDLE, "A pass of your own rules", .is_fusion = true};
    int last = last_of_phase(pipeline, PHASE_MIDDLE);
    LIST_PUSH(&pipeline->stages,
              (Stage){arena_copy(&pipeline->arena, &pass, sizeof pass), .enabled = true});
    pipeline_move(pipeline, (int)pipeline->stages.count - 1, last, true);
    return find_stage(pipeline, name);
}

static bool add_pass(Pipeline *pipeline, Parser *parser, const RuleSet *set) {
    const char *name =
        set->name ? set->name
                  : path_with_extension(&pipeline->arena, path_file_name(parser->file), "");
    int index = claim_stage(pipeline, name);
    Stage *stage = &pipeline->stages.items[index];
    if (stage->pass->run || stage->rule_file)
        return parser_fail(parser, set->place,
                           "there is a pass named %s already, %s; give this one another name", name,
                           stage->rule_file ? "from a rule file" : "written in C");
    Pass *pass = arena_copy(&pipeline->arena, stage->pass, sizeof *pass);
    pass->rules = set->text;
    *stage = (Stage){pass, set, parser->file, .enabled = true};
    if (!set->before && !set->after)
        return true;
    Error error;
    int other = pipeline_find(pipeline, set->before ? set->before : set->after, &error);
    if (other < 0)
        return parser_fail(parser, set->place, "%s", error.message);
    pass->phase = pipeline->stages.items[other].pass->phase;
    pipeline_move(pipeline, index, other, set->after != NULL);
    return true;
}

bool pipeline_add_rules(Pipeline *pipeline, const char *file, const char *source, Error *error) {
    Arena *arena = &pipeline->arena;
    Parser parser =
        parser_start(arena, arena_string(arena, file), arena_string(arena, source), error);
    do {
        const RuleSet *set = rules_parse(&parser, &pipeline->vocabulary);
        if (!set || !add_pass(pipeline, &parser, set))
            return false;
    } while (parser_next_line(&parser));
    return true;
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
        if (stage->enabled && stage->rules)
            rules_run(&run, stage->rules, stage->rule_file != NULL);
        else if (stage->enabled && stage->pass->run)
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
