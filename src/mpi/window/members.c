#include "mpi/window/members.h"

#include <string.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "coll/call.h"
#include "datatype/predefined.h"
#include "mpi/comm/context.h"
#include "mpi/errors/errhandler.h"
#include "mpi/memory/extent.h"
#include "mpi/memory/heap.h"
#include "mpi/recovery/recovery.h"
#include "mpi/window/control.h"
#include "mpi/window/near/kernel.h"
#include "mpi/window/rdma.h"
#include "mpi/window/served/server.h"
#include "transport/jobs.h"
#include "transport/transports.h"

/* What each member tells all others. A place is 0 for private memory. */
struct card {
    uint64_t address;
    int64_t bytes, unit;
    int64_t place, control_place;
    int64_t ticket_bytes;
    uint64_t context; /* rank 0's counts */
};

/* What must hold at every member. */
enum { ALL_WELL = 1, ALL_IN_REACH = 2, ALL_MAPPED = 4, ALL_WAITING = 8 };

static bool is_neighbour(const struct win *win, const struct comm *parent, int rank)
{
    int process = ranks_at(&parent->group->ranks, rank);
    return ranks_find(&job.neighbours, process) >= 0 &&
           (win->flavor == MPI_WIN_FLAVOR_SHARED || transports_share_memory_with(process));
}

static int count_neighbours(const struct win *win, const struct comm *parent)
{
    int count = 0;
    for (int rank = 0; rank < win->size; rank++)
        count += is_neighbour(win, parent, rank);
    return count;
}

static void make_control(struct win *win, const struct comm *parent)
{
    int neighbours = count_neighbours(win, parent);
    int64_t bytes = control_bytes(neighbours == win->size ? win->size : 0);
    void *control = heap_alloc_or_private(neighbours > 1, bytes, _Alignof(struct control));
    memory_required(control);
    window_self(win)->control = memset(control, 0, bytes);
}

static struct card own_card(const struct win *win)
{
    const struct target *self = window_self(win);
    return (struct card){
        .address = self->address,
        .bytes = self->bytes,
        .unit = self->unit,
        .place = heap_place_of(self->mapped, self->bytes),
        .control_place = heap_place_of(self->control, sizeof(struct control)),
        .context = win->rank == 0 ? team_new_context() : 0,
    };
}

/* Returns those of the ALL_ flags that hold for this member. */
static int read_card(struct win *win, const struct comm *parent, int rank, const struct card *card)
{
    struct target *target = &win->targets[rank];
    target->address = card->address;
    target->bytes = card->bytes;
    target->unit = card->unit;
    if (!is_neighbour(win, parent, rank))
        return ALL_WELL;
    if (card->control_place)
        target->control =
            (struct control *)extent_view(card->control_place, control_bytes(job.neighbours.size));
    if (card->place && win->block.start) /* in another view, the parts might not follow one another */
        target->mapped = win->block.start + (card->place - win->block.place);
    else if (card->place)
        target->mapped = extent_view(card->place, card->bytes);
    bool is_mapped = target->mapped || (card->bytes == 0 && win->flavor != MPI_WIN_FLAVOR_DYNAMIC);
    if (!is_mapped)
        target->pid = kernel_find(ranks_at(&parent->group->ranks, rank));
    bool is_in_reach = target->control && (is_mapped || target->pid);
    return ALL_WELL | (is_in_reach ? ALL_IN_REACH : 0) | (is_mapped ? ALL_MAPPED : 0);
}

static int64_t longest_ticket(const struct card *cards, int count)
{
    int64_t bytes = 0;
    for (int rank = 0; rank < count; rank++)
        bytes = larger(bytes, cards[rank].ticket_bytes);
    return bytes;
}

/* A refusal is a sign of a death or a revocation. The barrier fails with it, once it has been heard of here.
 */
static struct error *agree_on_flags(struct comm *comm, int *flags)
{
    *flags |= ALL_WAITING;
    struct error *error = recovery_confirm(comm, flags);
    return error || *flags & ALL_WAITING ? error : coll_barrier(comm->coll);
}

/* A collective may fail at some members only, and those would free memory that others go on to use. So where
 * members outlive each other, this takes an agreement. */
static struct error *combine_flags(struct comm *comm, int *flags)
{
    if (recovery_may_outlive_members(comm))
        return agree_on_flags(comm, flags);
    struct reduction reduction = {flags, flags, 1, predefined_type(HANDLE_INT),
                                  object_find(HANDLE_BAND, OBJECT_OP)};
    return coll_call(comm->coll, &(struct call){CALL_ALLREDUCE, .reduction = &reduction}, NULL);
}

static void open_channels(struct win *win, struct comm *parent, uint64_t context, int flags)
{
    /* Its handler tells the sketch of a wait that nobody can revoke it. */
    win->comm = comm_new(parent, group_share(parent->group), NULL);
    error_free(errhandler_set(win->comm, errhandler_default));
    comm_open(win->comm, context);
    win->team = context_side_channel(win->comm, CHANNEL_SUBGROUP);
    win->is_near = flags & ALL_IN_REACH;
    if (!win->is_near || !(flags & ALL_MAPPED))
        server_open(win);
}

struct error *members_meet(struct win *win, struct comm *parent, struct error *failure)
{
    make_control(win, parent);
    struct card *cards = memory_zeroed(win->size, sizeof *cards);
    struct card own = own_card(win);
    /* As for messages, there is no RDMA between jobs. */
    if (!failure && count_neighbours(win, parent) < win->size && !jobs_any_is_foreign(&parent->group->ranks))
        own.ticket_bytes = rdma_show(win);
    struct buffer mine = buffer_of_bytes(&own, sizeof own), each = buffer_of_bytes(cards, sizeof own);
    struct error *error = coll_allgather(parent->coll, &mine, &each);
    /* Then a member may have given up at an earlier call, and would be waited for in vain. */
    bool is_cut_short = error && (parent->fate.is_revoked || parent->fate.failed.size > 0);
    error = error_first(failure, error);

    int flags = error ? 0 : ALL_WELL | ALL_IN_REACH | ALL_MAPPED;
    for (int rank = 0; rank < win->size && !error; rank++)
        if (rank != win->rank)
            flags &= read_card(win, parent, rank, &cards[rank]);
    uint64_t context = cards[0].context;
    int64_t ticket_bytes = longest_ticket(cards, win->size);
    free(cards);

    if (is_cut_short && recovery_may_outlive_members(parent))
        recovery_refuse(parent);
    else
        error = error_first(error, combine_flags(parent, &flags));
    if (!error && !(flags & ALL_WELL))
        error =
            error_as_echo(error_new(MPI_ERR_OTHER, "another member could not make its part of the window"));
    if (!error)
        error = rdma_share_tickets(win, parent, ticket_bytes);
    if (!error)
        open_channels(win, parent, context, flags);
    return error;
}

struct error *members_part(struct win *win)
{
    if (recovery_may_outlive_members(win->comm))
        return recovery_agree(win->comm, &(int){0}, NULL);
    return coll_barrier(win->comm->coll);
}
