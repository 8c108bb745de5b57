/* What the ops' shape inference shares. Every check passes while the fact that it needs is not
 * known, and otherwise fails with a cause that names the port. */
#pragma once

#include "src/graph/graph.h"
#include "src/ops/sizes.h"

enum {
    AXIS_UNKNOWN = -1,
    LIST_UNKNOWN = -1,
};

typedef enum Domain {
    DOMAIN_BOOLEANS = 1 << 0,
    DOMAIN_INTEGERS = 1 << 1,
    DOMAIN_REALS = 1 << 2,
    DOMAIN_NUMBERS = DOMAIN_INTEGERS | DOMAIN_REALS,
    DOMAIN_ANY = DOMAIN_BOOLEANS | DOMAIN_NUMBERS,
} Domain;

/* The elements of a short integer input: axes, sizes, bounds. */
typedef struct DimList {
    int count; /* LIST_UNKNOWN if even that is not known */
    Dim items[MAX_SYMBOLIC_ELEMENTS];
} DimList;

/* Output 0 has the type and shape of input 0. */
bool infer_like_input(Inference *inference);
/* Sets output 0. Fails on a negative dimension, and in evaluation on one that overflowed, so a
 * kernel whose inference ends in this finds its output allocated. */
bool infer_output(Inference *inference, ElementType type, const Shape *shape);
bool infer_output_at(Inference *inference, int port, ElementType type, const Shape *shape);
/* Output 0 has the type of input 0, and this rank; a negative one is unknown. */
bool infer_unknown_dims(Inference *inference, int rank);
/* Gives output 0 a copy of these elements, one for each that its shape has. */
void infer_elements(Inference *inference, const Dim *elements, int count);

/* Fails with "input 1 (axes) is i64[2,2], but " and the rest. */
void infer_write_refusal(Inference *inference, int port, const char *format, ...) PRINTF_LIKE(3);
#define infer_refuse(...) (infer_write_refusal(__VA_ARGS__), error_failure())

/* These pass for an optional port that is absent. */
bool infer_check_domain(Inference *inference, int port, Domain domain);
bool infer_check_rank(Inference *inference, int port, int least, int most);
bool infer_check_single(Inference *inference, int port);
/* The type that inputs `first` up to, but without, `end` must share. */
bool infer_common_type(Inference *inference, int first, int end, ElementType *type);
/* The same for two inputs. */
bool infer_paired_type(Inference *inference, int first, int second, ElementType *type);
/* The attribute, which must be i32 or i64. */
bool infer_index_type(Inference *inference, const char *attribute, ElementType *type);
/* NumPy's broadcasting. `out` may be one of the two. */
bool infer_broadcast(Inference *inference, const Shape *a, const Shape *b, Shape *out);

/* A scalar or 1-D integer input. An absent one is empty. */
bool infer_list(Inference *inference, int port, DimList *list);
/* An integer input with one element. */
bool infer_scalar(Inference *inference, int port, Dim *value);
/* The same as an axis of a tensor of that rank; AXIS_UNKNOWN if either is not known. */
bool infer_axis(Inference *inference, int port, int rank, int *axis);

/* In a kernel: an input that infer_list has accepted. */
DimList evaluation_list(const Evaluation *evaluation, int port);
/* In a kernel: an axis of input 0 that infer_axis has accepted. */
int evaluation_axis(const Evaluation *evaluation, int port);

/* The position of a string attribute's value among its row's choices. */
int node_choice(const Node *node, const char *attribute);

Dim dim_list_item(const DimList *list, int index, Dim absent);
bool dim_list_is_known(const DimList *list);
/* Of a list that is known. An axis may repeat. */
bool dim_list_axes(const DimList *list, int rank, AxisSet *axes, Error *error);
/* These three fail past MAX_RANK. */
bool shape_from_list(const DimList *list, Shape *shape, Error *error);
bool shape_append(Shape *shape, Dim dim, Error *error);
bool shape_append_range(Shape *shape, const Shape *from, int first, int end, Error *error);

static inline bool axes_contain(AxisSet axes, int axis) {
    return (axes >> axis & 1) != 0;
}

/* An axis or index that is known to be valid, and may count from the end. */
static inline int64_t index_from_start(int64_t index, int64_t size) {
    return index < 0 ? index + size : index;
}
