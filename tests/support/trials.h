/* trials.h - runs random collectives on communicators of every size and in every state.
 *
 * A program defines how a trial starts and how it is checked. Its argument picks the setting:
 *   (none)     communicators of every size up to the job's, and intercommunicators between them
 *   exhausted  the same, once two ranks have no shared memory left for the direct path
 *   threads    several threads, each on its own communicator
 *   large      a few trials on the whole job, with more data than a segment holds
 *   whole      the whole job only, which may then be a wide one
 *
 * HWLOC_SYNTHETIC decides whether the node counts as crowded, and so the shape of the direct path.
 */
#pragma once

#include <pthread.h>

#include "support/values.h"

enum { MOST_RANKS = 80, MOST_OUTSTANDING = 4, CALLS_TO_PROVE_BUSY = 40 };

struct trial {
    MPI_Comm comm;
    bool is_inter;
    int side;                /* which group of an intercommunicator this rank is in; 0 otherwise */
    int rank, size, targets; /* `targets` is the size of the remote group, if there is one */
    int number;              /* counts the trials on a communicator */
    int most_values;
    bool is_large;
    struct random shared, own; /* the first gives every rank the same numbers */
    MPI_Request *request;      /* NULL for a blocking call */
    bool is_persistent;
};

/* The program's part. What the first returns is handed to the second once the call is complete. */
static void *trial_start(struct trial *trial);
static void trial_check(void *started);

/* Calls MPI_name, MPI_iname or MPI_name_init, as the trial says. */
#define CALL(trial, name, iname, ...)                                                                        \
    ((trial)->is_persistent ? MPI_##name##_init(__VA_ARGS__, (trial)->comm, MPI_INFO_NULL, (trial)->request) \
     : (trial)->request     ? MPI_##iname(__VA_ARGS__, (trial)->comm, (trial)->request)                      \
                            : MPI_##name(__VA_ARGS__, (trial)->comm))

/* A number that every rank can work out. */
static inline uint64_t trial_hash(uint64_t seed, int first, int second)
{
    return random_next(&(struct random){seed + ((uint64_t)first << 40) + ((uint64_t)second << 20)});
}

/* Each power of two is as likely as the next, and sizes right beside one are frequent. */
static inline int trial_scale(struct trial *trial)
{
    if (trial->is_large)
        return trial->most_values + random_below(&trial->shared, 1000);
    int limit = trial->most_values >> random_below(&trial->shared, 32 - __builtin_clz(trial->most_values));
    bool is_at_edge = random_below(&trial->shared, 3) == 0;
    return is_at_edge ? limit + random_between(&trial->shared, -1, 1)
                      : random_between(&trial->shared, limit / 2, limit);
}

/* Large trials are few, so they go through the kinds of call in turn, the second time in place. */
static inline bool trial_in_place(struct trial *trial, int kinds)
{
    bool is_drawn = random_below(&trial->shared, 3) == 0;
    return !trial->is_inter && (trial->is_large ? trial->number >= kinds : is_drawn);
}

/* A root that all ranks agree on. */
struct root {
    int side, rank;
    int argument; /* what this rank passes */
    bool is_here;
    bool has_block; /* this rank sends to the root, or receives from it */
};

static inline struct root trial_root(struct trial *trial)
{
    struct root root = {.side = random_below(&trial->shared, trial->is_inter ? 2 : 1)};
    root.rank = random_below(&trial->shared, root.side == trial->side ? trial->size : trial->targets);
    root.is_here = root.side == trial->side && root.rank == trial->rank;
    root.has_block = !trial->is_inter || root.side != trial->side;
    root.argument = root.has_block ? root.rank : MPI_PROC_NULL;
    if (root.is_here && trial->is_inter)
        root.argument = MPI_ROOT;
    return root;
}

static inline struct trial trial_on(MPI_Comm comm, int side, uint64_t seed, int most_values)
{
    struct trial trial = {.comm = comm, .side = side, .rank = rank_in(comm), .size = size_of(comm)};
    int is_inter = 0;
    MPI_Comm_test_inter(comm, &is_inter);
    trial.is_inter = is_inter;
    trial.targets = trial.size;
    if (is_inter)
        MPI_Comm_remote_size(comm, &trial.targets);
    trial.most_values = most_values;
    trial.shared.state = trial_hash(test_seed(), (int)seed, 0);
    trial.own.state = trial_hash(trial.shared.state, side + 1, trial.rank);
    return trial;
}

/* Blocking calls come between nonblocking ones that are still under way. Persistent ones start last, in an
 * order that differs between ranks. */
static inline void trials_run(struct trial *trial, int count)
{
    for (int end = trial->number + count; trial->number < end;) {
        MPI_Request requests[MOST_OUTSTANDING];
        void *started[MOST_OUTSTANDING];
        bool is_persistent[MOST_OUTSTANDING];
        int batch = trial->is_large ? 1 : random_between(&trial->shared, 1, MOST_OUTSTANDING);
        for (int i = 0; i < batch; i++, trial->number++) {
            requests[i] = MPI_REQUEST_NULL;
            int form = random_below(&trial->shared, 5);
            trial->request = form < 2 ? &requests[i] : NULL;
            trial->is_persistent = is_persistent[i] = form == 0;
            started[i] = trial_start(trial);
        }
        trial->request = NULL;
        trial->is_persistent = false;
        for (int i = 0; i < batch; i++) {
            int next = (i + trial->rank) % batch;
            if (is_persistent[next])
                MPI_Start(&requests[next]);
        }
        while (batch-- > 0) {
            MPI_Wait(&requests[batch], MPI_STATUS_IGNORE);
            if (is_persistent[batch])
                MPI_Request_free(&requests[batch]);
            trial_check(started[batch]);
        }
    }
}

static inline void make_busy(MPI_Comm comm)
{
    for (int i = 0; i < CALLS_TO_PROVE_BUSY; i++)
        MPI_Barrier(comm);
}

/* A new communicator runs schedules. One that has been busy takes the direct path if it can. */
static inline void trials_before_and_after_direct_path(struct trial trial, int count)
{
    trials_run(&trial, count);
    make_busy(trial.comm);
    trials_run(&trial, count);
}

static inline void trials_on_every_size(int most_values, int count)
{
    int rank = rank_in(MPI_COMM_WORLD);
    int size = size_of(MPI_COMM_WORLD);
    for (int cut = 0; cut <= size / 2; cut++) {
        int side = rank >= cut;
        MPI_Comm part = MPI_COMM_NULL;
        MPI_Comm_split(MPI_COMM_WORLD, side, -rank, &part);
        trials_before_and_after_direct_path(trial_on(part, 0, size_of(part), most_values), count);
        if (cut > 0) {
            MPI_Comm inter = MPI_COMM_NULL;
            MPI_Intercomm_create(part, 0, MPI_COMM_WORLD, side ? cut - 1 : size - 1, cut, &inter);
            struct trial trial = trial_on(inter, side, size + cut, most_values);
            trials_run(&trial, count / 2);
            MPI_Comm_free(&inter);
        }
        MPI_Comm_free(&part);
    }
}

static inline void trials_with_commons_exhausted(int most_values, int count)
{
    enum { HOARDED = 100 };
    MPI_Comm hoard[HOARDED];
    bool is_hoarder = rank_in(MPI_COMM_WORLD) < 2;
    MPI_Comm_split(MPI_COMM_WORLD, is_hoarder ? 0 : MPI_UNDEFINED, 0, &hoard[0]);
    for (int i = 1; is_hoarder && i < HOARDED; i++) {
        MPI_Comm_dup(hoard[0], &hoard[i]);
        make_busy(hoard[i]);
    }
    trials_on_every_size(most_values, count);
    for (int i = 0; is_hoarder && i < HOARDED; i++)
        MPI_Comm_free(&hoard[i]);
}

static inline void *trials_in_thread(void *trial)
{
    trials_before_and_after_direct_path(*(struct trial *)trial, 50);
    return NULL;
}

static inline void trials_in_threads(int most_values)
{
    enum { THREADS = 3 };
    pthread_t threads[THREADS];
    struct trial trials[THREADS];
    for (int i = 0; i < THREADS; i++) {
        MPI_Comm comm = MPI_COMM_NULL;
        MPI_Comm_dup(MPI_COMM_WORLD, &comm);
        trials[i] = trial_on(comm, 0, i, most_values);
        CHECK_EQUAL(pthread_create(&threads[i], NULL, trials_in_thread, &trials[i]), 0);
    }
    for (int i = 0; i < THREADS; i++) {
        CHECK_EQUAL(pthread_join(threads[i], NULL), 0);
        MPI_Comm_free(&trials[i].comm);
    }
}

/* `kinds` is how many different calls the trials go through. */
static inline void trials_with_large_data(int kinds)
{
    enum { MORE_THAN_A_SEGMENT = 550 * 1000 };
    int side = rank_in(MPI_COMM_WORLD) > 0;
    MPI_Comm comms[3];
    MPI_Comm_dup(MPI_COMM_WORLD, &comms[0]);
    MPI_Comm_split(MPI_COMM_WORLD, side, 0, &comms[2]);
    MPI_Intercomm_create(comms[2], 0, MPI_COMM_WORLD, !side, 0, &comms[1]);
    for (int i = 0; i < 2; i++) {
        struct trial trial = trial_on(comms[i], i * side, i, MORE_THAN_A_SEGMENT);
        trial.is_large = true;
        trials_run(&trial, trial.is_inter ? kinds : 2 * kinds);
    }
    for (int i = 0; i < 3; i++)
        MPI_Comm_free(&comms[i]);
}

static inline const char *trials_begin(int argc, char **argv)
{
    const char *setting = argc > 1 ? argv[1] : "";
    int provided = 0;
    MPI_Init_thread(NULL, NULL, strcmp(setting, "threads") == 0 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE,
                    &provided);
    CHECK(size_of(MPI_COMM_WORLD) <= MOST_RANKS);
    layouts_setup();
    return setting;
}

/* `most_values` is a power of two. */
static inline void trials_in_setting(const char *setting, int kinds, int most_values)
{
    enum { COUNT = 80 };
    int size = size_of(MPI_COMM_WORLD);
    if (strcmp(setting, "exhausted") == 0)
        trials_with_commons_exhausted(most_values, COUNT / 2);
    else if (strcmp(setting, "threads") == 0)
        trials_in_threads(most_values);
    else if (strcmp(setting, "large") == 0)
        trials_with_large_data(kinds);
    else if (strcmp(setting, "whole") == 0)
        trials_before_and_after_direct_path(trial_on(MPI_COMM_WORLD, 0, 0, most_values >> size / 16),
                                            size > 16 ? COUNT / 2 : 4 * COUNT);
    else
        trials_on_every_size(most_values, COUNT);
}
