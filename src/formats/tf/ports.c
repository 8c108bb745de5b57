#include "src/formats/tf/ports.h"

enum {
    MAX_NAMED_OUTPUTS = 7
};

typedef struct Output {
    const char *name;
    const char *type_attribute; /* NULL where the type is fixed */
    ElementType type;           /* without that attribute: a SavedModel leaves defaults out */
} Output;

struct PortRow {
    const char *ops;
    Output outputs[MAX_NAMED_OUTPUTS]; /* a sole one goes by any name */
    const char *count_attribute;       /* the sole output is a list: its length, or its types */
};

#define BATCH_NORM_OUTPUTS                                                                         \
    {"y", "T"}, {"batch_mean"}, {"batch_variance"}, {"reserve_space_1"}, {                         \
        "reserve_space_2"                                                                          \
    }

static const PortRow port_rows[] = {
    {"NoOp Assert ControlTrigger PrintV2 AssignVariableOp AssignAddVariableOp AssignSubVariableOp "
     "SaveV2 MergeV2Checkpoints DisableCopyOnRead TensorArrayCloseV3"},
    {"Equal NotEqual Less LessEqual Greater GreaterEqual ApproximateEqual IsNan IsInf IsFinite "
     "LogicalAnd LogicalOr LogicalNot All Any LoopCond InTopK InTopKV2 IsVariableInitialized",
     {{"", NULL, TYPE_BOOLEAN}}},
    {"Rank TensorArraySizeV3 TensorListLength Bucketize", {{"", NULL, TYPE_I32}}},
    {"Shape Size VariableShape LowerBound UpperBound", {{"", "out_type", TYPE_I32}}},
    {"ArgMax ArgMin", {{"", "output_type", TYPE_I64}}},
    {"Where", {{"", NULL, TYPE_I64}}},
    {"Range", {{"", "Tidx", TYPE_I32}}},
    {"Bitcast", {{"", "type"}}},
    {"Dequantize", {{"", "dtype", TYPE_F32}}},
    {"ComplexAbs Real Imag Angle", {{"", "Tout", TYPE_F32}}},
    {"Complex AsString", {{""}}},
    {"ResizeBilinear ResizeBicubic ResizeArea CropAndResize ScaleAndTranslate TensorArrayWriteV3 "
     "TensorArrayScatterV3 TensorArraySplitV3",
     {{"", NULL, TYPE_F32}}},
    {"NonMaxSuppression NonMaxSuppressionV2 NonMaxSuppressionV3", {{"", NULL, TYPE_I32}}},

    {"Split SplitV", {{"", "T"}}, "num_split"},
    {"Unpack", {{"", "T"}}, "num"},
    {"DynamicPartition", {{"", "T"}}, "num_partitions"},
    {"ShapeN", {{"", "out_type", TYPE_I32}}, "N"},
    {"ConcatOffset", {{"", "shape_type", TYPE_I32}}, "N"},
    {"IdentityN", {{"", "T"}}, "T"},
    {"RestoreV2", {{"", "dtypes"}}, "dtypes"},

    {"Switch RefSwitch", {{"output_false", "T"}, {"output_true", "T"}}},
    {"Merge RefMerge", {{"output", "T"}, {"value_index", NULL, TYPE_I32}}},
    {"TensorArrayV3", {{"handle"}, {"flow", NULL, TYPE_F32}}},
    {"TensorArrayConcatV3", {{"value", "dtype"}, {"lengths", NULL, TYPE_I64}}},
    {"TensorListPopBack", {{"output_handle"}, {"tensor", "element_dtype"}}},
    {"TensorListConcat TensorListConcatV2",
     {{"tensor", "element_dtype"}, {"lengths", NULL, TYPE_I64}}},
    {"TensorListGetItem TensorListStack TensorListGather", {{"", "element_dtype"}}},
    {"FusedBatchNorm FusedBatchNormV2", {BATCH_NORM_OUTPUTS}},
    {"FusedBatchNormV3", {BATCH_NORM_OUTPUTS, {"reserve_space_3"}}},
    {"TopK TopKV2", {{"values", "T"}, {"indices", "index_type", TYPE_I32}}},
    {"Unique", {{"y", "T"}, {"idx", "out_idx", TYPE_I32}}},
    {"UniqueWithCounts",
     {{"y", "T"}, {"idx", "out_idx", TYPE_I32}, {"count", "out_idx", TYPE_I32}}},
    {"MaxPoolWithArgmax", {{"output", "T"}, {"argmax", "Targmax", TYPE_I64}}},
    {"SoftmaxCrossEntropyWithLogits SparseSoftmaxCrossEntropyWithLogits",
     {{"loss", "T"}, {"backprop", "T"}}},
    {"NonMaxSuppressionV4",
     {{"selected_indices", NULL, TYPE_I32}, {"valid_outputs", NULL, TYPE_I32}}},
    {"NonMaxSuppressionV5",
     {{"selected_indices", NULL, TYPE_I32},
      {"selected_scores", "T"},
      {"valid_outputs", NULL, TYPE_I32}}},
    {"CombinedNonMaxSuppression",
     {{"nmsed_boxes", NULL, TYPE_F32},
      {"nmsed_scores", NULL, TYPE_F32},
      {"nmsed_classes", NULL, TYPE_F32},
      {"valid_detections", NULL, TYPE_I32}}},
};

/* An op without a row gives the type of the first of these that it has. */
static const char *const usual_type_attributes[] = {"dtype", "out_type", "DstT", "Tparams", "T"};

void tf_ports_index(Arena *arena, Map *rows) {
    for (size_t i = 0; i < COUNT_OF(port_rows); i++) {
        char *rest = arena_string(arena, port_rows[i].ops);
        while (rest)
            map_put(rows, strsep(&rest, " "), &port_rows[i]);
    }
}

static int count_named(const PortRow *row) {
    int count = 0;
    while (count < MAX_NAMED_OUTPUTS && row->outputs[count].name)
        count++;
    return count;
}

int64_t tf_ports_count(const PortRow *row, const Tf__NodeDef *node) {
    if (!row)
        return 1;
    if (!row->count_attribute)
        return count_named(row);
    const Tf__AttrValue *count = tf_find_attribute(node, row->count_attribute);
    if (!count)
        return -1;
    return count->list ? (int64_t)count->list->n_type : count->i;
}

static ElementType type_in(const Tf__AttrValue *attribute, int port) {
    const Tf__AttrList *list = attribute->list;
    return tf_element_type(list && (size_t)port < list->n_type ? list->type[port]
                                                               : attribute->type);
}

static ElementType usual_type(const Tf__NodeDef *node) {
    for (size_t i = 0; i < COUNT_OF(usual_type_attributes); i++) {
        const Tf__AttrValue *attribute = tf_find_attribute(node, usual_type_attributes[i]);
        if (attribute)
            return tf_element_type(attribute->type);
    }
    return TYPE_UNKNOWN;
}

ElementType tf_ports_type(const PortRow *row, const Tf__NodeDef *node, int port) {
    if (!row)
        return port == 0 ? usual_type(node) : TYPE_UNKNOWN;
    const Output *output = &row->outputs[row->count_attribute ? 0 : port];
    const Tf__AttrValue *attribute =
        output->type_attribute ? tf_find_attribute(node, output->type_attribute) : NULL;
    return attribute ? type_in(attribute, port) : output->type;
}

int tf_ports_find(const PortRow *row, const char *name, size_t length) {
    int count = count_named(row);
    for (int port = 0; port < count; port++) {
        const char *known = row->outputs[port].name;
        if (count == 1 || (strncmp(known, name, length) == 0 && known[length] == '\0'))
            return port;
    }
    return -1;
}
