#include "src/base/memory.h"

#include <malloc.h>
#include <stdio.h>
#include <sys/mman.h>

static void *require_memory(void *memory) {
    if (!memory) {
        fputs("graphstep: out of memory\n", stderr);
        exit(EXIT_FAILURE);
    }
    return memory;
}

void *memory_allocate(size_t count, size_t size) {
    return require_memory(calloc(MAX(count, 1), MAX(size, 1)));
}

void *memory_grow(void *items, size_t *capacity, size_t size) {
    *capacity = *capacity ? 2 * *capacity : 8;
    return require_memory(reallocarray(items, *capacity, size));
}

void memory_prefer_huge_pages(void *memory, size_t size) {
    enum {
        HUGE_PAGE = 2 << 20
    };
    size_t skipped = -(uintptr_t)memory % HUGE_PAGE;
    if (size >= skipped + HUGE_PAGE)
        madvise((char *)memory + skipped, (size - skipped) / HUGE_PAGE * HUGE_PAGE, MADV_HUGEPAGE);
}

/* Tensors come and go by the megabyte, and handing each back to the kernel means faulting it in
 * anew. And page faults are a quarter of the time of opening a small model. */
void memory_prepare_heap(void) {
    enum {
        FIRST_STRETCH = 16 << 20
    };
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    void *stretch = malloc(FIRST_STRETCH);
    if (stretch)
        memory_prefer_huge_pages(stretch, FIRST_STRETCH);
    free(stretch);
}
