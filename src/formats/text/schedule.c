#include "src/formats/text/schedule.h"

struct PendingLine {
    Definition definition;
    bool is_started;
};

/* A line to define, or first to look into. */
typedef struct Step {
    PendingLine *line;
    bool is_ready;
} Step;

typedef struct Scheduler {
    Map lines_by_name;
    LIST(Step) stack;
    PendingLine *unscanned; /* every Parameter before it is started or on the stack */
} Scheduler;

void schedule_add(Schedule *schedule, Definition definition) {
    LIST_PUSH(&schedule->lines, (PendingLine){definition});
}

static bool calls(const PendingLine *line, const char *op) {
    const Expression *expression = line->definition.expression;
    return expression->kind == EXPRESSION_CALL && string_equal(expression->name, op);
}

/* A back edge is read before its line by design. */
static bool is_awaited(Model *model, const PendingLine *line) {
    const Expression *call = line->definition.expression;
    if (call->kind != EXPRESSION_CALL || !strchr(call->name, '.'))
        return !calls(line, "Result");
    return !(model_opaque_op(model, "", call->name)->traits & OP_BACK_EDGE);
}

static void push_sources(Scheduler *scheduler, const Expression *expression) {
    if (expression->keyword)
        return;
    PendingLine *line = expression->kind == EXPRESSION_NAME
                            ? map_get(&scheduler->lines_by_name, expression->name)
                            : NULL;
    if (line && !line->is_started)
        LIST_PUSH(&scheduler->stack, (Step){line});
    for (int i = expression->operand_count - 1; i >= 0; i--)
        push_sources(scheduler, expression->operands[i]);
}

/* The order of the Parameters' lines is that of the inputs, so none overtakes another. */
static void push_earlier_parameters(Scheduler *scheduler, PendingLine *parameter) {
    for (PendingLine *line = parameter; line > scheduler->unscanned; line--)
        if (calls(line - 1, "Parameter"))
            LIST_PUSH(&scheduler->stack, (Step){line - 1});
    scheduler->unscanned = MAX(scheduler->unscanned, parameter);
}

static bool define_after_sources(Scheduler *scheduler, PendingLine *first, TextScope *scope) {
    LIST_PUSH(&scheduler->stack, (Step){first});
    while (scheduler->stack.count > 0) {
        Step step = LIST_POP(&scheduler->stack);
        if (step.is_ready && !text_scope_define(scope, &step.line->definition))
            return false;
        if (step.line->is_started)
            continue;
        step.line->is_started = true;
        LIST_PUSH(&scheduler->stack, (Step){step.line, true});
        push_sources(scheduler, step.line->definition.expression);
        if (calls(step.line, "Parameter"))
            push_earlier_parameters(scheduler, step.line);
    }
    return true;
}

bool schedule_run(Schedule *schedule, TextScope *scope) {
    PendingLine *lines = schedule->lines.items;
    Scheduler scheduler = {.unscanned = lines};
    for (size_t i = schedule->lines.count; i-- > 0;)
        if (is_awaited(scope->graph->model, &lines[i]))
            map_put(&scheduler.lines_by_name, lines[i].definition.name, &lines[i]);
    bool succeeded = true;
    for (size_t i = 0; succeeded && i < schedule->lines.count; i++)
        succeeded = define_after_sources(&scheduler, &lines[i], scope);
    map_free(&scheduler.lines_by_name);
    LIST_FREE(&scheduler.stack);
    schedule_free(schedule);
    return succeeded;
}

void schedule_free(Schedule *schedule) {
    for (size_t i = 0; i < schedule->lines.count; i++) {
        Definition *definition = &schedule->lines.items[i].definition;
        LIST_FREE(&definition->outputs);
        LIST_FREE(&definition->controls);
        LIST_FREE(&definition->bodies);
    }
    LIST_FREE(&schedule->lines);
}
