/* The C functions that rules call: guards after `where`, and builders after `rewrite`. Those here
 * serve all rules. A pass lists its own in Pass.functions, and users' rules may call those too. */
#pragma once

#include "src/rewrite/build.h"
#include "src/rewrite/miss.h"

enum {
    MAX_ARGUMENTS = 8
};

/* What a guard is given. It changes nothing. When `why` asks, a name declared Const may be bound to
 * a tensor that is computed at run time: the guard then judges its shape, and lets its value pass.
 */
typedef struct Guard {
    const Value *arguments;
    Model *model;
    Arena *arena; /* NULL unless the refusal is to be put into words */
    Defect defect;
    bool is_faint; /* set it where the refusal shows a chance likeness, and not a miss */
} Guard;

typedef struct RuleFunction {
    const char *name;
    /* With spaces between. Each is a tensor, unless it ends in ":number", or in ":any". A user's
     * rule may pass any tensor, so one whose producer must have certain ports lists the ops that
     * will do: "select:Select", "pool:MaxPool|AvgPool". With a last "?" it may be a name that the
     * matched choice left unbound, which arrives as VALUE_NONE. */
    const char *parameters;
    const char *summary;
    bool (*guard)(Guard *guard);
    /* It may be forced past a guard's refusal, and must then fail the edit rather than crash. */
    Value (*build)(Edit *edit, const Value *arguments);
} RuleFunction;

#define FUNCTIONS(...) ((const RuleFunction[]){__VA_ARGS__, {0}})

extern const RuleFunction common_functions[];

/* Brings the arguments to the parameters' kinds, in place. False if one does not fit. */
bool function_fit_arguments(const RuleFunction *function, Value *arguments, int count);

static inline Tensor *guard_tensor(const Guard *guard, int index) {
    return guard->arguments[index].kind == VALUE_TENSOR ? guard->arguments[index].tensor : NULL;
}

/* The node that a label names. */
static inline Node *guard_node(const Guard *guard, int index) {
    return guard->arguments[index].tensor->producer;
}

/* Always false. It reads "CULPRIT has FOUND; the rule needs EXPECTED. To make it fire: REMEDY."
 * A NULL culprit is the node that reads the guard's constant. The kind is MISS_ATTRIBUTE unless
 * the guard has set guard->defect.kind since. */
bool guard_refuse(Guard *guard, Node *culprit, const char *found, const char *expected,
                  const char *remedy);
/* Words for guard_refuse. They cost nothing, and are empty, while nobody is asking. */
const char *guard_text(const Guard *guard, const char *format, ...) PRINTF_LIKE(2);
const char *guard_shape(const Guard *guard, const Tensor *tensor);
const char *guard_value(const Guard *guard, const Tensor *tensor);
/* Refuses the node unless the rank of the tensor that it reads is known. */
bool guard_require_rank(Guard *guard, Node *reader, const Tensor *tensor);

/* The axes of a reduction, or the axis of a SoftMax. False if they are not known. */
bool node_axes(const Node *node, AxisSet *axes);
/* A node like `node` on other inputs, with some of its attributes changed. */
NEVER_NULL Tensor *build_variant(Edit *edit, const Node *node, Tensors inputs,
                                 const Attribute *changes, int change_count);
/* Whether it is a Transpose of the last two axes, and of no other. */
bool node_swaps_last_axes(const Node *node);
/* The tensor with its last two axes swapped. A Transpose that made it is merged, or undone. */
NEVER_NULL Tensor *build_last_axes_swapped(Edit *edit, Tensor *tensor);
