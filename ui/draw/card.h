/* All about one node, as the graph is at the current step: ports, attributes, origin and fate. */
#pragma once

#include "src/inspect/session.h"
#include "ui/draw/page.h"

typedef struct Card {
    const Session *session; /* NULL to leave its life out */
    Node *node;
    /* Adds what a run found in the tensor, if anything. May be NULL. */
    void (*add_measures)(const void *context, Line *line, const Tensor *tensor);
    const void *context;
} Card;

/* The node as a box between its ports, or stacked where the page is narrow, in `height` lines. */
void card_add_brief(Page *page, const Card *card, int height);
/* A line with a link for each port, reader and body, then every attribute. */
void card_add_details(Page *page, const Card *card);
