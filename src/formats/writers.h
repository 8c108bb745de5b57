/* What formats_write chooses from. Each fills outputs that its caller opens and commits. */
#pragma once

#include "src/base/output.h"
#include "src/formats/formats.h"

typedef struct Export {
    Model *model;
    const WriteOptions *options;
    Output file;
    Output weights;      /* for a format that has a second file */
    bool weights_unused; /* set by a writer that did not need it after all */
} Export;

bool ir_write(Export *job, Error *error);
bool text_graph_write(Export *job, Error *error);
bool dot_write(Export *job, Error *error);
