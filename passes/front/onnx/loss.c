/* The classification losses, which some exporters leave in a model. */
#include "passes/front/onnx/families.h"

/* The weight of each target's class, and 0 where `counts`, which may be NULL, is false. */
static Tensor *weigh_targets(Lower *lower, Tensor *scores, Tensor *classes, Tensor *counts) {
    Edit *edit = lower->edit;
    Tensor *table = lower_input(lower, 2);
    Tensor *weights = table ? BUILD(edit, "Gather($0, $1, 0)", table, classes)
                            : BUILD(edit, "Broadcast(like($0, 1), ShapeOf($1))", scores, classes);
    return counts ? BUILD(edit, "Select($0, $1, 0)", counts, weights) : weights;
}

static Tensor *negative_likelihood(Lower *lower, Tensor *scores) {
    Edit *edit = lower->edit;
    const char *reduction =
        onnx_choose(lower, "reduction",
                    SPELLINGS({"mean", "Divide(ReduceSum(Reshape($0, [-1]), [0]), "
                                       "ReduceSum(Reshape($1, [-1]), [0]))"},
                              {"sum", "ReduceSum(Reshape($0, [-1]), [0])"}, {"none", "$0"}));
    Tensor *classes = lower_input(lower, 1), *counts = NULL;
    if (node_attribute(lower->node, "ignore_index")) {
        counts = lower_build(lower, "NotEqual($1, ignore_index)");
        classes = BUILD(edit, "Select($0, $1, 0)", counts, classes);
    }
    Tensor *losses =
        BUILD(edit, "Negative(Squeeze(GatherElements($0, Unsqueeze($1, [1]), axis=1), [1]))",
              scores, classes);
    if (counts)
        losses = BUILD(edit, "Select($0, $1, 0)", counts, losses);
    Tensor *weights = weigh_targets(lower, scores, classes, counts);
    if (lower_input(lower, 2))
        losses = BUILD(edit, "Multiply($0, $1)", losses, weights);
    return BUILD(edit, reduction, losses, weights);
}

static void lower_likelihood(Lower *lower) {
    lower_finish(lower, negative_likelihood(lower, lower_input(lower, 0)));
}

static void lower_cross_entropy(Lower *lower) {
    Tensor *scores = lower_build(lower, "LogSoftmax($0, axis=1)");
    ONNX_FINISH(lower, negative_likelihood(lower, scores), scores);
}

const Lowering onnx_loss_lowerings[] = {
    {"NegativeLogLikelihoodLoss", NULL, "ignore_index reduction", lower_likelihood, .inputs = 2},
    {"SoftmaxCrossEntropyLoss", NULL, "ignore_index reduction", lower_cross_entropy, .inputs = 2},
    {0},
};
