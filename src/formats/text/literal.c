#include "src/formats/text/literal.h"

#include <math.h>

#include "src/base/random.h"
#include "src/rewrite/build.h"

enum {
    MAX_RANDOM_ELEMENTS = 1 << 25 /* in one file */
};

ElementType literal_stated_type(const Expression *expression) {
    bool is_cast = expression->kind == EXPRESSION_CALL && expression->operand_count == 1;
    return is_cast ? element_from_name(expression->name) : TYPE_UNKNOWN;
}

bool literal_is_numbers(const Expression *expression) {
    return expression->kind == EXPRESSION_LITERAL || expression->kind == EXPRESSION_LIST ||
           literal_stated_type(expression) != TYPE_UNKNOWN;
}

static const Constant *refuse(const LiteralReader *reader, const char *place, const char *cause) {
    parser_fail(reader->parser, place, "%s", cause);
    return NULL;
}

const Constant *literal_read_numbers(LiteralReader *reader, const Expression *expression,
                                     ElementType type) {
    if (literal_stated_type(expression) != TYPE_UNKNOWN) {
        type = literal_stated_type(expression);
        expression = expression->operands[0];
    }
    if (expression->kind != EXPRESSION_LITERAL)
        return refuse(reader, expression->start, "expected a number, or a flat list of numbers");
    Error cause;
    const Constant *constant =
        constant_from_value(&reader->model->arena, expression->value, type, &cause);
    return constant ? constant : refuse(reader, expression->start, cause.message);
}

static bool fill_randomly(LiteralReader *reader, const Expression *seed, Constant *constant) {
    reader->random_elements += (int64_t)constant->count;
    if (reader->random_elements > MAX_RANDOM_ELEMENTS)
        return parser_fail(reader->parser, seed->start, "a file has at most %d random values",
                           MAX_RANDOM_ELEMENTS);
    void *bytes = arena_allocate(&reader->model->arena, constant_size(constant), 1);
    Random random = {(uint64_t)seed->value.integer};
    for (size_t i = 0; i < constant->count; i++) {
        double value = random_between(&random, -1, 1);
        if (!element_is_real(constant->type))
            value = element_info(constant->type)->is_signed ? round(value) : value > 0;
        elements_store_reals(constant->type, bytes, i, 1, &value);
    }
    constant->bytes = bytes;
    return true;
}

static bool point_at_weights(const LiteralReader *reader, const Expression *offset,
                             Constant *constant) {
    const MappedFile *file = reader->weights;
    uint64_t start = (uint64_t)offset->value.integer;
    if (!file)
        return parser_fail(reader->parser, offset->start,
                           "no `weights` line names a file for this");
    if (start > file->size || constant_size(constant) > file->size - start)
        return parser_fail(reader->parser, offset->start, "this reaches past the end of %s",
                           file->path);
    constant->bytes = file->bytes + start;
    constant->file = file;
    return true;
}

/* For Const(random=7), Const(offset=0), and Const(), whose weights are absent. */
static bool find_bytes(LiteralReader *reader, const Expression *source, Constant *constant) {
    if (!source)
        return true;
    bool is_integer = source->kind == EXPRESSION_LITERAL && source->value.kind == VALUE_INTEGER;
    if (is_integer && string_equal(source->keyword, "random"))
        return fill_randomly(reader, source, constant);
    if (is_integer && string_equal(source->keyword, "offset"))
        return point_at_weights(reader, source, constant);
    return parser_fail(reader->parser, source->start,
                       "a Const takes values, random=SEED or offset=N");
}

static const Constant *shape_values(LiteralReader *reader, const Expression *source,
                                    const Annotation *annotation) {
    const Constant *values = literal_read_numbers(reader, source, annotation->type);
    if (!values || annotation->shape.rank == RANK_UNKNOWN)
        return values;
    Constant *constant =
        constant_view(&reader->model->arena, values->type, &annotation->shape, values->bytes, NULL);
    if (values->count != 1 && values->count != constant->count) {
        parser_fail(reader->parser, source->start, "there are %zu values, and the shape has %zu",
                    values->count, constant->count);
        return NULL;
    }
    constant->stored = MIN(values->count, constant->count);
    Array filled;
    if (constant->stored == constant->count || constant->count > SMALL_ELEMENTS)
        return constant;
    if (!constant_load(constant, &filled, reader->parser->error))
        return NULL;
    constant = constant_from_array(&reader->model->arena, &filled);
    array_free(&filled);
    return constant;
}

static bool parse_quoted_annotation(const LiteralReader *reader, const Expression *string,
                                    const char *prefix, Annotation *annotation) {
    Parser *outer = reader->parser;
    if (string->kind != EXPRESSION_LITERAL || string->value.kind != VALUE_STRING)
        return parser_fail(outer, string->start, "expected a string");
    Parser parser = parser_start(outer->arena, outer->file,
                                 arena_format(outer->arena, "%s%s", prefix, string->value.string),
                                 outer->error);
    return (annotation_parse(&parser, reader->model->symbols, annotation) && !*parser.at) ||
           parser_fail(outer, string->start, "this is malformed");
}

const Constant *literal_read_const(LiteralReader *reader, const Expression *call,
                                   const Annotation *annotation) {
    Annotation stated = *annotation;
    const Expression *source = NULL;
    for (int i = 0; i < call->operand_count; i++) {
        const Expression *operand = call->operands[i];
        if (operand->keyword && string_equal(operand->keyword, "type")) {
            if (!parse_quoted_annotation(reader, operand, "", &stated))
                return NULL;
        } else if (source) {
            return refuse(reader, operand->start, "a Const has one source of values");
        } else {
            source = operand;
        }
    }
    if (stated.shape.rank != RANK_UNKNOWN && shape_count(&stated.shape) < 0)
        return refuse(reader, call->start, "a Const needs a fixed shape of a sane size");
    if (source && !source->keyword)
        return shape_values(reader, source, &stated);
    if (stated.type == TYPE_UNKNOWN || stated.shape.rank == RANK_UNKNOWN)
        return refuse(reader, call->start, "this Const needs its type and shape, as in f32[2,3]");
    Constant *constant =
        constant_view(&reader->model->arena, stated.type, &stated.shape, NULL, NULL);
    constant->stored = constant->count;
    return find_bytes(reader, source, constant) ? constant : NULL;
}

static bool read_shape(const LiteralReader *reader, const Expression *string, Value *value) {
    Annotation annotation;
    if (!parse_quoted_annotation(reader, string, "?", &annotation))
        return false;
    *value = value_shape(arena_copy(reader->parser->arena, &annotation.shape, sizeof(Shape)));
    return true;
}

bool literal_read_attribute(LiteralReader *reader, const Expression *expression, Value *value) {
    bool is_call = expression->kind == EXPRESSION_CALL;
    if (expression->kind == EXPRESSION_LITERAL) {
        *value = expression->value;
        return true;
    }
    if (expression->kind == EXPRESSION_NAME) {
        ElementType type = element_from_name(expression->name);
        bool is_type = type != TYPE_UNKNOWN || string_equal(expression->name, "dynamic");
        *value = is_type ? value_type(type) : value_string(expression->name);
        return true;
    }
    if (is_call && string_equal(expression->name, "shape") && expression->operand_count == 1)
        return read_shape(reader, expression->operands[0], value);
    *value = value_constant(is_call && string_equal(expression->name, "Const")
                                ? literal_read_const(reader, expression, &ANNOTATION_NONE)
                                : literal_read_numbers(reader, expression, TYPE_UNKNOWN));
    return value->constant != NULL;
}

bool literal_read_remarks(LiteralReader *reader, const Expression *call, const Attribute **remarks,
                          int *count) {
    Arena *arena = &reader->model->arena;
    Attribute *list = ARENA_NEW(arena, Attribute, (size_t)call->operand_count);
    for (int i = 0; i < call->operand_count; i++) {
        const Expression *operand = call->operands[i];
        if (!operand->keyword)
            return parser_fail(reader->parser, operand->start, "expected name=value");
        if (!literal_read_attribute(reader, operand, &list[i].value))
            return false;
        list[i] =
            (Attribute){arena_string(arena, operand->keyword), value_copy(arena, list[i].value)};
    }
    *remarks = list;
    *count = call->operand_count;
    return true;
}
