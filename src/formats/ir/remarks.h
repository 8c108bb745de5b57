/* What an IR file says of a layer besides its meaning, and the reader hands on to the writer as
 * the remarks of its node. */
#pragma once

#include "src/graph/graph.h"

/* A list: the further names of a model input or output. */
#define REMARK_NAMES "names"
/* An unknown layer's version, where that is not "opset" and a number. */
#define REMARK_VERSION "version"
/* A Parameter's element type, where graphstep lacks it. */
#define REMARK_TYPE "element_type"
/* Followed by the name of an entry of rt_info; a list of its other XML attributes, each name
 * followed by its value. The second is for the rt_info of the layer's first output port. */
#define REMARK_LAYER_INFO "rt_info."
#define REMARK_PORT_INFO "port_info."

static inline const Value *node_remark(const Node *node, const char *name) {
    for (int i = 0; i < node->remark_count; i++)
        if (string_equal(node->remarks[i].name, name))
            return &node->remarks[i].value;
    return NULL;
}

static inline Strings node_remark_list(const Node *node, const char *name) {
    const Value *value = node_remark(node, name);
    return value && value->kind == VALUE_STRINGS ? value->strings : (Strings){0};
}
