/* failures.c - the local calls: revoking, and listing and acknowledging the dead. */
#include "boot/boot.h"
#include "mpi/recovery/recovery.h"
#include "msg/progress.h"
#include "transport/jobs.h"

static struct group *group_of_first_failures(const struct comm *comm, int count)
{
    struct ranks processes = {0};
    for (int i = 0; i < count; i++)
        ranks_append(&processes, ranks_at(&comm->fate.failed, i));
    return group_lend(group_new(&processes));
}

bool recovery_may_outlive_members(const struct comm *comm)
{
    return comm_size(comm) > 1 && (job.board->survives || jobs_any_is_foreign(&comm->group->ranks));
}

void recovery_revoke(struct comm *comm)
{
    fate_revoke(&comm->fate);
}

/* Here and below, a round of progress lets a program that only asks hear the news. */
void recovery_is_revoked(struct comm *comm, bool *is_revoked)
{
    progress_poll();
    *is_revoked = comm->fate.is_revoked;
}

void recovery_get_failed(struct comm *comm, struct group **failed)
{
    progress_poll();
    *failed = group_of_first_failures(comm, comm->fate.failed.size);
}

void recovery_acknowledge(struct comm *comm, int count, int *acknowledged)
{
    progress_poll();
    fate_acknowledge(&comm->fate, count);
    *acknowledged = comm->fate.acknowledged;
}

void recovery_acknowledge_all(struct comm *comm)
{
    progress_poll();
    fate_acknowledge(&comm->fate, comm->fate.failed.size);
}

void recovery_get_acknowledged(struct comm *comm, struct group **acknowledged)
{
    *acknowledged = group_of_first_failures(comm, comm->fate.acknowledged);
}
