#include "ui/cli/command.h"

#include <stdio.h>

#include "ui/cli/meter.h"

const char *arguments_option(const Arguments *arguments, const char *name) {
    for (size_t i = arguments->given.count; i-- > 0;)
        if (string_equal(arguments->given.items[i].name, name))
            return arguments->given.items[i].value;
    return NULL;
}

/* A message's own further lines are indented, which tells them from a line break in a name. */
void command_say(const char *message) {
    Text text = {0};
    char *copy = strdup(message);
    for (char *line = copy, *next; line; line = next) {
        next = strstr(line, "\n  ");
        if (next)
            *next++ = '\0';
        text_append_printable(&text, line);
        text_append(&text, "\n");
    }
    meter_erase();
    fprintf(stderr, "graphstep: %s", text_string(&text));
    text_free(&text);
    free(copy);
}

int command_fail(const Error *error) {
    command_say(error->message);
    return EXIT_BAD_INPUT;
}

int command_misuse(const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    text_append(&text, "\n  Try --help.");
    command_say(text_string(&text));
    text_free(&text);
    return EXIT_BAD_USAGE;
}

Session *command_open(const Arguments *arguments) {
    Error error;
    Session *session = session_open(&arguments->setup, arguments->progress, &error);
    if (!session)
        command_fail(&error);
    return session;
}

void command_print(Text *text) {
    meter_erase();
    fwrite(text_string(text), 1, text->length, stdout);
    text_free(text);
}

void command_print_json(json_t *json) {
    meter_erase();
    json_dumpf(json, stdout, JSON_INDENT(2) | JSON_ENSURE_ASCII | JSON_REAL_PRECISION(9));
    putchar('\n');
    json_decref(json);
}

json_t *json_text(const char *string) {
    json_t *json = string ? json_string(string) : json_null();
    if (!json) {
        Text text = {0};
        text_append_printable(&text, string);
        json = json_string(text_string(&text));
        text_free(&text);
    }
    return json;
}
