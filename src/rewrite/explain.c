#include "src/rewrite/explain.h"

#include "src/rewrite/spelling.h"

enum {
    PATTERN_WIDTH = 76,
    LONGEST_TRAIL = 5000
};

static const char *name_of(const Node *node) {
    return node_source_name(node);
}

static MissKind kind_of(const Match *match, const Flaw *flaw) {
    static const MissKind kinds[] = {[FLAW_VALUE] = MISS_CONSTANT,
                                     [FLAW_VARIES] = MISS_CONSTANT,
                                     [FLAW_ENLARGES] = MISS_ATTRIBUTE,
                                     [FLAW_SHARED] = MISS_SHARED,
                                     [FLAW_NOT_CONSTANT] = MISS_NOT_CONSTANT,
                                     [FLAW_INTERPOSED] = MISS_INTERPOSED,
                                     [FLAW_OPERAND] = MISS_OPERAND,
                                     [FLAW_OP] = MISS_OP,
                                     [FLAW_MISSING] = MISS_OP};
    if (flaw->kind == FLAW_ATTRIBUTE_VALUE)
        return flaw->attribute->value.kind == VALUE_REAL ? MISS_CONSTANT : MISS_ATTRIBUTE;
    if (flaw->kind != FLAW_GUARD)
        return kinds[flaw->kind];
    Guard guard = {0};
    match_ask_guard(match, flaw->guard, &guard);
    return guard.defect.kind;
}

static int count_pattern_nodes(const Match *match) {
    int count = match_count_fitting(match);
    for (int i = 0; i < match->flaw_count; i++)
        count += match->flaws[i].kind == FLAW_OP || match->flaws[i].kind == FLAW_MISSING;
    return count;
}

bool match_is_faint(const Match *match) {
    if (match->flaw_count != 1)
        return match->flaw_count > 1;
    const Flaw *flaw = &match->flaws[0];
    MissKind kind = kind_of(match, flaw);
    int size = count_pattern_nodes(match);
    /* With factors left over, the pattern was picked out of a larger product. */
    if (match->rule->quiet_kinds >> kind & 1 || match->leftover_count)
        return true;
    if (kind == MISS_OP || kind == MISS_OPERAND)
        return size < 3;
    if (kind == MISS_INTERPOSED)
        return flaw->is_faint && size < 3;
    return flaw->is_faint ||
           (kind == MISS_NOT_CONSTANT && flaw->tensor && !shape_is_static(&flaw->tensor->shape));
}

static const char *words_of_value(Arena *arena, Value value) {
    Text text = {0};
    double number;
    if (value.kind == VALUE_CONSTANT && constant_is_uniform(value.constant, &number))
        value = value_real(number);
    if (value.kind == VALUE_REAL)
        text_format(&text, "%g", value.real);
    else if (value.kind == VALUE_CONSTANT)
        constant_print(&text, value.constant, 2 * (size_t)MAX_RANK);
    else
        value_print(&text, NULL, value);
    return text_finish(&text, arena);
}

static const char *verb_for_operand(const Node *reader, const Tensor *operand) {
    static const struct {
        const char *op, *verb;
        bool second_only;
    } verbs[] = {{"Multiply", "multiplies by"},
                 {"Divide", "divides by", true},
                 {"Add", "adds"},
                 {"Subtract", "subtracts", true},
                 {"Pad", "pads with"},
                 {"Power", "raises to the power", true}};
    for (size_t i = 0; i < COUNT_OF(verbs); i++)
        if (node_is(reader, verbs[i].op) &&
            (!verbs[i].second_only || node_input(reader, 1) == operand))
            return verbs[i].verb;
    return "reads";
}

/* A constant that lowering made has no name of its own in the file. */
static const char *words_of_constant(Arena *arena, const Flaw *flaw) {
    if (flaw->related->origin == flaw->culprit->origin || flaw->related->origin->input_count)
        return "that constant";
    return arena_format(arena, "the constant %s", name_of(flaw->related));
}

static void explain_constant(Arena *arena, const Flaw *flaw, Defect *defect) {
    const char *constant = words_of_constant(arena, flaw);
    const char *shape = arena_string(arena, shape_label(NULL, &flaw->tensor->shape).text);
    Value literal = flaw->pattern->value;
    bool is_list = literal.kind == VALUE_INTEGERS || literal.kind == VALUE_REALS;
    if (flaw->kind == FLAW_VALUE) {
        defect->found = words_of_value(arena, value_constant(flaw->tensor->constant));
        defect->expected = words_of_value(arena, is_list ? literal : value_real(flaw->expected));
        defect->remedy = arena_format(arena, "correct %s in the source model", constant);
    } else if (flaw->kind == FLAW_VARIES) {
        defect->found = arena_format(arena, "a constant of shape %s whose values differ", shape);
        defect->expected = "a single value";
        defect->remedy = arena_format(arena, "give %s one value for all elements", constant);
    } else {
        defect->found =
            arena_format(arena, "a constant of shape %s, which enlarges the result", shape);
        defect->expected = "one that does not";
        defect->remedy =
            arena_format(arena, "make %s a scalar, and broadcast afterwards", constant);
    }
    defect->message = arena_format(arena, "%s %s %s; the rule needs %s.", name_of(flaw->culprit),
                                   verb_for_operand(flaw->culprit, flaw->tensor), defect->found,
                                   defect->expected);
}

/* Follows inputs that are not constant up to one of the model's; NULL if that leads nowhere. */
static const Node *find_model_input(const Node *node, bool *through_shape) {
    for (int i = 0; i < LONGEST_TRAIL && node && !node_is(node, "Parameter"); i++) {
        *through_shape |= node_is(node, "ShapeOf");
        int port = 0;
        while (port < node->input_count &&
               (!node_input(node, port) || node_input(node, port)->constant))
            port++;
        node = node_producer(node, port);
    }
    return node_is(node, "Parameter") ? node : NULL;
}

static void explain_not_constant(Arena *arena, const Flaw *flaw, Defect *defect) {
    bool through_shape = false;
    const Node *operand = flaw->related, *input = find_model_input(operand, &through_shape);
    const char *whose = input && input->graph->owner ? "the body's input" : "the model input";
    defect->expected = "a constant";
    if (!input) {
        defect->found =
            arena_format(arena, "%s, which is not folded to a constant", name_of(operand));
        defect->remedy = "store it in the source model as a plain constant of that type";
    } else if (through_shape) {
        defect->found = arena_format(arena, "%s, which depends on the shape of %s %s",
                                     name_of(operand), whose, name_of(input));
        defect->remedy =
            arena_format(arena, "fix that shape, with --input '%s[...]'", name_of(input));
    } else {
        defect->found = operand == input ? arena_format(arena, "%s %s", whose, name_of(input))
                                         : arena_format(arena, "%s, which depends on %s %s",
                                                        name_of(operand), whose, name_of(input));
        defect->remedy =
            arena_format(arena, "export %s as a constant, if it is one", name_of(operand));
    }
    defect->message =
        arena_format(arena, "%s %s %s; the rule needs a constant.", name_of(flaw->culprit),
                     verb_for_operand(flaw->culprit, flaw->tensor), defect->found);
}

static void explain_shared(Arena *arena, const Flaw *flaw, Defect *defect) {
    const char *inner = name_of(flaw->culprit), *reader = name_of(flaw->related);
    defect->expected = "no reader outside the pattern";
    if (node_is(flaw->related, "Result")) {
        bool is_models = !flaw->related->graph->owner;
        defect->found =
            arena_format(arena, "the %s output %s", is_models ? "model" : "body's", reader);
        defect->message =
            arena_format(arena, "%s is also %s, and fusing would remove it.", inner, defect->found);
        defect->remedy = arena_format(arena, "drop the output %s%s", reader,
                                      is_models ? ", by naming the others with --output" : "");
    } else {
        defect->found = arena_format(arena, "the reader %s", reader);
        defect->message =
            arena_format(arena, "%s is also read by %s (%s), and fusing would remove it.", inner,
                         reader, flaw->related->op->name);
        defect->remedy = arena_format(
            arena, "remove %s, or leave out the outputs that need it with --output", reader);
    }
}

static void explain_operand(Arena *arena, const Match *match, const Flaw *flaw, Defect *defect) {
    int variable = flaw->pattern->variable;
    Value other = match_value(match, variable);
    bool is_bound = other.kind == VALUE_TENSOR;
    defect->related = is_bound ? match->bindings[variable].reader : NULL;
    defect->found = name_of(flaw->tensor->producer);
    defect->expected = is_bound ? name_of(other.tensor->producer) : "another tensor";
    defect->message = arena_format(
        arena, "%s reads %s, and %s reads %s; the rule needs one tensor in both places.",
        name_of(flaw->culprit), defect->found,
        defect->related ? name_of(defect->related) : "the rest", defect->expected);
    defect->remedy = "feed both from the same tensor, if that is what the model means";
}

static void explain_op(Arena *arena, const Flaw *flaw, Defect *defect) {
    defect->found = flaw->culprit->op->name;
    defect->expected = flaw->expected_op;
    defect->message = arena_format(arena, "%s computes %s; the rule needs %s.",
                                   name_of(flaw->culprit), defect->found, defect->expected);
    defect->remedy =
        arena_format(arena, "use %s there, if that is what the model means", defect->expected);
}

static void explain_missing(Arena *arena, const Match *match, const Flaw *flaw, Defect *defect) {
    Text part = {0};
    text_append(&part, flaw->pattern->op ? "" : "the constant ");
    spelling_print(&part, match, flaw->pattern, 1, NULL);
    defect->expected = text_finish(&part, arena);
    defect->found = "nothing";
    defect->message =
        arena_format(arena, "The rule needs %s %s %s, and the model has none.", defect->expected,
                     flaw->related ? "before" : "at", name_of(flaw->culprit));
    defect->remedy = "add that step in the source model, or undo what merged it into another";
}

static void explain_interposed(Arena *arena, const Flaw *flaw, Defect *defect) {
    const char *extra = name_of(flaw->culprit);
    defect->found = flaw->culprit->op->name;
    defect->expected = "no node";
    defect->message =
        flaw->related
            ? arena_format(arena, "%s (%s) sits before %s; the rule has no node there.", extra,
                           defect->found, name_of(flaw->related))
            : arena_format(arena, "%s (%s) brings in an operand that the rule does not have.",
                           extra, defect->found);
    defect->remedy = arena_format(arena, "remove %s, or move it out of the pattern", extra);
}

static void explain_attribute(Arena *arena, const Flaw *flaw, Defect *defect) {
    const AttributePattern *wanted = flaw->attribute;
    Value found = *node_attribute(flaw->culprit, wanted->name);
    defect->found = arena_format(arena, "%s=%s", wanted->name, words_of_value(arena, found));
    defect->expected =
        wanted->variable != NO_VARIABLE
            ? "the value that it has in the other place"
            : arena_format(arena, "%s=%s", wanted->name, words_of_value(arena, wanted->value));
    defect->remedy =
        arena_format(arena, "use %s there, if that is what the model means", defect->expected);
}

static Defect explain_guard(Arena *arena, const Match *match, const Flaw *flaw) {
    Guard guard = {.arena = arena};
    match_ask_guard(match, flaw->guard, &guard);
    if (!guard.defect.expected) {
        guard.defect.found = "another form";
        guard.defect.expected = arena_format(arena, "%s to hold", flaw->guard->function->name);
    }
    return guard.defect;
}

static Defect explain_flaw(Arena *arena, const Match *match, const Flaw *flaw) {
    Defect defect = {kind_of(match, flaw), flaw->culprit, flaw->related};
    switch (flaw->kind) {
    case FLAW_VALUE:
    case FLAW_VARIES:
    case FLAW_ENLARGES:
        explain_constant(arena, flaw, &defect);
        break;
    case FLAW_NOT_CONSTANT:
        explain_not_constant(arena, flaw, &defect);
        break;
    case FLAW_SHARED:
        explain_shared(arena, flaw, &defect);
        break;
    case FLAW_OPERAND:
        explain_operand(arena, match, flaw, &defect);
        break;
    case FLAW_OP:
        explain_op(arena, flaw, &defect);
        break;
    case FLAW_MISSING:
        explain_missing(arena, match, flaw, &defect);
        break;
    case FLAW_INTERPOSED:
        explain_interposed(arena, flaw, &defect);
        break;
    case FLAW_ATTRIBUTE_VALUE:
        explain_attribute(arena, flaw, &defect);
        break;
    case FLAW_GUARD:
        defect = explain_guard(arena, match, flaw);
        break;
    }
    if (!defect.message)
        defect.message = arena_format(arena, "%s has %s; the rule needs %s.",
                                      name_of(defect.culprit), defect.found, defect.expected);
    return defect;
}

static const Pattern *pattern_at_fault(const Match *match, const Flaw *flaw) {
    for (int i = 0; i < match->node_count && !flaw->pattern; i++)
        if (match->nodes[i].node == flaw->culprit)
            return match->nodes[i].pattern;
    return flaw->pattern;
}

/* As much of the pattern as fits on a line, and always the way to the first flaw. */
static void spell_pattern(Arena *arena, const Match *match, Miss *miss) {
    const Pattern *marked = match->flaw_count ? pattern_at_fault(match, &match->flaws[0]) : NULL;
    Text text = {0};
    Span span = {0};
    for (int depth = 9; depth > 0 && (!text.length || text.length > PATTERN_WIDTH); depth--) {
        text_truncate(&text, 0);
        span = spelling_print(&text, match, match->rule->pattern, depth, marked);
    }
    miss->pattern = text_finish(&text, arena);
    if (span.end) {
        miss->defects[0].start = miss->pattern + span.start;
        miss->defects[0].end = miss->pattern + span.end;
    }
}

static bool is_culprit(const Miss *miss, const Node *node) {
    for (int i = 0; i < miss->defect_count; i++)
        if (miss->defects[i].culprit == node)
            return true;
    return false;
}

static int compare_rows(const void *a, const void *b) {
    return node_compare_order(&((const MissRow *)a)->node, &((const MissRow *)b)->node);
}

/* Several nodes may make up one sum or product. The last of them carries its pattern. */
static const char *spell_row(Arena *arena, const Match *match, int index) {
    const Pattern *pattern = match->nodes[index].pattern;
    for (int i = 0; i < index && pattern; i++)
        if (match->nodes[i].pattern == pattern)
            return pattern->kind == PATTERN_SUM ? "(part of a sum)" : "(part of a product)";
    Text text = {0};
    if (pattern)
        spelling_print(&text, match, pattern, 1, NULL);
    return pattern ? text_finish(&text, arena) : NULL;
}

static void list_rows(Arena *arena, const Match *match, Miss *miss) {
    MissRow *rows = ARENA_NEW(arena, MissRow, match->node_count + match->flaw_count);
    int count = 0;
    for (; count < match->node_count; count++) {
        Node *node = match->nodes[count].node;
        rows[count] = (MissRow){spell_row(arena, match, count), node, is_culprit(miss, node)};
    }
    qsort(rows, (size_t)count, sizeof *rows, compare_rows);
    for (int i = 0; i < match->flaw_count; i++) {
        if (match->flaws[i].kind != FLAW_MISSING)
            continue;
        int at = 0;
        while (at < count - 1 && rows[at].node != match->flaws[i].culprit)
            at++;
        memmove(&rows[at + 1], &rows[at], (size_t)(count++ - at) * sizeof *rows);
        rows[at] = (MissRow){miss->defects[i].expected, NULL, true};
        rows[at + 1].at_fault = false;
    }
    miss->rows = rows;
    miss->row_count = count;
}

Miss explain_match(Arena *arena, const Match *match, int pass) {
    Miss miss = {.pass = pass,
                 .rule = match->rule->name,
                 .step = match->root->graph->model->history.step,
                 .site = match->root,
                 .of = count_pattern_nodes(match),
                 .defect_count = match->flaw_count,
                 .is_faint = match_is_faint(match),
                 .match = match};
    miss.matched = miss.of;
    for (int i = 0; i < match->flaw_count; i++) {
        miss.defects[i] = explain_flaw(arena, match, &match->flaws[i]);
        MissKind kind = miss.defects[i].kind;
        miss.matched -= kind != MISS_INTERPOSED && kind != MISS_SHARED && miss.matched > 0;
    }
    spell_pattern(arena, match, &miss);
    list_rows(arena, match, &miss);
    return miss;
}
