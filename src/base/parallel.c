#include "src/base/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

#include "src/base/memory.h"

enum {
    MAX_THREADS = 64
};

typedef struct Work {
    void (*job)(void *context, size_t index);
    void *context;
    size_t count;
    atomic_size_t next;
} Work;

static _Thread_local bool inside_job;

static void *take_jobs(void *argument) {
    Work *work = argument;
    for (size_t index; (index = atomic_fetch_add(&work->next, 1)) < work->count;)
        work->job(work->context, index);
    return NULL;
}

static void *share_jobs(void *work) {
    inside_job = true;
    take_jobs(work);
    inside_job = false;
    return NULL;
}

size_t parallel_core_count(void) {
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (size_t)MIN(CPU_COUNT(&cores), MAX_THREADS);
}

void parallel_for(size_t count, void (*job)(void *context, size_t index), void *context) {
    Work work = {job, context, count, 0};
    if (inside_job || count < 2) {
        take_jobs(&work);
        return;
    }
    pthread_t threads[MAX_THREADS];
    size_t cores = parallel_core_count(), started = 0;
    while (started + 1 < MIN(cores, count) &&
           pthread_create(&threads[started], NULL, share_jobs, &work) == 0)
        started++;
    share_jobs(&work);
    while (started)
        pthread_join(threads[--started], NULL);
}
