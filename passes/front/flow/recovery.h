/* The two halves of control-flow-recovery. Each leaves the graph as it is, and records a miss,
 * where the nodes are not as TensorFlow's own builders make them. */
#pragma once

#include "passes/front/flow/scopes.h"
#include "src/rewrite/pass.h"

/* Turns a frame that has no loop or condition left inside it into a tf.While. */
void recover_while(PassRun *run, const Scopes *scopes, const FlowScope *scope);
/* Turns the first few of these Merges, which share their condition, into a tf.If or tf.Case.
 * Returns how many it has dealt with. */
size_t recover_if(PassRun *run, const Scopes *scopes, const Join *joins, size_t count);

/* Commits, or records the edit's failure as a miss at its root. */
void recovery_commit(PassRun *run, Edit *edit);
/* A body whose links are zeroed, and whose graph is empty and now receives the edit's nodes. */
Body recovery_open_body(Edit *edit, const char *name, size_t input_count, size_t output_count);
/* The name without its last part: "rnn/while" for "rnn/while/LoopCond". */
const char *recovery_name(Model *model, const char *name);
