#include "ui/draw/card.h"

#include "ui/draw/body_link.h"
#include "ui/draw/label.h"
#include "ui/draw/life.h"

enum {
    MAX_LISTED = 200, /* ports, or readers of one */
    PORT_NAME_WIDTH = 10,
    TYPE_WIDTH = 30,
    LEAST_NAME_WIDTH = 8,
    GOOD_NAME_WIDTH = 13
};

typedef struct PortColumns {
    int number, name, type;
} PortColumns;

static const Model *model_of(const Card *card) {
    return card->node->graph->model;
}

static int port_count(const Node *node, bool output) {
    return output ? node->output_count : node->input_count;
}

static Tensor *port_tensor(const Node *node, bool output, int port) {
    return output ? node->outputs[port] : node_input(node, port);
}

static PortSpec port_spec(const Node *node, bool output, int port) {
    if (output)
        return node->op->outputs ? op_output_spec(node->op, port) : (PortSpec){0};
    return op_input_spec(node->op, port);
}

static void measure_ports(PortColumns *columns, const Card *card, bool output, int limit) {
    for (int port = 0; port < MIN(port_count(card->node, output), limit); port++) {
        const Tensor *tensor = port_tensor(card->node, output, port);
        int name = (int)strlen(port_spec(card->node, output, port).name);
        int type = tensor ? (int)strlen(tensor_label(model_of(card)->symbols, tensor).text) : 0;
        columns->number = MAX(columns->number, snprintf(NULL, 0, "in %d", port) + output);
        columns->name = MAX(columns->name, MIN(name, PORT_NAME_WIDTH));
        columns->type = MAX(columns->type, MIN(type, TYPE_WIDTH));
    }
}

static int columns_width(PortColumns columns) {
    return columns.number + 1 + columns.name + 1 + columns.type + 2;
}

static void add_port(Line *line, const Card *card, PortColumns columns, bool output, int port) {
    int start = line_width(line);
    const Tensor *tensor = port_tensor(card->node, output, port);
    line_format(line, ROLE_FAINT, "%s %d", output ? "out" : "in", port);
    line_pad(line, start + columns.number + 1);
    line_add_name(line, ROLE_FAINT, port_spec(card->node, output, port).name, columns.name);
    line_pad(line, start + columns.number + columns.name + 2);
    if (tensor)
        label_add_type(line, model_of(card), tensor);
    line_cut(line, start + columns_width(columns) - 2);
    line_pad(line, start + columns_width(columns));
}

static void add_readers(Line *line, const Tensor *tensor, int width) {
    if (!tensor->first_reader) {
        line_add(line, ROLE_FAINT, "not read");
        return;
    }
    Line more = {0};
    if (tensor->reader_count > 1)
        line_format(&more, ROLE_FAINT, " +%u", tensor->reader_count - 1);
    line_add(line, ROLE_FAINT, "─▶ ");
    label_add_neighbour(line, ROLE_PLAIN, tensor->first_reader->node, tensor->producer,
                        width - 3 - line_width(&more));
    line_take(line, &more);
}

static void add_op(Line *line, const Node *node) {
    line_add(line, label_op_role(node), node->op->name);
    if (node->op->version && !node_has_trait(node, OP_OPAQUE))
        line_format(line, ROLE_FAINT, "  %s", node->op->version);
    else if (node->version > 0)
        line_format(line, ROLE_FAINT, "  opset %d", node->version);
}

/* Whether this row of a column of ports must say how many more there are. */
static bool add_overflow(Line *line, int count, int row, int rows) {
    if (row != rows - 1 || count <= rows)
        return false;
    line_format(line, ROLE_FAINT, "… %d more", count - row);
    return true;
}

static void add_input_side(Line *line, const Card *card, PortColumns columns, int row, int rows,
                           int name_width) {
    bool has_port = row < card->node->input_count;
    if (card->node->input_count == 0) {
        line_add(line, ROLE_FAINT, "│ ");
        return;
    }
    if (has_port && !add_overflow(line, card->node->input_count, row, rows)) {
        add_port(line, card, columns, false, row);
        label_add_source(line, card->node, row, name_width);
    }
    line_pad(line, columns_width(columns) + name_width);
    line_add(line, ROLE_FAINT, has_port ? " ──┤ " : "   │ ");
}

static void add_output_side(Line *line, const Card *card, PortColumns columns, int row, int rows,
                            int width) {
    bool has_port = row < card->node->output_count;
    line_add(line, ROLE_FAINT, has_port ? " ├── " : " │");
    if (!has_port || add_overflow(line, card->node->output_count, row, rows))
        return;
    const Tensor *tensor = card->node->outputs[row];
    add_port(line, card, columns, true, row);
    if (tensor->name && width - line_width(line) > (int)strlen(tensor->name) + 16)
        line_format(line, ROLE_PLAIN, "%s  ", tensor->name);
    add_readers(line, tensor, width - line_width(line));
}

static int widest_source(const Node *node, int rows) {
    int widest = 0;
    for (int port = 0; port < MIN(node->input_count, rows); port++) {
        Line line = {0};
        label_add_source(&line, node, port, 48);
        widest = MAX(widest, line_width(&line));
        LIST_FREE(&line);
    }
    return widest;
}

static int widest_line(const Page *page) {
    int widest = 0;
    for (size_t i = 0; i < page->lines.count; i++)
        widest = MAX(widest, line_width(&page->lines.items[i].line));
    return widest;
}

/* False, with nothing added, if the page is too narrow. */
static bool add_box(Page *page, const Card *card, int height) {
    const Node *node = card->node;
    PortColumns in = {0}, out = {0};
    measure_ports(&in, card, false, height);
    measure_ports(&out, card, true, height);
    Page middle = {0};
    Line attributes = {0};
    add_op(page_line(&middle), node);
    middle.width = MAX(widest_line(&middle), MAX(24, page->width / 5));
    label_add_attributes(&attributes, node, false);
    if (attributes.count > 0)
        page_wrap(&middle, &attributes, 0);
    int middle_width = widest_line(&middle);
    int spare = page->width - columns_width(in) - columns_width(out) - middle_width - 10;
    int name_width = MIN(widest_source(node, height), spare / 2);
    int rows =
        MIN(MAX(MAX(node->input_count, node->output_count), (int)middle.lines.count), height);
    bool can_stack = 1 + node->input_count + node->output_count <= height;
    bool fits = spare >= 2 * MIN(widest_source(node, height),
                                 can_stack ? GOOD_NAME_WIDTH : LEAST_NAME_WIDTH) &&
                spare >= 2 * LEAST_NAME_WIDTH;
    for (int row = 0; fits && row < rows; row++) {
        Line *line = page_line(page);
        add_input_side(line, card, in, row, rows, name_width);
        int end = line_width(line) + middle_width;
        if (!add_overflow(line, (int)middle.lines.count, row, rows) &&
            row < (int)middle.lines.count)
            line_append(line, &middle.lines.items[row].line);
        line_pad(line, end);
        add_output_side(line, card, out, row, rows, page->width);
    }
    page_free(&middle);
    return fits;
}

static void add_stack(Page *page, const Card *card, int height) {
    const Node *node = card->node;
    PortColumns columns = {0};
    measure_ports(&columns, card, false, height);
    measure_ports(&columns, card, true, height);
    Line *head = page_line(page);
    add_op(head, node);
    line_pad(head, line_width(head) + 2);
    label_add_attributes(head, node, false);
    int outputs = MIN(node->output_count, MAX(1, height - 1 - node->input_count));
    int inputs = MIN(node->input_count, height - 1 - outputs);
    int name_width = page->width - columns_width(columns);
    for (int port = 0; port < inputs; port++) {
        Line *line = page_line(page);
        if (add_overflow(line, node->input_count, port, inputs))
            break;
        add_port(line, card, columns, false, port);
        label_add_source(line, node, port, name_width);
    }
    for (int port = 0; port < outputs; port++) {
        Line *line = page_line(page);
        add_port(line, card, columns, true, port);
        add_readers(line, node->outputs[port], name_width);
    }
}

static void add_measures(Page *page, const Card *card, const Tensor *tensor, const char *label) {
    Line measures = {0};
    if (card->add_measures && tensor)
        card->add_measures(card->context, &measures, tensor);
    if (measures.count > 0) {
        Line *line = page_line(page);
        line_add(line, ROLE_FAINT, label);
        line_take(line, &measures);
    }
}

static void add_notes(Page *page, const Node *node) {
    page_field(page, "refused", 8, ROLE_FAULT, node->refusal);
    Line link = {0};
    body_link_add(&link, node);
    if (link.count > 0)
        page_wrap(page, &link, 0);
}

void card_add_brief(Page *page, const Card *card, int height) {
    Page notes = {.width = page->width};
    add_notes(&notes, card->node);
    if (card->node->output_count > 0)
        add_measures(&notes, card, card->node->outputs[0], "out 0 on a run: ");
    if (card->session)
        life_add_brief(page_line(&notes), card->session, card->node, page->width);
    int room = MAX(height - (int)notes.lines.count, 3);
    if (!add_box(page, card, room))
        add_stack(page, card, room);
    for (size_t i = 0; i < notes.lines.count; i++)
        line_take(page_line(page), &notes.lines.items[i].line);
    page_free(&notes);
}

static Line *add_node_link(Page *page, Node *node) {
    if (!node)
        return page_line(page);
    return page_link(page, (Link){LINK_NODE, node, node->graph->model->history.step});
}

static void add_neighbour(Line *line, const Node *node, int width) {
    line_add_name(line, ROLE_PLAIN, node->name, MAX(width - 24, width / 2));
    line_format(line, ROLE_FAINT, "  %s", node->op->name);
}

static void list_inputs(Page *page, const Card *card, PortColumns columns) {
    for (int port = 0; port < MIN(card->node->input_count, MAX_LISTED); port++) {
        Node *producer = node_producer(card->node, port);
        Line *line = add_node_link(page, producer);
        if (add_overflow(line, card->node->input_count, port, MAX_LISTED))
            break;
        add_port(line, card, columns, false, port);
        int width = page->width - line_width(line);
        label_add_source(line, card->node, port, MAX(width - 24, width / 2));
        if (producer)
            line_format(line, ROLE_FAINT, "  %s", producer->op->name);
        add_measures(page, card, node_input(card->node, port), "      ");
    }
    for (int i = 0; i < MIN(card->node->control_count, MAX_LISTED); i++) {
        Node *control = card->node->controls[i];
        Line *line = add_node_link(page, node_is_present(control) ? control : NULL);
        line_format(line, ROLE_FAINT, "%-*s", columns_width(columns), "control");
        add_neighbour(line, control, page->width - line_width(line));
    }
}

static void list_output(Page *page, const Card *card, PortColumns columns, int port) {
    const Tensor *tensor = card->node->outputs[port];
    const Input *reader = tensor->first_reader;
    int row = 0;
    do {
        Line *line = add_node_link(page, reader ? reader->node : NULL);
        if (row == 0)
            add_port(line, card, columns, true, port);
        line_pad(line, columns_width(columns));
        if (add_overflow(line, (int)tensor->reader_count, row++, MAX_LISTED))
            break;
        line_add(line, ROLE_FAINT, reader ? "─▶ " : "not read");
        if (reader)
            add_neighbour(line, reader->node, page->width - line_width(line));
    } while (reader && (reader = reader->next));
    if (tensor->name)
        page_field(page, "      named", 12, ROLE_PLAIN, tensor->name);
    add_measures(page, card, tensor, "      ");
}

static void list_bodies(Page *page, const Node *node) {
    for (int i = 0; i < node->body_count; i++) {
        const Body *body = &node->bodies[i];
        Line *line = add_node_link(page, body->graph->first);
        line_format(line, ROLE_ACCENT, "◆ %s", body->name);
        line_format(line, ROLE_FAINT, "  %s, %s",
                    label_plural(body->graph->node_count, "node").text,
                    label_plural((size_t)body->back_edge_count, "back edge").text);
    }
}

void card_add_details(Page *page, const Card *card) {
    const Node *node = card->node;
    Line line = {0};
    add_op(&line, node);
    if (node->op->summary)
        line_format(&line, ROLE_PLAIN, "  %s", node->op->summary);
    page_wrap(page, &line, 2);
    add_notes(page, node);
    label_add_attributes(&line, node, true);
    if (line.count > 0)
        page_wrap(page, &line, 0);
    list_bodies(page, node);
    PortColumns columns = {0};
    measure_ports(&columns, card, false, MAX_LISTED);
    measure_ports(&columns, card, true, MAX_LISTED);
    list_inputs(page, card, columns);
    for (int port = 0; port < MIN(node->output_count, MAX_LISTED); port++)
        list_output(page, card, columns, port);
}
