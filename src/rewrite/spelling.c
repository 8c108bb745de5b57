#include "src/rewrite/spelling.h"

typedef struct Speller {
    Text *text;
    const Match *match;
    const Pattern *marked;
    VariableSet mentioned; /* names that stand alone somewhere, and so need their labels shown */
    Span span;
} Speller;

static VariableSet find_mentioned(const Match *match, const Pattern *pattern) {
    if (pattern->kind == PATTERN_CHOICE)
        return find_mentioned(match, match_chosen(match, pattern));
    bool is_name = pattern->kind == PATTERN_ANY && pattern->variable != NO_VARIABLE;
    VariableSet mentioned = is_name ? 1U << pattern->variable : 0;
    for (int i = 0; i < pattern->operand_count; i++)
        mentioned |= find_mentioned(match, pattern->operands[i]);
    return mentioned;
}

/* A power's repeated base, and the root in Power(x, -0.5), are terms that are not written. */
static bool stands_for(const Pattern *pattern, const Pattern *marked) {
    bool is_power = pattern->op && string_equal(pattern->op, "Power");
    return pattern == marked || (is_power && pattern->term_count &&
                                 pattern->terms[pattern->term_count - 1].pattern == marked &&
                                 pattern->operands[0] != marked);
}

static bool leads_to_mark(const Speller *speller, const Pattern *pattern) {
    if (stands_for(pattern, speller->marked))
        return true;
    if (pattern->kind == PATTERN_CHOICE)
        return leads_to_mark(speller, match_chosen(speller->match, pattern));
    for (int i = 0; i < pattern->operand_count; i++)
        if (leads_to_mark(speller, pattern->operands[i]))
            return true;
    return false;
}

static void print_literal(Text *text, Value value) {
    if (value.kind == VALUE_REAL)
        text_format(text, "%g", value.real);
    else
        value_print(text, NULL, value);
}

static void print(Speller *speller, const Pattern *pattern, int depth);

static void print_call(Speller *speller, const Pattern *pattern, int depth) {
    Text *text = speller->text;
    text_format(text, "%s(", pattern->op);
    for (int i = 0; i < pattern->operand_count; i++) {
        text_append(text, i ? ", " : "");
        print(speller, pattern->operands[i], depth - 1);
    }
    for (int i = 0; i < pattern->attribute_count; i++) {
        if (pattern->attributes[i].variable == NO_VARIABLE) {
            text_format(text, ", %s=", pattern->attributes[i].name);
            print_literal(text, pattern->attributes[i].value);
        }
    }
    text_append(text, ")");
}

static void print_body(Speller *speller, const Pattern *pattern, int depth) {
    static const char *const unnamed[] = {
        [PATTERN_ANY] = "_", [PATTERN_CONST] = "Const", [PATTERN_SCALAR] = "Scalar"};
    int variable = pattern->variable;
    const char *name =
        variable == NO_VARIABLE ? "" : speller->match->rule->variables.names[variable];
    if (pattern->kind == PATTERN_LITERAL) {
        print_literal(speller->text, pattern->value);
    } else if (!pattern->op && pattern->kind != PATTERN_CHOICE) {
        text_append(speller->text, *name ? name : unnamed[pattern->kind]);
    } else if (depth <= 0 && pattern->op && !leads_to_mark(speller, pattern)) {
        text_append(speller->text, *name ? name : "...");
    } else {
        if (*name && speller->mentioned >> variable & 1)
            text_format(speller->text, "%s:", name);
        if (pattern->op)
            print_call(speller, pattern, depth);
        else
            print(speller, match_chosen(speller->match, pattern), depth);
    }
}

static void print(Speller *speller, const Pattern *pattern, int depth) {
    size_t start = speller->text->length;
    print_body(speller, pattern, depth);
    if (speller->marked && stands_for(pattern, speller->marked))
        speller->span = (Span){start, speller->text->length};
}

Span spelling_print(Text *text, const Match *match, const Pattern *pattern, int depth,
                    const Pattern *marked) {
    Speller speller = {text, match, marked, find_mentioned(match, match->rule->pattern)};
    print(&speller, pattern, depth);
    return speller.span;
}
