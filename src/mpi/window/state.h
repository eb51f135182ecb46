/* state.h - what a window is.
 *
 * A window is *near* if each member can reach all of it unaided: its members share a node, and their memory
 * is mapped here or open to the kernel's copy. Then the origin does everything, locks and accumulates too
 * (near/). In any other window those two are *served* by the target (served/), and so are puts and gets to
 * memory that is out of reach.
 *
 * Owns:     a communicator of its own, which also holds its name.
 * Lifetime: MPI_Win_free ends all but the shell, which stays while a request or an error refers to it.
 * Threads:  under the library's lock.
 */
#pragma once

#include "base/list.h"
#include "mpi/comm/comm.h"
#include "mpi/memory/extent.h"
#include "msg/request.h"

/* What this process may do to a target, apart from what the whole epoch allows. */
enum grant {
    GRANT_NONE,
    GRANT_PENDING, /* a thread is waiting for the lock */
    GRANT_STARTED, /* from here on, access is allowed */
    GRANT_UNCHECKED,
    GRANT_SHARED,
    GRANT_EXCLUSIVE,
};

/* A member, as this process sees it. */
struct target {
    char *mapped;     /* its memory, or NULL if that is not mapped here */
    uint64_t address; /* of its memory, in its own address space */
    int64_t bytes, unit;
    struct control *control; /* NULL if that is not mapped here */
    struct parcel *parcel;   /* that is being filled for it, or NULL */
    struct error *error;     /* of an operation that failed after its call; the next flush reports it */
    int pid;                 /* for the kernel's copy, or 0 */
    uint8_t grant;           /* an enum grant */
    bool knows_of_atomics;   /* its control block lists this process as a user of processor atomics */
    bool is_shown;           /* the program has been told where `mapped` is */
};

/* The present access epoch. */
enum epoch { EPOCH_NONE, EPOCH_FENCE, EPOCH_START, EPOCH_LOCKS, EPOCH_LOCK_ALL };

enum completion { COMPLETE_AT_ORIGIN, COMPLETE_AT_TARGET };

/* An exposure epoch: a notice to each origin, and one from each. */
struct exposure {
    struct request **notices; /* NULL outside the epoch */
    int count, finished;
    struct error *error;
};

/* What RDMA needs: see rdma.h. */
struct tickets {
    struct ticket *own; /* NULL if this process's memory is not on show */
    char *all;          /* by rank, zeroed for such a member; NULL if all are such */
    int64_t stride;
    struct lent_block *held; /* from MPI_Alloc_mem, if what is on show lies in one */
};

struct win {
    struct object object; /* these two as in a struct guarded */
    struct errhandler *errhandler;

    struct target *targets;
    int rank, size;
    enum epoch epoch;
    bool is_all_open; /* the epoch allows access to every target */
    bool is_near;
    int calls_until_progress;
    int parcel_count, error_count;

    int lock_count;
    struct group *started; /* the targets of EPOCH_START */
    struct exposure exposure;

    struct comm *comm;
    struct team team;      /* for the window's own messages */
    struct server *server; /* NULL if nothing is ever served */
    struct list parcels;   /* being filled or in flight, oldest first */
    uint64_t last_serial;  /* of parcels and lock requests */
    struct tickets tickets;
    bool has_attendant;

    int flavor;
    void *allocation;    /* what this process frees with the window, or NULL */
    struct extent block; /* of a shared window: all its parts, as they are seen here */
    struct regions *regions;
    struct info *hints;
    struct attributes *attributes;
    struct {
        int unit, flavor, model;
    } shown; /* predefined attributes, where the binding has the program read them */
};

/* The tags of a window's messages. */
enum { TAG_POSTED, TAG_COMPLETED, TAG_PARCEL, TAG_LONG_DATA, TAG_FIRST_REPLY };

static inline int window_process(const struct win *win, int rank)
{
    return ranks_at(win->team.targets, rank);
}

static inline struct target *window_self(const struct win *win)
{
    return &win->targets[win->rank];
}

static inline bool window_is_passive(const struct win *win)
{
    return win->epoch >= EPOCH_LOCKS;
}

static inline bool window_is_open(const struct win *win, const struct target *target)
{
    return win->is_all_open || target->grant >= GRANT_STARTED;
}
