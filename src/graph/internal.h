/* What the files of src/graph share, and nothing else may use: the making and linking of nodes,
 * and the journal's entries. */
#pragma once

#include "src/graph/model.h"

/* What a model keeps for each op. */
typedef struct OpEntry {
    const Op *op;
    NodeList nodes;           /* every one that it has had, at any step */
    const Attribute *presets; /* shared by the nodes that set no attribute */
    int least_inputs, most_inputs, least_outputs, most_outputs;
} OpEntry;

NEVER_NULL OpEntry *model_op_entry(Model *model, const Op *op);

/* In no list yet, and without outputs. */
NEVER_NULL Node *node_create(Graph *graph, const Op *op, const char *name, int input_count);
void node_create_outputs(Node *node, int count);
/* Enters it in its op's list and, if it is an end, in its graph's. */
void node_register(Node *node);
bool node_set_attributes(Node *node, const Attribute *attributes, int count, Error *error);
/* Whether its row allows these inputs. */
bool node_check_inputs(const Node *node, Error *error);

/* Unlinking leaves a node's or an input's own pointers, from which it can be linked again. */
void node_link(Node *node, Node *before);
void node_unlink(Node *node);
void input_link(Input *input, Input *after);
void input_append(Input *input);
void input_unlink(Input *input);

typedef enum JournalKind {
    JOURNAL_ADD,
    JOURNAL_REMOVE,
    JOURNAL_MOVE,
    JOURNAL_SET_INPUT,
    JOURNAL_DROP_CONTROLS,
} JournalKind;

struct JournalEntry {
    JournalKind kind;
    int number; /* SET_INPUT: the port; DROP_CONTROLS: how many there were */
    Node *node;
    union {
        struct {
            Node *before; /* ADD and MOVE: where it goes */
            Node *former; /* ADD: the owner that its bodies had; MOVE: the node that followed it */
        };
        struct {
            Tensor *old_tensor, *new_tensor;
            Input *old_previous;
        };
    };
};

/* Applies the entry, and adds it to the journal. */
void journal_record(History *history, JournalEntry entry);
/* Undoes and forgets the entries from `first` on. */
void journal_roll_back(History *history, size_t first);
/* Notes on each node that the rewrite removes that it does so at `step`. */
void journal_mark_removals(const History *history, const Rewrite *rewrite, size_t step);
