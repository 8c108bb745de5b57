/* The outputs of TensorFlow's ops. A GraphDef does not say how many a node has, and a function
 * refers to them by name, so a reader has to know. */
#pragma once

#include "src/base/map.h"
#include "src/formats/tf/values.h"

typedef struct PortRow PortRow;

/* Fills `rows`, from op name to PortRow. An op that has none has outputs as far as they are read,
 * and NULL stands for its row below. */
void tf_ports_index(Arena *arena, Map *rows);
/* Unchecked: it may be negative or huge. */
int64_t tf_ports_count(const PortRow *row, const Tf__NodeDef *node);
ElementType tf_ports_type(const PortRow *row, const Tf__NodeDef *node, int port);
/* The port at which the output of that name starts, or -1. */
int tf_ports_find(const PortRow *row, const char *name, size_t length);
