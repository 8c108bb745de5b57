#include "passes/front/lowering.h"

#include "src/graph/infer.h"

typedef struct Lowerer {
    PassRun *run;
    const Frontend *frontend;
    Map rows; /* from an op's address to its RowList */
    Arena arena;
    size_t done, total;
} Lowerer;

/* An op's rows: one for each version in which its meaning changed. */
typedef struct RowList {
    const Lowering *row;
    const struct RowList *next;
} RowList;

static const RowList *rows_of(Lowerer *lowerer, const Op *op) {
    void **slot = map_slot_number(&lowerer->rows, (uintptr_t)op);
    if (*slot)
        return *slot;
    const char *name = op->name + strlen(lowerer->frontend->prefix);
    RowList *list = ARENA_NEW(&lowerer->arena, RowList, 1);
    for (const Lowering *const *family = lowerer->frontend->families; *family; family++)
        for (const Lowering *row = *family; row->op; row++)
            if (string_equal(row->op, name))
                list = arena_copy(&lowerer->arena, &(RowList){row, list}, sizeof *list);
    return *slot = list;
}

static const Lowering *find_row(Lowerer *lowerer, Node *node) {
    const Lowering *best = NULL;
    const RowList *rows = rows_of(lowerer, node->op);
    for (const RowList *list = rows; list->row; list = list->next)
        if (list->row->since <= node->version && (!best || list->row->since > best->since))
            best = list->row;
    if (!best && rows->row)
        node->refusal = arena_format(&lowerer->run->model->arena, "it is not supported at opset %d",
                                     node->version);
    return best;
}

/* Where `name` ends in a list such as "alpha=0.01 axis", or NULL. */
static const char *find_listed(const char *list, const char *name) {
    size_t length = strlen(name);
    for (const char *at = list; at && *at; at = strchrnul(at, ' '), at += *at == ' ')
        if (strncmp(at, name, length) == 0 && strchr(" =", at[length]))
            return at + length;
    return NULL;
}

static void refuse_unlisted_attributes(Lower *lower, const Frontend *frontend) {
    for (int i = 0; i < lower->node->attribute_count; i++) {
        const char *name = lower->node->attributes[i].name;
        if (*name != '_' && !find_listed(lower->row->attributes, name) &&
            !find_listed(frontend->ignored_attributes, name))
            edit_fail(lower->edit, "its attribute '%s' is not supported", name);
    }
}

static bool parse_default(Lower *lower, const char *name, Value *out) {
    const char *listed = find_listed(lower->row->attributes, name);
    if (!listed || *listed != '=')
        return false;
    Error error;
    Parser parser = parser_start(&lower->edit->model->arena, name, listed + 1, &error);
    const Expression *expression = parser_expression(&parser);
    if (!expression)
        return false;
    bool is_word = expression->kind == EXPRESSION_NAME;
    *out = is_word ? value_string(expression->name) : expression->value;
    return true;
}

static bool look_up(void *context, const char *name, Value *out) {
    Lower *lower = context;
    const Value *attribute = node_attribute(lower->node, name);
    if (attribute)
        *out = *attribute;
    else if (string_equal(name, "inputs"))
        *out = value_tensors(node_inputs(lower->node));
    else
        return parse_default(lower, name, out);
    return true;
}

Tensor *lower_build(Lower *lower, const char *expression) {
    Value holes[16];
    int count = MIN(lower->node->input_count, (int)COUNT_OF(holes));
    for (int port = 0; port < count; port++)
        holes[port] = value_tensor(lower_input(lower, port));
    return build_tensor(lower->edit, expression, &(Scope){holes, count, look_up, NULL, lower});
}

static void lower_graph(Lowerer *lowerer, Graph *graph);

static void lower_bodies(Lowerer *lowerer, Node *node, const Lowering *row) {
    if (row && row->prepare_bodies)
        row->prepare_bodies(node);
    for (int i = 0; i < node->body_count; i++)
        lower_graph(lowerer, node->bodies[i].graph);
}

static void lower_node(Lowerer *lowerer, Node *node) {
    const Lowering *row = find_row(lowerer, node);
    lower_bodies(lowerer, node, row);
    if (!row || node->refusal || lowerer->run->failed)
        return;
    Edit edit = pass_edit(lowerer->run, row->op, node);
    Lower lower = {&edit, node, row, lowerer->run};
    for (int port = 0; port < row->inputs; port++)
        if (!node_input(node, port))
            edit_fail(&edit, "its input %d is missing", port);
    refuse_unlisted_attributes(&lower, lowerer->frontend);
    if (!edit.failed && row->lower)
        row->lower(&lower);
    else if (!edit.failed)
        lower_finish(&lower, lower_build(&lower, row->expression));
    if (!edit_commit(&edit))
        node->refusal = arena_string(&lowerer->run->model->arena, edit.error->message);
}

/* Its inputs have only now got their shapes, and may turn out not to fit. */
static void infer_again(Lowerer *lowerer, Node *node) {
    PassRun *run = lowerer->run;
    lower_bodies(lowerer, node, NULL);
    if (!run->failed && !infer_node(node, run->error))
        run->failed = !error_add_context(run->error, "node %s", node_source_name(node));
}

static void lower_graph(Lowerer *lowerer, Graph *graph) {
    NodeList nodes = {0};
    FOR_EACH_NODE (node, graph) {
        if (!node_is_const(node))
            LIST_PUSH(&nodes, node);
    }
    lowerer->total += nodes.count;
    for (size_t i = 0; i < nodes.count; i++) {
        Node *node = nodes.items[i];
        if (!pass_continue(lowerer->run, lowerer->done++, lowerer->total))
            break;
        if (node->alive && string_starts_with(node->op->name, lowerer->frontend->prefix))
            lower_node(lowerer, node);
        else if (node->alive)
            infer_again(lowerer, node);
    }
    LIST_FREE(&nodes);
}

void lowering_run(PassRun *run, const Frontend *frontend) {
    if (!model_has_had_ops(run->model, frontend->prefix))
        return;
    Lowerer lowerer = {run, frontend};
    lower_graph(&lowerer, run->model->graph);
    map_free(&lowerer.rows);
    arena_free(&lowerer.arena);
}

bool lower_rank(Lower *lower, const Tensor *tensor, int *rank) {
    *rank = tensor ? tensor->shape.rank : RANK_UNKNOWN;
    if (*rank < 0)
        edit_fail(lower->edit, "the rank of %s is unknown; --input can give the inputs' shapes",
                  tensor ? node_source_name(tensor->producer) : "a missing input");
    return *rank >= 0;
}

bool lower_axis(Lower *lower, const Tensor *tensor, int64_t axis, int *normalised) {
    int rank;
    Error error;
    *normalised = 0;
    if (!lower_rank(lower, tensor, &rank))
        return false;
    if (axis_normalise(axis, rank, normalised, &error))
        return true;
    edit_fail(lower->edit, "%s", error.message);
    return false;
}

static bool require_constant(Lower *lower, int port, bool is_known) {
    const Tensor *input = lower_input(lower, port);
    if (!is_known && !input)
        edit_fail(lower->edit, "its input %d is missing", port);
    else if (!is_known && input->constant)
        edit_fail(lower->edit, "its input %d has %zu elements, which does not fit", port,
                  input->constant->count);
    else if (!is_known)
        edit_fail(lower->edit, "its input %d must be constant, and %s computes it at run time",
                  port, node_source_name(input->producer));
    return is_known;
}

bool lower_integer(Lower *lower, int port, int64_t *value) {
    *value = 0;
    return require_constant(lower, port, tensor_integer(lower_input(lower, port), value));
}

bool lower_real(Lower *lower, int port, double *value) {
    *value = 0;
    return require_constant(lower, port, tensor_real(lower_input(lower, port), value));
}

bool lower_integers(Lower *lower, int port, int64_t *values, int capacity, int *count) {
    int found = tensor_integers(lower_input(lower, port), values, capacity);
    *count = MAX(found, 0);
    return require_constant(lower, port, found >= 0);
}

Tensor *lower_convert(Edit *edit, Tensor *tensor, ElementType type) {
    if (tensor && tensor->type == type)
        return tensor;
    return BUILD(edit, "Convert($0, destination_type=$1)", tensor, type);
}

Tensor *lower_dimensions(Edit *edit, Tensor *tensor, int first, int end) {
    const Shape *shape = &tensor->shape;
    if (first < 0 || first > end || end > shape->rank) {
        edit_fail(edit, "%s lacks a dimension that is needed",
                  tensor_label(edit->model->symbols, tensor).text);
        return edit_placeholder(edit);
    }
    int64_t axes[MAX_RANK];
    bool are_numbers = true;
    for (int axis = first; axis < end; axis++) {
        axes[axis - first] = axis;
        are_numbers &= dim_is_number(shape->dims[axis]);
    }
    if (are_numbers)
        return BUILD(edit, "i64($0)", INTEGERS(shape->dims + first, end - first));
    if (end - first == shape->rank)
        return BUILD(edit, "ShapeOf($0)", tensor);
    return BUILD(edit, "Gather(ShapeOf($0), i64($1), 0)", tensor, INTEGERS(axes, end - first));
}
