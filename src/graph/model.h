/* One opened model: its graph, its history, and the memory and files that they point into. */
#pragma once

#include "src/base/map.h"
#include "src/graph/graph.h"
#include "src/graph/history.h"

struct Model {
    Arena arena;
    const char *path;
    const char *name;
    const char *format;       /* "ONNX", "TensorFlow", "OpenVINO IR", "text graph" */
    const char *producer;     /* the program that wrote the file, and its opset; or NULL */
    const Attribute *remarks; /* as a node's: what the file says of the whole, for writers only */
    int remark_count;
    Graph *graph;
    Symbols *symbols;
    History history;
    uint32_t node_count, tensor_count; /* ever made: the sizes of arrays indexed by id */
    LIST(Graph *) graphs;
    LIST(MappedFile *) files;
    LIST(const char *) notes; /* what the user should know of the conversion */

    OpFamilies families;
    Map ops; /* name to OpEntry */
    Map ops_by_address;
    LIST(struct OpEntry *) op_entries;
    const Op *const_op;
    Map files_by_path;
    Error edit_error;
    Map expressions; /* the parsed form of the strings given to BUILD */
};

NEVER_NULL Model *model_create(const char *path, OpFamilies families);
void model_free(Model *model);
/* Maps a file for the model's lifetime, once however often it is asked for. */
const MappedFile *model_map_file(Model *model, const char *path, Error *error);
void model_note(Model *model, const char *format, ...) PRINTF_LIKE(2);

/* The op's row, or NULL. An opaque op is found once the model has used it. */
const Op *model_find_op(Model *model, const char *name);
/* The opaque op prefix + name, such as "onnx." and "Conv". */
NEVER_NULL const Op *model_opaque_op(Model *model, const char *prefix, const char *name);

/* Appends the present nodes of these ops ("Add Multiply"), in bodies too, in topological order
 * within each graph. It looks at no other node. */
void model_list_nodes(Model *model, const char *ops, NodeList *list);
/* The same for the ops that `wanted` accepts. */
void model_list_nodes_if(Model *model, bool (*wanted)(const Op *op, const void *context),
                         const void *context, NodeList *list);
/* Whether there is any such node. */
bool model_has_op(const Model *model, bool (*wanted)(const Op *op, const void *context),
                  const void *context);
/* Whether it has had an opaque op of this prefix, at any step. */
bool model_has_had_ops(const Model *model, const char *prefix);
/* A present node by its name, or by a tensor's. Otherwise NULL, and the error offers the nearest.
 */
Node *model_find_node(const Model *model, const char *name, Error *error);
