/* while (i < n && c(x)) { x = f(x); i += 1; } runs at most n - i times, if n stays the same. The
 * rest of the condition is computed once before the loop, and then at the end of each iteration. */
#include "passes/front/flow/draft.h"
#include "passes/front/flow/flow.h"
#include "passes/front/flow/loop_example.h"

enum {
    MAX_TERMS = 16
};

typedef struct Condition {
    Draft *draft;
    const Body *test;
    Map variables; /* from the id of the test's Parameter to its LoopInput */
    TensorList others;
    Tensor *trips;
} Condition;

static const struct Bound {
    const char *op;
    int counter_port;
    bool includes_limit;
} bounds[] = {
    {"tf.Less", 0, false},
    {"tf.LessEqual", 0, true},
    {"tf.Greater", 1, false},
    {"tf.GreaterEqual", 1, true},
};

static const LoopInput *variable_of(const Condition *condition, const Tensor *tensor) {
    return tensor ? map_get_number(&condition->variables, tensor->producer->id) : NULL;
}

static bool may_vary(const Node *node) {
    const char *op = node->op->name;
    return node->body_count || strstr(op, "Random") || strstr(op, "Multinomial") ||
           strstr(op, "TruncatedNormal");
}

static bool is_invariant(const Condition *condition, Tensor *tensor) {
    Closure closure = {0};
    closure_extend(&closure, tensor);
    bool invariant = tensor != NULL;
    for (size_t i = 0; i < closure.boundary.count; i++)
        invariant &= input_is_invariant(variable_of(condition, closure.boundary.items[i]));
    for (size_t i = 0; i < closure.nodes.count; i++)
        invariant &= !may_vary(closure.nodes.items[i]);
    closure_free(&closure);
    return invariant;
}

/* All of these tensors of the test, on the variables' initial values or on their next ones. */
static Tensor *evaluate(const Condition *condition, Tensors terms, bool initially) {
    Edit *edit = condition->draft->edit;
    Closure closure = {0};
    Copy copy = {edit};
    for (size_t i = 0; i < terms.count; i++)
        closure_extend(&closure, terms.items[i]);
    for (size_t i = 0; i < closure.boundary.count; i++) {
        const LoopInput *input = variable_of(condition, closure.boundary.items[i]);
        if (input && input->next)
            copy_bind(&copy, closure.boundary.items[i],
                      initially ? input->outer : node_input(input->next, 0));
    }
    copy_closure(&copy, &closure);
    Tensor *all = terms.count ? copy_of(&copy, terms.items[0]) : BUILD(edit, "boolean(true)");
    for (size_t i = 1; i < terms.count; i++)
        all = BUILD(edit, "LogicalAnd($0, $1)", all, copy_of(&copy, terms.items[i]));
    closure_free(&closure);
    copy_free(&copy);
    return all;
}

static bool add_bound(Condition *condition, const Node *comparison, const struct Bound *bound) {
    const LoopInput *counter = variable_of(condition, node_input(comparison, bound->counter_port));
    Tensor *limit = node_input(comparison, 1 - bound->counter_port);
    if (!draft_is_counter(condition->draft, counter) || !is_invariant(condition, limit))
        return false;
    Edit *edit = condition->draft->edit;
    Tensor *trips = lower_convert(edit, evaluate(condition, TENSORS(&limit, 1), true), TYPE_I64);
    if (!tensor_equals(counter->outer, 0))
        trips =
            BUILD(edit, "Subtract($0, $1)", trips, lower_convert(edit, counter->outer, TYPE_I64));
    if (bound->includes_limit)
        trips = BUILD(edit, "Add($0, i64(1))", trips);
    condition->trips =
        condition->trips ? BUILD(edit, "Minimum($0, $1)", condition->trips, trips) : trips;
    return true;
}

static void sort_terms(Condition *condition) {
    TensorList terms = {0};
    LIST_PUSH(&terms, node_input(condition->test->outputs[0].inner, 0));
    for (size_t i = 0; i < terms.count; i++) {
        const Node *node = terms.items[i]->producer;
        if (node_is(node, "tf.LogicalAnd") && node_input(node, 0) && node_input(node, 1) &&
            terms.count < MAX_TERMS) {
            LIST_PUSH(&terms, node_input(node, 0));
            LIST_PUSH(&terms, node_input(node, 1));
            continue;
        }
        bool is_bound = false;
        for (size_t k = 0; k < COUNT_OF(bounds); k++)
            is_bound |= node_is(node, bounds[k].op) && add_bound(condition, node, &bounds[k]);
        if (!is_bound)
            LIST_PUSH(&condition->others, terms.items[i]);
    }
    LIST_FREE(&terms);
}

static void move_condition(Draft *draft, const Body *test) {
    Edit *edit = draft->edit;
    Condition condition = {draft, test};
    for (int i = 0; i < test->input_count; i++)
        *map_slot_number(&condition.variables, test->inputs[i].inner->id) = draft->inputs.items[i];
    sort_terms(&condition);
    Tensors others = TENSORS(condition.others.items, condition.others.count);
    /* To a Loop, a negative count means no limit. */
    draft->trips = condition.trips ? BUILD(edit, "Maximum($0, i64(0))", condition.trips)
                                   : BUILD(edit, "i64(-1)");
    draft->first_condition = evaluate(&condition, others, true);
    draft_move_inside(draft, NULL);
    draft->condition = edit_add_result(edit, NULL, evaluate(&condition, others, false));
    LIST_FREE(&condition.others);
    map_free(&condition.variables);
}

static void split_condition(PassRun *run, Node *node) {
    const Body *test = node_find_body(node, "cond");
    Edit edit = pass_edit(run, "condition", node);
    Draft draft;
    if (!test || test->output_count != 1 || !draft_read(&draft, &edit, node))
        return;
    if ((size_t)test->input_count == draft.inputs.count) {
        move_condition(&draft, test);
        draft_replace_node(&draft, model_opaque_op(run->model, "tf.", "Loop"));
        pass_commit(run, &edit);
    }
    draft_free(&draft);
}

/* A loop in a test is copied along with it, so the inner ones must be done by then. */
static void split_conditions(PassRun *run) {
    NodeList loops = {0};
    model_list_nodes(run->model, "tf.While", &loops);
    for (int depth = MAX_BODY_DEPTH; depth >= 0; depth--)
        for (size_t i = 0; i < loops.count && pass_continue(run, i, loops.count); i++)
            if (graph_depth(loops.items[i]->graph) == depth && node_is_present(loops.items[i]))
                split_condition(run, loops.items[i]);
    LIST_FREE(&loops);
}

const Pass loop_condition_pass = {
    .name = "loop-condition",
    .phase = PHASE_FRONT,
    .summary = "Turns a loop's counter and limit into a trip count",
    .formula = "while (i < n && c(x)) -> Loop(max(n - i, 0), c(x)), whose body ends with c(next x)",
    .condition = "A term counts trips if the body adds 1 to i and leaves n alone. Any other term "
                 "stays a condition.",
    .benefit = "IR's loops test at the end, and one with a trip count alone can be a "
               "TensorIterator.",
    .example = EXAMPLE_WHILE(EXAMPLE_BACK_EDGES),
    .orderings = ORDERINGS({.after = "loop-back-edge", .reason = "a counter is a back edge"}),
    .run = split_conditions,
};
