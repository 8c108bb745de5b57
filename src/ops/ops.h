/* The op table: the ops of OpenVINO's opsets that graphstep infers, evaluates and exports. */
#pragma once

#include "src/graph/op.h"

extern const Op *const op_families[];
