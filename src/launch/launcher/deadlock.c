#include "launch/launcher/deadlock.h"

#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "launch/launcher/wording.h"

enum { MOST_LINKS_SHOWN = 6, MOST_NEAR_MISSES = 2, STATUS_DEADLOCK = 1 };

/* Ranks that each await the next. The last awaits the first, or is one that sends nothing more. */
struct chain {
    int *ranks;
    int length;
    bool is_cycle;
};

static const struct wait *wait_of(const struct snapshot *snapshot, int rank)
{
    return &snapshot->waiters[rank].wait;
}

/* Itself, if it awaits nobody else. A wait for a whole communicator has stopped counting on the dead. */
static int next_awaited(const struct snapshot *snapshot, int rank)
{
    const struct wait *wait = wait_of(snapshot, rank);
    const struct process_set *awaited = &wait->awaited;
    if (wait_is_for_transfer(wait) && wait->peer >= 0 && wait->peer < snapshot->size)
        return wait->peer;
    for (int i = 0; i < smaller(awaited->span_count, WAIT_SPANS); i++) {
        int last = (int)smaller(awaited->spans[i].last, snapshot->size - 1);
        for (int other = (int)larger(awaited->spans[i].first, 0); other <= last; other++)
            if (other != rank && !snapshot->waiters[other].is_dead)
                return other;
    }
    return rank;
}

static int first_deadlocked(const struct snapshot *snapshot)
{
    int rank = 0;
    while (!waitgraph_is_deadlocked(&snapshot->waiters[rank]))
        rank++;
    return rank;
}

/* Ranks that only queue behind the knot are left out. */
static struct chain find_chain(const struct snapshot *snapshot)
{
    int *path = memory_zeroed(snapshot->size, sizeof *path);
    int *steps = memory_zeroed(snapshot->size, sizeof *steps); /* by rank: its place in the path, from 1 */
    int length = 0, rank = first_deadlocked(snapshot);
    while (!steps[rank] && waitgraph_is_deadlocked(&snapshot->waiters[rank])) {
        path[length++] = rank;
        steps[rank] = length;
        rank = next_awaited(snapshot, rank);
    }
    bool is_cycle = steps[rank] > 0;
    int start = is_cycle ? steps[rank] - 1 : length - 1;
    if (!is_cycle)
        path[length++] = rank;
    memmove(path, path + start, (length - start) * sizeof *path);
    free(steps);
    return (struct chain){path, length - start, is_cycle};
}

static void add_wait(struct failure *failure, const struct snapshot *snapshot, int rank)
{
    const struct waiter *waiter = &snapshot->waiters[rank];
    const struct wait *wait = &waiter->wait;
    struct phrase call = wording_call(wait, &snapshot->places[rank]);
    if (waiter->is_gone)
        failure_add_evidence(failure, "rank %d has ended", rank);
    else if (wait->subject == SUBJECT_PARTING)
        failure_add_evidence(failure, "rank %d is in %s, and sends nothing more", rank, call.text);
    else if (wait->doubt == DOUBT_POLLING)
        failure_add_evidence(failure, "rank %d polls in %s", rank, call.text);
    else if (wait_is_for_transfer(wait))
        failure_add_evidence(failure, "rank %d waits in %s %s", rank, call.text, wording_subject(wait).text);
    else
        failure_add_evidence(failure, "rank %d waits in %s for rank %d%s%s", rank, call.text,
                             next_awaited(snapshot, rank), wait->subject == SUBJECT_OTHER ? "" : " ",
                             wording_subject(wait).text);
}

static void add_chain(struct failure *failure, const struct snapshot *snapshot, struct chain chain)
{
    for (int i = 0; i < chain.length; i++) {
        bool is_shown = chain.length <= MOST_LINKS_SHOWN || i < MOST_LINKS_SHOWN - 2 || i == chain.length - 1;
        if (is_shown)
            add_wait(failure, snapshot, chain.ranks[i]);
        else if (i == MOST_LINKS_SHOWN - 2)
            failure_add_evidence(failure, "... and so on, through %d more ranks ...",
                                 chain.length - (MOST_LINKS_SHOWN - 1));
    }
}

/* Says whether there was any. */
static bool add_near_misses(struct failure *failure, const struct snapshot *snapshot)
{
    int count = 0;
    for (int rank = 0; rank < snapshot->size && count < MOST_NEAR_MISSES; rank++) {
        if (!waitgraph_is_deadlocked(&snapshot->waiters[rank]) || !wait_of(snapshot, rank)->near_miss.count)
            continue;
        failure_add_evidence(failure, "near miss: rank %d has %s", rank,
                             wording_near_miss(wait_of(snapshot, rank)).text);
        count++;
    }
    return count > 0;
}

static bool add_lack_of_room(struct failure *failure, const struct snapshot *snapshot)
{
    for (int rank = 0; rank < snapshot->size; rank++) {
        if (waitgraph_is_stuck(&snapshot->waiters[rank]) && wait_of(snapshot, rank)->is_out_of_room) {
            failure_add_evidence(failure, "rank %d has no memory left for messages that it has not asked for",
                                 rank);
            return true;
        }
    }
    return false;
}

static bool any_is_dead(const struct snapshot *snapshot)
{
    for (int rank = 0; rank < snapshot->size; rank++)
        if (snapshot->waiters[rank].is_dead)
            return true;
    return false;
}

static struct failure headline_of(const struct snapshot *snapshot, struct chain chain)
{
    int rank = chain.ranks[0];
    if (!chain.is_cycle)
        return failure_new(rank, STATUS_DEADLOCK, "waits for rank %d, which %s", chain.ranks[1],
                           snapshot->waiters[chain.ranks[1]].is_gone ? "has ended" : "is in MPI_Finalize");
    if (chain.length == 1)
        return failure_new(rank, STATUS_DEADLOCK, "waits for what no other rank is going to do");
    if (chain.length == 2)
        return failure_new(rank, STATUS_DEADLOCK, "waits for rank %d, which waits for it", chain.ranks[1]);
    return failure_new(rank, STATUS_DEADLOCK, "is one of %d ranks that wait for each other in a cycle",
                       chain.length);
}

static struct failure describe_chain(const struct snapshot *snapshot, struct chain chain)
{
    struct failure failure = headline_of(snapshot, chain);
    add_chain(&failure, snapshot, chain);
    const char *cure = "change the order of these calls, or use MPI_Sendrecv or nonblocking calls";
    if (!chain.is_cycle || chain.length == 1)
        cure = "find the send, receive or collective call that is missing";
    if (any_is_dead(snapshot))
        cure =
            "if a death has sent these ranks different ways, have the first to notice call MPIX_Comm_revoke";
    if (add_near_misses(&failure, snapshot))
        cure = "make the tag and the communicator of the receive agree with those of the send";
    if (add_lack_of_room(&failure, snapshot))
        cure = "post receives before sending large messages, or use MPI_Sendrecv";
    error_cure(error_cause(&failure.error, "deadlock"), "%s", cure);
    return failure;
}

static bool is_in_collective_with(const struct waiter *waiter, const struct wait *wait)
{
    return waitgraph_is_deadlocked(waiter) && waiter->wait.subject == SUBJECT_COLLECTIVE &&
           waiter->wait.communicator.size > 0 &&
           waiter->wait.communicator.context == wait->communicator.context &&
           waiter->wait.communicator.first_member == wait->communicator.first_member;
}

/* Blocking calls, which have no name of their own here, are numbered apart from the others. */
static bool have_same_place(const struct wait_collective *first, const struct wait_collective *second)
{
    return first->sequence == second->sequence && (first->name[0] == '\0') == (second->name[0] == '\0');
}

/* A rank that disagrees with this one, or NO_RANK. Members that are all stuck in collectives of one
 * communicator disagree, even if some have got past the call in question. */
static int find_dissenter(const struct snapshot *snapshot, int rank)
{
    const struct wait *own = wait_of(snapshot, rank);
    if (!is_in_collective_with(&snapshot->waiters[rank], own))
        return NO_RANK;
    int members = 0, out_of_step = NO_RANK;
    for (int other = 0; other < snapshot->size; other++) {
        if (!is_in_collective_with(&snapshot->waiters[other], own))
            continue;
        const struct wait *theirs = wait_of(snapshot, other);
        members++;
        if (!have_same_place(&theirs->collective, &own->collective))
            out_of_step = out_of_step == NO_RANK ? other : out_of_step;
        else if (strcmp(wording_collective(theirs).text, wording_collective(own).text) != 0)
            return other;
    }
    if (members < own->communicator.size)
        return NO_RANK;
    return out_of_step == NO_RANK ? next_awaited(snapshot, rank) : out_of_step;
}

static struct failure describe_mismatch(const struct snapshot *snapshot, int rank, int other)
{
    struct failure failure = failure_new(rank, STATUS_DEADLOCK, "called %s where rank %d called %s",
                                         wording_collective(wait_of(snapshot, rank)).text, other,
                                         wording_collective(wait_of(snapshot, other)).text);
    add_wait(&failure, snapshot, rank);
    add_wait(&failure, snapshot, other);
    error_cure(error_cause(&failure.error, "collective-mismatch"),
               "have all ranks of a communicator make the same collective calls, in the same order, with the "
               "same root and sizes");
    return failure;
}

struct failure deadlock_describe(const struct snapshot *snapshot)
{
    struct chain chain = find_chain(snapshot);
    int rank = NO_RANK, other = NO_RANK;
    for (int i = 0; i < smaller(chain.length, MOST_LINKS_SHOWN) && other == NO_RANK; i++) {
        rank = chain.ranks[i];
        other = find_dissenter(snapshot, rank);
    }
    struct failure failure =
        other == NO_RANK ? describe_chain(snapshot, chain) : describe_mismatch(snapshot, rank, other);
    free(chain.ranks);
    return failure;
}

struct failure deadlock_describe_suspicion(const struct snapshot *snapshot)
{
    static const char *const doubts[] = {
        [DOUBT_THREADS] = "has other threads, which may yet call MPI",
        [DOUBT_POLLING] = "polls, and may yet do something else",
        [DOUBT_TIMER] = "has set a timer, whose signal may yet end the wait",
        [DOUBT_SESSIONS] = "waits after MPI_Finalize, and others may yet open a session",
    };
    struct failure failure = deadlock_describe(snapshot);
    for (int rank = 0; rank < snapshot->size; rank++) {
        enum wait_doubt doubt = wait_of(snapshot, rank)->doubt;
        if (waitgraph_is_stuck(&snapshot->waiters[rank]) && doubt != DOUBT_NONE && doubt < COUNT_OF(doubts)) {
            failure_add_evidence(&failure, "this is not proved: rank %d %s", rank, doubts[doubt]);
            break;
        }
    }
    error_cure(error_cause(&failure.error, "suspected-deadlock"),
               "look again with `keel status`, and end the job if nothing has moved");
    return failure;
}
