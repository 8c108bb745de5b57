/* A file of weights: the .bin of an IR, and the side file of a text graph. Constants are given
 * their places first, which reads no large one, and are then written on all cores. */
#pragma once

#include "src/base/map.h"
#include "src/base/output.h"
#include "src/base/progress.h"
#include "src/graph/constant.h"

typedef struct WeightPiece WeightPiece;

/* All zeros is an empty file. */
typedef struct Weights {
    LIST(WeightPiece) pieces;
    Text gathered; /* the bytes of the small constants */
    Map offsets_by_bytes, offsets_by_source;
    Arena arena;
    size_t size;
} Weights;

/* Finds the constant a place, with its elements as `type`. Equal small constants share one, and so
 * do large ones that have the same source. The error gives the cause only. */
bool weights_place(Weights *weights, const Constant *constant, ElementType type, size_t *offset,
                   Error *error);

/* Work for one core while the others write weights. `run` may be NULL. */
typedef struct SideJob {
    bool (*run)(void *context, Error *error);
    void *context;
} SideJob;

bool weights_write(const Weights *weights, Output *output, SideJob side_job,
                   const Progress *progress, Error *error);
void weights_free(Weights *weights);
