/* Reading a model of any format, and writing a graph in any. */
#pragma once

#include "src/base/progress.h"
#include "src/graph/model.h"

typedef struct ReadOptions {
    const char *signature; /* of a SavedModel; NULL for the serving one */
    const Progress *progress;
} ReadOptions;

/* Fills a new model from model->path, which may be a folder, up to and with assemble_finish. A
 * file of another kind is named for what it is. The error names the file. */
bool formats_read(Model *model, const ReadOptions *options, Error *error);

/* What formats_read chooses from. Each sets model->format, and leaves assemble_finish and the
 * file's name in the error to its caller. */
bool onnx_read(Model *model, const ReadOptions *options, Error *error);
bool tf_read(Model *model, const ReadOptions *options, Error *error); /* .pb, .pbtxt or a folder */
bool ir_read(Model *model, const ReadOptions *options, Error *error);
/* A text graph (.gst). Its errors have file, line and column. */
bool text_graph_read(Model *model, const char *source, Error *error);

typedef struct WriteOptions {
    bool compress_to_fp16;
    bool may_replace_input; /* the user named the output, so it may be one of the model's files */
    const Progress *progress;
} WriteOptions;

/* Writes the current step, all or nothing, in the format of the extension: .xml, .gst or .dot. */
bool formats_write(Model *model, const char *path, const WriteOptions *options, Error *error);

/* The current step as a text graph, with large constants described and not spelled out. */
void text_graph_print(Text *text, const Model *model);
/* One node's line of that, without the line break and without its bodies. */
void text_graph_print_node(Text *text, const Node *node);
