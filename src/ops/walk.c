#include "src/ops/walk.h"

#include "src/base/parallel.h"

enum {
    JOB_ELEMENTS = 1 << 16,
    PARALLEL_JOBS = 4, /* fewer do not repay starting the threads */
};

Strides strides_dense(const Shape *shape) {
    Strides strides = {{0}};
    int64_t stride = 1;
    for (int axis = shape->rank - 1; axis >= 0; axis--) {
        strides.of[axis] = stride;
        stride *= shape->dims[axis];
    }
    return strides;
}

Strides strides_broadcast(const Shape *shape, int rank) {
    Strides dense = strides_dense(shape), strides = {{0}};
    for (int back = 1; back <= MIN(rank, shape->rank); back++)
        if (shape->dims[shape->rank - back] != 1)
            strides.of[rank - back] = dense.of[shape->rank - back];
    return strides;
}

Sections shape_sections(const Shape *shape, int first, int end) {
    Sections sections = {1, 1, 1};
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t *size = axis < first ? &sections.outer
                        : axis < end ? &sections.middle
                                     : &sections.inner;
        *size *= shape->dims[axis];
    }
    return sections;
}

static bool continues_last_axis(const Walk *walk, int64_t size, const Offsets *strides) {
    if (walk->rank == 0)
        return false;
    for (int operand = 0; operand < WALK_OPERANDS; operand++)
        if (walk->strides[walk->rank - 1].of[operand] != size * strides->of[operand])
            return false;
    return true;
}

void walk_add_axis(Walk *walk, int64_t size, Offsets strides) {
    walk->is_empty |= size == 0;
    if (size == 1 || walk->is_empty)
        return;
    if (continues_last_axis(walk, size, &strides))
        size *= walk->sizes[--walk->rank];
    walk->sizes[walk->rank] = size;
    walk->strides[walk->rank++] = strides;
}

int64_t walk_count(const Walk *walk) {
    if (walk->is_empty)
        return 0;
    int64_t count = 1;
    for (int axis = 0; axis < walk->rank; axis++)
        count *= walk->sizes[axis];
    return count;
}

static void advance(Offsets *at, const Offsets *strides, int64_t steps) {
    for (int operand = 0; operand < WALK_OPERANDS; operand++)
        at->of[operand] += steps * strides->of[operand];
}

static Offsets locate(const Walk *walk, int64_t index, int64_t *place) {
    Offsets at = walk->start;
    for (int axis = walk->rank - 1; axis >= 0; axis--) {
        place[axis] = index % walk->sizes[axis];
        index /= walk->sizes[axis];
        advance(&at, &walk->strides[axis], place[axis]);
    }
    return at;
}

Offsets walk_locate(const Walk *walk, int64_t index) {
    int64_t place[WALK_AXES];
    return locate(walk, index, place);
}

void walk_range(const Walk *walk, int64_t first, int64_t end, RowVisitor *visit, void *context) {
    if (first >= end)
        return;
    if (walk->rank <= 0) {
        visit(context, &(Row){1, walk->start, OFFSETS(1, 1, 1, 1)});
        return;
    }
    int last = walk->rank - 1;
    int64_t place[WALK_AXES] = {0};
    Row row = {.at = locate(walk, first, place), .step = walk->strides[last]};
    for (; first < end; first += row.count) {
        row.count = MIN(end - first, walk->sizes[last] - place[last]);
        visit(context, &row);
        advance(&row.at, &row.step, -place[last]);
        place[last] = 0;
        for (int axis = last - 1; axis >= 0; axis--) {
            advance(&row.at, &walk->strides[axis], 1);
            if (++place[axis] < walk->sizes[axis])
                break;
            advance(&row.at, &walk->strides[axis], -place[axis]);
            place[axis] = 0;
        }
    }
}

typedef struct Visit {
    const Walk *walk;
    RowVisitor *visit;
    void *context;
} Visit;

static void visit_range(void *context, int64_t first, int64_t end) {
    const Visit *visit = context;
    walk_range(visit->walk, first, end, visit->visit, visit->context);
}

void walk_rows(const Walk *walk, ElementType written, RowVisitor *visit, void *context) {
    /* Two threads must not share the byte that holds two packed elements. */
    if (element_info(written)->bits < 8)
        walk_range(walk, 0, walk_count(walk), visit, context);
    else
        parallel_ranges(walk_count(walk), 1, visit_range, &(Visit){walk, visit, context});
}

typedef struct Ranges {
    int64_t count, length;
    void (*job)(void *context, int64_t first, int64_t end);
    void *context;
} Ranges;

static void run_range(void *context, size_t index) {
    const Ranges *ranges = context;
    int64_t first = (int64_t)index * ranges->length;
    ranges->job(ranges->context, first, MIN(first + ranges->length, ranges->count));
}

void parallel_ranges(int64_t count, int64_t cost,
                     void (*job)(void *context, int64_t first, int64_t end), void *context) {
    int64_t length = MAX(1, JOB_ELEMENTS / MAX(cost, 1));
    int64_t jobs = (count + length - 1) / length;
    if (jobs >= PARALLEL_JOBS || (jobs > 1 && cost >= JOB_ELEMENTS * 2))
        parallel_for(jobs, run_range, &(Ranges){count, length, job, context});
    else if (count > 0)
        job(context, 0, count);
}
