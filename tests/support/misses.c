#include "tests/support/misses.h"

#include "src/inspect/unsupported.h"

static int find_pass(const Session *session, const char *pass) {
    Error error;
    int index = pipeline_find(session->pipeline, pass, &error);
    assert_ok(index >= 0, &error);
    return index;
}

void assert_recorded_miss(const Session *session, const char *pass, MissKind kind,
                          const char *culprit) {
    const MissList *misses = &session->pipeline->misses;
    for (size_t i = 0; i < misses->count; i++) {
        const Defect *defect = misses->items[i].defects;
        if (misses->items[i].pass == find_pass(session, pass) && defect->kind == kind &&
            string_equal(node_source_name(defect->culprit), culprit))
            return;
    }
    fail_msg("%s has no %s miss at %s", pass, miss_kind_name(kind), culprit);
}

size_t support_count_rewrites(const Session *session, const char *pass) {
    return stage_rewrite_count(&session->pipeline->stages.items[find_pass(session, pass)]);
}

void assert_unsupported(const Session *session, const char *words) {
    Error error;
    assert_false(unsupported_require_none(session->model, FOR_EXPORT, &error));
    assert_contains(error.message, words);
}
