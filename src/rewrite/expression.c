#include "src/rewrite/expression.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>

typedef LIST(Expression *) ExpressionList;

Parser parser_start(Arena *arena, const char *file, const char *source, Error *error) {
    return (Parser){.arena = arena, .file = file, .source = source, .at = source, .error = error};
}

bool parser_fail(const Parser *parser, const char *place, const char *format, ...) {
    int line = 1, column = 1;
    for (const char *at = parser->source; at < place; at++) {
        line += *at == '\n';
        column = *at == '\n' ? 1 : column + ((*at & 0xc0) != 0x80);
    }
    Text cause = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&cause, format, arguments);
    va_end(arguments);
    error_write(parser->error, "%s:%d:%d: %s", parser->file, line, column, text_string(&cause));
    text_free(&cause);
    return false;
}

static bool is_name_character(char character) {
    return isalnum((unsigned char)character) || character == '_' || character == '.' ||
           character == '/';
}

static bool starts_name(char character) {
    return isalpha((unsigned char)character) || character == '_' || character == '/';
}

static bool fail_expecting(const Parser *parser, const char *wanted) {
    const char *at = parser->at;
    if (!*at || *at == '\n')
        return parser_fail(parser, at, "expected %s, found the end of the %s", wanted,
                           *at ? "line" : "file");
    int length = 1;
    while (length < 40 && ((is_name_character(*at) && is_name_character(at[length])) ||
                           (at[length] & 0xc0) == 0x80))
        length++;
    return parser_fail(parser, at, "expected %s, found '%.*s'", wanted, length, at);
}

static const char *skip_blanks(const char *at, bool across_lines) {
    for (;; at++) {
        if (*at == '#')
            at = strchrnul(at, '\n');
        if (*at != ' ' && *at != '\t' && *at != '\r' && !(*at == '\n' && across_lines))
            return at;
    }
}

void parser_skip_space(Parser *parser) {
    parser->at = skip_blanks(parser->at, parser->depth > 0);
}

bool parser_next_line(Parser *parser) {
    parser->at = skip_blanks(parser->at, true);
    return *parser->at != '\0';
}

bool parser_end_line(Parser *parser) {
    parser_skip_space(parser);
    return !*parser->at || *parser->at == '\n' || fail_expecting(parser, "the end of the line");
}

bool parser_accept(Parser *parser, const char *token) {
    parser_skip_space(parser);
    if (*parser->at != *token)
        return false;
    size_t length = strlen(token);
    if (strncmp(parser->at, token, length) != 0 ||
        (starts_name(*token) && is_name_character(parser->at[length])))
        return false;
    parser->at += length;
    return true;
}

bool parser_expect(Parser *parser, const char *token) {
    return parser_accept(parser, token) ||
           fail_expecting(parser, arena_format(parser->arena, "'%s'", token));
}

static bool parse_escape(Parser *parser, char *character) {
    const char *at = parser->at;
    if (at[0] == 'x' && isxdigit((unsigned char)at[1]) && isxdigit((unsigned char)at[2])) {
        *character = (char)strtol((const char[]){at[1], at[2], '\0'}, NULL, 16);
        parser->at += 3;
        return *character || parser_fail(parser, at, "a string cannot hold \\x00");
    }
    if (!*at || !strchr("nt\\\"`", *at))
        return parser_fail(parser, at, "expected n, t, x, a quote or a backslash after '\\'");
    *character = (char)(*at == 'n' ? '\n' : *at == 't' ? '\t' : *at);
    parser->at++;
    return true;
}

static const char *parse_quoted(Parser *parser) {
    const char *start = parser->at++;
    Text text = {0};
    bool succeeded = true;
    while (succeeded && *parser->at != *start) {
        char character = *parser->at;
        if (!character || character == '\n') {
            succeeded = parser_fail(parser, start, "this %c is not closed on its line", *start);
        } else {
            parser->at++;
            succeeded = character != '\\' || parse_escape(parser, &character);
            text_append_bytes(&text, &character, 1);
        }
    }
    parser->at += succeeded;
    const char *string = text_finish(&text, parser->arena);
    return succeeded ? string : NULL;
}

const char *parser_name(Parser *parser) {
    parser_skip_space(parser);
    const char *start = parser->at;
    if (*start == '`')
        return parse_quoted(parser);
    if (!starts_name(*start)) {
        fail_expecting(parser, "a name");
        return NULL;
    }
    while (is_name_character(*parser->at))
        parser->at++;
    return arena_substring(parser->arena, start, (size_t)(parser->at - start));
}

static Expression *create(Parser *parser, ExpressionKind kind, const char *start) {
    Expression *expression = ARENA_NEW(parser->arena, Expression, 1);
    *expression = (Expression){kind, .start = start, .end = parser->at};
    return expression;
}

static Expression *create_literal(Parser *parser, const char *start, Value value) {
    Expression *expression = create(parser, EXPRESSION_LITERAL, start);
    expression->value = value;
    return expression;
}

static Expression *with_operands(Parser *parser, Expression *expression, Expression **operands,
                                 size_t count) {
    expression->operands = arena_copy(parser->arena, operands, count * sizeof *operands);
    expression->operand_count = (int)count;
    expression->end = count ? MAX(expression->end, operands[count - 1]->end) : expression->end;
    return expression;
}

static Expression *parse_number(Parser *parser) {
    const char *start = parser->at;
    char *integer_end, *real_end;
    errno = 0;
    int64_t integer = strtoll(start, &integer_end, 10);
    bool fits = errno == 0 && !(integer == 0 && *start == '-');
    double real = strtod(start, &real_end);
    if (real_end == start || is_name_character(*real_end)) {
        fail_expecting(parser, "a number");
        return NULL;
    }
    parser->at = real_end;
    bool is_integer = fits && integer_end == real_end;
    return create_literal(parser, start, is_integer ? value_integer(integer) : value_real(real));
}

static Expression *parse_choice(Parser *parser, int nesting);

static Expression *parse_operand(Parser *parser, bool may_have_keyword, int nesting) {
    Expression *operand = parse_choice(parser, nesting);
    if (!operand || !may_have_keyword || operand->kind != EXPRESSION_NAME ||
        !parser_accept(parser, "="))
        return operand;
    Expression *value = parse_choice(parser, nesting);
    if (value)
        value->keyword = operand->name;
    return value;
}

/* After the opening bracket, up to and with `closing`. */
static bool parse_operands(Parser *parser, const char *closing, ExpressionList *list, int nesting) {
    bool succeeded = true;
    parser->depth++;
    while (succeeded && !parser_accept(parser, closing)) {
        if (list->count && !parser_accept(parser, ",")) {
            succeeded = fail_expecting(parser, *closing == ')' ? "',' or ')'" : "',' or ']'");
            break;
        }
        Expression *operand = parse_operand(parser, *closing == ')', nesting);
        succeeded = operand != NULL;
        LIST_PUSH(list, operand);
    }
    parser->depth--;
    return succeeded;
}

/* VALUE_NONE unless the items are all numbers or all strings. */
static Value gather_literals(Arena *arena, Expression *const *items, size_t count) {
    size_t integers = 0, reals = 0, strings = 0;
    for (size_t i = 0; i < count; i++) {
        ValueKind kind = items[i]->value.kind;
        integers += kind == VALUE_INTEGER || kind == VALUE_BOOLEAN;
        reals += kind == VALUE_REAL;
        strings += kind == VALUE_STRING;
    }
    if (integers == count) {
        int64_t *list = ARENA_NEW(arena, int64_t, count);
        for (size_t i = 0; i < count; i++)
            list[i] = items[i]->value.integer;
        return value_integers((Integers){list, count});
    }
    if (integers + reals == count) {
        double *list = ARENA_NEW(arena, double, count);
        for (size_t i = 0; i < count; i++) {
            Value item = items[i]->value;
            list[i] = item.kind == VALUE_REAL ? item.real : (double)item.integer;
        }
        return value_reals((Reals){list, count});
    }
    const char **list = strings == count ? ARENA_NEW(arena, const char *, count) : NULL;
    for (size_t i = 0; i < count && list; i++)
        list[i] = items[i]->value.string;
    return list ? value_strings((Strings){list, count}) : (Value){VALUE_NONE};
}

static Expression *parse_list(Parser *parser, int nesting) {
    const char *start = parser->at++;
    ExpressionList items = {0};
    Expression *list = NULL;
    if (parse_operands(parser, "]", &items, nesting)) {
        Value value = gather_literals(parser->arena, items.items, items.count);
        list = value.kind != VALUE_NONE
                   ? create_literal(parser, start, value)
                   : with_operands(parser, create(parser, EXPRESSION_LIST, start), items.items,
                                   items.count);
    }
    LIST_FREE(&items);
    return list;
}

static Expression *parse_call(Parser *parser, Expression *call, int nesting) {
    ExpressionList operands = {0};
    parser->at++;
    bool succeeded = parse_operands(parser, ")", &operands, nesting);
    call->kind = EXPRESSION_CALL;
    call->end = parser->at;
    call = succeeded ? with_operands(parser, call, operands.items, operands.count) : NULL;
    LIST_FREE(&operands);
    return call;
}

static Value reserved_word(const char *name) {
    if (string_in_words(name, "true false"))
        return value_boolean(*name == 't');
    if (string_in_words(name, "inf nan"))
        return value_real(*name == 'i' ? INFINITY : NAN);
    return (Value){VALUE_NONE};
}

static Expression *parse_term(Parser *parser, int nesting);

static Expression *parse_named(Parser *parser, int nesting) {
    const char *start = parser->at, *name = parser_name(parser);
    if (!name)
        return NULL;
    Value reserved = reserved_word(name);
    if (*start != '`' && reserved.kind != VALUE_NONE)
        return create_literal(parser, start, reserved);
    Expression *named = create(parser, EXPRESSION_NAME, start);
    named->name = name;
    if (*parser->at == '(')
        return parse_call(parser, named, nesting);
    if (*parser->at != ':' || !(starts_name(parser->at[1]) || parser->at[1] == '('))
        return named;
    parser->at++;
    named->kind = EXPRESSION_LABEL;
    Expression *labelled = parse_term(parser, nesting);
    return labelled ? with_operands(parser, named, &labelled, 1) : NULL;
}

static Expression *parse_group(Parser *parser, int nesting) {
    const char *start = parser->at++;
    parser->depth++;
    Expression *inner = parse_choice(parser, nesting);
    bool is_closed = inner && parser_expect(parser, ")");
    parser->depth--;
    if (!is_closed)
        return NULL;
    inner->start = start;
    inner->end = parser->at;
    return inner;
}

/* A '$' or ':', and the digits after it. */
static Expression *parse_index(Parser *parser, ExpressionKind kind, const char *start) {
    char *end;
    long index = strtol(parser->at + 1, &end, 10);
    parser->at = end;
    Expression *expression = create(parser, kind, start);
    expression->index = (int)MIN(index, MAX_PORTS);
    return expression;
}

static Expression *parse_primary(Parser *parser, int nesting) {
    const char *start = parser->at;
    if (isdigit((unsigned char)*start) || *start == '-' || *start == '+' || *start == '.')
        return parse_number(parser);
    if (*start == '$' && isdigit((unsigned char)start[1]))
        return parse_index(parser, EXPRESSION_HOLE, start);
    if (*start == '[')
        return parse_list(parser, nesting);
    if (*start == '(')
        return parse_group(parser, nesting);
    if (*start == '`' || starts_name(*start))
        return parse_named(parser, nesting);
    if (*start != '"') {
        fail_expecting(parser, "a name, a number, a string or a list");
        return NULL;
    }
    const char *string = parse_quoted(parser);
    return string ? create_literal(parser, start, value_string(string)) : NULL;
}

static Expression *parse_term(Parser *parser, int nesting) {
    parser_skip_space(parser);
    if (nesting >= MAX_EXPRESSION_DEPTH) {
        parser_fail(parser, parser->at, "expressions are nested more than %d deep",
                    MAX_EXPRESSION_DEPTH);
        return NULL;
    }
    Expression *term = parse_primary(parser, nesting + 1);
    if (!term || *parser->at != ':' || !isdigit((unsigned char)parser->at[1]))
        return term;
    return with_operands(parser, parse_index(parser, EXPRESSION_PORT, term->start), &term, 1);
}

static bool accept_bar(Parser *parser) {
    const char *next = skip_blanks(parser->at, true);
    if (*next == '|')
        parser->at = skip_blanks(next + 1, true);
    return *next == '|';
}

static Expression *parse_choice(Parser *parser, int nesting) {
    Expression *term = parse_term(parser, nesting);
    if (!term || !accept_bar(parser))
        return term;
    Expression *choice = create(parser, EXPRESSION_CHOICE, term->start);
    ExpressionList terms = {0};
    LIST_PUSH(&terms, term);
    do {
        term = parse_term(parser, nesting);
        LIST_PUSH(&terms, term);
    } while (term && accept_bar(parser));
    choice = term ? with_operands(parser, choice, terms.items, terms.count) : NULL;
    LIST_FREE(&terms);
    return choice;
}

Expression *parser_expression(Parser *parser) {
    return parse_choice(parser, 0);
}

void expression_print_name(Text *text, const char *name) {
    bool is_bare = starts_name(*name) && reserved_word(name).kind == VALUE_NONE;
    for (const char *at = name; *at && is_bare; at++)
        is_bare = is_name_character(*at);
    if (is_bare) {
        text_append(text, name);
        return;
    }
    text_append(text, "`");
    text_append_escaped(text, name, '`');
    text_append(text, "`");
}
