#include "ui/cli/data_files.h"

#include <math.h>

#include "src/formats/npy.h"
#include "src/inspect/compare.h"

enum {
    MAX_NAME_WIDTH = 48
};

int data_files_read(const Arguments *arguments, const char *option, Arena *arena, Data *data) {
    for (size_t i = 0; i < arguments->given.count; i++) {
        const GivenOption *given = &arguments->given.items[i];
        if (!string_equal(given->name, option))
            continue;
        const char *equals = strchr(given->value, '=');
        if (!equals || equals == given->value || !equals[1])
            return command_misuse("--%s takes NAME=FILE.npy, not '%s'", option, given->value);
        Datum datum = {arena_substring(arena, given->value, (size_t)(equals - given->value)),
                       .path = equals + 1};
        Error error;
        if (!npy_read(datum.path, &datum.array, &error))
            return command_fail(&error);
        LIST_PUSH(data, datum);
    }
    return EXIT_DONE;
}

void data_add_to_page(Page *page, const char *heading, const Data *data) {
    int name_width = 0, type_width = 0;
    for (size_t i = 0; i < data->count; i++) {
        name_width = MAX(name_width, (int)strnlen(data->items[i].name, MAX_NAME_WIDTH));
        type_width = MAX(type_width, (int)strlen(array_label(&data->items[i].array).text));
    }
    if (data->count)
        page_heading(page, heading);
    for (size_t i = 0; i < data->count; i++) {
        const Datum *datum = &data->items[i];
        Line *line = page_line(page);
        line_pad(line, 2);
        line_add_name(line, ROLE_STRONG, datum->name, MAX_NAME_WIDTH);
        line_pad(line, name_width + 2);
        line_format(line, ROLE_TYPE, "  %-*s  ", type_width, array_label(&datum->array).text);
        Text text = {0};
        text_append(&text, datum->choice.text);
        if (!text.length) {
            Statistics statistics = statistics_of(&datum->array);
            statistics_print(&text, &statistics);
        }
        line_add_text(line, ROLE_PLAIN, &text);
        if (datum->path)
            line_format(line, ROLE_FAINT, "  %s", datum->path);
    }
}

json_t *json_finite(double number) {
    return isfinite(number) ? json_real(number) : json_null();
}

json_t *data_json(const Data *data) {
    json_t *list = json_array();
    for (size_t i = 0; i < data->count; i++) {
        const Datum *datum = &data->items[i];
        Statistics statistics = statistics_of(&datum->array);
        json_t *shape = json_array();
        for (int axis = 0; axis < datum->array.shape.rank; axis++)
            json_array_append_new(shape, json_integer(datum->array.shape.dims[axis]));
        json_array_append_new(
            list,
            json_pack("{so ss so so so so so so sI sI}", "name", json_text(datum->name), "type",
                      element_name(datum->array.type), "shape", shape, "file",
                      json_text(datum->path), "chosen",
                      json_text(*datum->choice.text ? datum->choice.text : NULL), "min",
                      json_finite(statistics.lowest), "max", json_finite(statistics.highest),
                      "mean", json_finite(statistics.mean), "nan", (json_int_t)statistics.nan_count,
                      "infinite", (json_int_t)statistics.infinite_count));
    }
    return list;
}
