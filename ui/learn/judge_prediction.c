/* The student predicts the shape or the value of a node that is not in the graph yet, so that the
 * screen cannot give it away. The engine adds the node, and infers it. */
#include <math.h>

#include "ui/learn/exercise.h"

/* An answer with three significant digits is near enough. */
static const double value_tolerance = 5e-3;

typedef struct Prediction {
    Session *session;
    const Node *node; /* as the lesson wrote it */
    const Tensor *tensor;
} Prediction;

static const char *parse_node_name(Arena *arena, const char *line, Error *error) {
    Parser parser = parser_start(arena, "", line, error);
    const char *name = parser_name(&parser);
    if (name && parser_expect(&parser, "="))
        return name;
    error_write(error, "expected a node's line, such as 'sum = ReduceSum(x, [1])'");
    return NULL;
}

/* The caller frees the session either way. */
static bool infer(const Exercise *exercise, const Scene *scene, Prediction *prediction,
                  Error *error) {
    Arena arena = {0};
    *prediction = (Prediction){0};
    const char *name = parse_node_name(&arena, exercise->subject, error);
    if (name) {
        Scene extended = *scene;
        extended.model = arena_format(&arena, "%s\n%s\nanswer = Result(`%s`)\n", scene->model,
                                      exercise->subject, name);
        prediction->session = scene_open(&extended, NULL, error);
    }
    if (prediction->session) {
        history_seek(prediction->session->model, 0);
        prediction->node = model_find_node(prediction->session->model, name, error);
        if (prediction->node && prediction->node->output_count > 0)
            prediction->tensor = prediction->node->outputs[0];
        else
            error_write(error, "%s is not a node that has an output", name);
    } else {
        scene_strip_error(scene, error);
    }
    arena_free(&arena);
    return prediction->tensor;
}

static bool has_known_shape(const Prediction *prediction, Error *error) {
    Label shape = shape_label(prediction->session->model->symbols, &prediction->tensor->shape);
    return (prediction->tensor->shape.rank != RANK_UNKNOWN && !strchr(shape.text, '?')) ||
           error_set(error, "the shape of %s is not known: it is %s", prediction->node->name,
                     shape.text);
}

static bool has_known_value(const Prediction *prediction, Error *error) {
    return constant_is_small(prediction->tensor->constant) ||
           error_set(error, "the value of %s is large, or not known before the model runs",
                     prediction->node->name);
}

/* The items of "[2, 3]", "(2, 3)", "2 3" or "f32[2,3]". */
static StringList split_items(Arena *arena, const char *words) {
    StringList items = {0};
    const char *bracket = strchr(words, '[');
    char *rest = arena_string(arena, bracket ? bracket : words);
    for (const char *item; (item = strtok_r(rest, "[](), \t", &rest));)
        LIST_PUSH(&items, item);
    return items;
}

static bool refuse_with_inputs(Attempt *attempt, const Prediction *prediction) {
    const Node *node = prediction->node;
    const Tensor *input = node_input(node, 0);
    if (input)
        attempt_refuse(attempt, " %s reads %s, which is %s.", node->op->name, input->producer->name,
                       tensor_label(prediction->session->model->symbols, input).text);
    return false;
}

static bool compare_shape(Attempt *attempt, const Prediction *prediction, const StringList *items) {
    Symbols *symbols = prediction->session->model->symbols;
    const Shape *shape = &prediction->tensor->shape;
    if (items->count != (size_t)shape->rank)
        return attempt_refuse(attempt, "The shape has %d %s; you gave %zu.", shape->rank,
                              shape->rank == 1 ? "axis" : "axes", items->count) ||
               refuse_with_inputs(attempt, prediction);
    for (int axis = 0; axis < shape->rank; axis++)
        if (!dim_same(dim_parse(symbols, items->items[axis]), shape->dims[axis]))
            return attempt_refuse(attempt, "The number of axes is right, but axis %d is not %s.",
                                  axis, items->items[axis]) ||
                   refuse_with_inputs(attempt, prediction);
    return attempt_accept(attempt, "Inference finds the same: %s is %s.", prediction->node->name,
                          tensor_label(symbols, prediction->tensor).text);
}

static bool compare_value(Attempt *attempt, const Prediction *prediction, const StringList *items) {
    const Constant *constant = prediction->tensor->constant;
    if (items->count != constant->count)
        return attempt_refuse(attempt, "It holds %zu %s; you gave %zu.", constant->count,
                              constant->count == 1 ? "number" : "numbers", items->count);
    double tolerance = element_is_real(constant->type) ? value_tolerance : 0;
    for (size_t i = 0; i < items->count; i++) {
        char *end;
        double given = strtod(items->items[i], &end), wanted = constant_real(constant, i);
        if (*end || isnan(given))
            return attempt_refuse(attempt, "%s is not a number like 3 or -0.25.", items->items[i]);
        if (given != wanted &&
            !(isfinite(wanted) && fabs(given - wanted) <= tolerance * fabs(wanted)))
            return attempt_refuse(attempt, "Number %zu of %zu is not %s: it is %s.", i + 1,
                                  items->count, items->items[i],
                                  wanted > given ? "larger" : "smaller");
    }
    attempt_accept(attempt, "The engine computes the same: %s is ", prediction->node->name);
    constant_print(&attempt->feedback, constant, SMALL_ELEMENTS);
    return attempt_accept(attempt, ".");
}

static bool is_about_shape(const Exercise *exercise) {
    return exercise->kind == &shape_exercise;
}

static bool infer_answer(const Exercise *exercise, const Scene *scene, Prediction *prediction,
                         Error *error) {
    return infer(exercise, scene, prediction, error) &&
           (is_about_shape(exercise) ? has_known_shape : has_known_value)(prediction, error);
}

static bool check(const Exercise *exercise, const Scene *scene, Session *session, Error *error) {
    (void)session;
    Prediction prediction;
    bool is_known = infer_answer(exercise, scene, &prediction, error);
    session_free(prediction.session);
    return is_known;
}

static bool judge(Attempt *attempt) {
    Arena arena = {0};
    Error error;
    Prediction prediction;
    StringList items = split_items(&arena, attempt->words);
    bool is_right = false;
    if (!infer_answer(attempt->exercise, attempt->scene, &prediction, &error))
        attempt_refuse(attempt, "%s", error.message);
    else if (is_about_shape(attempt->exercise))
        is_right = compare_shape(attempt, &prediction, &items);
    else
        is_right = compare_value(attempt, &prediction, &items);
    if (is_right) {
        attempt->reveal = prediction.session;
        attempt->node = prediction.node->name;
    } else {
        session_free(prediction.session);
    }
    LIST_FREE(&items);
    arena_free(&arena);
    return is_right;
}

const ExerciseKind shape_exercise = {"shape", "a node's line", RESPONSE_WORDS, check, judge};
const ExerciseKind value_exercise = {"value", "a node's line", RESPONSE_WORDS, check, judge};
