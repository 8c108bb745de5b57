#include "src/rewrite/miss.h"

const char *miss_kind_name(MissKind kind) {
    static const char *const names[] = {
        [MISS_OP] = "op",
        [MISS_INTERPOSED] = "interposed",
        [MISS_OPERAND] = "operand",
        [MISS_CONSTANT] = "constant",
        [MISS_NOT_CONSTANT] = "not-constant",
        [MISS_ATTRIBUTE] = "attribute",
        [MISS_SHARED] = "shared",
        [MISS_ORDER] = "order",
        [MISS_DISABLED] = "disabled",
    };
    return names[kind];
}
