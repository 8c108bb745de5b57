#include "src/formats/ir/compression.h"

#include <math.h>

#include "src/base/parallel.h"
#include "src/formats/remarks.h"
#include "src/formats/tiles.h"

#define F16_LOWEST_NORMAL 0x1p-14F

/* Ops that round, count or compare by their real inputs from this port on. */
static const struct {
    const char *op;
    int first_port;
} exact_inputs[] = {
    {"Range", 0},   {"Interpolate", 1}, {"NonMaxSuppression", 2}, {"Floor", 0}, {"FakeQuantize", 1},
    {"Ceiling", 0}, {"Round", 0},
};

static bool reads_exactly(const Node *node, int port, const bool *exact) {
    for (size_t i = 0; i < COUNT_OF(exact_inputs); i++)
        if (node_is(node, exact_inputs[i].op))
            return port >= exact_inputs[i].first_port;
    if (node_is(node, "ShapeOf"))
        return false;
    /* The other side of a body's boundary may compute a shape from it. */
    if (node->body_count > 0 || (node->graph->owner && node_is(node, "Result"))) {
        int64_t count = shape_count(&node_input(node, port)->shape);
        return count >= 0 && count <= MAX_RANK;
    }
    for (int i = 0; i < node->output_count; i++)
        if (exact[node->outputs[i]->id] || !element_is_real(node->outputs[i]->type))
            return true;
    return false;
}

/* By tensor id. Precision passes back through the small tensors that shapes are computed from, and
 * ends at the first large one. */
static bool *find_exact_tensors(const Model *model, const NodeList *nodes) {
    bool *exact = memory_allocate(model->tensor_count, sizeof(bool));
    for (size_t i = nodes->count; i-- > 0;) {
        const Node *node = nodes->items[i];
        for (int port = 0; port < node->input_count; port++) {
            const Tensor *tensor = node_input(node, port);
            if (!tensor || !element_is_real(tensor->type))
                continue;
            int64_t count = shape_count(&tensor->shape);
            bool is_small = count >= 0 && count <= SMALL_ELEMENTS;
            if ((is_small || tensor->constant) && reads_exactly(node, port, exact))
                exact[tensor->id] = true;
        }
    }
    return exact;
}

static bool is_exact_in_f16(double value) {
    uint16_t half;
    elements_store_reals(TYPE_F16, &half, 0, 1, &value);
    return element_real(TYPE_F16, &half, 0) == value;
}

typedef struct Tally {
    size_t overflows, underflows, non_zeros;
} Tally;

/* Counters as wide as a float let the loop be vectorised. */
static void tally_values(Tally *tally, const float *values, size_t count) {
    const float highest = (float)element_info(TYPE_F16)->highest;
    uint32_t overflows = 0, underflows = 0, non_zeros = 0;
    for (size_t i = 0; i < count; i++) {
        float size = fabsf(values[i]);
        overflows += (size > highest) & (size < INFINITY);
        underflows += (size > 0) & (size < F16_LOWEST_NORMAL);
        non_zeros += size > 0;
    }
    *tally = (Tally){tally->overflows + overflows, tally->underflows + underflows,
                     tally->non_zeros + non_zeros};
}

/* One that cannot be loaded stays as it is; writing it then gives the error. */
static bool values_fit(const Constant *constant) {
    /* A lone number, such as an epsilon, saves nothing and is only taken if it loses nothing. */
    if (constant->count == 1)
        return constant->bytes && is_exact_in_f16(constant_real(constant, 0));
    Tally tally = {0};
    bool is_loaded = true;
    size_t end = constant->bytes ? constant->stored : constant->count;
    for (size_t first = 0; is_loaded && first < end && tally.overflows == 0;) {
        Array tile;
        Error ignored;
        is_loaded = tiles_load(constant, first, end, &tile, &ignored);
        size_t count = is_loaded ? array_count(&tile) : 0;
        for (size_t done = 0; done < count; done += UINT32_MAX)
            tally_values(&tally, (const float *)tile.data + done, MIN(count - done, UINT32_MAX));
        first += count;
        array_free(&tile);
    }
    tiles_release(constant);
    return is_loaded && tally.overflows == 0 && tally.underflows <= tally.non_zeros / 2;
}

/* Whether the Const was folded from the decompressing Convert of an IR, and holds its values. */
static bool was_compressed(const Node *node) {
    const Node *origin = node->origin;
    const Constant *constant = node->outputs[0]->constant;
    return origin && node_is_decompression(origin) && node_input(origin, 0)->type == TYPE_F16 &&
           origin->outputs[0]->constant && constant_same(origin->outputs[0]->constant, constant);
}

typedef struct Trial {
    NodeList candidates;
    bool *compressed;
} Trial;

static void try_candidate(void *context, size_t index) {
    Trial *trial = context;
    const Node *node = trial->candidates.items[index];
    trial->compressed[node->id] = values_fit(node->outputs[0]->constant);
}

void compression_choose(const Model *model, const NodeList *nodes, bool all, bool *compressed) {
    bool *exact = all ? find_exact_tensors(model, nodes) : NULL;
    Trial trial = {.compressed = compressed};
    for (size_t i = 0; i < nodes->count; i++) {
        Node *node = nodes->items[i];
        if (!node_is(node, "Const") || node->outputs[0]->type != TYPE_F32)
            continue;
        compressed[node->id] = was_compressed(node);
        if (exact && !compressed[node->id] && !exact[node->outputs[0]->id] &&
            node->outputs[0]->constant->count > 0)
            LIST_PUSH(&trial.candidates, node);
    }
    if (trial.candidates.count > 0)
        parallel_for(trial.candidates.count, try_candidate, &trial);
    LIST_FREE(&trial.candidates);
    free(exact);
}
