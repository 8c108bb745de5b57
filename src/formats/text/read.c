/* Reads the lines of a text graph. docs/formats.md describes them. */
#include "src/formats/bodies.h"
#include "src/formats/formats.h"
#include "src/formats/text/schedule.h"
#include "src/graph/assemble.h"

enum {
    TEXT_GRAPH_VERSION = 1
};

static bool read_lines(TextScope *scope, BodyDraft *draft, int depth);

static bool integer_of(const Parser *parser, const Expression *expression, int64_t *integer) {
    if (!expression)
        return false;
    if (expression->kind != EXPRESSION_LITERAL || expression->value.kind != VALUE_INTEGER)
        return parser_fail(parser, expression->start, "expected an integer");
    *integer = expression->value.integer;
    return true;
}

static bool index_of(const Parser *parser, const Expression *expression, int *index) {
    int64_t integer = 0;
    if (!integer_of(parser, expression, &integer))
        return false;
    if (integer < 0 || integer >= MAX_PORTS)
        return parser_fail(parser, expression->start, "this is out of range");
    *index = (int)integer;
    return true;
}

static const char *read_string(Parser *parser, Arena *arena) {
    const Expression *string = parser_expression(parser);
    if (string && string->kind == EXPRESSION_LITERAL && string->value.kind == VALUE_STRING)
        return arena_string(arena, string->value.string);
    if (string)
        parser_fail(parser, string->start, "expected a string in double quotes");
    return NULL;
}

static bool read_slicing(const Parser *parser, const Expression *operand, PortLink *link) {
    int64_t *field = operand->keyword ? body_slicing_field(link, operand->keyword) : NULL;
    if (field)
        return integer_of(parser, operand, field);
    return parser_fail(parser, operand->start,
                       "expected axis=, start=, end=, stride= or part_size=");
}

static bool read_port_link(const TextScope *scope, const Expression *call, bool is_output,
                           PortLink *link) {
    const Parser *parser = scope->literals->parser;
    *link = call->operand_count > 2 ? body_sliced_link(0, NULL, 0) : (PortLink){0};
    for (int i = 2; i < call->operand_count; i++)
        if (!read_slicing(parser, call->operands[i], link))
            return false;
    return index_of(parser, call->operands[0], &link->port) &&
           (link->inner = text_scope_find(scope, call->operands[1], is_output)) != NULL;
}

static bool read_link(const TextScope *scope, const Expression *call, BodyDraft *draft) {
    const char *name = call->kind == EXPRESSION_CALL ? call->name : "";
    bool is_output = string_equal(name, "output");
    int count = call->operand_count;
    if ((is_output || string_equal(name, "input")) && count >= 2) {
        PortLink link;
        if (!read_port_link(scope, call, is_output, &link))
            return false;
        if (is_output)
            LIST_PUSH(&draft->outputs, link);
        else
            LIST_PUSH(&draft->inputs, link);
        return true;
    }
    if (string_equal(name, "back_edge") && count == 2) {
        BackEdge edge = {text_scope_find(scope, call->operands[0], true)};
        edge.parameter = edge.result ? text_scope_find(scope, call->operands[1], false) : NULL;
        LIST_PUSH(&draft->back_edges, edge);
        return edge.parameter != NULL;
    }
    if (string_equal(name, "iteration") && count == 1)
        return (draft->body.iteration = text_scope_find(scope, call->operands[0], false)) != NULL;
    if (string_equal(name, "condition") && count == 1)
        return (draft->body.condition = text_scope_find(scope, call->operands[0], true)) != NULL;
    return parser_fail(scope->literals->parser, call->start,
                       "expected NAME = Op(...), input(PORT, NAME), output(PORT, NAME), "
                       "back_edge(RESULT, PARAMETER), iteration(NAME), condition(NAME) or }");
}

/* If the next line is `NAME {`, takes that and gives the name. */
static const char *accept_body_start(Parser *parser) {
    Parser ahead = *parser;
    const char *name = parser_next_line(&ahead) && *ahead.at != '}' ? parser_name(&ahead) : NULL;
    if (!name)
        return NULL;
    parser_skip_space(&ahead);
    if (*ahead.at != '{')
        return NULL;
    parser->at = ahead.at + 1;
    return name;
}

static bool read_bodies(TextScope *outer, Definition *definition, int depth) {
    Parser *parser = outer->literals->parser;
    Model *model = outer->graph->model;
    for (const char *name; (name = accept_body_start(parser));) {
        if (depth == MAX_BODY_DEPTH)
            return parser_fail(parser, parser->at, "bodies nest at most %d deep", MAX_BODY_DEPTH);
        TextScope scope = {outer->literals, assemble_graph(model)};
        BodyDraft draft = {.body = {arena_string(&model->arena, name), scope.graph}};
        bool is_read = parser_end_line(parser) && read_lines(&scope, &draft, depth + 1);
        LIST_PUSH(&definition->bodies, body_finish(&draft, model));
        definition->has_unchecked_bodies |= scope.has_unchecked_nodes;
        outer->has_unchecked_nodes |= scope.has_unchecked_nodes;
        text_scope_free(&scope);
        if (!is_read)
            return false;
    }
    return true;
}

static bool read_outputs(Parser *parser, Symbols *symbols, Definition *definition) {
    definition->has_no_outputs = parser_accept(parser, "none");
    if (definition->has_no_outputs)
        return true;
    do {
        Annotation annotation;
        if (definition->outputs.count == MAX_PORTS)
            return parser_fail(parser, parser->at, "a node has at most %d outputs", MAX_PORTS);
        if (!annotation_parse(parser, symbols, &annotation))
            return false;
        LIST_PUSH(&definition->outputs, annotation);
    } while (parser_accept(parser, ","));
    return true;
}

static bool read_controls(Parser *parser, Definition *definition) {
    do {
        const Expression *name = parser_expression(parser);
        if (!name)
            return false;
        LIST_PUSH(&definition->controls, name);
    } while (parser_accept(parser, ","));
    return true;
}

static bool read_clauses(Parser *parser, Symbols *symbols, Definition *definition) {
    if (parser_accept(parser, ":") && !read_outputs(parser, symbols, definition))
        return false;
    if (parser_accept(parser, "version") &&
        !index_of(parser, parser_expression(parser), &definition->version))
        return false;
    if (parser_accept(parser, "after") && !read_controls(parser, definition))
        return false;
    parser_skip_space(parser);
    if (string_starts_with(parser->at, "remarks(") &&
        !(definition->remarks = parser_expression(parser)))
        return false;
    return parser_end_line(parser);
}

static bool read_definition(TextScope *scope, Schedule *schedule, const char *name, int depth) {
    Parser *parser = scope->literals->parser;
    Model *model = scope->graph->model;
    if (model->node_count + schedule->lines.count >= MAX_NODES)
        return parser_fail(parser, parser->at, "a model has at most %d nodes", MAX_NODES);
    Definition definition = {arena_string(&model->arena, name), parser_expression(parser)};
    bool is_read = definition.expression && read_clauses(parser, model->symbols, &definition) &&
                   read_bodies(scope, &definition, depth);
    schedule_add(schedule, definition);
    return is_read;
}

static bool open_weights(LiteralReader *literals, const char *start) {
    Model *model = literals->model;
    const char *name = read_string(literals->parser, &model->arena);
    if (!name)
        return false;
    if (strchr(name, '/'))
        return parser_fail(literals->parser, start, "the weights must lie beside this file");
    literals->weights = model_map_file(
        model, arena_format(&model->arena, "%s/%s", path_folder(&model->arena, model->path), name),
        literals->parser->error);
    return literals->weights != NULL;
}

static bool read_directive(LiteralReader *literals, const char *word, const char *start) {
    Parser *parser = literals->parser;
    int version = 0;
    if (string_equal(word, "graphstep"))
        return index_of(parser, parser_expression(parser), &version) &&
               (version == TEXT_GRAPH_VERSION ||
                parser_fail(parser, start,
                            "this is version %d of the text form; graphstep reads %d", version,
                            TEXT_GRAPH_VERSION));
    if (string_starts_with(start, "remarks(")) {
        parser->at = start;
        const Expression *call = parser_expression(parser);
        return call && literal_read_remarks(literals, call, &literals->model->remarks,
                                            &literals->model->remark_count);
    }
    if (string_equal(word, "weights"))
        return open_weights(literals, start);
    return parser_fail(parser, parser->at, "expected \"=\", as in NAME = Op(...)");
}

/* `draft` is NULL in the main graph. */
static bool read_line(TextScope *scope, Schedule *schedule, BodyDraft *draft, int depth) {
    Parser *parser = scope->literals->parser;
    const char *start = parser->at, *word = parser_name(parser);
    if (!word)
        return false;
    if (parser_accept(parser, "="))
        return read_definition(scope, schedule, word, depth);
    if (!draft)
        return read_directive(scope->literals, word, start) && parser_end_line(parser);
    parser->at = start;
    const Expression *call = parser_expression(parser);
    return call && schedule_run(schedule, scope) && read_link(scope, call, draft) &&
           parser_end_line(parser);
}

static bool read_to_end(TextScope *scope, Schedule *schedule, BodyDraft *draft, int depth) {
    Parser *parser = scope->literals->parser;
    while (parser_next_line(parser)) {
        if (draft && parser_accept(parser, "}"))
            return parser_end_line(parser);
        if (!read_line(scope, schedule, draft, depth))
            return false;
    }
    return !draft || parser_fail(parser, parser->at, "a body lacks its }");
}

static bool read_lines(TextScope *scope, BodyDraft *draft, int depth) {
    Schedule schedule = {0};
    bool is_read = read_to_end(scope, &schedule, draft, depth) && schedule_run(&schedule, scope) &&
                   text_scope_close(scope);
    schedule_free(&schedule);
    return is_read;
}

bool text_graph_read(Model *model, const char *source, Error *error) {
    Arena scratch = {0};
    Parser parser = parser_start(&scratch, model->path ? model->path : "text graph", source, error);
    LiteralReader literals = {model, &parser};
    TextScope scope = {&literals, model->graph};
    model->format = "text graph";
    bool is_read = read_lines(&scope, NULL, 0);
    text_scope_free(&scope);
    arena_free(&scratch);
    return is_read;
}
