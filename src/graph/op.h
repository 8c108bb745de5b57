/* What an op is: its ports and attributes, its shape inference and its evaluation. src/ops holds
 * the rows. An op without a row ("onnx.Conv", "tf.Enter", "ir.Foo") is opaque. */
#pragma once

#include "src/graph/value.h"

typedef struct Node Node;

/* The outputs arrive with nothing known. `infer` sets their type and shape, as far as the inputs
 * tell: any type, rank or dimension may be unknown. It may also set `elements`. It fails, giving
 * the cause only, where the inputs cannot be right. Evaluation runs it too, with every input
 * constant, so a kernel may rely on all that it checks. It reads tensors from here, never from the
 * node, which is there for attributes and bodies. */
typedef struct Inference {
    const Node *node;
    Tensor *const *inputs;
    int input_count;
    Tensor *const *outputs;
    int output_count;
    Symbols *symbols; /* NULL in evaluation */
    Arena *arena;
    Error *error;
} Inference;

/* Outputs whose inferred shape is static arrive allocated and uninitialised. Any other has NULL
 * data and its inferred type, and the kernel allocates it. */
typedef struct Evaluation {
    const Node *node;
    const Array *inputs;
    int input_count;
    Array *outputs;
    int output_count;
    Error *error;
} Evaluation;

typedef struct AttributeSpec {
    const char *name; /* as in IR */
    ValueKind kind;
    const char *fallback; /* in IR's spelling; NULL if the attribute is required */
    const char *choices;  /* for a string, "add|max"; NULL for any */
} AttributeSpec;

#define ATTRIBUTES(...) ((const AttributeSpec[]){__VA_ARGS__, {0}})

typedef enum OpTrait {
    OP_ELEMENTWISE = 1 << 0, /* an output element depends on the inputs' elements at its place */
    OP_COMMUTATIVE = 1 << 1,
    OP_REDUCTION = 1 << 2,   /* (data, axes) with keep_dims */
    OP_KEEPS_BYTES = 1 << 3, /* the output is input 0 in another shape; needs no kernel */
    OP_MOVES_DATA = 1 << 4,  /* only copies elements of its untyped inputs, so symbols survive */
    OP_RANDOM = 1 << 5,      /* never folded or shared */
    OP_OPAQUE = 1 << 6,
    OP_BACK_EDGE = 1 << 7,   /* its readers may come before it: tf.NextIteration */
    OP_OWNS_SHAPES = 1 << 8, /* has bodies: evaluation skips `infer`, and the kernel allocates */
} OpTrait;

typedef struct Op {
    const char *name;    /* the layer type in IR */
    const char *version; /* "opset1" */
    const char *summary; /* one line */
    /* Port names, with spaces between. "axes:i64" gives the type that a literal gets there; any
     * other literal takes the type of the untyped inputs. A last "?" marks an optional port, and
     * a last "*" one that repeats: "data begin:i64 end:i64 value?", "inputs*". */
    const char *inputs;
    const char *outputs;             /* NULL means "output" */
    const AttributeSpec *attributes; /* ends with a zeroed row; may be NULL */
    unsigned traits;
    bool (*infer)(Inference *inference);
    bool (*evaluate)(Evaluation *evaluation);
    /* For outputs that end in "*", unless the op has bodies. Negative if that is not known. */
    int (*count_outputs)(const Node *node);
    const void *detail; /* for functions that several rows share */
} Op;

/* Arrays of rows that end with a zeroed row; the list ends with NULL. */
typedef const Op *const *OpFamilies;

typedef struct PortSpec {
    char name[40];
    ElementType literal_type;
} PortSpec;

/* The name is empty where the op has none for that port. */
PortSpec op_input_spec(const Op *op, int port);
PortSpec op_output_spec(const Op *op, int port);
/* `most` is MAX_PORTS for a port that repeats. */
void op_count_ports(const char *ports, int *least, int *most);

/* Runs the node's op on `inputs`, one for each input port. The caller frees the outputs, which
 * never borrow from the inputs. The error gives the cause only. Safe on several threads. */
bool op_evaluate(const Node *node, const Array *inputs, Array *outputs, Error *error);
bool op_can_evaluate(const Op *op);
/* Opaque, and not an unknown layer of IR, which could be written back. */
bool op_is_of_framework(const Op *op);
/* Each is NULL if there is none of that name. */
const Op *op_find(OpFamilies families, const char *name);
const AttributeSpec *op_find_attribute(const Op *op, const char *name);
/* Always false. The error offers the nearest name. */
bool op_fail_unknown(OpFamilies families, const char *name, Error *error);
