/* A tensor bundle: the variables of a SavedModel, as a sorted table (PREFIX.index) of places in
 * its shards (PREFIX.data-00000-of-00001). */
#pragma once

#include "src/graph/model.h"

typedef struct Bundle {
    Model *model; /* owns the mapped files and the constants */
    const char *prefix;
    Map entries; /* key to the Bytes of its BundleEntry */
    int shard_count;
} Bundle;

/* Close it afterwards, also on failure. */
bool bundle_open(Bundle *bundle, Model *model, const char *prefix, Error *error);
void bundle_close(Bundle *bundle);
/* Gives a view into the shard; or NULL, without failing, if the bundle has no whole tensor of
 * numbers under that key. */
bool bundle_read(Bundle *bundle, const char *key, const Constant **constant, Error *error);
