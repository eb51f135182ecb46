#include "boot/boot.h"

#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/wrap.h"
#include "boot/agent_client.h"
#include "boot/census.h"
#include "boot/crash.h"
#include "boot/deathbed.h"
#include "boot/ending.h"
#include "boot/launcher.h"
#include "boot/meeting.h"
#include "boot/patron.h"

enum { ECHO_SECONDS = 2 }; /* the head start of the rank where a failure began */

struct job job;

static struct launcher launcher;
static bool has_looked_for_launcher;

/* Launchers read a pipe, for which stdio would keep whole blocks back, and a crash would lose them. */
__attribute__((constructor)) static void buffer_output_by_line(void)
{
    struct stat output;
    if (launcher_is_suspected() && fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode))
        setvbuf(stdout, NULL, _IOLBF, 0);
}

static struct error *make_job_of_one(void)
{
    struct error *error = board_create(1, &job.memory_fd, &job.board);
    if (error)
        return error;
    if (getentropy(&job.key, sizeof job.key) != 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot get a random number for the job's key");
    job.size = 1;
    cpu_set_t usable;
    job.universe_size = sched_getaffinity(0, sizeof usable, &usable) == 0 ? CPU_COUNT(&usable) : 1;
    ranks_append(&job.neighbours, 0);
    node_map_append(&job.nodes, 0, 1, 1);
    return NULL;
}

/* Recognises the launcher and introduces this rank to it, which leaves `service` set. */
static struct error *contact_launcher(void)
{
    has_looked_for_launcher = true;
    gethostname(job.host, sizeof job.host - 1);
    struct error *error = launcher_recognise(&launcher);
    if (!error && launcher.service)
        error = launcher.service->join(&job);
    if (error || !launcher.service || (launcher.service == &agent_service && job.size == 0))
        return error;
    if (job.rank < 0 || job.rank >= job.size)
        return service_failure("by %s, the launcher calls this process rank %d of %d", launcher.service->name,
                               job.rank, job.size);
    service = launcher.service;
    job.launcher_pid = launcher.pid;
    return service == &agent_service ? board_map(job.memory_fd, job.neighbours.size, &job.board) : NULL;
}

static struct error *find_job(void)
{
    struct error *error = contact_launcher();
    if (error || service == &agent_service)
        return error;
    if (job.rank == 0 && launcher.service != &agent_service)
        settings_warn_of_unknown(); /* `keel run` does so itself */
    if (!service)
        return make_job_of_one();
    if (service->check_map)
        error = service->check_map(&job);
    if (!error && job.nodes.block_count == 0)
        error = census_take();
    return error ? error : meeting_hold();
}

static void abort_on_death(const struct error *error)
{
    boot_abort(1, error);
}

struct error *boot_join(void)
{
    error_on_death(abort_on_death);
    struct error *error = settings_load();
    if (!error && !job.board)
        error = find_job();
    if (error)
        return error;
    if (service != &agent_service)
        job.universe_size =
            (int)larger(job.size, service_variable("MPIEXEC_UNIVERSE_SIZE", job.universe_size));
    job.slot = &job.board->slots[job.local_rank];
    job.slot->pid = getpid();
    atomic_store(&job.slot->bell, WRAP_START);
    atomic_store(&job.slot->wait_serial, WRAP_START);
    crash_watch_rank();
    atomic_store(&job.slot->state, RANK_INITIALIZED);
    return NULL;
}

void boot_rest(bool must_part)
{
    job.slot->owes_nothing = !must_part;
    atomic_store(&job.slot->state, RANK_STARTED);
}

void boot_resume(void)
{
    atomic_store(&job.slot->state, RANK_INITIALIZED);
}

void boot_declare_finished(void)
{
    atomic_store(&job.slot->state, RANK_FINALIZED);
}

void boot_leave(void)
{
    patron_await_all();
    boot_declare_finished();
    if (service && service->leave) {
        service->leave();
        service = NULL;
    }
}

void boot_notice(enum notice kind, struct error *notice)
{
    if (board_claim_notice(job.board, kind)) {
        if (service && service->notice)
            service->notice(kind, notice);
        else
            error_print(notice);
    }
    error_free(notice);
}

void boot_abort(int status, const struct error *why)
{
    error_on_death(NULL);
    int exit_status = board_exit_status(status);
    /* Not fflush(NULL), which would wait for a thread that is blocked reading a stream. */
    fflush(stdout);
    fflush(stderr);
    if (why->code == MPI_ERR_PROC_ABORTED || why->code == MPIX_ERR_PROC_FAILED)
        patron_defer_report();
    if (why->may_be_echo)
        clock_sleep(ECHO_SECONDS * SECOND);

    /* Before MPI_Init too, the other ranks must be stopped, and the user should hear of a common mistake
     * once.
     */
    if (!has_looked_for_launcher) {
        error_free(settings_load());
        error_free(contact_launcher());
    }
    deathbed_show_callers();
    bool has_rank = service || job.board;
    if (job.board && job.board->agent_pid != 0)
        board_post_failure(job.board, job.rank, exit_status, why);
    else if (launcher.service == &agent_service || (!launcher.service && (job.board || !launcher.pid)))
        error_print(why);
    else
        ending_report(&launcher, has_rank ? job.rank : -1, exit_status, why);
    fcloseall(); /* flushes the program's files without taking their locks */
    _exit(exit_status);
}
