/* Reads a GraphDef or a SavedModel, binary or as text. */
#include "src/formats/formats.h"
#include "src/formats/tf/ends.h"
#include "src/formats/tf/nodes.h"
#include "src/formats/tf/signature.h"
#include "src/formats/tf/text_proto.h"
#include "src/formats/tf/variables.h"

enum {
    SCHEMA_VERSION_TAG = 0x08 /* starts a SavedModel; a GraphDef's field 1 is no number */
};

static bool is_text(const MappedFile *file) {
    return string_ends_with(file->path, "txt");
}

static const void *read_message(Model *model, const MappedFile *file,
                                const ProtobufCMessageDescriptor *descriptor, Error *error) {
    if (!is_text(file))
        return protobuf_unpack(&model->arena, descriptor, (Bytes){file->bytes, file->size}, error);
    Arena scratch = {0};
    const char *source = file_read_text(&scratch, file->path, error);
    const void *message =
        source ? text_proto_parse(&model->arena, descriptor, source, error) : NULL;
    arena_free(&scratch);
    return message;
}

static bool read_graph(Model *model, const Tf__GraphDef *graph, const MappedFile *file,
                       const ReadOptions *options, Error *error) {
    return tf_read_nodes(model, graph, is_text(file) ? NULL : file, file->size, options->progress,
                         error);
}

static bool read_graph_def(Model *model, const MappedFile *file, const ReadOptions *options,
                           Error *error) {
    if (options->signature)
        return error_set(error, "a GraphDef has no signatures; choose outputs with --output");
    const Tf__GraphDef *graph = read_message(model, file, &tf__graph_def__descriptor, error);
    if (!graph || !read_graph(model, graph, file, options, error))
        return false;
    if (graph->versions && graph->versions->producer > 0)
        model->producer =
            arena_format(&model->arena, "GraphDef version %d", graph->versions->producer);
    tf_find_ends(model);
    return true;
}

/* The one tagged for serving and nothing else (no GPU, no TPU), or else the first for serving. */
static const Tf__MetaGraph *choose_meta_graph(const Tf__SavedModel *saved) {
    const Tf__MetaGraph *best = saved->meta_graphs[0];
    size_t fewest_tags = SIZE_MAX;
    for (size_t i = 0; i < saved->n_meta_graphs; i++) {
        const Tf__MetaInfo *info = saved->meta_graphs[i]->meta_info_def;
        for (size_t k = 0; info && k < info->n_tags; k++) {
            if (string_equal(info->tags[k], "serve") && info->n_tags < fewest_tags) {
                best = saved->meta_graphs[i];
                fewest_tags = info->n_tags;
            }
        }
    }
    return best;
}

static bool read_saved_model(Model *model, const MappedFile *file, const ReadOptions *options,
                             Error *error) {
    const Tf__SavedModel *saved = read_message(model, file, &tf__saved_model__descriptor, error);
    if (!saved)
        return false;
    if (saved->n_meta_graphs == 0)
        return error_set(error, "it is neither a GraphDef nor a SavedModel with a graph");
    const Tf__MetaGraph *meta = choose_meta_graph(saved);
    const char *version = meta->meta_info_def ? meta->meta_info_def->tensorflow_version : NULL;
    if (version)
        model->producer = arena_format(&model->arena, "SavedModel of TensorFlow %s", version);
    return read_graph(model, meta->graph_def, file, options, error) &&
           tf_apply_signature(model, meta, options->signature, error) &&
           tf_restore_variables(model, path_folder(&model->arena, file->path), error);
}

static const char *find_graph_file(Model *model) {
    if (!path_is_folder(model->path))
        return model->path;
    const char *binary = arena_format(&model->arena, "%s/saved_model.pb", model->path);
    const char *text = arena_format(&model->arena, "%stxt", binary);
    return !path_exists(binary) && path_exists(text) ? text : binary;
}

bool tf_read(Model *model, const ReadOptions *options, Error *error) {
    model->format = "TensorFlow";
    const char *path = find_graph_file(model);
    const MappedFile *file = model_map_file(model, path, error);
    if (!file)
        return false;
    bool is_saved_model = is_text(file) ? string_equal(path_file_name(path), "saved_model.pbtxt")
                                        : file->size > 0 && file->bytes[0] == SCHEMA_VERSION_TAG;
    return (is_saved_model ? read_saved_model : read_graph_def)(model, file, options, error);
}
