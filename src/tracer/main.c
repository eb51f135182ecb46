/* The program that an agent runs to read stacks and debug information. launch/trace/tasks.h says what goes in
 * and what comes out. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tracer/autopsy.h"
#include "tracer/whereabouts.h"

static int refuse(void)
{
    fputs("keel: this program is run by `keel run`, and is of no use by itself\n", stderr);
    return 2;
}

int main(int argc, char **argv)
{
    struct stat file;
    if (argc != 2 || fstat(STDIN_FILENO, &file) != 0)
        return refuse();
    size_t bytes = file.st_size;
    const void *input = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, STDIN_FILENO, 0);
    if (input == MAP_FAILED)
        return refuse();

    prctl(PR_SET_PDEATHSIG, SIGKILL);
    setrlimit(RLIMIT_CORE, &(struct rlimit){0, 0}); /* its core would replace the rank's */
    unsetenv("DEBUGINFOD_URLS");                    /* or libdw would ask those servers */
    setvbuf(stdout, NULL, _IONBF, 0);

    if (strcmp(argv[1], TASK_BACKTRACE) == 0 && bytes == sizeof(struct dying_process))
        autopsy_perform(input);
    else if (strcmp(argv[1], TASK_LOCATE) == 0)
        whereabouts_answer(input, (int)(bytes / sizeof(struct whereabouts)));
    else
        return refuse();
    return 0;
}
