/* The files that OpenVINO writes after each pass under OV_ENABLE_SERIALIZE_TRACING=true, which are
 * called Model<N>_<order>_<pass>.xml. N changes whenever the network is copied, and bodies are
 * dumped on their own in between. */
#pragma once

#include "src/graph/model.h"

typedef struct Dump {
    const char *path;
    const char *pass;
    unsigned model, order;
    size_t size;
} Dump;

typedef LIST(Dump) DumpList;

/* In the order in which they were written; empty if the folder cannot be read. */
DumpList dump_list_find(Arena *arena, const char *folder);
/* Keeps those of the main network, which is that of the largest dump. */
void dump_list_keep_main(DumpList *dumps, OpFamilies families);
/* NULL on failure. */
Model *dump_read(const Dump *dump, OpFamilies families, Error *error);
