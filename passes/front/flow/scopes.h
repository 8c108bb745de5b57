/* Finds the loop frame or the branch in which each tensor of a TensorFlow 1 graph lives. Control
 * inputs count here: they alone tie a constant to its branch. */
#pragma once

#include "src/graph/model.h"

#define ENTER "tf.Enter tf.RefEnter"
#define EXIT "tf.Exit tf.RefExit"
#define MERGE "tf.Merge tf.RefMerge"
#define SWITCH "tf.Switch tf.RefSwitch tf._SwitchN"
#define NEXT_ITERATION "tf.NextIteration tf.RefNextIteration"
#define FLOW_PRIMITIVES ENTER " " EXIT " " MERGE " " SWITCH " " NEXT_ITERATION " tf.LoopCond"

/* A loop's frame, or one side of a condition. NULL stands for the graph itself. */
typedef struct FlowScope {
    struct FlowScope *parent;
    int depth;
    uint32_t id;
    const char *frame; /* its name; NULL for a branch */
    NodeList nodes;    /* of a frame: its Enters, Merges and LoopCond */
    Tensor *predicate;
    int side, side_count; /* the Switch's output, of so many: 0 is false and 1 is true */
    bool is_numbered;     /* the predicate is an index, as in tf.switch_case */
} FlowScope;

typedef struct JoinSide {
    const FlowScope *scope;
    int port; /* of the Merge */
} JoinSide;

/* A Merge that ends a condition. */
typedef struct Join {
    Node *merge;
    const JoinSide
        *sides; /* by their number; NULL unless the inputs are the sides of one condition */
} Join;

typedef struct Scopes {
    Arena arena;
    LIST(FlowScope *) frames;
    LIST(Join) joins;
    NodeList switches; /* those of conditions */
    Map of_nodes, of_tensors, frame_names, branches;
    uint32_t count;
} Scopes;

/* Looks at all that the outputs of the model and its bodies depend on, unless it has no Switch. */
Scopes scopes_find(Model *model);
const FlowScope *scope_of(const Scopes *scopes, const Tensor *tensor);
void scopes_free(Scopes *scopes);

/* The tensor that decides a Switch, past identities and the Switches of outer conditions. */
Tensor *switch_predicate(const Node *node);
/* The side that a constant predicate chooses, or -1. */
int predicate_side(const Tensor *predicate, int side_count);
/* For a loop's Merge, the port that NextIteration feeds; otherwise -1. */
int merge_back_port(const Node *merge);
