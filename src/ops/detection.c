/* The ops of object detectors: the choice among boxes, and the pooling of what lies inside one. */
#include <inttypes.h>
#include <math.h>

#include "src/ops/floats.h"
#include "src/ops/operands.h"

enum {
    BOXES_PORT,
    SCORES_PORT,
    LIMIT_PORT,
    OVERLAP_THRESHOLD_PORT,
    SCORE_THRESHOLD_PORT,
    SIGMA_PORT
};

enum {
    MAX_POOLED = 1 << 16, /* cells on a side of a pooled region */
    MAX_SAMPLES = 1 << 10 /* on a side of one cell */
};

static bool infer_suppression(Inference *inference) {
    Dim boxes[] = {DIM_UNKNOWN, DIM_UNKNOWN, 4};
    ElementType index_type;
    if (!infer_index_type(inference, "output_type", &index_type) ||
        !operand_match_shape(inference, BOXES_PORT, 3, boxes) ||
        !operand_match_shape(inference, SCORES_PORT, 3, (Dim[]){boxes[0], DIM_UNKNOWN, boxes[1]}))
        return false;
    for (int port = 0; port < inference->input_count; port++)
        if (!infer_check_domain(inference, port,
                                port == LIMIT_PORT ? DOMAIN_INTEGERS : DOMAIN_REALS) ||
            (port >= LIMIT_PORT && !infer_check_single(inference, port)))
            return false;
    Shape selected = SHAPE(inference->symbols ? dim_fresh(inference->symbols) : DIM_UNKNOWN, 3);
    inference->outputs[0]->type = index_type;
    inference->outputs[1]->type = TYPE_F32;
    inference->outputs[0]->shape = inference->outputs[1]->shape = selected;
    return infer_output_at(inference, 2, index_type, &SHAPE(1));
}

typedef struct Candidate {
    int64_t list, box; /* a list holds one class of one image */
    float score;
    float low[2], high[2];
} Candidate;

typedef LIST(Candidate) Candidates;

static double optional_number(const Evaluation *evaluation, int port) {
    return port < evaluation->input_count ? array_real(&evaluation->inputs[port], 0) : 0;
}

static void place_box(Candidate *candidate, const float *box, bool centred) {
    for (int i = 0; i < 2; i++) {
        candidate->low[i] = centred ? box[i] - box[i + 2] / 2 : MIN(box[i], box[i + 2]);
        candidate->high[i] = centred ? box[i] + box[i + 2] / 2 : MAX(box[i], box[i + 2]);
    }
}

/* Intersection over union. */
static float measure_overlap(const Candidate *a, const Candidate *b) {
    float area_a = 1, area_b = 1, shared = 1;
    for (int i = 0; i < 2; i++) {
        area_a *= a->high[i] - a->low[i];
        area_b *= b->high[i] - b->low[i];
        shared *= fmaxf(MIN(a->high[i], b->high[i]) - MAX(a->low[i], b->low[i]), 0);
    }
    return area_a > 0 && area_b > 0 ? shared / (area_a + area_b - shared) : 0;
}

static int compare_candidates(const void *first, const void *second) {
    const Candidate *a = first, *b = second;
    if (a->score != b->score)
        return a->score > b->score ? -1 : 1;
    if (a->list != b->list)
        return a->list < b->list ? -1 : 1;
    return (a->box > b->box) - (a->box < b->box);
}

static void list_candidates(const Evaluation *evaluation, int64_t list, Candidates *candidates) {
    const Array *scores = &evaluation->inputs[SCORES_PORT];
    int64_t count = scores->shape.dims[2], image = list / scores->shape.dims[1];
    const float *boxes = (const float *)evaluation->inputs[BOXES_PORT].data + 4 * image * count;
    bool centred = string_equal(node_string(evaluation->node, "box_encoding", ""), "center");
    float threshold = optional_number(evaluation, SCORE_THRESHOLD_PORT);
    candidates->count = 0;
    for (int64_t box = 0; box < count; box++) {
        Candidate candidate = {list, box, ((const float *)scores->data)[list * count + box]};
        place_box(&candidate, boxes + 4 * box, centred);
        if (candidate.score > threshold)
            LIST_PUSH(candidates, candidate);
    }
}

static Candidate take_best(Candidates *candidates) {
    Candidate *best = candidates->items;
    for (size_t i = 1; i < candidates->count; i++)
        if (compare_candidates(&candidates->items[i], best) < 0)
            best = &candidates->items[i];
    Candidate taken = *best;
    *best = LIST_POP(candidates);
    return taken;
}

/* With a sigma, an overlap lowers a box's score; without, enough of it removes the box. */
static void suppress_around(const Evaluation *evaluation, const Candidate *chosen,
                            Candidates *candidates) {
    float sigma = optional_number(evaluation, SIGMA_PORT);
    float most_overlap = optional_number(evaluation, OVERLAP_THRESHOLD_PORT);
    float least_score = optional_number(evaluation, SCORE_THRESHOLD_PORT);
    size_t kept = 0;
    for (size_t i = 0; i < candidates->count; i++) {
        Candidate other = candidates->items[i];
        float overlap = measure_overlap(chosen, &other);
        if (sigma > 0)
            other.score *= expf(-0.5F / sigma * overlap * overlap);
        if (sigma > 0 ? other.score > least_score : overlap < most_overlap)
            candidates->items[kept++] = other;
    }
    candidates->count = kept;
}

static bool write_selection(Evaluation *evaluation, const Candidates *selected) {
    Array *outputs = evaluation->outputs;
    int64_t count = selected->count, classes = evaluation->inputs[SCORES_PORT].shape.dims[1];
    for (int port = 0; port < 2; port++)
        if (!array_allocate(&outputs[port], outputs[port].type, &SHAPE(count, 3),
                            evaluation->error))
            return false;
    for (int64_t i = 0; i < count; i++) {
        const Candidate *chosen = &selected->items[i];
        int64_t indices[] = {chosen->list / classes, chosen->list % classes, chosen->box};
        float scores[] = {indices[0], indices[1], chosen->score};
        elements_store_integers(outputs[0].type, outputs[0].data, 3 * i, 3, indices);
        memcpy((float *)outputs[1].data + 3 * i, scores, sizeof scores);
    }
    elements_store_integers(outputs[2].type, outputs[2].data, 0, 1, &count);
    return true;
}

static bool run_suppression(Evaluation *evaluation) {
    const Array *scores = &evaluation->inputs[SCORES_PORT];
    int64_t lists = array_count(scores) ? scores->shape.dims[0] * scores->shape.dims[1] : 0;
    double limit = optional_number(evaluation, LIMIT_PORT);
    Candidates candidates = {0}, selected = {0};
    for (int64_t list = 0; list < lists; list++) {
        list_candidates(evaluation, list, &candidates);
        for (int64_t taken = 0; taken < limit && candidates.count > 0; taken++) {
            LIST_PUSH(&selected, take_best(&candidates));
            suppress_around(evaluation, &LIST_LAST(&selected), &candidates);
        }
    }
    if (node_flag(evaluation->node, "sort_result_descending"))
        LIST_SORT(&selected, compare_candidates);
    bool written = write_selection(evaluation, &selected);
    LIST_FREE(&candidates);
    LIST_FREE(&selected);
    return written;
}

/* Without a port of batch indices, each region begins with its own. */
static bool infer_regions(Inference *inference) {
    const Node *node = inference->node;
    bool has_indices = inference->input_count > 2;
    Dim regions[] = {DIM_UNKNOWN, has_indices ? 4 : 5};
    if (!operand_merge_types(inference, 0, 2) || !infer_check_rank(inference, 0, 4, 4) ||
        !operand_check_attribute(inference, "pooled_h", 1, MAX_POOLED) ||
        !operand_check_attribute(inference, "pooled_w", 1, MAX_POOLED) ||
        !operand_check_attribute(inference, "sampling_ratio", 0, MAX_SAMPLES) ||
        !operand_match_shape(inference, 1, 2, regions) ||
        !infer_check_domain(inference, 2, DOMAIN_INTEGERS) ||
        (has_indices && !operand_match_shape(inference, 2, 1, regions)))
        return false;
    inference->outputs[0]->shape =
        SHAPE(regions[0], operand_dim(inference, 0, 1), node_integer(node, "pooled_h", 1),
              node_integer(node, "pooled_w", 1));
    return true;
}

/* One axis of a region. */
typedef struct Extent {
    int64_t length, cells; /* of the image and of the output */
    float start, cell_size;
    int64_t samples; /* in a cell */
} Extent;

typedef struct Region {
    Extent down, across;
    bool averages;
} Region;

typedef float CellPool(const Region *region, const float *image, int64_t row, int64_t column);

static float sample_region(const Region *region, const float *image, float y, float x) {
    return floats_sample(image, region->down.length, region->across.length, y, x, false);
}

/* A sample up to one element outside the image is moved onto its edge. */
static float place_sample(const Extent *extent, int64_t cell, int64_t sample) {
    float place = extent->start + cell * extent->cell_size +
                  (sample + 0.5F) * extent->cell_size / extent->samples;
    if (place < -1 || place > extent->length)
        return -1;
    return MAX(0, MIN(place, extent->length - 1));
}

static float pool_samples(const Region *region, const float *image, int64_t row, int64_t column) {
    int64_t count = region->down.samples * region->across.samples;
    float pooled = 0;
    for (int64_t i = 0; i < count; i++) {
        float value = sample_region(
            region, image, place_sample(&region->down, row, i / region->across.samples),
            place_sample(&region->across, column, i % region->across.samples));
        pooled = region->averages ? pooled + value / count : MAX(pooled, value);
    }
    return pooled;
}

static int64_t cell_edge(const Extent *extent, float rounded) {
    return fminf(fmaxf(extent->start + rounded, 0), extent->length);
}

static float pool_elements(const Region *region, const float *image, int64_t row, int64_t column) {
    const Extent *down = &region->down, *across = &region->across;
    int64_t top = cell_edge(down, floorf(row * down->cell_size));
    int64_t bottom = cell_edge(down, ceilf((row + 1) * down->cell_size));
    int64_t left = cell_edge(across, floorf(column * across->cell_size));
    int64_t right = cell_edge(across, ceilf((column + 1) * across->cell_size));
    float largest = top < bottom && left < right ? -INFINITY : 0;
    for (int64_t y = top; y < bottom; y++)
        for (int64_t x = left; x < right; x++)
            largest = MAX(largest, image[y * across->length + x]);
    return largest;
}

static float pool_point(const Region *region, const float *image, int64_t row, int64_t column) {
    const Extent *down = &region->down, *across = &region->across;
    float y = down->start + row * down->cell_size, x = across->start + column * across->cell_size;
    const float slack = 1 + 1e-6F; /* for the rounding of a last point that lies on the edge */
    bool inside = y <= (down->length - 1) * slack && x <= (across->length - 1) * slack;
    return inside ? sample_region(region, image, y, x) : 0;
}

static bool place_aligned(const Node *node, float low, float high, Extent *extent, Error *error) {
    const char *mode = node_string(node, "aligned_mode", "");
    bool asymmetric = string_equal(mode, "asymmetric");
    float before = string_equal(mode, "half_pixel") ? 0.5F : 0, after = asymmetric ? 0 : 0.5F;
    float scale = node_real(node, "spatial_scale", 1);
    extent->start = (low + before) * scale - after;
    float size = (high + before) * scale - after - extent->start;
    extent->cell_size = (asymmetric ? fmaxf(size, 1) : size) / extent->cells;
    extent->samples = node_integer(node, "sampling_ratio", 0);
    if (extent->samples == 0 && !(extent->cell_size <= MAX_SAMPLES))
        return error_set(error, "a region from %g to %g is too large", low, high);
    if (extent->samples == 0)
        extent->samples = ceilf(fmaxf(extent->cell_size, 0));
    return true;
}

static void place_rounded(const Node *node, float low, float high, Extent *extent) {
    float scale = node_real(node, "spatial_scale", 1);
    extent->start = roundf(low * scale);
    extent->cell_size = fmaxf(roundf(high * scale) - extent->start + 1, 1) / extent->cells;
}

/* The coordinates run from 0 to 1. */
static void place_points(float low, float high, Extent *extent) {
    extent->start = (extent->cells > 1 ? low : (low + high) / 2) * (extent->length - 1);
    extent->cell_size = (high - low) * (extent->length - 1) / MAX(extent->cells - 1, 1);
}

static CellPool *choose_pool(const Node *node) {
    if (node_is(node, "ROIAlign"))
        return pool_samples;
    return string_equal(node_string(node, "method", ""), "max") ? pool_elements : pool_point;
}

static bool place_extent(const Evaluation *evaluation, const float *corners, Extent *extent) {
    CellPool *pool = choose_pool(evaluation->node);
    if (pool == pool_samples)
        return place_aligned(evaluation->node, corners[0], corners[2], extent, evaluation->error);
    if (pool == pool_elements)
        place_rounded(evaluation->node, corners[0], corners[2], extent);
    else
        place_points(corners[0], corners[2], extent);
    return true;
}

static bool pool_region(const Evaluation *evaluation, int64_t index) {
    const Array *inputs = evaluation->inputs;
    const Dim *data = inputs[0].shape.dims, *pooled = evaluation->outputs[0].shape.dims;
    const float *corners =
        (const float *)inputs[1].data + (index + 1) * inputs[1].shape.dims[1] - 4;
    double image = evaluation->input_count > 2 ? array_real(&inputs[2], index) : corners[-1];
    if (!(image >= 0 && image < data[0]))
        return error_set(evaluation->error, "region %" PRId64 " is in image %g of %" PRId64, index,
                         image, data[0]);
    Region region = {{data[2], pooled[2]},
                     {data[3], pooled[3]},
                     string_equal(node_string(evaluation->node, "mode", ""), "avg")};
    if (!place_extent(evaluation, corners, &region.across) ||
        !place_extent(evaluation, corners + 1, &region.down))
        return false;
    CellPool *pool = choose_pool(evaluation->node);
    int64_t cells = pooled[2] * pooled[3];
    float *out = (float *)evaluation->outputs[0].data + index * data[1] * cells;
    for (int64_t channel = 0; channel < data[1]; channel++) {
        const float *plane = (const float *)inputs[0].data +
                             ((int64_t)image * data[1] + channel) * data[2] * data[3];
        for (int64_t cell = 0; cell < cells; cell++)
            *out++ = pool(&region, plane, cell / pooled[3], cell % pooled[3]);
    }
    return true;
}

static bool run_regions(Evaluation *evaluation) {
    for (int64_t index = 0; index < evaluation->inputs[1].shape.dims[0]; index++)
        if (!pool_region(evaluation, index))
            return false;
    return true;
}

#define REGION_ATTRIBUTES(...)                                                                     \
    ATTRIBUTES({"pooled_h", VALUE_INTEGER}, {"pooled_w", VALUE_INTEGER},                           \
               {"spatial_scale", VALUE_REAL, "1"}, __VA_ARGS__)

const Op detection_ops[] = {
    {"NonMaxSuppression", "opset9", "Picks the best boxes of each class that do not overlap much",
     "boxes scores max_output_boxes_per_class:i64? iou_threshold:f32? score_threshold:f32? "
     "soft_nms_sigma:f32?",
     "selected_indices:i64 selected_scores valid_outputs:i64",
     ATTRIBUTES({"box_encoding", VALUE_STRING, "corner", "corner|center"},
                {"sort_result_descending", VALUE_BOOLEAN, "true"},
                {"output_type", VALUE_TYPE, "i64"}),
     .infer = infer_suppression, FLOAT_KERNEL(run_suppression, .takes_empty = true)},
    {"ROIAlign", "opset9", "Pools each region of an image from bilinear samples",
     "data rois batch_indices:i64",
     .attributes = REGION_ATTRIBUTES(
         {"sampling_ratio", VALUE_INTEGER, "0"}, {"mode", VALUE_STRING, "avg", "avg|max"},
         {"aligned_mode", VALUE_STRING, "asymmetric", "asymmetric|half_pixel_for_nn|half_pixel"}),
     .infer = infer_regions, FLOAT_KERNEL(run_regions)},
    {"ROIPooling", "opset2", "Pools each region of an image to a fixed size", "data rois",
     .attributes = REGION_ATTRIBUTES({"method", VALUE_STRING, "max", "max|bilinear"}),
     .infer = infer_regions, FLOAT_KERNEL(run_regions)},
    {0},
};
