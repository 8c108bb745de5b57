/* Verifying from the UI, and the marks that it leaves on passes, rewrites and ports. */
#include "src/inspect/verify.h"
#include "ui/draw/label.h"
#include "ui/tui/actions.h"
#include "ui/tui/reload.h"

void verdicts_forget(App *app) {
    if (app->verification)
        verification_free(app->verification);
    free(app->verification);
    app->verification = NULL;
}

static void show_failure(App *app, size_t step) {
    const Verdict *verdict = &app->verification->verdicts[step];
    app_visit(app, steps_place_of_rewrite(app, step, NULL));
    app_say(app, ROLE_FAULT, "This rewrite changes the result, on %s: %s.", verdict->values,
            verdict->reason);
    size_t failures = app->verification->counts[JUDGED_DIFFERENT];
    if (failures > 1)
        text_format(&app->message, " It is one of %zu; v shows the next.", failures);
}

/* The one after the current step, or else the first. */
static size_t find_next_failure(const App *app) {
    const Verification *verification = app->verification;
    for (size_t step = app->place.step + 1; step <= verification->last_step; step++)
        if (verification->verdicts[step].judgement == JUDGED_DIFFERENT)
            return step;
    return verification->first_failure;
}

static void report_outputs(App *app) {
    const Verification *verification = app->verification;
    for (size_t i = 0; i < verification->outputs.count; i++) {
        const OutputVerdict *output = &verification->outputs.items[i];
        if (output->verdict.judgement == JUDGED_DIFFERENT) {
            app_say(app, ROLE_FAULT, "No single rewrite fails, but output %s differs: %s.",
                    output->name, output->verdict.reason);
            return;
        }
    }
    size_t same = verification->counts[JUDGED_SAME], lowering = verification->first_step;
    size_t unchecked = verification->last_step - lowering - same;
    app_say(app, ROLE_ADDED, "✓ %s checked; none changes a value.",
            label_plural(same, "rewrite").text);
    if (lowering > 0)
        text_format(&app->message, " Not checked: the %zu of lowering", lowering);
    if (unchecked > 0)
        text_format(&app->message, lowering ? ", and %zu more" : " Not checked: %zu", unchecked);
    text_append(&app->message, lowering || unchecked ? "." : "");
}

void verdicts_run(App *app, int direction) {
    (void)direction;
    bool is_first_run = !app->verification;
    if (is_first_run) {
        Error error;
        app->verification = memory_allocate(1, sizeof *app->verification);
        if (!reload_require_current(app, &error) ||
            !verify_session(app->session, &(VerifyOptions){.wants_statistics = true},
                            app_start_progress(app), app->verification, &error)) {
            verdicts_forget(app);
            app_fail(app, &error);
            return;
        }
    }
    if (app->verification->first_failure)
        show_failure(app, is_first_run ? app->verification->first_failure : find_next_failure(app));
    else
        report_outputs(app);
}

void verdicts_add_mark(Line *line, const App *app, size_t from_step, size_t to_step,
                       bool in_words) {
    static const struct {
        const char *words, *sign;
        Role role;
    } marks[] = {
        [JUDGED_NOT] = {"  not checked", "  ", ROLE_FAINT},
        [JUDGED_SAME] = {"  verified ✓", " ✓", ROLE_ADDED},
        [JUDGED_DIFFERENT] = {"  differs ✗", " ✗", ROLE_FAULT},
    };
    if (!app->verification || (in_words && from_step == to_step))
        return;
    Judgement judgement = verification_judge_steps(app->verification, from_step, to_step);
    line_add(line, marks[judgement].role,
             in_words ? marks[judgement].words : marks[judgement].sign);
}

void verdicts_add_measures(const void *app, Line *line, const Tensor *tensor) {
    const Verification *verification = ((const App *)app)->verification;
    const Statistics *statistics =
        verification ? verification_statistics(verification, tensor) : NULL;
    if (!statistics)
        return;
    Text text = {0};
    statistics_print(&text, statistics);
    line_add_text(line, statistics->nan_count ? ROLE_FAULT : ROLE_CONSTANT, &text);
}
