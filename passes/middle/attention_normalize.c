/* Whatever is done to the scores s = q k^T on their way keeps the form s * scale + mask: a factor
 * goes onto both terms, and a sum into the mask. So do a Select of a hugely negative value and a
 * Maximum with one, because s vanishes beside it. A Reshape of the leading axes commutes with all
 * of these, so every step can work in the finest grouping that one of them has.
 *
 * A row whose keys are all masked needs care. Where the model zeroes its probabilities, the result
 * is zeroed instead. Where a smaller fill makes them uniform, the query and the mask are zeroed. */
#include <math.h>

#include "passes/middle/attention_path.h"
#include "passes/middle/fusion.h"

#define HUGE_FILL (-1e20)
#define LARGE_FILL (-1e9)

typedef struct Rebuild {
    Edit *edit;
    const AttentionPath *path;
    Shape grouping, finest; /* of the scores: as the current step has them, and as they are built */
    ElementType type;
    Tensor *queries, *mask; /* the mask is NULL until a step gives one */
    Tensor *blanked;        /* the rows of the result that are zero, or NULL */
    double scale;
    bool is_grid, is_transposed;
} Rebuild;

static void give_up(Rebuild *rebuild) {
    edit_fail(rebuild->edit, "it is no plain attention");
}

static bool same_batch(const Shape *a, const Shape *b) {
    Shape left = *a, right = *b;
    left.rank -= 2;
    right.rank -= 2;
    return shape_same(&left, &right);
}

/* The tensor with the leading axes of `goal`. A size that is not a number is worked out and not
 * left to -1, which has no meaning for an empty tensor. */
static Tensor *regroup(Rebuild *rebuild, Tensor *tensor, const Shape *goal) {
    Edit *edit = rebuild->edit;
    int rank = goal->rank - 2, open = 0;
    Dim known = 1;
    for (int axis = 0; axis < rank; axis++) {
        open += !dim_is_number(goal->dims[axis]);
        if (dim_is_number(goal->dims[axis]))
            known = dim_multiply(NULL, known, goal->dims[axis]);
    }
    if (rank < 1 || open > 1 || known <= 0) {
        give_up(rebuild);
        return tensor;
    }
    Tensor *shape = BUILD(edit, "ShapeOf($0)", tensor), *parts[MAX_RANK];
    for (int axis = 0; axis < rank; axis++)
        parts[axis] = dim_is_number(goal->dims[axis])
                          ? BUILD(edit, "i64([$0])", goal->dims[axis])
                          : BUILD(edit,
                                  "Divide(ReduceProd(Slice($0, [0], [-2], [1]), [0], "
                                  "keep_dims=true), $1)",
                                  shape, known);
    parts[rank] = BUILD(edit, "Gather($0, i64([-2, -1]), 0)", shape);
    return BUILD(edit, "Reshape($0, Concat($1, axis=0), special_zero=false)", tensor,
                 TENSORS(parts, rank + 1));
}

/* Whether it varies only along the last axes, which both groupings share. */
static bool suits_both_groupings(const Rebuild *rebuild, const Shape *operand) {
    const Shape *own = &rebuild->grouping, *finest = &rebuild->finest;
    bool are_alike = true;
    for (int back = 3; back <= operand->rank && own->rank != finest->rank; back++) {
        are_alike &= dim_same(own->dims[own->rank - back], finest->dims[finest->rank - back]);
        if (!are_alike && operand->dims[operand->rank - back] != 1)
            return false;
    }
    return true;
}

static Tensor *convert(Edit *edit, Tensor *tensor, ElementType type) {
    if (tensor->type == type || tensor->type == TYPE_BOOLEAN)
        return tensor;
    return BUILD(edit, "Convert($0, destination_type=$1)", tensor, type);
}

/* A tensor with the current step's leading axes, in the grouping and type that all now work in. */
static Tensor *adopt(Rebuild *rebuild, Tensor *tensor) {
    if (rebuild->grouping.rank != rebuild->finest.rank) {
        if (!same_batch(&tensor->shape, &rebuild->grouping))
            give_up(rebuild);
        tensor = regroup(rebuild, tensor, &rebuild->finest);
    }
    return convert(rebuild->edit, tensor, rebuild->type);
}

/* The same for one that is broadcast. */
static Tensor *adopt_operand(Rebuild *rebuild, Tensor *operand) {
    if (!attention_operand_fits(&rebuild->grouping, &operand->shape))
        give_up(rebuild);
    else if (!suits_both_groupings(rebuild, &operand->shape))
        return adopt(rebuild, operand);
    return convert(rebuild->edit, operand, rebuild->type);
}

static Tensor *other_operand(AttentionStep step) {
    return node_input(step.node, (node_is(step.node, "Select") ? 3 : 1) - step.port);
}

/* NaN if that operand is not one constant value. */
static double other_number(AttentionStep step) {
    double number;
    return constant_is_uniform(other_operand(step)->constant, &number) ? number : NAN;
}

static bool is_scale(AttentionStep step) {
    return string_in_words(step.node->op->name, "Multiply Divide") && other_number(step) > 0 &&
           isfinite(other_number(step));
}

static void take_factor(Rebuild *rebuild, AttentionStep step) {
    const char *source = node_is(step.node, "Divide") ? "Divide($0, $1)" : "Multiply($0, $1)";
    Tensor *factor = adopt_operand(rebuild, other_operand(step));
    int rank = factor->shape.rank;
    if (is_scale(step)) {
        rebuild->scale *= pow(other_number(step), node_is(step.node, "Divide") ? -1 : 1);
        if (rebuild->mask)
            rebuild->mask = BUILD(rebuild->edit, source, rebuild->mask, factor);
    } else if (!rebuild->mask && (rank == 0 || (rank > 0 && factor->shape.dims[rank - 1] == 1))) {
        rebuild->queries = BUILD(rebuild->edit, source, rebuild->queries, factor);
    } else {
        give_up(rebuild);
    }
}

static void take_term(Rebuild *rebuild, AttentionStep step) {
    Tensor *term = adopt_operand(rebuild, other_operand(step));
    if (node_is(step.node, "Subtract"))
        term = BUILD(rebuild->edit, "Negative($0)", term);
    rebuild->mask = rebuild->mask ? BUILD(rebuild->edit, "Add($0, $1)", rebuild->mask, term) : term;
}

static void take_floor(Rebuild *rebuild, AttentionStep step) {
    Tensor *floor = adopt_operand(rebuild, other_operand(step));
    if (rebuild->mask && other_number(step) <= HUGE_FILL)
        rebuild->mask = BUILD(rebuild->edit, "Maximum($0, $1)", rebuild->mask, floor);
    else
        give_up(rebuild);
}

/* The rows in which a Select lets nothing through. */
static Tensor *find_masked_rows(Rebuild *rebuild, AttentionStep select) {
    return BUILD(rebuild->edit,
                 select.port == 2 ? "ReduceLogicalAnd($0, [-1], keep_dims=true)"
                                  : "LogicalNot(ReduceLogicalOr($0, [-1], keep_dims=true))",
                 adopt_operand(rebuild, node_input(select.node, 0)));
}

static Tensor *blank(Edit *edit, Tensor *rows, Tensor *tensor) {
    return BUILD(edit, "Select($0, like($1, 0), $1)", rows, tensor);
}

/* The last step before the SoftMax that changes a value; its node is NULL if there is none. */
static AttentionStep find_last_change(const AttentionPath *path) {
    for (int i = path->before_count - 1; i >= 0; i--)
        if (!string_in_words(path->before[i].node->op->name, "Reshape Convert"))
            return path->before[i];
    return (AttentionStep){0};
}

static void take_fill(Rebuild *rebuild, AttentionStep step) {
    Edit *edit = rebuild->edit;
    double fill = other_number(step);
    bool is_huge = fill <= HUGE_FILL;
    bool is_large = fill <= fmax(LARGE_FILL, element_info(other_operand(step)->type)->lowest) &&
                    step.node == find_last_change(rebuild->path).node && !rebuild->is_grid;
    if ((!is_huge && !is_large) ||
        !attention_operand_fits(&rebuild->grouping, &other_operand(step)->shape))
        give_up(rebuild);
    Tensor *kept = rebuild->mask ? rebuild->mask : BUILD(edit, "like($0, 0)", rebuild->queries);
    rebuild->mask = BUILD(
        edit, step.port == 2 ? "Select($0, like($1, $2), $1)" : "Select($0, $1, like($1, $2))",
        adopt_operand(rebuild, node_input(step.node, 0)), kept, is_huge ? fill : -INFINITY);
    if (is_huge)
        return;
    Tensor *rows = find_masked_rows(rebuild, step);
    rebuild->mask = blank(edit, rows, rebuild->mask);
    rebuild->queries = blank(edit, rows, rebuild->queries);
}

static void take_zeroing(Rebuild *rebuild, AttentionStep step) {
    AttentionStep fill = find_last_change(rebuild->path);
    Tensor *test = node_input(step.node, 0);
    bool zeroes_nan = test->producer == rebuild->path->nan_test && step.port == 2;
    bool zeroes_masked = node_is(fill.node, "Select") && fill.port == step.port &&
                         (node_input(fill.node, 0) == test) &&
                         shape_same(&fill.node->outputs[0]->shape, &step.node->outputs[0]->shape);
    if (other_number(step) != 0 || rebuild->blanked || rebuild->is_transposed ||
        !attention_operand_fits(&rebuild->grouping, &other_operand(step)->shape) ||
        (!zeroes_nan && !zeroes_masked))
        give_up(rebuild);
    else if (zeroes_masked)
        rebuild->blanked = find_masked_rows(rebuild, step);
    else if (rebuild->mask)
        rebuild->blanked =
            BUILD(rebuild->edit,
                  "ReduceLogicalAnd(IsInf($0, detect_positive=false), [-1], keep_dims=true)",
                  rebuild->mask);
}

static bool same_matrices(const Shape *a, const Shape *b) {
    return a->rank >= 3 && b->rank >= 3 && dim_same(a->dims[a->rank - 1], b->dims[b->rank - 1]) &&
           dim_same(a->dims[a->rank - 2], b->dims[b->rank - 2]);
}

static Tensor *build_shape_of_scores(Edit *edit, const Node *scores, ElementType type) {
    return BUILD(edit,
                 "Concat(Slice(ShapeOf($0, output_type=$2), [0], [-1], [1]), "
                 "Gather(ShapeOf($1, output_type=$2), i64([$3]), 0), axis=0)",
                 node_input(scores, 0), node_input(scores, 1), type,
                 node_flag(scores, "transpose_b") ? -2 : -1);
}

/* Where queries or keys are laid out as a grid, the mask alone takes that form, at full size. */
static void reshape_mask(Rebuild *rebuild, AttentionStep step) {
    Edit *edit = rebuild->edit;
    const Node *scores = rebuild->path->scores;
    const Shape *own = &scores->outputs[0]->shape, *new = &step.node->outputs[0]->shape;
    Tensor *mask = rebuild->mask ? rebuild->mask : BUILD(edit, "like($0, 0)", rebuild->queries);
    if (!rebuild->is_grid) {
        if (rebuild->finest.rank != own->rank || !same_batch(&node_input(scores, 0)->shape, own))
            give_up(rebuild);
        mask =
            BUILD(edit, "Broadcast($0, $1)", mask, build_shape_of_scores(edit, scores, TYPE_I64));
    }
    rebuild->mask = BUILD(edit, "Reshape($0, $1, special_zero=$2)", mask, node_input(step.node, 1),
                          node_flag(step.node, "special_zero"));
    rebuild->grouping = rebuild->finest = *new;
    rebuild->is_grid = !shape_same(new, own);
}

static void take_regrouping(Rebuild *rebuild, AttentionStep step) {
    const Shape *new = &step.node->outputs[0]->shape;
    if (same_matrices(&rebuild->grouping, new) && !rebuild->is_transposed &&
        (new->rank < rebuild->finest.rank || same_batch(new, &rebuild->finest)))
        rebuild->grouping = *new;
    else
        give_up(rebuild);
}

static void take_reshape(Rebuild *rebuild, AttentionStep step) {
    if (rebuild->is_grid || !same_matrices(&rebuild->grouping, &step.node->outputs[0]->shape))
        reshape_mask(rebuild, step);
    else
        take_regrouping(rebuild, step);
}

static void take_convert(Rebuild *rebuild, AttentionStep step) {
    const ElementInfo *used = element_info(rebuild->type);
    const ElementInfo *from = element_info(node_input(step.node, 0)->type);
    const ElementInfo *to = element_info(step.node->outputs[0]->type);
    bool narrows_logits =
        step.node->order < rebuild->path->softmax->order && from->bits >= to->bits;
    if (narrows_logits || to->bits > used->bits)
        give_up(rebuild);
}

static void take_transpose(Rebuild *rebuild, AttentionStep step) {
    if (!node_swaps_last_axes(step.node))
        give_up(rebuild);
    rebuild->is_transposed = !rebuild->is_transposed;
}

typedef struct StepKind {
    const char *ops;
    void (*before)(Rebuild *rebuild, AttentionStep step);
    void (*after)(Rebuild *rebuild, AttentionStep step);
} StepKind;

static const StepKind step_kinds[] = {
    {"Multiply Divide", take_factor},
    {"Add Subtract", take_term},
    {"Maximum", take_floor},
    {"Select", take_fill, take_zeroing},
    {"Reshape", take_reshape, take_regrouping},
    {"Convert", take_convert, take_convert},
    {"Transpose", NULL, take_transpose},
};

static const StepKind *kind_of(AttentionStep step) {
    const StepKind *kind = step_kinds;
    while (!string_in_words(step.node->op->name, kind->ops))
        kind++;
    return kind;
}

/* What attention-fusion takes as it is: scales, then a Select and a sum, or two sums. */
static bool is_plain(const AttentionPath *path) {
    const AttentionStep *step = path->before, *end = step + path->before_count;
    while (step < end && is_scale(*step))
        step++;
    if (end - step > 2 || path->after_count)
        return false;
    if (step < end && node_is(step->node, "Select") && other_number(*step) <= HUGE_FILL)
        step++;
    while (step < end && node_is(step->node, "Add"))
        step++;
    return step == end;
}

static void note_finer(const AttentionStep *steps, int count, Shape *finest) {
    for (int i = 0; i < count; i++) {
        const Shape *shape = &steps[i].node->outputs[0]->shape;
        if (node_is(steps[i].node, "Reshape") && shape->rank > finest->rank &&
            same_matrices(shape, finest))
            *finest = *shape;
    }
}

static Tensor *build_probabilities(Rebuild *rebuild, Tensor *keys) {
    Edit *edit = rebuild->edit;
    Tensor *logits = BUILD(edit, "MatMul($0, $1, transpose_b=$2)", rebuild->queries, keys,
                           node_flag(rebuild->path->scores, "transpose_b"));
    if (rebuild->scale != 1)
        logits = BUILD(edit, "Multiply($0, $1)", logits, rebuild->scale);
    if (rebuild->mask)
        logits = BUILD(edit, "Add($0, $1)", logits, rebuild->mask);
    return BUILD(edit, "SoftMax($0, axis=-1)", logits);
}

static Tensor *build_context(Rebuild *rebuild, Tensor *keys) {
    Edit *edit = rebuild->edit;
    AttentionStep context = rebuild->path->context;
    if (rebuild->is_transposed != (context.port == 1))
        give_up(rebuild);
    Tensor *values = other_operand(context);
    if (rebuild->is_transposed)
        values = build_last_axes_swapped(edit, values);
    values = adopt(rebuild, values);
    Tensor *result = BUILD(edit, "MatMul($0, $1)", build_probabilities(rebuild, keys), values);
    if (rebuild->blanked)
        result = blank(edit, rebuild->blanked, result);
    result = convert(edit, result, context.node->outputs[0]->type);
    if (rebuild->grouping.rank != rebuild->finest.rank)
        result = regroup(rebuild, result, &rebuild->grouping);
    return rebuild->is_transposed ? build_last_axes_swapped(edit, result) : result;
}

/* A step that does not fit fails the edit, which leaves the graph as it was. */
static void rebuild_path(PassRun *run, const AttentionPath *path) {
    Edit edit = pass_edit(run, "one-mask", path->context.node);
    const Shape *scores = &path->scores->outputs[0]->shape;
    Rebuild rebuild = {&edit, path, *scores, *scores, path->softmax->outputs[0]->type, .scale = 1};
    note_finer(path->before, path->before_count, &rebuild.finest);
    note_finer(path->after, path->after_count, &rebuild.finest);
    rebuild.queries = adopt(&rebuild, node_input(path->scores, 0));
    Tensor *keys = adopt(&rebuild, node_input(path->scores, 1));
    for (int i = 0; i < path->before_count; i++)
        kind_of(path->before[i])->before(&rebuild, path->before[i]);
    if (rebuild.is_grid)
        give_up(&rebuild);
    for (int i = 0; i < path->after_count; i++)
        kind_of(path->after[i])->after(&rebuild, path->after[i]);
    edit_replace(&edit, path->context.node, build_context(&rebuild, keys));
    edit_commit(&edit);
}

/* A mask that is expanded to the scores' shape would keep the scores alive. */
static void move_shape_readers(PassRun *run, const Node *scores, const Tensor *tensor) {
    if (!shape_same(&tensor->shape, &scores->outputs[0]->shape) ||
        !same_batch(&node_input(scores, 0)->shape, &tensor->shape))
        return;
    for (Input *reader = tensor->first_reader, *next; reader; reader = next) {
        next = reader->next;
        Node *shape = reader->node;
        if (!node_is(shape, "ShapeOf"))
            continue;
        Edit edit = pass_edit(run, "shape-of-scores", shape);
        edit_replace(&edit, shape, build_shape_of_scores(&edit, scores, shape->outputs[0]->type));
        pass_commit(run, &edit);
    }
}

static void visit(PassRun *run, Node *softmax) {
    AttentionPath path;
    if (!attention_path_find(softmax, &path) || path.scores->outputs[0]->shape.rank < 3)
        return;
    move_shape_readers(run, path.scores, path.scores->outputs[0]);
    for (int i = 0; i < path.before_count; i++)
        move_shape_readers(run, path.scores, path.before[i].node->outputs[0]);
    move_shape_readers(run, path.scores, softmax->outputs[0]);
    if (!is_plain(&path))
        rebuild_path(run, &path);
}

static void run_pass(PassRun *run) {
    pass_visit(run, "SoftMax", visit);
}

const Pass attention_normalize_pass = {
    .name = "attention-normalize",
    .phase = PHASE_MIDDLE,
    .summary = "Brings the many spellings of attention to one scale and one mask",
    .formula = "softmax(steps(q k^T)) v  ->  softmax(q k^T * scale + mask) v",
    .condition =
        "Each step scales, adds, masks with a value far below any score, widens the type, or "
        "regroups batch and heads; the scores are finite; and nothing else reads their values. "
        "A row whose keys are all masked keeps its result.",
    .benefit = "attention-fusion then needs to know one spelling only.",
    .example = "q = Parameter() : f32[2,3,4]\n"
               "keys = Parameter() : f32[2,4,3]\n"
               "v = Parameter() : f32[2,3,4]\n"
               "mask = Parameter() : f32[1,1,3,3]\n"
               "scores = MatMul(q, keys)\n"
               "heads = Reshape(scores, [1, 2, 3, 3])\n"
               "masked = Add(heads, mask)\n"
               "joined = Reshape(masked, [2, 3, 3])\n"
               "softmax = SoftMax(joined, axis=-1)\n"
               "context = MatMul(softmax, v)\n"
               "y = Result(context)\n",
    .orderings = ORDERINGS(
        AFTER_CLEANING_UP,
        {.before = "attention-fusion", .reason = "that pass takes what it writes"},
        {.after = "common-subexpressions", .reason = "two Selects must be seen to share a mask"},
        {.before = "reshape-merge", .reason = "that pass cancels the Reshapes that it adds"}),
    .run = run_pass,
};
