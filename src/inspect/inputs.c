#include "src/inspect/inputs.h"

#include <math.h>

#include "src/base/random.h"
#include "src/graph/model.h"
#include "src/inspect/compare.h"
#include "src/ops/inference.h"
#include "src/ops/lane.h"

typedef struct Guess {
    int rank;                  /* where it is unknown */
    int batch, length, extent; /* for axis 0, the others of a sequence, and those of an image */
    int integer;               /* for integers with no known range; -1 for small random ones */
} Guess;

static const Guess guesses[INPUT_GUESSES] = {
    {2, 2, 8, 32, -1}, {4, 1, 64, 64, 1}, {3, 8, 8, 224, 2}, {1, 3, 3, 3, 0}, {0, 1, 1, 1, 1},
};

typedef enum Use {
    USE_PLAIN,
    USE_POSITIVE,
    USE_MASK,
    USE_INDEX,
} Use;

typedef struct Usage {
    Use use;
    int64_t limit; /* of an index */
} Usage;

static bool passes_values_on(const Input *reader) {
    const Node *node = reader->node;
    if (node_has_trait(node, OP_MOVES_DATA | OP_KEEPS_BYTES))
        return op_input_spec(node->op, input_port(reader)).literal_type == TYPE_UNKNOWN;
    return node_is(node, "Convert");
}

/* How many entries the reader's indices choose from; 0 if it reads no indices, or does not tell. */
static int64_t index_limit(const Input *reader) {
    const Node *node = reader->node;
    int64_t number = node_integer(node, "axis", 0), limit = 0;
    if (!string_equal(op_input_spec(node->op, input_port(reader)).name, "indices"))
        return 0;
    if (node_is(node, "OneHot"))
        return tensor_integer(node_input(node, 1), &limit) ? limit : 0;
    bool has_axis = node_attribute(node, "axis") ||
                    (string_equal(op_input_spec(node->op, node->input_count - 1).name, "axis") &&
                     tensor_integer(node_input(node, node->input_count - 1), &number));
    const Shape *shape = &node_input(node, 0)->shape;
    for (int axis = 0; axis < shape->rank; axis++) {
        int64_t size = dim_is_number(shape->dims[axis]) ? shape->dims[axis] : 1;
        if (!has_axis || axis == index_from_start(number, shape->rank))
            limit = limit ? MIN(limit, size) : size;
    }
    return limit;
}

static bool needs_positive(const Input *reader) {
    const Node *node = reader->node;
    if (input_port(reader) == 0)
        return string_in_words(node->op->name, "Log Sqrt Power");
    return string_in_words(node->op->name, "Divide Mod FloorMod Interpolate") ||
           string_equal(op_input_spec(node->op, input_port(reader)).name, "variance");
}

/* Looks at the nearest readers, through the nodes that only move or convert values. */
static Usage find_usage(const Tensor *input) {
    const Tensor *queue[64] = {input};
    Usage usage = {input->name && strcasestr(input->name, "mask") ? USE_MASK : USE_PLAIN};
    for (size_t next = 0, count = 1; next < count; next++) {
        FOR_EACH_READER (reader, queue[next]) {
            int64_t limit = index_limit(reader);
            if (limit > 0)
                usage =
                    (Usage){USE_INDEX, usage.use == USE_INDEX ? MIN(usage.limit, limit) : limit};
            else if (usage.use == USE_PLAIN && needs_positive(reader))
                usage.use = USE_POSITIVE;
            else if (passes_values_on(reader) && count < COUNT_OF(queue))
                queue[count++] = reader->node->outputs[0];
        }
    }
    return usage;
}

static void fill_between(Datum *datum, Random *random, double low, double high, bool is_whole) {
    Array *array = &datum->array;
    double block[BLOCK_ELEMENTS];
    for (size_t first = 0, total = array_count(array), count; first < total; first += count) {
        count = MIN(total - first, BLOCK_ELEMENTS);
        for (size_t i = 0; i < count; i++)
            block[i] = is_whole ? floor(random_between(random, low, high + 1))
                                : random_between(random, low, high);
        elements_store_reals(array->type, array->data, first, count, block);
    }
    Text text = {0};
    if (low == high)
        text_format(&text, "all %g", low);
    else
        text_format(&text, "random, %.15g to %.15g", low, high);
    datum->choice = label_from_text(&text);
}

/* As in a padded batch. No row is all zeros, which would leave attention nothing to attend to. */
static void fill_mask(Datum *datum) {
    Array *array = &datum->array;
    size_t length = array->shape.rank > 0 ? (size_t)array->shape.dims[array->shape.rank - 1] : 1;
    for (size_t i = 0, count = array_count(array); i < count; i++) {
        int64_t is_on = i / length % 2 == 0 || i % length < length - length / 4;
        elements_store_integers(array->type, array->data, i, 1, &is_on);
    }
    datum->choice = (Label){"a mask: ones, with zeros at the end of every second row"};
}

typedef struct Chooser {
    const Guess *guess;
    Map sizes; /* from a symbol to its size, plus one */
    bool may_vary;
} Chooser;

static void fill(Chooser *chooser, Datum *datum, const Tensor *input) {
    Random random = {hash_bytes(datum->name, strlen(datum->name), 0)};
    Usage usage = find_usage(input);
    const ElementInfo *type = element_info(datum->array.type);
    int integer = chooser->guess->integer;
    if (usage.use == USE_INDEX) {
        fill_between(datum, &random, 0, fmin((double)usage.limit - 1, type->highest), true);
    } else if (usage.use == USE_MASK) {
        fill_mask(datum);
    } else if (type->is_real) {
        fill_between(datum, &random, usage.use == USE_POSITIVE ? 0.5 : -1,
                     usage.use == USE_POSITIVE ? 2 : 1, false);
    } else if (!type->is_integer) {
        fill_between(datum, &random, array_count(&datum->array) == 1, 1, true);
    } else if (type->bits <= 8 && usage.use == USE_PLAIN) {
        fill_between(datum, &random, type->lowest, type->highest, true);
    } else {
        chooser->may_vary = true;
        fill_between(datum, &random, integer < 0 ? 1 : integer, integer < 0 ? 4 : integer, true);
    }
}

/* The size of a symbol: `size`, unless it has one already. */
static Dim settle_size(Chooser *chooser, Dim dim, Dim size) {
    if (dim_is_number(dim) || dim == DIM_UNKNOWN)
        return dim == DIM_UNKNOWN ? size : dim;
    void **slot = map_slot_number(&chooser->sizes, (uint64_t)dim);
    if (!*slot)
        *slot = map_number_as_value((size_t)size + 1);
    return (Dim)((uintptr_t)*slot - 1);
}

static bool invent(Chooser *chooser, Datum *datum, const Tensor *input, Error *error) {
    const Guess *guess = chooser->guess;
    Shape shape = input->shape.rank == RANK_UNKNOWN ? shape_of_rank(guess->rank) : input->shape;
    chooser->may_vary |= !shape_is_static(&input->shape);
    for (int axis = 0; axis < shape.rank; axis++) {
        int size = axis == 0 ? guess->batch : shape.rank < 4 ? guess->length : guess->extent;
        shape.dims[axis] = settle_size(chooser, shape.dims[axis], size);
    }
    if (!array_allocate(&datum->array, input->type ? input->type : TYPE_F32, &shape, error))
        return error_add_context(error, "input %s", datum->name);
    fill(chooser, datum, input);
    return true;
}

static bool check_given(Chooser *chooser, const Datum *datum, const Tensor *input, Error *error) {
    const Shape *shape = &datum->array.shape;
    const Symbols *symbols = input->producer->graph->model->symbols;
    const char *source = datum->path ? datum->path : "its data";
    if ((input->type && input->type != datum->array.type) || shape_conflict(&input->shape, shape))
        return error_set(error, "input %s is %s, but %s holds %s", datum->name,
                         tensor_label(symbols, input).text, source,
                         array_label(&datum->array).text);
    for (int axis = 0; axis < input->shape.rank; axis++)
        settle_size(chooser, input->shape.dims[axis], shape->dims[axis]);
    return true;
}

bool inputs_choose(const Graph *graph, const Data *given, int guess, Data *inputs, bool *may_vary,
                   Error *error) {
    NodeList parameters = {0};
    Data bound = {0};
    Chooser chooser = {&guesses[guess]};
    graph_list_parameters(graph, &parameters);
    bool succeeded = data_bind(given, &parameters, "input", &bound, error);
    for (size_t i = 0; i < parameters.count && succeeded; i++) {
        const Datum *datum = data_find(&bound, end_name(parameters.items[i]), i);
        LIST_PUSH(inputs, datum ? *datum : (Datum){end_name(parameters.items[i])});
        if (datum) {
            bound.items[datum - bound.items].array.owned = false;
            succeeded = check_given(&chooser, datum, parameters.items[i]->outputs[0], error);
        }
    }
    for (size_t i = 0; i < parameters.count && succeeded; i++)
        if (!inputs->items[i].array.data)
            succeeded = invent(&chooser, &inputs->items[i], parameters.items[i]->outputs[0], error);
    *may_vary = chooser.may_vary;
    map_free(&chooser.sizes);
    data_free(&bound);
    LIST_FREE(&parameters);
    return succeeded;
}
