#include "mpi/comm/comm.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/attribute/attribute.h"
#include "mpi/comm/context.h"
#include "mpi/errors/errhandler.h"
#include "mpi/pt2pt/buffered.h"
#include "msg/foreign/ties.h"
#include "msg/sketch.h"

struct comm comm_world, comm_self;
struct comm *comm_parent;

static void assemble(struct comm *comm, struct group *group, struct group *remote_group,
                     struct errhandler *errhandler)
{
    comm->group = group;
    comm->remote_group = remote_group;
    comm->team = (struct team){
        .owner = &comm->object,
        .rank = group->rank,
        .targets = remote_group ? &remote_group->ranks : &group->ranks,
    };
    comm->errhandler = errhandler;
    object_retain(&errhandler->object);
}

void comm_open(struct comm *comm, uint64_t context)
{
    struct ranks *remote = comm_is_inter(comm) ? &comm->remote_group->ranks : NULL;
    comm->team.context = context;
    ties_bind(&comm->group->ranks);
    if (remote)
        ties_bind(remote);
    fate_open(&comm->fate, context, &comm->group->ranks, remote);
    comm->coll = coll_new(&comm->object, context, comm->team.rank, &comm->group->ranks, remote);
}

static void close_if_open(struct comm *comm)
{
    if (!comm->coll)
        return;
    if (comm->pairing_queues)
        object_release(comm->pairing_queues);
    team_discard_messages(&comm->team);
    for (enum channel channel = CHANNEL_SUBGROUP; channel <= CHANNEL_PARTING; channel++) {
        struct team side = context_side_channel(comm, channel);
        team_discard_messages(&side);
    }
    coll_free(comm->coll);
    comm->coll = NULL;
    fate_close(&comm->fate);
}

static void destroy(struct object *object)
{
    struct comm *comm = CONTAINER_OF(object, struct comm, object);
    close_if_open(comm);
    object_release(&comm->group->object);
    if (comm->remote_group)
        object_release(&comm->remote_group->object);
    if (comm->topology)
        object_release(comm->topology);
    object_release(&comm->errhandler->object);
    free(comm->name);
    free(comm);
}

struct comm *comm_new(const struct comm *parent, struct group *group, struct group *remote_group)
{
    struct comm *comm = memory_zeroed(1, sizeof *comm);
    object_init(&comm->object, OBJECT_COMM, destroy);
    assemble(comm, group_in_session(group, parent->group->session), remote_group, parent->errhandler);
    return comm;
}

static void predefine(struct comm *comm, uint32_t handle, int first_process, int size)
{
    struct ranks members = {0};
    ranks_append_run(&members, first_process, 1, size);
    object_predefine(&comm->object, OBJECT_COMM, handle);
    assemble(comm, group_new(&members), NULL, &errhandler_unset);
}

static struct sketch_traits traits_of(struct fate *fate)
{
    const struct comm *comm = CONTAINER_OF(fate, struct comm, fate);
    return (struct sketch_traits){comm->name, errhandler_is_fatal(comm)};
}

void comm_setup(void)
{
    coll_setup();
    sketch_setup(traits_of);
    predefine(&comm_world, HANDLE_COMM_WORLD, 0, job.size);
    comm_set_name(&comm_world, "MPI_COMM_WORLD");
    comm_open(&comm_world, CONTEXT_WORLD);

    predefine(&comm_self, HANDLE_COMM_SELF, job.rank, 1);
    comm_set_name(&comm_self, "MPI_COMM_SELF");
    comm_open(&comm_self, CONTEXT_SELF);
    comm_show_predefined(false);
}

void comm_show_predefined(bool are_shown)
{
    object_table.slots[HANDLE_COMM_WORLD] = are_shown ? &comm_world.object : NULL;
    object_table.slots[HANDLE_COMM_SELF] = are_shown ? &comm_self.object : NULL;
}

void comm_teardown(void)
{
    close_if_open(&comm_self);
    close_if_open(&comm_world);
}

struct error *comm_free(struct comm **comm)
{
    struct comm *freed = *comm;
    if (object_is_predefined(&freed->object))
        return error_new(MPI_ERR_COMM, "%s cannot be freed",
                         freed == &comm_world ? "MPI_COMM_WORLD" : "MPI_COMM_SELF");
    struct error *error = attributes_clear(&freed->object, &freed->attributes);
    if (error)
        return error;
    buffered_drop(&freed->attachment);
    if (freed == comm_parent)
        comm_parent = NULL;
    object_unpublish(&freed->object);
    object_release(&freed->object);
    *comm = NULL;
    return NULL;
}

void comm_get_size(struct comm *comm, int *size)
{
    *size = comm_size(comm);
}

void comm_get_rank(struct comm *comm, int *rank)
{
    *rank = comm->team.rank;
}

void comm_get_group(struct comm *comm, struct group **group)
{
    *group = group_lend(group_share(comm->group));
}

void comm_test_inter(struct comm *comm, bool *is_inter)
{
    *is_inter = comm_is_inter(comm);
}

struct error *comm_check_inter(const struct comm *comm)
{
    return comm_is_inter(comm) ? NULL : error_new(MPI_ERR_COMM, "this call needs an intercommunicator");
}

struct error *comm_check_intra(const struct comm *comm)
{
    return comm_is_inter(comm) ? error_new(MPI_ERR_COMM, "this call takes no intercommunicator") : NULL;
}

struct error *comm_get_remote_size(struct comm *comm, int *size)
{
    if (comm_is_inter(comm))
        *size = comm->remote_group->ranks.size;
    return comm_check_inter(comm);
}

struct error *comm_get_remote_group(struct comm *comm, struct group **group)
{
    if (comm_is_inter(comm))
        *group = group_lend(group_share(comm->remote_group));
    return comm_check_inter(comm);
}

static int compare_members(struct comm *first, struct comm *second)
{
    if (comm_is_inter(first) != comm_is_inter(second))
        return MPI_UNEQUAL;
    int local;
    int remote = MPI_IDENT;
    group_compare(first->group, second->group, &local);
    if (comm_is_inter(first))
        group_compare(first->remote_group, second->remote_group, &remote);
    if (local == MPI_UNEQUAL || remote == MPI_UNEQUAL)
        return MPI_UNEQUAL;
    return local == MPI_IDENT && remote == MPI_IDENT ? MPI_CONGRUENT : MPI_SIMILAR;
}

void comm_compare(struct comm *first, struct comm *second, int *result)
{
    *result = first == second ? MPI_IDENT : compare_members(first, second);
}

void comm_set_name(struct comm *comm, const char *name)
{
    /* To MPI, spaces count at the start of a name but not at its end. */
    size_t length = strnlen(name, MPI_MAX_OBJECT_NAME - 1);
    while (length > 0 && name[length - 1] == ' ')
        length--;
    free(comm->name);
    comm->name = memcpy(memory_zeroed(length + 1, 1), name, length);
}

void comm_get_name(struct comm *comm, char *name, int *length)
{
    const char *given = comm ? comm->name : "MPI_COMM_NULL";
    *length = snprintf(name, MPI_MAX_OBJECT_NAME, "%s", given ? given : "");
}
