/* The student changes the model, the order of the passes, or a rule. The judge looks at the run
 * that results: the pass must fire, and verify must find that no rewrite changes a value. */
#include "src/inspect/census.h"
#include "src/inspect/contrast.h"
#include "src/inspect/why.h"
#include "ui/draw/label.h"
#include "ui/learn/exercise.h"
#include "ui/learn/wildcard.h"

static const char nothing_near[] = " Nothing in the graph comes near to its pattern.";

static size_t count_rewrites(const Session *session, const char *pass) {
    Error error;
    const Stage *stage = scene_find_stage(session, pass, &error);
    return stage ? stage_rewrite_count(stage) : 0;
}

static size_t count_nodes_left(Model *model) {
    history_seek(model, history_last_step(model));
    Census census = census_take(model);
    size_t count = census.node_count;
    census_free(&census);
    return count;
}

/* Always false. Adds what `why` says of the pass, or `otherwise` if it has no miss. */
static bool refuse_with_miss(Attempt *attempt, const char *pass, const char *otherwise) {
    WhyReport report = {0};
    Error error;
    if (why_explain(attempt->session, (WhyQuery){pass}, NULL, &report, &error) &&
        report.entries.count > 0)
        attempt_refuse(attempt, " %s", report.entries.items[0].miss.defects[0].message);
    else
        attempt_refuse(attempt, "%s", otherwise);
    why_free(&report);
    return false;
}

static bool refuse_outputs(Attempt *attempt, const OutputVerdicts *outputs, const char *lead) {
    for (size_t i = 0; i < outputs->count; i++)
        if (outputs->items[i].verdict.judgement == JUDGED_DIFFERENT)
            return attempt_refuse(attempt, "%s Output %s: %s.", lead, outputs->items[i].name,
                                  outputs->items[i].verdict.reason);
    return attempt_refuse(attempt, "%s", lead);
}

static bool judge_verification(Attempt *attempt, const Verification *verification,
                               const char *pass) {
    size_t step = attempt->step = verification->first_failure;
    if (step) {
        const Node *root = history_rewrite(attempt->session->model, step)->root;
        return attempt_refuse(attempt, "Verify refutes the rewrite%s%s, on %s: %s.",
                              root ? " at " : "", root ? node_source_name(root) : "",
                              verification->verdicts[step].values,
                              verification->verdicts[step].reason);
    }
    if (!verification_holds(verification))
        return refuse_outputs(attempt, &verification->outputs, "The result has changed.");
    Error error;
    const Stage *stage = scene_find_stage(attempt->session, pass, &error);
    for (step = MAX(stage->first_step, verification->first_step) + 1; step <= stage->last_step;
         step++)
        if (verification->verdicts[step].judgement == JUDGED_NOT)
            return attempt_refuse(attempt, "Verify could not check the rewrite: %s.",
                                  verification->verdicts[step].reason);
    return true;
}

/* For a pass that has fired. */
static bool require_verified(Attempt *attempt, const char *pass) {
    Verification verification = {0};
    Error error;
    bool holds = verify_session(attempt->session, &(VerifyOptions){0}, NULL, &verification, &error)
                     ? judge_verification(attempt, &verification, pass)
                     : attempt_refuse(attempt, "Verify cannot run: %s.", error.message);
    verification_free(&verification);
    return holds;
}

static bool require_same_outputs(Attempt *attempt, Session *original) {
    Contrast contrast = {0};
    Error error;
    const char *lead = "It fires, but the model no longer computes what it did.";
    bool is_same = false;
    if (contrast_sessions(original, attempt->session, &(VerifyOptions){0}, NULL, &contrast,
                          &error)) {
        is_same =
            outputs_agree(&contrast.outputs) || refuse_outputs(attempt, &contrast.outputs, lead);
    } else {
        scene_strip_error(attempt->scene, &error);
        attempt_refuse(attempt, "%s %s.", lead, error.message);
    }
    contrast_free(&contrast);
    return is_same;
}

static bool accept_firing(Attempt *attempt, const char *pass) {
    Error error;
    size_t count = count_rewrites(attempt->session, pass);
    attempt->step = scene_find_stage(attempt->session, pass, &error)->last_step;
    return attempt_accept(attempt, "%s makes %s, and verify finds no fault.", pass,
                          label_plural(count, "rewrite").text);
}

static bool judge_against(Attempt *attempt, Session *original) {
    const char *pass = attempt->exercise->subject;
    if (count_rewrites(attempt->session, pass) <= count_rewrites(original, pass))
        return attempt_refuse(attempt, "%s still misses.", pass) ||
               refuse_with_miss(attempt, pass, nothing_near);
    return (attempt->exercise->kind == &mend_exercise || require_same_outputs(attempt, original)) &&
           require_verified(attempt, pass) && accept_firing(attempt, pass);
}

static bool judge_firing(Attempt *attempt) {
    Error error;
    Session *original = scene_open(attempt->scene, NULL, &error);
    bool is_right =
        original ? judge_against(attempt, original) : attempt_refuse(attempt, "%s", error.message);
    session_free(original);
    return is_right;
}

static bool check_pass(const Exercise *exercise, const Scene *scene, Session *session,
                       Error *error) {
    (void)scene;
    return scene_find_stage(session, exercise->subject, error);
}

static size_t parse_goal(const Exercise *exercise) {
    char *end;
    size_t goal = strtoul(exercise->subject, &end, 10);
    return *end ? SIZE_MAX : goal;
}

static bool check_goal(const Exercise *exercise, const Scene *scene, Session *session,
                       Error *error) {
    (void)scene;
    size_t count = count_nodes_left(session->model);
    return parse_goal(exercise) < count ||
           error_set(error,
                     "'ask rule' needs the number of nodes that may be left: fewer than the "
                     "%zu that are left without a rule",
                     count);
}

/* Verify judges a rewrite, with the tensors that this model gives it. A rule that ignores a part of
 * its match can pass that, and be wrong in the next model. */
static bool require_general(Attempt *attempt) {
    Error error;
    const Rule *rule = scene_find_stage(attempt->session, STUDENT_PASS, &error)->rules->rules;
    const Pattern *ignored = wildcard_find_ignored(rule);
    if (!ignored)
        return true;
    return attempt_refuse(
        attempt,
        "Right in this model, but not in all. In a pattern, %s stands for any %s, and the rewrite "
        "ignores it. Spell out what has to be there.",
        wildcard_name(rule, ignored), ignored->kind == PATTERN_ANY ? "tensor" : "constant");
}

static bool judge_rule(Attempt *attempt) {
    if (count_rewrites(attempt->session, STUDENT_PASS) == 0)
        return attempt_refuse(attempt, "The rule matches nowhere.") ||
               refuse_with_miss(attempt, STUDENT_PASS, nothing_near);
    if (!require_verified(attempt, STUDENT_PASS) || !require_general(attempt))
        return false;
    size_t left = count_nodes_left(attempt->session->model), goal = parse_goal(attempt->exercise);
    if (left <= goal)
        return accept_firing(attempt, STUDENT_PASS);
    attempt_refuse(attempt, "The rule is sound, but leaves %s; %zu will do.",
                   label_plural(left, "node").text, goal);
    return refuse_with_miss(attempt, STUDENT_PASS, "");
}

const ExerciseKind mend_exercise = {"mend", "a pass", RESPONSE_LINE, check_pass, judge_firing};
const ExerciseKind respell_exercise = {"respell", "a pass", RESPONSE_LINE, check_pass,
                                       judge_firing};
const ExerciseKind fire_exercise = {"fire", "a pass", RESPONSE_SETUP, check_pass, judge_firing};
const ExerciseKind rule_exercise = {"rule", "a number", RESPONSE_RULE, check_goal, judge_rule};
