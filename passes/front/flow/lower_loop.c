/* The assembly of a tf.Loop, once shapes are known. It becomes a TensorIterator if it is sure to
 * run once for each slice, and otherwise a Loop. */
#include "passes/front/flow/draft.h"
#include "passes/front/flow/lower.h"

/* The body is lowered once, before anyone knows what it does to the carried tensors. So lowering
 * is told their ranks only; the new node's inference then finds the sizes that hold throughout. */
static void prepare_input(const LoopInput *input, Symbols *symbols) {
    parameter_take_facts(input->link.inner, input->outer);
    if (input_is_invariant(input))
        return;
    Tensor *inner = input->link.inner->outputs[0];
    inner->constant = NULL;
    inner->elements = NULL;
    if (input->link.sliced && inner->shape.rank > 0)
        inner->shape.dims[0] = 1;
    for (int i = 0; !input->link.sliced && i < inner->shape.rank; i++)
        inner->shape.dims[i] = dim_fresh(symbols);
}

void loop_prepare(Node *node) {
    Draft draft;
    if (!draft_read(&draft, NULL, node))
        return;
    for (size_t i = 0; i < draft.inputs.count; i++)
        prepare_input(draft.inputs.items[i], node->graph->model->symbols);
    draft_free(&draft);
}

static void check_input(Edit *edit, const LoopInput *input) {
    const Shape *shape = &input->outer->shape;
    const char *name = node_source_name(input->outer->producer);
    int next_rank = input->next ? node_input(input->next, 0)->shape.rank : RANK_UNKNOWN;
    if (shape->rank >= 0 && next_rank >= 0 && next_rank != shape->rank)
        edit_fail(edit, "the variable that starts as %s changes its rank from %d to %d", name,
                  shape->rank, next_rank);
    if (input->link.sliced && shape->rank < 1)
        edit_fail(edit, "it slices %s, whose rank is 0 or unknown", name);
    else if (input->link.sliced && input->link.end >= 0 &&
             dim_conflict(shape->dims[0], input->link.end + 1))
        edit_fail(edit, "a constant in the model fixes the sequence length at %lld, and %s is %s",
                  (long long)input->link.end + 1, name,
                  tensor_label(edit->model->symbols, input->outer).text);
}

/* A size in the body, as a vector outside: a number, or the size of an input. NULL for any other.
 */
static Tensor *build_outer_size(Draft *draft, Dim size) {
    if (dim_is_number(size))
        return BUILD(draft->edit, "i64([$0])", size);
    for (size_t i = 0; i < draft->inputs.count; i++) {
        const LoopInput *input = draft->inputs.items[i];
        const Shape *inner = input->link.inner ? &input->link.inner->outputs[0]->shape : NULL;
        for (int axis = 0; inner && axis < MIN(inner->rank, input->outer->shape.rank); axis++)
            if (dim_same(inner->dims[axis], size))
                return lower_dimensions(draft->edit, input->outer, axis, axis + 1);
    }
    return NULL;
}

/* A list that starts blank and is carried takes its elements' shape from what the body writes. */
static void shape_blank_list(Draft *draft, LoopInput *input) {
    const Node *blank = input->next ? list_find_blank(input->outer) : NULL;
    const Tensor *rows = blank ? list_find_rows(node_input(input->next, 0)) : NULL;
    if (!rows || rows->shape.rank < 1)
        return;
    draft_move_outside(draft);
    Tensor *sizes[MAX_RANK] = {BUILD(draft->edit, "i64($0)", INTEGERS(rows->shape.dims, 0))};
    for (int axis = 1; axis < rows->shape.rank; axis++)
        if (!(sizes[axis] = build_outer_size(draft, rows->shape.dims[axis])))
            return;
    Tensor *shape = BUILD(draft->edit, "Concat($0, axis=0)", TENSORS(sizes, rows->shape.rank));
    input->outer = list_build_zeros(draft->edit, blank, rows->type, shape);
}

static bool runs_once_per_slice(const Draft *draft) {
    bool has_slices = false;
    for (size_t i = 0; i < draft->inputs.count; i++) {
        const LoopInput *input = draft->inputs.items[i];
        if (!input->link.inner || !input->link.sliced)
            continue;
        Dim length = input->outer->shape.dims[0];
        Comparison trips = count_compare(draft->trips, length);
        if (!trips.at_least || !trips.at_most || length == 0)
            return false;
        has_slices = true;
    }
    return has_slices && tensor_is_true(draft->first_condition) &&
           tensor_is_true(node_input(draft->condition, 0));
}

static void become_iterator(Draft *draft) {
    edit_remove(draft->edit, draft->condition);
    draft->condition = NULL;
    for (size_t i = 0; i < draft->inputs.count; i++)
        if (draft->inputs.items[i]->link.sliced)
            draft->inputs.items[i]->link.end = -1;
}

/* OpenVINO runs a Loop with sliced inputs over all the slices, so this one picks its own. */
static void pick_slice(Draft *draft, LoopInput *sliced) {
    Edit *edit = draft->edit;
    Node *slice = sliced->link.inner;
    if (!draft->iteration) {
        draft_move_inside(draft, draft->graph->first);
        draft->iteration = edit_add_parameter(edit, NULL, TYPE_I64, &SHAPE(1));
    }
    Node *whole = draft_add_input(draft, sliced->outer->producer->name, sliced->outer)->link.inner;
    parameter_take_facts(whole, sliced->outer);
    draft_move_inside(draft, slice);
    edit_replace(edit, slice,
                 BUILD(edit, "Gather($0, $1, 0)", whole->outputs[0], draft->iteration->outputs[0]));
    sliced->link.inner = NULL;
}

/* A last value without a back edge stands for a list that is zeros until its one write. */
static void start_as_zeros(Draft *draft, Node *result) {
    const Tensor *value = node_input(result, 0);
    Shape shape = value->shape;
    if (shape.rank < 0 || value->type == TYPE_UNKNOWN)
        return;
    for (int i = 0; i < shape.rank; i++)
        shape.dims[i] = dim_is_number(shape.dims[i]) ? shape.dims[i] : 1;
    draft_move_outside(draft);
    Tensor *zeros =
        BUILD(draft->edit, "Broadcast($0, $1)", build_operand(draft->edit, VALUE(0), value->type),
              INTEGERS(shape.dims, shape.rank));
    draft_add_input(draft, NULL, zeros)->next = result;
}

static void become_loop(Draft *draft) {
    Edit *edit = draft->edit;
    bool *is_carried = memory_allocate(draft->output_count + 1, sizeof *is_carried);
    for (size_t i = 0, count = draft->inputs.count; i < count; i++) {
        LoopInput *input = draft->inputs.items[i];
        if (input->link.inner && input->link.sliced)
            pick_slice(draft, input);
        if (input->output)
            is_carried[input->output - draft->outputs] = true;
    }
    for (int i = 0; i < draft->output_count; i++) {
        const PortLink *link = &draft->outputs[i].link;
        if (link->inner && !link->sliced && !is_carried[i])
            start_as_zeros(draft, link->inner);
    }
    free(is_carried);
    draft_move_outside(draft);
    draft->first_condition = condition_as_boolean(edit, draft->first_condition);
    draft_move_inside(draft, draft->condition);
    edit_set_input(edit, draft->condition, 0,
                   condition_as_boolean(edit, node_input(draft->condition, 0)));
}

/* Where a Loop does not run at all, OpenVINO leaves in its gathered outputs what the last call put
 * there. This is how many of their rows count; NULL if all do. */
static Tensor *count_valid_rows(Draft *draft) {
    if (tensor_is_true(draft->first_condition) && count_compare(draft->trips, 1).at_least)
        return NULL;
    draft_move_outside(draft);
    if (tensor_is_true(draft->first_condition) && count_compare(draft->trips, 0).at_least)
        return BUILD(draft->edit, "Reshape($0, [1])", draft->trips);
    return BUILD(
        draft->edit,
        "Select(LogicalAnd(Reshape($0, [1]), Reshape(NotEqual($1, 0), [1])), i64([$2]), [0])",
        draft->first_condition, draft->trips, INT32_MAX);
}

static void assemble_loop(Draft *draft) {
    Edit *edit = draft->edit;
    for (size_t i = 0; i < draft->inputs.count; i++) {
        LoopInput *input = draft->inputs.items[i];
        shape_blank_list(draft, input);
        check_input(edit, input);
        if (input_is_invariant(input) && !input->next &&
            parameter_take_constant(edit, input->link.inner, input->outer))
            input->link.inner = NULL;
    }
    if (edit->failed)
        return;
    bool is_iterator = runs_once_per_slice(draft) && !graph_holds_iterator(draft->graph);
    if (is_iterator)
        become_iterator(draft);
    else
        become_loop(draft);
    draft_prune(draft);
    draft->valid_rows = is_iterator ? NULL : count_valid_rows(draft);
    draft_replace_node(draft, model_find_op(edit->model, is_iterator ? "TensorIterator" : "Loop"));
}

void loop_lower(Lower *lower) {
    Draft draft;
    if (!draft_read(&draft, lower->edit, lower->node)) {
        edit_fail(lower->edit, "it lacks a body with a condition");
        return;
    }
    assemble_loop(&draft);
    draft_free(&draft);
}
