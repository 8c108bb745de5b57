/* An IR's XML as plain lists, read in one streaming pass. Nothing here is checked against the
 * rest; every string may be NULL. libxml2 loads no entity and uses no network. */
#pragma once

#include "src/base/progress.h"
#include "src/graph/value.h"

/* An element of which only the attributes count. */
typedef struct IrEntry {
    Strings pairs; /* each name followed by its value */
    struct IrEntry *next;
} IrEntry;

typedef struct IrEntries {
    IrEntry *first, *last;
} IrEntries;

typedef struct IrPort {
    int64_t id;
    struct IrPort *next;
    const char *precision, *names;
    Shape shape;
    IrEntries runtime_info;
} IrPort;

typedef struct IrPorts {
    IrPort *first, *last;
    int count;
} IrPorts;

typedef struct IrGraph IrGraph;

typedef struct IrBody {
    IrGraph *graph; /* NULL if there is no such body */
    IrEntries inputs, outputs, back_edges;
} IrBody;

enum {
    IR_BODY_KINDS = 3
};

extern const char *const ir_body_names[IR_BODY_KINDS];

typedef struct IrLayer {
    int64_t id;
    const char *name, *type, *version, *output_names;
    Strings data;
    IrPorts inputs, outputs;
    IrEntries runtime_info;
    IrBody *bodies; /* NULL, or one for each of ir_body_names */
    struct IrLayer *next;
} IrLayer;

typedef struct IrEdge {
    int64_t from_layer, from_port, to_layer, to_port;
    struct IrEdge *next;
} IrEdge;

struct IrGraph {
    IrLayer *first_layer, *last_layer;
    IrEdge *edges; /* last first */
    size_t layer_count;
};

typedef struct IrDocument {
    Arena arena;
    Symbols *symbols; /* the caller's, for dimensions that have names */
    const char *name;
    int64_t version;
    IrGraph graph;
    IrEntries net_info; /* every element in its rt_info, with its depth and tag as a first pair */
} IrDocument;

/* Free the arena either way. The error gives the line and the cause. */
bool ir_document_parse(IrDocument *document, const MappedFile *file, const Progress *progress,
                       Error *error);

const char *ir_pairs_find(Strings pairs, const char *name);
/* False for NULL, and for anything but an integer. */
bool ir_parse_integer(const char *string, int64_t *integer);
