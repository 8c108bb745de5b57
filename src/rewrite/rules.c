#include "src/rewrite/rules.h"

#include <ctype.h>

const RuleFunction *vocabulary_find(const Vocabulary *vocabulary, const char *name) {
    for (size_t i = 0; i < vocabulary->functions.count; i++)
        for (const RuleFunction *row = vocabulary->functions.items[i]; row->name; row++)
            if (string_equal(row->name, name))
                return row;
    return NULL;
}

/* The name of a rule or a pass, which may hold hyphens. */
static const char *parse_word(Parser *parser, const char *what) {
    parser_skip_space(parser);
    const char *start = parser->at;
    while (isalnum((unsigned char)*parser->at) || *parser->at == '-' || *parser->at == '_')
        parser->at++;
    if (parser->at > start)
        return arena_substring(parser->arena, start, (size_t)(parser->at - start));
    parser_fail(parser, start, "expected %s, of letters, digits and hyphens", what);
    return NULL;
}

static bool fail_unknown_function(Parser *parser, const Vocabulary *vocabulary,
                                  const Expression *call, bool wants_guard) {
    Error error;
    Nearest nearest = {call->name};
    for (size_t i = 0; i < vocabulary->functions.count; i++)
        for (const RuleFunction *row = vocabulary->functions.items[i]; row->name; row++)
            if ((row->guard != NULL) == wants_guard)
                nearest_consider(&nearest, row->name);
    if (wants_guard || islower((unsigned char)*call->name))
        nearest_fail(&nearest, wants_guard ? "guard" : "function", &error);
    else
        op_fail_unknown(vocabulary->families, call->name, &error);
    return parser_fail(parser, call->start, "%s", error.message);
}

static bool check_argument_count(Parser *parser, const Expression *call, const char *parameters) {
    int least, most;
    op_count_ports(parameters, &least, &most);
    return call->operand_count == most ||
           parser_fail(parser, call->start, "%s takes (%s), and is given %d arguments", call->name,
                       parameters, call->operand_count);
}

static bool fail_unbound(Parser *parser, const Rule *rule, const Expression *name) {
    Error error;
    Nearest nearest = {name->name};
    for (int i = 0; i < rule->variables.count; i++)
        if (*rule->variables.names[i])
            nearest_consider(&nearest, rule->variables.names[i]);
    nearest_fail(&nearest, "name in the pattern", &error);
    return parser_fail(parser, name->start, "%s", error.message);
}

static GuardCall *parse_guard(Parser *parser, const Rule *rule) {
    const Expression *call = parser_expression(parser);
    if (!call)
        return NULL;
    if (call->kind != EXPRESSION_CALL) {
        parser_fail(parser, call->start, "expected a guard, such as keeps_dims(sum)");
        return NULL;
    }
    GuardCall *guard = ARENA_NEW(parser->arena, GuardCall, 1);
    guard->function = vocabulary_find(rule->vocabulary, call->name);
    if (!guard->function || !guard->function->guard) {
        fail_unknown_function(parser, rule->vocabulary, call, true);
        return NULL;
    }
    if (!check_argument_count(parser, call, guard->function->parameters))
        return NULL;
    for (; guard->argument_count < call->operand_count; guard->argument_count++) {
        const Expression *argument = call->operands[guard->argument_count];
        bool is_name = argument->kind == EXPRESSION_NAME;
        int variable = is_name ? variables_find(&rule->variables, argument->name) : NO_VARIABLE;
        if (variable == NO_VARIABLE && argument->kind != EXPRESSION_LITERAL) {
            if (is_name)
                fail_unbound(parser, rule, argument);
            else
                parser_fail(parser, argument->start, "a guard takes names and literals only");
            return NULL;
        }
        guard->variables[guard->argument_count] = variable;
        guard->literals[guard->argument_count] = argument->value;
    }
    return guard;
}

static bool parse_guards(Parser *parser, Rule *rule) {
    const GuardCall **last = &rule->guards;
    while (*last)
        last = (const GuardCall **)&(*last)->next;
    do {
        parser_next_line(parser);
        GuardCall *guard = parse_guard(parser, rule);
        if (!guard)
            return false;
        *last = guard;
        last = &guard->next;
    } while (parser_accept(parser, ","));
    return true;
}

static bool check_op_call(Parser *parser, const Op *op, const Expression *call) {
    int inputs = 0, least, most;
    for (int i = 0; i < call->operand_count; i++) {
        const char *keyword = call->operands[i]->keyword;
        if (keyword && !op_find_attribute(op, keyword))
            return parser_fail(parser, call->operands[i]->start, "%s has no attribute '%s'",
                               op->name, keyword);
        inputs += !keyword;
    }
    op_count_ports(op->inputs, &least, &most);
    if (!op->infer)
        return parser_fail(parser, call->start, "a rewrite cannot make a %s", op->name);
    return (inputs >= least && inputs <= most) ||
           parser_fail(parser, call->start, "%s takes the inputs (%s), and is given %d", op->name,
                       op->inputs, inputs);
}

static bool check_call(Parser *parser, const Rule *rule, const Expression *call) {
    const Op *op = op_find(rule->vocabulary->families, call->name);
    if (op)
        return check_op_call(parser, op, call);
    if (element_from_name(call->name))
        return check_argument_count(parser, call, "value");
    if (string_equal(call->name, "like"))
        return check_argument_count(parser, call, "tensor value");
    const RuleFunction *function = vocabulary_find(rule->vocabulary, call->name);
    if (function && function->build)
        return check_argument_count(parser, call, function->parameters);
    return fail_unknown_function(parser, rule->vocabulary, call, false);
}

static bool check_rewrite(Parser *parser, const Rule *rule, const Expression *part) {
    if (part->kind == EXPRESSION_LABEL || part->kind == EXPRESSION_CHOICE ||
        part->kind == EXPRESSION_HOLE)
        return parser_fail(parser, part->start, "a rewrite holds ops, names and literals only");
    if (part->kind == EXPRESSION_NAME && !element_from_name(part->name) &&
        variables_find(&rule->variables, part->name) == NO_VARIABLE)
        return fail_unbound(parser, rule, part);
    if (part->kind == EXPRESSION_CALL && !check_call(parser, rule, part))
        return false;
    for (int i = 0; i < part->operand_count; i++)
        if (!check_rewrite(parser, rule, part->operands[i]))
            return false;
    return true;
}

static bool parse_quiet_kinds(Parser *parser, Rule *rule) {
    do {
        parser_skip_space(parser);
        const char *place = parser->at, *word = parse_word(parser, "a kind of miss");
        if (!word)
            return false;
        MissKind kind = MISS_OP;
        while (kind <= MISS_DISABLED && !string_equal(word, miss_kind_name(kind)))
            kind++;
        if (kind > MISS_DISABLED)
            return parser_fail(parser, place, "'%s' is not a kind of miss", word);
        rule->quiet_kinds |= 1U << kind;
    } while (parser_accept(parser, ","));
    return true;
}

static bool parse_reason(Parser *parser, Rule *rule) {
    const Expression *reason = parser_expression(parser);
    if (!reason)
        return false;
    if (reason->value.kind != VALUE_STRING)
        return parser_fail(parser, reason->start, "expected the reason, between double quotes");
    rule->left_because = reason->value.string;
    rule->keeps_shared = true;
    return true;
}

static bool parse_clause(Parser *parser, Rule *rule) {
    parser_next_line(parser);
    if (parser_accept(parser, "where"))
        return parse_guards(parser, rule);
    if (parser_accept(parser, "quiet"))
        return parse_quiet_kinds(parser, rule);
    if (parser_accept(parser, "leave"))
        return parse_reason(parser, rule);
    if (parser_accept(parser, "keep")) {
        rule->keeps_shared = true;
        return parser_expect(parser, "shared");
    }
    if (!parser_accept(parser, "rewrite"))
        return parser_fail(parser, parser->at,
                           "expected 'where', 'keep shared', 'quiet' or 'rewrite' in rule %s",
                           rule->name);
    rule->rewrite = parser_expression(parser);
    return rule->rewrite && check_rewrite(parser, rule, rule->rewrite);
}

static bool parse_pattern(Parser *parser, Rule *rule, const Macro *macros, OpFamilies families) {
    const Expression *expression = parser_expression(parser);
    if (expression)
        rule->pattern = pattern_compile(parser, expression, macros, families, &rule->variables);
    return rule->pattern && parser_end_line(parser);
}

static Rule *parse_rule(Parser *parser, const Vocabulary *vocabulary, const Macro *macros) {
    Rule *rule = ARENA_NEW(parser->arena, Rule, 1);
    rule->vocabulary = vocabulary;
    rule->name = parse_word(parser, "the rule's name");
    if (!rule->name || !parser_end_line(parser))
        return NULL;
    parser_next_line(parser);
    if (!parser_expect(parser, "match") ||
        !parse_pattern(parser, rule, macros, vocabulary->families))
        return NULL;
    while (!rule->rewrite && !rule->left_because)
        if (!parse_clause(parser, rule) || !parser_end_line(parser))
            return NULL;
    return rule;
}

static const Macro *parse_macro(Parser *parser, const Macro *previous) {
    Macro macro = {.head = parser_expression(parser), .previous = previous};
    if (!macro.head)
        return NULL;
    bool is_plain = macro.head->kind == EXPRESSION_CALL;
    for (int i = 0; i < macro.head->operand_count; i++)
        is_plain &= macro.head->operands[i]->kind == EXPRESSION_NAME;
    if (!is_plain) {
        parser_fail(parser, macro.head->start, "expected a name with parameters, as square(x)");
        return NULL;
    }
    if (!parser_expect(parser, "="))
        return NULL;
    parser_next_line(parser);
    macro.body = parser_expression(parser);
    return macro.body && parser_end_line(parser) ? arena_copy(parser->arena, &macro, sizeof macro)
                                                 : NULL;
}

static bool parse_pass_line(Parser *parser, RuleSet *set) {
    set->name = parse_word(parser, "the pass's name");
    const char **neighbour = !set->name                        ? NULL
                             : parser_accept(parser, "before") ? &set->before
                             : parser_accept(parser, "after")  ? &set->after
                                                               : NULL;
    if (neighbour)
        *neighbour = parse_word(parser, "the name of another pass");
    return set->name && (!neighbour || *neighbour) && parser_end_line(parser);
}

static bool is_at_pass_line(Parser *parser) {
    Parser ahead = *parser;
    return parser_accept(&ahead, "pass");
}

const RuleSet *rules_parse(Parser *parser, const Vocabulary *vocabulary) {
    RuleSet *set = ARENA_NEW(parser->arena, RuleSet, 1);
    const char *start = parser->at;
    parser_next_line(parser);
    set->place = parser->at;
    if (parser_accept(parser, "pass") && !parse_pass_line(parser, set))
        return NULL;
    start = set->name ? parser->at + strspn(parser->at, "\n") : start;
    const Macro *macros = NULL;
    for (const Rule **last = &set->rules; parser_next_line(parser) && !is_at_pass_line(parser);) {
        if (parser_accept(parser, "let")) {
            macros = parse_macro(parser, macros);
            if (!macros)
                return NULL;
        } else if (parser_accept(parser, "rule")) {
            Rule *rule = parse_rule(parser, vocabulary, macros);
            if (!rule)
                return NULL;
            *last = rule;
            last = &rule->next;
        } else {
            parser_fail(parser, parser->at, "expected a line that starts with pass, let or rule");
            return NULL;
        }
    }
    set->text = arena_substring(parser->arena, start, (size_t)(parser->at - start));
    if (!set->rules)
        parser_fail(parser, parser->at, "expected a rule");
    return set->rules ? set : NULL;
}

const Rule *pattern_parse(Arena *arena, OpFamilies families, const char *source, Error *error) {
    Parser parser = parser_start(arena, "pattern", arena_string(arena, source), error);
    Rule *rule = ARENA_NEW(arena, Rule, 1);
    rule->name = "search";
    rule->keeps_shared = true;
    return parse_pattern(&parser, rule, NULL, families) ? rule : NULL;
}
