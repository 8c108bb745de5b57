#include "ui/tui/miss_counts.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "src/inspect/why.h"

static size_t size_of_counts(const Session *session) {
    return session->pipeline->stages.count * sizeof(size_t);
}

/* Without the terminal, so that nothing that happens here can disturb the screen. */
static _Noreturn void count_in_child(Session *session, int descriptor) {
    close(STDIN_FILENO);
    close(STDOUT_FILENO);
    WhyReport report = {0};
    Error error;
    _exit(!why_explain(session, (WhyQuery){0}, NULL, &report, &error) ||
          write(descriptor, report.missed, size_of_counts(session)) < 0);
}

int miss_counts_start(MissCounts *counts, Session *session) {
    int ends[2];
    if (!counts->has_started && pipe2(ends, O_CLOEXEC) == 0) {
        pid_t counter = fork();
        if (counter == 0)
            count_in_child(session, ends[1]);
        close(ends[1]);
        if (counter < 0)
            close(ends[0]);
        *counts = (MissCounts){.counter = MAX(counter, 0), .descriptor = ends[0]};
    }
    counts->has_started = true;
    return counts->counter ? counts->descriptor : -1;
}

static void end_counter(MissCounts *counts) {
    if (!counts->counter)
        return;
    close(counts->descriptor);
    kill(counts->counter, SIGKILL);
    while (waitpid(counts->counter, NULL, 0) < 0 && errno == EINTR)
        continue;
    counts->counter = 0;
}

void miss_counts_finish(MissCounts *counts, const Session *session) {
    if (!counts->counter)
        return;
    size_t size = size_of_counts(session), done = 0;
    counts->by_stage = memory_allocate(size + 1, 1);
    for (ssize_t length = 1; done < size && length > 0; done += (size_t)MAX(length, 0))
        length = TEMP_FAILURE_RETRY(
            read(counts->descriptor, (char *)counts->by_stage + done, size - done));
    if (done < size) {
        free(counts->by_stage);
        counts->by_stage = NULL;
    }
    end_counter(counts);
}

void miss_counts_free(MissCounts *counts) {
    end_counter(counts);
    free(counts->by_stage);
    *counts = (MissCounts){0};
}

size_t miss_counts_of_stage(const MissCounts *counts, int stage) {
    return counts->by_stage ? counts->by_stage[stage] : 0;
}
