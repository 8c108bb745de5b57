#include "src/formats/weights.h"

#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <unistd.h>

#include "src/base/parallel.h"
#include "src/graph/graph.h"

enum {
    LARGE_ALIGNMENT = 64,
    PAGE_ALIGNED_SIZE = 1 << 18, /* bytes from which a constant starts a page */
    PIECE_ELEMENTS = 1 << 22,    /* between two progress reports */
    BLOCK_ELEMENTS = 1 << 16, /* converted at once; they stay in the cache until they are written */
};

/* Elements of a large constant; or, without one, bytes of `gathered`. */
struct WeightPiece {
    const Constant *constant;
    ElementType type;
    size_t first, count;
    size_t offset; /* of the whole constant, or of those bytes */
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
    bool divides = constant->bytes && constant->stored == constant->count;
    size_t step = divides ? PIECE_ELEMENTS : constant->count;
    for (size_t first = 0; first < constant->count; first += step)
        LIST_PUSH(&weights->pieces,
                  (WeightPiece){constant, type, first, MIN(step, constant->count - first), offset});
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

static void release_pages(const void *bytes, size_t size) {
    size_t before = (uintptr_t)bytes % (size_t)getpagesize();
    madvise((char *)bytes - before, before + size, MADV_DONTNEED);
}

void weights_release(const Constant *constant) {
    if (constant->count <= BLOCK_ELEMENTS)
        return;
    if (constant->file && constant->bytes)
        release_pages(constant->bytes, element_size(constant->type, constant->stored));
    for (int i = 0; constant->recipe && i < constant->recipe->node->input_count; i++)
        weights_release(constant->recipe->inputs[i]);
}

/* Writes the piece from `source`, which has its elements in memory, in any type. */
static bool write_blocks(const WeightPiece *piece, const Constant *source, const Output *output,
                         Error *error) {
    bool written = true;
    size_t end = piece->first + piece->count;
    char *block = memory_allocate(MIN(piece->count, BLOCK_ELEMENTS), sizeof(uint64_t));
    for (size_t first = piece->first; written && first < end; first += BLOCK_ELEMENTS) {
        size_t count = MIN(end - first, BLOCK_ELEMENTS), start = MIN(first, source->stored - 1);
        Constant part = {.type = source->type,
                         .shape = SHAPE((Dim)count),
                         .count = count,
                         .stored = MIN(count, source->stored - start),
                         .bytes = (const char *)source->bytes + element_size(source->type, start)};
        Array array = {0};
        written = constant_load(&part, &array, error);
        if (written && piece->type != array.type)
            elements_convert(array.type, array.data, piece->type, block, count);
        written =
            written && output_write_at(output, piece->offset + element_size(piece->type, first),
                                       piece->type == array.type ? array.data : block,
                                       element_size(piece->type, count), error);
        array_free(&array);
    }
    free(block);
    return written;
}

static bool write_computed(const WeightPiece *piece, const Output *output, Error *error) {
    Array array;
    if (!constant_load(piece->constant, &array, error))
        return false;
    Constant computed = {.type = array.type, .stored = piece->count, .bytes = array.data};
    bool written = array.type == piece->type ? output_write_at(output, piece->offset, array.data,
                                                               array_size(&array), error)
                                             : write_blocks(piece, &computed, output, error);
    array_free(&array);
    weights_release(piece->constant);
    return written;
}

static bool write_piece(const WeightPiece *piece, const Output *output, Error *error) {
    const Constant *constant = piece->constant;
    bool is_padded = constant->stored < constant->count;
    if (constant->recipe ||
        (is_padded && (constant->stored == 0 || element_info(constant->type)->bits < 8)))
        return write_computed(piece, output, error);
    if (is_padded)
        return write_blocks(piece, constant, output, error);
    size_t skipped = element_size(constant->type, piece->first);
    size_t size = element_size(constant->type, piece->count);
    const char *bytes = (const char *)constant->bytes + skipped;
    if (constant->type == piece->type)
        return constant->file
                   ? output_copy_at(output, piece->offset + skipped, constant->file, bytes, size,
                                    error)
                   : output_write_at(output, piece->offset + skipped, bytes, size, error);
    bool written = write_blocks(piece, constant, output, error);
    if (constant->file)
        release_pages(bytes, size);
    return written;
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
