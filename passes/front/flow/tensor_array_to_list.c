/* A TensorArray's "flow" passes from each write to the next reader, so it can stand for the array's
 * contents, as a TensorList does. The handle is then not needed. */
#include "passes/front/flow/flow.h"

#define ARRAY_USERS                                                                                \
    "tf.TensorArrayReadV3 tf.TensorArrayWriteV3 tf.TensorArrayScatterV3 tf.TensorArrayGatherV3 "   \
    "tf.TensorArraySizeV3 tf.TensorArrayConcatV3"
#define FLOW_CARRIERS                                                                              \
    "tf.TensorArrayWriteV3 tf.TensorArrayScatterV3 tf.Identity tf.IdentityN tf.While "             \
    "tf.StatelessWhile tf.If tf.StatelessIf tf.Case"

static const struct ListOp {
    const char *array_op, *list_op;
    int count;
    int ports[3]; /* of the array op; the flow is the first */
} list_ops[] = {
    {"tf.TensorArrayReadV3", "TensorListGetItem", 2, {2, 1}},
    {"tf.TensorArrayWriteV3", "TensorListSetItem", 3, {3, 1, 2}},
    {"tf.TensorArrayScatterV3", "TensorListScatterIntoExistingList", 3, {3, 2, 1}},
    {"tf.TensorArrayGatherV3", "TensorListGather", 2, {2, 1}},
    {"tf.TensorArrayConcatV3", "TensorListConcat", 1, {1}},
    {"tf.TensorArraySizeV3", "TensorListLength", 1, {1}},
};

/* TensorArray.stack() is Gather(Range(0, Size(array), 1)). */
static bool gathers_all(const Node *node) {
    if (!node_is(node, "tf.TensorArrayGatherV3") || !tensor_counts_from_zero(node_input(node, 1)))
        return false;
    const Node *size = node_source(node_source(node, 1), 1);
    return node_is(size, "tf.TensorListLength") && node_input(size, 0) == node_input(node, 2);
}

static void convert_user(PassRun *run, Node *node, bool may_grow) {
    const struct ListOp *row = list_ops;
    while (!node_is(node, row->array_op))
        row++;
    Tensor *inputs[3];
    for (int i = 0; i < row->count; i++)
        if (!(inputs[i] = node_input(node, row->ports[i])))
            return;
    bool stacks = gathers_all(node);
    Attribute grows = {"resize_if_index_out_of_bounds", value_boolean(true)};
    NodeSpec spec = {.inputs = TENSORS(inputs, stacks ? 1 : row->count),
                     .attributes = &grows,
                     .attribute_count = may_grow && row->count == 3,
                     .output_count = node->output_count};
    Edit edit = pass_edit(run, row->array_op + strlen("tf."), node);
    edit_replace_node(&edit, node,
                      flow_add_node(&edit, stacks ? "TensorListStack" : row->list_op, spec));
    pass_commit(run, &edit);
}

static Tensor *element_shape(Edit *edit, const Node *array) {
    const Value *value = node_attribute(array, "element_shape");
    if (!value || value->kind != VALUE_SHAPE || value->shape->rank < 0)
        return BUILD(edit, "i64(-1)");
    Shape shape = *value->shape;
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = dim_is_number(shape.dims[i]) ? shape.dims[i] : -1;
    return BUILD(edit, "i64($0)", INTEGERS(shape.dims, shape.rank));
}

static void convert_array(PassRun *run, Node *array) {
    if (array->output_count != 2 || !node_input(array, 0))
        return;
    Edit edit = pass_edit(run, "TensorArrayV3", array);
    Tensor *inputs[] = {element_shape(&edit, array), node_input(array, 0)};
    Attribute type = {"element_dtype", value_type(node_type(array, "dtype"))};
    Node *list = flow_add_node(&edit, "TensorListReserve",
                               (NodeSpec){.name = array->name,
                                          .inputs = TENSORS(inputs, 2),
                                          .attributes = &type,
                                          .attribute_count = 1,
                                          .output_count = 1});
    /* Loops still pass the handle around, until they find that nothing needs it. */
    edit_redirect(&edit, array->outputs[0], BUILD(&edit, "i32(0)"));
    edit_redirect(&edit, array->outputs[1], list->outputs[0]);
    pass_commit(run, &edit);
}

/* The file gives each flow the type f32, whatever its array holds. Lowering finds the types anew.
 */
static void forget_types(PassRun *run, Node *node) {
    (void)run;
    for (int port = 0; port < node->output_count; port++)
        node->outputs[port]->type = TYPE_UNKNOWN;
}

/* A write does not say whether its array grows. Growing does no harm to one that need not. */
static void convert_arrays(PassRun *run) {
    NodeList nodes = {0};
    model_list_nodes(run->model, "tf.TensorArrayV3", &nodes);
    if (nodes.count)
        pass_visit(run, FLOW_CARRIERS, forget_types);
    bool may_grow = false;
    while (nodes.count)
        may_grow |= node_flag(LIST_POP(&nodes), "dynamic_size");
    model_list_nodes(run->model, ARRAY_USERS, &nodes);
    for (size_t i = 0; i < nodes.count && pass_continue(run, i, nodes.count); i++)
        if (node_is_present(nodes.items[i]))
            convert_user(run, nodes.items[i], may_grow);
    LIST_FREE(&nodes);
    pass_visit(run, "tf.TensorArrayV3", convert_array);
}

const Pass tensor_array_to_list_pass = {
    .name = "tensor-array-to-list",
    .phase = PHASE_FRONT,
    .summary = "Spells TensorFlow 1's TensorArrays as TensorFlow 2's lists",
    .formula = "TensorArrayWriteV3(handle, i, x, flow) -> TensorListSetItem(flow, i, x)\n"
               "and likewise for creating, reading, scattering, gathering and measuring",
    .condition = "Each op takes the flow of the last write, as tf.TensorArray arranges it.",
    .benefit = "A list is a value, with no state behind a handle; one set of passes serves both.",
    .example = "x = Parameter() : f32[2]\n"
               "array = tf.TensorArrayV3(i32(1), dtype=f32) : ?[...], ?[...]\n"
               "flow = tf.TensorArrayWriteV3(array:0, i32(0), x, array:1)\n"
               "y = Result(tf.TensorArrayReadV3(array:0, i32(0), flow))\n",
    .run = convert_arrays,
};
