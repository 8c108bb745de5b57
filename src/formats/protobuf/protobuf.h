/* Unpacks a protobuf message of any size without reading its weights.
 *
 * protobuf-c copies every `bytes` field and has no depth limit. So one walk over the wire format
 * comes first: it checks depth and lengths, drops the fields that our .proto does not list, and
 * leaves in the file each field that our .proto declares as a Payload. Declare a `bytes` field as
 * `optional Payload`, and a list of numbers, packed or not, as `repeated Payload`. */
#pragma once

#include "src/base/arena.h"
#include "src/base/error.h"
#include "src/formats/protobuf/payload.pb-c.h"

typedef struct Bytes {
    const uint8_t *start;
    size_t size;
} Bytes;

/* The message, which lives in `arena` and whose payloads borrow from `bytes`; or NULL. The error
 * gives the cause only. */
void *protobuf_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Bytes bytes,
                      Error *error);

/* Empty for NULL. */
Bytes payload_bytes(const Payload *payload);
/* A repeated field in its packed form. One piece stays where it is; several are copied. */
Bytes payload_join(Arena *arena, Payload *const *pieces, size_t count);

/* Takes one varint off the front. False if there is none, or it is cut short or too long. */
bool protobuf_take_varint(Bytes *bytes, uint64_t *value);
