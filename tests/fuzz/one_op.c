#include "tests/fuzz/one_op.h"

#include "src/ops/ops.h"

enum {
    MOST_INPUTS = 8,
    LISTED_ELEMENTS = 8
};

/* Past their end, the bytes are zeros. */
typedef struct Dice {
    const uint8_t *bytes;
    size_t left;
} Dice;

static size_t roll(Dice *dice, size_t sides) {
    if (dice->left == 0)
        return 0;
    dice->left--;
    return *dice->bytes++ % sides;
}

#define PICK(dice, table) ((table)[roll(dice, COUNT_OF(table))])

static const char *const integers[] = {"1",
                                       "0",
                                       "2",
                                       "3",
                                       "-1",
                                       "4",
                                       "-2",
                                       "5",
                                       "-3",
                                       "127",
                                       "16777216",
                                       "2147483647",
                                       "-2147483648",
                                       "1099511627776",
                                       "9223372036854775807",
                                       "-9223372036854775808"};
static const char *const reals[] = {"1",     "0",    "0.5",   "-1",  "2",
                                    "1e-30", "1e30", "-1e30", "inf", "nan"};
static const char *const words[] = {"ij,jk",    "ii->i", "...i,...i->...",
                                    "ab,bc,ca", "i->ii", "tanh"};
static const int sizes[] = {1, 2, 3, 4, 0, 6};

static void write_number(Text *graph, Dice *dice, bool is_real) {
    text_append(graph, is_real ? PICK(dice, reals) : PICK(dice, integers));
}

static void write_list(Text *graph, Dice *dice, size_t count, bool is_real) {
    text_append(graph, "[");
    for (size_t i = 0; i < count; i++) {
        text_append(graph, i ? "," : "");
        write_number(graph, dice, is_real);
    }
    text_append(graph, "]");
}

static ElementType roll_type(Dice *dice, ElementType usual) {
    size_t type = roll(dice, 4 * TYPE_COUNT);
    return type > TYPE_UNKNOWN && type < TYPE_COUNT ? (ElementType)type : usual;
}

static void write_constant(Text *graph, Dice *dice, int port, ElementType type) {
    Shape shape = {(int)roll(dice, 7)};
    for (int axis = 0; axis < shape.rank; axis++)
        shape.dims[axis] = PICK(dice, sizes);
    text_format(graph, "c%d = Const(", port);
    if (shape_count(&shape) > LISTED_ELEMENTS)
        text_format(graph, "random=%zu", roll(dice, 4));
    else
        write_list(graph, dice, shape_count(&shape), element_is_real(type));
    text_format(graph, ") : %s%s\n", element_name(type), shape_label(NULL, &shape).text);
}

static void write_choice(Text *graph, Dice *dice, const char *choices) {
    for (size_t skipped = roll(dice, 8); skipped > 0 && strchr(choices, '|'); skipped--)
        choices = strchr(choices, '|') + 1;
    text_format(graph, "\"%.*s\"", (int)strcspn(choices, "|"), choices);
}

static void write_attribute(Text *graph, Dice *dice, const AttributeSpec *spec) {
    if (spec->fallback && !roll(dice, 2))
        return;
    text_format(graph, ", `%s`=", spec->name);
    if (spec->kind == VALUE_STRING)
        write_choice(graph, dice, spec->choices ? spec->choices : PICK(dice, words));
    else if (spec->kind == VALUE_BOOLEAN)
        text_append(graph, roll(dice, 2) ? "true" : "false");
    else if (spec->kind == VALUE_TYPE)
        text_append(graph, element_name(roll_type(dice, TYPE_I32)));
    else if (spec->kind == VALUE_INTEGER || spec->kind == VALUE_REAL)
        write_number(graph, dice, spec->kind == VALUE_REAL);
    else
        write_list(graph, dice, roll(dice, 5), spec->kind == VALUE_REALS);
}

static const Op *roll_op(Dice *dice) {
    size_t families = 0, rows = 0;
    while (op_families[families])
        families++;
    const Op *family = op_families[roll(dice, MAX(families, 1))];
    while (family && family[rows].name)
        rows++;
    return rows ? &family[roll(dice, rows)] : NULL;
}

void one_op_write_graph(Text *graph, const uint8_t *bytes, size_t size) {
    Dice dice = {bytes, size};
    const Op *op = roll_op(&dice);
    if (!op || !op_can_evaluate(op))
        return;
    int least, most;
    op_count_ports(op->inputs, &least, &most);
    int count = least + (int)roll(&dice, MIN(most, MOST_INPUTS) - least + 1);
    ElementType data_type = roll_type(&dice, TYPE_F32);
    for (int port = 0; port < count; port++) {
        ElementType own = op_input_spec(op, port).literal_type;
        write_constant(graph, &dice, port, roll_type(&dice, own ? own : data_type));
    }
    text_format(graph, "node = %s(", op->name);
    for (int port = 0; port < count; port++)
        text_format(graph, "%sc%d", port ? ", " : "", port);
    for (const AttributeSpec *spec = op->attributes; spec && spec->name; spec++)
        write_attribute(graph, &dice, spec);
    text_append(graph, ")\ny = Result(node:0)\n");
}
