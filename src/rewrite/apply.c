#include "src/rewrite/apply.h"

/* Of one site, counting those of the nodes that its rewrites make. */
enum {
    MAX_REWRITES_IN_A_ROW = 200
};

typedef struct Application {
    Edit *edit;
    const Match *match;
} Application;

static bool look_up(void *context, const char *name, Value *out) {
    const Match *match = ((Application *)context)->match;
    int variable = variables_find(&match->rule->variables, name);
    if (variable != NO_VARIABLE)
        *out = match_value(match, variable);
    return variable != NO_VARIABLE;
}

static bool call(void *context, const char *name, const Value *given, int count, Value *out) {
    const Application *application = context;
    const RuleFunction *function = vocabulary_find(application->match->rule->vocabulary, name);
    Value arguments[MAX_ARGUMENTS];
    if (!function || !function->build || count > MAX_ARGUMENTS)
        return false;
    memcpy(arguments, given, (size_t)count * sizeof *given);
    if (function_fit_arguments(function, arguments, count)) {
        *out = function->build(application->edit, arguments);
    } else {
        edit_fail(application->edit, "%s takes (%s), and was given values of other kinds", name,
                  function->parameters);
        *out = value_tensor(edit_placeholder(application->edit));
    }
    return true;
}

static Tensor *apply_leftovers(Edit *edit, const Match *match, Tensor *result) {
    static const char *const joins[2][2] = {{"Add($0, $1)", "Subtract($0, $1)"},
                                            {"Multiply($0, $1)", "Divide($0, $1)"}};
    for (int i = 0; i < match->leftover_count; i++) {
        Operand operand = match->leftovers[i];
        Tensor *tensor = operand.place.tensor;
        if (operand.place.is_rooted)
            tensor = BUILD(edit, "Sqrt($0)", tensor);
        const char *join = joins[match->leftover_kind == PATTERN_PRODUCT][operand.is_inverse];
        result = BUILD(edit, tensor ? join : "Negative($0)", result, tensor);
    }
    return result;
}

/* A tensor that outlives the match and has this one's shape, for `reader` to read in its place.
 * The result will do only if the reader can come after it: if it follows all the match's inputs. */
static Tensor *find_same_shape(const Match *match, const Tensor *inner, const Node *reader,
                               Tensor *result) {
    bool follows_inputs = true;
    for (int i = 0; i < match->node_count; i++) {
        const Node *node = match->nodes[i].node;
        for (int port = 0; port < node->input_count; port++) {
            Tensor *input = node_input(node, port);
            if (!input || node_is_const(input->producer) || match_has_node(match, input->producer))
                continue;
            if (input->producer->order >= reader->order)
                follows_inputs = false;
            else if (shape_same(&input->shape, &inner->shape))
                return input;
        }
    }
    return follows_inputs && shape_same(&result->shape, &inner->shape) ? result : NULL;
}

/* A ShapeOf does not block a fusion, and should not keep the fused nodes alive either. */
static void move_shape_readers(Edit *edit, const Match *match, Tensor *result) {
    for (int i = 1; i < match->node_count; i++) {
        Tensor *inner = match->nodes[i].node->outputs[0];
        for (Input *reader = inner->first_reader, *next; reader; reader = next) {
            next = reader->next;
            bool is_ours =
                reader->node->id >= edit->first_node || match_has_node(match, reader->node);
            Tensor *other = node_is(reader->node, "ShapeOf") && !is_ours
                                ? find_same_shape(match, inner, reader->node, result)
                                : NULL;
            if (other)
                edit_set_input(edit, reader->node, 0, other);
        }
    }
}

static Tensor *build_result(Edit *edit, const Match *match) {
    Scope scope = {.look_up = look_up, .call = call, .context = &(Application){edit, match}};
    Value value = build_value(edit, match->rule->rewrite, &scope);
    return apply_leftovers(edit, match, build_operand(edit, value, match->root->outputs[0]->type));
}

static void replace_root(Edit *edit, const Match *match, Tensor *result) {
    Tensor *output = match->root->outputs[0];
    const Node *heir = result->producer;
    int port = result->port;
    if (result == output ||
        (output->last_reader && output->last_reader->node->id >= edit->first_node))
        edit_fail(edit, "the rewrite uses the very result that it is to replace");
    edit_replace(edit, match->root, result);
    if (!edit->failed && !match->rule->keeps_shared)
        move_shape_readers(edit, match, heir->outputs[port]);
}

void match_apply(Edit *edit, const Match *match) {
    replace_root(edit, match, build_result(edit, match));
}

/* edit_replace refuses shapes that cannot be equal. A user's rule must also keep each named size.
 */
static void require_same_named_sizes(Edit *edit, const Tensor *old, const Tensor *new) {
    Label before = tensor_label(edit->model->symbols, old);
    Label after = tensor_label(edit->model->symbols, new);
    if (!strpbrk(before.text, "?.") && !strpbrk(after.text, "?.") &&
        !string_equal(before.text, after.text))
        edit_fail(edit, "the result would change from %s to %s", before.text, after.text);
}

typedef struct Runner {
    PassRun *run;
    const RuleSet *set;
    bool is_users;
    NodeList pending;
} Runner;

static void queue_new_nodes(Runner *runner) {
    const Model *model = runner->run->model;
    Change change = history_change(model, model->history.step - 1, model->history.step);
    for (size_t i = change.added.count; i-- > 0;)
        LIST_PUSH(&runner->pending, change.added.items[i]);
    change_free(&change);
}

/* The rule that fired, or NULL. */
static const Rule *rewrite_at(Runner *runner, Node *node) {
    Match match;
    for (const Rule *rule = runner->set->rules; rule; rule = rule->next) {
        if (!pattern_may_end_in(rule->pattern, node->op) || !match_find(rule, node, 0, &match))
            continue;
        if (!rule->rewrite)
            return NULL;
        Edit edit = pass_edit(runner->run, rule->name, node);
        Tensor *result = build_result(&edit, &match);
        if (runner->is_users)
            require_same_named_sizes(&edit, node->outputs[0], result);
        replace_root(&edit, &match, result);
        pass_commit(runner->run, &edit);
        return rule;
    }
    return NULL;
}

static void rewrite_until_stable(Runner *runner, Node *start) {
    PassRun *run = runner->run;
    int rewrites = 0;
    LIST_PUSH(&runner->pending, start);
    while (runner->pending.count && !run->failed) {
        Node *node = LIST_POP(&runner->pending);
        const Rule *rule = node->alive ? rewrite_at(runner, node) : NULL;
        if (!rule || run->failed)
            continue;
        queue_new_nodes(runner);
        if (++rewrites == MAX_REWRITES_IN_A_ROW)
            run->failed =
                !error_set(run->error,
                           "%s (rule %s) at node %s: it would loop for ever: after %d "
                           "rewrites in a row, its result still matches",
                           run->pass->name, rule->name, node_source_name(start), rewrites);
    }
}

static bool may_end_a_match(const Op *op, const void *set) {
    for (const Rule *rule = ((const RuleSet *)set)->rules; rule; rule = rule->next)
        if (pattern_may_end_in(rule->pattern, op))
            return true;
    return false;
}

void rules_list_candidates(Model *model, const RuleSet *set, NodeList *list) {
    bool can_match = false;
    for (const Rule *rule = set->rules; rule && !can_match; rule = rule->next)
        can_match = rule->rewrite && !pattern_count_absent_ops(rule->pattern, model);
    if (can_match)
        model_list_nodes_if(model, may_end_a_match, set, list);
}

void rules_run(PassRun *run, const RuleSet *set, bool is_users) {
    Runner runner = {run, set, is_users};
    NodeList nodes = {0};
    rules_list_candidates(run->model, set, &nodes);
    for (size_t i = 0; i < nodes.count && pass_continue(run, i, nodes.count); i++)
        rewrite_until_stable(&runner, nodes.items[i]);
    LIST_FREE(&nodes);
    LIST_FREE(&runner.pending);
}
