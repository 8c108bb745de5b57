#include "ui/cli/commands.h"

#include <getopt.h>
#include <stdio.h>

#include "passes/pipeline.h"
#include "ui/cli/meter.h"

extern const Command ui_command, convert_command, info_command, show_command, passes_command,
    trace_command, why_command, run_command, verify_command, diff_command, learn_command;

const Command *const commands[] = {
    &ui_command,  &convert_command, &info_command,   &show_command, &passes_command, &trace_command,
    &why_command, &run_command,     &verify_command, &diff_command, &learn_command,  NULL,
};

const Option model_options[] = {
    {"input", "SHAPES",
     "set input shapes, as in 'x[1,3,224,224],mask[1,?]'; naming an inner tensor cuts the model there"},
    {"output", "NAMES", "choose the outputs, inner tensors too"},
    {"signature", "NAME", "use this signature of a SavedModel"},
    {"disable", "PASSES", "switch passes off"},
    {"stop-after", "PASS", "end the pipeline early"},
    {"move", "P:before:Q", "move a pass; also P:after:Q"},
    {"rules", "FILE", "add your own rules"},
    {"check", NULL, "check the graph's consistency after every pass"},
    {0},
};

const Option report_options[] = {{"json", NULL, "print JSON"}, {0}};

const Option general_options[] = {
    {"help", NULL, "print this help", 'h'},
    {"version", NULL, "print the version"},
    {0},
};

enum {
    FIRST_LONG_CODE = 256
};

typedef struct OptionTable {
    LIST(const Option *) options;
    LIST(struct option) for_getopt;
    Text letters;
} OptionTable;

static void add_options(OptionTable *table, const Option *options) {
    for (const Option *option = options; option && option->name; option++) {
        int code = option->letter ? option->letter : FIRST_LONG_CODE + (int)table->options.count;
        LIST_PUSH(&table->options, option);
        LIST_PUSH(&table->for_getopt,
                  (struct option){option->name, option->argument != NULL, NULL, code});
        if (option->letter)
            text_format(&table->letters, "%c%s", option->letter, option->argument ? ":" : "");
    }
}

static OptionTable create_table(const Command *command) {
    OptionTable table = {0};
    text_append(&table.letters, ":");
    add_options(&table, command->options);
    add_options(&table, command->loads_model ? model_options : NULL);
    add_options(&table, command->reports ? report_options : NULL);
    add_options(&table, general_options);
    LIST_PUSH(&table.for_getopt, (struct option){0});
    return table;
}

static const Option *option_of_code(const OptionTable *table, int code) {
    for (size_t i = 0; i < table->options.count; i++)
        if (table->for_getopt.items[i].val == code)
            return table->options.items[i];
    return NULL;
}

/* An option that takes a list may be given several times. */
static void extend_list(Arena *arena, const char **list, const char *more) {
    *list = *list ? arena_format(arena, "%s,%s", *list, more) : more;
}

static void take_model_option(Arena *arena, Setup *setup, const char *name, const char *value) {
    if (string_equal(name, "input"))
        extend_list(arena, &setup->input, value);
    else if (string_equal(name, "output"))
        extend_list(arena, &setup->output, value);
    else if (string_equal(name, "disable"))
        extend_list(arena, &setup->disable, value);
    else if (string_equal(name, "move"))
        extend_list(arena, &setup->move, value);
    else if (string_equal(name, "signature"))
        setup->signature = value;
    else if (string_equal(name, "stop-after"))
        setup->stop_after = value;
    else if (string_equal(name, "rules"))
        LIST_PUSH(&setup->rule_files, value);
    else if (string_equal(name, "check"))
        setup->check = true;
}

static int refuse_option(const OptionTable *table, int code, const char *word) {
    if (code == ':')
        return command_misuse("%s needs a value", word);
    if (!string_starts_with(word, "--"))
        return command_misuse("there is no option '-%c'", optopt);
    Nearest nearest = {word + 2};
    for (const struct option *option = table->for_getopt.items; option->name; option++)
        nearest_consider(&nearest, option->name);
    if (nearest.best)
        return command_misuse("there is no option '%s'; did you mean --%s?", word, nearest.best);
    return command_misuse("there is no option '%s'", word);
}

static int parse_options(const Command *command, int count, char **words, Arena *arena,
                         Arguments *arguments) {
    OptionTable table = create_table(command);
    int status = EXIT_DONE;
    while (status == EXIT_DONE) {
        int code =
            getopt_long(count, words, text_string(&table.letters), table.for_getopt.items, NULL);
        if (code == -1)
            break;
        const Option *option = option_of_code(&table, code);
        if (!option) {
            status = refuse_option(&table, code, words[optind - 1]);
            break;
        }
        const char *value = option->argument ? optarg : "";
        LIST_PUSH(&arguments->given, (GivenOption){option->name, value});
        take_model_option(arena, &arguments->setup, option->name, value);
    }
    LIST_FREE(&table.options);
    LIST_FREE(&table.for_getopt);
    text_free(&table.letters);
    arguments->json = arguments_option(arguments, "json") != NULL;
    arguments->operands = words + optind;
    arguments->operand_count = count - optind;
    arguments->setup.path = optind < count ? words[optind] : NULL;
    return status;
}

static int print_help(const Command *command) {
    Text text = {0};
    help_print(&text, command == commands[0] ? NULL : command);
    command_print(&text);
    return EXIT_DONE;
}

/* `graphstep covnert model.onnx` would otherwise be the UI with one operand too many. */
static const char *mistyped_command(const char *word) {
    Nearest nearest = {word};
    for (const Command *const *command = commands + 1; *command; command++)
        nearest_consider(&nearest, (*command)->name);
    return path_exists(word) ? NULL : nearest.best;
}

static int dispatch(const Command *command, const Arguments *arguments) {
    bool is_default = command == commands[0];
    if (arguments_option(arguments, "help"))
        return print_help(command);
    if (arguments_option(arguments, "version")) {
        puts("graphstep " GRAPHSTEP_VERSION);
        return EXIT_DONE;
    }
    int count = arguments->operand_count;
    const char *meant = is_default && count ? mistyped_command(arguments->operands[0]) : NULL;
    if (meant)
        return command_misuse("there is no command or file '%s'; did you mean '%s'?",
                              arguments->operands[0], meant);
    if (count < command->least_operands || count > command->most_operands)
        return command_misuse("usage: graphstep %s%s%s", is_default ? "" : command->name,
                              is_default ? "" : " ", command->operands);
    return command->run(arguments);
}

static const Command *find_command(const char *name) {
    for (const Command *const *command = commands + 1; *command; command++)
        if (string_equal((*command)->name, name))
            return *command;
    return NULL;
}

int commands_run(int count, char **words) {
    if (count < 2 || string_equal(words[1], "help")) {
        print_help(count > 2 ? find_command(words[2]) : NULL);
        return count < 2 ? EXIT_BAD_USAGE : EXIT_DONE;
    }
    const Command *named = find_command(words[1]), *command = named ? named : commands[0];
    int skipped = named != NULL;
    Arena arena = {0};
    Meter meter;
    Arguments arguments = {.setup.passes = builtin_passes, .progress = meter_start(&meter)};
    int status = parse_options(command, count - skipped, words + skipped, &arena, &arguments);
    if (status == EXIT_DONE)
        status = dispatch(command, &arguments);
    LIST_FREE(&arguments.given);
    LIST_FREE(&arguments.setup.rule_files);
    arena_free(&arena);
    return status;
}
