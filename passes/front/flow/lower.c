#include "passes/front/flow/lower.h"

#define LIST_ATTRIBUTES "element_dtype shape_type num_elements resize_if_index_out_of_bounds"
#define BRANCH_ATTRIBUTES "Tcond Tin Tout output_shapes then_branch else_branch branches"

enum {
    MAX_COMPARISON_DEPTH = 12
};

void parameter_take_facts(Node *parameter, const Tensor *outer) {
    Tensor *inner = parameter->outputs[0];
    inner->type = outer->type ? outer->type : inner->type;
    inner->shape = outer->shape;
    inner->constant = outer->constant;
    inner->elements = outer->elements;
}

void bodies_take_facts(Node *node) {
    for (int b = 0; b < node->body_count; b++)
        for (int i = 0; i < node->bodies[b].input_count; i++) {
            const PortLink *link = &node->bodies[b].inputs[i];
            if (node_input(node, link->port))
                parameter_take_facts(link->inner, node_input(node, link->port));
        }
}

bool parameter_take_constant(Edit *edit, Node *parameter, const Tensor *outer) {
    if (!outer->constant)
        return false;
    edit_move_to(edit, parameter->graph, parameter);
    Tensor *constant = edit_add_constant(edit, outer->constant);
    constant->producer->name = outer->producer->name;
    constant->producer->origin = outer->producer->origin;
    edit_redirect(edit, parameter->outputs[0], constant);
    edit_remove(edit, parameter);
    return true;
}

Tensor *condition_as_boolean(Edit *edit, Tensor *condition) {
    if (condition->type == TYPE_BOOLEAN || condition->type == TYPE_UNKNOWN)
        return condition;
    if (condition->shape.rank != 0)
        edit_fail(edit, "its condition is %s, not one value",
                  tensor_label(edit->model->symbols, condition).text);
    return BUILD(edit, "NotEqual($0, 0)", condition);
}

bool graph_holds_iterator(const Graph *graph) {
    FOR_EACH_NODE (node, graph)
        if (node_is(node, "TensorIterator"))
            return true;
    return false;
}

static Comparison compare_dims(const Symbols *symbols, Dim count, Dim size) {
    if (dim_is_number(count) && dim_is_number(size))
        return (Comparison){count >= size, count <= size};
    bool is_same = dim_same(count, size);
    return (Comparison){is_same, is_same || (dim_is_number(count) && count <= 0 &&
                                             dim_never_negative(symbols, size))};
}

static Comparison compare_within(const Tensor *count, Dim size, int depth) {
    const Node *node = count->producer;
    Dim value = DIM_UNKNOWN;
    tensor_dims(count, &value, 1);
    Comparison known = compare_dims(node->graph->model->symbols, value, size);
    bool is_minimum = node_is(node, "Minimum");
    if (depth == 0 || (known.at_least && known.at_most))
        return known;
    if (node_is(node, "Identity") || (node_is(node, "Convert") && count->type == TYPE_I64 &&
                                      node_input(node, 0)->type == TYPE_I32))
        return compare_within(node_input(node, 0), size, depth - 1);
    if (!is_minimum && !node_is(node, "Maximum"))
        return known;
    Comparison a = compare_within(node_input(node, 0), size, depth - 1);
    Comparison b = compare_within(node_input(node, 1), size, depth - 1);
    return is_minimum ? (Comparison){a.at_least && b.at_least, a.at_most || b.at_most}
                      : (Comparison){a.at_least || b.at_least, a.at_most && b.at_most};
}

/* dynamic_rnn counts to min(n, max(1, n)), which no polynomial in n expresses. */
Comparison count_compare(const Tensor *count, Dim size) {
    return compare_within(count, size, MAX_COMPARISON_DEPTH);
}

static void refuse_primitive(Lower *lower) {
    edit_fail(lower->edit, "its loop or condition was not recovered; `graphstep why MODEL "
                           "control-flow-recovery` tells why");
}

static void refuse_while(Lower *lower) {
    edit_fail(lower->edit, "the passes loop-back-edge and loop-condition must take it apart first");
}

#define PRIMITIVE(name)                                                                            \
    {                                                                                              \
        name, .attributes = "frame_name is_constant parallel_iterations N num_outs",               \
              .lower = refuse_primitive                                                            \
    }
#define WHILE(name)                                                                                \
    { name, .attributes = "body cond output_shapes parallel_iterations", .lower = refuse_while }
#define BRANCH(name, function)                                                                     \
    { name, NULL, BRANCH_ATTRIBUTES, function, .inputs = 1, .prepare_bodies = bodies_take_facts }

const Lowering tf_flow_lowerings[] = {
    PRIMITIVE("Enter"),
    PRIMITIVE("Exit"),
    PRIMITIVE("Merge"),
    PRIMITIVE("Switch"),
    PRIMITIVE("_SwitchN"),
    PRIMITIVE("NextIteration"),
    PRIMITIVE("LoopCond"),
    WHILE("While"),
    WHILE("StatelessWhile"),
    BRANCH("If", branch_lower),
    BRANCH("StatelessIf", branch_lower),
    BRANCH("Case", case_lower),
    BRANCH("StatelessCase", case_lower),
    {"Loop", .lower = loop_lower, .inputs = 2, .prepare_bodies = loop_prepare},

    {"TensorListFromTensor", "Identity($0)", LIST_ATTRIBUTES},
    {"TensorListStack", "Identity($0)", LIST_ATTRIBUTES},
    {"TensorListGetItem", "Gather($0, $1, 0)", LIST_ATTRIBUTES},
    {"TensorListGather", "Gather($0, $1, 0)", LIST_ATTRIBUTES},
    {"TensorListLength", "Gather(ShapeOf($0, output_type=i32), 0, 0)", LIST_ATTRIBUTES},
    {"TensorListReserve", NULL, LIST_ATTRIBUTES, list_lower_reserve, .inputs = 2},
    {"EmptyTensorList", NULL, LIST_ATTRIBUTES, list_lower_reserve, .inputs = 2},
    {"TensorListSetItem", NULL, LIST_ATTRIBUTES, list_lower_write, .inputs = 3},
    {"TensorListScatterIntoExistingList", NULL, LIST_ATTRIBUTES, list_lower_write, .inputs = 3},
    {"TensorListPushBack", NULL, LIST_ATTRIBUTES, list_lower_append, .inputs = 2},
    {"TensorListResize", NULL, LIST_ATTRIBUTES, list_lower_resize, .inputs = 2},
    {"TensorListConcat", NULL, LIST_ATTRIBUTES " element_shape", list_lower_concat, .inputs = 1},
    {"TensorListConcatV2", NULL, LIST_ATTRIBUTES, list_lower_concat, .inputs = 1},
    /* graphstep's own: the list with zeros added, up to a length. */
    {"TensorListExtend", .lower = list_lower_extend, .inputs = 2},
    {0},
};
