/* What the commands share: their table's rows, their parsed arguments, and their output. */
#pragma once

#include <jansson.h>

#include "src/inspect/session.h"

enum {
    EXIT_DONE = 0,
    EXIT_BAD_INPUT = 1, /* also a failed requirement, or a difference found */
    EXIT_BAD_USAGE = 2
};

enum {
    HELP_WIDTH = 80
}; /* of prose that a command prints */

typedef struct Option {
    const char *name;
    const char *argument; /* its name in the help; NULL for a flag */
    const char *help;
    char letter; /* the short form, or 0 */
} Option;

#define OPTIONS(...) ((const Option[]){__VA_ARGS__, {0}})

typedef struct GivenOption {
    const char *name, *value;
} GivenOption;

typedef struct Arguments {
    Setup setup; /* `path` is the first operand */
    bool json;
    char **operands;
    int operand_count;
    LIST(GivenOption) given;  /* the options, in the order given */
    const Progress *progress; /* draws on stderr, if that is a terminal and the work is slow */
} Arguments;

typedef struct Command {
    const char *name;
    const char *operands; /* "MODEL [PASS]" */
    const char *summary;
    const char *description; /* a paragraph for --help; may be NULL */
    int least_operands, most_operands;
    bool loads_model;      /* takes --input, --output, --disable and the like */
    bool reports;          /* takes --json */
    const Option *options; /* ends with a zeroed row; may be NULL */
    int (*run)(const Arguments *arguments);
} Command;

/* The last value given for the option: "" for a flag, and NULL if it was not given. */
const char *arguments_option(const Arguments *arguments, const char *name);

/* Opens the model of the first operand. On failure it prints the error and returns NULL. */
Session *command_open(const Arguments *arguments);
/* Prints a message on stderr, made printable. */
void command_say(const char *message);
/* Prints the error on stderr, made printable, and returns EXIT_BAD_INPUT. */
int command_fail(const Error *error);
/* Prints the message and a pointer to --help, and returns EXIT_BAD_USAGE. */
int command_misuse(const char *format, ...) PRINTF_LIKE(1);
/* Each writes to stdout, and frees what it is given. */
void command_print(Text *text);
void command_print_json(json_t *json);
/* A JSON string from a model's text, which may not be valid UTF-8. NULL gives null. */
json_t *json_text(const char *string);
