#include "src/base/map.h"

#include <string.h>

#include <xxhash.h>

/* A number's hash is a bijection of it, so the hash alone tells numbers apart. */
struct MapEntry {
    uint64_t hash;
    const void *key; /* NULL in a free entry */
    size_t length;
    void *value;
};

static const char no_key[] = "";

uint64_t hash_bytes(const void *bytes, size_t length, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes, length, seed);
}

static uint64_t hash_number(uint64_t number) {
    number *= 0x9e3779b97f4a7c15U;
    return number ^ number >> 32;
}

static MapEntry *find(const Map *map, uint64_t hash, const void *key, size_t length) {
    for (size_t i = hash;; i++) {
        MapEntry *entry = &map->entries[i & (map->capacity - 1)];
        if (!entry->key || (entry->hash == hash && entry->length == length &&
                            (!length || memcmp(entry->key, key, length) == 0)))
            return entry;
    }
}

void map_reserve(Map *map, size_t count) {
    if (map->capacity && 4 * count <= 3 * map->capacity)
        return;
    Map larger = {.count = map->count, .capacity = MAX(2 * map->capacity, 16)};
    while (4 * count > 3 * larger.capacity)
        larger.capacity *= 2;
    larger.entries = memory_allocate(larger.capacity, sizeof(MapEntry));
    for (size_t i = 0; i < map->capacity; i++) {
        const MapEntry *entry = &map->entries[i];
        if (entry->key)
            *find(&larger, entry->hash, entry->key, entry->length) = *entry;
    }
    free(map->entries);
    *map = larger;
}

static void **slot(Map *map, uint64_t hash, const void *key, size_t length) {
    map_reserve(map, map->count + 1);
    MapEntry *entry = find(map, hash, key, length);
    if (!entry->key) {
        *entry = (MapEntry){hash, length ? key : no_key, length, NULL};
        map->count++;
    }
    return &entry->value;
}

void *map_get_bytes(const Map *map, const void *key, size_t length) {
    return map->count ? find(map, XXH3_64bits(key, length), key, length)->value : NULL;
}

void **map_slot_bytes(Map *map, const void *key, size_t length) {
    return slot(map, XXH3_64bits(key, length), key, length);
}

void *map_get(const Map *map, const char *key) {
    return map_get_bytes(map, key, strlen(key));
}

void **map_slot(Map *map, const char *key) {
    return map_slot_bytes(map, key, strlen(key));
}

void map_put(Map *map, const char *key, const void *value) {
    *map_slot(map, key) = (void *)value;
}

void *map_get_number(const Map *map, uint64_t key) {
    return map->count ? find(map, hash_number(key), no_key, 0)->value : NULL;
}

void **map_slot_number(Map *map, uint64_t key) {
    return slot(map, hash_number(key), no_key, 0);
}

void map_free(Map *map) {
    free(map->entries);
    *map = (Map){0};
}
