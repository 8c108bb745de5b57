/* Which layers are read as graphstep's own ops. graphstep has one version of each op, so a layer of
 * another version is restated in that one, where it means the same. */
#pragma once

#include "src/formats/ir/document.h"
#include "src/graph/model.h"

typedef struct LayerCall {
    const Op *op;
    Tensor **inputs;
    Attribute *attributes; /* strings in IR's spelling, with room for one more */
    int input_count, attribute_count, output_count;
} LayerCall;

/* Turns the call from the layer as it is written into one of a row. False if there is none. */
bool versions_restate(Model *model, const IrLayer *layer, Arena *scratch, LayerCall *call);
