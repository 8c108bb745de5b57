/* A place where a pass came near to firing, and the thing that stood in its way. */
#pragma once

#include "src/graph/graph.h"

typedef enum MissKind {
    MISS_OP,           /* another op stands where the pattern wants one, or a node is missing */
    MISS_INTERPOSED,   /* an extra node sits between two nodes of the pattern */
    MISS_OPERAND,      /* two places that must be one tensor are two */
    MISS_CONSTANT,     /* a constant has another value */
    MISS_NOT_CONSTANT, /* an operand is computed at run time */
    MISS_ATTRIBUTE,    /* axes, keep_dims, shape, type or another guard */
    MISS_SHARED,       /* an inner tensor has an outside reader, or is a model output */
    MISS_ORDER,        /* the pattern was whole at another step */
    MISS_DISABLED,     /* it matches, and the pass is switched off */
} MissKind;

typedef struct Defect {
    MissKind kind;
    Node *culprit; /* for a wrong operand or constant, the node that reads it */
    Node *related; /* the other party (the reader, the constant), or NULL */
    const char *expected, *found;
    const char *message;     /* one sentence that names the culprit */
    const char *remedy;      /* what would make it fire, starting with a verb */
    const char *start, *end; /* the part of the rule's pattern at fault, or NULL */
} Defect;

/* One node of a pattern beside the model's node that stands there. Either may be missing. */
typedef struct MissRow {
    const char *pattern; /* "Divide(x, 1.41421)", with inner patterns cut short */
    Node *node;
    bool at_fault;
} MissRow;

enum {
    MAX_DEFECTS = 3
};

typedef struct Miss {
    int pass; /* its index in the pipeline */
    const char *rule;
    const char *pattern; /* the rule's pattern on one line; NULL for a C pass */
    size_t step;         /* at which its nodes are present */
    Node *site;          /* the node that the rewrite would have replaced */
    int matched, of;     /* nodes of the pattern */
    Defect defects[MAX_DEFECTS];
    int defect_count;
    const MissRow *rows; /* inputs first */
    int row_count;
    const struct Match *match; /* NULL for a C pass */
    bool is_faint; /* perhaps a chance likeness: listed only when the pass or node is asked about */
} Miss;

typedef LIST(Miss) MissList;

const char *miss_kind_name(MissKind kind);
