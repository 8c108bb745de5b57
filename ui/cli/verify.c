#include "ui/cli/data_files.h"
#include "ui/cli/verify_report.h"

static int verify_rewrites(const Arguments *arguments, Session *session,
                           const VerifyOptions *options) {
    Verification verification;
    Error error;
    bool succeeded = verify_session(session, options, arguments->progress, &verification, &error);
    if (succeeded)
        report_verification(session, &verification, arguments->json);
    int status = !succeeded                          ? command_fail(&error)
                 : verification_holds(&verification) ? EXIT_DONE
                                                     : EXIT_BAD_INPUT;
    verification_free(&verification);
    return status;
}

static int verify_against(const Arguments *arguments, Session *first,
                          const VerifyOptions *options) {
    Arguments other = *arguments;
    other.setup.path = arguments->operands[1];
    Session *second = command_open(&other);
    if (!second)
        return EXIT_BAD_INPUT;
    Contrast contrast;
    Error error;
    bool succeeded =
        contrast_sessions(first, second, options, arguments->progress, &contrast, &error);
    if (succeeded)
        report_contrast(&contrast, arguments->json);
    int status = !succeeded                         ? command_fail(&error)
                 : outputs_agree(&contrast.outputs) ? EXIT_DONE
                                                    : EXIT_BAD_INPUT;
    contrast_free(&contrast);
    session_free(second);
    return status;
}

static int read_options(const Arguments *arguments, VerifyOptions *options) {
    const char *tolerance = arguments_option(arguments, "tolerance");
    options->skips_probes = arguments_option(arguments, "no-probes");
    if (arguments->operand_count > 1 && arguments_option(arguments, "expect"))
        return command_misuse(
            "--expect is for one model; with two, the first gives the expected values");
    if (!tolerance)
        return EXIT_DONE;
    char *end;
    options->tolerance = strtod(tolerance, &end);
    if (*end || !(options->tolerance > 0 && options->tolerance < 1))
        return command_misuse("--tolerance takes a number between 0 and 1, not '%s'", tolerance);
    return EXIT_DONE;
}

static int run(const Arguments *arguments) {
    Arena arena = {0};
    Data inputs = {0}, expected = {0};
    VerifyOptions options = {&inputs, &expected};
    int status = read_options(arguments, &options);
    if (status == EXIT_DONE)
        status = data_files_read(arguments, "data", &arena, &inputs);
    if (status == EXIT_DONE)
        status = data_files_read(arguments, "expect", &arena, &expected);
    if (status == EXIT_DONE) {
        Session *session = command_open(arguments);
        status = !session                       ? EXIT_BAD_INPUT
                 : arguments->operand_count > 1 ? verify_against(arguments, session, &options)
                                                : verify_rewrites(arguments, session, &options);
        session_free(session);
    }
    data_free(&inputs);
    data_free(&expected);
    arena_free(&arena);
    return status;
}

const Command verify_command = {
    .name = "verify",
    .operands = "MODEL [OTHER]",
    .summary = "check every rewrite numerically, or one model against another",
    .description =
        "Checks each rewrite on its own, on the model's values and on probes such as "
        "zeros and tiny values, and names the first that changes a result. With a second "
        "model, runs both on the same inputs and names the first tensor that both have "
        "and that leads to a difference. Exits with 1 if there is a difference.",
    .least_operands = 1,
    .most_operands = 2,
    .loads_model = true,
    .reports = true,
    .options = OPTIONS(
        DATA_OPTION, {"expect", "NAME=FILE.npy", "an output as the source framework computed it"},
        {"tolerance", "X",
         "the error allowed in outputs, as a fraction of their largest value (default: 1e-4)"},
        {"no-probes", NULL, "check on the model's own values only, which is faster"}),
    .run = run,
};
