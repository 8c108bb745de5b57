#include "src/rewrite/pattern.h"

enum {
    MAX_PATTERN_SIZE = 1000
};

typedef struct Compiler {
    Parser *parser;
    OpFamilies families;
    Variables *variables;
    int size;
} Compiler;

/* Inside a macro: what its parameters stand for. */
typedef struct Frame {
    const Macro *macros; /* those that may be called here */
    const Expression *head, *call;
    const struct Frame *caller;
} Frame;

static const Pattern *compile(Compiler *compiler, const Expression *expression, const Frame *frame);

static void *fail_at(Compiler *compiler, const Expression *place, const char *cause) {
    parser_fail(compiler->parser, place->start, "%s", cause);
    return NULL;
}

int variables_find(const Variables *variables, const char *name) {
    for (int i = 0; i < variables->count; i++)
        if (string_equal(variables->names[i], name))
            return i;
    return NO_VARIABLE;
}

static const Expression *find_argument(const Frame *frame, const char *name) {
    for (int i = 0; frame->head && i < frame->head->operand_count; i++)
        if (string_equal(frame->head->operands[i]->name, name))
            return frame->call->operands[i];
    return NULL;
}

/* A label that is a macro's parameter takes the name that the caller gave. */
static const char *resolve_name(const Frame *frame, const char *name) {
    for (; frame; frame = frame->caller) {
        const Expression *argument = find_argument(frame, name);
        if (!argument || !argument->name)
            break;
        name = argument->name;
    }
    return name;
}

static bool use_variable(Compiler *compiler, const Expression *place, const char *name,
                         int *variable) {
    Variables *variables = compiler->variables;
    *variable = *name ? variables_find(variables, name) : NO_VARIABLE;
    if (*variable == NO_VARIABLE && variables->count == MAX_VARIABLES) {
        parser_fail(compiler->parser, place->start, "a pattern may have %d names at most",
                    MAX_VARIABLES);
        return false;
    }
    if (*variable == NO_VARIABLE) {
        *variable = variables->count++;
        variables->names[*variable] = name;
    }
    variables->uses[*variable]++;
    return true;
}

static Pattern *create(Compiler *compiler, PatternKind kind) {
    Pattern *pattern = ARENA_NEW(compiler->parser->arena, Pattern, 1);
    pattern->kind = kind;
    pattern->variable = NO_VARIABLE;
    return pattern;
}

static Pattern *copy(Compiler *compiler, const Pattern *pattern) {
    return arena_copy(compiler->parser->arena, pattern, sizeof *pattern);
}

static const Pattern *with_label(Compiler *compiler, const Expression *place, const char *name,
                                 const Pattern *pattern) {
    if (pattern->variable != NO_VARIABLE)
        return fail_at(compiler, place, "this has a name already");
    Pattern *labelled = copy(compiler, pattern);
    if (!use_variable(compiler, place, name, &labelled->variable))
        return NULL;
    labelled->variables |= 1U << labelled->variable;
    return labelled;
}

static const Pattern *compile_name(Compiler *compiler, const Expression *name, const Frame *frame) {
    const Expression *argument = find_argument(frame, name->name);
    if (argument)
        return compile(compiler, argument, frame->caller);
    if (string_in_words(name->name, "Const Scalar"))
        return create(compiler, *name->name == 'C' ? PATTERN_CONST : PATTERN_SCALAR);
    const Pattern *any = create(compiler, PATTERN_ANY);
    return string_equal(name->name, "_") ? any : with_label(compiler, name, name->name, any);
}

static const Pattern *compile_choice(Compiler *compiler, const Expression *choice,
                                     const Frame *frame) {
    Pattern *pattern = create(compiler, PATTERN_CHOICE);
    const Pattern **choices =
        ARENA_NEW(compiler->parser->arena, const Pattern *, choice->operand_count);
    for (int i = 0; i < choice->operand_count; i++) {
        choices[i] = compile(compiler, choice->operands[i], frame);
        if (!choices[i])
            return NULL;
        pattern->variables |= choices[i]->variables;
    }
    pattern->choices = choices;
    pattern->choice_count = choice->operand_count;
    return pattern;
}

static bool compile_attribute(Compiler *compiler, const Op *op, const Expression *given,
                              const Frame *frame, AttributePattern *out) {
    const AttributeSpec *spec = op ? op_find_attribute(op, given->keyword) : NULL;
    if (op && !spec)
        return parser_fail(compiler->parser, given->start, "%s has no attribute '%s'", op->name,
                           given->keyword);
    *out = (AttributePattern){given->keyword, given->value, NO_VARIABLE};
    if (given->kind == EXPRESSION_NAME && element_from_name(given->name))
        out->value = value_type(element_from_name(given->name));
    else if (given->kind == EXPRESSION_NAME)
        return use_variable(compiler, given, resolve_name(frame, given->name), &out->variable);
    if (out->value.kind == VALUE_NONE ||
        (spec && !value_coerce(compiler->parser->arena, out->value, spec->kind, &out->value)))
        return parser_fail(compiler->parser, given->start, "'%s' must be a name or %s",
                           given->keyword, spec ? value_kind_name(spec->kind) : "a literal");
    return true;
}

static bool compile_operands(Compiler *compiler, const Op *op, const Expression *call,
                             const Frame *frame, Pattern *pattern) {
    AttributePattern *attributes =
        ARENA_NEW(compiler->parser->arena, AttributePattern, call->operand_count);
    pattern->attributes = attributes;
    for (int i = 0; i < call->operand_count; i++) {
        const Expression *given = call->operands[i];
        if (given->keyword) {
            AttributePattern *attribute = &attributes[pattern->attribute_count++];
            if (!compile_attribute(compiler, op, given, frame, attribute))
                return false;
            pattern->variables |= attribute->variable < 0 ? 0 : 1U << attribute->variable;
            continue;
        }
        if (pattern->operand_count == MAX_PATTERN_OPERANDS)
            return parser_fail(compiler->parser, given->start,
                               "a node of a pattern may have %d inputs at most",
                               MAX_PATTERN_OPERANDS);
        const Pattern *operand = compile(compiler, given, frame);
        if (!operand)
            return false;
        pattern->operands[pattern->operand_count++] = operand;
        pattern->variables |= operand->variables;
    }
    return true;
}

static void add_term(Pattern *chain, const Pattern *pattern, bool is_inverse) {
    chain->terms[chain->term_count++] = (Term){pattern, is_inverse};
}

static const Pattern *square_root_of(Compiler *compiler, const Pattern *base) {
    Pattern *root = create(compiler, PATTERN_NODE);
    root->op = "Sqrt";
    root->operands[root->operand_count++] = base;
    root->variables = base->variables;
    return root;
}

/* The base stands once as it is, and then by its name. */
static const Pattern *repeat_base(Compiler *compiler, const Expression *call, Pattern *power,
                                  int times) {
    const Pattern *base = power->operands[0];
    if (base->variable == NO_VARIABLE)
        base = power->operands[0] = with_label(compiler, call, "", base);
    if (!base)
        return NULL;
    Pattern *again = create(compiler, PATTERN_ANY);
    again->variable = base->variable;
    power->variables |= again->variables = 1U << base->variable;
    compiler->variables->uses[base->variable] += times - 1;
    for (int i = 0; i < times; i++)
        add_term(power, i ? again : base, false);
    return power;
}

static const Pattern *normalise_power(Compiler *compiler, const Expression *call, Pattern *power) {
    double exponent;
    const Pattern *base = power->operands[0];
    if (!value_as_number(power->operands[1]->value, &exponent))
        return power;
    if (exponent == 0.5)
        return square_root_of(compiler, base);
    if (exponent == 2 || exponent == 3) {
        power->kind = PATTERN_PRODUCT;
        return repeat_base(compiler, call, power, (int)exponent);
    }
    if (exponent == -1 || exponent == -0.5) {
        power->kind = PATTERN_PRODUCT;
        add_term(power, exponent == -1 ? base : square_root_of(compiler, base), true);
    }
    return power;
}

static const Pattern *normalise(Compiler *compiler, const Expression *call, Pattern *pattern) {
    const char *op = pattern->op;
    if (string_equal(op, "Power"))
        return normalise_power(compiler, call, pattern);
    if (!string_in_words(op, "Add Subtract Multiply Divide Negative"))
        return pattern;
    pattern->kind = string_in_words(op, "Add Subtract") ? PATTERN_SUM : PATTERN_PRODUCT;
    bool inverts = string_in_words(op, "Subtract Divide");
    for (int i = 0; i < pattern->operand_count; i++) {
        double number;
        bool is_reciprocal = i == 0 && string_equal(op, "Divide") &&
                             value_as_number(pattern->operands[0]->value, &number) && number == 1;
        if (!is_reciprocal)
            add_term(pattern, pattern->operands[i], inverts && i > 0);
    }
    if (string_equal(op, "Negative")) {
        Pattern *minus_one = create(compiler, PATTERN_LITERAL);
        minus_one->value = value_integer(-1);
        add_term(pattern, minus_one, false);
    }
    return pattern;
}

static bool check_input_count(Compiler *compiler, const Op *op, const Expression *call, int count) {
    int least, most;
    op_count_ports(op->inputs, &least, &most);
    if (string_in_words(op->name, "Add Multiply"))
        most = MAX_PATTERN_OPERANDS;
    return (count >= least && count <= most) ||
           parser_fail(compiler->parser, call->start, "%s takes the inputs (%s), and is given %d",
                       op->name, op->inputs, count);
}

static const Pattern *compile_macro(Compiler *compiler, const Macro *macro, const Expression *call,
                                    const Frame *frame) {
    if (macro->head->operand_count != call->operand_count) {
        parser_fail(compiler->parser, call->start, "%s takes %d operands, and is given %d",
                    call->name, macro->head->operand_count, call->operand_count);
        return NULL;
    }
    return compile(compiler, macro->body, &(Frame){macro->previous, macro->head, call, frame});
}

static const Pattern *compile_call(Compiler *compiler, const Expression *call, const Frame *frame) {
    for (const Macro *macro = frame->macros; macro; macro = macro->previous)
        if (string_equal(macro->head->name, call->name))
            return compile_macro(compiler, macro, call, frame);
    const Op *op = op_find(compiler->families, call->name);
    if (!op && !strchr(call->name, '.')) {
        Error error;
        op_fail_unknown(compiler->families, call->name, &error);
        return fail_at(compiler, call, error.message);
    }
    Pattern *pattern = create(compiler, PATTERN_NODE);
    pattern->op = call->name;
    if (!compile_operands(compiler, op, call, frame, pattern) ||
        (op && !check_input_count(compiler, op, call, pattern->operand_count)))
        return NULL;
    return normalise(compiler, call, pattern);
}

static const Pattern *compile_port(Compiler *compiler, const Expression *port, const Frame *frame) {
    const Pattern *node = compile(compiler, port->operands[0], frame);
    if (!node || node->kind != PATTERN_NODE)
        return node ? fail_at(compiler, port, "only an op with several outputs has ports") : NULL;
    Pattern *picked = copy(compiler, node);
    picked->port = port->index;
    return picked;
}

static const Pattern *compile_literal(Compiler *compiler, const Expression *literal) {
    Pattern *pattern = create(compiler, PATTERN_LITERAL);
    pattern->value = literal->value;
    if (literal->value.kind == VALUE_STRING || literal->value.kind == VALUE_STRINGS)
        return fail_at(compiler, literal, "a string cannot be an input");
    return pattern;
}

static const Pattern *compile(Compiler *compiler, const Expression *expression,
                              const Frame *frame) {
    if (++compiler->size > MAX_PATTERN_SIZE)
        return fail_at(compiler, expression, "the pattern is too large once its lets are expanded");
    switch (expression->kind) {
    case EXPRESSION_LITERAL:
        return compile_literal(compiler, expression);
    case EXPRESSION_NAME:
        return compile_name(compiler, expression, frame);
    case EXPRESSION_CALL:
        return compile_call(compiler, expression, frame);
    case EXPRESSION_CHOICE:
        return compile_choice(compiler, expression, frame);
    case EXPRESSION_PORT:
        return compile_port(compiler, expression, frame);
    case EXPRESSION_LABEL: {
        const Pattern *inner = compile(compiler, expression->operands[0], frame);
        const char *name = resolve_name(frame, expression->name);
        return inner ? with_label(compiler, expression, name, inner) : NULL;
    }
    default:
        return fail_at(compiler, expression, "a pattern holds ops, names and numbers only");
    }
}

static bool ends_in_an_op(const Pattern *pattern) {
    for (int i = 0; i < pattern->choice_count; i++)
        if (!ends_in_an_op(pattern->choices[i]))
            return false;
    return pattern->op || pattern->kind == PATTERN_CHOICE;
}

static bool ends_in_first_output(const Pattern *pattern) {
    for (int i = 0; i < pattern->choice_count; i++)
        if (!ends_in_first_output(pattern->choices[i]))
            return false;
    return pattern->port == 0;
}

const Pattern *pattern_compile(Parser *parser, const Expression *expression, const Macro *macros,
                               OpFamilies families, Variables *variables) {
    Compiler compiler = {parser, families, variables};
    const Pattern *pattern = compile(&compiler, expression, &(Frame){macros});
    if (pattern && !ends_in_an_op(pattern))
        return fail_at(&compiler, expression,
                       "a pattern must be an op with its inputs, as ReLU(x)");
    if (pattern && !ends_in_first_output(pattern))
        return fail_at(&compiler, expression,
                       "a pattern must end in a node's first output; match that output's reader");
    return pattern;
}

bool pattern_may_end_in(const Pattern *pattern, const Op *op) {
    for (int i = 0; i < pattern->choice_count; i++)
        if (pattern_may_end_in(pattern->choices[i], op))
            return true;
    if (pattern->kind == PATTERN_SUM)
        return string_equal(op->name, "Add") || string_equal(op->name, "Subtract");
    if (pattern->kind == PATTERN_PRODUCT)
        return string_equal(op->name, "Multiply") || string_equal(op->name, "Divide") ||
               string_equal(op->name, "Power") || string_equal(op->name, "Negative");
    return pattern->kind == PATTERN_NODE &&
           (string_equal(pattern->op, op->name) ||
            (string_equal(pattern->op, "Sqrt") && string_equal(op->name, "Power")));
}

bool pattern_accepts_last_op(const Op *op, const void *pattern) {
    return pattern_may_end_in(pattern, op);
}

int pattern_count_absent_ops(const Pattern *pattern, Model *model) {
    int count =
        pattern->kind == PATTERN_NODE && !model_has_op(model, pattern_accepts_last_op, pattern);
    for (int i = 0; i < pattern->choice_count; i++) {
        int in_choice = pattern_count_absent_ops(pattern->choices[i], model);
        count = i ? MIN(count, in_choice) : in_choice;
    }
    for (int i = 0; i < pattern->operand_count; i++)
        count += pattern_count_absent_ops(pattern->operands[i], model);
    return count;
}
