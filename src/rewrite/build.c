#include "src/rewrite/build.h"

#include <math.h>

enum {
    MAX_OPERANDS = 32
};

static Value fail_with(Edit *edit, const char *format, const char *name) {
    edit_fail(edit, format, name);
    return value_tensor(edit_placeholder(edit));
}

static bool is_list(Value value) {
    return value.kind == VALUE_INTEGERS || value.kind == VALUE_REALS || value.kind == VALUE_SHAPE;
}

static bool is_real(Value value) {
    return value.kind == VALUE_REAL || value.kind == VALUE_REALS;
}

/* An infinity stands for the end of an integer type's range, but a fraction has no place in it. */
static const Constant *constant_of_reals(Arena *arena, ElementType type, const Shape *shape,
                                         Reals reals, Error *error) {
    const ElementInfo *info = element_info(type);
    double *items = arena_copy(arena, reals.items, reals.count * sizeof(double));
    for (size_t i = 0; i < reals.count && info->is_integer; i++) {
        if (items[i] != trunc(items[i])) {
            error_write(error, "%g is not a value of %s", items[i], info->name);
            return NULL;
        }
        items[i] = fmin(fmax(items[i], info->lowest), info->highest);
    }
    return constant_from_reals(arena, type, shape, items);
}

const Constant *constant_from_value(Arena *arena, Value value, ElementType type, Error *error) {
    if (value.kind == VALUE_CONSTANT)
        return value.constant;
    Value list;
    if (value.kind == VALUE_STRING ||
        !value_coerce(arena, value, is_real(value) ? VALUE_REALS : VALUE_INTEGERS, &list)) {
        error_write(error, "expected a tensor or numbers, found %s", value_kind_name(value.kind));
        return NULL;
    }
    if (type == TYPE_UNKNOWN)
        type = is_real(value) ? TYPE_F32 : value.kind == VALUE_BOOLEAN ? TYPE_BOOLEAN : TYPE_I64;
    size_t count = is_real(value) ? list.reals.count : list.integers.count;
    Shape shape = {is_list(value), {(Dim)count}};
    if (is_real(value))
        return constant_of_reals(arena, type, &shape, list.reals, error);
    return constant_from_integers(arena, type, &shape, list.integers.items);
}

Tensor *build_operand(Edit *edit, Value value, ElementType type) {
    if (value.kind == VALUE_TENSOR)
        return value.tensor;
    const Constant *constant =
        edit->failed ? NULL : constant_from_value(&edit->model->arena, value, type, edit->error);
    edit->failed = !constant;
    return constant ? edit_add_constant(edit, constant) : edit_placeholder(edit);
}

/* The element type that literals take where the op's row names none. */
static ElementType data_type(const Op *op, const Value *inputs, size_t count) {
    for (size_t i = 0; i < count; i++) {
        ElementType type = inputs[i].kind == VALUE_TENSOR     ? inputs[i].tensor->type
                           : inputs[i].kind == VALUE_CONSTANT ? inputs[i].constant->type
                                                              : TYPE_UNKNOWN;
        if (type && !op_input_spec(op, (int)i).literal_type)
            return type;
    }
    return TYPE_UNKNOWN;
}

static Tensor *build_input(Edit *edit, const Op *op, const Value *inputs, size_t count, int port) {
    if (inputs[port].kind == VALUE_TENSOR || inputs[port].kind == VALUE_NONE)
        return inputs[port].kind == VALUE_TENSOR ? inputs[port].tensor : NULL;
    ElementType type = op_input_spec(op, port).literal_type;
    return build_operand(edit, inputs[port], type ? type : data_type(op, inputs, count));
}

static Value build_node(Edit *edit, const Op *op, const Expression *call, const Value *values) {
    Attribute attributes[MAX_OPERANDS];
    NodeSpec spec = {op, .attributes = attributes, .output_count = 1};
    LIST(Value) inputs = {0};
    for (int i = 0; i < call->operand_count; i++) {
        const char *keyword = call->operands[i]->keyword;
        if (keyword && values[i].kind != VALUE_NONE)
            attributes[spec.attribute_count++] = (Attribute){keyword, values[i]};
        else if (!keyword && values[i].kind != VALUE_TENSORS)
            LIST_PUSH(&inputs, values[i]);
        for (size_t j = 0;
             !keyword && values[i].kind == VALUE_TENSORS && j < values[i].tensors.count; j++)
            LIST_PUSH(&inputs, value_tensor(values[i].tensors.items[j]));
    }
    while (inputs.count && LIST_LAST(&inputs).kind == VALUE_NONE)
        inputs.count--;
    Tensor **tensors = ARENA_NEW(&edit->model->arena, Tensor *, inputs.count);
    for (size_t port = 0; port < inputs.count; port++)
        tensors[port] = build_input(edit, op, inputs.items, inputs.count, (int)port);
    spec.inputs = (Tensors){tensors, inputs.count};
    LIST_FREE(&inputs);
    const Node *node = edit_add(edit, &spec);
    return value_tensor(node->output_count ? node->outputs[0] : NULL);
}

static Value build_typed(Edit *edit, Value literal, ElementType type) {
    Tensor *tensor = build_operand(edit, literal, type);
    if (type && tensor->type != type)
        tensor = BUILD(edit, "Convert($0, destination_type=$1)", tensor, type);
    return value_tensor(tensor);
}

static Value build_call(Edit *edit, const Expression *call, const Scope *scope) {
    Value values[MAX_OPERANDS], result;
    int count = call->operand_count;
    if (count > MAX_OPERANDS)
        return fail_with(edit, "%s has too many operands", call->name);
    for (int i = 0; i < count; i++)
        values[i] = build_value(edit, call->operands[i], scope);
    const Op *op = model_find_op(edit->model, call->name);
    if (op || strchr(call->name, '.'))
        return build_node(edit, op ? op : model_opaque_op(edit->model, "", call->name), call,
                          values);
    if (count == 1 && element_from_name(call->name))
        return build_typed(edit, values[0], element_from_name(call->name));
    if (count == 2 && string_equal(call->name, "like"))
        return values[0].kind == VALUE_TENSOR
                   ? build_typed(edit, values[1], values[0].tensor->type)
                   : fail_with(edit, "like takes a tensor first, and was given %s",
                               value_kind_name(values[0].kind));
    if (edit->failed)
        return value_tensor(edit_placeholder(edit));
    if (scope->call && scope->call(scope->context, call->name, values, count, &result))
        return result;
    return fail_with(edit, "there is no op or function '%s'", call->name);
}

static bool holds_reals(Value value) {
    const Constant *constant = value.kind == VALUE_TENSOR     ? value.tensor->constant
                               : value.kind == VALUE_CONSTANT ? value.constant
                                                              : NULL;
    return constant ? element_is_real(constant->type) : is_real(value);
}

static Value build_list(Edit *edit, const Expression *list, const Scope *scope) {
    Arena *arena = &edit->model->arena;
    Value *parts = ARENA_NEW(arena, Value, list->operand_count);
    ValueKind kind = VALUE_INTEGERS;
    for (int i = 0; i < list->operand_count; i++) {
        parts[i] = build_value(edit, list->operands[i], scope);
        kind = holds_reals(parts[i]) ? VALUE_REALS : kind;
    }
    /* Both kinds of list have items of eight bytes. */
    Text bytes = {0};
    for (int i = 0; i < list->operand_count; i++) {
        Value part;
        if (!value_coerce(arena, parts[i], kind, &part))
            edit_fail(edit, "a list takes numbers, and was given %s",
                      value_kind_name(parts[i].kind));
        else if (kind == VALUE_REALS)
            text_append_bytes(&bytes, (const char *)part.reals.items, part.reals.count * 8);
        else
            text_append_bytes(&bytes, (const char *)part.integers.items, part.integers.count * 8);
    }
    size_t count = bytes.length / 8;
    const void *items = text_finish(&bytes, arena);
    return kind == VALUE_REALS ? value_reals((Reals){items, count})
                               : value_integers((Integers){items, count});
}

static Value build_name(Edit *edit, const char *name, const Scope *scope) {
    Value value;
    if (scope->look_up && scope->look_up(scope->context, name, &value))
        return value;
    if (element_from_name(name))
        return value_type(element_from_name(name));
    return fail_with(edit, "'%s' is missing", name);
}

static Value build_port(Edit *edit, const Expression *port, const Scope *scope) {
    Value value = build_value(edit, port->operands[0], scope);
    if (value.kind != VALUE_TENSOR || port->index >= value.tensor->producer->output_count)
        return fail_with(edit, "%s has no such output",
                         value.kind == VALUE_TENSOR ? value.tensor->producer->op->name : "a value");
    return value_tensor(value.tensor->producer->outputs[port->index]);
}

Value build_value(Edit *edit, const Expression *expression, const Scope *scope) {
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        return expression->value;
    case EXPRESSION_HOLE:
        return expression->index < scope->hole_count ? scope->holes[expression->index] : BUILD_NONE;
    case EXPRESSION_NAME:
        return build_name(edit, expression->name, scope);
    case EXPRESSION_CALL:
        return build_call(edit, expression, scope);
    case EXPRESSION_LIST:
        return build_list(edit, expression, scope);
    case EXPRESSION_PORT:
        return build_port(edit, expression, scope);
    default:
        return fail_with(edit, "%s belong in patterns only", "labels and '|'");
    }
}

static const Expression *parse_once(Edit *edit, const char *source) {
    Model *model = edit->model;
    const Expression *expression = map_get(&model->expressions, source);
    if (expression || edit->failed)
        return expression;
    source = arena_string(&model->arena, source);
    Parser parser = parser_start(&model->arena, source, source, edit->error);
    expression = parser_expression(&parser);
    edit->failed = !expression || !parser_end_line(&parser);
    if (edit->failed)
        return NULL;
    map_put(&model->expressions, source, expression);
    return expression;
}

Tensor *build_tensor(Edit *edit, const char *source, const Scope *scope) {
    const Expression *expression = parse_once(edit, source);
    if (!expression)
        return edit_placeholder(edit);
    return build_operand(edit, build_value(edit, expression, scope), TYPE_UNKNOWN);
}
