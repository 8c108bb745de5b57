#include "ui/cli/drawing.h"
#include "ui/draw/label.h"
#include "ui/tui/terminal.h"

static void print_summary(const App *app) {
    static const char *const commands[][2] = {
        {"info", "inputs, outputs and op counts"}, {"show", "the graph"},
        {"trace", "what each pass did"},           {"why", "the fusions that did not fire"},
        {"verify", "check every rewrite"},         {"convert", "write OpenVINO IR"},
    };
    const Model *model = app->model;
    Page page = drawing_start_page();
    line_format(page_line(&page), ROLE_PLAIN, "%s: %s, %s; %s after %s.", model->path,
                model->format, label_plural(app->source_size, "node").text,
                label_count(app->result_size).text,
                label_plural(history_last_step(model), "rewrite").text);
    page_heading(&page, "The UI needs a terminal. These commands do not:");
    for (size_t i = 0; i < COUNT_OF(commands); i++)
        line_format(page_line(&page), ROLE_PLAIN, "  graphstep %-7s MODEL   %s", commands[i][0],
                    commands[i][1]);
    drawing_print_page(&page);
}

static int run(const Arguments *arguments) {
    Session *session = command_open(arguments);
    if (!session)
        return EXIT_BAD_INPUT;
    App *app = app_create(session);
    Error error;
    bool succeeded = true;
    if (terminal_is_present())
        succeeded = terminal_run(app, &error);
    else
        print_summary(app);
    app_free(app);
    return succeeded ? EXIT_DONE : command_fail(&error);
}

const Command ui_command = {
    .name = "ui",
    .operands = "MODEL",
    .summary = "step through the passes in the terminal",
    .description =
        "Opens the model, a SavedModel's folder or a folder of OpenVINO's per-pass dumps. "
        "Press ? there for the keys.",
    .least_operands = 1,
    .most_operands = 1,
    .loads_model = true,
    .run = run,
};
