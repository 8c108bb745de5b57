/* Holds the lines of one graph back, and defines each after those that it reads, so that a literal
 * finds the type of its fellow operands wherever they stand in the file. */
#pragma once

#include "src/formats/text/nodes.h"

typedef struct PendingLine PendingLine;

/* All zeros is an empty one. */
typedef struct Schedule {
    LIST(PendingLine) lines;
} Schedule;

/* Takes over the definition's lists. */
void schedule_add(Schedule *schedule, Definition definition);
/* Defines the lines, and leaves the schedule empty. */
bool schedule_run(Schedule *schedule, TextScope *scope);
void schedule_free(Schedule *schedule);
