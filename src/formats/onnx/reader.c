#include "src/formats/onnx/reader.h"

#include "src/formats/onnx/types.h"

enum {
    FIRST_IR_WITH_OPSETS = 3,
    /* What a model may take in memory once its functions are expanded. */
    EXPANSION_ALLOWANCE = 64 << 20,
    EXPANSION_FACTOR = 100,
};

static void describe_producer(Model *model, const Onnx__Model *source, const Onnx__Opset *opset) {
    Text text = {0};
    if (source->producer_name && source->producer_name[0]) {
        text_append(&text, source->producer_name);
        if (source->producer_version && source->producer_version[0])
            text_format(&text, " %s", source->producer_version);
    }
    if (opset)
        text_format(&text, "%sopset %lld", text.length ? ", " : "", (long long)opset->version);
    if (text.length)
        model->producer = text_finish(&text, &model->arena);
    if (opset && opset->version > ONNX_NEWEST_OPSET)
        model_note(model, "opset %lld is newer than graphstep; its ops are read as in opset %d",
                   (long long)opset->version, ONNX_NEWEST_OPSET);
}

static void index_functions(OnnxReader *reader, const Onnx__Model *source) {
    for (size_t i = 0; i < source->n_functions; i++) {
        const Onnx__Function *function = source->functions[i];
        const char *key = onnx_function_key(&reader->model->arena, function->domain, function->name,
                                            function->overload);
        map_put(&reader->functions, key, function);
    }
}

static bool read_model(OnnxReader *reader, const Onnx__Model *source) {
    static const Onnx__Opset first_opset = {.version = 1};
    Map opsets = {0};
    if (source->ir_version < FIRST_IR_WITH_OPSETS)
        map_put(&opsets, "", &first_opset);
    onnx_index_opsets(&opsets, source->opsets, source->n_opsets);
    describe_producer(reader->model, source, map_get(&opsets, ""));
    index_functions(reader, source);

    GraphReading reading = {.graph = reader->model->graph};
    NameScope scope = {.reader = reader, .reading = &reading, .opsets = &opsets};
    bool succeeded = onnx_read_graph(&scope, source->graph);
    map_free(&opsets);
    return succeeded;
}

bool onnx_read(Model *model, const ReadOptions *options, Error *error) {
    model->format = "ONNX";
    const MappedFile *file = model_map_file(model, model->path, error);
    if (!file)
        return false;
    if (file->size == 0)
        return error_set(error, "the file is empty");
    const Onnx__Model *source = protobuf_unpack(&model->arena, &onnx__model__descriptor,
                                                (Bytes){file->bytes, file->size}, error);
    if (!source)
        return false;
    if (!source->graph)
        return error_set(error, "not an ONNX model: it holds no graph");
    if (source->graph->n_outputs == 0)
        return error_set(error, "the graph has no outputs");

    OnnxReader reader = {
        .model = model,
        .file = file,
        .progress = options ? options->progress : NULL,
        .error = error,
        .arena_limit = EXPANSION_ALLOWANCE + EXPANSION_FACTOR * model->arena.total,
    };
    bool succeeded = read_model(&reader, source);
    map_free(&reader.functions);
    map_free(&reader.placeholders);
    map_free(&reader.external_files);
    return succeeded;
}
