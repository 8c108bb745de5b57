/* Prints docs/ops.md from the op table and the frontends' tables of lowerings. */
#include <stdio.h>

#include "passes/front/onnx/frontend.h"
#include "passes/front/tf/tf.h"
#include "src/ops/ops.h"

typedef LIST(const Op *) OpList;
typedef LIST(const Lowering *) LoweringList;

/* As code in a table's cell, where a bar would end the cell and a backquote the code. */
static void print_code(const char *code) {
    if (!code || !*code)
        return;
    putchar('`');
    for (; *code; code++)
        if (*code == '|')
            fputs("\\|", stdout);
        else if (*code != '`')
            putchar(*code == '\n' ? ' ' : *code);
    putchar('`');
}

static void print_attribute(const AttributeSpec *spec) {
    Text text = {0};
    text_append(&text, spec->name);
    if (spec->fallback)
        text_format(&text, "=%s", *spec->fallback ? spec->fallback : "[]");
    print_code(text_string(&text));
    text_free(&text);
    if (!spec->choices)
        return;
    fputs(" (", stdout);
    for (const char *at = spec->choices; *at; at++)
        *at == '|' ? fputs(", ", stdout) : putchar(*at);
    putchar(')');
}

static void print_op(const Op *op) {
    printf("| %s | %s | ", op->name, op->version);
    for (const char *at = op->summary; *at; at++)
        printf(strchr("|*<_", *at) ? "\\%c" : "%c", *at);
    fputs(" | ", stdout);
    print_code(op->inputs);
    if (op->outputs && *op->outputs) {
        fputs(" → ", stdout);
        print_code(op->outputs);
    }
    fputs(" | ", stdout);
    for (const AttributeSpec *spec = op->attributes; spec && spec->name; spec++) {
        fputs(spec == op->attributes ? "" : ", ", stdout);
        print_attribute(spec);
    }
    puts(" |");
}

static int compare_ops(const void *a, const void *b) {
    return strcmp((*(const Op *const *)a)->name, (*(const Op *const *)b)->name);
}

static void print_ops(void) {
    OpList ops = {0};
    for (const Op *const *family = op_families; *family; family++)
        for (const Op *op = *family; op->name; op++)
            LIST_PUSH(&ops, op);
    LIST_SORT(&ops, compare_ops);
    printf(
        "\n## OpenVINO's ops\n\n"
        "graphstep infers, evaluates and exports these %zu ops. Rules and text graphs use the same\n"
        "names. A port marked `?` is optional, one marked `*` repeats, and `axes:i64` gives the type\n"
        "that a literal gets there. Outputs are shown where there are several. An attribute without\n"
        "a default is required.\n\n"
        "Matrix products, convolutions and the other neural-network layers are evaluated in f32,\n"
        "whatever their type. An integer MatMul is exact.\n\n"
        "| op | exported as | meaning | ports | attributes |\n|---|---|---|---|---|\n",
        ops.count);
    for (size_t i = 0; i < ops.count; i++)
        print_op(ops.items[i]);
    LIST_FREE(&ops);
}

static int compare_lowerings(const void *first, const void *second) {
    const Lowering *a = *(const Lowering *const *)first, *b = *(const Lowering *const *)second;
    int by_name = strcmp(a->op, b->op);
    return by_name ? by_name : a->since - b->since;
}

static void print_lowering(const Lowering *row) {
    printf("| %s", row->op);
    if (row->since > 1)
        printf(", from opset %d", row->since);
    fputs(" | ", stdout);
    print_code(row->attributes);
    fputs(" | ", stdout);
    print_code(row->lower ? NULL : row->expression);
    puts(" |");
}

static void print_frontend(const char *title, const Frontend *frontend) {
    LoweringList rows = {0};
    for (const Lowering *const *family = frontend->families; *family; family++)
        for (const Lowering *row = *family; row->op; row++)
            LIST_PUSH(&rows, row);
    LIST_SORT(&rows, compare_lowerings);
    size_t distinct = 0;
    for (size_t i = 0; i < rows.count; i++)
        distinct += i == 0 || !string_equal(rows.items[i]->op, rows.items[i - 1]->op);
    printf("\n## %s\n\n%zu ops are lowered.\n\n| op | attributes | becomes |\n|---|---|---|\n",
           title, distinct);
    for (size_t i = 0; i < rows.count; i++)
        print_lowering(rows.items[i]);
    LIST_FREE(&rows);
}

int main(void) {
    puts(
        "# Supported ops\n\n"
        "`make docs` writes this page from the tables in the code.\n\n"
        "A model with an op that is not listed still opens; export and evaluation refuse it by name.\n"
        "So it is with an attribute that an ONNX or TensorFlow row does not list. \"Becomes\" is filled\n"
        "in where one expression, with `$n` for input n, is the whole lowering. For the others, step\n"
        "through the lowering pass. Constants, inputs, and TensorFlow's variables, loops and branches\n"
        "are dealt with by the readers and by passes of their own.");
    print_ops();
    print_frontend("ONNX", &onnx_frontend);
    print_frontend("TensorFlow", &tf_frontend);
    return fflush(stdout) != 0;
}
