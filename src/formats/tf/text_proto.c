#include "src/formats/tf/text_proto.h"

#include <errno.h>

#include "src/base/limits.h"
#include "src/base/text.h"

#define WORD_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.+-"

typedef struct Scanner {
    Arena *arena;
    const char *at;
    Text token; /* the last word, or the bytes of the last string */
    Error *error;
} Scanner;

typedef const ProtobufCFieldDescriptor Field;

static char peek(Scanner *scanner) {
    for (;;) {
        scanner->at += strspn(scanner->at, " \t\r\n\f\v");
        if (*scanner->at != '#')
            return *scanner->at;
        scanner->at += strcspn(scanner->at, "\n");
    }
}

static bool accept(Scanner *scanner, char character) {
    bool found = peek(scanner) == character;
    scanner->at += found;
    return found;
}

static bool fail_expecting(Scanner *scanner, const char *wanted) {
    if (!peek(scanner))
        return error_set(scanner->error, "the text ends where %s belongs", wanted);
    return error_set(scanner->error, "expected %s, found '%.*s'", wanted,
                     (int)MIN(strcspn(scanner->at, " \n"), 20), scanner->at);
}

static bool scan_word(Scanner *scanner, const char *wanted) {
    peek(scanner);
    size_t length = strspn(scanner->at, WORD_CHARACTERS);
    if (length == 0)
        return fail_expecting(scanner, wanted);
    text_truncate(&scanner->token, 0);
    text_append_bytes(&scanner->token, scanner->at, length);
    scanner->at += length;
    return true;
}

/* Up to `most` digits in that base; -1 if there is none. */
static int scan_digits(Scanner *scanner, int base, int most) {
    static const char digits[] = "0123456789abcdef";
    int value = -1;
    for (; most > 0; most--, scanner->at++) {
        char lowered = (char)(*scanner->at >= 'A' ? *scanner->at | 0x20 : *scanner->at);
        const char *digit = memchr(digits, lowered, (size_t)base);
        if (!digit)
            break;
        value = MAX(value, 0) * base + (int)(digit - digits);
    }
    return value;
}

static bool scan_escape(Scanner *scanner) {
    static const char letters[] = "abfnrtv\\'\"?", meanings[] = "\a\b\f\n\r\t\v\\'\"?";
    const char *letter = memchr(letters, *scanner->at, sizeof letters - 1);
    bool is_hexadecimal = *scanner->at == 'x' || *scanner->at == 'X';
    scanner->at += letter || is_hexadecimal;
    int value = letter           ? meanings[letter - letters]
                : is_hexadecimal ? scan_digits(scanner, 16, 2)
                                 : scan_digits(scanner, 8, 3);
    if (value < 0)
        return error_set(scanner->error, "a string has an unknown escape");
    text_append_bytes(&scanner->token, &(char){(char)value}, 1);
    return true;
}

static bool starts_string(Scanner *scanner) {
    return peek(scanner) == '"' || *scanner->at == '\'';
}

/* Strings that follow one another are one. */
static bool scan_string(Scanner *scanner) {
    if (!starts_string(scanner))
        return fail_expecting(scanner, "a string");
    text_truncate(&scanner->token, 0);
    while (starts_string(scanner)) {
        const char stops[] = {*scanner->at++, '\\', '\n', '\0'};
        for (;;) {
            size_t length = strcspn(scanner->at, stops);
            text_append_bytes(&scanner->token, scanner->at, length);
            scanner->at += length;
            if (*scanner->at != '\\')
                break;
            scanner->at++;
            if (!scan_escape(scanner))
                return false;
        }
        if (*scanner->at != stops[0])
            return error_set(scanner->error, "a string does not end on its line");
        scanner->at++;
    }
    return true;
}

static size_t member_size(Field *field) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_STRING:
    case PROTOBUF_C_TYPE_MESSAGE:
        return sizeof(void *);
    case PROTOBUF_C_TYPE_INT64:
    case PROTOBUF_C_TYPE_UINT64:
    case PROTOBUF_C_TYPE_DOUBLE:
        return sizeof(uint64_t);
    default:
        return sizeof(uint32_t);
    }
}

/* Where the field's next value goes. A list doubles whenever its length is a power of two. */
static void *claim_member(Arena *arena, char *message, Field *field) {
    void *member = message + field->offset, *quantifier = message + field->quantifier_offset;
    if (field->label != PROTOBUF_C_LABEL_REPEATED) {
        if (field->quantifier_offset)
            *(protobuf_c_boolean *)quantifier = true;
        return member;
    }
    char **items = member;
    size_t size = member_size(field), count = (*(size_t *)quantifier)++;
    if ((count & (count - 1)) == 0) {
        char *grown = arena_allocate(arena, MAX(2 * count, 1), size);
        *items = count ? memcpy(grown, *items, count * size) : grown;
    }
    return *items + count * size;
}

static bool store_real(const char *word, Field *field, void *member) {
    char *end;
    if (field->type == PROTOBUF_C_TYPE_FLOAT)
        *(float *)member = strtof(word, &end);
    else
        *(double *)member = strtod(word, &end);
    return end != word && (!*end || string_in_words(end, "f F"));
}

static bool store_integer(const char *word, Field *field, void *member) {
    char *end;
    errno = 0;
    int64_t value = field->type == PROTOBUF_C_TYPE_UINT64 ? (int64_t)strtoull(word, &end, 0)
                                                          : strtoll(word, &end, 0);
    if (end == word || *end || errno)
        return false;
    if (member_size(field) == sizeof value) {
        *(int64_t *)member = value;
        return true;
    }
    *(uint32_t *)member = (uint32_t)value;
    return field->type == PROTOBUF_C_TYPE_UINT32 ? value == (uint32_t)value
                                                 : value == (int32_t)value;
}

/* Our enums are not complete, so a name that they lack stands for the zero value. */
static bool store_enum(const char *word, Field *field, void *member) {
    const ProtobufCEnumValue *known =
        protobuf_c_enum_descriptor_get_value_by_name(field->descriptor, word);
    if (known || !store_integer(word, field, member))
        *(int *)member = known ? known->value : 0;
    return true;
}

static bool store_word(const char *word, Field *field, void *member) {
    switch (field->type) {
    case PROTOBUF_C_TYPE_FLOAT:
    case PROTOBUF_C_TYPE_DOUBLE:
        return store_real(word, field, member);
    case PROTOBUF_C_TYPE_ENUM:
        return store_enum(word, field, member);
    case PROTOBUF_C_TYPE_BOOL:
        *(protobuf_c_boolean *)member = string_in_words(word, "true True t 1");
        return string_in_words(word, "true True t 1 false False f 0");
    default:
        return store_integer(word, field, member);
    }
}

static void *create_message(Arena *arena, const ProtobufCMessageDescriptor *descriptor) {
    void *message = arena_allocate(arena, 1, descriptor->sizeof_message);
    protobuf_c_message_init(descriptor, message);
    return message;
}

static bool parse_string(Scanner *scanner, Field *field, void **member) {
    if (!scan_string(scanner))
        return false;
    *member = arena_copy(scanner->arena, text_string(&scanner->token), scanner->token.length + 1);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        Payload *payload = create_message(scanner->arena, &payload__descriptor);
        payload->address = (uintptr_t)*member;
        payload->size = scanner->token.length;
        *member = payload;
    }
    return true;
}

static bool parse_fields(Scanner *scanner, ProtobufCMessage *message, char closer, int depth);

static bool parse_message(Scanner *scanner, ProtobufCMessage *message, int depth) {
    if (depth >= MAX_MESSAGE_DEPTH)
        return error_set(scanner->error, "messages are nested more than %d deep",
                         MAX_MESSAGE_DEPTH);
    if (accept(scanner, '<'))
        return parse_fields(scanner, message, '>', depth + 1);
    return accept(scanner, '{') ? parse_fields(scanner, message, '}', depth + 1)
                                : fail_expecting(scanner, "'{'");
}

static bool skip_value(Scanner *scanner, int depth) {
    if (peek(scanner) == '{' || *scanner->at == '<')
        return parse_message(scanner, NULL, depth);
    return starts_string(scanner) ? scan_string(scanner) : scan_word(scanner, "a value");
}

static bool parse_value(Scanner *scanner, ProtobufCMessage *message, Field *field, int depth) {
    if (!field)
        return skip_value(scanner, depth);
    void *member = claim_member(scanner->arena, (char *)message, field);
    if (field->type == PROTOBUF_C_TYPE_STRING || field->descriptor == &payload__descriptor)
        return parse_string(scanner, field, member);
    if (field->type == PROTOBUF_C_TYPE_MESSAGE) {
        ProtobufCMessage *inner = create_message(scanner->arena, field->descriptor);
        *(ProtobufCMessage **)member = inner;
        return parse_message(scanner, inner, depth);
    }
    if (!scan_word(scanner, "a value"))
        return false;
    const char *word = text_string(&scanner->token);
    return store_word(word, field, member) ||
           error_set(scanner->error, "%s cannot be '%.40s'", field->name, word);
}

static bool parse_values(Scanner *scanner, ProtobufCMessage *message, Field *field, int depth) {
    if (!accept(scanner, '['))
        return parse_value(scanner, message, field, depth);
    if (accept(scanner, ']'))
        return true;
    do {
        if (!parse_value(scanner, message, field, depth))
            return false;
    } while (accept(scanner, ','));
    return accept(scanner, ']') || fail_expecting(scanner, "']'");
}

/* An extension's name, in brackets, is never one of ours. */
static bool parse_name(Scanner *scanner, const ProtobufCMessage *message, Field **field) {
    *field = NULL;
    if (accept(scanner, '[')) {
        scanner->at += strspn(scanner->at, WORD_CHARACTERS "/");
        return accept(scanner, ']') || fail_expecting(scanner, "']'");
    }
    if (!scan_word(scanner, "a field's name"))
        return false;
    if (message)
        *field = protobuf_c_message_descriptor_get_field_by_name(message->descriptor,
                                                                 text_string(&scanner->token));
    return true;
}

/* With no message, the fields are skipped. */
static bool parse_fields(Scanner *scanner, ProtobufCMessage *message, char closer, int depth) {
    while (peek(scanner) != closer) {
        Field *field;
        if (!peek(scanner))
            return fail_expecting(scanner, "a closing bracket");
        if (!parse_name(scanner, message, &field))
            return false;
        if (!accept(scanner, ':') && (!*scanner->at || !strchr("{<[", *scanner->at)))
            return fail_expecting(scanner, "':' or '{'");
        if (!parse_values(scanner, message, field, depth))
            return false;
        if (!accept(scanner, ','))
            accept(scanner, ';');
    }
    scanner->at += closer != '\0';
    return true;
}

void *text_proto_parse(Arena *arena, const ProtobufCMessageDescriptor *descriptor,
                       const char *source, Error *error) {
    Scanner scanner = {.arena = arena, .at = source, .error = error};
    ProtobufCMessage *message = create_message(arena, descriptor);
    bool ok = parse_fields(&scanner, message, '\0', 0);
    text_free(&scanner.token);
    if (ok)
        return message;
    size_t line = 1;
    for (const char *at = source; at < scanner.at; at++)
        line += *at == '\n';
    error_write_context(error, "line %zu", line);
    return NULL;
}
