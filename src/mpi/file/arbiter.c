/* In shared memory each member has a seat, where it shows its claim with a ticket that says how old it is. */
#include "mpi/file/arbiter.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "mpi/file/steward.h"
#include "msg/commons.h"
#include "msg/progress.h"
#include "msg/sketch.h"

enum { NO_TICKET = 0, DRAWING_TICKET = 1, FIRST_TICKET = 2, NOBODY_IN_THE_WAY = -1 };

struct seat {
    _Alignas(CACHE_LINE) _Atomic uint64_t ticket;
    _Atomic int64_t first, end;
    atomic_bool is_write;
};

struct table {
    _Atomic int64_t pointer;
    _Atomic uint64_t tickets_drawn;
    struct seat seats[];
};

struct arbiter {
    struct comm *comm;
    uint64_t place;          /* of the table, or 0 */
    struct table *table;     /* NULL if a steward serves, or if this is the only member */
    struct steward *steward; /* at the rank that serves */
    int64_t lone_pointer;    /* of an only member */
    bool has_no_claim;       /* no thread of this process */
};

static int64_t table_bytes(const struct comm *comm)
{
    return (int64_t)(sizeof(struct table) + comm_size(comm) * sizeof(struct seat));
}

static struct board_slot *slot_of(const struct comm *comm, int rank)
{
    return commons_neighbour(ranks_at(&comm->group->ranks, rank));
}

static bool all_share_memory(const struct comm *comm)
{
    for (int rank = 1; rank < comm_size(comm); rank++)
        if (!slot_of(comm, rank))
            return false;
    return true;
}

static bool is_alone(const struct arbiter *arbiter)
{
    return comm_size(arbiter->comm) == 1;
}

struct arbiter *arbiter_join(struct comm *comm, uint64_t place)
{
    struct arbiter *arbiter = memory_alloc(sizeof *arbiter);
    *arbiter = (struct arbiter){
        .comm = comm, .place = place, .table = place ? commons_address(place) : NULL, .has_no_claim = true};
    return arbiter;
}

struct error *arbiter_found(struct comm *comm, uint64_t *place, struct arbiter **arbiter)
{
    *place = comm_size(comm) > 1 && all_share_memory(comm) ? commons_alloc(table_bytes(comm)) : 0;
    *arbiter = arbiter_join(comm, *place);
    return *place || is_alone(*arbiter) ? NULL : steward_start(comm, &(*arbiter)->steward);
}

void arbiter_leave(struct arbiter *arbiter, bool is_last_use)
{
    if (arbiter->steward)
        steward_stop(arbiter->steward);
    if (arbiter->table && arbiter->comm->team.rank == 0 && is_last_use)
        commons_free(arbiter->place, table_bytes(arbiter->comm));
    free(arbiter);
}

struct error *arbiter_advance_pointer(struct arbiter *arbiter, int64_t etypes, int64_t *before)
{
    if (arbiter->table) {
        *before = atomic_fetch_add(&arbiter->table->pointer, etypes);
    } else if (is_alone(arbiter)) {
        *before = arbiter->lone_pointer;
        arbiter->lone_pointer += etypes;
    } else {
        return steward_ask(arbiter->comm, (struct petition){.kind = PETITION_ADVANCE, .value = etypes},
                           before);
    }
    return NULL;
}

struct error *arbiter_set_pointer(struct arbiter *arbiter, int64_t offset, int64_t *before)
{
    if (arbiter->table) {
        *before = atomic_exchange(&arbiter->table->pointer, offset);
    } else if (is_alone(arbiter)) {
        *before = arbiter->lone_pointer;
        arbiter->lone_pointer = offset;
    } else {
        return steward_ask(arbiter->comm, (struct petition){.kind = PETITION_SET, .value = offset}, before);
    }
    return NULL;
}

struct turn {
    struct condition condition;
    const struct arbiter *arbiter;
    struct claim claim;
    uint64_t ticket;
    int rank_in_the_way; /* lower ones are out of it for good, since their next claims will be younger */
};

/* If the seat changes between these loads, the older claim is gone, and either answer is safe. */
static bool is_in_the_way(const struct seat *seat, const struct turn *turn)
{
    uint64_t ticket = atomic_load(&seat->ticket);
    if (ticket == NO_TICKET || ticket >= turn->ticket)
        return false;
    struct claim claim = {{atomic_load(&seat->first), atomic_load(&seat->end)}, atomic_load(&seat->is_write)};
    return claims_conflict(claim, turn->claim);
}

static bool has_come(struct condition *condition)
{
    struct turn *turn = CONTAINER_OF(condition, struct turn, condition);
    const struct comm *comm = turn->arbiter->comm;
    for (; turn->rank_in_the_way < comm_size(comm); turn->rank_in_the_way++)
        if (is_in_the_way(&turn->arbiter->table->seats[turn->rank_in_the_way], turn))
            return fate_has_ended(&comm->team, turn->rank_in_the_way);
    turn->rank_in_the_way = NOBODY_IN_THE_WAY;
    return true;
}

static void describe_turn(struct condition *condition, struct wait *wait)
{
    const struct turn *turn = CONTAINER_OF(condition, struct turn, condition);
    const struct comm *comm = turn->arbiter->comm;
    int process = ranks_at(&comm->group->ranks, turn->rank_in_the_way);
    wait_add_span(wait, process, process);
    sketch_add_context(wait, comm->team.context);
}

static void wake_other_claimants(const struct arbiter *arbiter)
{
    const struct comm *comm = arbiter->comm;
    for (int rank = 0; rank < comm_size(comm); rank++)
        if (rank != comm->team.rank && atomic_load(&arbiter->table->seats[rank].ticket) != NO_TICKET)
            board_wake(slot_of(comm, rank));
}

static struct error *claim_at_table(struct arbiter *arbiter, struct claim claim)
{
    struct seat *seat = &arbiter->table->seats[arbiter->comm->team.rank];
    atomic_store(&seat->first, claim.range.first);
    atomic_store(&seat->end, claim.range.end);
    atomic_store(&seat->is_write, claim.is_write);
    /* Until the ticket shows, the claim counts as older than any. */
    atomic_store(&seat->ticket, DRAWING_TICKET);
    uint64_t ticket = FIRST_TICKET + atomic_fetch_add(&arbiter->table->tickets_drawn, 1);
    atomic_store(&seat->ticket, ticket);

    struct turn turn = {{.holds = has_come, .describe = describe_turn}, arbiter, claim, ticket, 0};
    if (!has_come(&turn.condition))
        progress_wait(&turn.condition);
    if (turn.rank_in_the_way == NOBODY_IN_THE_WAY)
        return NULL;
    atomic_store(&seat->ticket, NO_TICKET);
    wake_other_claimants(arbiter);
    return fate_check(&arbiter->comm->team, turn.rank_in_the_way);
}

static void describe_other_thread(struct condition *condition, struct wait *wait)
{
    (void)condition;
    wait_add_span(wait, job.rank, job.rank);
}

static void let_other_threads_claim(struct arbiter *arbiter)
{
    arbiter->has_no_claim = true;
    board_wake(job.slot);
}

struct error *arbiter_claim(struct arbiter *arbiter, struct claim claim)
{
    progress_wait(&(struct condition){.flag = &arbiter->has_no_claim, .describe = describe_other_thread});
    arbiter->has_no_claim = false;
    struct error *error = NULL;
    if (arbiter->table)
        error = claim_at_table(arbiter, claim);
    else if (!is_alone(arbiter))
        error = steward_ask(arbiter->comm, (struct petition){.kind = PETITION_CLAIM, .claim = claim}, NULL);
    if (error)
        let_other_threads_claim(arbiter);
    return error;
}

struct error *arbiter_release(struct arbiter *arbiter)
{
    struct error *error = NULL;
    if (arbiter->table) {
        atomic_store(&arbiter->table->seats[arbiter->comm->team.rank].ticket, NO_TICKET);
        wake_other_claimants(arbiter);
    } else if (!is_alone(arbiter)) {
        error = steward_ask(arbiter->comm, (struct petition){.kind = PETITION_RELEASE}, NULL);
    }
    let_other_threads_claim(arbiter);
    return error;
}
