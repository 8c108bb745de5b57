/* TensorFlow's types, shapes, tensors and attributes, as graphstep's. Errors give the cause only.
 */
#pragma once

#include "src/formats/tf/graph.pb-c.h"
#include "src/graph/value.h"

/* TYPE_UNKNOWN for strings, handles, complex and quantized numbers. */
ElementType tf_element_type(Tf__DataType type);
/* "f32", or TensorFlow's word for a type that has no ElementType: "string", "variant". */
const char *tf_type_name(Tf__DataType type);
/* NULL is a scalar, as an empty message is. */
bool tf_shape(const Tf__TensorShape *proto, Shape *shape, Error *error);
/* A view of `size` bytes, which must be just what the shape needs. NULL on failure. */
Constant *tf_constant_view(Arena *arena, ElementType type, const Tf__TensorShape *shape,
                           const void *bytes, size_t size, const MappedFile *file, Error *error);
/* `file` is the one that the tensor's content lies in, or NULL. */
const Constant *tf_constant(Arena *arena, const Tf__TensorProto *tensor, const MappedFile *file,
                            Error *error);

/* NULL if the node has no such attribute. */
const Tf__AttrValue *tf_find_attribute(const Tf__NodeDef *node, const char *name);
/* A function is given by its name, lists of types and shapes as strings, and a tensor of strings
 * as its strings. What has no form as a Value is VALUE_NONE. */
bool tf_attribute_value(Arena *arena, const Tf__AttrValue *attribute, const MappedFile *file,
                        Value *value, Error *error);
