/* Sequences of tensors, which IR does not have. Exporters use them for the parts of a split, and
 * for short lists. The op that takes a tensor out of one looks back to where the tensors came
 * from, and the ops in between then fall away unread. */
#include "passes/front/onnx/families.h"

enum {
    LONGEST_SEQUENCE = 256 /* in elements, and in the changes that lead to it */
};

static bool read_position(Lower *lower, const Tensor *given, size_t count, size_t limit,
                          size_t *position) {
    int64_t index = 0;
    if (!tensor_integer(given, &index))
        edit_fail(lower->edit, "a position in a sequence must be constant");
    else if (index < -(int64_t)count || index >= (int64_t)limit)
        edit_fail(lower->edit, "a sequence of %zu has no position %lld", count, (long long)index);
    *position = index < 0 ? count + (size_t)index : (size_t)index;
    return !lower->edit->failed;
}

/* The lengths of a SplitToSequence's parts are a list; or one length, which is 1 if absent. */
static Tensor *part_length(Edit *edit, const Node *split) {
    Tensor *given = node_input(split, 1);
    return given ? lower_convert(edit, given, TYPE_I64) : BUILD(edit, "i64(1)");
}

static Tensor *count_parts(Lower *lower, const Node *split) {
    Edit *edit = lower->edit;
    Tensor *length = part_length(edit, split);
    int rank;
    if (lower_rank(lower, length, &rank) && rank == 1)
        return onnx_size(edit, length, 0);
    return BUILD(edit, "Divide(Add($0, Subtract($1, 1)), $1)",
                 onnx_size(edit, node_input(split, 0), node_integer(split, "axis", 0)), length);
}

/* `index` is an i64 scalar, counted from 0. */
static Tensor *take_part(Lower *lower, const Node *split, Tensor *index) {
    Edit *edit = lower->edit;
    Tensor *data = node_input(split, 0), *length = part_length(edit, split), *start;
    int64_t axis = node_integer(split, "axis", 0);
    if (!node_input(split, 1) && node_integer(split, "keepdims", 1) == 0)
        return BUILD(edit, "Gather($0, $1, $2)", data, index, axis);
    index = onnx_vector(edit, index);
    if (length->shape.rank == 1) {
        start = BUILD(edit, "Gather(CumSum($0, 0, exclusive=true), $1, 0)", length, index);
        length = BUILD(edit, "Gather($0, $1, 0)", length, index);
    } else {
        start = BUILD(edit, "Multiply($0, $1)", index, length);
    }
    return BUILD(edit, "Slice($0, $1, Add($1, $2), [1], [$3])", data, start, length, axis);
}

static bool is_split(const Node *node) {
    return node_is(node, "onnx.SplitToSequence") && node_input(node, 0);
}

static void list_first_elements(Lower *lower, const Node *source, TensorList *elements) {
    Edit *edit = lower->edit;
    int64_t count = node_is(source, "onnx.SequenceConstruct") ? source->input_count : 0;
    if (is_split(source) ? !tensor_integer(count_parts(lower, source), &count)
                         : count == 0 && !node_is(source, "onnx.SequenceEmpty"))
        edit_fail(edit, "the elements of its sequence are not known before the model runs");
    if (count > LONGEST_SEQUENCE)
        edit_fail(edit, "its sequence has more than %d elements", LONGEST_SEQUENCE);
    for (int i = 0; i < count && !edit->failed; i++)
        LIST_PUSH(elements, is_split(source) ? take_part(lower, source, BUILD(edit, "i64($0)", i))
                                             : node_input(source, i));
}

static void apply_change(Lower *lower, const Node *change, TensorList *elements) {
    bool inserts = node_is(change, "onnx.SequenceInsert");
    const Tensor *given = node_input(change, inserts ? 2 : 1);
    size_t count = elements->count, position = inserts ? count : count - 1;
    if (given && !read_position(lower, given, count, count + inserts, &position))
        return;
    if (inserts) {
        LIST_PUSH(elements, NULL);
        Tensor **place = elements->items + position;
        memmove(place + 1, place, (count - position) * sizeof *place);
        *place = node_input(change, 1);
    } else if (count > 0) {
        Tensor **place = elements->items + position;
        memmove(place, place + 1, (--elements->count - position) * sizeof *place);
    }
}

/* The tensors in the node's first input. The caller frees the list. */
static TensorList list_elements(Lower *lower) {
    NodeList changes = {0};
    Node *source = node_producer(lower->node, 0);
    while ((node_is(source, "onnx.SequenceInsert") || node_is(source, "onnx.SequenceErase")) &&
           changes.count < LONGEST_SEQUENCE) {
        LIST_PUSH(&changes, source);
        source = node_producer(source, 0);
    }
    TensorList elements = {0};
    list_first_elements(lower, source, &elements);
    while (changes.count > 0 && !lower->edit->failed)
        apply_change(lower, LIST_POP(&changes), &elements);
    LIST_FREE(&changes);
    return elements;
}

static void lower_element(Lower *lower) {
    Edit *edit = lower->edit;
    const Node *source = node_producer(lower->node, 0);
    size_t position;
    if (is_split(source)) {
        Tensor *index = lower_convert(edit, onnx_scalar(edit, lower_input(lower, 1)), TYPE_I64);
        Tensor *parts = count_parts(lower, source);
        int64_t known, count;
        bool is_known = tensor_integer(index, &known);
        if (is_known && tensor_integer(parts, &count))
            read_position(lower, index, (size_t)count, (size_t)count, &position);
        if (!is_known || known < 0)
            index = BUILD(edit, "FloorMod($0, $1)", index, parts);
        lower_finish(lower, take_part(lower, source, index));
        return;
    }
    TensorList elements = list_elements(lower);
    if (read_position(lower, lower_input(lower, 1), elements.count, elements.count, &position) &&
        position < elements.count)
        lower_finish(lower, BUILD(edit, "Identity($0)", elements.items[position]));
    LIST_FREE(&elements);
}

static void lower_length(Lower *lower) {
    const Node *source = node_producer(lower->node, 0);
    if (is_split(source)) {
        lower_finish(lower, count_parts(lower, source));
        return;
    }
    TensorList elements = list_elements(lower);
    lower_finish(lower, BUILD(lower->edit, "i64($0)", elements.count));
    LIST_FREE(&elements);
}

static void lower_concatenation(Lower *lower) {
    Edit *edit = lower->edit;
    int64_t axis = node_integer(lower->node, "axis", 0);
    TensorList elements = list_elements(lower);
    for (size_t i = 0; onnx_flag(lower, "new_axis", false) && i < elements.count; i++)
        elements.items[i] = BUILD(edit, "Unsqueeze($0, [$1])", elements.items[i], axis);
    lower_finish(lower,
                 BUILD(edit, "Concat($0, axis=$1)", TENSORS(elements.items, elements.count), axis));
    LIST_FREE(&elements);
}

const Lowering onnx_sequence_lowerings[] = {
    {"SequenceAt", .lower = lower_element, .inputs = 2},
    {"SequenceLength", .lower = lower_length, .inputs = 1},
    {"ConcatFromSequence", NULL, "axis new_axis", lower_concatenation, .inputs = 1},
    {0},
};
