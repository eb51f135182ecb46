#include "launch/agent/deathwatch.h"

#include <poll.h>
#include <sys/syscall.h>

#include "launch/agent/clues.h"
#include "launch/agent/coroner.h"
#include "launch/agent/fence.h"
#include "launch/agent/herald.h"
#include "launch/chronicle.h"
#include "launch/loop.h"

enum { KILLING_MILLISECONDS = 1000, SHORTEST_SLICE_NANOSECONDS = 100000 };

/* The kernel's struct sched_attr, which glibc declares only from 2.41 on. */
struct scheduling {
    uint32_t size, policy;
    uint64_t flags;
    int32_t nice;
    uint32_t priority;
    uint64_t runtime, deadline, period;
};

/* From Linux 6.12 on, a task with a shorter time slice may preempt on waking. Older kernels ignore it. */
void deathwatch_stay_alert(void)
{
    struct scheduling own = {0};
    if (!this_node.board->survives || syscall(SYS_sched_getattr, 0, &own, sizeof own, 0) != 0)
        return;
    own.runtime = SHORTEST_SLICE_NANOSECONDS;
    syscall(SYS_sched_setattr, 0, &own, 0);
}

static bool would_be_death(const struct local_rank *rank)
{
    return this_node.board->survives && !rank->was_stopped &&
           !atomic_load(&this_node.board->failure.written) &&
           atomic_load(&rank->slot->state) != RANK_FINALIZED;
}

static void post(struct local_rank *rank)
{
    if (rank->is_dead || !would_be_death(rank))
        return;
    rank->is_dead = true;
    herald_post_death(rank);
}

/* The account goes first, so that the launcher has it before any failure that follows from the news. */
bool deathwatch_report(struct local_rank *rank, const struct failure *failure)
{
    post(rank);
    if (!rank->is_dead || rank->has_failed)
        return rank->is_dead;
    rank->has_failed = true;
    struct failure account = *failure;
    coroner_complete(&account);
    if (chronicle_admits_account()) {
        clues_add(rank, &account);
        channel_send(&this_node.channel, FRAME_DEATH, &account, sizeof account);
    }
    herald_spread_death(rank);
    fence_enter(rank);
    return true;
}

static void stop_watching(struct local_rank *rank)
{
    loop_unwatch(rank->program_watch);
    rank->program_watch = NULL;
}

static void on_program_ended(int fd, short what, void *context)
{
    struct local_rank *rank = context;
    stop_watching(rank);
    struct failure failure = failure_of_vanishing(rank->number);
    deathwatch_report(rank, &failure);
}

/* Without a descriptor, as before Linux 5.3, crew_check_wrapped() finds the death later. */
void deathwatch_begin(struct local_rank *rank)
{
    if (!this_node.board->survives || rank->mpi_pid == rank->pid)
        return;
    int program = (int)syscall(SYS_pidfd_open, rank->mpi_pid, 0);
    if (program >= 0)
        rank->program_watch = loop_watch(program, on_program_ended, rank);
}

/* A program that outlives its wrapper must not go on sending after the others have been told that it is dead.
 */
static void end_program(struct local_rank *rank)
{
    struct pollfd program = {.fd = event_get_fd(rank->program_watch), .events = POLLIN};
    syscall(SYS_pidfd_send_signal, program.fd, SIGKILL, NULL, 0);
    poll(&program, 1, KILLING_MILLISECONDS);
    stop_watching(rank);
}

void deathwatch_note_end(struct local_rank *rank, const siginfo_t *end)
{
    bool has_exited_well = end->si_code == CLD_EXITED && end->si_status == 0;
    bool is_no_mpi_program = has_exited_well && atomic_load(&rank->slot->state) == RANK_STARTED;
    if (is_no_mpi_program || !would_be_death(rank))
        return;
    if (rank->program_watch)
        end_program(rank);
    post(rank);
}
