#include "src/formats/tf/signature.h"

#include "src/formats/tf/ends.h"
#include "src/formats/tf/values.h"
#include "src/graph/assemble.h"

#define SERVING_SIGNATURE "serving_default"

/* TensorFlow keeps its own set-up under names such as __saved_model_init_op. */
static bool is_public(const Tf__SignatureEntry *entry) {
    return entry->value && !string_starts_with(entry->key, "__");
}

static const Tf__SignatureDef *choose_signature(const Tf__MetaGraph *meta, const char *name,
                                                Error *error) {
    const Tf__SignatureDef *named = NULL, *last = NULL;
    Text names = {0};
    int count = 0;
    for (size_t i = 0; i < meta->n_signature_def; i++) {
        const Tf__SignatureEntry *entry = meta->signature_def[i];
        if (!is_public(entry))
            continue;
        last = entry->value;
        if (string_equal(entry->key, name ? name : SERVING_SIGNATURE))
            named = last;
        text_format(&names, "%s%s", count++ ? ", " : "", entry->key);
    }
    if (count == 0)
        error_write(error, "the SavedModel has no signature: save it with "
                           "tf.saved_model.save(model, folder, signatures=function)");
    else
        error_write(error,
                    "the SavedModel has no signature '%s': choose one of %s with --signature",
                    name ? name : SERVING_SIGNATURE, text_string(&names));
    text_free(&names);
    return !name && count == 1 ? last : named;
}

static int compare_keys(const void *a, const void *b) {
    return strcmp((*(Tf__TensorEntry *const *)a)->key, (*(Tf__TensorEntry *const *)b)->key);
}

typedef bool AddEnd(Tensor **tensor, const Tf__TensorEntry *entry, Error *error);

static bool add_input(Tensor **tensor, const Tf__TensorEntry *entry, Error *error) {
    Tensor *fed = *tensor;
    const Tf__TensorInfo *info = entry->value;
    if (node_is(fed->producer, "Parameter"))
        return error_set(error, "another input is the same tensor");
    fed->type = tf_element_type(info->dtype);
    if (fed->type == TYPE_UNKNOWN)
        return error_set(error, "its type is %s, and only numbers can be fed",
                         tf_type_name(info->dtype));
    if (fed->shape.rank == RANK_UNKNOWN && info->tensor_shape &&
        !tf_shape(info->tensor_shape, &fed->shape, error))
        return false;
    *tensor = tf_make_input(fed, entry->key);
    return true;
}

static bool add_output(Tensor **tensor, const Tf__TensorEntry *entry, Error *error) {
    (void)error;
    assemble_result((*tensor)->producer->graph, entry->key, *tensor);
    return true;
}

static bool add_end(Map *tensors, const Tf__TensorEntry *entry, AddEnd *add, Error *error) {
    if (!entry->value || !entry->value->name[0])
        return error_set(error, "only dense tensors are supported");
    Tensor *tensor = map_get(tensors, entry->value->name);
    if (!tensor)
        return error_set(error, "the graph has no tensor '%s'", entry->value->name);
    if (!add(&tensor, entry, error))
        return false;
    map_put(tensors, entry->value->name, tensor);
    return true;
}

static bool add_ends(Map *tensors, Tf__TensorEntry **entries, size_t count, AddEnd *add,
                     Error *error) {
    if (count > 1)
        qsort(entries, count, sizeof *entries, compare_keys);
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && string_equal(entries[i]->key, entries[i - 1]->key))
            return error_set(error, "the signature has '%s' twice", entries[i]->key);
        if (!add_end(tensors, entries[i], add, error))
            return error_add_context(error, "'%s' in the signature", entries[i]->key);
    }
    return true;
}

bool tf_apply_signature(Model *model, const Tf__MetaGraph *meta, const char *name, Error *error) {
    const Tf__SignatureDef *signature = choose_signature(meta, name, error);
    if (!signature)
        return false;
    Map tensors = {0};
    FOR_EACH_NODE (node, model->graph)
        for (int port = 0; port < node->output_count; port++)
            map_put(&tensors, node->outputs[port]->name, node->outputs[port]);
    bool ok = add_ends(&tensors, signature->inputs, signature->n_inputs, add_input, error) &&
              add_ends(&tensors, signature->outputs, signature->n_outputs, add_output, error);
    map_free(&tensors);
    return ok;
}
