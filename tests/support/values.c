#include "tests/support/values.h"

#include <math.h>

#include "src/inspect/verify.h"

void assert_same_values(Session *session) {
    Verification verification;
    Error error;
    assert_ok(verify_session(session, &(VerifyOptions){0}, NULL, &verification, &error), &error);
    if (verification.first_failure) {
        size_t step = verification.first_failure;
        const Verdict *verdict = &verification.verdicts[step];
        fail_msg("step %zu, %s (%s), on %s: %s", step, session_stage_at(session, step)->pass->name,
                 history_rewrite(session->model, step)->rule, verdict->values, verdict->reason);
    }
    for (size_t i = 0; i < verification.outputs.count; i++) {
        const OutputVerdict *output = &verification.outputs.items[i];
        if (output->verdict.judgement != JUDGED_SAME)
            fail_msg("%s is %s", output->name, output->verdict.reason);
    }
    verification_free(&verification);
}

static bool is_close(double expected, double found) {
    if (!isfinite(expected))
        return isnan(expected) ? isnan(found) : expected == found;
    return fabs(expected - found) <= 2e-5 * fabs(expected) + 1e-7;
}

static bool holds_elements(const Array *array, const char *elements) {
    size_t index = 0;
    for (char *end; *elements; elements = end, index++) {
        double expected = strtod(elements, &end);
        if (end == elements || index == array_count(array))
            return false;
        int64_t integer = array->type == TYPE_U64 ? (int64_t)strtoull(elements, NULL, 10)
                                                  : strtoll(elements, NULL, 10);
        if (element_is_real(array->type) ? !is_close(expected, array_real(array, index))
                                         : integer != array_integer(array, index))
            return false;
    }
    return index == array_count(array);
}

void assert_output_at(Session *session, size_t index, const char *form, const char *elements) {
    Run run;
    Error error;
    assert_ok(run_model(session->model, NULL, &(Evaluator){0}, &run, &error), &error);
    assert_true(index < run.outputs.count);
    const Array *output = &run.outputs.items[index].array;
    if (!string_equal(array_label(output).text, form) || !holds_elements(output, elements)) {
        Text found = {0};
        for (size_t i = 0; i < array_count(output); i++)
            text_format(&found, " %.9g", array_real(output, i));
        fail_msg("%s\nexpected %s %s\n   found %s%s",
                 session->setup.source ? session->setup.source : "", form, elements,
                 array_label(output).text, text_string(&found));
    }
    run_free(&run);
}

void assert_output(Session *session, const char *form, const char *elements) {
    assert_output_at(session, 0, form, elements);
}
