/* TensorFlow 1 spells a loop as a cycle through Enter, Merge, Switch, NextIteration and Exit, and a
 * condition as Switches and Merges. Both become one node with bodies, the innermost first. */
#include "passes/front/flow/recovery.h"

#include "passes/front/flow/flow.h"
#include "src/graph/assemble.h"

static void report(PassRun *run, const char *rule, Node *site, const char *cause) {
    Arena *arena = &run->model->arena;
    pass_miss(run, rule, site,
              (Defect){MISS_OP, site, .expected = "the nodes of tf.while_loop or tf.cond",
                       .found = arena_string(arena, cause),
                       .message = arena_format(arena, "%s cannot be given a body: %s.",
                                               node_source_name(site), cause),
                       .remedy = "export the graph as TensorFlow built it, and keep --input and "
                                 "--output outside loops and conditions"});
}

void recovery_commit(PassRun *run, Edit *edit) {
    if (!edit_commit(edit))
        report(run, edit->rewrite.rule, edit->root, edit->error->message);
}

Body recovery_open_body(Edit *edit, const char *name, size_t input_count, size_t output_count) {
    Arena *arena = &edit->model->arena;
    Body body = {name,
                 assemble_graph(edit->model),
                 ARENA_NEW(arena, PortLink, input_count),
                 ARENA_NEW(arena, PortLink, output_count),
                 .input_count = (int)input_count,
                 .output_count = (int)output_count};
    edit_move_to(edit, body.graph, NULL);
    return body;
}

const char *recovery_name(Model *model, const char *name) {
    const char *slash = strrchr(name, '/');
    return slash && slash != name ? arena_substring(&model->arena, name, slash - name) : name;
}

static int compare_joins(const void *a, const void *b) {
    const Join *first = a, *second = b;
    uint32_t one = first->sides->scope->id, other = second->sides->scope->id;
    return one != other ? (one > other) - (one < other)
                        : node_compare_order(&first->merge, &second->merge);
}

static void recover_conditions(PassRun *run, const Scopes *scopes, int depth) {
    LIST(Join) joins = {0};
    for (size_t i = 0; i < scopes->joins.count; i++) {
        const Join *join = &scopes->joins.items[i];
        if (join->sides && join->sides->scope->depth == depth && node_is_present(join->merge) &&
            node_is_read(join->merge))
            LIST_PUSH(&joins, *join);
    }
    LIST_SORT(&joins, compare_joins);
    for (size_t i = 0; i < joins.count && pass_continue(run, i, joins.count);)
        i += recover_if(run, scopes, &joins.items[i], joins.count - i);
    LIST_FREE(&joins);
}

static void report_strays(PassRun *run, const Scopes *scopes) {
    for (size_t i = 0; i < scopes->joins.count; i++) {
        const Join *join = &scopes->joins.items[i];
        if (!join->sides && node_is_present(join->merge) && node_is_read(join->merge))
            report(run, "Switch and Merge", join->merge,
                   "its inputs are not the sides of one condition");
    }
}

static void recover_control_flow(PassRun *run) {
    Scopes scopes = scopes_find(run->model);
    report_strays(run, &scopes);
    for (int depth = MAX_BODY_DEPTH; depth > 0; depth--) {
        /* Loops first: a cycle hides from the nodes' order what its results depend on. */
        for (size_t i = 0; i < scopes.frames.count; i++)
            if (scopes.frames.items[i]->depth == depth &&
                pass_continue(run, i, scopes.frames.count))
                recover_while(run, &scopes, scopes.frames.items[i]);
        recover_conditions(run, &scopes, depth);
    }
    scopes_free(&scopes);
}

const Pass control_flow_recovery_pass = {
    .name = "control-flow-recovery",
    .phase = PHASE_FRONT,
    .summary = "Gives TensorFlow 1's loops and conditions bodies, as TensorFlow 2 does",
    .formula = "Exit(Switch(m:Merge(Enter(x), NextIteration(body)), LoopCond(cond))) -> While(x)\n"
               "Merge(f(Switch(x, c):0), g(Switch(x, c):1)) -> If(c, x)",
    .condition = "Values enter a frame through Enter and leave through Exit only, and each Merge "
                 "joins the two sides of one condition.",
    .benefit = "The graph has no cycle afterwards, and one set of passes serves both versions.",
    .example = "x = Parameter() : f32[2]\n"
               "flag = Parameter() : boolean[]\n"
               "gate = tf.Switch(x, flag) : f32[2], f32[2]\n"
               "joined = tf.Merge(tf.Tanh(gate:0), tf.Neg(gate:1))\n"
               "y = Result(joined)\n",
    .orderings = ORDERINGS(
        {.before = "dead-code", .reason = "a condition may be read through control inputs alone"}),
    .run = recover_control_flow,
};
