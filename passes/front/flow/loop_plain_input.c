/* A variable that the body hands on unchanged is its initial value, inside the loop and after it.
 */
#include "passes/front/flow/draft.h"
#include "passes/front/flow/loop_example.h"

static bool make_inputs_plain(PassRun *run, Draft *draft) {
    (void)run;
    bool changed = false;
    for (size_t i = 0; i < draft->inputs.count; i++) {
        LoopInput *input = draft->inputs.items[i];
        if (input_is_invariant(input) && input->next) {
            draft_make_plain(draft, input);
            changed = true;
        }
    }
    return changed;
}

static void make_all_inputs_plain(PassRun *run) {
    draft_visit_loops(run, "plain input", make_inputs_plain);
}

const Pass loop_plain_input_pass = {
    .name = "loop-plain-input",
    .phase = PHASE_FRONT,
    .summary = "Passes a loop whole the tensors that it only reads",
    .formula = "a variable x with next x = x -> an input without back edge or output",
    .condition = "The body does not change it. In TensorFlow 1 this is every constant Enter.",
    .benefit = "Weights keep their shapes and values inside the body, and are not copied around.",
    .example = EXAMPLE_LOOP,
    .orderings = ORDERINGS({.after = "loop-condition", .reason = "the condition reads variables"}),
    .run = make_all_inputs_plain,
};
