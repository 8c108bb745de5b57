#include "src/formats/foreign.h"

#include "src/base/text.h"

#define READABLE                                                                                   \
    "ONNX (.onnx), TensorFlow (.pb, .pbtxt or a SavedModel's folder), OpenVINO IR (.xml) and text graphs (.gst)"

enum {
    HEAD_SIZE = 512
};

typedef struct ForeignKind {
    const char *explanation;
    const char *magic; /* at `offset`; may be NULL */
    size_t offset;
    const char *also; /* somewhere in the first bytes; may be NULL */
    const char *extensions[6];
} ForeignKind;

static const char pytorch[] =
    "this is a PyTorch file; export the model with torch.onnx.export, and open the .onnx";
static const char keras[] =
    "this is a Keras or HDF5 file, which holds layers and no graph; write a SavedModel with "
    "keras.models.load_model(FILE).export(\"folder\"), and open that folder";

static const ForeignKind kinds[] = {
    {pytorch, "PK\3\4", 0, "/data", {".pt", ".pth", ".pt2", ".pkl"}},
    {pytorch, "\x80\2\x8a\n"},
    {keras, "\x89HDF\r\n", 0, NULL, {".h5", ".hdf5", ".keras"}},
    {"this is a TensorFlow Lite model; convert it to ONNX with tf2onnx, or open the SavedModel that it was made from",
     "TFL3",
     4,
     NULL,
     {".tflite"}},
    {"this is an ONNX Runtime (.ort) file; open the .onnx that it was made from",
     "ORTM",
     4,
     NULL,
     {".ort"}},
    {"this is a GGUF file, which holds weights and no graph; export the original model to ONNX",
     "GGUF",
     0,
     NULL,
     {".gguf"}},
    {"this is a NumPy array, not a model; `graphstep run` takes arrays with --data",
     "\x93NUMPY",
     0,
     NULL,
     {".npy", ".npz"}},
    {"this is a ZIP archive; unpack it, and open the model inside", "PK\3\4", 0, NULL, {".zip"}},
    {"this is a gzip archive; unpack it, and open the model inside",
     "\x1f\x8b\x08",
     0,
     NULL,
     {".gz", ".tgz", ".tar", ".xz"}},
    {"this is a checkpoint, which holds variables and no finished graph; restore it in the "
     "program that wrote it, and export a SavedModel or ONNX",
     NULL,
     0,
     NULL,
     {".ckpt", ".index", ".meta", "-of-00001", "checkpoint"}},
    {"this is a file of weights; open the .xml, .onnx or .gst that it belongs to",
     NULL,
     0,
     NULL,
     {".bin", ".data", ".onnx_data"}},
    {"this is a PaddlePaddle model; convert it to ONNX with paddle2onnx",
     NULL,
     0,
     NULL,
     {".pdmodel", ".pdiparams"}},
    {"this is a Caffe model; convert it to ONNX first",
     NULL,
     0,
     NULL,
     {".caffemodel", ".prototxt"}},
};

static bool has_at(const MappedFile *file, size_t offset, const char *magic) {
    size_t length = strlen(magic);
    return file->size >= offset + length && memcmp(file->bytes + offset, magic, length) == 0;
}

static bool head_contains(const MappedFile *file, const char *part) {
    return memmem(file->bytes, MIN(file->size, HEAD_SIZE), part, strlen(part)) != NULL;
}

/* The length of a JSON header, in eight bytes, and then that header. */
static bool is_safetensors(const MappedFile *file) {
    return has_at(file, 8, "{\"") && memcmp(file->bytes + 4, "\0\0\0", 4) == 0;
}

static bool is_html(const MappedFile *file) {
    char head[HEAD_SIZE + 1] = {0};
    memcpy(head, file->bytes, MIN(file->size, HEAD_SIZE));
    const char *start = head + strspn(head, " \t\r\n\xef\xbb\xbf");
    return start[0] == '<' && (strcasestr(start, "<!doctype html") || strcasestr(start, "<html"));
}

bool foreign_check_not_pointer(const MappedFile *file, Error *error) {
    return !has_at(file, 0, "version https://git-lfs") ||
           error_set(error, "this is a Git LFS pointer, not the file that it stands for; fetch "
                            "that with `git lfs pull`");
}

bool foreign_check_contents(const MappedFile *file, Error *error) {
    if (!foreign_check_not_pointer(file, error))
        return false;
    if (file->size == 0)
        return error_set(error, "the file is empty");
    if (is_html(file))
        return error_set(error, "this is an HTML page, perhaps from a download that failed; "
                                "download the model again, from its raw link");
    if (is_safetensors(file))
        return error_set(error, "this is a safetensors file, which holds weights and no graph; "
                                "load it in its framework, and export the model to ONNX");
    if (has_at(file, 0, "PK\3\4") && head_contains(file, "metadata.json"))
        return error_set(error, "%s", keras);
    for (const ForeignKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        if (kind->magic && has_at(file, kind->offset, kind->magic) &&
            (!kind->also || head_contains(file, kind->also)))
            return error_set(error, "%s", kind->explanation);
    return true;
}

void foreign_explain_name(const MappedFile *file, Error *error) {
    for (const ForeignKind *kind = kinds; kind < kinds + COUNT_OF(kinds); kind++)
        for (const char *const *extension = kind->extensions; *extension; extension++)
            if (string_ends_with(file->path, *extension)) {
                error_write(error, "%s", kind->explanation);
                return;
            }
    error_write(error, "its name does not tell its format; graphstep reads " READABLE);
}
