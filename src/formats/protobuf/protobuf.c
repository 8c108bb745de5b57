#include "src/formats/protobuf/protobuf.h"

#include <limits.h>

#include "src/base/limits.h"
#include "src/base/text.h"

enum {
    VARINT_BYTES = 10,
    LENGTH_BYTES = 5, /* a message's length is padded to this, and filled in afterwards */
    TRACKED_FIELDS = 64,
};

typedef struct Walk {
    const uint8_t *origin;
    Text kept; /* the wire form of what protobuf-c is to unpack */
    Error *error;
} Walk;

typedef struct Field {
    const uint8_t *start; /* of its tag */
    uint32_t number;
    unsigned wire_type;
    Bytes content; /* without tag and length */
} Field;

bool protobuf_take_varint(Bytes *bytes, uint64_t *value) {
    *value = 0;
    for (size_t i = 0; i < VARINT_BYTES && i < bytes->size; i++) {
        *value |= (uint64_t)(bytes->start[i] & 0x7f) << (7 * i);
        if (bytes->start[i] < 0x80) {
            *bytes = (Bytes){bytes->start + i + 1, bytes->size - i - 1};
            return true;
        }
    }
    return false;
}

static bool fail_at(const Walk *walk, const Field *field, const char *cause) {
    return error_set(walk->error, "truncated or malformed: the field at byte %zu %s",
                     (size_t)(field->start - walk->origin), cause);
}

/* Leaves `rest` at the start of the content. */
static bool measure_content(Bytes *rest, unsigned wire_type, uint64_t *size) {
    if (wire_type == PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return protobuf_take_varint(rest, size);
    if (wire_type != PROTOBUF_C_WIRE_TYPE_VARINT) {
        *size = wire_type == PROTOBUF_C_WIRE_TYPE_32BIT ? 4 : 8;
        return true;
    }
    Bytes after = *rest;
    bool is_whole = protobuf_take_varint(&after, size);
    *size = rest->size - after.size;
    return is_whole;
}

static bool take_field(const Walk *walk, Bytes *rest, Field *field) {
    uint64_t tag, size;
    field->start = rest->start;
    if (!protobuf_take_varint(rest, &tag))
        return fail_at(walk, field, "is cut short");
    field->number = (uint32_t)(tag >> 3);
    field->wire_type = tag & 7;
    bool has_wire_type = field->wire_type <= PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED ||
                         field->wire_type == PROTOBUF_C_WIRE_TYPE_32BIT;
    if (tag > UINT32_MAX || field->number == 0 || !has_wire_type)
        return fail_at(walk, field, "has no valid tag");
    if (!measure_content(rest, field->wire_type, &size) || size > rest->size)
        return fail_at(walk, field, "is cut short");
    field->content = (Bytes){rest->start, size};
    *rest = (Bytes){rest->start + size, rest->size - size};
    return true;
}

static void write_padded_varint(char *out, uint64_t value) {
    for (int i = 0; i < LENGTH_BYTES; i++)
        out[i] = (char)((value >> (7 * i) & 0x7f) | (i < LENGTH_BYTES - 1 ? 0x80 : 0));
}

/* Returns where the message's content starts, for end_message. */
static size_t begin_message(Walk *walk, uint32_t number) {
    char head[2 * LENGTH_BYTES] = {0};
    write_padded_varint(head, (uint64_t)number << 3 | PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED);
    text_append_bytes(&walk->kept, head, sizeof head);
    return walk->kept.length;
}

static void end_message(Walk *walk, size_t start) {
    write_padded_varint(walk->kept.characters + start - LENGTH_BYTES, walk->kept.length - start);
}

static void keep_reference(Walk *walk, Bytes content) {
    Payload payload = PAYLOAD__INIT;
    payload.has_address = payload.has_size = true;
    payload.address = (uintptr_t)content.start;
    payload.size = content.size;
    uint8_t packed[2 * (1 + sizeof(uint64_t))];
    text_append_bytes(&walk->kept, (const char *)packed, payload__pack(&payload, packed));
}

static bool walk_message(Walk *walk, const ProtobufCMessageDescriptor *descriptor, Bytes rest,
                         int depth);

static bool keep_message(Walk *walk, const ProtobufCFieldDescriptor *known, const Field *field,
                         int depth) {
    size_t start = begin_message(walk, field->number);
    if (known->descriptor == &payload__descriptor)
        keep_reference(walk, field->content);
    else if (field->wire_type != PROTOBUF_C_WIRE_TYPE_LENGTH_PREFIXED)
        return fail_at(walk, field, "holds a number where a message belongs");
    else if (!walk_message(walk, known->descriptor, field->content, depth + 1))
        return false;
    end_message(walk, start);
    return true;
}

/* protobuf-c would merge the two, in quadratic time. No exporter writes a message in parts. */
static bool repeats_single_message(const ProtobufCFieldDescriptor *known, size_t index,
                                   uint64_t *seen) {
    if (known->label == PROTOBUF_C_LABEL_REPEATED || index >= TRACKED_FIELDS)
        return false;
    bool repeats = *seen >> index & 1;
    *seen |= (uint64_t)1 << index;
    return repeats;
}

static bool walk_message(Walk *walk, const ProtobufCMessageDescriptor *descriptor, Bytes rest,
                         int depth) {
    if (depth > MAX_MESSAGE_DEPTH)
        return error_set(walk->error, "messages are nested more than %d deep", MAX_MESSAGE_DEPTH);
    uint64_t seen = 0;
    while (rest.size > 0) {
        Field field;
        if (!take_field(walk, &rest, &field))
            return false;
        const ProtobufCFieldDescriptor *known =
            protobuf_c_message_descriptor_get_field(descriptor, field.number);
        if (!known)
            continue;
        if (known->type != PROTOBUF_C_TYPE_MESSAGE)
            text_append_bytes(&walk->kept, (const char *)field.start,
                              (size_t)(rest.start - field.start));
        else if (repeats_single_message(known, (size_t)(known - descriptor->fields), &seen))
            return fail_at(walk, &field, "is there twice");
        else if (!keep_message(walk, known, &field, depth))
            return false;
        if (walk->kept.length > INT_MAX)
            return error_set(walk->error, "more than 2 GB remain besides the weights");
    }
    return true;
}

static void *allocate_in_arena(void *arena, size_t size) {
    return arena_allocate(arena, 1, size);
}

static void leave_in_arena(void *arena, void *pointer) {
    (void)arena;
    (void)pointer;
}

void *protobuf_unpack(Arena *arena, const ProtobufCMessageDescriptor *descriptor, Bytes bytes,
                      Error *error) {
    Walk walk = {.origin = bytes.start, .error = error};
    ProtobufCMessage *message = NULL;
    if (walk_message(&walk, descriptor, bytes, 1)) {
        ProtobufCAllocator allocator = {allocate_in_arena, leave_in_arena, arena};
        message = protobuf_c_message_unpack(descriptor, &allocator, walk.kept.length,
                                            (const uint8_t *)text_string(&walk.kept));
        if (!message)
            error_write(error, "malformed: a field does not have the type that %s gives it",
                        descriptor->short_name);
    }
    text_free(&walk.kept);
    return message;
}

Bytes payload_bytes(const Payload *payload) {
    if (!payload)
        return (Bytes){0};
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): keep_reference wrote it from a pointer */
    return (Bytes){(const uint8_t *)(uintptr_t)payload->address, payload->size};
}

Bytes payload_join(Arena *arena, Payload *const *pieces, size_t count) {
    if (count <= 1)
        return payload_bytes(count == 1 ? pieces[0] : NULL);
    size_t size = 0;
    for (size_t i = 0; i < count; i++)
        size += pieces[i]->size;
    uint8_t *joined = arena_allocate(arena, size, 1), *next = joined;
    for (size_t i = 0; i < count; i++)
        next = mempcpy(next, payload_bytes(pieces[i]).start, pieces[i]->size);
    return (Bytes){joined, size};
}
