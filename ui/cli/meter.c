#include "ui/cli/meter.h"

#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "src/base/text.h"

static double seconds_now(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}

static bool draw(void *context, const char *activity, size_t done, size_t total) {
    Meter *meter = context;
    if (seconds_now() < meter->next_drawing)
        return true;
    meter->next_drawing = seconds_now() + 0.1;
    Text text = {0};
    text_append_printable(&text, activity);
    fprintf(stderr, "%.60s %3zu%%\x1b[K\r", text_string(&text), 100 * done / MAX(total, 1));
    text_free(&text);
    return true;
}

const Progress *meter_start(Meter *meter) {
    *meter = (Meter){{draw, meter}, seconds_now() + 0.5};
    return isatty(STDERR_FILENO) ? &meter->progress : NULL;
}

void meter_erase(void) {
    if (isatty(STDERR_FILENO))
        fputs("\x1b[K", stderr);
}
