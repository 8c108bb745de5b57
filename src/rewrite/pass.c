#include "src/rewrite/pass.h"

enum {
    NODES_BETWEEN_REPORTS = 2048
};

Edit pass_edit(PassRun *run, const char *rule, Node *root) {
    Edit edit = edit_begin(run->model, run->index, rule, root);
    edit.fold = run->pass->phase != PHASE_FRONT;
    return edit;
}

void pass_commit(PassRun *run, Edit *edit) {
    if (edit_commit(edit) || run->failed)
        return;
    run->failed = true;
    error_write(run->error, "%s (rule %s) at node %s: %s", run->pass->name, edit->rewrite.rule,
                edit->root ? node_source_name(edit->root) : "none", edit->error->message);
}

bool pass_continue(PassRun *run, size_t done, size_t total) {
    if (!run->failed && done % NODES_BETWEEN_REPORTS == 0)
        run->failed = !progress_report(run->progress, run->pass->name, done, total, run->error);
    return !run->failed;
}

void pass_visit(PassRun *run, const char *ops, void (*visit)(PassRun *run, Node *node)) {
    NodeList nodes = {0};
    if (ops)
        model_list_nodes(run->model, ops, &nodes);
    else
        graph_list_nodes(run->model->graph, &nodes);
    for (size_t i = 0; i < nodes.count && pass_continue(run, i, nodes.count); i++)
        if (node_is_present(nodes.items[i]))
            visit(run, nodes.items[i]);
    LIST_FREE(&nodes);
}

Miss *pass_miss(PassRun *run, const char *rule, Node *site, Defect defect) {
    LIST_PUSH(run->misses, (Miss){.pass = run->index,
                                  .rule = rule,
                                  .step = run->model->history.step,
                                  .site = site,
                                  .defects = {defect},
                                  .defect_count = 1});
    return &LIST_LAST(run->misses);
}

const char *phase_name(Phase phase) {
    static const char *const names[] = {"front", "middle", "back"};
    return names[phase];
}
