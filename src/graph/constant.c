#include "src/graph/constant.h"

#include "src/graph/graph.h"

Constant *constant_view(Arena *arena, ElementType type, const Shape *shape, const void *bytes,
                        const MappedFile *file) {
    int64_t signed_count = shape_count(shape);
    size_t count = (size_t)MAX(signed_count, 0);
    Constant *constant = ARENA_NEW(arena, Constant, 1);
    *constant = (Constant){type, *shape, count, count, count ? bytes : "", file};
    return constant;
}

static Constant *create_zeroed(Arena *arena, ElementType type, const Shape *shape) {
    Constant *constant = constant_view(arena, type, shape, NULL, NULL);
    constant->bytes = arena_allocate(arena, constant_size(constant), 1);
    return constant;
}

Constant *constant_from_array(Arena *arena, const Array *array) {
    const void *bytes = arena_copy(arena, array->data, array_size(array));
    return constant_view(arena, array->type, &array->shape, bytes, NULL);
}

Constant *constant_from_integers(Arena *arena, ElementType type, const Shape *shape,
                                 const int64_t *integers) {
    Constant *constant = create_zeroed(arena, type, shape);
    elements_store_integers(type, (void *)constant->bytes, 0, constant->count, integers);
    return constant;
}

Constant *constant_from_reals(Arena *arena, ElementType type, const Shape *shape,
                              const double *reals) {
    Constant *constant = create_zeroed(arena, type, shape);
    elements_store_reals(type, (void *)constant->bytes, 0, constant->count, reals);
    return constant;
}

size_t constant_size(const Constant *constant) {
    return element_size(constant->type, constant->count);
}

bool constants_evaluate(const Node *node, const Constant *const *constants, Array *outputs,
                        Error *error) {
    Array *inputs = memory_allocate((size_t)node->input_count, sizeof *inputs);
    bool succeeded = true;
    for (int i = 0; i < node->input_count && succeeded; i++)
        succeeded = constant_load(constants[i], &inputs[i], error);
    succeeded = succeeded && op_evaluate(node, inputs, outputs, error);
    for (int i = 0; i < node->input_count; i++)
        array_free(&inputs[i]);
    free(inputs);
    return succeeded;
}

static bool compute_recipe(const Constant *constant, Array *out, Error *error) {
    const Recipe *recipe = constant->recipe;
    const Node *node = recipe->node;
    Array *outputs = memory_allocate((size_t)node->output_count, sizeof *outputs);
    bool succeeded = constants_evaluate(node, recipe->inputs, outputs, error);
    if (succeeded && array_size(&outputs[recipe->port]) != constant_size(constant))
        succeeded = error_set(error, "its value does not have the shape that was inferred");
    if (succeeded) {
        *out = outputs[recipe->port];
        out->shape = constant->shape;
        outputs[recipe->port].owned = false;
    }
    for (int i = 0; i < node->output_count; i++)
        array_free(&outputs[i]);
    free(outputs);
    return succeeded || error_add_context(error, "node %s", node_source_name(node));
}

static void repeat_last_element(const Constant *constant, char *data) {
    size_t width = element_size(constant->type, 1), size = constant_size(constant);
    if (constant->stored == 0) {
        memset(data, 0, size);
    } else if (element_info(constant->type)->bits < 8) {
        int64_t last = constant_integer(constant, constant->stored - 1);
        for (size_t i = constant->stored; i < constant->count; i++)
            elements_store_integers(constant->type, data, i, 1, &last);
    } else {
        char *last = data + (constant->stored - 1) * width;
        for (size_t done = width, all = (size_t)(data + size - last); done < all; done *= 2)
            memcpy(last + done, last, MIN(done, all - done));
    }
}

bool constant_load(const Constant *constant, Array *out, Error *error) {
    *out = (Array){constant->type, constant->shape};
    if (constant->recipe)
        return compute_recipe(constant, out, error);
    if (!constant->bytes)
        return error_set(error, "the model's weights file is missing");
    size_t alignment = MAX(element_size(constant->type, 1), 1);
    if (constant->stored == constant->count && (uintptr_t)constant->bytes % alignment == 0) {
        out->data = (void *)constant->bytes;
        return true;
    }
    if (!array_allocate(out, constant->type, &constant->shape, error))
        return false;
    memcpy(out->data, constant->bytes, element_size(constant->type, constant->stored));
    if (constant->stored < constant->count)
        repeat_last_element(constant, out->data);
    return true;
}

double constant_real(const Constant *constant, size_t index) {
    if (!constant->stored)
        return 0;
    return element_real(constant->type, constant->bytes, MIN(index, constant->stored - 1));
}

int64_t constant_integer(const Constant *constant, size_t index) {
    if (!constant->stored)
        return 0;
    return element_integer(constant->type, constant->bytes, MIN(index, constant->stored - 1));
}

bool constant_is_small(const Constant *constant) {
    return constant && constant->bytes && constant->count <= SMALL_ELEMENTS;
}

bool constant_is_uniform(const Constant *constant, double *value) {
    if (!constant || !constant->bytes || !constant->count || constant->stored > SMALL_ELEMENTS)
        return false;
    *value = constant_real(constant, 0);
    for (size_t i = 1; i < constant->stored; i++)
        if (constant_real(constant, i) != *value)
            return false;
    return true;
}

static bool recipes_same(const Recipe *a, const Recipe *b) {
    if (a == b)
        return true;
    if (a->port != b->port || !node_same_operation(a->node, b->node))
        return false;
    for (int i = 0; i < a->node->input_count; i++)
        if (!constant_same(a->inputs[i], b->inputs[i]))
            return false;
    return true;
}

bool constant_same(const Constant *a, const Constant *b) {
    if (a == b)
        return true;
    if (a->type != b->type || a->stored != b->stored || !shape_same(&a->shape, &b->shape))
        return false;
    if (a->recipe && b->recipe)
        return recipes_same(a->recipe, b->recipe);
    if (!a->bytes || !b->bytes)
        return false;
    return a->bytes == b->bytes ||
           (a->stored <= SMALL_ELEMENTS &&
            memcmp(a->bytes, b->bytes, element_size(a->type, a->stored)) == 0);
}

static void print_element(Text *text, const Constant *constant, size_t index) {
    if (element_is_real(constant->type))
        text_append_real(text, constant_real(constant, index));
    else if (constant->type == TYPE_BOOLEAN)
        text_append(text, constant_integer(constant, index) ? "true" : "false");
    else if (constant->type == TYPE_U64)
        text_format(text, "%llu", (unsigned long long)constant_integer(constant, index));
    else
        text_append_integer(text, constant_integer(constant, index));
}

void constant_print(Text *text, const Constant *constant, size_t limit) {
    if (!constant->bytes || constant->count > limit) {
        text_append(text, element_name(constant->type));
        shape_print(text, NULL, &constant->shape);
        return;
    }
    text_append(text, constant->shape.rank ? "[" : "");
    for (size_t i = 0; i < constant->count; i++) {
        text_append(text, i ? "," : "");
        print_element(text, constant, i);
    }
    text_append(text, constant->shape.rank ? "]" : "");
}
