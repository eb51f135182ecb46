/* founding.c - communicators that have no parent, only a group and a string that its members agree on.
 *
 * The string stands for a context, in which the members pass on the communicator's real one.
 */
#include <string.h>

#include "base/hash.h"
#include "boot/boot.h"
#include "mpi/comm/construct.h"
#include "mpi/comm/context.h"
#include "mpi/errors/errhandler.h"
#include "mpi/session/session.h"
#include "transport/jobs.h"

static uint64_t context_of(const char *tag)
{
    return hash_of_text(tag) * CONTEXTS_PER_COMM + CHANNEL_SUBGROUP;
}

/* A tag that all processes know a process by, in whichever job it is. */
static int badge_of(int process)
{
    if (!jobs_is_foreign(process))
        return (int)((job.key + process) & INT32_MAX);
    const struct other_job *other = jobs_owner_of(process);
    return (int)((other->key + process - other->first) & INT32_MAX);
}

/* The same rank may be another process in the next group, so a message is tagged with who sent it. */
static struct error *found(struct group *group, const char *tag, struct comm **comm)
{
    struct team team = {&comm_self.object, context_of(tag), group->rank, &group->ranks};
    int informant = ranks_at(&group->ranks, context_informant(group->rank));
    uint64_t context = 0;
    struct error *error = context_spread(&team, group, badge_of(informant), badge_of(job.rank), &context);
    if (error)
        return error;
    *comm = comm_new(&comm_self, group_share(group), NULL);
    comm_open(*comm, context);
    return NULL;
}

static struct error *check_settings(const char *tag, const struct errhandler *errhandler)
{
    if (strnlen(tag, MPI_MAX_STRINGTAG_LEN + 1) > MPI_MAX_STRINGTAG_LEN)
        return error_new(MPI_ERR_ARG, "stringtag is longer than %d characters", MPI_MAX_STRINGTAG_LEN);
    return errhandler_check(errhandler, OBJECT_COMM);
}

static struct error *furnish(struct comm *comm, struct info *info, struct errhandler *errhandler)
{
    comm_set_info(comm, info);
    return errhandler_set(comm, errhandler);
}

struct error *founding_comm(struct group *group, const char *tag, struct info *info,
                            struct errhandler *errhandler, struct comm **comm)
{
    struct error *error = check_settings(tag, errhandler);
    if (error || group->rank == MPI_UNDEFINED)
        return error;
    error = found(group, tag, comm);
    return error ? error : furnish(*comm, info, errhandler);
}

/* A communicator of the two leaders. */
static struct error *found_bridge(struct group *local, struct group *remote, int remote_leader,
                                  const char *tag, struct comm **bridge)
{
    if (!remote)
        return error_new(MPI_ERR_GROUP, "the local leader's remote_group is null or invalid");
    struct error *error = group_check_rank(remote, remote_leader);
    if (error)
        return error;
    if (group_overlaps(local, remote))
        return error_new(MPI_ERR_GROUP, "the two groups have a process in common");

    int other = ranks_at(&remote->ranks, remote_leader);
    bool is_first = jobs_precedes(job.rank, other);
    struct ranks leaders = {0};
    ranks_append(&leaders, is_first ? job.rank : other);
    ranks_append(&leaders, is_first ? other : job.rank);
    struct group *pair = group_new(&leaders);
    error = found(pair, tag, bridge);
    object_release(&pair->object);
    return error;
}

/* A leader that has no bridge goes on all the same, so that its group hears of the failure. */
static struct error *join(struct comm *local, int local_leader, struct group *remote, int remote_leader,
                          const char *tag, struct comm **inter)
{
    struct comm *bridge = NULL;
    struct error *error = NULL;
    if (local->team.rank == local_leader)
        error = found_bridge(local->group, remote, remote_leader, tag, &bridge);
    int other = bridge ? 1 - bridge->team.rank : 0;
    error = error_first(error, intercomm_create(local, local_leader, bridge, other, 0, inter));
    if (bridge)
        object_release(&bridge->object);
    return error;
}

struct error *founding_intercomm(struct group *local, int local_leader, struct group *remote,
                                 int remote_leader, const char *tag, struct info *info,
                                 struct errhandler *errhandler, struct comm **inter)
{
    struct error *error = check_settings(tag, errhandler);
    if (error || local->rank == MPI_UNDEFINED || remote == &group_empty)
        return error;
    struct comm *own_side = NULL;
    error = group_check_rank(local, local_leader);
    if (!error)
        error = found(local, tag, &own_side);
    if (error)
        return error;
    error = join(own_side, local_leader, remote, remote_leader, tag, inter);
    object_release(&own_side->object);
    return error ? error : furnish(*inter, info, errhandler);
}
