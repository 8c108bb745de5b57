/* The limits past which input is refused. docs/limits.md gives them to users. */
#pragma once

#include <stdint.h>

enum {
    MAX_RANK = 10,
    MAX_BODY_DEPTH = 16,       /* loops and branches inside one another */
    MAX_MESSAGE_DEPTH = 100,   /* protobuf messages inside one another */
    MAX_EXPRESSION_DEPTH = 64, /* in rules and text graphs */
    MAX_PORTS = 1 << 20,       /* inputs or outputs of one node */
    MAX_NODES = 5000000,       /* in a file, after its functions are expanded */
};

#define MAX_ELEMENTS ((int64_t)1 << 40) /* of one tensor */
