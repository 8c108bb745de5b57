#include "src/formats/ir/markup.h"

#include <libxml/chvalid.h>
#include <libxml/tree.h>

static bool is_plain(const char *string) {
    for (; *string; string++)
        if (*string < ' ' || *string > '~' || *string == '"' || *string == '&' || *string == '<' ||
            *string == '>')
            return false;
    return true;
}

/* The bytes of the character that starts the string, or 0 if XML does not allow it. */
static int character_length(const char *string) {
    static const int lowest_of_length[] = {0, 0, 0x80, 0x800, 0x10000};
    int length = (int)strnlen(string, 4);
    int character = xmlGetUTF8Char((const xmlChar *)string, &length);
    bool is_continuation = (*string & 0xc0) == 0x80;
    return !is_continuation && xmlIsCharQ(character) && character >= lowest_of_length[length]
               ? length
               : 0;
}

const char *markup_clean(Arena *arena, const char *string) {
    if (is_plain(string))
        return string;
    Text text = {0};
    while (*string) {
        int length = character_length(string);
        if (length > 0)
            text_append_bytes(&text, string, (size_t)length);
        else
            text_format(&text, "\\x%02x", (unsigned char)*string);
        string += MAX(length, 1);
    }
    return text_finish(&text, arena);
}

bool markup_is_name(const char *name) {
    return is_plain(name) && xmlValidateNCName((const xmlChar *)name, 0) == 0;
}

static void append_escaped(Text *text, const char *string) {
    Arena arena = {0};
    xmlDoc document = {.type = XML_DOCUMENT_NODE, .encoding = (const xmlChar *)"UTF-8"};
    xmlBuffer *buffer = xmlBufferCreate();
    xmlBufferSetAllocationScheme(buffer, XML_BUFFER_ALLOC_DOUBLEIT);
    xmlAttrSerializeTxtContent(buffer, &document, NULL,
                               (const xmlChar *)markup_clean(&arena, string));
    text_append(text, (const char *)xmlBufferContent(buffer));
    xmlBufferFree(buffer);
    arena_free(&arena);
}

static void open_attribute(Text *text, const char *name) {
    text_append_bytes(text, " ", 1);
    text_append(text, name);
    text_append_bytes(text, "=\"", 2);
}

void markup_attribute(Text *text, const char *name, const char *value) {
    open_attribute(text, name);
    if (is_plain(value))
        text_append(text, value);
    else
        append_escaped(text, value);
    text_append_bytes(text, "\"", 1);
}

void markup_integer(Text *text, const char *name, int64_t value) {
    open_attribute(text, name);
    text_append_integer(text, value);
    text_append_bytes(text, "\"", 1);
}

void markup_line(Text *text, int depth, const char *markup) {
    static const char indentation[] = "\n\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t\t";
    text_append_bytes(text, indentation, MIN((size_t)depth + 1, sizeof indentation - 1));
    text_append(text, markup);
}
