/* Named arrays: what goes into a model, and what comes out. */
#pragma once

#include "src/graph/graph.h"

typedef struct Datum {
    const char *name; /* borrowed */
    Array array;
    const char *path; /* the file that it came from, or NULL */
    Label choice;     /* of an input that nobody gave: how its values were chosen; otherwise "" */
} Datum;

typedef LIST(Datum) Data;

void data_free(Data *data);
/* Of a Parameter or a Result of the main graph. */
const char *end_name(const Node *end);
const Tensor *end_tensor(const Node *end);
/* Both give NULL if there is none, and look at position `likely` first.  "x" also finds the
 * end "x:0". */
const Node *end_find(const NodeList *ends, const char *name, size_t likely);
const Datum *data_find(const Data *data, const char *name, size_t likely);
/* Makes each of `given` go by the name of one of `ends`, and have its type where NumPy lacks that.
 * `role` is "input" or "output", for the error. The caller frees `bound`,
 * which borrows from `given`. */
bool data_bind(const Data *given, const NodeList *ends, const char *role, Data *bound,
               Error *error);
