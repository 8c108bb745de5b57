#include "tests/support/op_cases.h"

#include "passes/pipeline.h"
#include "src/inspect/run.h"

static const char *substitute(Arena *arena, const char *string, const char *type) {
    Text text = {0};
    for (const char *mark; (mark = strstr(string, "$T")); string = mark + 2)
        text_format(&text, "%.*s%s", (int)(mark - string), string, type);
    text_append(&text, string);
    return text_finish(&text, arena);
}

static const char *write_graph(Arena *arena, const char *prelude, const char *expression,
                               int port) {
    return arena_format(arena, "%s\nsubject = %s\nanswer = Result(subject:%d)\n", prelude,
                        expression, port);
}

static const Tensor *answer_of(const Session *session) {
    return node_input(session->model->graph->last, 0);
}

void check_values(const char *prelude, const char *type, const ValueCase *cases, size_t count) {
    for (const ValueCase *row = cases; row < cases + count; row++) {
        Arena arena = {0};
        Session *session = support_read(
            substitute(&arena, write_graph(&arena, prelude, row->expression, row->port), type));
        const char *form = substitute(&arena, row->form, type);
        assert_output(session, form, row->elements);
        if (shape_is_static(&answer_of(session)->shape))
            assert_string_equal(tensor_label(NULL, answer_of(session)).text, form);
        session_free(session);
        arena_free(&arena);
    }
}

void check_inference(const char *prelude, const FactCase *cases, size_t count) {
    for (const FactCase *row = cases; row < cases + count; row++) {
        Arena arena = {0};
        Session *session = support_read(write_graph(&arena, prelude, row->expression, 0));
        Label found = tensor_label(session->model->symbols, answer_of(session));
        if (!string_equal(found.text, row->expected))
            fail_msg("%s is %s, not %s", row->expression, found.text, row->expected);
        session_free(session);
        arena_free(&arena);
    }
}

void check_refusals(const char *prelude, const FactCase *cases, size_t count) {
    for (const FactCase *row = cases; row < cases + count; row++) {
        Arena arena = {0};
        Error error;
        Run run = {0};
        Setup setup = {.source = write_graph(&arena, prelude, row->expression, 0),
                       .skip_passes = true,
                       .passes = builtin_passes};
        Session *session = session_open(&setup, NULL, &error);
        if (session && run_model(session->model, NULL, &(Evaluator){0}, &run, &error))
            fail_msg("%s is not refused", row->expression);
        assert_contains(error.message, row->expected);
        run_free(&run);
        session_free(session);
        arena_free(&arena);
    }
}
