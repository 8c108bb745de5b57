#include "ui/draw/figure.h"

#include "ui/draw/label.h"
#include "ui/draw/lanes.h"

enum {
    /* Layout and measuring start at multiples of this, so that scrolling seldom moves a column. */
    ROW_BLOCK = 32,
    MAX_LABEL_PARTS = 6,
    MARK_WIDTH = 2,
    MAX_PREFIX_ROWS = 2000
};

typedef enum Column {
    COLUMN_LABEL,
    COLUMN_NAME,
    COLUMN_TYPE,
    COLUMN_COUNT
} Column;

typedef struct RowText {
    Line columns[COLUMN_COUNT];
} RowText;

typedef struct Range {
    size_t first, end;
} Range;

typedef struct Drawing {
    const Listing *listing;
    Range laid_out, measured, shown;
    Lanes lanes[SIDE_COUNT];
    const char *scope;
    int lane_width, op_width, widths[COLUMN_COUNT];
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

static void add_sources(Drawing *drawing, Side side, const Node *node) {
    for (int i = 0; i < node->input_count; i++) {
        size_t source = listing_find(drawing->listing, side, node_producer(node, i));
        if (source != NO_ROW && source >= drawing->laid_out.first)
            lanes_add_source(&drawing->lanes[side], source - drawing->laid_out.first);
    }
}

/* The next node that the row stands for, or NULL. */
static const Node *next_in_row(const Drawing *drawing, size_t index, const Node *node) {
    if (row_at(drawing, index)->run <= 1)
        return NULL;
    for (node = node->next; node; node = node->next) {
        size_t row = listing_find(drawing->listing, AFTER, node);
        if (row != NO_ROW)
            return row == index ? node : NULL;
    }
    return NULL;
}

static void lay_out(Drawing *drawing, Side side) {
    for (size_t i = drawing->laid_out.first; i < drawing->laid_out.end; i++) {
        const Node *node = row_at(drawing, i)->nodes[side];
        lanes_add_row(&drawing->lanes[side], node != NULL);
        for (; node; node = next_in_row(drawing, i, node))
            add_sources(drawing, side, node);
    }
    lanes_lay_out(&drawing->lanes[side]);
}

static bool is_drawn(const Drawing *drawing, Side side, size_t source, size_t reader) {
    size_t first = drawing->laid_out.first;
    return source != NO_ROW && source >= first &&
           lanes_connect(&drawing->lanes[side], source - first, reader - first);
}

static void add_reference(Line *label, const char *sign, const Node *node) {
    line_format(label, ROLE_ACCENT, " %s", sign);
    line_add_name(label, ROLE_FAINT, node->name, 28);
}

/* Adds the input if no lane shows it: as a constant, or by the name of its producer. */
static bool add_operand(Line *label, const Drawing *drawing, Side side, size_t index,
                        const Tensor *tensor) {
    if (!tensor || !tensor->producer)
        return false;
    size_t source = listing_find(drawing->listing, side, tensor->producer);
    if (is_drawn(drawing, side, source, index))
        return false;
    if (node_is_const(tensor->producer) && tensor->constant) {
        line_add(label, ROLE_PLAIN, " ");
        label_add_constant(label, tensor->constant);
    } else if (source != NO_ROW) {
        add_reference(label, source < index ? "↑" : "↓", tensor->producer);
    }
    return true;
}

static void describe_node(RowText *text, const Drawing *drawing, Side side, size_t index) {
    const Row *row = row_at(drawing, index);
    const Node *node = row->nodes[side];
    Line *label = &text->columns[COLUMN_LABEL];
    line_add(label, row->mark ? marks[row->mark].role : label_op_role(node), node->op->name);
    if (node_is_const(node) && node->outputs[0]->constant) {
        line_add(label, ROLE_PLAIN, " ");
        label_add_constant(label, node->outputs[0]->constant);
    }
    int parts = 0;
    for (int i = 0; i < node->input_count && parts <= MAX_LABEL_PARTS; i++)
        parts += add_operand(label, drawing, side, index, node_input(node, i));
    for (int i = 0; i < node->control_count && parts <= MAX_LABEL_PARTS; i++, parts++)
        add_reference(label, "^", node->controls[i]);
    if (parts > MAX_LABEL_PARTS)
        line_add(label, ROLE_FAINT, " …");

    bool is_context = drawing->listing->is_excerpt && !row->mark;
    size_t shared = strlen(drawing->scope);
    if (!string_starts_with(node->name, drawing->scope) || !node->name[shared])
        shared = 0;
    line_add(&text->columns[COLUMN_NAME], is_context ? ROLE_FAINT : ROLE_PLAIN,
             node->name + shared);
    if (node->output_count > 0)
        label_add_type(&text->columns[COLUMN_TYPE], node->graph->model, node->outputs[0]);
    if (node->output_count > 1)
        line_format(&text->columns[COLUMN_TYPE], ROLE_FAINT, " +%d", node->output_count - 1);
}

static void describe_run(RowText *text, const Drawing *drawing, size_t index) {
    const Row *row = row_at(drawing, index);
    Line *label = &text->columns[COLUMN_LABEL];
    line_add(label, ROLE_PLAIN, label_plural(row->run, "node").text);
    if (row->weights > 0)
        line_format(label, ROLE_FAINT, ", %s parameters", label_magnitude(row->weights).text);
    line_add(&text->columns[COLUMN_NAME], ROLE_ACCENT, row->scope->path);
    const Node *last = row->nodes[AFTER];
    for (const Node *node = last; node; node = next_in_row(drawing, index, node))
        last = node;
    if (last->output_count > 0)
        label_add_type(&text->columns[COLUMN_TYPE], last->graph->model, last->outputs[0]);
}

static RowText describe(const Drawing *drawing, Side side, size_t index) {
    RowText text = {0};
    if (row_at(drawing, index)->run > 1)
        describe_run(&text, drawing, index);
    else if (row_at(drawing, index)->nodes[side])
        describe_node(&text, drawing, side, index);
    return text;
}

static void measure(Drawing *drawing, Side side) {
    for (size_t i = drawing->measured.first; i < drawing->measured.end; i++) {
        RowText text = describe(drawing, side, i);
        for (Column column = 0; column < COLUMN_COUNT; column++) {
            drawing->widths[column] =
                MAX(drawing->widths[column], line_width(&text.columns[column]));
            LIST_FREE(&text.columns[column]);
        }
        const Node *node = row_at(drawing, i)->nodes[side];
        int lanes = lanes_width(&drawing->lanes[side], i - drawing->laid_out.first);
        drawing->lane_width = MAX(drawing->lane_width, lanes);
        drawing->op_width = MAX(drawing->op_width, node ? (int)strlen(node->op->name) : 0);
    }
}

/* Columns give way in this order, each down to the width stated. */
static void fit_columns(Drawing *drawing, int width) {
    int *widths = drawing->widths;
    int op = MIN(drawing->op_width, 24);
    const struct {
        Column column;
        int least;
    } concessions[] = {
        {COLUMN_LABEL, 56}, {COLUMN_NAME, 48},  {COLUMN_TYPE, 32},
        {COLUMN_LABEL, 34}, {COLUMN_NAME, 24},  {COLUMN_LABEL, 24},
        {COLUMN_TYPE, 20},  {COLUMN_NAME, 12},  {COLUMN_LABEL, MAX(op, 16)},
        {COLUMN_NAME, 7},   {COLUMN_LABEL, 14}, {COLUMN_TYPE, 17},
        {COLUMN_NAME, 0},   {COLUMN_TYPE, 0},   {COLUMN_LABEL, 0},
    };
    int room = width - MARK_WIDTH - drawing->lane_width - (COLUMN_COUNT - 1);
    int wanted_label = widths[COLUMN_LABEL];
    int excess = widths[COLUMN_LABEL] + widths[COLUMN_NAME] + widths[COLUMN_TYPE] - room;
    for (size_t i = 0; i < COUNT_OF(concessions) && excess > 0; i++) {
        int *column = &widths[concessions[i].column];
        int spare = MAX(*column - concessions[i].least, 0);
        int given = concessions[i].least == 0 ? spare : MIN(spare, excess);
        *column -= given;
        excess -= given + (concessions[i].least == 0);
    }
    if (excess < 0)
        widths[COLUMN_LABEL] = MIN(wanted_label, widths[COLUMN_LABEL] - excess);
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
        line_add(line, ROLE_FAINT, "in ");
        label_add_breadcrumb(line, ROLE_FAINT, row->heading);
        return;
    }
    if (row->nodes[side])
        line_add(line, marks[row->mark].role, marks[row->mark].sign);
    line_pad(line, MARK_WIDTH);
    lanes_draw(line, &drawing->lanes[side], index - drawing->laid_out.first, node_glyph(row, side));
    RowText text = describe(drawing, side, index);
    int at = MARK_WIDTH + drawing->lane_width;
    for (Column column = 0; column < COLUMN_COUNT; column++) {
        int width = drawing->widths[column];
        (column == COLUMN_NAME ? line_shorten : line_cut)(&text.columns[column], width);
        if (text.columns[column].count > 0)
            line_pad(line, at);
        line_take(line, &text.columns[column]);
        at += width + (width > 0);
    }
}

static void draw_rows(Page *page, const Drawing *drawing, Side side) {
    for (size_t i = drawing->shown.first; i < drawing->shown.end; i++) {
        Line *line = page_line(page);
        draw_row(line, drawing, side, i);
        line_shorten(line, page->width);
    }
}

/* The scope that all the marked nodes of a small excerpt lie in. */
static Label find_shared_scope(const Listing *listing) {
    Label scope = {0};
    bool is_first = true;
    for (size_t i = 0; listing->rows.count <= MAX_PREFIX_ROWS && i < listing->rows.count; i++) {
        const Row *row = &listing->rows.items[i];
        const Node *node = row->nodes[row_side(row)];
        if (!row->mark || node->input_count == 0)
            continue;
        if (is_first)
            snprintf(scope.text, sizeof scope.text, "%s", node->name);
        is_first = false;
        size_t length = 0;
        for (size_t at = 0; scope.text[at] && scope.text[at] == node->name[at]; at++)
            if (scope.text[at] == '/' && node->name[at + 1])
                length = at + 1;
        scope.text[length] = '\0';
    }
    return strlen(scope.text) > 4 ? scope : (Label){0};
}

static Range widen(Range range, size_t margin, size_t total) {
    size_t first = range.first - MIN(range.first, margin);
    size_t end = (range.end + margin + ROW_BLOCK - 1) / ROW_BLOCK * ROW_BLOCK;
    return (Range){first / ROW_BLOCK * ROW_BLOCK, MIN(end, total)};
}

static bool seek_side(const Listing *listing, Side side) {
    const ListingSide *wanted = &listing->sides[side];
    if (wanted->model)
        history_seek(wanted->model, wanted->step);
    return wanted->model != NULL;
}

Figure figure_draw(const Listing *listing, size_t first, size_t count, int width) {
    size_t total = listing->rows.count;
    Figure figure = {{{.width = width}, {.width = width}}};
    Drawing drawing = {listing, .shown = {MIN(first, total), MIN(first + count, total)}};
    drawing.measured = widen(drawing.shown, 0, total);
    drawing.laid_out = widen(drawing.measured, LANE_REACH, total);
    if (listing->is_excerpt && listing->sides[BEFORE].model)
        figure.scope = find_shared_scope(listing);
    drawing.scope = figure.scope.text;
    Model *model = listing->sides[AFTER].model;
    size_t step = model->history.step;
    for (int side = AFTER; side >= BEFORE && seek_side(listing, side); side--) {
        lay_out(&drawing, side);
        measure(&drawing, side);
    }
    fit_columns(&drawing, width);
    for (Side side = BEFORE; side < SIDE_COUNT; side++) {
        if (seek_side(listing, side))
            draw_rows(&figure.sides[side], &drawing, side);
        lanes_free(&drawing.lanes[side]);
    }
    history_seek(model, step);
    return figure;
}

void figure_free(Figure *figure) {
    page_free(&figure->sides[BEFORE]);
    page_free(&figure->sides[AFTER]);
}

void figure_add_to_page(Page *page, const Listing *listing, int indent) {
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
    figure_free(&figure);
}
