/* Makes one node from one layer of an IR. */
#pragma once

#include "src/formats/ir/document.h"
#include "src/graph/model.h"

typedef struct IrReader {
    Model *model;
    IrDocument document;       /* its arena also serves as scratch memory */
    const MappedFile *weights; /* NULL if the .bin is absent */
    Error *error;
} IrReader;

/* A layer with what it reads and owns, which are nodes already. */
typedef struct LayerSite {
    const IrLayer *layer;
    Graph *graph;
    Tensor **inputs;
    IrPort *first_source; /* the port that input 0 reads, or NULL */
    const Body *bodies;
    int body_count;
} LayerSite;

/* NULL on failure; the error gives the cause only. */
Node *layer_read(IrReader *reader, const LayerSite *site);
