/* The text of --help, made from the table of commands. */
#include "ui/cli/commands.h"

enum {
    OPTION_COLUMN = 28,
    COMMAND_COLUMN = 28
};

static void print_row(Text *text, const char *left, const char *right, int column) {
    bool fits = (int)strlen(left) + 4 <= column;
    text_format(text, "  %-*s", column - 2, left);
    if (!fits)
        text_format(text, "\n%*s", column, "");
    text_append_wrapped(text, right, column, HELP_WIDTH);
    text_append(text, "\n");
}

static void print_options(Text *text, const Option *options) {
    for (const Option *option = options; option && option->name; option++) {
        Text left = {0};
        if (option->letter)
            text_format(&left, "-%c, ", option->letter);
        text_format(&left, "--%s", option->name);
        if (option->argument)
            text_format(&left, " %s", option->argument);
        print_row(text, text_string(&left), option->help, OPTION_COLUMN);
        text_free(&left);
    }
}

static void print_commands(Text *text) {
    text_append(text, "Steps through the rewrites of a neural-network graph, says why a fusion did "
                      "not\nfire, and exports OpenVINO IR.\n\n"
                      "usage: graphstep MODEL      open the terminal UI\n"
                      "       graphstep COMMAND ...\n\nCommands:\n");
    for (const Command *const *command = commands + 1; *command; command++) {
        Text left = {0};
        text_format(&left, "%s %s", (*command)->name, (*command)->operands);
        print_row(text, text_string(&left), (*command)->summary, COMMAND_COLUMN);
        text_free(&left);
    }
    text_append(text, "\nMODEL is ONNX (.onnx), TensorFlow (.pb, .pbtxt, a SavedModel folder), "
                      "OpenVINO\nIR (.xml), a text graph (.gst), or a folder of OpenVINO's "
                      "per-pass dumps.\n`graphstep COMMAND --help` gives a command's options.\n");
}

void help_print(Text *text, const Command *command) {
    if (command) {
        text_format(text, "usage: graphstep %s %s [OPTION]...\n\n", command->name,
                    command->operands);
        text_append_wrapped(text, command->description ? command->description : command->summary, 0,
                            HELP_WIDTH);
        text_append(text, "\n");
    } else {
        print_commands(text);
        command = commands[0];
    }
    text_append(text, "\nOptions:\n");
    print_options(text, command->options);
    print_options(text, command->reports ? report_options : NULL);
    print_options(text, command->loads_model ? model_options : NULL);
    print_options(text, general_options);
}
