#include "ui/draw/figure.h"

#include "ui/draw/columns.h"
#include "ui/draw/label.h"
#include "ui/draw/lanes.h"

enum {
    /* Layout and measuring start at multiples of this, so that scrolling seldom moves a column. */
    ROW_BLOCK = 32,
    MAX_LABEL_PARTS = 6,
    MARK_WIDTH = 2,
    LEAST_NAME_WIDTH = 12,
    LEAST_TELLING_WIDTH = 7, /* below this, names take the place of the types */
    REFERENCE_WIDTH = 28,
    LEAST_SHARED_SCOPE = 3
};

typedef struct Range {
    size_t first, end;
} Range;

typedef struct Drawing {
    Listing *listing;
    Range laid_out, measured, shown;
    Lanes lanes[SIDE_COUNT];
    const char *scope;
    int lane_width, row_height;
    int name_width; /* the widest brief name, those of an excerpt's neighbours aside */
    Column columns[COLUMN_COUNT];
} Drawing;

static const struct {
    const char *sign;
    Role role;
} marks[] = {
    [MARK_NONE] = {" ", ROLE_PLAIN},
    [MARK_REMOVED] = {"-", ROLE_REMOVED},
    [MARK_ADDED] = {"+", ROLE_ADDED},
    [MARK_CHANGED] = {"~", ROLE_CHANGED},
};

static const Row *row_at(const Drawing *drawing, size_t index) {
    return &drawing->listing->rows.items[index];
}

static bool is_neighbour(const Drawing *drawing, const Row *row) {
    return drawing->listing->is_excerpt && !row->mark;
}

static void add_source(Drawing *drawing, Side side, const Node *producer) {
    size_t source = listing_find(drawing->listing, side, producer);
    if (source != NO_ROW && source >= drawing->laid_out.first)
        lanes_add_source(&drawing->lanes[side], source - drawing->laid_out.first);
}

static void lay_out(Drawing *drawing, Side side) {
    for (size_t i = drawing->laid_out.first; i < drawing->laid_out.end; i++) {
        const Row *row = row_at(drawing, i);
        const Node *node = row->nodes[side];
        lanes_add_row(&drawing->lanes[side], node != NULL);
        NodeList sources = row->run > 1 ? listing_sources(drawing->listing, i) : (NodeList){0};
        for (size_t source = 0; source < sources.count; source++)
            add_source(drawing, side, sources.items[source]);
        for (int port = 0; node && row->run <= 1 && port < node->input_count; port++)
            add_source(drawing, side, node_producer(node, port));
    }
    lanes_lay_out(&drawing->lanes[side]);
}

static bool is_drawn(const Drawing *drawing, Side side, size_t source, size_t reader) {
    size_t first = drawing->laid_out.first;
    return source != NO_ROW && source >= first &&
           lanes_connect(&drawing->lanes[side], source - first, reader - first);
}

/* Without the scopes that it shares with its reader. */
static void add_reference(Line *label, const char *sign, const Node *node, const Node *reader) {
    const char *name = node->name + label_shared_scope(node->name, reader->name);
    line_format(label, ROLE_ACCENT, " %s", sign);
    line_add_name(label, ROLE_FAINT, name, REFERENCE_WIDTH);
}

/* Adds the input if no lane shows it: as a constant, or by the name of its producer. */
static bool add_operand(Line *label, const Drawing *drawing, Side side, size_t index,
                        const Tensor *tensor, Form form) {
    if (!tensor || !tensor->producer)
        return false;
    size_t source = listing_find(drawing->listing, side, tensor->producer);
    if (is_drawn(drawing, side, source, index))
        return false;
    if (node_is_const(tensor->producer) && tensor->constant) {
        if (form == FORM_BRIEF && !label_spells_out(tensor->constant))
            return false;
        line_add(label, ROLE_PLAIN, " ");
        label_add_constant(label, tensor->constant);
    } else if (source != NO_ROW) {
        add_reference(label, source < index ? "↑" : "↓", tensor->producer,
                      row_at(drawing, index)->nodes[side]);
    }
    return true;
}

static void add_run_label(Line *label, const Drawing *drawing, size_t index, Form form) {
    const Row *row = row_at(drawing, index);
    line_add(label, ROLE_PLAIN, label_plural(row->run, "node").text);
    if (row->weights > 0)
        line_format(label, ROLE_FAINT, form == FORM_FULL ? ", %s parameters" : " ‹%s›",
                    label_magnitude(row->weights).text);
    NodeList sources = listing_sources(drawing->listing, index);
    int parts = 0;
    for (size_t i = 0; i < sources.count && parts <= MAX_LABEL_PARTS; i++)
        parts += add_operand(label, drawing, AFTER, index, sources.items[i]->outputs[0], form);
}

static void add_label(Line *label, const Drawing *drawing, Side side, size_t index, Form form) {
    const Row *row = row_at(drawing, index);
    const Node *node = row->nodes[side];
    Role role = row->mark ? marks[row->mark].role : label_op_role(node);
    bool is_context = drawing->listing->is_excerpt && role == ROLE_STRONG;
    line_add(label, is_context ? ROLE_PLAIN : role, node->op->name);
    if (node_is_const(node) && node->outputs[0]->constant) {
        line_add(label, ROLE_PLAIN, " ");
        label_add_constant(label, node->outputs[0]->constant);
    }
    int parts = 0;
    for (int i = 0; i < node->input_count && parts <= MAX_LABEL_PARTS; i++)
        parts += add_operand(label, drawing, side, index, node_input(node, i), form);
    for (int i = 0; i < node->control_count && parts <= MAX_LABEL_PARTS; i++, parts++)
        add_reference(label, "^", node->controls[i], node);
    if (parts > MAX_LABEL_PARTS)
        line_add(label, ROLE_FAINT, " …");
}

static const char *name_of_row(const Row *row, Side side) {
    return row->run > 1 ? row->scope->path : row->nodes[side]->name;
}

static void add_name(Line *line, const Drawing *drawing, const Row *row, Side side, Form form) {
    const char *name = name_of_row(row, side);
    size_t shared = strlen(drawing->scope);
    if (form == FORM_BRIEF && string_starts_with(name, drawing->scope) && name[shared])
        name += shared;
    bool is_context = is_neighbour(drawing, row);
    line_add(line, row->run > 1 ? ROLE_ACCENT : is_context ? ROLE_FAINT : ROLE_PLAIN, name);
}

static void add_type(Line *line, const Node *node, Form form) {
    if (node->output_count == 0)
        return;
    const Model *model = node->graph->model;
    const Tensor *tensor = node->outputs[0];
    if (form == FORM_BRIEF && tensor->type == TYPE_F32)
        line_add(line, ROLE_TYPE, shape_label(model->symbols, &tensor->shape).text);
    else
        label_add_type(line, model, tensor);
    if (node->output_count > 1)
        line_format(line, ROLE_FAINT, " +%d", node->output_count - 1);
}

static Line describe(const Drawing *drawing, Side side, size_t index, ColumnKind kind, Form form) {
    const Row *row = row_at(drawing, index);
    Line line = {0};
    if (kind == COLUMN_LABEL && row->run > 1)
        add_run_label(&line, drawing, index, form);
    else if (kind == COLUMN_LABEL)
        add_label(&line, drawing, side, index, form);
    else if (kind == COLUMN_NAME)
        add_name(&line, drawing, row, side, form);
    else
        add_type(&line, row->run > 1 ? row->last : row->nodes[side], form);
    return line;
}

static void measure(Drawing *drawing, Side side) {
    for (size_t i = drawing->measured.first; i < drawing->measured.end; i++) {
        int lanes = lanes_width(&drawing->lanes[side], i - drawing->laid_out.first);
        drawing->lane_width = MAX(drawing->lane_width, lanes);
        for (ColumnKind kind = 0; row_at(drawing, i)->nodes[side] && kind < COLUMN_COUNT; kind++) {
            for (Form form = 0; form < FORM_COUNT; form++) {
                Line line = describe(drawing, side, i, kind, form);
                int *wanted = &drawing->columns[kind].wanted[form];
                *wanted = MAX(*wanted, line_width(&line));
                if (kind == COLUMN_NAME && form == FORM_BRIEF &&
                    !is_neighbour(drawing, row_at(drawing, i)))
                    drawing->name_width = MAX(drawing->name_width, line_width(&line));
                LIST_FREE(&line);
            }
        }
    }
}

static Cell node_glyph(const Row *row, Side side) {
    const Node *node = row->nodes[side];
    if (row->run > 1)
        return (Cell){U'■', row->mark ? marks[row->mark].role : ROLE_ACCENT};
    return (Cell){node && node->body_count > 0 ? U'◆' : U'●', marks[row->mark].role};
}

static void draw_row(Line *line, const Drawing *drawing, Side side, size_t index) {
    const Row *row = row_at(drawing, index);
    if (row->heading) {
        line_add(line, ROLE_FAINT, " in ");
        label_add_breadcrumb(line, ROLE_FAINT, row->heading);
        return;
    }
    if (row->nodes[side])
        line_add(line, marks[row->mark].role, marks[row->mark].sign);
    line_pad(line, MARK_WIDTH);
    lanes_draw(line, &drawing->lanes[side], index - drawing->laid_out.first, node_glyph(row, side));
    int at = MARK_WIDTH + drawing->lane_width;
    for (ColumnKind kind = 0; row->nodes[side] && kind < COLUMN_COUNT; kind++) {
        const Column *column = &drawing->columns[kind];
        Line text = describe(drawing, side, index, kind, column->form);
        size_t op_width = strlen(row->nodes[side]->op->name);
        bool is_op_alone =
            kind == COLUMN_LABEL && row->run <= 1 && (int)op_width + 3 > column->width;
        if (is_op_alone && line_width(&text) > column->width)
            text.count = MIN(text.count, op_width);
        (kind == COLUMN_NAME || is_op_alone ? line_shorten : line_cut)(&text, column->width);
        if (text.count > 0)
            line_pad(line, at);
        line_take(line, &text);
        at += column->width + (column->width > 0);
    }
}

static void draw_name_below(Line *line, const Drawing *drawing, Side side, size_t index,
                            int width) {
    line_pad(line, MARK_WIDTH);
    lanes_draw_below(line, &drawing->lanes[side], index - drawing->laid_out.first);
    line_pad(line, MARK_WIDTH + drawing->lane_width);
    if (!row_at(drawing, index)->nodes[side])
        return;
    Line name = describe(drawing, side, index, COLUMN_NAME, drawing->columns[COLUMN_NAME].form);
    line_set_role(&name, ROLE_FAINT);
    line_shorten(&name, width - line_width(line));
    line_take(line, &name);
}

static void draw_rows(Page *page, const Drawing *drawing, Side side) {
    for (size_t i = drawing->shown.first; i < drawing->shown.end; i++) {
        Line *line = page_line(page);
        draw_row(line, drawing, side, i);
        line_shorten(line, page->width);
        if (drawing->row_height > 1)
            draw_name_below(page_line(page), drawing, side, i, page->width);
    }
}

/* The scope that the rows share; in an excerpt, the marked rows. A name without one is ignored. */
static Label find_shared_scope(const Listing *listing, Range range) {
    Label scope = {0};
    bool is_first = true;
    for (size_t i = range.first; i < range.end; i++) {
        const Row *row = &listing->rows.items[i];
        if (row->heading || (listing->is_excerpt && !row->mark))
            continue;
        const char *name = name_of_row(row, row_side(row));
        if (!*name || !strchr(name + 1, '/'))
            continue;
        if (is_first)
            snprintf(scope.text, sizeof scope.text, "%s", name);
        is_first = false;
        scope.text[label_shared_scope(name, scope.text)] = '\0';
    }
    return strlen(scope.text) >= LEAST_SHARED_SCOPE ? scope : (Label){0};
}

static Range widen(Range range, size_t margin, size_t total) {
    size_t first = range.first - MIN(range.first, margin);
    size_t end = (range.end + margin + ROW_BLOCK - 1) / ROW_BLOCK * ROW_BLOCK;
    return (Range){first / ROW_BLOCK * ROW_BLOCK, MIN(end, total)};
}

static void fit(Drawing *drawing, int width, size_t lines) {
    int room = width - MARK_WIDTH - drawing->lane_width;
    Column *name = &drawing->columns[COLUMN_NAME];
    columns_fit(drawing->columns, room);
    drawing->row_height = 1;
    if (name->width >= MIN(drawing->name_width, LEAST_NAME_WIDTH))
        return;
    if (2 * drawing->listing->rows.count <= lines) {
        bool needs_brief_names = name->wanted[FORM_FULL] > room;
        *name = (Column){0};
        columns_fit(drawing->columns, room);
        name->form = needs_brief_names ? FORM_BRIEF : FORM_FULL;
        drawing->row_height = 2;
    } else if (name->width < MIN(drawing->name_width, LEAST_TELLING_WIDTH)) {
        drawing->columns[COLUMN_TYPE] = (Column){0};
        columns_fit(drawing->columns, room);
    }
}

static bool seek_side(const Listing *listing, Side side) {
    const ListingSide *wanted = &listing->sides[side];
    if (wanted->model)
        history_seek(wanted->model, wanted->step);
    return wanted->model != NULL;
}

Figure figure_draw(Listing *listing, size_t first, size_t count, int width) {
    size_t total = listing->rows.count;
    Figure figure = {{{.width = width}, {.width = width}}};
    Drawing drawing = {listing, .shown = {MIN(first, total), MIN(first + count, total)}};
    drawing.measured = widen(drawing.shown, 0, total);
    drawing.laid_out = widen(drawing.measured, LANE_REACH, total);
    figure.scope = find_shared_scope(listing, drawing.measured);
    drawing.scope = figure.scope.text;
    Model *model = listing->sides[AFTER].model;
    size_t step = model->history.step;
    for (int side = AFTER; side >= BEFORE && seek_side(listing, side); side--) {
        lay_out(&drawing, side);
        measure(&drawing, side);
    }
    fit(&drawing, width, count);
    figure.row_height = drawing.row_height;
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        if (seek_side(listing, side))
            draw_rows(&figure.sides[side], &drawing, side);
        lanes_free(&drawing.lanes[side]);
    }
    history_seek(model, step);
    if (drawing.columns[COLUMN_NAME].form == FORM_FULL)
        figure.scope = (Label){0};
    return figure;
}

void figure_free(Figure *figure) {
    page_free(&figure->sides[BEFORE]);
    page_free(&figure->sides[AFTER]);
}

void figure_add_to_page(Page *page, Listing *listing, int indent) {
    static const char divider[] = "  │ ";
    bool is_pair = listing->sides[BEFORE].model != NULL;
    int width = is_pair ? (page->width - indent - 4) / 2 : page->width - indent;
    Figure figure = figure_draw(listing, 0, listing->rows.count, width);
    int left_width = 0;
    for (size_t i = 0; i < figure.sides[BEFORE].lines.count; i++)
        left_width = MAX(left_width, line_width(&figure.sides[BEFORE].lines.items[i].line));
    if (figure.scope.text[0])
        line_format(page_line(page), ROLE_FAINT, "%*sin %s", indent, "", figure.scope.text);
    for (size_t i = 0; i < figure.sides[AFTER].lines.count; i++) {
        Line *line = page_line(page);
        line_pad(line, indent);
        if (is_pair) {
            line_take(line, &figure.sides[BEFORE].lines.items[i].line);
            line_pad(line, indent + left_width);
            line_add(line, ROLE_FAINT, divider);
        }
        line_take(line, &figure.sides[AFTER].lines.items[i].line);
    }
    if (listing->omitted > 0)
        line_format(page_line(page), ROLE_CHANGED, "%*s~ and %zu more inputs rewired", indent, "",
                    listing->omitted);
    figure_free(&figure);
}
