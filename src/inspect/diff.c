#include "src/inspect/diff.h"

#include <inttypes.h>

#include "src/inspect/pairing.h"
#include "src/inspect/weight_diff.h"
#include "src/ops/window.h"

enum {
    MAX_SHOWN_ELEMENTS = 8
};

typedef struct Differ {
    Diff *diff;
    Pairing pairing;
    bool sampled;
    LIST(DiffDetail) details; /* of the pair at hand */
    const Progress *progress;
    Error *error;
    bool failed;
} Differ;

static Node *partner(const Differ *differ, Side side, const Node *node) {
    return differ->pairing.partners[side][node->id];
}

static void add_detail(Differ *differ, const char *what, const char *before, const char *after) {
    LIST_PUSH(&differ->details, (DiffDetail){what, before, after});
}

/* Symbols belong to one model, so any two sizes that are not fixed count as equal. */
static bool shapes_agree(const Shape *a, const Shape *b) {
    for (int axis = 0; a->rank == b->rank && axis < a->rank; axis++)
        if ((dim_is_number(a->dims[axis]) || dim_is_number(b->dims[axis])) &&
            a->dims[axis] != b->dims[axis])
            return false;
    return a->rank == b->rank;
}

static WeightDiff compare_constants(Differ *differ, const Constant *a, const Constant *b) {
    WeightDiff weights = {0};
    differ->failed = differ->failed || !weight_diff(a, b, differ->sampled, &weights, differ->error);
    return weights;
}

static bool constants_agree(Differ *differ, const Constant *a, const Constant *b) {
    return a->type == b->type && shapes_agree(&a->shape, &b->shape) &&
           compare_constants(differ, a, b).differing == 0;
}

static bool values_agree(Differ *differ, Value a, Value b) {
    if (a.kind == b.kind && a.kind == VALUE_CONSTANT)
        return constants_agree(differ, a.constant, b.constant);
    if (a.kind == b.kind && a.kind == VALUE_SHAPE)
        return shapes_agree(a.shape, b.shape);
    /* Most formats hold an attribute as a float, and print it with more or fewer digits. */
    if (a.kind == b.kind && a.kind == VALUE_REAL && (float)a.real == (float)b.real)
        return true;
    return value_equal(a, b);
}

static const char *describe_value(Differ *differ, const Node *node, const Value *value) {
    if (!value)
        return "none";
    Text text = {0};
    if (value->kind == VALUE_CONSTANT)
        constant_print(&text, value->constant, MAX_SHOWN_ELEMENTS);
    else
        value_print(&text, node->graph->model->symbols, *value);
    return text_finish(&text, &differ->diff->arena);
}

/* Attributes nearly always come in one order, which spares the search. */
static const Value *find_attribute(const Node *node, int likely_index, const char *name) {
    if (likely_index < node->attribute_count &&
        string_equal(node->attributes[likely_index].name, name))
        return &node->attributes[likely_index].value;
    return node_attribute(node, name);
}

static void compare_attributes(Differ *differ, const Node *before, const Node *after) {
    for (Side side = BEFORE; side <= AFTER; side++) {
        const Node *node = side == BEFORE ? before : after;
        for (int i = 0; i < node->attribute_count; i++) {
            const char *name = node->attributes[i].name;
            const Value *old = find_attribute(before, i, name),
                        *new = find_attribute(after, i, name);
            if (old && (side == AFTER ||
                        (new &&values_agree(
                            differ, window_export_attribute(before, &(Attribute){name, *old}),
                            window_export_attribute(after, &(Attribute){name, *new})))))
                continue;
            add_detail(differ, arena_format(&differ->diff->arena, "attribute %s", name),
                       describe_value(differ, before, old), describe_value(differ, after, new));
        }
    }
}

/* One model may share a small constant of which the other has copies. */
static bool inputs_agree(Differ *differ, const Tensor *before, const Tensor *after) {
    if (!before || !after)
        return before == after;
    if (partner(differ, BEFORE, before->producer) == after->producer)
        return before->port == after->port;
    return node_is_const(before->producer) && node_is_const(after->producer) &&
           constant_is_small(before->constant) && constant_is_small(after->constant) &&
           constants_agree(differ, before->constant, after->constant);
}

static const char *describe_source(Differ *differ, const Tensor *tensor) {
    if (!tensor)
        return "none";
    const Node *producer = tensor->producer;
    return producer->output_count > 1
               ? arena_format(&differ->diff->arena, "%s:%d", producer->name, tensor->port)
               : producer->name;
}

static void compare_inputs(Differ *differ, const Node *before, const Node *after) {
    if (node_has_trait(after, OP_COMMUTATIVE) && before->input_count == 2 &&
        after->input_count == 2 &&
        inputs_agree(differ, node_input(before, 0), node_input(after, 1)) &&
        inputs_agree(differ, node_input(before, 1), node_input(after, 0)))
        return;
    for (int port = 0; port < MAX(before->input_count, after->input_count); port++)
        if (!inputs_agree(differ, node_input(before, port), node_input(after, port)))
            add_detail(differ, arena_format(&differ->diff->arena, "input %d", port),
                       describe_source(differ, node_input(before, port)),
                       describe_source(differ, node_input(after, port)));
}

/* A name that is the same for two partners. */
static const char *common_name(Differ *differ, Side side, const Node *node) {
    if (side == BEFORE)
        return node->name;
    const Node *first = partner(differ, AFTER, node);
    return first ? first->name : arena_format(&differ->diff->arena, "%s (new)", node->name);
}

typedef LIST(const char *) Facts;

static void list_port_links(Differ *differ, Side side, const char *kind, const PortLink *links,
                            int count, Facts *facts) {
    for (const PortLink *link = links; count-- > 0; link++) {
        Text text = {0};
        text_format(&text, "%s %d is %s", kind, link->port, common_name(differ, side, link->inner));
        if (link->sliced)
            text_format(&text,
                        ", on axis %" PRId64 " from %" PRId64 " to %" PRId64 " by %" PRId64
                        " in parts of %" PRId64,
                        link->axis, link->start, link->end, link->stride, link->part_size);
        LIST_PUSH(facts, text_finish(&text, &differ->diff->arena));
    }
}

/* The node's control inputs and the links of its bodies, each in a few words. */
static Facts list_links(Differ *differ, Side side, const Node *node) {
    Arena *arena = &differ->diff->arena;
    Facts facts = {0};
    for (int i = 0; i < node->control_count; i++)
        if (node->controls[i]->alive)
            LIST_PUSH(&facts, arena_format(arena, "after %s",
                                           common_name(differ, side, node->controls[i])));
    for (int index = 0; index < node->body_count; index++) {
        const Body *body = &node->bodies[index];
        list_port_links(differ, side, "input", body->inputs, body->input_count, &facts);
        list_port_links(differ, side, "output", body->outputs, body->output_count, &facts);
        for (int i = 0; i < body->back_edge_count; i++)
            LIST_PUSH(&facts,
                      arena_format(arena, "%s feeds %s",
                                   common_name(differ, side, body->back_edges[i].result),
                                   common_name(differ, side, body->back_edges[i].parameter)));
        if (body->iteration)
            LIST_PUSH(&facts,
                      arena_format(arena, "%s counts", common_name(differ, side, body->iteration)));
        if (body->condition)
            LIST_PUSH(&facts, arena_format(arena, "%s decides",
                                           common_name(differ, side, body->condition)));
    }
    return facts;
}

static void compare_links(Differ *differ, const Node *before, const Node *after) {
    Facts facts[2] = {list_links(differ, BEFORE, before), list_links(differ, AFTER, after)};
    for (Side side = BEFORE; side <= AFTER; side++) {
        Map others = {0};
        for (size_t i = 0; i < facts[!side].count; i++)
            map_put(&others, facts[!side].items[i], differ);
        for (size_t i = 0; i < facts[side].count; i++) {
            const char *fact = facts[side].items[i];
            if (!map_get(&others, fact))
                add_detail(differ, "link", side == BEFORE ? fact : "none",
                           side == AFTER ? fact : "none");
        }
        map_free(&others);
    }
    LIST_FREE(&facts[BEFORE]);
    LIST_FREE(&facts[AFTER]);
}

static bool types_conflict(const Tensor *a, const Tensor *b) {
    return (a->type && b->type && a->type != b->type) || shape_conflict(&a->shape, &b->shape);
}

static bool types_agree(const Tensor *a, const Tensor *b) {
    return a->type == b->type && shapes_agree(&a->shape, &b->shape);
}

/* A type that follows from a change elsewhere is no change of its own. So types count for the
 * model's inputs, for constants, and for an unknown op that makes another of the same inputs. */
static bool states_another_type(const Node *before, const Node *after, int port) {
    const Tensor *old = before->outputs[port], *new = after->outputs[port];
    if (node_is_const(before) || (node_is(before, "Parameter") && !before->graph->owner))
        return !types_agree(old, new);
    if (!string_starts_with(before->op->name, "ir.") || !types_conflict(old, new))
        return false;
    for (int i = 0; i < MIN(before->input_count, after->input_count); i++)
        if (node_input(before, i) && node_input(after, i) &&
            !types_agree(node_input(before, i), node_input(after, i)))
            return false;
    return true;
}

static const char *describe_type(Differ *differ, const Tensor *tensor) {
    return arena_string(&differ->diff->arena,
                        tensor_label(tensor->producer->graph->model->symbols, tensor).text);
}

static void compare_outputs(Differ *differ, const Node *before, const Node *after) {
    Arena *arena = &differ->diff->arena;
    if (before->output_count != after->output_count)
        add_detail(differ, "outputs", arena_format(arena, "%d", before->output_count),
                   arena_format(arena, "%d", after->output_count));
    for (int port = 0; port < MIN(before->output_count, after->output_count); port++) {
        const Tensor *old = before->outputs[port], *new = after->outputs[port];
        if ((differ->details.count > 0 && types_conflict(old, new)) ||
            states_another_type(before, after, port))
            add_detail(differ,
                       after->output_count > 1 ? arena_format(arena, "type %d", port) : "type",
                       describe_type(differ, old), describe_type(differ, new));
    }
}

static void compare_values(Differ *differ, const Node *before, const Node *after) {
    Value old = value_constant(before->outputs[0]->constant);
    Value new = value_constant(after->outputs[0]->constant);
    WeightDiff weights = compare_constants(differ, old.constant, new.constant);
    if (weights.differing == 0)
        return;
    add_detail(differ, "values", describe_value(differ, before, &old),
               describe_value(differ, after, &new));
    if (new.constant->count > 1)
        LIST_LAST(&differ->details).note =
            arena_format(&differ->diff->arena, "%zu of %zu differ, by up to %.3g",
                         weights.differing, new.constant->count, weights.largest);
}

static void compare_nodes(Differ *differ, const Node *before, const Node *after) {
    differ->details.count = 0;
    if (node_is(before, after->op->name))
        compare_attributes(differ, before, after);
    else
        add_detail(differ, "op", before->op->name, after->op->name);
    if (before->version != after->version && node_is(before, after->op->name) &&
        string_starts_with(after->op->name, "ir."))
        add_detail(differ, "version", arena_format(&differ->diff->arena, "%d", before->version),
                   arena_format(&differ->diff->arena, "%d", after->version));
    compare_inputs(differ, before, after);
    compare_links(differ, before, after);
    compare_outputs(differ, before, after);
    if (node_is_const(before) && differ->details.count == 0)
        compare_values(differ, before, after);
}

static void add_graph_rows(Differ *differ, const Graph *before, const Graph *after, int depth);

static void add_row(Differ *differ, Node *before, Node *after, int depth) {
    Diff *diff = differ->diff;
    DiffRow row = {before ? DIFF_REMOVED : DIFF_ADDED, before, after, depth};
    if (before && after) {
        compare_nodes(differ, before, after);
        row.detail_count = (int)differ->details.count;
        row.kind = row.detail_count > 0 ? DIFF_CHANGED : DIFF_SAME;
        if (row.detail_count > 0)
            row.details = arena_copy(&diff->arena, differ->details.items,
                                     differ->details.count * sizeof(DiffDetail));
        diff->renamed += !string_equal(before->name, after->name);
    }
    diff->removed += row.kind == DIFF_REMOVED;
    diff->added += row.kind == DIFF_ADDED;
    diff->changed += row.kind == DIFF_CHANGED;
    LIST_PUSH(&diff->rows, row);
    if (diff->rows.count % 64 == 0 && !differ->failed)
        differ->failed =
            !progress_report(differ->progress, "comparing", diff->rows.count,
                             MAX(diff->rows.count, diff->after->graph->node_count), differ->error);
    bool share_bodies = before && after && before->body_count == after->body_count;
    for (int i = 0; before && i < before->body_count; i++)
        add_graph_rows(differ, before->bodies[i].graph,
                       share_bodies ? after->bodies[i].graph : NULL, depth + 1);
    for (int i = 0; after && !share_bodies && i < after->body_count; i++)
        add_graph_rows(differ, NULL, after->bodies[i].graph, depth + 1);
}

static void add_removed_rows(Differ *differ, Node *first, int depth) {
    for (Node *node = first; node && !partner(differ, BEFORE, node); node = node->next)
        add_row(differ, node, NULL, depth);
}

/* In the order of `after`, with each removed node behind the last one before it that stayed. */
static void add_graph_rows(Differ *differ, const Graph *before, const Graph *after, int depth) {
    add_removed_rows(differ, before ? before->first : NULL, depth);
    for (Node *node = after ? after->first : NULL; node && !differ->failed; node = node->next) {
        Node *old = partner(differ, AFTER, node);
        add_row(differ, old, node, depth);
        add_removed_rows(differ, old ? old->next : NULL, depth);
    }
}

static bool compare_models(Differ *differ, const Model *before, const Model *after) {
    *differ->diff = (Diff){.before = before, .after = after};
    differ->pairing = pairing_find(before, after);
    add_graph_rows(differ, before->graph, after->graph, 0);
    pairing_free(&differ->pairing);
    LIST_FREE(&differ->details);
    return !differ->failed;
}

bool diff_models(const Model *before, const Model *after, const Progress *progress, Diff *diff,
                 Error *error) {
    return compare_models(&(Differ){diff, .progress = progress, .error = error}, before, after);
}

bool diff_models_sampled(const Model *before, const Model *after, Diff *diff, Error *error) {
    return compare_models(&(Differ){diff, .sampled = true, .error = error}, before, after);
}

void diff_free(Diff *diff) {
    LIST_FREE(&diff->rows);
    arena_free(&diff->arena);
}
