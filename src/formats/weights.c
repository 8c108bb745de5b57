#include "src/formats/weights.h"

#include <pthread.h>
#include <stdatomic.h>

#include "src/base/parallel.h"
#include "src/formats/tiles.h"

enum {
    LARGE_ALIGNMENT = 64,
    PAGE_ALIGNED_SIZE = 1 << 18, /* bytes from which a constant starts a page */
    /* What one core takes on at once. */
    COPIED_PIECE_ELEMENTS = 1 << 22,
    COMPUTED_PIECE_ELEMENTS = 1 << 19,
};

/* Elements of a large constant; or, without one, bytes of `gathered`. */
struct WeightPiece {
    const Constant *constant;
    ElementType type;
    size_t first, count;
    size_t offset;            /* of the whole constant, or of those bytes */
    atomic_size_t *unwritten; /* elements of the whole constant */
};

static size_t round_up(size_t number, size_t multiple) {
    return (number + multiple - 1) / multiple * multiple;
}

static void *remember_offset(Weights *weights, size_t offset) {
    return arena_copy(&weights->arena, &offset, sizeof offset);
}

static size_t gather(Weights *weights, const void *bytes, size_t size) {
    static const char padding[8];
    if (weights->pieces.count == 0 || LIST_LAST(&weights->pieces).constant) {
        weights->size = round_up(weights->size, sizeof padding);
        LIST_PUSH(&weights->pieces,
                  (WeightPiece){.first = weights->gathered.length, .offset = weights->size});
    }
    size_t padded = round_up(size, sizeof padding);
    text_append_bytes(&weights->gathered, bytes, size);
    text_append_bytes(&weights->gathered, padding, padded - size);
    LIST_LAST(&weights->pieces).count += padded;
    weights->size += padded;
    return weights->size - padded;
}

static bool place_small(Weights *weights, const Constant *constant, ElementType type,
                        size_t *offset, Error *error) {
    Array array;
    if (!constant_load(constant, &array, error))
        return false;
    uint64_t converted[SMALL_ELEMENTS];
    const void *bytes = array.data;
    size_t size = element_size(type, constant->count);
    if (type != array.type) {
        elements_convert(array.type, array.data, type, converted, constant->count);
        bytes = converted;
    }
    size_t *known = map_get_bytes(&weights->offsets_by_bytes, bytes, size);
    if (!known) {
        known = remember_offset(weights, gather(weights, bytes, size));
        *map_slot_bytes(&weights->offsets_by_bytes, arena_copy(&weights->arena, bytes, size),
                        size) = known;
    }
    *offset = *known;
    array_free(&array);
    return true;
}

static size_t place_large(Weights *weights, const Constant *constant, ElementType type) {
    const void *source = constant->recipe ? (const void *)constant->recipe : constant->bytes;
    uint64_t key[] = {(uintptr_t)source, constant->count, constant->stored, constant->type, type};
    void **known = map_slot_bytes(&weights->offsets_by_source,
                                  arena_copy(&weights->arena, key, sizeof key), sizeof key);
    if (*known)
        return *(size_t *)*known;
    size_t size = element_size(type, constant->count);
    size_t offset =
        round_up(weights->size, size < PAGE_ALIGNED_SIZE ? LARGE_ALIGNMENT : OUTPUT_PAGE_SIZE);
    size_t step = round_up(constant->recipe ? COMPUTED_PIECE_ELEMENTS : COPIED_PIECE_ELEMENTS,
                           tiles_grain(constant));
    atomic_size_t *unwritten = ARENA_NEW(&weights->arena, atomic_size_t, 1);
    *unwritten = constant->count;
    for (size_t first = 0; first < constant->count; first += step)
        LIST_PUSH(&weights->pieces,
                  (WeightPiece){constant, type, first, MIN(step, constant->count - first), offset,
                                unwritten});
    weights->size = offset + size;
    *known = remember_offset(weights, offset);
    return offset;
}

bool weights_place(Weights *weights, const Constant *constant, ElementType type, size_t *offset,
                   Error *error) {
    *offset = 0;
    if (constant->count == 0)
        return true;
    if (!constant->bytes && !constant->recipe)
        return error_set(error, "its values are absent, since the model's weights file is missing");
    if (weights->size > (size_t)1 << 50)
        return error_set(error, "the weights are larger than any disk");
    if (constant->count <= SMALL_ELEMENTS)
        return place_small(weights, constant, type, offset, error);
    *offset = place_large(weights, constant, type);
    return true;
}

static bool write_tiles(const WeightPiece *piece, const Output *output, Error *error) {
    bool written = true;
    size_t end = piece->first + piece->count;
    for (size_t first = piece->first; written && first < end;) {
        Array tile, converted = {0};
        written = tiles_load(piece->constant, first, end, &tile, error) &&
                  array_convert(&tile, piece->type, &converted, error) &&
                  output_write_at(output, piece->offset + element_size(piece->type, first),
                                  converted.data, array_size(&converted), error);
        first += array_count(&tile);
        array_free(&converted);
        array_free(&tile);
    }
    if (atomic_fetch_sub(piece->unwritten, piece->count) == piece->count && piece->constant->recipe)
        tiles_release(piece->constant);
    return written;
}

static bool write_piece(const WeightPiece *piece, const Output *output, Error *error) {
    const Constant *constant = piece->constant;
    if (!constant->file || constant->stored < constant->count || constant->type != piece->type)
        return write_tiles(piece, output, error);
    size_t skipped = element_size(constant->type, piece->first);
    return output_copy_at(output, piece->offset + skipped, constant->file,
                          (const char *)constant->bytes + skipped,
                          element_size(constant->type, piece->count), error);
}

typedef struct Writing {
    const Weights *weights;
    const Output *output;
    SideJob side_job;
    const Progress *progress;
    pthread_t starter;
    atomic_bool failed;
    Error *error;
} Writing;

static bool do_job(const Writing *writing, size_t index, Error *error) {
    if (index == 0)
        return !writing->side_job.run || writing->side_job.run(writing->side_job.context, error);
    const Weights *weights = writing->weights;
    const WeightPiece *piece = &weights->pieces.items[index - 1];
    if (pthread_equal(pthread_self(), writing->starter) &&
        !progress_report(writing->progress, "writing weights", piece->offset, weights->size, error))
        return false;
    if (piece->constant)
        return write_piece(piece, writing->output, error);
    return output_write_at(writing->output, piece->offset,
                           weights->gathered.characters + piece->first, piece->count, error);
}

static void run_job(void *context, size_t index) {
    Writing *writing = context;
    Error error;
    if (!writing->failed && !do_job(writing, index, &error) &&
        !atomic_exchange(&writing->failed, true))
        *writing->error = error;
}

bool weights_write(const Weights *weights, Output *output, SideJob side_job,
                   const Progress *progress, Error *error) {
    if (!progress_report(progress, "writing weights", 0, weights->size, error) ||
        !output_reserve(output, weights->size, error))
        return false;
    Writing writing = {weights, output, side_job, progress, pthread_self(), false, error};
    parallel_for(weights->pieces.count + 1, run_job, &writing);
    return !writing.failed;
}

void weights_free(Weights *weights) {
    LIST_FREE(&weights->pieces);
    text_free(&weights->gathered);
    map_free(&weights->offsets_by_bytes);
    map_free(&weights->offsets_by_source);
    arena_free(&weights->arena);
}
