/* The links of a body, as a reader collects them from a file that may be wrong. */
#pragma once

#include "src/graph/model.h"

typedef struct BodyDraft {
    Body body; /* without its lists */
    LIST(PortLink) inputs, outputs;
    LIST(BackEdge) back_edges;
} BodyDraft;

/* A link over the whole of `axis`, one element an iteration. */
PortLink body_sliced_link(int port, Node *inner, int64_t axis);
/* The field that "axis", "start", "end", "stride" or "part_size" names; otherwise NULL. */
int64_t *body_slicing_field(PortLink *link, const char *name);
/* Moves the lists into the model's arena, and leaves the draft empty. */
Body body_finish(BodyDraft *draft, Model *model);
/* Whether every link joins a port that the owner has to a Parameter or Result, as it must. */
bool body_check_links(const Body *body, int input_count, int output_count, Error *error);
