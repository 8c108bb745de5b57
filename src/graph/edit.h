/* The only way in which a pass changes a graph. One Edit is one rewrite:
 *
 *     Edit edit = edit_begin(model, pass, "rule", root);
 *     edit_replace(&edit, root, BUILD(&edit, "Swish($0)", x));
 *     edit_commit(&edit);
 *
 * The first failure sticks. Later calls do nothing and hand back placeholders, never NULL, so the
 * code between begin and commit needs no checks; commit then undoes the whole rewrite. The edits
 * keep the nodes in topological order, moving some where they must. */
#pragma once

#include "src/graph/model.h"

typedef struct Edit {
    Model *model;
    Node *root;       /* gives new nodes their names and origin */
    Graph *graph;     /* where new nodes go: the root's graph, */
    Node *before;     /* before this node: the root. NULL is the end. See edit_move_to. */
    bool keep_unused; /* leave nodes in place that this rewrite robs of their last reader */
    bool fold;        /* a new node on Const inputs becomes a Const at once; set after the front */
    bool failed;
    Error *error; /* the cause of the failure, until the model's next rewrite */

    Rewrite rewrite;
    uint32_t first_node, first_tensor;
} Edit;

/* The history must be at its last step. `rule` is borrowed. With no root, nodes go to the end of
 * the main graph. */
Edit edit_begin(Model *model, int pass, const char *rule, Node *root);
/* Removes the nodes that the rewrite left without readers, and records it unless it is empty.
 * After a failure it undoes the rewrite and returns false. */
bool edit_commit(Edit *edit);
void edit_fail(Edit *edit, const char *format, ...) PRINTF_LIKE(2);
/* Sends the next nodes to another place, such as a body. */
void edit_move_to(Edit *edit, Graph *graph, Node *before);

typedef struct NodeSpec {
    const Op *op;
    const char *name; /* borrowed; NULL derives one from the root's */
    Tensors inputs;
    const Attribute *attributes; /* copied */
    int attribute_count;
    int output_count;   /* for an opaque op, or one with bodies */
    const Body *bodies; /* borrowed from the model's arena */
    int body_count;
    int version;
    const Node *origin; /* NULL for the root's */
} NodeSpec;

/* Adds a node and infers its outputs. BUILD, in src/rewrite/build.h, is the short way to this. */
NEVER_NULL Node *edit_add(Edit *edit, const NodeSpec *spec);
/* What makes a node like this one, under its name. */
NodeSpec node_spec(const Node *node);
/* A node like `node` on other inputs, with a name derived from the root's. */
NEVER_NULL Node *edit_add_like(Edit *edit, const Node *node, Tensors inputs);
NEVER_NULL Tensor *edit_add_constant(Edit *edit, const Constant *constant);
/* What to hand back in place of a tensor, once the edit has failed. */
NEVER_NULL Tensor *edit_placeholder(Edit *edit);
/* For bodies; assemble_graph gives an empty one. `name` may be NULL. */
NEVER_NULL Node *edit_add_parameter(Edit *edit, const char *name, ElementType type,
                                    const Shape *shape);
NEVER_NULL Node *edit_add_result(Edit *edit, const char *name, Tensor *tensor);

/* Removes `node`; each of `tensors` takes the place of one of its outputs, and holds the same
 * values. A new tensor's producer takes over the old tensor itself, and the first takes the node's
 * name. Readers are rewired to any other. An output that nothing reads may get NULL, or none.
 * Fails if a replacement has another type or shape. Afterwards, use `node->outputs` no more, nor
 * `tensors`: ask a reader. */
void edit_replace_outputs(Edit *edit, Node *node, Tensors tensors);
void edit_replace(Edit *edit, Node *node, Tensor *tensor);
/* With all the outputs of `replacement`. */
void edit_replace_node(Edit *edit, Node *node, Node *replacement);

void edit_set_input(Edit *edit, Node *node, int port, Tensor *tensor);
/* Rewires the readers of `from`, except those that this rewrite added. */
void edit_redirect(Edit *edit, Tensor *from, Tensor *to);
/* Its readers must be removed or rewired before the commit. */
void edit_remove(Edit *edit, Node *node);
void edit_drop_controls(Edit *edit, Node *node);
