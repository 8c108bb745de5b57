/* What the parts of the ONNX reader share. The unpacked file lives in the model's arena, so nodes
 * and tensors borrow their names from it. */
#pragma once

#include "src/formats/formats.h"
#include "src/formats/onnx/onnx.pb-c.h"
#include "src/formats/protobuf/protobuf.h"
#include "src/graph/assemble.h"

enum {
    ONNX_MAX_ATTRIBUTES = 256, /* of one node */
};

typedef struct OnnxReader {
    Model *model;
    const MappedFile *file;
    const Progress *progress;
    Error *error;
    Map functions;      /* by onnx_function_key */
    Map external_files; /* by the location that the model gives */
    Map placeholders;   /* names of dimensions that do not stand for one size */
    size_t arena_limit; /* past which functions are not expanded further */
} OnnxReader;

/* What a name stands for. It may be read before it is defined, as files need not be sorted. */
typedef struct Binding {
    const char *name; /* that its tensor gets */
    Tensor *tensor;
    bool is_absent;       /* an optional input that a function's caller left out */
    bool may_be_captured; /* a graph's name, not a function's */
} Binding;

typedef struct PendingInput {
    Node *node;
    int port;
    Binding *binding;
} PendingInput;

/* An outer tensor that a body reads, and the Parameter that stands for it there. */
typedef struct Capture {
    Binding *outer;
    Node *parameter;
} Capture;

typedef LIST(Capture) CaptureList;

/* One graph while it is read. The functions that it calls are expanded into it. */
typedef struct GraphReading {
    Graph *graph;
    struct NameScope *outer; /* where a body's node stands; NULL for the main graph */
    int depth;
    LIST(PendingInput) pending;
    CaptureList captures;
} GraphReading;

/* One call of a local function. */
typedef struct FunctionCall {
    const Onnx__Function *function;
    const Onnx__Node *node;
    const struct FunctionCall *caller;
    const char *name; /* goes before the names of its nodes and tensors */
    int depth;
} FunctionCall;

/* The names of one graph, or of one call. */
typedef struct NameScope {
    OnnxReader *reader;
    GraphReading *reading;
    const FunctionCall *call; /* the innermost one, or NULL */
    const Map *opsets;        /* domain to Onnx__Opset */
    bool is_function;
    Map bindings;
} NameScope;

/* names.c */
NEVER_NULL Binding *onnx_binding(NameScope *scope, const char *name);
/* The name with that of the call before it, if there is one. */
const char *onnx_scoped_name(const NameScope *scope, const char *name);
bool onnx_define(OnnxReader *reader, Binding *binding, Tensor *tensor);
/* Now if the binding is defined, and otherwise in onnx_connect_pending. */
void onnx_connect(GraphReading *reading, Node *node, int port, Binding *binding);
/* Gives an undefined name of a body the outer tensor of that name. False if there can be none. */
bool onnx_capture(GraphReading *reading, Binding *binding);
bool onnx_connect_pending(OnnxReader *reader, GraphReading *reading);

/* graphs.c */
/* Reads into scope->reading->graph. */
bool onnx_read_graph(NameScope *scope, const Onnx__Graph *source);

/* nodes.c */
bool onnx_read_nodes(NameScope *scope, Onnx__Node *const *nodes, size_t count);
/* "" for the default domain, which has two names. */
const char *onnx_domain(const char *domain);
void onnx_index_opsets(Map *map, Onnx__Opset *const *opsets, size_t count);
/* Its own name, or else its first output's, within the call that it is part of. */
const char *onnx_node_name(const NameScope *scope, const Onnx__Node *source);
/* An opaque node that stands for something that graphstep cannot hold, and refuses export. */
NEVER_NULL Node *onnx_add_refused(Graph *graph, const char *op, const char *name,
                                  const char *refusal);
/* A Const, or a refused node if graphstep lacks the element type. NULL on an error. */
Node *onnx_add_tensor(NameScope *scope, const char *name, const Onnx__Tensor *source);

/* functions.c */
const char *onnx_function_key(Arena *arena, const char *domain, const char *name,
                              const char *overload);
/* NULL if the node calls no local function. */
const Onnx__Function *onnx_find_function(OnnxReader *reader, const Onnx__Node *source);
bool onnx_expand_call(NameScope *caller, const Onnx__Node *source, const Onnx__Function *function);
/* The attribute itself, or the caller's that it refers to; NULL if the caller gives none. */
const Onnx__Attribute *onnx_resolve_attribute(const FunctionCall *call,
                                              const Onnx__Attribute *attribute);

/* tensors.c: NULL on an error. The element type must be one that graphstep has. */
const Constant *onnx_read_constant(OnnxReader *reader, const Onnx__Tensor *source);

/* external.c: finds the `size` bytes of a tensor that is stored in another file. */
bool onnx_find_external(OnnxReader *reader, const Onnx__Tensor *source, size_t size,
                        const MappedFile **file, Bytes *bytes);
