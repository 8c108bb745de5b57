#include "src/base/arena.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    ALIGNMENT = 8,
    FIRST_BLOCK = 2048,
    LARGEST_BLOCK = 16 << 20
};

struct ArenaBlock {
    ArenaBlock *next;
    char bytes[];
};

static char *add_block(Arena *arena, size_t size) {
    ArenaBlock *block = memory_allocate(1, sizeof *block + MIN(size, SIZE_MAX / 2));
    memory_prefer_huge_pages(block->bytes, size);
    block->next = arena->blocks;
    arena->blocks = block;
    arena->total += size;
    return block->bytes;
}

void *arena_allocate(Arena *arena, size_t count, size_t size) {
    size_t wanted;
    if (__builtin_mul_overflow(count, size, &wanted) || wanted > SIZE_MAX / 2)
        wanted = SIZE_MAX / 2;
    wanted = (MAX(wanted, 1) + ALIGNMENT - 1) / ALIGNMENT * ALIGNMENT;
    if (wanted > arena->left) {
        size_t usual = MIN(MAX(arena->total, FIRST_BLOCK), LARGEST_BLOCK);
        if (wanted > usual / 4)
            return add_block(arena, wanted);
        arena->next = add_block(arena, usual);
        arena->left = usual;
    }
    void *memory = arena->next;
    arena->next += wanted;
    arena->left -= wanted;
    return memory;
}

void *arena_copy(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size, 1);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_string(Arena *arena, const char *string) {
    return arena_copy(arena, string, strlen(string) + 1);
}

char *arena_substring(Arena *arena, const char *start, size_t length) {
    char *copy = arena_allocate(arena, length + 1, 1);
    return length ? memcpy(copy, start, length) : copy;
}

char *arena_format(Arena *arena, const char *format, ...) {
    char first_try[256];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(first_try, sizeof first_try, format, arguments);
    va_end(arguments);
    if (length < (int)sizeof first_try)
        return arena_substring(arena, first_try, (size_t)MAX(length, 0));

    char *string = arena_allocate(arena, (size_t)length + 1, 1);
    va_start(arguments, format);
    vsnprintf(string, (size_t)length + 1, format, arguments);
    va_end(arguments);
    return string;
}

void arena_free(Arena *arena) {
    for (ArenaBlock *block = arena->blocks, *next; block; block = next) {
        next = block->next;
        free(block);
    }
    *arena = (Arena){0};
}
