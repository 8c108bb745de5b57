/* The suite is linked with --wrap=edit_commit, so that it sees each step as it is first reached. */
#include "passes/pipeline.h"
#include "src/base/random.h"
#include "src/graph/check.h"
#include "src/rewrite/build.h"
#include "tests/support/support.h"

/* Everything that the journal must bring back: nodes, order, edges, attributes and readers. */
static char *take_snapshot(const Model *model) {
    Text text = {0};
    NodeList nodes = {0};
    graph_list_nodes(model->graph, &nodes);
    for (size_t i = 0; i < nodes.count; i++) {
        const Node *node = nodes.items[i];
        text_format(&text, "%u %s %s in graph %u, %d controls:", node->id, node->name,
                    node->op->name, node->graph->id, node->control_count);
        for (int port = 0; port < node->input_count; port++)
            text_format(&text, " %d:%d",
                        node_input(node, port) ? (int)node_producer(node, port)->id : -1,
                        node_input(node, port) ? node_input(node, port)->port : -1);
        for (int j = 0; j < node->attribute_count; j++) {
            text_format(&text, " %s=", node->attributes[j].name);
            value_print(&text, NULL, node->attributes[j].value);
        }
        for (int port = 0; port < node->output_count; port++) {
            FOR_EACH_READER (reader, node->outputs[port]) {
                text_format(&text, " %d>%u:%d", port, reader->node->id, input_port(reader));
            }
        }
        text_append(&text, "\n");
    }
    LIST_FREE(&nodes);
    return text.characters;
}

static LIST(char *) snapshots; /* by step; the wrapper has no other place to put them */

static void record_step(const Model *model) {
    if (snapshots.count == model->history.step)
        LIST_PUSH(&snapshots, take_snapshot(model));
}

// NOLINTBEGIN(bugprone-reserved-identifier): the linker gives these names
bool __real_edit_commit(Edit *edit), __wrap_edit_commit(Edit *edit);
Edit __real_edit_begin(Model *model, int pass, const char *rule, Node *root);
Edit __wrap_edit_begin(Model *model, int pass, const char *rule, Node *root);

Edit __wrap_edit_begin(Model *model, int pass, const char *rule, Node *root) {
    record_step(model);
    return __real_edit_begin(model, pass, rule, root);
}

bool __wrap_edit_commit(Edit *edit) {
    bool succeeded = __real_edit_commit(edit);
    record_step(edit->model);
    return succeeded;
}
// NOLINTEND(bugprone-reserved-identifier)

static void assert_step(Model *model, size_t step) {
    Error error;
    history_seek(model, step);
    char *snapshot = take_snapshot(model);
    assert_string_equal(snapshot, snapshots.items[step]);
    assert_ok(model_check(model, &error), &error);
    free(snapshot);
}

/* Frees the session. */
static void assert_every_step(Session *session) {
    Model *model = session->model;
    size_t last = history_last_step(model);
    assert_int_equal(snapshots.count, last + 1);
    for (size_t step = last + 1; step-- > 0;)
        assert_step(model, step);
    for (size_t step = 0; step <= last; step++)
        assert_step(model, step);
    Random random = {1};
    for (int jump = 0; jump < 50; jump++)
        assert_step(model, random_bits(&random) % (last + 1));
    while (snapshots.count)
        free(LIST_POP(&snapshots));
    LIST_FREE(&snapshots);
    session_free(session);
}

static void seeking_gives_what_running_gave(void **state) {
    (void)state;
    assert_every_step(support_open("examples/tour.gst"));
    for (const Pass *const *pass = builtin_passes; *pass; pass++)
        assert_every_step(support_run((*pass)->example, NULL));
}

static Node *pick_node(Model *model, Random *random) {
    NodeList nodes = {0};
    model_list_nodes(model, "Parameter Add Abs", &nodes);
    Node *node = nodes.items[random_bits(random) % nodes.count];
    LIST_FREE(&nodes);
    return node;
}

/* Some of these would make a cycle, and are undone; others make the edits move nodes. */
static void edit_at_random(Model *model, Random *random) {
    Node *node = pick_node(model, random);
    Tensor *a = pick_node(model, random)->outputs[0], *b = pick_node(model, random)->outputs[0];
    Edit edit = edit_begin(model, 0, "random", node);
    edit.keep_unused = random_bits(random) % 8 != 0;
    if (!node->input_count)
        edit_redirect(&edit, node->outputs[0], BUILD(&edit, "Abs($0)", node->outputs[0]));
    else if (random_bits(random) % 2)
        edit_set_input(&edit, node, 0, BUILD(&edit, "Add($0, $1)", a, b));
    else if (a != node->outputs[0] && b != node->outputs[0])
        edit_replace(&edit, node, BUILD(&edit, "Add(Abs($0), $1)", a, b));
    edit_commit(&edit);
}

static const char small_graph[] = "x = Parameter() : f32[2]\nz = Parameter() : f32[2]\n"
                                  "a = Abs(x)\nb = Add(a, z)\nc = Abs(z)\n"
                                  "y = Result(Add(b, c))\nother = Result(c)\n";

static void seeking_undoes_any_run_of_edits(void **state) {
    (void)state;
    Session *session = support_read(small_graph);
    Random random = {7};
    for (int i = 0; i < 300; i++)
        edit_at_random(session->model, &random);
    assert_true(history_last_step(session->model) > 100);
    assert_every_step(session);
}

static void a_fork_leaves_no_trace(void **state) {
    (void)state;
    Session *session = support_read(small_graph);
    Model *model = session->model;
    Random random = {11};
    for (int i = 0; i < 60; i++)
        edit_at_random(model, &random);
    history_seek(model, 5);
    Fork *fork = history_fork(model);
    for (int i = 0; i < 10; i++)
        edit_at_random(model, &random);
    history_rejoin(model, fork);
    assert_int_equal(model->history.step, 5);
    assert_every_step(session);
}

static void a_fused_node_knows_its_sources_and_its_change(void **state) {
    (void)state;
    Session *session = support_run("x = Parameter() : f32[2]\ngate = onnx.Sigmoid(x)\n"
                                   "act = onnx.Mul(x, gate)\ny = Result(act)\n",
                                   NULL);
    Model *model = session->model;
    NodeList sources = {0};
    history_list_sources(model, node_producer(model->graph->last, 0), &sources);
    assert_int_equal(sources.count, 2);
    assert_string_equal(sources.items[0]->op->name, "onnx.Sigmoid");
    assert_string_equal(sources.items[1]->op->name, "onnx.Mul");
    Change change = history_change(model, 0, history_last_step(model));
    assert_int_equal(change.removed.count, 2);
    assert_int_equal(change.added.count, 1);
    assert_int_equal(change.rewired.count, 0);
    change_free(&change);
    LIST_FREE(&sources);
    assert_every_step(session);
}

static void the_check_names_what_is_broken(void **state) {
    (void)state;
    Error error;
    Session *session = support_read(small_graph);
    Node *node = model_find_node(session->model, "b", &error);
    node->outputs[0]->reader_count++;
    assert_false(model_check(session->model, &error));
    assert_contains(error.message, "node b: output 0: expected 1 readers");
    node->outputs[0]->reader_count--;
    node->inputs[0].tensor = model_find_node(session->model, "c", &error)->outputs[0];
    assert_false(model_check(session->model, &error));
    assert_contains(error.message, "node b: input 0: expected c to come earlier");
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(seeking_gives_what_running_gave),
        cmocka_unit_test(seeking_undoes_any_run_of_edits),
        cmocka_unit_test(a_fork_leaves_no_trace),
        cmocka_unit_test(a_fused_node_knows_its_sources_and_its_change),
        cmocka_unit_test(the_check_names_what_is_broken),
    };
    return cmocka_run_group_tests_name("history", tests, NULL, NULL);
}
