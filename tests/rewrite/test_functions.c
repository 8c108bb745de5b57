/* A user's rule may hand any node to any guard or builder. */
#include "tests/support/support.h"

static const char graph[] = "x = Parameter() : f32[1,2,4,4]\n"
                            "shapeless = Parameter() : f32[...]\n"
                            "number = Const(2) : f32[]\n"
                            "w = Const(random=1) : f32[2,2,1,1]\n"
                            "unary = Abs(x)\n"
                            "opaque = custom.Source()\n"
                            "sum = ReduceMean(shapeless, [1])\n"
                            "product = MatMul(x, unary)\n"
                            "select = Select(Less(x, unary), x, number)\n"
                            "batch = SpaceToBatch(x, [1,1,2,2], [0,0,0,0], [0,0,0,0])\n"
                            "conv = Convolution(batch, w, strides=[1,1], dilations=[1,1], "
                            "pads_begin=[0,0], pads_end=[0,0])\n"
                            "space = BatchToSpace(conv, [1,1,2,2], [0,0,0,0], [0,0,0,0])\n"
                            "y = Result(Add(Add(Add(Add(space, select), product), sum), opaque))\n";

/* False if the function does not take such arguments. */
static bool call(Model *model, const RuleFunction *function, Value *arguments, int count) {
    if (!function_fit_arguments(function, arguments, count))
        return false;
    if (function->guard) {
        Guard guard = {arguments, model, &model->arena};
        function->guard(&guard);
        return true;
    }
    Edit edit = edit_begin(model, 0, function->name, NULL);
    assert_true(function->build(&edit, arguments).kind != VALUE_NONE || edit.failed ||
                arguments[0].kind == VALUE_NONE);
    edit_fail(&edit, "only a trial");
    assert_false(edit_commit(&edit));
    return true;
}

/* The first three arguments take every value, and later ones repeat them. */
static void call_with_all(Model *model, const RuleFunction *function, const Value *values,
                          size_t value_count) {
    int least, count;
    op_count_ports(function->parameters, &least, &count);
    size_t combinations = 1, accepted = 0;
    for (int i = 0; i < MIN(count, 3); i++)
        combinations *= value_count;
    for (size_t combination = 0; combination < combinations; combination++) {
        Value arguments[MAX_ARGUMENTS];
        size_t rest = combination;
        for (int i = 0; i < count; i++, rest /= value_count)
            arguments[i] = i < 3 ? values[rest % value_count] : arguments[i - 3];
        accepted += call(model, function, arguments, count);
    }
    if (!accepted)
        fail_msg("%s was never called: give the graph a node that it takes", function->name);
}

static void no_function_crashes_on_an_unexpected_node(void **state) {
    (void)state;
    static const char *const names[] = {"x",      "shapeless", "number", "unary", "opaque", "sum",
                                        "select", "product",   "batch",  "conv",  "space"};
    Session *session = support_read(graph);
    Value values[COUNT_OF(names) + 1] = {BUILD_NONE};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Error error;
        const Node *node = model_find_node(session->model, names[i], &error);
        assert_ok(node, &error);
        values[i + 1] = value_tensor(node->outputs[0]);
    }
    const Vocabulary *vocabulary = &session->pipeline->vocabulary;
    assert_true(vocabulary->functions.count > 1);
    for (size_t i = 0; i < vocabulary->functions.count; i++)
        for (const RuleFunction *row = vocabulary->functions.items[i]; row->name; row++)
            call_with_all(session->model, row, values, COUNT_OF(values));
    session_free(session);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(no_function_crashes_on_an_unexpected_node)};
    return cmocka_run_group_tests_name("functions", tests, NULL, NULL);
}
