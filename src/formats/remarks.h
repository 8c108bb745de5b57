/* What an IR file says besides its meaning. The reader hands it on to the writers as the remarks of
 * a node or of the model. A text graph may state any remarks, so check each value's kind. */
#pragma once

#include "src/graph/model.h"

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

/* Of the model: the name of the net. */
#define REMARK_NET_NAME "name"
/* Of the model, once for each element in its rt_info: a list of its depth, its tag, and its XML
 * attributes as above. */
#define REMARK_NET_INFO "rt_info"

static inline const Value *remarks_find(const Attribute *remarks, int count, const char *name,
                                        ValueKind kind) {
    for (int i = 0; i < count; i++)
        if (remarks[i].value.kind == kind && string_equal(remarks[i].name, name))
            return &remarks[i].value;
    return NULL;
}

static inline const char *remarks_string(const Attribute *remarks, int count, const char *name,
                                         const char *fallback) {
    const Value *value = remarks_find(remarks, count, name, VALUE_STRING);
    return value ? value->string : fallback;
}

static inline Strings node_remark_list(const Node *node, const char *name) {
    const Value *value = remarks_find(node->remarks, node->remark_count, name, VALUE_STRINGS);
    return value ? value->strings : (Strings){0};
}

/* A Convert that widens a stored constant as the model loads. */
static inline bool node_is_decompression(const Node *node) {
    return node_is(node, "Convert") &&
           node_remark_list(node, REMARK_LAYER_INFO "decompression").count > 0;
}
