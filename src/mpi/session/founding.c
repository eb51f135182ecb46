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
#include "msg/msg.h"
#include "transport/jobs.h"

static uint64_t context_of(const char *tag, enum channel channel)
{
    return hash_of_text(tag) * CONTEXTS_PER_COMM + channel;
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
    struct team team = {&comm_self.object, context_of(tag, CHANNEL_SUBGROUP), group->rank, &group->ranks};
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

/* The two leaders talk in a context that the string stands for. */
struct leaders {
    struct parley parley;
    uint64_t context;
    int other; /* a process */
};

static struct error *swap(struct parley *parley, struct buffer mine, struct buffer theirs)
{
    const struct leaders *leaders = CONTAINER_OF(parley, struct leaders, parley);
    struct ranks other = {0};
    ranks_append(&other, leaders->other);
    struct team team = {&comm_self.object, leaders->context, 0, &other};
    struct request *receive = msg_irecv(&team, 0, badge_of(leaders->other), &theirs);
    struct error *error = msg_send(&team, 0, badge_of(job.rank), &mine, SEND_STANDARD);
    error = error_first(error, request_finish(receive, NULL));
    ranks_clear(&other);
    return error;
}

static struct error *check_remote(struct group *local, struct group *remote, int remote_leader)
{
    if (!remote)
        return error_new(MPI_ERR_GROUP, "the local leader's remote_group is null or invalid");
    if (group_overlaps(local, remote))
        return error_new(MPI_ERR_GROUP, "the two groups have a process in common");
    return group_check_rank(remote, remote_leader);
}

static struct error *join(struct comm *local, int local_leader, struct group *remote, int remote_leader,
                          const char *tag, struct comm **inter)
{
    struct leaders leaders = {{local, local_leader, swap}, .context = context_of(tag, CHANNEL_LEADERS)};
    struct error *failure = NULL;
    if (parley_is_leader(&leaders.parley)) {
        failure = check_remote(local->group, remote, remote_leader);
        if (!failure)
            leaders.other = ranks_at(&remote->ranks, remote_leader);
    }
    return intercomm_bridge(&leaders.parley, failure, inter);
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
