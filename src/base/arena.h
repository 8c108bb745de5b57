/* Memory that is freed all at once. All zeros is an empty arena. Not for several threads. */
#pragma once

#include "src/base/memory.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena {
    ArenaBlock *blocks;
    char *next;
    size_t left;
    size_t total;
} Arena;

/* Zeroed, and aligned to eight bytes. */
NEVER_NULL void *arena_allocate(Arena *arena, size_t count, size_t size);
NEVER_NULL void *arena_copy(Arena *arena, const void *bytes, size_t size);
NEVER_NULL char *arena_string(Arena *arena, const char *string);
NEVER_NULL char *arena_substring(Arena *arena, const char *start, size_t length);
NEVER_NULL char *arena_format(Arena *arena, const char *format, ...) PRINTF_LIKE(2);
void arena_free(Arena *arena);

#define ARENA_NEW(arena, Type, count) ((Type *)arena_allocate(arena, count, sizeof(Type)))
