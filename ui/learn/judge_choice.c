/* The student picks a node: the culprit of a miss, as `why` names it, or one that a pass removes.
 */
#include "src/inspect/why.h"
#include "ui/learn/exercise.h"

/* Free the report either way. */
static bool explain(Session *session, const char *pass, WhyReport *report, Error *error) {
    return why_explain(session, (WhyQuery){pass}, NULL, report, error) &&
           (report->entries.count > 0 || error_set(error, "%s misses nothing in this model", pass));
}

static bool check_culprit(const Exercise *exercise, const Scene *scene, Session *session,
                          Error *error) {
    (void)scene;
    WhyReport report = {0};
    bool has_miss = explain(session, exercise->subject, &report, error);
    why_free(&report);
    return has_miss;
}

static bool is_called(const Node *node, const char *name) {
    return node && string_equal(node_source_name(node), name);
}

static bool judge_against(Attempt *attempt, const Miss *miss) {
    const char *name = attempt->words;
    for (int i = 0; i < miss->defect_count; i++)
        if (is_called(miss->defects[i].culprit, name))
            return attempt_accept(attempt, "%s", miss->defects[i].message);
    if (is_called(miss->defects[0].related, name))
        return attempt_refuse(attempt,
                              "Close: %s has a part in it, but the culprit is the other "
                              "node involved.",
                              name);
    for (int i = 0; i < miss->row_count; i++)
        if (is_called(miss->rows[i].node, name) && miss->rows[i].pattern && !miss->rows[i].at_fault)
            return attempt_refuse(attempt, "%s is in order: it matches %s in the rule.", name,
                                  miss->rows[i].pattern);
    return attempt_refuse(attempt, "%s is not to blame. %s came nearest to firing at %s.", name,
                          attempt->exercise->subject, node_source_name(miss->site));
}

static bool check_removed(const Exercise *exercise, const Scene *scene, Session *session,
                          Error *error) {
    (void)scene;
    const Stage *stage = scene_find_stage(session, exercise->subject, error);
    return stage && (stage_rewrite_count(stage) > 0 ||
                     error_set(error, "%s removes nothing from this model", exercise->subject));
}

/* A computing node that stands for the named one at that step, or NULL. */
static const Node *find_heir(Model *model, const char *name, size_t step) {
    NodeList nodes = {0};
    const Node *heir = NULL;
    history_seek(model, step);
    graph_list_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++)
        if (is_called(nodes.items[i], name) && !node_is_const(nodes.items[i]))
            heir = nodes.items[i];
    LIST_FREE(&nodes);
    return heir;
}

static bool judge_removed_in(Attempt *attempt, Session *session, Error *error) {
    const char *name = attempt->words, *pass = attempt->exercise->subject;
    const Stage *stage = scene_find_stage(session, pass, error);
    if (!stage)
        return attempt_refuse(attempt, "%s", error->message);
    if (!find_heir(session->model, name, stage->first_step))
        return attempt_refuse(attempt, "No op is left to remove of %s when %s runs.", name, pass);
    const Node *heir = find_heir(session->model, name, stage->last_step);
    if (!heir)
        return attempt_accept(attempt, "Yes: %s removes the node %s.", pass, name);
    attempt_refuse(attempt, "After %s, the node %s is still there", pass, name);
    const Input *reader = heir->output_count > 0 ? heir->outputs[0]->first_reader : NULL;
    if (reader)
        attempt_refuse(attempt, ", and %s reads it", node_source_name(reader->node));
    return attempt_refuse(attempt, ".");
}

static bool judge_culprit_in(Attempt *attempt, Session *session, Error *error) {
    WhyReport report = {0};
    bool is_right = explain(session, attempt->exercise->subject, &report, error)
                        ? judge_against(attempt, &report.entries.items[0].miss)
                        : attempt_refuse(attempt, "%s", error->message);
    why_free(&report);
    return is_right;
}

/* On a run of its own, since the student may have switched passes off in the one on the screen. */
static bool judge(Attempt *attempt) {
    Error error;
    Session *session = scene_open(attempt->scene, NULL, &error);
    if (!session)
        return attempt_refuse(attempt, "%s", error.message);
    bool is_right = attempt->exercise->kind == &culprit_exercise
                        ? judge_culprit_in(attempt, session, &error)
                        : judge_removed_in(attempt, session, &error);
    session_free(session);
    return is_right;
}

const ExerciseKind culprit_exercise = {"culprit", "a pass", RESPONSE_NODE, check_culprit, judge};
const ExerciseKind removed_exercise = {"removed", "a pass", RESPONSE_NODE, check_removed, judge};
