#include "src/formats/tf/bundle.h"

#include "src/formats/protobuf/protobuf.h"
#include "src/formats/tf/saved_model.pb-c.h"
#include "src/formats/tf/values.h"

/* The index is a LevelDB table: blocks of entries, a block that lists those, and a footer. */
enum {
    FOOTER_BYTES = 48,
    BLOCK_TRAILER_BYTES = 5, /* the kind of compression, and a checksum */
    MAX_KEY_BYTES = 4096,
};

static const uint8_t table_magic[] = {0x57, 0xfb, 0x80, 0x8b, 0x24, 0x75, 0x47, 0xdb};

typedef struct Cursor {
    Bytes rest;
    char key[MAX_KEY_BYTES + 1];
    size_t key_length;
    Bytes value;
} Cursor;

/* Takes a block's offset and size off `handle`. Blocks before `*end` are refused, so that none is
 * read twice; `*end` moves past this one. */
static bool open_block(const MappedFile *file, Bytes *handle, uint64_t *end, Cursor *cursor) {
    uint64_t offset, size;
    uint32_t restarts;
    if (!protobuf_take_varint(handle, &offset) || !protobuf_take_varint(handle, &size) ||
        offset < *end || offset > file->size || size > file->size - offset ||
        file->size - offset - size < BLOCK_TRAILER_BYTES || size < sizeof restarts)
        return false;
    const uint8_t *block = file->bytes + offset;
    memcpy(&restarts, block + size - sizeof restarts, sizeof restarts);
    uint64_t tail = ((uint64_t)restarts + 1) * sizeof restarts;
    bool is_compressed = block[size] != 0;
    if (is_compressed || tail > size)
        return false;
    cursor->rest = (Bytes){block, size - tail};
    cursor->key_length = 0;
    *end = offset + size;
    return true;
}

/* A key shares its start with the one before. */
static bool take_entry(Cursor *cursor) {
    Bytes *rest = &cursor->rest;
    uint64_t shared, own, value_size;
    if (!protobuf_take_varint(rest, &shared) || !protobuf_take_varint(rest, &own) ||
        !protobuf_take_varint(rest, &value_size) || shared > cursor->key_length ||
        own > MAX_KEY_BYTES - shared || own > rest->size || value_size > rest->size - own)
        return false;
    memcpy(cursor->key + shared, rest->start, own);
    cursor->key_length = shared + own;
    cursor->value = (Bytes){rest->start + own, value_size};
    *rest = (Bytes){rest->start + own + value_size, rest->size - own - value_size};
    return true;
}

static bool read_block(Bundle *bundle, Cursor *block) {
    Arena *arena = &bundle->model->arena;
    while (block->rest.size > 0) {
        if (!take_entry(block))
            return false;
        map_put(&bundle->entries, arena_substring(arena, block->key, block->key_length),
                arena_copy(arena, &block->value, sizeof block->value));
    }
    return true;
}

static bool read_table(Bundle *bundle, const MappedFile *file) {
    if (file->size < FOOTER_BYTES ||
        memcmp(file->bytes + file->size - sizeof table_magic, table_magic, sizeof table_magic) != 0)
        return false;
    Bytes footer = {file->bytes + file->size - FOOTER_BYTES, FOOTER_BYTES};
    Cursor filters, blocks, block;
    if (!open_block(file, &footer, &(uint64_t){0}, &filters) ||
        !open_block(file, &footer, &(uint64_t){0}, &blocks))
        return false;
    for (uint64_t end = 0; blocks.rest.size > 0;)
        if (!take_entry(&blocks) || !open_block(file, &blocks.value, &end, &block) ||
            !read_block(bundle, &block))
            return false;
    return true;
}

bool bundle_open(Bundle *bundle, Model *model, const char *prefix, Error *error) {
    *bundle = (Bundle){.model = model, .prefix = prefix};
    const char *path = arena_format(&model->arena, "%s.index", prefix);
    const MappedFile *file = model_map_file(model, path, error);
    if (!file)
        return false;
    const Bytes *bytes = read_table(bundle, file) ? map_get(&bundle->entries, "") : NULL;
    const Tf__BundleHeader *header =
        bytes ? protobuf_unpack(&model->arena, &tf__bundle_header__descriptor, *bytes, error)
              : NULL;
    if (!header)
        return error_set(error, "%s is damaged, or is no index of variables", path);
    if (header->endianness != 0)
        return error_set(error, "%s was written on a big-endian machine", path);
    bundle->shard_count = header->num_shards;
    return true;
}

void bundle_close(Bundle *bundle) {
    map_free(&bundle->entries);
}

static const Constant *view_entry(Bundle *bundle, const Tf__BundleEntry *entry, Error *error) {
    Arena *arena = &bundle->model->arena;
    const char *path = arena_format(arena, "%s.data-%05d-of-%05d", bundle->prefix, entry->shard_id,
                                    bundle->shard_count);
    const MappedFile *shard = model_map_file(bundle->model, path, error);
    if (!shard)
        return NULL;
    if (entry->offset > shard->size || entry->size > shard->size - entry->offset) {
        error_write(error, "%s is too short to hold it", path);
        return NULL;
    }
    const void *bytes = entry->size ? (const void *)(shard->bytes + entry->offset) : "";
    return tf_constant_view(arena, tf_element_type(entry->dtype), entry->shape, bytes, entry->size,
                            entry->size ? shard : NULL, error);
}

bool bundle_read(Bundle *bundle, const char *key, const Constant **constant, Error *error) {
    *constant = NULL;
    const Bytes *bytes = map_get(&bundle->entries, key);
    if (!bytes)
        return true;
    const Tf__BundleEntry *entry =
        protobuf_unpack(&bundle->model->arena, &tf__bundle_entry__descriptor, *bytes, error);
    if (entry && (entry->n_slices > 0 || tf_element_type(entry->dtype) == TYPE_UNKNOWN))
        return true;
    *constant = entry ? view_entry(bundle, entry, error) : NULL;
    return *constant || error_add_context(error, "variable %s", key);
}
