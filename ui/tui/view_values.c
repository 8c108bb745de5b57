/* A constant: its range, a histogram and its values. */
#include <inttypes.h>
#include <math.h>

#include "ui/draw/label.h"
#include "ui/draw/life.h"
#include "ui/tui/reload.h"
#include "ui/tui/views.h"

enum {
    BINS = 12,
    CHUNK = 4096,
    MAX_VALUES = 4096,
    VALUE_WIDTH = 13,
    INDEX_WIDTH = 16
};

typedef struct Spread {
    double least, most, sum, squares;
    size_t finite, zeros, bins[BINS];
} Spread;

static void note_value(Spread *spread, double value) {
    spread->least = MIN(spread->least, value);
    spread->most = MAX(spread->most, value);
    spread->sum += value;
    spread->squares += value * value;
    spread->zeros += value == 0;
    spread->finite++;
}

static void bin_value(Spread *spread, double value) {
    double share = (value / 2 - spread->least / 2) / (spread->most / 2 - spread->least / 2);
    spread->bins[share >= 0 && share < 1 ? (size_t)(share * BINS) : BINS - 1]++;
}

static bool scan(const Array *array, Spread *spread, void (*visit)(Spread *, double),
                 const Progress *progress, Error *error) {
    size_t count = array_count(array);
    double values[CHUNK];
    for (size_t first = 0; first < count; first += CHUNK) {
        size_t length = MIN(count - first, CHUNK);
        elements_load_reals(array->type, array->data, first, length, values);
        for (size_t i = 0; i < length; i++)
            if (isfinite(values[i]))
                visit(spread, values[i]);
        if (!progress_report(progress, "reading the constant", first, count, error))
            return false;
    }
    return true;
}

static void add_spread(Page *page, const Spread *spread, size_t count) {
    double mean = spread->sum / (double)spread->finite;
    double deviation = sqrt(fmax(spread->squares / (double)spread->finite - mean * mean, 0));
    Line line = {0};
    line_format(&line, ROLE_PLAIN, "From %.6g to %.6g, mean %.4g, deviation %.4g, %s",
                spread->least, spread->most, mean, deviation,
                label_plural(spread->zeros, "zero").text);
    if (spread->finite < count)
        line_format(&line, ROLE_FAULT, ", %zu not finite", count - spread->finite);
    page_wrap(page, &line, 0);
    if (count <= BINS || spread->least == spread->most)
        return;
    page_heading(page, "Histogram");
    size_t largest = 1;
    for (size_t bin = 0; bin < BINS; bin++)
        largest = MAX(largest, spread->bins[bin]);
    for (size_t bin = 0; bin < BINS; bin++) {
        double from = spread->least + (spread->most / BINS - spread->least / BINS) * (double)bin;
        Line *row = page_line(page);
        line_format(row, ROLE_CONSTANT, "%*.4g", VALUE_WIDTH, from);
        line_format(row, ROLE_PLAIN, " %12s ", label_count(spread->bins[bin]).text);
        line_add_bar(row, ROLE_TYPE, spread->bins[bin], largest, MIN(page->width - 28, 60));
    }
}

static void add_index(Line *line, const Shape *shape, size_t index) {
    size_t stride = (size_t)shape_count(shape);
    for (int axis = 0; axis < shape->rank; axis++) {
        stride /= (size_t)shape->dims[axis];
        line_format(line, ROLE_FAINT, "%s%zu", axis ? "," : "[", index / stride);
        index %= stride;
    }
    line_add(line, ROLE_FAINT, shape->rank ? "]" : "");
    line_pad(line, INDEX_WIDTH);
}

static void add_values(Page *page, const Array *array) {
    size_t count = array_count(array);
    size_t row_length = array->shape.rank ? (size_t)array->shape.dims[array->shape.rank - 1] : 1;
    size_t per_line = (size_t)MAX((page->width - INDEX_WIDTH) / VALUE_WIDTH, 1), column = 0;
    page_heading(page, count > MAX_VALUES ? "First values" : "Values");
    Line *line = NULL;
    for (size_t i = 0; i < MIN(count, MAX_VALUES); i++, column++) {
        if (!line || column == per_line || (row_length > 1 && i % row_length == 0)) {
            line = page_line(page);
            add_index(line, &array->shape, i);
            column = 0;
        }
        if (element_is_real(array->type))
            line_format(line, ROLE_CONSTANT, " %*.6g", VALUE_WIDTH - 1, array_real(array, i));
        else
            line_format(line, ROLE_CONSTANT, " %*" PRId64, VALUE_WIDTH - 1,
                        array_integer(array, i));
    }
}

static void add_contents(App *app, Page *page, const Constant *constant) {
    Spread spread = {.least = INFINITY, .most = -INFINITY};
    const Progress *progress = app_start_progress(app);
    Array array = {0};
    Error error;
    if (reload_require_current(app, &error) && constant_load(constant, &array, &error) &&
        scan(&array, &spread, note_value, progress, &error) &&
        scan(&array, &spread, bin_value, progress, &error)) {
        if (spread.finite > 0 && constant->count > 1)
            add_spread(page, &spread, constant->count);
        add_values(page, &array);
    } else {
        page_paragraph(page, ROLE_REMOVED, 0, error.message);
    }
    array_free(&array);
}

static void fill(App *app, Page *page) {
    const Node *node = app->place.node;
    const Constant *constant = node->outputs[0]->constant;
    Line *line = page_line(page);
    label_add_type(line, node->graph->model, node->outputs[0]);
    if (!constant)
        return;
    line_format(line, ROLE_PLAIN, "  %s, %s", label_plural(constant->count, "element").text,
                label_plural(constant_size(constant), "byte").text);
    if (app->session)
        life_add_brief(page_line(page), app->session, node, page->width);
    add_contents(app, page, constant);
}

static void add_title(const App *app, Line *title, Side side) {
    (void)side;
    line_add(title, ROLE_FAINT, "Constant ");
    line_add(title, ROLE_STRONG, app->place.node->name);
}

const View values_view = {.fill_page = fill, .add_title = add_title, .is_aside = true};
