#include "launch/agent/clues.h"

#include <signal.h>
#include <stdio.h>
#include <string.h>

#include "base/shortage.h"
#include "launch/agent/gather.h"
#include "launch/agent/memory_watch.h"

/* What the loader, a shell or a language's runtime says just before it ends a process with this status. */
static const struct farewell {
    int status;
    const char *words, *cause, *headline, *cure;
} farewells[] = {
    {STATUS_NOT_FOUND, "error while loading shared libraries", "missing-shared-library",
     "cannot load a shared library",
     "load the modules that it was built with, or add the library's directory to LD_LIBRARY_PATH"},
    {STATUS_NOT_FOUND, "symbol lookup error", "missing-symbol",
     "needs a symbol that none of its libraries has",
     "see with `ldd` which libraries it gets; for an MPI function that Keel lacks, run with --own-mpi"},
    {1, "' not found (required by", "missing-shared-library", "needs a newer version of a shared library",
     "load the modules that it was built with, or put the newer library first in LD_LIBRARY_PATH"},
    {STATUS_NOT_FOUND, "not found", "executable-not-found", "cannot find a command",
     "give the full path or mend PATH, and see that this host has that file system"},
    {STATUS_NOT_FOUND, "No such file or directory", "executable-not-found", "cannot find a command",
     "give the full path or mend PATH, and see that this host has that file system"},
    {STATUS_SIGNAL_BASE + SIGABRT, "std::bad_alloc", "allocation-failed", "was refused memory, and aborted",
     "check the size that it asks for, and `ulimit -v`; or spread the problem over more nodes"},
};

static void read_farewell(struct failure *failure)
{
    for (const struct farewell *known = farewells; known < farewells + COUNT_OF(farewells); known++) {
        if (known->status != failure->status || !strstr(failure->last_line, known->words))
            continue;
        snprintf(failure->headline, sizeof failure->headline, "%s", known->headline);
        error_cure(error_cause(&failure->error, known->cause), "%s", known->cure);
        return;
    }
}

/* A rank that was refused the means to reach the agent has printed its error, which ends with the cure. */
static void read_shortage(struct failure *failure)
{
    for (const struct shortage *known = shortages; known < shortages + SHORTAGE_KINDS; known++) {
        if (failure->status != 1 || !strstr(failure->last_line, known->cure))
            continue;
        snprintf(failure->headline, sizeof failure->headline, "was refused %s", known->resource);
        error_cure(error_cause(&failure->error, known->cause), "%s", known->cure);
        failure->last_line[0] = '\0';
    }
}

/* The agent blocks every signal, so one that was sent to the whole job is still there to be seen. */
static bool was_sent_sigterm(void)
{
    sigset_t pending;
    return sigpending(&pending) == 0 && sigismember(&pending, SIGTERM) == 1;
}

bool clues_suggest_termination(const struct failure *failure)
{
    /* A rank that exits may have a handler, as Intel's Fortran runtime does. */
    if (failure_is_exit(failure))
        return was_sent_sigterm();
    return failure->signal == SIGTERM || failure->signal == SIGXCPU;
}

void clues_add(struct local_rank *rank, struct failure *failure)
{
    bool has_exited = failure_is_exit(failure);
    if (has_exited || failure_has_cause(failure, "app-abort")) {
        gather_catch_up(rank->number);
        snprintf(failure->last_line, sizeof failure->last_line, "%s", rank->last_line);
        read_farewell(failure);
        read_shortage(failure);
    }
    /* A shell passes on its program's signal as a status. */
    if (failure->signal == SIGKILL || (has_exited && failure->status == STATUS_SIGNAL_BASE + SIGKILL))
        memory_watch_explain(rank, failure);
    if (has_exited && clues_suggest_termination(failure))
        failure->signal = SIGTERM;
}
