#include "src/base/error.h"

#include <stdio.h>

#include "src/base/text.h"

static void store(Error *error, Text *text) {
    snprintf(error->message, sizeof error->message, "%s", text_string(text));
    text_free(text);
}

void error_write(Error *error, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    store(error, &text);
}

void error_write_context(Error *error, const char *format, ...) {
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    /* A very long name must not push the cause out. */
    text_truncate(&text, sizeof error->message / 4);
    text_format(&text, ": %s", error->message);
    store(error, &text);
}
