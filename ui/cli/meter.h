/* The progress of a batch command: one line on stderr, once the work has proved slow. */
#pragma once

#include "src/base/progress.h"

typedef struct Meter {
    Progress progress;
    double next_drawing; /* in seconds */
} Meter;

/* NULL unless stderr is a terminal. */
const Progress *meter_start(Meter *meter);
/* Wipes the line, so that other output can follow. */
void meter_erase(void);
