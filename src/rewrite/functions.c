#include "src/rewrite/functions.h"

#include <float.h>
#include <math.h>

static bool fit_number(Value *argument) {
    double number;
    if (argument->kind == VALUE_INTEGER)
        *argument = value_real((double)argument->integer);
    else if (argument->kind == VALUE_TENSOR &&
             constant_is_uniform(argument->tensor->constant, &number))
        *argument = value_real(number);
    return argument->kind == VALUE_REAL;
}

static bool is_among_ops(const char *op, const char *ops) {
    for (size_t length;; ops += length + 1) {
        length = strcspn(ops, "|? ");
        if (length == strlen(op) && strncmp(ops, op, length) == 0)
            return true;
        if (ops[length] != '|')
            return false;
    }
}

/* `kind` is what follows the parameter's colon, or NULL. */
static bool fit_argument(Value *argument, const char *kind) {
    if (kind && string_starts_with(kind, "any"))
        return true;
    if (kind && string_starts_with(kind, "number"))
        return fit_number(argument);
    return argument->kind == VALUE_TENSOR &&
           (!kind || is_among_ops(argument->tensor->producer->op->name, kind));
}

bool function_fit_arguments(const RuleFunction *function, Value *arguments, int count) {
    const char *word = function->parameters;
    for (int i = 0; i < count; i++) {
        const char *end = strchrnul(word, ' '), *kind = memchr(word, ':', (size_t)(end - word));
        if (end == word)
            return false;
        bool fits = arguments[i].kind == VALUE_NONE
                        ? end[-1] == '?'
                        : fit_argument(&arguments[i], kind ? kind + 1 : NULL);
        if (!fits)
            return false;
        word = *end ? end + 1 : end;
    }
    return !*word;
}

bool guard_refuse(Guard *guard, Node *culprit, const char *found, const char *expected,
                  const char *remedy) {
    guard->defect.culprit = culprit;
    guard->defect.found = found;
    guard->defect.expected = expected;
    guard->defect.remedy = remedy;
    return false;
}

const char *guard_text(const Guard *guard, const char *format, ...) {
    if (!guard->arena)
        return "";
    Text text = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&text, format, arguments);
    va_end(arguments);
    return text_finish(&text, guard->arena);
}

const char *guard_shape(const Guard *guard, const Tensor *tensor) {
    if (!guard->arena)
        return "";
    return arena_string(guard->arena, shape_label(guard->model->symbols, &tensor->shape).text);
}

const char *guard_value(const Guard *guard, const Tensor *tensor) {
    if (!guard->arena || !tensor->constant)
        return "(computed at run time)";
    Text text = {0};
    constant_print(&text, tensor->constant, 2 * (size_t)MAX_RANK);
    return text_finish(&text, guard->arena);
}

bool guard_require_rank(Guard *guard, Node *reader, const Tensor *tensor) {
    return tensor->shape.rank >= 0 ||
           guard_refuse(guard, reader, "an input of unknown rank", "a known rank",
                        "give the model's inputs their shapes with --input");
}

bool node_axes(const Node *node, AxisSet *axes) {
    const Tensor *data = node_input(node, 0);
    int rank = data ? data->shape.rank : RANK_UNKNOWN;
    if (!node_attribute(node, "axis"))
        return tensor_axes(node_input(node, 1), rank, axes);
    int64_t axis = node_integer(node, "axis", 0);
    *axes = axis >= -rank && axis < rank ? 1U << (axis < 0 ? axis + rank : axis) : 0;
    return *axes != 0;
}

static bool keeps_dims(Guard *guard) {
    Node *node = guard_node(guard, 0);
    return node_flag(node, "keep_dims") ||
           guard_refuse(guard, node, "keep_dims=false", "keep_dims=true",
                        "reduce with keepdims=True; as it is, the result broadcasts along "
                        "other axes than those it was reduced over");
}

static bool has_run_time_axes(const Node *node) {
    return node_has_trait(node, OP_REDUCTION) && !node_input(node, 1)->constant;
}

static const char *axes_text(const Guard *guard, const Node *node) {
    if (node_attribute(node, "axis"))
        return guard_text(guard, "axis %lld", (long long)node_integer(node, "axis", 0));
    const Tensor *axes = node_input(node, 1);
    return axes ? guard_text(guard, "axes %s", guard_value(guard, axes)) : "no axes";
}

static bool same_axes(Guard *guard) {
    Node *first = guard_node(guard, 0), *second = guard_node(guard, 1);
    if (has_run_time_axes(first) || has_run_time_axes(second))
        return true;
    AxisSet a, b;
    bool are_known = node_axes(first, &a) && node_axes(second, &b);
    const Tensor *left = node_input(first, 1), *right = node_input(second, 1);
    if (are_known ? a == b
                  : left && right && left->constant && right->constant &&
                        constant_same(left->constant, right->constant))
        return true;
    guard->defect.related = first;
    return guard_refuse(
        guard, second, axes_text(guard, second),
        guard_text(guard, "%s, as %s has", axes_text(guard, first), node_source_name(first)),
        "reduce over the same axes in both");
}

static bool has_axes(Guard *guard) {
    Node *node = guard_node(guard, 0);
    const Tensor *axes = node_input(node, 1);
    return (axes && shape_count(&axes->shape) != 0) ||
           guard_refuse(guard, node, "no axes", "at least one axis", "name the axes to reduce");
}

static bool one_axis(Guard *guard) {
    Node *node = guard_node(guard, 0);
    const Tensor *axes = node_input(node, 1);
    return (axes && shape_count(&axes->shape) == 1) ||
           guard_refuse(guard, node, axes_text(guard, node), "a single axis",
                        "reshape so that those axes become one");
}

static bool last_axis(Guard *guard) {
    Node *node = guard_node(guard, 0);
    AxisSet axes;
    const Tensor *data = node_input(node, 0);
    if (has_run_time_axes(node))
        return true;
    if (data && !guard_require_rank(guard, node, data))
        return false;
    int last = data ? data->shape.rank - 1 : -1;
    return (last >= 0 && node_axes(node, &axes) && axes == 1U << last) ||
           guard_refuse(guard, node, axes_text(guard, node),
                        guard_text(guard, "the last axis, %d", last), "work along the last axis");
}

static bool single_value(Guard *guard) {
    Tensor *tensor = guard_tensor(guard, 0);
    if (shape_count(&tensor->shape) == 1)
        return true;
    guard->defect.kind = MISS_CONSTANT;
    return guard_refuse(guard, tensor->producer,
                        guard_text(guard, "the shape %s", guard_shape(guard, tensor)),
                        "a single value", "use one value for all elements");
}

static bool is_real(Guard *guard) {
    Tensor *tensor = guard_tensor(guard, 0);
    return element_is_real(tensor->type) ||
           guard_refuse(guard, tensor->producer,
                        guard_text(guard, "the type %s", element_name(tensor->type)),
                        "a floating-point type", "compute in floating point");
}

static bool is_computed(Guard *guard) {
    Tensor *tensor = guard_tensor(guard, 0);
    guard->is_faint = true;
    return !tensor->constant || guard_refuse(guard, tensor->producer, "a constant value",
                                             "a tensor computed at run time", NULL);
}

static bool same_shape(Guard *guard) {
    Tensor *first = guard_tensor(guard, 0), *second = guard_tensor(guard, 1);
    return first == second || shape_same(&first->shape, &second->shape) ||
           guard_refuse(guard, second->producer,
                        guard_text(guard, "the shape %s", guard_shape(guard, second)),
                        guard_text(guard, "the shape %s", guard_shape(guard, first)),
                        "keep it from broadcasting to another shape");
}

static bool in_range(Guard *guard) {
    double number = guard->arguments[0].real;
    double low = guard->arguments[1].real, high = guard->arguments[2].real;
    if (number >= low && number <= high)
        return true;
    guard->defect.kind = MISS_CONSTANT;
    const char *range = isinf(high) ? guard_text(guard, "one of at least %g", low)
                                    : guard_text(guard, "one from %g to %g", low, high);
    return guard_refuse(guard, NULL, guard_text(guard, "the constant %g", number), range,
                        "correct the constant in the source model");
}

static double number_or_one(Value value) {
    return value.kind == VALUE_NONE ? 1 : value.real;
}

static Value product(Edit *edit, const Value *arguments) {
    (void)edit;
    return value_real(number_or_one(arguments[0]) * number_or_one(arguments[1]));
}

static Value scaled(Edit *edit, const Value *arguments) {
    if (arguments[1].kind == VALUE_NONE)
        return arguments[0];
    return value_tensor(BUILD(edit, "Multiply($0, $1)", arguments[0], arguments[1]));
}

static Value as_vector(Edit *edit, const Value *arguments) {
    Value list;
    if (value_coerce(&edit->model->arena, arguments[0], VALUE_INTEGERS, &list))
        return list;
    return value_tensor(BUILD(edit, "Reshape($0, [-1])", arguments[0]));
}

Tensor *build_variant(Edit *edit, const Node *node, Tensors inputs, const Attribute *changes,
                      int change_count) {
    NodeSpec spec = node_spec(node);
    Attribute *attributes = arena_copy(&edit->model->arena, node->attributes,
                                       (size_t)node->attribute_count * sizeof *attributes);
    for (int i = 0; i < node->attribute_count; i++)
        for (int j = 0; j < change_count; j++)
            if (string_equal(attributes[i].name, changes[j].name))
                attributes[i].value = changes[j].value;
    spec.attributes = attributes;
    spec.inputs = inputs;
    const Node *variant = edit_add(edit, &spec);
    return variant->output_count ? variant->outputs[0] : inputs.items[0];
}

static bool read_order(const Node *node, int64_t order[MAX_RANK]) {
    int rank = node_is(node, "Transpose") ? node->outputs[0]->shape.rank : RANK_UNKNOWN;
    return rank >= 2 && tensor_integers(node_input(node, 1), order, MAX_RANK) == rank;
}

/* Swaps the last two, and tells whether all then stand in their own places. */
static bool swap_last(int64_t *order, int rank) {
    int64_t last = order[rank - 1];
    order[rank - 1] = order[rank - 2];
    order[rank - 2] = last;
    for (int axis = 0; axis < rank; axis++)
        if (order[axis] != axis)
            return false;
    return true;
}

bool node_swaps_last_axes(const Node *node) {
    int64_t order[MAX_RANK];
    return read_order(node, order) && swap_last(order, node->outputs[0]->shape.rank);
}

Tensor *build_last_axes_swapped(Edit *edit, Tensor *tensor) {
    int64_t order[MAX_RANK];
    int rank = tensor->shape.rank;
    if (rank < 2) {
        edit_fail(edit, "%s has no two axes to swap", tensor->producer->name);
        return tensor;
    }
    if (read_order(tensor->producer, order))
        tensor = node_input(tensor->producer, 0);
    else
        axes_list(~0U, order);
    return swap_last(order, rank) ? tensor
                                  : BUILD(edit, "Transpose($0, $1)", tensor, INTEGERS(order, rank));
}

const RuleFunction common_functions[] = {
    {"keeps_dims", "reduction", "the reduction has keep_dims=true", keeps_dims},
    {"same_axes", "first second", "two reductions, or a SoftMax and one, have the same axes",
     same_axes},
    {"has_axes", "reduction", "its list of axes is not empty", has_axes},
    {"one_axis", "reduction", "it reduces exactly one axis", one_axis},
    {"last_axis", "node", "a reduction or SoftMax works along the last axis alone", last_axis},
    {"single_value", "tensor", "it has one element", single_value},
    {"is_real", "tensor", "its element type is floating point", is_real},
    {"is_computed", "tensor", "it is not a constant", is_computed},
    {"same_shape", "first second", "the two have the same shape on every run", same_shape},
    {"in_range", "number:number low:number high:number", "low <= number <= high", in_range},
    {"product", "a:number? b:number?", "a times b; an unbound name counts as 1", .build = product},
    {"scaled", "tensor factor:any?", "Multiply(tensor, factor), or the tensor if factor is unbound",
     .build = scaled},
    {"as_vector", "tensor", "its elements as a list", .build = as_vector},
    {0},
};
