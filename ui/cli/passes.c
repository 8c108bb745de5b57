#include "ui/cli/command.h"
#include "ui/draw/explain.h"

static void print_pipeline(Text *text, const Pipeline *pipeline) {
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const Stage *stage = &pipeline->stages.items[i];
        if (i == 0 || stage->pass->phase != stage[-1].pass->phase)
            text_format(text, "%s\n", phase_name(stage->pass->phase));
        text_format(text, "  %-26s", stage->pass->name);
        text_append_printable(text, stage->pass->summary);
        text_append(text, stage->enabled ? "\n" : " (off)\n");
    }
}

static void print_functions(Text *text, const RuleFunction *functions) {
    for (const RuleFunction *row = functions; row && row->name; row++)
        text_format(text, "  %s(%s): %s\n", row->name, row->parameters, row->summary);
}

static void print_commented(Text *text, const char *lines) {
    for (const char *line = lines; *line;) {
        size_t length = strcspn(line, "\n");
        text_format(text, "#%s%.*s\n", length ? " " : "", (int)length, line);
        line += length + (line[length] == '\n');
    }
}

/* A pass of rules prints as a rule file, with its description in comments. */
static void print_pass(Text *text, const Pass *pass, const Setup *setup) {
    Text description = {0};
    explain_print_pass(pass->rules ? &description : text, pass, setup->passes, false);
    if (!pass->rules)
        return;
    text_append(&description, pass->functions ? "\nIts own guards and builders\n" : "");
    print_functions(&description, pass->functions);
    print_commented(text, text_string(&description));
    text_format(text, "\npass %s\n\n%s", pass->name, pass->rules);
    text_free(&description);
}

static json_t *json_stage(const Stage *stage) {
    const Pass *pass = stage->pass;
    json_t *orderings = json_array();
    for (const Ordering *ordering = pass->orderings; ordering && ordering->reason; ordering++)
        json_array_append_new(orderings,
                              json_pack("{ss* ss* ss}", "before", ordering->before, "after",
                                        ordering->after, "reason", ordering->reason));
    return json_pack("{so ss sb so so so so so so so}", "name", json_text(pass->name), "phase",
                     phase_name(pass->phase), "enabled", stage->enabled, "summary",
                     json_text(pass->summary), "formula", json_text(pass->formula), "condition",
                     json_text(pass->condition), "benefit", json_text(pass->benefit), "example",
                     json_text(pass->example), "rules", json_text(pass->rules), "orderings",
                     orderings);
}

static json_t *json_pipeline(const Pipeline *pipeline) {
    json_t *passes = json_array();
    for (size_t i = 0; i < pipeline->stages.count; i++)
        json_array_append_new(passes, json_stage(&pipeline->stages.items[i]));
    return json_pack("{so}", "passes", passes);
}

static int list_passes(const Arguments *arguments, const Pipeline *pipeline) {
    Text text = {0};
    if (arguments->json)
        command_print_json(json_pipeline(pipeline));
    else
        print_pipeline(&text, pipeline);
    command_print(&text);
    return EXIT_DONE;
}

static int describe_pass(const Arguments *arguments, const Pipeline *pipeline) {
    Error error;
    int index = pipeline_find(pipeline, arguments->operands[0], &error);
    if (index < 0)
        return command_fail(&error);
    Text text = {0};
    if (arguments->json)
        command_print_json(json_stage(&pipeline->stages.items[index]));
    else
        print_pass(&text, pipeline->stages.items[index].pass, &arguments->setup);
    command_print(&text);
    return EXIT_DONE;
}

static int run(const Arguments *arguments) {
    Error error;
    Pipeline *pipeline = setup_create_pipeline(&arguments->setup, &error);
    if (!pipeline)
        return command_fail(&error);
    int status = (arguments->operand_count ? describe_pass : list_passes)(arguments, pipeline);
    pipeline_free(pipeline);
    return status;
}

const Command passes_command = {
    .name = "passes",
    .operands = "[PASS]",
    .summary = "list the pipeline, or describe one pass",
    .description = "Lists the passes in their order. With a pass, prints its formula, when that "
                   "holds, why it pays, an example, and its rules. A pass of rules prints as a "
                   "rule file: save it, edit it, and load it with --rules.",
    .most_operands = 1,
    .reports = true,
    .options = OPTIONS({"rules", "FILE", "add your own rules"},
                       {"move", "P:before:Q", "move a pass; also P:after:Q"}),
    .run = run,
};
