#include "src/inspect/run.h"

#include <ctype.h>
#include <errno.h>

#include "src/formats/listing.h"
#include "src/formats/npy.h"
#include "ui/cli/data_files.h"

enum {
    MAX_STEM = 200
};

/* A model's names may hold anything, such as "../". */
static const char *file_stem(Arena *arena, const char *name) {
    char *stem = arena_substring(arena, name, strnlen(name, MAX_STEM));
    for (char *at = stem; *at; at++)
        if (!isalnum((unsigned char)*at) && (at == stem || !strchr(".-", *at)))
            *at = '_';
    return *stem ? stem : "_";
}

static bool is_given(const Data *given, const char *path) {
    struct stat target, source;
    bool exists = stat(path, &target) == 0;
    for (size_t i = 0; i < given->count && exists; i++)
        if (stat(given->items[i].path, &source) == 0 && source.st_dev == target.st_dev &&
            source.st_ino == target.st_ino)
            return true;
    return false;
}

/* Names a file for each array that has none, so that no file is written before all are known. */
static bool name_files(Data *data, const char *folder, const Data *given, NameSet *names,
                       Arena *arena, Error *error) {
    for (size_t i = 0; i < data->count; i++) {
        Datum *datum = &data->items[i];
        if (datum->path)
            continue;
        datum->path = arena_format(arena, "%s/%s.npy", folder,
                                   names_claim_like(names, file_stem(arena, datum->name)));
        if (is_given(given, datum->path))
            return error_set(error,
                             "%s: it would replace a file given with --data; choose another folder",
                             datum->path);
    }
    return true;
}

static bool write_files(const Data *data, bool chosen_only, Error *error) {
    for (size_t i = 0; i < data->count; i++)
        if ((!chosen_only || *data->items[i].choice.text) &&
            !npy_write(data->items[i].path, &data->items[i].array, error))
            return false;
    return true;
}

static bool save(Run *run, const char *folder, const Data *given, Arena *arena, Error *error) {
    if (!path_is_folder(folder) && mkdir(folder, 0777) != 0)
        return error_set(error, "%s: cannot make the folder: %s", folder, strerror(errno));
    NameSet names = {0};
    bool succeeded = name_files(&run->outputs, folder, given, &names, arena, error) &&
                     name_files(&run->inputs, folder, given, &names, arena, error) &&
                     write_files(&run->outputs, false, error) &&
                     write_files(&run->inputs, true, error);
    names_free(&names);
    return succeeded;
}

static void report(const Run *run, bool json) {
    if (json) {
        command_print_json(json_pack("{so so}", "inputs", data_json(&run->inputs), "outputs",
                                     data_json(&run->outputs)));
        return;
    }
    Page page = drawing_start_page();
    data_add_to_page(&page, "Inputs", &run->inputs);
    data_add_to_page(&page, "Outputs", &run->outputs);
    drawing_print_page(&page);
}

static int run_on(const Arguments *arguments, const Data *given) {
    Session *session = command_open(arguments);
    if (!session)
        return EXIT_BAD_INPUT;
    const char *folder = arguments_option(arguments, "output_dir");
    Run run;
    Error error;
    bool succeeded =
        run_model(session->model, given, &(Evaluator){arguments->progress}, &run, &error) &&
        (!folder || save(&run, folder, given, &session->arena, &error));
    if (succeeded)
        report(&run, arguments->json);
    run_free(&run);
    session_free(session);
    return succeeded ? EXIT_DONE : command_fail(&error);
}

static int run(const Arguments *arguments) {
    Arena arena = {0};
    Data given = {0};
    int status = data_files_read(arguments, "data", &arena, &given);
    if (status == EXIT_DONE)
        status = run_on(arguments, &given);
    data_free(&given);
    arena_free(&arena);
    return status;
}

const Command run_command = {
    .name = "run",
    .operands = "MODEL",
    .summary = "evaluate the model",
    .description =
        "Runs the passes, evaluates the result, and prints each output's range. An input "
        "without --data gets seeded random values that suit its use.",
    .least_operands = 1,
    .most_operands = 1,
    .loads_model = true,
    .reports = true,
    .options =
        OPTIONS(DATA_OPTION, {"output_dir", "DIR",
                              "write the outputs, and the chosen inputs, there as .npy", 'o'}),
    .run = run,
};
