#include <locale.h>
#include <stdio.h>
#include <sys/resource.h>

#include "ui/cli/commands.h"

/* Every mapped file stays open, and a model may keep each tensor in a file of its own. */
static void allow_many_open_files(void) {
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0) {
        limit.rlim_cur = limit.rlim_max;
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

int main(int count, char **words) {
    /* Only the character set: numbers are read and written alike in every locale. */
    setlocale(LC_CTYPE, "");
    allow_many_open_files();
    memory_prepare_heap();
    int status = commands_run(count, words);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        perror("graphstep: cannot write the output");
        return EXIT_BAD_INPUT;
    }
    return status;
}
