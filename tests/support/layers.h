/* Table-driven tests of single ops on generated operands. In a call, a type such as f32[2,3]
 * stands for a Parameter. Element i of the k-th is n = (37i + 11k + 5) mod 23 - 11 for an integer,
 * n / 8 for a real, and n > -6 for a boolean. */
#pragma once

#include "tests/support/support.h"

typedef struct LayerCase {
    const char *call;
    const char *expected;
} LayerCase;

typedef struct LayerTable {
    const LayerCase *cases;
    size_t count;
} LayerTable;

#define LAYER_TABLE(cases) ((LayerTable){cases, COUNT_OF(cases)})

/* Checks each table's calls as the function of that name below does. Returns the exit status. */
int layers_run_suite(LayerTable values, LayerTable types, LayerTable refusals);

/* `expected` has a type and its numbers for each Result: "f32[2] 1 0.5; i64[1] 3". One of more
 * than 12 elements has three checksums instead: the j-th weighs element i by cos(i * j). */
void assert_graph_values(const char *graph, const char *expected);
/* `expected` is the Results' inferred types: "f32[batch,2]; i64[?]". */
void assert_graph_types(const char *graph, const char *expected);
/* `expected` is part of the message with which inference or evaluation refuses. */
void assert_graph_refusal(const char *graph, const char *expected);
