#include "src/base/text.h"

#include <math.h>
#include <stdio.h>
#include <strings.h>

static char *reserve(Text *text, size_t length) {
    while (text->length + length >= text->capacity) {
        text->capacity = MAX(text->capacity, 32);
        text->characters = memory_grow(text->characters, &text->capacity, 1);
    }
    return text->characters + text->length;
}

void text_append_bytes(Text *text, const char *bytes, size_t length) {
    char *end = reserve(text, length);
    if (length)
        memcpy(end, bytes, length);
    end[length] = '\0';
    text->length += length;
}

void text_append(Text *text, const char *string) {
    text_append_bytes(text, string, strlen(string));
}

void text_format_list(Text *text, const char *format, va_list arguments) {
    va_list again;
    va_copy(again, arguments);
    char *end = reserve(text, 64);
    size_t room = text->capacity - text->length;
    int written = vsnprintf(end, room, format, arguments);
    size_t length = (size_t)MAX(written, 0);
    if (length >= room)
        vsnprintf(reserve(text, length), length + 1, format, again);
    text->length += length;
    va_end(again);
}

void text_format(Text *text, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
}

/* Without printf, since a large model's IR holds millions of numbers. */
void text_append_integer(Text *text, int64_t number) {
    char digits[24], *first = digits + sizeof digits;
    uint64_t rest = number < 0 ? -(uint64_t)number : (uint64_t)number;
    do {
        *--first = (char)('0' + rest % 10);
        rest /= 10;
    } while (rest);
    if (number < 0)
        *--first = '-';
    text_append_bytes(text, first, (size_t)(digits + sizeof digits - first));
}

void text_append_real(Text *text, double number) {
    if (isnan(number)) {
        text_append(text, "nan");
    } else if (fabs(number) < 1e15 && number == trunc(number)) {
        text_format(text, "%.0f", number);
    } else {
        char digits[32];
        bool is_float = (float)number == number;
        for (int precision = 6; precision <= 17; precision++) {
            snprintf(digits, sizeof digits, "%.*g", precision, number);
            double read = strtod(digits, NULL);
            if ((is_float ? (float)read : read) == number)
                break;
        }
        text_append(text, digits);
    }
}

size_t utf8_decode(const char *string, uint32_t *code) {
    static const uint32_t least[] = {0, 0, 0x80, 0x800, 0x10000};
    const unsigned char *bytes = (const unsigned char *)string;
    *code = bytes[0];
    if (bytes[0] < 0x80)
        return 1;
    if (bytes[0] < 0xc0 || bytes[0] > 0xf4)
        return 0;
    size_t length = bytes[0] >= 0xf0 ? 4 : bytes[0] >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> length;
    for (size_t i = 1; i < length; i++) {
        if ((bytes[i] & 0xc0) != 0x80)
            return 0;
        *code = *code << 6 | (bytes[i] & 0x3f);
    }
    bool is_surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code < least[length] || *code > 0x10ffff || is_surrogate ? 0 : length;
}

/* Also the marks that reverse the direction of the text after them. */
static bool is_control(uint32_t code) {
    return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
           (code >= 0x2066 && code <= 0x2069);
}

void text_append_escaped(Text *text, const char *string, char quote) {
    const char *plain = string;
    while (*string) {
        uint32_t code;
        size_t length = utf8_decode(string, &code);
        bool is_quote = quote && (*string == quote || *string == '\\');
        if (length && !is_control(code) && !is_quote) {
            string += length;
            continue;
        }
        text_append_bytes(text, plain, (size_t)(string - plain));
        if (is_quote || *string == '\n')
            text_format(text, "\\%c", is_quote ? *string : 'n');
        else
            text_format(text, "\\x%02x", (unsigned char)*string);
        plain = ++string;
    }
    text_append_bytes(text, plain, (size_t)(string - plain));
}

void text_append_printable(Text *text, const char *string) {
    text_append_escaped(text, string, '\0');
}

void text_append_quoted(Text *text, const char *string) {
    text_append(text, "\"");
    text_append_escaped(text, string, '"');
    text_append(text, "\"");
}

void text_append_wrapped(Text *text, const char *string, int indent, int width) {
    const char *line = memrchr(text_string(text), '\n', text->length);
    size_t column = line ? (size_t)(text_string(text) + text->length - line - 1) : text->length;
    for (const char *at = string; *at;) {
        size_t spaces = strspn(at, " "), length = strcspn(at + spaces, " \n");
        bool is_break = at[spaces] == '\n';
        if (is_break || (spaces && column + spaces + length > (size_t)width)) {
            text_format(text, "\n%*s", indent, "");
            column = (size_t)indent;
            at += spaces + is_break;
        } else {
            text_append_bytes(text, at, spaces + length);
            column += spaces + length;
            at += spaces + length;
        }
    }
}

const char *text_string(const Text *text) {
    return text->characters ? text->characters : "";
}

void text_truncate(Text *text, size_t length) {
    if (length < text->length) {
        text->length = length;
        text->characters[length] = '\0';
    }
}

const char *text_finish(Text *text, Arena *arena) {
    const char *string = arena_substring(arena, text_string(text), text->length);
    text_free(text);
    return string;
}

void text_free(Text *text) {
    free(text->characters);
    *text = (Text){0};
}

bool string_starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

bool string_ends_with(const char *string, const char *suffix) {
    size_t length = strlen(string), suffix_length = strlen(suffix);
    return length >= suffix_length && strcasecmp(string + length - suffix_length, suffix) == 0;
}

static bool ends_word(char character) {
    return character == ' ' || character == '|' || character == '\0';
}

bool string_in_words(const char *word, const char *words) {
    for (const char *at = words; *word && (at = strstr(at, word)); at++)
        if ((at == words || ends_word(at[-1])) && ends_word(at[strlen(word)]))
            return !strpbrk(word, " |");
    return false;
}

enum {
    LONGEST_COMPARED = 200
};

static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    size_t row[LONGEST_COMPARED + 1];
    for (size_t j = 0; j <= b_length; j++)
        row[j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t diagonal = row[0]++;
        for (size_t j = 1; j <= b_length; j++) {
            size_t replaced = diagonal + ((a[i - 1] | ' ') != (b[j - 1] | ' '));
            diagonal = row[j];
            row[j] = MIN(replaced, MIN(row[j], row[j - 1]) + 1);
        }
    }
    return row[b_length];
}

void nearest_consider(Nearest *nearest, const char *candidate) {
    size_t wanted_length = strlen(nearest->wanted), length = strlen(candidate);
    size_t allowed = 1 + wanted_length / 3;
    size_t distance = MAX(length, wanted_length) - MIN(length, wanted_length);
    size_t to_beat = nearest->best ? nearest->distance : allowed + 2;
    if (distance <= allowed && distance < to_beat && length <= LONGEST_COMPARED)
        distance = edit_distance(nearest->wanted, wanted_length, candidate, length);
    else
        distance = SIZE_MAX;
    /* "gelu" for "gelu-fusion" is a guess too, though a weaker one than any slip of the finger. */
    if (distance > allowed)
        distance = wanted_length && strcasestr(candidate, nearest->wanted) ? allowed + 1 : SIZE_MAX;
    if (distance < to_beat) {
        nearest->best = candidate;
        nearest->distance = distance;
    }
}

bool nearest_fail(const Nearest *nearest, const char *what, Error *error) {
    if (nearest->best)
        return error_set(error, "there is no %s '%s'; did you mean '%s'?", what, nearest->wanted,
                         nearest->best);
    return error_set(error, "there is no %s '%s'", what, nearest->wanted);
}
