/* The notation that rules, text graphs and lowerings share:
 *
 *     Op(input, ..., attribute=value)     0.5  -3  inf  nan  true  "text"  [1, 2]  ["a", "b"]
 *     name   `any name`   name:1 (port)   f16(0.5)  i32([1, 2])   $0 (an argument of BUILD)
 *     label:Pattern   A | B  (in patterns)
 *
 * A bare name has letters, digits and "_./", and does not start with a digit. "#" starts a comment.
 * A line break ends an expression, except inside brackets or before "|". */
#pragma once

#include "src/graph/value.h"

typedef enum ExpressionKind {
    EXPRESSION_LITERAL,
    EXPRESSION_NAME,
    EXPRESSION_HOLE,   /* $index */
    EXPRESSION_CALL,   /* name(operands) */
    EXPRESSION_LIST,   /* [operands], where not all are literals */
    EXPRESSION_PORT,   /* operands[0]:index */
    EXPRESSION_LABEL,  /* name:operands[0] */
    EXPRESSION_CHOICE, /* operands[0] | operands[1] | ... */
} ExpressionKind;

typedef struct Expression {
    ExpressionKind kind;
    const char *name;
    const char *keyword; /* if it was given as keyword=... */
    int index;
    Value value;
    struct Expression **operands;
    int operand_count;
    const char *start, *end; /* in the source */
} Expression;

/* A place in a source string. Errors read "file:line:column: cause". */
typedef struct Parser {
    Arena *arena;
    const char *file, *source, *at;
    Error *error;
    int depth; /* open brackets */
} Parser;

Parser parser_start(Arena *arena, const char *file, const char *source, Error *error);
/* Skips blanks, and a comment, up to the line's end; or past it inside brackets. */
void parser_skip_space(Parser *parser);
/* Skips to the next line that has something on it. False at the end of the source. */
bool parser_next_line(Parser *parser);
/* Fails unless the rest of the line is blank. */
bool parser_end_line(Parser *parser);
/* Takes this punctuation or whole word, if it comes next. */
bool parser_accept(Parser *parser, const char *token);
bool parser_expect(Parser *parser, const char *token);
/* NULL on failure, like the next one. */
const char *parser_name(Parser *parser);
Expression *parser_expression(Parser *parser);
/* Always false. `place` points into the source. */
bool parser_fail(const Parser *parser, const char *place, const char *format, ...) PRINTF_LIKE(3);

/* Bare if it can be, and otherwise between backquotes. */
void expression_print_name(Text *text, const char *name);
