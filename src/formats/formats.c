#include "src/formats/formats.h"

#include "src/formats/foreign.h"
#include "src/formats/writers.h"
#include "src/graph/assemble.h"

typedef bool (*Reader)(Model *model, const ReadOptions *options, Error *error);

static bool read_text_file(Model *model, const ReadOptions *options, Error *error) {
    (void)options;
    const char *source = file_read_text(&model->arena, model->path, error);
    return source && text_graph_read(model, source, error);
}

static const struct {
    const char *extension;
    Reader read;
} readers[] = {
    {".onnx", onnx_read}, {".pb", tf_read},         {".pbtxt", tf_read},
    {".xml", ir_read},    {".gst", read_text_file},
};

static Reader choose_reader(Model *model, Error *error) {
    if (path_is_folder(model->path))
        return tf_read;
    const MappedFile *file = model_map_file(model, model->path, error);
    if (!file || !foreign_check_contents(file, error))
        return NULL;
    for (size_t i = 0; i < COUNT_OF(readers); i++)
        if (string_ends_with(model->path, readers[i].extension))
            return readers[i].read;
    foreign_explain_name(file, error);
    return NULL;
}

/* Causes from mapping and from the text form name the file already. */
static bool name_the_file(const Model *model, Error *error) {
    size_t length = strlen(model->path);
    if (strncmp(error->message, model->path, length) == 0 && error->message[length] == ':')
        return false;
    return error_add_context(error, "%s", model->path);
}

bool formats_read(Model *model, const ReadOptions *options, Error *error) {
    Reader read = choose_reader(model, error);
    return (read && read(model, options ? options : &(ReadOptions){0}, error) &&
            assemble_finish(model, error)) ||
           name_the_file(model, error);
}

typedef struct Writer {
    const char *extension;
    const char *weights_extension;
    bool (*write)(Export *job, Error *error);
} Writer;

static const Writer writers[] = {
    {".xml", ".bin", ir_write},
    {".gst", ".gst.bin", text_graph_write},
    {".dot", NULL, dot_write},
};

static bool is_file_of_model(const Model *model, const char *path) {
    for (size_t i = 0; i < model->files.count; i++)
        if (file_is_at(model->files.items[i], path))
            return true;
    return false;
}

/* Naming a model's own file as the output allows its weights to go with it. Nothing else does. */
static bool check_spares_model(const Export *job, const char *path, const char *weights_path,
                               Error *error) {
    bool in_place = is_file_of_model(job->model, path);
    if (in_place && !job->options->may_replace_input)
        return error_set(error, "%s: this is the model's own file; name the output with -o", path);
    if (!in_place && weights_path && is_file_of_model(job->model, weights_path))
        return error_set(error, "%s: this holds the model's weights; choose another output name",
                         weights_path);
    return true;
}

/* Weights are copied from the model's files now, so they must still be what was opened. A file
 * that was replaced under its name lives on unchanged behind its descriptor. */
static bool check_sources_unchanged(const Model *model, Error *error) {
    for (size_t i = 0; i < model->files.count; i++) {
        const MappedFile *file = model->files.items[i];
        if (file_is_at(file, file->path) && file_has_changed(file))
            return error_set(error, "%s: the file has changed since it was opened", file->path);
    }
    return true;
}

static bool write_with(const Writer *writer, Export *job, const char *path, Error *error) {
    Arena arena = {0};
    const char *weights_path = writer->weights_extension
                                   ? path_with_extension(&arena, path, writer->weights_extension)
                                   : NULL;
    bool written =
        check_spares_model(job, path, weights_path, error) &&
        check_sources_unchanged(job->model, error) && output_open(&job->file, path, error) &&
        (!weights_path || output_open(&job->weights, weights_path, error)) &&
        writer->write(job, error) && check_sources_unchanged(job->model, error) &&
        output_commit(&job->file, weights_path && !job->weights_unused ? &job->weights : NULL,
                      error);
    output_close(&job->file);
    output_close(&job->weights);
    arena_free(&arena);
    return written;
}

bool formats_write(Model *model, const char *path, const WriteOptions *options, Error *error) {
    Export job = {.model = model, .options = options ? options : &(WriteOptions){0}};
    for (size_t i = 0; i < COUNT_OF(writers); i++)
        if (string_ends_with(path, writers[i].extension))
            return write_with(&writers[i], &job, path, error);
    return error_set(error,
                     "%s: the output's name must end in .xml (OpenVINO IR), .gst (text graph) or "
                     ".dot (Graphviz)",
                     path);
}
