/* Origins that compete for a window, and a target that does not help. The argument `threads` adds threads.
 *
 * Run: -n 3
 * Run: -n 3 KEEL_LARGE_COPY=pipeline -- threads
 */
#include <pthread.h>
#include <unistd.h>

#include "support/windows.h"

enum { ROUNDS = 60, ROW = 64, THREADS = 3, PAIRS = 3000, WINDOW_BYTES = PAIRS * 16 };

struct pair {
    short value;
    int index;
};

static int rank, size;
static struct window window;

static long read_at_rank_0(int cell)
{
    long value = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
    MPI_Get(&value, 1, MPI_LONG, 0, window.start[0] + cell * (MPI_Aint)sizeof value, 1, MPI_LONG, window.win);
    MPI_Win_unlock(0, window.win);
    return value;
}

static void an_exclusive_lock_keeps_others_out(void)
{
    for (int round = 0; round < ROUNDS; round++) {
        long pair[2];
        bool writes = round % 2 == 0;
        MPI_Win_lock(writes ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window.win);
        MPI_Get(pair, 2, MPI_LONG, 0, window.start[0], 2, MPI_LONG, window.win);
        MPI_Win_flush(0, window.win);
        CHECK_EQUAL(pair[0], pair[1]);
        for (int i = 0; i < 2 && writes; i++) {
            pair[i]++;
            MPI_Put(&pair[i], 1, MPI_LONG, 0, window.start[0] + i * (MPI_Aint)sizeof(long), 1, MPI_LONG,
                    window.win);
            MPI_Win_flush(0, window.win);
        }
        MPI_Win_unlock(0, window.win);
    }
    CHECK_EQUAL(read_at_rank_0(1), size * ROUNDS / 2);
}

static void *add_in_three_ways(void *unused)
{
    long one = 1, seen = -1, row[ROW];
    for (int i = 0; i < ROW; i++)
        row[i] = 1;
    for (int round = 0; round < ROUNDS; round++) {
        long before = seen;
        MPI_Accumulate(row, ROW, MPI_LONG, 0, window.start[0], ROW, MPI_LONG, MPI_SUM, window.win);
        MPI_Fetch_and_op(&one, &seen, MPI_LONG, 0, window.start[0], MPI_SUM, window.win);
        MPI_Win_flush_local(0, window.win);
        CHECK(seen > before);
        for (long expected = -1; seen != expected;) {
            expected = seen;
            long next = expected + 1;
            MPI_Compare_and_swap(&next, &expected, &seen, MPI_LONG, 0, window.start[0], window.win);
            MPI_Win_flush(0, window.win);
        }
    }
    return unused;
}

static bool has_threads;

static void single_and_bulk_accumulates_lose_nothing(void)
{
    pthread_t threads[THREADS];
    int helpers = has_threads ? THREADS - 1 : 0;
    MPI_Win_lock_all(0, window.win);
    for (int i = 0; i < helpers; i++)
        pthread_create(&threads[i], NULL, add_in_three_ways, NULL);
    add_in_three_ways(NULL);
    for (int i = 0; i < helpers; i++)
        pthread_join(threads[i], NULL);
    MPI_Win_unlock_all(window.win);
    CHECK_EQUAL(read_at_rank_0(0), 3L * ROUNDS * size * (helpers + 1));
    CHECK_EQUAL(read_at_rank_0(ROW - 1), (long)ROUNDS * size * (helpers + 1));
}

/* It races with whoever serves the window, as it would with a network card. */
__attribute__((no_sanitize("thread"))) static int peek_at_window(void)
{
    return *(volatile int *)window.memory;
}

static void a_target_outside_mpi_is_reached(void)
{
    int one = 1, old = 0;
    if (rank > 0) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 0, 0, window.win);
        MPI_Fetch_and_op(&one, &old, MPI_INT, 0, window.start[0], MPI_SUM, window.win);
        MPI_Win_unlock(0, window.win);
    }
    while (rank == 0 && peek_at_window() < size - 1)
        usleep(100);
}

/* Rank 0 holds on until rank 2 has had the lock too, while rank 1 waits to write. */
static void a_waiting_writer_does_not_shut_readers_out(void)
{
    if (rank == 0)
        MPI_Win_lock(MPI_LOCK_SHARED, 0, 0, window.win);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 2, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 2)
        usleep(5000);
    if (rank > 0)
        MPI_Win_lock(rank == 1 ? MPI_LOCK_EXCLUSIVE : MPI_LOCK_SHARED, 0, 0, window.win);
    if (rank == 2)
        MPI_Send(NULL, 0, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    MPI_Win_unlock(0, window.win);
}

/* A pair has a gap, and these are more runs than one order describes. */
static void pairs_are_combined_whole(void)
{
    static struct pair mine[PAIRS];
    static int places[PAIRS];
    for (int i = 0; i < PAIRS; i++) {
        mine[i] = (struct pair){(short)(1 + (i + rank) % size), 100 + rank};
        places[i] = 2 * i + (i % 3 == 0);
    }
    MPI_Datatype scattered = MPI_DATATYPE_NULL;
    MPI_Type_create_indexed_block(PAIRS, 1, places, MPI_SHORT_INT, &scattered);
    MPI_Type_commit(&scattered);
    MPI_Win_fence(0, window.win);
    MPI_Accumulate(mine, PAIRS, MPI_SHORT_INT, 0, window.start[0], 1, scattered, MPI_MAXLOC, window.win);
    MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
    MPI_Type_free(&scattered);
    for (int i = 0; i < PAIRS && rank == 0; i++) {
        const struct pair *best = (const struct pair *)window.memory + places[i];
        CHECK_EQUAL(best->value, size);
        CHECK_EQUAL(best->index, 100 + (size - 1 - i % size));
    }
}

/* Each request has a parcel to itself, so these are more than a window keeps in flight. */
static void many_requests_complete(void)
{
    enum { REQUESTS = 300 };
    int one = 1, tickets[REQUESTS];
    MPI_Request requests[REQUESTS];
    int target = (rank + 1) % size;
    MPI_Win_lock(MPI_LOCK_SHARED, target, 0, window.win);
    for (int i = 0; i < REQUESTS; i++)
        MPI_Rget_accumulate(&one, 1, MPI_INT, &tickets[i], 1, MPI_INT, target, window.start[target], 1,
                            MPI_INT, MPI_SUM, window.win, &requests[i]);
    MPI_Request_free(&requests[REQUESTS - 1]);
    MPI_Win_unlock(target, window.win);
    MPI_Waitall(REQUESTS, requests, MPI_STATUSES_IGNORE);
    for (int i = 0; i < REQUESTS; i++)
        CHECK_EQUAL(tickets[i], i);
}

/* Runs of pairs, whose description fills an order between a value and its index. */
static void rows_of_pairs_are_combined_whole(void)
{
    enum { STRIDE = 8, ROW_COUNT = 400 };
    static struct pair mine[ROW_COUNT * STRIDE];
    for (int length = 1; length < STRIDE; length++) {
        for (int i = 0; i < ROW_COUNT * length; i++)
            mine[i] = (struct pair){(short)(length * size + rank), i};
        MPI_Datatype rows = MPI_DATATYPE_NULL;
        MPI_Type_vector(ROW_COUNT, length, STRIDE, MPI_SHORT_INT, &rows);
        MPI_Type_commit(&rows);
        MPI_Win_fence(0, window.win);
        MPI_Accumulate(mine, ROW_COUNT * length, MPI_SHORT_INT, 0, window.start[0], 1, rows, MPI_MAXLOC,
                       window.win);
        MPI_Win_fence(MPI_MODE_NOSUCCEED, window.win);
        MPI_Type_free(&rows);
        for (int i = 0; i < ROW_COUNT * length && rank == 0; i++) {
            struct pair best = ((const struct pair *)window.memory)[i / length * STRIDE + i % length];
            CHECK(best.value == length * size + size - 1 && best.index == i);
        }
    }
}

/* Rank 0 reads rank 1's memory with loads. Rank 2's exclusive lock must wait for the end of that. */
static void lock_all_guards_memory_that_was_queried(void)
{
    long *cell = NULL, one = 1;
    MPI_Aint bytes = 0;
    if (window.flavour != ALLOCATED)
        return;
    if (rank == 0) {
        MPI_Win_shared_query(window.win, 1, &bytes, &(int){0}, &cell);
        MPI_Win_lock_all(0, window.win);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 2) {
        MPI_Win_lock(MPI_LOCK_EXCLUSIVE, 1, 0, window.win);
        MPI_Put(&one, 1, MPI_LONG, 1, 0, 1, MPI_LONG, window.win);
        MPI_Win_unlock(1, window.win);
    } else if (rank == 0) {
        usleep(20000);
        CHECK(bytes == 0 || *cell == 0);
        MPI_Win_unlock_all(window.win);
    }
}

int main(int count, char **words)
{
    static void (*const cases[])(void) = {
        an_exclusive_lock_keeps_others_out, single_and_bulk_accumulates_lose_nothing,
        a_target_outside_mpi_is_reached,    a_waiting_writer_does_not_shut_readers_out,
        pairs_are_combined_whole,           many_requests_complete,
        rows_of_pairs_are_combined_whole,   lock_all_guards_memory_that_was_queried,
    };
    static const enum flavour flavours[] = {OVER_EITHER, ALLOCATED, DYNAMIC};
    has_threads = count > 1 && strcmp(words[1], "threads") == 0;
    MPI_Init_thread(NULL, NULL, has_threads ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &(int){0});
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        for (size_t k = 0; k < sizeof flavours / sizeof *flavours; k++) {
            window = open_window(flavours[k], WINDOW_BYTES, MPI_COMM_WORLD);
            cases[i]();
            close_window(&window);
        }
    }
    MPI_Finalize();
    return 0;
}
