/* Finds tensors that are stored in other files, and never reads outside the model's folder. */
#include <errno.h>
#include <limits.h>

#include "src/formats/onnx/reader.h"

static const char *find_entry(const Onnx__Tensor *source, const char *key) {
    for (size_t i = 0; i < source->n_external_data; i++)
        if (string_equal(source->external_data[i]->key, key))
            return source->external_data[i]->value;
    return NULL;
}

/* Leaves `number` as it is if there is no such entry. */
static bool read_number(const Onnx__Tensor *source, const char *key, size_t *number, Error *error) {
    const char *text = find_entry(source, key);
    if (!text)
        return true;
    if (!text[0] || text[strspn(text, "0123456789")])
        return error_set(error, "its %s \"%s\" is not a number", key, text);
    *number = strtoull(text, NULL, 10);
    return true;
}

static bool climbs_out(const char *location) {
    return location[0] == '/' || string_starts_with(location, "../") || strstr(location, "/../");
}

static bool is_inside(const char *real_path, const char *folder) {
    char real_folder[PATH_MAX];
    if (!realpath(folder, real_folder))
        return false;
    size_t length = strlen(real_folder);
    return string_starts_with(real_path, real_folder) && (length == 1 || real_path[length] == '/');
}

/* A model that is itself a link, as in a download cache, also has the folder that it leads to. */
static bool belongs_to_model(Model *model, const char *real_path) {
    char real_model[PATH_MAX];
    return is_inside(real_path, path_folder(&model->arena, model->path)) ||
           (realpath(model->path, real_model) &&
            is_inside(real_path, path_folder(&model->arena, real_model)));
}

static bool map_location(Model *model, const char *location, const MappedFile **file,
                         Error *error) {
    if (climbs_out(location))
        return error_set(error, "its path leaves the model's folder");
    const char *path =
        arena_format(&model->arena, "%s/%s", path_folder(&model->arena, model->path), location);
    char real_path[PATH_MAX];
    if (!realpath(path, real_path))
        return error_set(error, "%s; it belongs beside the model", strerror(errno));
    if (!belongs_to_model(model, real_path))
        return error_set(error, "a symbolic link leads out of the model's folder");
    *file = model_map_file(model, path, error);
    return *file != NULL;
}

static bool find_bytes(OnnxReader *reader, const Onnx__Tensor *source, const char *location,
                       size_t size, const MappedFile **file, Bytes *bytes) {
    Error *error = reader->error;
    *file = map_get(&reader->external_files, location);
    if (!*file && !map_location(reader->model, location, file, error))
        return false;
    map_put(&reader->external_files, location, *file);
    size_t offset = 0, length = 0;
    if (!read_number(source, "offset", &offset, error) ||
        !read_number(source, "length", &length, error))
        return false;
    if (length != 0 && length != size)
        return error_set(error, "the length is %zu bytes, but type and shape need %zu", length,
                         size);
    if (offset > (*file)->size || size > (*file)->size - offset)
        return error_set(error, "too short: it has %zu bytes, and %zu are needed at offset %zu",
                         (*file)->size, size, offset);
    *bytes = (Bytes){(*file)->bytes + offset, size};
    return true;
}

bool onnx_find_external(OnnxReader *reader, const Onnx__Tensor *source, size_t size,
                        const MappedFile **file, Bytes *bytes) {
    const char *location = find_entry(source, "location");
    if (!location || !location[0])
        return error_set(reader->error, "its external data has no location");
    return find_bytes(reader, source, location, size, file, bytes) ||
           error_add_context(reader->error, "external data %s", location);
}
