/* Nodes, ports and tensors. A model's arena owns them all, and none is freed before the model, so
 * a pointer stays valid at every step; `alive` says whether a node exists at the current one.
 * Everything here is for reading. Readers build graphs with assemble.h, and passes with edit.h. */
#pragma once

#include "src/graph/op.h"

typedef struct Graph Graph;
typedef struct Model Model;

/* An input port, and a link in its tensor's list of readers. */
typedef struct Input {
    Tensor *tensor; /* NULL where an opaque node leaves an optional input out */
    Node *node;
    struct Input *previous, *next;
} Input;

enum {
    MAX_SYMBOLIC_ELEMENTS = 32
};

struct Tensor {
    uint32_t id;
    int port;
    Node *producer;
    Input *first_reader, *last_reader;
    uint32_t reader_count;

    /* Facts, which hold at every step. */
    ElementType type;
    const char *name;         /* in the user's file; NULL for a tensor that a rewrite made */
    const Constant *constant; /* its value if known, whatever its producer is */
    const Dim *elements;      /* of a small integer tensor that is known in part; or NULL */
    uint64_t sources;         /* the Parameters that it depends on, as bits; some share one */
    Shape shape;
};

/* Ties a port of a node to a Parameter or Result of its body, as IR's port_map does. */
typedef struct PortLink {
    int port;
    Node *inner;
    bool sliced; /* one slice an iteration for an input; all iterations joined for an output */
    int64_t axis, start, end, stride, part_size;
} PortLink;

typedef struct BackEdge {
    Node *result, *parameter;
} BackEdge;

/* If has two bodies, then and else; Loop and TensorIterator have one. A body reads outer tensors
 * through links only. The lists are in the model's arena. */
typedef struct Body {
    const char *name; /* "body", "then_body", "else_body"; the file's own for an opaque node */
    Graph *graph;
    PortLink *inputs, *outputs;
    BackEdge *back_edges;
    int input_count, output_count, back_edge_count;
    Node *iteration; /* Loop: the Parameter that counts iterations, or NULL */
    Node *condition; /* Loop: the Result that says whether to go on */
} Body;

/* Op, attributes and bodies never change: a rewrite makes another node. Three ops carry the graph's
 * ends. A Parameter's type and shape are its tensor's, and so is a Const's value. A model input
 * goes by its tensor's name, and a model output by the name of its Result node. */
struct Node {
    /* What a walk over the graph reads comes first, to share a cache line. */
    const Op *op;
    Node *next; /* in topological order, like `previous` and `order` */
    Input *inputs;
    int input_count, output_count, body_count, control_count;
    uint32_t id; /* never reused; below model->node_count */
    bool alive;
    Graph *graph;
    Tensor **outputs;
    uint64_t order;
    Node *previous;

    const char *name; /* unique among a file's nodes; rewrites may repeat one */
    const Attribute *attributes;
    const Attribute *remarks; /* what its file says of it besides its meaning; for writers only */
    int attribute_count, remark_count;
    const Body *bodies;
    Node **controls; /* TensorFlow's control inputs. They may name nodes that are gone. */

    int version; /* of an opaque node: its ONNX opset, or the number in an IR layer's opset */
    uint32_t made_by, removed_by; /* steps; 0 for a node of the file, and for one that lasts */
    const Node *origin;           /* the node of the file that it mainly stands for */
    const char *refusal;          /* why this opaque node could not be lowered, or NULL */
};

typedef LIST(Node *) NodeList;
typedef LIST(Tensor *) TensorList;

struct Graph {
    Model *model;
    uint32_t id;
    Node *owner; /* whose body this is; NULL for the main graph */
    Node *first, *last;
    size_t node_count;
    NodeList ends; /* every Parameter and Result that it has at any step, oldest first */
};

/* Neither is safe across edits. */
#define FOR_EACH_NODE(item, graph)                                                                 \
    for (Node * (item) = (graph)->first; (item); (item) = (item)->next)
#define FOR_EACH_READER(item, tensor)                                                              \
    for (Input * (item) = (tensor)->first_reader; (item); (item) = (item)->next)

static inline bool node_is(const Node *node, const char *op) {
    return node && string_equal(node->op->name, op);
}

static inline bool node_is_const(const Node *node) {
    return node && !node->input_count && node_is(node, "Const");
}

static inline bool node_has_trait(const Node *node, unsigned traits) {
    return (node->op->traits & traits) != 0;
}

/* NULL past the last port, and for an input that is left out. */
static inline Tensor *node_input(const Node *node, int port) {
    return port < node->input_count ? node->inputs[port].tensor : NULL;
}

static inline Node *node_producer(const Node *node, int port) {
    const Tensor *tensor = node_input(node, port);
    return tensor ? tensor->producer : NULL;
}

static inline int input_port(const Input *input) {
    return (int)(input - input->node->inputs);
}

/* Alive, and not inside the body of a node that is gone. */
bool node_is_present(const Node *node);
bool node_is_read(const Node *node);
/* Whether it is a Parameter or a Result. */
bool node_is_end(const Node *node);
/* Whether the two compute the same from the same inputs. Nodes with bodies never do. */
bool node_same_operation(const Node *a, const Node *b);
/* Its origin's name: what the user's file calls it. */
const char *node_source_name(const Node *node);
/* A copy of its input tensors, in the model's arena. */
Tensors node_inputs(const Node *node);

/* A node whose op has a row has every attribute of that row, in its order and of its kind. For
 * other nodes the getters give `fallback`, or an empty list, if the attribute is absent or of
 * another kind. node_integer also reads booleans, element types and whole reals. */
const Value *node_attribute(const Node *node, const char *name);
int64_t node_integer(const Node *node, const char *name, int64_t fallback);
double node_real(const Node *node, const char *name, double fallback);
const char *node_string(const Node *node, const char *name, const char *fallback);
bool node_flag(const Node *node, const char *name);
ElementType node_type(const Node *node, const char *name);
Integers node_integers(const Node *node, const char *name);
Reals node_reals(const Node *node, const char *name);
Strings node_strings(const Node *node, const char *name);

/* The reader, if there is exactly one input port that reads the tensor. */
Node *tensor_only_reader(const Tensor *tensor);
/* One tensor, or the outputs of two Const nodes of the same value. */
bool tensor_same(const Tensor *a, const Tensor *b);
/* These four fail for NULL, and for a value that is not known and at hand. */
bool tensor_integer(const Tensor *tensor, int64_t *value); /* of a tensor with one element */
bool tensor_real(const Tensor *tensor, double *value);
bool tensor_is_true(const Tensor *tensor);
/* The number of elements copied, or -1; also if there are more than `capacity`. */
int tensor_integers(const Tensor *tensor, int64_t *values, int capacity);
/* The same, where elements may be symbols or unknown: only their number must be known. */
int tensor_dims(const Tensor *tensor, Dim *values, int capacity);
/* The known axes of a tensor of that rank. False if they are not known, or out of range. */
bool tensor_axes(const Tensor *tensor, int rank, AxisSet *axes);
/* "f32[batch,128]". */
void tensor_print_type(Text *text, const Symbols *symbols, const Tensor *tensor);
Label tensor_label(const Symbols *symbols, const Tensor *tensor);

/* These append to a list of the caller's. Inputs and outputs come in the model's order. */
void graph_list_parameters(const Graph *graph, NodeList *list);
void graph_list_results(const Graph *graph, NodeList *list);
/* Every node in order, each followed by the nodes of its bodies. */
void graph_list_nodes(const Graph *graph, NodeList *list);
int graph_depth(const Graph *graph);
