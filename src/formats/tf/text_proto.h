/* Reads protobuf's text format into the messages that protobuf_unpack would give. */
#pragma once

#include "src/formats/protobuf/protobuf.h"

/* The message, which lives in `arena`; or NULL, and the error gives line and cause. Fields that
 * the descriptors lack are skipped. A Payload must be a string here. */
void *text_proto_parse(Arena *arena, const ProtobufCMessageDescriptor *descriptor,
                       const char *source, Error *error);
