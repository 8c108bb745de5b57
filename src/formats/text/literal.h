/* The constants and attribute values of a text graph. */
#pragma once

#include "src/formats/text/annotation.h"
#include "src/graph/model.h"

typedef struct LiteralReader {
    Model *model;
    Parser *parser;
    const MappedFile *weights; /* the side file, or NULL */
    int64_t random_elements;   /* made so far */
} LiteralReader;

/* A number or a list, bare or as in f16(0.5). */
bool literal_is_numbers(const Expression *expression);
/* The type that it is written with, or TYPE_UNKNOWN. */
ElementType literal_stated_type(const Expression *expression);
/* Such numbers as a constant. `type`, unless unknown, is for those that state none. */
const Constant *literal_read_numbers(LiteralReader *reader, const Expression *expression,
                                     ElementType type);
/* The value of Const(...), for a tensor that is annotated so. Both are NULL on failure. */
const Constant *literal_read_const(LiteralReader *reader, const Expression *call,
                                   const Annotation *annotation);
bool literal_read_attribute(LiteralReader *reader, const Expression *expression, Value *value);
/* remarks(name=value, ...), into the model's arena. */
bool literal_read_remarks(LiteralReader *reader, const Expression *call, const Attribute **remarks,
                          int *count);
