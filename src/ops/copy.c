#include "src/ops/copy.h"

enum {
    TILE = 64
};

#define COPY_STRIDED(Word)                                                                         \
    do {                                                                                           \
        Word *restrict out = (Word *)to->data + row->at.of[0]; /* NOLINT(*-macro-parentheses) */   \
        const Word *restrict in = (const Word *)from->data + row->at.of[1];                        \
        if (out_step == 1 && in_step == 0)                                                         \
            for (int64_t i = 0; i < count; i++)                                                    \
                out[i] = *in;                                                                      \
        else                                                                                       \
            for (int64_t i = 0; i < count; i++)                                                    \
                out[i * out_step] = in[i * in_step];                                               \
    } while (0)

static void copy_packed(Array *to, const Array *from, const Row *row) {
    uint8_t *out = to->data;
    const uint8_t *in = from->data;
    for (int64_t i = 0; i < row->count; i++) {
        int64_t target = row->at.of[0] + i * row->step.of[0];
        int64_t source = row->at.of[1] + i * row->step.of[1];
        unsigned half = in[source / 2] >> (source % 2 * 4) & 15U, shift = target % 2 * 4;
        out[target / 2] = (out[target / 2] & ~(15U << shift)) | half << shift;
    }
}

void copy_row(Array *to, const Array *from, const Row *row) {
    int size = element_info(to->type)->bits / 8;
    int64_t count = row->count, out_step = row->step.of[0], in_step = row->step.of[1];
    if (count == 0)
        return;
    if (size == 0)
        copy_packed(to, from, row);
    else if (out_step == 1 && in_step == 1)
        memcpy((char *)to->data + row->at.of[0] * size,
               (const char *)from->data + row->at.of[1] * size, count * size);
    else if (size == 1)
        COPY_STRIDED(uint8_t);
    else if (size == 2)
        COPY_STRIDED(uint16_t);
    else if (size == 4)
        COPY_STRIDED(uint32_t);
    else
        COPY_STRIDED(uint64_t);
}

void copy_elements(Array *to, int64_t at, const Array *from, int64_t first, int64_t count) {
    copy_row(to, from, &(Row){count, OFFSETS(at, first), OFFSETS(1, 1)});
}

void copy_all(Array *to, const Array *from) {
    copy_elements(to, 0, from, 0, (int64_t)array_count(from));
}

void copy_fill(Array *to, int64_t at, int64_t count, const Array *value) {
    uint64_t zero = 0;
    const Array zeros = {.type = to->type, .data = &zero};
    copy_row(to, value ? value : &zeros, &(Row){count, OFFSETS(at, 0), OFFSETS(1, 0)});
}

typedef struct Copy {
    Array *to;
    const Array *from;
} Copy;

static void visit_copy(void *context, const Row *row) {
    const Copy *copy = context;
    copy_row(copy->to, copy->from, row);
}

/* A copy of four-byte elements in which one axis, `across`, is dense in the source and all axes
 * inside it, `along`, are dense in the target. Square tiles make both sides use whole cache lines.
 */
typedef struct Tiling {
    uint32_t *to;
    const uint32_t *from;
    Walk outer, along;
    int64_t across, pitch, length, strips;
} Tiling;

typedef uint32_t Quad __attribute__((vector_size(16), aligned(4), may_alias));

static void transpose_quads(uint32_t *out, int64_t pitch, const uint32_t *in) {
    Quad a = *(const Quad *)in, b = *(const Quad *)(in + TILE);
    Quad c = *(const Quad *)(in + 2 * TILE), d = *(const Quad *)(in + 3 * TILE);
    Quad low = {a[0], b[0], a[1], b[1]}, high = {a[2], b[2], a[3], b[3]};
    Quad next_low = {c[0], d[0], c[1], d[1]}, next_high = {c[2], d[2], c[3], d[3]};
    *(Quad *)out = (Quad){low[0], low[1], next_low[0], next_low[1]};
    *(Quad *)(out + pitch) = (Quad){low[2], low[3], next_low[2], next_low[3]};
    *(Quad *)(out + 2 * pitch) = (Quad){high[0], high[1], next_high[0], next_high[1]};
    *(Quad *)(out + 3 * pitch) = (Quad){high[2], high[3], next_high[2], next_high[3]};
}

static void store_tile(uint32_t *out, int64_t pitch, const uint32_t *tile, int rows, int columns) {
    int whole_rows = rows & ~3, whole_columns = columns & ~3;
    for (int row = 0; row < whole_rows; row += 4)
        for (int column = 0; column < whole_columns; column += 4)
            transpose_quads(out + row * pitch + column, pitch, tile + column * TILE + row);
    for (int row = 0; row < rows; row++)
        for (int column = row < whole_rows ? whole_columns : 0; column < columns; column++)
            out[row * pitch + column] = tile[column * TILE + row];
}

typedef struct Sources {
    int64_t offsets[TILE];
    int count;
} Sources;

static void list_sources(void *context, const Row *row) {
    Sources *sources = context;
    for (int64_t i = 0; i < row->count; i++)
        sources->offsets[sources->count++] = row->at.of[1] + i * row->step.of[1];
}

static void copy_strips(void *context, int64_t first, int64_t end) {
    const Tiling *tiling = context;
    uint32_t tile[TILE * TILE];
    for (int64_t strip = first; strip < end; strip++) {
        Offsets at = walk_locate(&tiling->outer, strip / tiling->strips);
        int64_t column = strip % tiling->strips * TILE;
        Sources sources = {.count = 0};
        walk_range(&tiling->along, column, MIN(column + TILE, tiling->length), list_sources,
                   &sources);
        for (int64_t row = 0; row < tiling->across; row += TILE) {
            int rows = (int)MIN(TILE, tiling->across - row);
            for (int i = 0; i < sources.count; i++)
                memcpy(tile + i * TILE, tiling->from + at.of[1] + sources.offsets[i] + row,
                       rows * sizeof *tile);
            store_tile(tiling->to + at.of[0] + row * tiling->pitch + column, tiling->pitch, tile,
                       rows, sources.count);
        }
    }
}

/* The axis to tile across, or -1. */
static int find_across_axis(const Walk *walk) {
    int64_t length = 1;
    for (int axis = walk->rank - 1; axis >= 0; axis--) {
        if (walk->strides[axis].of[1] == 1)
            return length > 1 && walk->sizes[axis] >= 4 ? axis : -1;
        if (walk->strides[axis].of[0] != length || walk->strides[axis].of[1] == 0)
            return -1;
        length *= walk->sizes[axis];
    }
    return -1;
}

static void copy_tiled(Array *to, const Array *from, const Walk *walk, int across) {
    Tiling tiling = {.to = to->data,
                     .from = from->data,
                     .outer.start = walk->start,
                     .across = walk->sizes[across],
                     .pitch = walk->strides[across].of[0]};
    for (int axis = 0; axis < walk->rank; axis++)
        if (axis != across)
            walk_add_axis(axis < across ? &tiling.outer : &tiling.along, walk->sizes[axis],
                          walk->strides[axis]);
    tiling.length = walk_count(&tiling.along);
    tiling.strips = (tiling.length + TILE - 1) / TILE;
    parallel_ranges(walk_count(&tiling.outer) * tiling.strips, tiling.across * TILE, copy_strips,
                    &tiling);
}

void copy_walk(Array *to, const Array *from, const Walk *walk) {
    int across =
        !walk->is_empty && element_info(to->type)->bits == 32 ? find_across_axis(walk) : -1;
    if (across >= 0)
        copy_tiled(to, from, walk, across);
    else
        walk_rows(walk, to->type, visit_copy, &(Copy){to, from});
}

void copy_transposed(Array *to, const Array *from, const int *order) {
    Strides out = strides_dense(&to->shape), in = strides_dense(&from->shape);
    Walk walk = {0};
    for (int axis = 0; axis < to->shape.rank; axis++)
        walk_add_axis(&walk, to->shape.dims[axis], OFFSETS(out.of[axis], in.of[order[axis]]));
    copy_walk(to, from, &walk);
}
