/* A hash table from byte strings, or from numbers, to pointers. All zeros is an empty one. It
 * borrows its keys, and one table uses one kind of key. It has no order to iterate in. */
#pragma once

#include "src/base/memory.h"

typedef struct MapEntry MapEntry;

typedef struct Map {
    MapEntry *entries;
    size_t count, capacity;
} Map;

/* Getters return NULL for an absent key. A slot is where the key's value is kept: it holds NULL
 * if the key is new, and is valid until the next insertion. */
void *map_get(const Map *map, const char *key);
NEVER_NULL void **map_slot(Map *map, const char *key);
void map_put(Map *map, const char *key, const void *value);

void *map_get_bytes(const Map *map, const void *key, size_t length);
NEVER_NULL void **map_slot_bytes(Map *map, const void *key, size_t length);

void *map_get_number(const Map *map, uint64_t key);
NEVER_NULL void **map_slot_number(Map *map, uint64_t key);

/* For a table whose values are numbers; a cast to uintptr_t reads one back. */
static inline void *map_number_as_value(uintptr_t number) {
    return (void *)number; // NOLINT(performance-no-int-to-ptr): it is never dereferenced
}

/* Makes room for `count` keys in all. */
void map_reserve(Map *map, size_t count);
void map_free(Map *map);
uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed);
