#include "passes/front/onnx/window.h"

enum {
    LARGEST_SIZE = 1 << 24 /* so that products of two sizes cannot overflow */
};

bool window_read_list(Lower *lower, const char *name, int count, int64_t fallback,
                      int64_t *values) {
    Integers given = onnx_integers(lower, name);
    bool fits = given.count == 0 || given.count == (size_t)count;
    for (int i = 0; i < count; i++) {
        values[i] = fits && given.count > 0 ? given.items[i] : fallback;
        fits = fits && values[i] >= MIN(fallback, 1) && values[i] <= LARGEST_SIZE;
    }
    if (!fits)
        onnx_refuse_attribute(lower, name);
    return fits;
}

bool window_read(Lower *lower, int count, Window *window) {
    if (count < 1 || count > 3) {
        edit_fail(lower->edit, "it needs one to three spatial axes, and has %d", MAX(count, 0));
        return false;
    }
    *window = (Window){.count = count};
    window->auto_pad =
        onnx_choose(lower, "auto_pad",
                    SPELLINGS({"NOTSET", "explicit"}, {"", "explicit"}, {"VALID", "explicit"},
                              {"SAME_UPPER", "same_upper"}, {"SAME_LOWER", "same_lower"}));
    int64_t pads[2 * MAX_RANK];
    if (!window_read_list(lower, "kernel_shape", count, 0, window->kernel) ||
        !window_read_list(lower, "strides", count, 1, window->strides) ||
        !window_read_list(lower, "dilations", count, 1, window->dilations) ||
        !window_read_list(lower, "pads", 2 * count, 0, pads))
        return false;
    const char *given = node_string(lower->node, "auto_pad", "");
    if (!given[0] || string_equal(given, "NOTSET")) {
        memcpy(window->before, pads, (size_t)count * sizeof *pads);
        memcpy(window->after, pads + count, (size_t)count * sizeof *pads);
    }
    return !lower->edit->failed;
}

static bool look_up(void *context, const char *name, Value *out) {
    const Window *window = context;
    const struct {
        const char *name;
        const int64_t *values;
    } lists[] = {
        {"kernel", window->kernel}, {"strides", window->strides}, {"dilations", window->dilations},
        {"before", window->before}, {"after", window->after},
    };
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        if (string_equal(name, lists[i].name)) {
            *out = value_integers(INTEGERS(lists[i].values, window->count));
            return true;
        }
    }
    *out = value_string(window->auto_pad);
    return string_equal(name, "auto_pad");
}

Tensor *window_build(Edit *edit, const Window *window, const char *expression,
                     const Value *operands, int count) {
    Scope scope = {
        .holes = operands, .hole_count = count, .look_up = look_up, .context = (void *)window};
    return build_tensor(edit, expression, &scope);
}
