/* Prints the man page, from the table of commands. */
#include <stdio.h>

#include "ui/cli/commands.h"

static void print_escaped(const char *string) {
    for (; *string; string++) {
        if (*string == '-' || *string == '\\')
            putchar('\\');
        if (*string == '\'')
            fputs("\\(aq", stdout);
        else
            putchar(*string);
    }
}

static void print_options(const Option *options) {
    for (const Option *option = options; option && option->name; option++) {
        fputs(".TP\n", stdout);
        if (option->letter)
            printf("\\fB\\-%c\\fR, ", option->letter);
        fputs("\\fB\\-\\-", stdout);
        print_escaped(option->name);
        printf("\\fR \\fI%s\\fR\n\\&", option->argument ? option->argument : "");
        print_escaped(option->help);
        putchar('\n');
    }
}

static void print_command(const Command *command) {
    bool is_default = command == commands[0];
    printf(".SS graphstep %s%s%s\n", is_default ? "" : command->name, is_default ? "" : " ",
           command->operands);
    print_escaped(command->description ? command->description : command->summary);
    putchar('\n');
    print_options(command->options);
    print_options(command->reports ? report_options : NULL);
}

int main(void) {
    puts(
        ".TH GRAPHSTEP 1 \"\" \"graphstep " GRAPHSTEP_VERSION "\"\n"
        ".SH NAME\n"
        "graphstep \\- step through the rewrites of a neural-network graph, and export OpenVINO IR\n"
        ".SH SYNOPSIS\n"
        ".B graphstep\n[\\fICOMMAND\\fR] \\fIMODEL\\fR [\\fIOPTION\\fR]...\n"
        ".SH DESCRIPTION\n"
        "graphstep opens a model, converts it pass by pass, shows each rewrite with before and\n"
        "after side by side, and says why a fusion did not fire. A model is ONNX, a TensorFlow\n"
        "GraphDef or SavedModel, OpenVINO IR, a text graph, or a folder of OpenVINO's dumps.\n"
        "In the terminal UI, \\fB?\\fR lists the keys.\n"
        ".SH COMMANDS");
    for (const Command *const *command = commands; *command; command++)
        print_command(*command);
    puts(".SH OPTIONS\nEvery command that loads a model takes:");
    print_options(model_options);
    puts(".PP\nEvery command takes:");
    print_options(general_options);
    puts(".SH ENVIRONMENT\n"
         ".TP\n.B NO_COLOR\nDraws the UI without colour.\n"
         ".TP\n.B EDITOR\nOpens a rule file from the UI.\n"
         ".SH EXIT STATUS\n"
         "0 when done; 1 for bad input, a failed requirement, or a difference found by verify or\n"
         "diff; 2 for bad usage.\n"
         ".SH SEE ALSO\n"
         "The manual's pages, in share/doc/graphstep under the installation's prefix.");
    return 0;
}
