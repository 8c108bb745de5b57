/* The state of the terminal UI. Keys change it, and it draws itself into a grid of cells; it knows
 * no terminal, so tests drive it directly. */
#pragma once

#include "src/inspect/diff.h"
#include "src/inspect/why.h"
#include "ui/draw/grid.h"
#include "ui/draw/listing.h"
#include "ui/draw/page.h"
#include "ui/tui/keys.h"
#include "ui/tui/miss_counts.h"
#include "ui/tui/prompt.h"

enum {
    LEAST_WIDTH = 80,
    LEAST_HEIGHT = 24,
    STAGE_SOURCE = -1 /* before the first stage; the result comes after the last */
};

/* What fills the main pane: rows of nodes, or a page. */
typedef struct View {
    void (*fill_listing)(App *app);
    void (*fill_page)(App *app, Page *page);
    void (*add_title)(const App *app, Line *title, Side side);
    bool is_aside; /* it takes the whole screen, and Esc closes it */
} View;

typedef struct Scroll {
    size_t cursor, top;
} Scroll;

/* Where the user is. The screen follows from it, so going back is going to an earlier one. */
typedef struct Place {
    const View *view;
    int stage;
    size_t since, step; /* the rewrites on show lead from the one to the other */
    bool is_whole;      /* stepping shows the whole graph, and not the change alone */
    Node *node;         /* the selected one, or the one that a page is about */
    Graph *graph;       /* of the graph view */
    size_t item;        /* the view's own */
    Scroll scroll;
} Place;

typedef LIST(Place) PlaceList;

typedef enum Focus {
    FOCUS_PASSES,
    FOCUS_MAIN,
    FOCUS_NODE,
    FOCUS_COMPANION,
    FOCUS_COUNT
} Focus;

/* What the app needs of a terminal. Each function may be NULL. */
typedef struct Host {
    void *context;
    /* Shows the grid during long work. False if the user cancels that. */
    bool (*show)(void *context, const Grid *grid);
    /* Whether a page of a mapped file has been lost, and reads as zeros, since the last call. */
    bool (*has_lost_page)(void *context);
    bool (*edit_file)(void *context, const char *path, Error *error);
} Host;

/* A further pane, such as a lesson, across the screen below the others. All zeros is none. */
typedef struct Companion {
    void *state;
    /* Fills the page, at its width, and the title. The pane takes up to a third of the screen. */
    void (*fill)(App *app, Page *page, Line *title);
    /* Tried before the app's own, and listed in footer and help. Ends with a zeroed row. */
    const Binding *bindings;
    /* Called after every key, so that it can follow app->place and app->session. May be NULL. */
    void (*follow)(App *app);
} Companion;

/* A pane that shows a page, which is filled again after every key. */
typedef struct SidePane {
    Page page;
    Line title;
    Scroll scroll;
} SidePane;

typedef struct Misses {
    MissCounts counts;
    WhyReport whole, asked;
    bool has_whole, has_asked;
    int asked_stage;
    const Node *asked_node;
} Misses;

typedef struct Search {
    Text query;
    NodeList candidates;
    size_t step;   /* at which they were listed */
    NodeList hits; /* all that `hits_query` finds, if that is not empty */
    Text hits_query;
} Search;

struct App {
    Session *session; /* NULL where two models are compared */
    const Diff *diff; /* NULL otherwise */
    Model *model;
    size_t source_size, result_size; /* nodes */
    NodeList file_nodes;
    Text first_arguments;   /* of the set-up that the user started with */
    bool is_outdated;       /* its files changed, so its weights cannot be trusted */
    struct stat unreadable; /* the changed file, when reading it again last failed */

    Place place;
    PlaceList back, forward;
    Focus focus;
    bool show_idle, quit;

    Listing listing;
    int row_height;    /* in lines, as last drawn */
    NodeList followed; /* beyond the change's own neighbours */
    Outline outline;
    Page page;
    bool page_is_stale;
    SidePane node_pane, companion_pane;
    Misses misses;
    Search search;
    struct Verification *verification;

    Prompt prompt;
    Text message; /* shown until the next key */
    Role message_role;
    Key key; /* the one being handled */

    Grid grid;
    Box boxes[FOCUS_COUNT];
    Host host;
    Companion companion;
    Progress progress;
    double next_report; /* seconds */
};

/* The app owns the session, and borrows the diff. */
NEVER_NULL App *app_create(Session *session);
NEVER_NULL App *app_create_comparison(const Diff *diff);
void app_free(App *app);
/* Takes over another session, at its first step, and frees the one before. */
void app_adopt(App *app, Session *session);

/* Each of these leaves app->grid drawn. */
void app_resize(App *app, int width, int height);
void app_press(App *app, Key key);
void app_click(App *app, int x, int y);
void app_wheel(App *app, int x, int y, int direction);
/* Starts the work that goes on between keys. Returns a descriptor that can be read once that is
 * done, or -1 if there is none left. */
int app_start_idle_work(App *app);
/* Waits for that work, and draws what it found. */
void app_work_idly(App *app);

/* Goes to a place. `app_visit` first notes the current one, for Esc to return to. */
void app_go(App *app, Place place);
void app_visit(App *app, Place place);
/* Visits a page about the current step, and about `node`, which may be NULL. */
void app_open_aside(App *app, const View *view, Node *node, size_t item);
/* The selected row of nodes, or NULL on a page. */
const Row *app_row(const App *app);
/* The selected node; NULL for a folded scope. It may be one that the current step removed. */
Node *app_node(const App *app);
/* The step at which the selected node is present. */
size_t app_node_step(const App *app);
/* The stage of the place; NULL at the source and at the result. */
const Stage *app_stage(const App *app);
int app_result_stage(const App *app);

void app_say(App *app, Role role, const char *format, ...) PRINTF_LIKE(3);
void app_fail(App *app, const Error *error);
/* For one piece of long work: shows a bar once that takes a while, and lets the user cancel. */
const Progress *app_start_progress(App *app);
