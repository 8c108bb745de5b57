/* Breaks each rule's site in one random way, inside a larger graph, and asks `why` about the pass.
 */

#include "passes/pipeline.h"
#include "src/base/random.h"
#include "src/inspect/why.h"
#include "tests/support/misses.h"
#include "tests/support/sites.h"

enum {
    TRIALS_FOR_EACH_RULE = 40,
    MAX_LINES = 16
};

/* name = op(operands) rest. A Const's line is kept whole, in `rest`. */
typedef struct Line {
    const char *name, *op, *rest;
    const char *operands[8];
    int operand_count;
} Line;

typedef struct Mutant {
    Arena arena;
    Random *random;
    Line lines[MAX_LINES];
    int line_count;
    const Line *mutated;
    Text before, after;  /* lines that the mutation adds */
    const char *culprit; /* the mutated node */
} Mutant;

static Line parse_line(Arena *arena, Parser *parser) {
    Line line = {parser_name(parser)};
    assert_true(parser_expect(parser, "="));
    const Expression *call = parser_expression(parser);
    assert_non_null(call);
    line.op = call->name;
    for (const char *start = strchr(call->start, '(') + 1;
         line.operand_count < call->operand_count;) {
        const char *end = call->operands[line.operand_count]->end;
        line.operands[line.operand_count++] = arena_substring(arena, start, (size_t)(end - start));
        start = end + strspn(end, ", ");
    }
    size_t length = strcspn(parser->at, "\n");
    line.rest = arena_substring(arena, parser->at, length);
    parser->at += length;
    return line;
}

static void print_line(Text *text, const Line *line) {
    text_format(text, "%s = %s(", line->name, line->op);
    for (int i = 0; i < line->operand_count; i++)
        text_format(text, "%s%s", i ? ", " : "", line->operands[i]);
    text_format(text, ")%s\n", line->rest);
}

static bool is_inner_node(const Mutant *mutant, const char *name) {
    for (int i = 0; i < mutant->line_count; i++)
        if (string_equal(mutant->lines[i].name, name))
            return !string_equal(mutant->lines[i].op, "Const");
    return false;
}

static bool is_number(const char *operand) {
    return strchr("-0123456789", *operand) != NULL;
}

/* Each is false if it does not apply to that line and operand. */
typedef bool (*Mutation)(Mutant *mutant, Line *line, const char **operand);

static bool change_op(Mutant *mutant, Line *line, const char **operand) {
    static const char *const swaps[][2] = {
        {"Erf Tanh Sigmoid Exp SoftPlus ReLU Sqrt Negative", "Atan"},
        {"ReduceSum ReduceMean ReduceMax ReduceL2", "ReduceMin"},
        {"Add Subtract Maximum Minimum", "Multiply"},
        {"Multiply Divide SquaredDifference", "Add"},
        {"SoftMax", "LogSoftmax"},
        {"Greater", "NotEqual"}};
    (void)mutant, (void)operand;
    for (size_t i = 0; i < COUNT_OF(swaps); i++)
        if (string_in_words(line->op, swaps[i][0]))
            return (line->op = swaps[i][1]);
    return false;
}

static bool interpose(Mutant *mutant, Line *line, const char **operand) {
    (void)line;
    if (!is_inner_node(mutant, *operand) || string_equal(*operand, "test"))
        return false;
    text_format(&mutant->before, "extra = Sin(%s)\n", *operand);
    *operand = mutant->culprit = "extra";
    return true;
}

static bool change_constant(Mutant *mutant, Line *line, const char **operand) {
    (void)line;
    if (!is_number(*operand))
        return false;
    double value = strtod(*operand, NULL);
    *operand = arena_format(&mutant->arena, "%g", value < -1e30 ? -10 : value * 1.5 + 1.25);
    return true;
}

static bool feed_at_run_time(Mutant *mutant, Line *line, const char **operand) {
    (void)line;
    const char *type = is_number(*operand) ? " : f32[]" : NULL;
    for (int i = 0; i < mutant->line_count; i++)
        if (string_equal(mutant->lines[i].name, *operand) &&
            string_equal(mutant->lines[i].op, "Const"))
            type = mutant->lines[i].rest;
    if (!type)
        return false;
    text_format(&mutant->before, "fed = Parameter()%s\n", type);
    return (*operand = "fed");
}

static bool read_other_tensor(Mutant *mutant, Line *line, const char **operand) {
    (void)mutant, (void)line;
    return string_equal(*operand, "x") && (*operand = "other");
}

static bool share(Mutant *mutant, Line *line, const char **operand) {
    (void)operand;
    text_format(&mutant->after, "probe = Result(%s)\n", line->name);
    return !string_equal(line->name, "out");
}

static bool drop_axes(Mutant *mutant, Line *line, const char **operand) {
    (void)mutant, (void)line;
    return string_equal(*operand, "keep_dims=true") && (*operand = "keep_dims=false");
}

static const Mutation mutations[] = {
    change_op, interpose, change_constant, feed_at_run_time, read_other_tensor, share, drop_axes};

static size_t draw(Mutant *mutant, size_t count) {
    return (size_t)(random_bits(mutant->random) % count);
}

static void mutate(Mutant *mutant, const Site *site) {
    Error error;
    Parser parser = parser_start(&mutant->arena, site->rule, site->lines, &error);
    while (parser_next_line(&parser))
        mutant->lines[mutant->line_count++] = parse_line(&mutant->arena, &parser);
    for (bool is_done = false; !is_done;) {
        Line *line = &mutant->lines[draw(mutant, (size_t)mutant->line_count)];
        const char **operand = &line->operands[draw(mutant, (size_t)line->operand_count)];
        text_truncate(&mutant->after, 0);
        mutant->mutated = line;
        mutant->culprit = line->name;
        is_done = !string_equal(line->op, "Const") &&
                  mutations[draw(mutant, COUNT_OF(mutations))](mutant, line, operand);
    }
}

/* Other layers come before and after the site, and run beside it. */
static const char *print_graph(Mutant *mutant) {
    Text text = {0};
    text_append(&text, "in = Parameter() : f32[2,4,6,6]\nk = Parameter() : f32[2,4,6,6]\n"
                       "v = Parameter() : f32[2,4,6,6]\nmix = Const(random=9) : f32[6,6]\n"
                       "x = Add(MatMul(Cos(in), mix), in)\nother = Subtract(Cos(k), in)\n");
    for (int i = 0; i < mutant->line_count; i++) {
        text_append(&text,
                    &mutant->lines[i] == mutant->mutated ? text_string(&mutant->before) : "");
        print_line(&text, &mutant->lines[i]);
    }
    text_format(&text, "%sy = Result(Floor(Cos(out)))\nside = Result(Multiply(other, Cos(x)))\n",
                text_string(&mutant->after));
    text_free(&mutant->before);
    text_free(&mutant->after);
    return text_finish(&text, &mutant->arena);
}

typedef struct Tally {
    size_t stopped, named;
} Tally;

static bool fired_at(const Session *session, const Miss *miss) {
    const Stage *stage = &session->pipeline->stages.items[miss->pass];
    for (size_t step = stage->first_step + 1; step <= stage->last_step; step++)
        if (history_rewrite(session->model, step)->root == miss->site)
            return true;
    return false;
}

/* Where a name stands twice, nothing tells which of the two places is the odd one. */
static bool blames(const Miss *miss, const char *name) {
    const Defect *defect = &miss->defects[0];
    return string_equal(node_source_name(defect->culprit), name) ||
           (defect->kind == MISS_OPERAND && defect->related &&
            string_equal(node_source_name(defect->related), name));
}

static void judge(Session *session, const Site *site, const char *culprit, Tally *tally) {
    Error error;
    WhyReport report;
    assert_ok(why_explain(session, (WhyQuery){site->pass}, NULL, &report, &error), &error);
    for (size_t i = 0; i < report.entries.count; i++)
        assert_false(fired_at(session, &report.entries.items[i].miss));
    if (!support_count_rewrites(session, site->pass)) {
        tally->named += report.entries.count && blames(&report.entries.items[0].miss, culprit);
        tally->stopped++;
    }
    why_free(&report);
}

static void the_first_miss_names_the_mutated_node_and_no_fused_site(void **state) {
    (void)state;
    Random random = {2027};
    Tally tally = {0};
    for (const Site *site = fusion_sites; site->pass; site++) {
        for (int trial = 0; trial < TRIALS_FOR_EACH_RULE; trial++) {
            Error error;
            Mutant mutant = {.random = &random};
            mutate(&mutant, site);
            Setup setup = {.source = print_graph(&mutant), .passes = builtin_passes, .check = true};
            /* Dropped axes may leave shapes that do not fit, and that is no model. */
            Session *session = session_open(&setup, NULL, &error);
            if (session)
                judge(session, site, mutant.culprit, &tally);
            else
                assert_contains(error.message, "broadcast");
            session_free(session);
            arena_free(&mutant.arena);
        }
    }
    print_message("named in %zu of %zu trials that stopped the fusion\n", tally.named,
                  tally.stopped);
    assert_true(tally.stopped > 500);
    assert_true(100 * tally.named >= 95 * tally.stopped);
}

static bool has_site(const char *pass, const char *rule) {
    for (const Site *site = fusion_sites; site->pass; site++)
        if (string_equal(site->pass, pass) && string_equal(site->rule, rule))
            return true;
    return false;
}

static void every_rule_has_a_site(void **state) {
    (void)state;
    Error error;
    Pipeline *pipeline = setup_create_pipeline(&(Setup){.passes = builtin_passes}, &error);
    assert_ok(pipeline, &error);
    for (size_t i = 0; i < pipeline->stages.count; i++) {
        const Stage *stage = &pipeline->stages.items[i];
        const Rule *rule = stage->rules ? stage->rules->rules : NULL;
        for (; rule; rule = rule->next)
            if (rule->rewrite && !has_site(stage->pass->name, rule->name))
                fail_msg("tests/support/sites.c lacks rule %s of %s", rule->name,
                         stage->pass->name);
    }
    pipeline_free(pipeline);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_miss_names_the_mutated_node_and_no_fused_site),
        cmocka_unit_test(every_rule_has_a_site),
    };
    return cmocka_run_group_tests_name("mutations", tests, NULL, NULL);
}
