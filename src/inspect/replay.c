#include "src/inspect/replay.h"

#include "src/inspect/transplant.h"

typedef enum Action {
    KEEP,
    REWIRE,
    REPLACE,
    ADD,
    REMOVE,
    FOLLOW_OWNER /* it lies in a body that comes or goes as a whole */
} Action;

/* What becomes of one row of the diff. */
typedef struct Task {
    const DiffRow *row;
    Action action;
    struct Task *owner;
    struct Task *leader; /* towards the first task of its rewrite */
    struct Task *next;   /* in its rewrite */
    bool is_done;
} Task;

typedef struct Replayer {
    const Replay *replay;
    Task *tasks, *end;
    Task **before_tasks, **after_tasks; /* by node id */
} Replayer;

static Node *current_node(const Replayer *replayer, const Task *task) {
    return task->row->before ? replayer->replay->of_before[task->row->before->id] : NULL;
}

static bool outputs_fit(const Node *a, const Node *b) {
    for (int port = 0; a->output_count == b->output_count && port < a->output_count; port++) {
        const Tensor *old = a->outputs[port], *new = b->outputs[port];
        if ((old->type && new->type && old->type != new->type) ||
            shape_conflict(&old->shape, &new->shape))
            return false;
    }
    return a->output_count == b->output_count;
}

static bool needs_new_node(const DiffRow *row) {
    for (int i = 0; i < row->detail_count; i++)
        if (!string_starts_with(row->details[i].what, "input "))
            return true;
    bool name_counts = !node_is_const(row->after) && !(row->depth > 0 && node_is_end(row->after));
    return row->before->input_count != row->after->input_count ||
           row->before->body_count != row->after->body_count ||
           !outputs_fit(row->before, row->after) ||
           (name_counts && !string_equal(row->before->name, row->after->name));
}

static bool reads_elsewhere(const Replayer *replayer, const DiffRow *row) {
    for (int port = 0; port < row->after->input_count; port++) {
        const Tensor *old = node_input(row->before, port), *new = node_input(row->after, port);
        if (old->port != new->port ||
            replayer->before_tasks[old->producer->id] != replayer->after_tasks[new->producer->id])
            return true;
    }
    return false;
}

static void index_tasks(Replayer *replayer, const Diff *diff) {
    Task *owners[MAX_BODY_DEPTH + 2] = {0};
    for (size_t i = 0; i < diff->rows.count; i++) {
        const DiffRow *row = &diff->rows.items[i];
        Task *task = owners[row->depth + 1] = &replayer->tasks[i];
        *task = (Task){row, .owner = owners[row->depth], .leader = task};
        if (row->before)
            replayer->before_tasks[row->before->id] = task;
        if (row->after)
            replayer->after_tasks[row->after->id] = task;
    }
}

static void choose_actions(Replayer *replayer) {
    for (Task *task = replayer->tasks; task < replayer->end; task++) {
        const DiffRow *row = task->row;
        task->action = !row->before                     ? ADD
                       : !row->after                    ? REMOVE
                       : needs_new_node(row)            ? REPLACE
                       : reads_elsewhere(replayer, row) ? REWIRE
                                                        : KEEP;
        /* An owner's links name the ends of its bodies, and never change. */
        if (task->owner && task->action >= REPLACE &&
            node_is_end(row->after ? row->after : row->before))
            task->owner->action = MAX(task->owner->action, REPLACE);
    }
    for (Task *task = replayer->tasks; task < replayer->end; task++)
        if (task->owner && task->owner->action >= REPLACE)
            task->action = FOLLOW_OWNER;
}

static Task *find_leader(Task *task) {
    while (task->leader != task)
        task = task->leader = task->leader->leader;
    return task;
}

static void join(Task *a, Task *b) {
    a = find_leader(a);
    b = find_leader(b);
    MAX(a, b)->leader = MIN(a, b);
}

/* A model's inputs and outputs are ordered by age, so those after a new one are made anew too. */
static void keep_ends_in_order(Replayer *replayer, const char *op) {
    Task *first = NULL;
    for (Task *task = replayer->tasks; task < replayer->end; task++) {
        if (task->owner || !node_is(task->row->after, op) || (!first && task->action < REPLACE))
            continue;
        first = first ? first : task;
        task->action = MAX(task->action, REPLACE);
        join(first, task);
    }
}

/* A constant that many nodes share comes with its first reader and goes with its last, so it does
 * not tie their rewrites together. */
static void join_producers(Task *task, const Node *node, Task *const *tasks) {
    for (int port = 0; node && port < node->input_count; port++) {
        const Tensor *input = node_input(node, port);
        Task *producer = tasks[input->producer->id];
        if (producer->action == REPLACE ||
            (producer->action > REPLACE && !node_is_const(input->producer)))
            join(task, producer);
    }
}

static bool is_active(const Task *task) {
    return task->action != KEEP && task->action != FOLLOW_OWNER;
}

static void group_tasks(Replayer *replayer) {
    keep_ends_in_order(replayer, "Parameter");
    keep_ends_in_order(replayer, "Result");
    for (Task *task = replayer->tasks; task < replayer->end; task++) {
        if (!is_active(task))
            continue;
        join_producers(task, task->row->before, replayer->before_tasks);
        join_producers(task, task->row->after, replayer->after_tasks);
    }
    for (Task *task = replayer->end; task-- > replayer->tasks;) {
        Task *leader = find_leader(task);
        if (leader != task) {
            task->next = leader->next;
            leader->next = task;
        }
    }
}

static Graph *graph_of(const Replayer *replayer, const Task *task) {
    if (!task->owner)
        return replayer->replay->model->graph;
    const Node *owner = task->owner->row->after;
    int index = 0;
    while (owner->bodies[index].graph != task->row->after->graph)
        index++;
    return current_node(replayer, task->owner)->bodies[index].graph;
}

static void replace(Transplant *transplant, Node *old, const Node *source) {
    Edit *edit = transplant->edit;
    Node *copy = transplant_node(transplant, source, old->origin);
    const char *name = copy->name;
    if (!node_is_const(old) && !node_is_end(old) && outputs_fit(old, copy))
        edit_replace_node(edit, old, copy);
    else
        for (int port = 0; port < MIN(old->output_count, copy->output_count); port++)
            edit_redirect(edit, old->outputs[port], copy->outputs[port]);
    copy->name = name;
}

/* `orphans` gets the constants that may lose their last reader. */
static void do_task(const Replayer *replayer, Transplant *transplant, const Task *task,
                    NodeList *orphans) {
    Edit *edit = transplant->edit;
    const Node *source = task->row->after;
    Node *old = current_node(replayer, task);
    if (old && !old->alive)
        old = NULL;
    for (int port = 0; task->row->before && port < task->row->before->input_count; port++) {
        const Task *producer = replayer->before_tasks[node_producer(task->row->before, port)->id];
        if (producer->action == REMOVE && node_is_const(producer->row->before))
            LIST_PUSH(orphans, current_node(replayer, producer));
    }
    if (!source || (task->action == ADD && node_is_const(source)))
        return;
    edit_move_to(edit, graph_of(replayer, task), old);
    if (!old)
        transplant_node(transplant, source, edit->root ? edit->root->origin : NULL);
    else if (task->action == REPLACE)
        replace(transplant, old, source);
    for (int port = 0; old && task->action == REWIRE && port < old->input_count; port++)
        edit_set_input(edit, old, port, transplant_tensor(transplant, node_input(source, port)));
}

/* The last computing node that the rewrite makes, or else the last that it touches. */
static const Task *find_chief(const Task *first) {
    const Task *chief = first;
    int best = 0;
    for (const Task *task = first; task; task = task->next) {
        const Node *node = task->row->after ? task->row->after : task->row->before;
        int weight = node_is_const(node)      ? 0
                     : task->action == REWIRE ? 1
                     : task->action == REMOVE ? 2
                                              : 3;
        if (weight >= best)
            chief = task;
        best = MAX(best, weight);
    }
    return chief;
}

static const char *describe(Arena *arena, const Task *chief) {
    const DiffRow *row = chief->row;
    const char *verb =
        chief->action == REMOVE                                                        ? "removes"
        : chief->action == REWIRE                                                      ? "rewires"
        : !node_is(row->before, row->after->op->name)                                  ? "makes"
        : row->kind == DIFF_SAME && !string_equal(row->before->name, row->after->name) ? "renames"
                                                                                       : "changes";
    return arena_format(arena, "%s %s", verb, (row->after ? row->after : row->before)->op->name);
}

static Node *find_root(const Replayer *replayer, const Task *first, const Task *chief) {
    Node *root = current_node(replayer, chief);
    for (const Task *task = first; !chief->row->before && task; task = task->next)
        if (task->row->before && (!root || task->action != REWIRE))
            root = current_node(replayer, task);
    return root && root->alive ? root : NULL;
}

static bool rewrite(const Replayer *replayer, Task *first) {
    const Replay *replay = replayer->replay;
    const Task *chief = find_chief(first);
    Edit edit = edit_begin(replay->model, replay->pass, describe(&replay->model->arena, chief),
                           find_root(replayer, first, chief));
    edit.keep_unused = true;
    Transplant transplant = {&edit, replay->of_after};
    NodeList orphans = {0};
    for (const Task *task = first; task; task = task->next)
        do_task(replayer, &transplant, task, &orphans);
    for (const Task *task = first; task; task = task->next) {
        Node *old = current_node(replayer, task);
        if (task->action == REMOVE && node_is_const(old))
            LIST_PUSH(&orphans, old);
        else if (task->action == REMOVE || task->action == REPLACE)
            edit_remove(&edit, old);
    }
    for (size_t i = 0; i < orphans.count; i++)
        if (!node_is_read(orphans.items[i]))
            edit_remove(&edit, orphans.items[i]);
    LIST_FREE(&orphans);
    bool is_done = edit_commit(&edit);
    for (Task *task = first; task; task = task->next)
        task->is_done = is_done;
    return is_done;
}

/* One rewrite may not fit the graph that the others leave meanwhile. All together always do. */
static bool rewrite_the_rest(const Replayer *replayer, Task *first) {
    Task *last = first;
    for (Task *task = first + 1; task < replayer->end; task++)
        if (is_active(task) && !task->is_done)
            last = last->next = task;
    last->next = NULL;
    return rewrite(replayer, first);
}

static void carry_over(const Replayer *replayer) {
    for (const Task *task = replayer->tasks; task < replayer->end; task++) {
        Node *node = current_node(replayer, task);
        if (!node || task->action > REWIRE)
            continue;
        const Node *source = task->row->after;
        replayer->replay->of_after[source->id] = node;
        for (int port = 0; port < MIN(node->output_count, source->output_count); port++)
            transplant_facts(node->outputs[port], source->outputs[port]);
    }
}

bool replay_diff(const Replay *replay, const Diff *diff, Error *error) {
    Arena arena = {0};
    Replayer replayer = {replay, ARENA_NEW(&arena, Task, diff->rows.count),
                         .before_tasks = ARENA_NEW(&arena, Task *, diff->before->node_count),
                         .after_tasks = ARENA_NEW(&arena, Task *, diff->after->node_count)};
    replayer.end = replayer.tasks + diff->rows.count;
    index_tasks(&replayer, diff);
    choose_actions(&replayer);
    group_tasks(&replayer);
    carry_over(&replayer);
    bool succeeded = true;
    for (Task *task = replayer.tasks; succeeded && task < replayer.end; task++)
        if (is_active(task) && !task->is_done)
            succeeded = rewrite(&replayer, task) || rewrite_the_rest(&replayer, task);
    arena_free(&arena);
    return succeeded || error_set(error, "%s", replay->model->edit_error.message);
}
