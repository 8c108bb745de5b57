/* What `run` and `verify` share: arrays named on the command line, and their report. */
#pragma once

#include "src/inspect/data.h"
#include "ui/cli/drawing.h"

#define DATA_OPTION                                                                                \
    { "data", "NAME=FILE.npy", "the value of an input (default: seeded random values)" }

/* Reads the file of each NAME=FILE.npy given for the option. Returns an exit status, having printed
 * any failure. Free the data either way. */
int data_files_read(const Arguments *arguments, const char *option, Arena *arena, Data *data);
/* A line for each: name, type and shape, how it was chosen or else its statistics, and its file. */
void data_add_to_page(Page *page, const char *heading, const Data *data);
json_t *data_json(const Data *data);
/* null unless it is finite. */
json_t *json_finite(double number);
