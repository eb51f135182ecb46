#include "boot/boot.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/settings.h"
#include "boot/agent_client.h"
#include "boot/foreign.h"
#include "boot/service.h"

struct job job;
const struct service *service;

/* The agent reads a pipe, for which stdio would keep whole blocks back, and a crash would lose them. */
__attribute__((constructor)) static void buffer_output_by_line(void)
{
    struct stat output;
    if (agent_client_is_offered() && fstat(STDOUT_FILENO, &output) == 0 && S_ISFIFO(output.st_mode))
        setvbuf(stdout, NULL, _IOLBF, 0);
}

static struct error *make_job_of_one(void)
{
    struct error *error = board_create(1, &job.memory_fd, &job.board);
    if (error)
        return error;
    job.size = 1;
    gethostname(job.host, sizeof job.host - 1);
    ranks_append(&job.neighbours, 0);
    node_map_append(&job.nodes, 0, 1, 1);
    return NULL;
}

static struct error *find_job(void)
{
    bool has_agent = agent_client_is_offered();
    if (!has_agent)
        settings_warn_of_unknown(); /* otherwise the launcher has, once for all ranks */
    struct error *error = has_agent ? agent_service.join(&job) : foreign_refuse_several_ranks();
    if (error)
        return error;
    if (job.size == 0)
        return make_job_of_one();
    service = &agent_service;
    return board_map(job.memory_fd, job.neighbours.size, &job.board);
}

static void abort_on_death(const struct error *error)
{
    boot_abort(1, error);
}

struct error *boot_join(void)
{
    error_on_death(abort_on_death);
    struct error *error = job.board ? NULL : find_job();
    if (error)
        return error;
    job.slot = &job.board->slots[job.local_rank];
    job.slot->pid = getpid();
    atomic_store(&job.slot->state, RANK_INITIALIZED);
    return settings_load();
}

void boot_leave(void)
{
    atomic_store(&job.slot->state, RANK_FINALIZED);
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

/* Before MPI_Init, the board is fetched only to leave the report on it: every rank may be about to make the
 * same mistake, and the user should hear of it once. */
static bool has_agent_to_report_to(void)
{
    if (!job.board && job.size == 0 && agent_client_is_offered())
        error_free(find_job());
    return job.board && job.board->agent_pid != 0;
}

void boot_abort(int status, const struct error *why)
{
    error_on_death(NULL);
    int exit_status = board_exit_status(status);
    /* Not fflush(NULL), which would wait for a thread that is blocked reading a stream. */
    fflush(stdout);
    fflush(stderr);
    if (has_agent_to_report_to())
        board_post_failure(job.board, job.rank, exit_status, why);
    else
        error_print(why);
    fcloseall(); /* flushes the program's files without taking their locks */
    _exit(exit_status);
}
