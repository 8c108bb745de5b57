#include "src/formats/text/annotation.h"

#include <ctype.h>

static bool take(Parser *parser, char punctuation) {
    parser_skip_space(parser);
    if (*parser->at != punctuation)
        return false;
    parser->at++;
    return true;
}

static const char *take_bare_dim(Parser *parser) {
    const char *start = parser->at;
    size_t length = strcspn(start, ",]\n#");
    parser->at += length;
    while (length > 0 && isspace((unsigned char)start[length - 1]))
        length--;
    return arena_substring(parser->arena, start, length);
}

static bool parse_dim(Parser *parser, Symbols *symbols, Dim *dim) {
    parser_skip_space(parser);
    const char *start = parser->at;
    const char *word = *start == '`' ? parser_name(parser) : take_bare_dim(parser);
    if (!word)
        return false;
    if (!*word)
        return parser_fail(parser, start, "expected a size, a symbol or ?");
    *dim = dim_parse(symbols, word);
    return !dim_is_number(*dim) || *dim >= 0 ||
           parser_fail(parser, start, "a size cannot be negative; an unknown one is ?");
}

static bool parse_shape(Parser *parser, Symbols *symbols, Shape *shape) {
    if (string_starts_with(parser->at, "...]")) {
        parser->at += strlen("...]");
        return true;
    }
    *shape = SHAPE_SCALAR;
    if (take(parser, ']'))
        return true;
    do {
        if (shape->rank == MAX_RANK)
            return parser_fail(parser, parser->at, "a shape has at most %d dimensions", MAX_RANK);
        if (!parse_dim(parser, symbols, &shape->dims[shape->rank++]))
            return false;
    } while (take(parser, ','));
    return take(parser, ']') || parser_fail(parser, parser->at, "expected \",\" or \"]\"");
}

static bool parse_type(Parser *parser, ElementType *type) {
    if (take(parser, '?'))
        return true;
    const char *start = parser->at, *name = parser_name(parser);
    if (!name)
        return false;
    *type = element_from_name(name);
    return *type != TYPE_UNKNOWN ||
           parser_fail(parser, start, "%s is not an element type, as f32, i64 and boolean are",
                       name);
}

bool annotation_parse(Parser *parser, Symbols *symbols, Annotation *annotation) {
    *annotation = ANNOTATION_NONE;
    if (!parse_type(parser, &annotation->type) ||
        (take(parser, '[') && !parse_shape(parser, symbols, &annotation->shape)))
        return false;
    if (!parser_accept(parser, "as"))
        return true;
    annotation->is_nameless = parser_accept(parser, "_");
    return annotation->is_nameless || (annotation->name = parser_name(parser)) != NULL;
}

static void print_dim(Text *text, const Symbols *symbols, Dim dim) {
    if (dim_is_number(dim)) {
        text_append_integer(text, dim);
        return;
    }
    Text word = {0};
    dim_print(&word, symbols, dim);
    const char *string = text_string(&word);
    size_t plain = 0;
    while (isalnum((unsigned char)string[plain]) ||
           (string[plain] && strchr("_*+-^", string[plain])))
        plain++;
    if (strchr(string, '?'))
        text_append(text, "?");
    else if (plain == word.length)
        text_append(text, string);
    else
        expression_print_name(text, string);
    text_free(&word);
}

void annotation_print(Text *text, const Symbols *symbols, ElementType type, const Shape *shape) {
    text_append(text, type == TYPE_UNKNOWN ? "?" : element_name(type));
    if (shape->rank == RANK_UNKNOWN) {
        text_append(text, type == TYPE_UNKNOWN ? "" : "[...]");
        return;
    }
    text_append(text, "[");
    for (int axis = 0; axis < shape->rank; axis++) {
        text_append(text, axis > 0 ? "," : "");
        print_dim(text, symbols, shape->dims[axis]);
    }
    text_append(text, "]");
}
