/* Heap memory and growable lists. Running out of memory here ends the program with a message, so
 * sizes that a model chooses freely go through array_allocate, which can fail. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))
#define NEVER_NULL __attribute__((returns_nonnull))

/* For speed only; a program calls it first. */
void memory_prepare_heap(void);

/* Zeroed. The caller frees it. */
NEVER_NULL void *memory_allocate(size_t count, size_t size);
/* Returns `items` with room for more than `*capacity` of them, and updates `*capacity`. */
NEVER_NULL void *memory_grow(void *items, size_t *capacity, size_t size);

/* For a large block that will be filled: faulting it in page by page takes longer than that. */
void memory_prefer_huge_pages(void *memory, size_t size);

/* A growable list on the heap. All zeros is an empty one. */
#define LIST(Item)                                                                                 \
    struct {                                                                                       \
        Item *items; /* NOLINT(bugprone-macro-parentheses): a type */                              \
        size_t count, capacity;                                                                    \
    }

#define LIST_PUSH(list, ...)                                                                       \
    do {                                                                                           \
        if ((list)->count == (list)->capacity)                                                     \
            (list)->items = memory_grow((list)->items, &(list)->capacity, sizeof *(list)->items);  \
        (list)->items[(list)->count] = (__VA_ARGS__);                                              \
        (list)->count++;                                                                           \
    } while (0)

#define LIST_POP(list) ((list)->items[--(list)->count])
#define LIST_LAST(list) ((list)->items[(list)->count - 1])
#define LIST_FREE(list)                                                                            \
    (free((list)->items), (list)->items = NULL, (list)->count = (list)->capacity = 0)
#define LIST_SORT(list, compare)                                                                   \
    ((list)->count > 1 ? qsort((list)->items, (list)->count, sizeof *(list)->items, compare)       \
                       : (void)0)
