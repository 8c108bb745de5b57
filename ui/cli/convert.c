#include "src/formats/formats.h"
#include "src/inspect/unsupported.h"
#include "ui/cli/command.h"

static int run(const Arguments *arguments) {
    Session *session = command_open(arguments);
    if (!session)
        return EXIT_BAD_INPUT;
    Model *model = session->model;
    const char *named = arguments_option(arguments, "output_model");
    const char *path = named ? named : arena_format(&session->arena, "%s.xml", model->name);
    if (named && path_is_folder(named))
        path = arena_format(&session->arena, "%s/%s.xml", named, model->name);
    WriteOptions options = {.compress_to_fp16 = arguments_option(arguments, "compress_to_fp16"),
                            .may_replace_input = path == named,
                            .progress = arguments->progress};
    Error error;
    bool is_ir = string_ends_with(path, ".xml");
    bool succeeded = (!is_ir || unsupported_require_none(model, FOR_EXPORT, &error)) &&
                     formats_write(model, path, &options, &error);
    for (size_t i = 0; i < model->notes.count && succeeded; i++)
        command_say(model->notes.items[i]);
    if (succeeded)
        command_say(arena_format(&session->arena, "wrote %s", path));
    session_free(session);
    return succeeded ? EXIT_DONE : command_fail(&error);
}

const Command convert_command = {
    .name = "convert",
    .operands = "MODEL",
    .summary = "write OpenVINO IR, a text graph or DOT",
    .description = "Runs the passes and writes the result. The output's extension selects the "
                   "format: .xml for OpenVINO IR version 11, with its weights in a .bin beside it; "
                   ".gst for a text graph; .dot for Graphviz.",
    .least_operands = 1,
    .most_operands = 1,
    .loads_model = true,
    .options = OPTIONS(
        {"output_model", "FILE", "where to write (default: the model's name with .xml, here)", 'o'},
        {"compress_to_fp16", NULL, "store f32 weights as f16, where they fit"}),
    .run = run,
};
