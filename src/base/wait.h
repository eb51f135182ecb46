/* wait.h - what a rank waits for, as it tells the node board before it sleeps.
 *
 * Plain data of a fixed size, which travels in frames and is compared byte by byte: start from zeroes, and
 * leave no padding. Texts are terminated, and are the program's own, so they may not be printable.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum { WAIT_SPANS = 8, WAIT_NAME_BYTES = 32 };

struct process_span {
    int first, last;
};

/* At least the processes that were added: with too many spans to list, the last one is widened. */
struct process_set {
    int span_count;
    struct process_span spans[WAIT_SPANS];
};

void process_set_add(struct process_set *set, int first, int last);

enum wait_kind {
    WAIT_NONE,    /* running, as far as anyone can tell */
    WAIT_BLOCKED, /* its only thread that may call MPI sleeps */
    WAIT_OPEN,    /* it polls, or other threads may call MPI */
    WAIT_STALLED, /* the same, and nothing has moved for ten seconds */
};

enum wait_subject {
    SUBJECT_OTHER,
    SUBJECT_RECEIVE,
    SUBJECT_SEND,
    SUBJECT_COLLECTIVE,
    SUBJECT_PARTING,
    SUBJECT_WINDOW,
};

/* Where no cycle of waits could be seen, a rank that has not moved for so long is taken to be in one. */
enum { STALLED_AFTER_SECONDS = 10 };

/* Something outside the job's messages that could end a wait, so that no deadlock can be proved. A call that
 * waits for a file or for another job must set one. */
enum wait_doubt { DOUBT_NONE, DOUBT_THREADS, DOUBT_POLLING, DOUBT_TIMER, DOUBT_SESSIONS, DOUBT_OTHER_JOB };

struct wait_communicator {
    uint64_t context;           /* the first of its contexts */
    char name[WAIT_NAME_BYTES]; /* empty if it has none */
    int first_member;           /* a process. It tells apart the parts of a split, which share a context */
    int size;                   /* 0 if no communicator is known */
};

enum { NO_ROOT = -1, PEER_OF_OTHER_JOB = INT32_MAX };

struct wait_collective {
    char name[WAIT_NAME_BYTES]; /* "MPI_Bcast", also within MPI_Wait; empty if the call's name says it */
    uint32_t sequence;          /* equal at all members for calls that should match */
    int root;                   /* or NO_ROOT */
};

/* A message from the awaited process that has arrived, and that the receive does not take. */
struct wait_near_miss {
    struct wait_communicator communicator;
    int process, tag;
    int64_t count; /* of such messages; 0 if there is none */
};

struct wait {
    enum wait_kind kind;
    enum wait_doubt doubt;
    char call[WAIT_NAME_BYTES]; /* "MPI_Recv" */
    uint64_t return_address;    /* of that call, in the program */
    int64_t since;              /* by the node's clock_now() */
    int64_t patience;           /* nanoseconds for which it is no ground for a larger budget */

    /* Of several operations, the first that was described. */
    enum wait_subject subject;
    int peer, tag; /* a rank, PEER_OF_OTHER_JOB or MPI_ANY_SOURCE; a tag or MPI_ANY_TAG */

    bool holds_parked_sends; /* more budget here would complete somebody's send */
    bool is_out_of_room;     /* it would, but the budget cannot grow */
    bool has_context;        /* `communicator.context` is known */
    bool heeds_everyone;     /* a process that is not awaited could set this one going */

    struct wait_communicator communicator;
    struct wait_collective collective;
    struct wait_near_miss near_miss;
    struct process_set awaited;
    int operation_count; /* of sends and receives */
};

static inline bool wait_is_for_transfer(const struct wait *wait)
{
    return wait->subject == SUBJECT_SEND || wait->subject == SUBJECT_RECEIVE;
}

/* Adds to those awaited. */
void wait_add_span(struct wait *wait, int first, int last);

/* Says that the wait is for a collective, unless it has a subject already. Call it before describing the
 * collective's transfers. `name` may be NULL. */
void wait_set_collective(struct wait *wait, const char *name, uint32_t sequence, int root);
