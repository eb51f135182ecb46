/* Real messages between nodes. A node calls its partners one after another, and each sends back what it got.
 *
 * No call blocks, and a node answers its own callers while it waits. So a silent node holds up only those
 * that call it, and nobody is taken for silent because it was waiting for a third.
 */
#include <mpi.h>
#include <string.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "examiner/examiner.h"

enum {
    TAG_CALL,
    TAG_ECHO,
    SMALL_BYTES = sizeof(int64_t), /* is answered with the partner's real time; an empty call is the last */
    LARGE_BYTES = MIB,
    LARGE_WORDS = LARGE_BYTES / sizeof(int64_t),
    SMALL_CALLS = 50,
    LARGE_CALLS = 4,
    FEWEST_CALLS = 2,
    SERIES_MILLISECONDS = 60, /* after which a series of calls is cut short */
    PATIENCE_SECONDS = 3,
    SPIN_MICROSECONDS = 200,
};

struct caller {
    int rank;
    bool is_echoing;
    MPI_Request request; /* null once it has finished */
    int64_t buffer[LARGE_WORDS];
};

/* Requests that were given up keep their buffers, so each link has its own. */
struct exchange {
    int64_t sent[LARGE_WORDS], echo[LARGE_WORDS];
    MPI_Request requests[2];
};

static struct caller callers[MOST_CALLS];
static int caller_count;
static struct exchange exchanges[MOST_CALLS];
static int64_t last_activity;

static void listen_to(struct caller *caller)
{
    caller->is_echoing = false;
    MPI_Irecv(caller->buffer, LARGE_BYTES, MPI_BYTE, caller->rank, TAG_CALL, MPI_COMM_WORLD,
              &caller->request);
}

static void echo(struct caller *caller, int bytes)
{
    if (bytes == SMALL_BYTES)
        caller->buffer[0] = clocks_read(CLOCK_REALTIME);
    caller->is_echoing = true;
    MPI_Isend(caller->buffer, bytes, MPI_BYTE, caller->rank, TAG_ECHO, MPI_COMM_WORLD, &caller->request);
}

static void serve(struct caller *caller)
{
    int is_complete = 0, bytes = 0;
    MPI_Status status;
    if (MPI_Test(&caller->request, &is_complete, &status) != MPI_SUCCESS || !is_complete)
        return;
    last_activity = clock_now();
    if (caller->is_echoing)
        listen_to(caller);
    else if (MPI_Get_count(&status, MPI_BYTE, &bytes) == MPI_SUCCESS && bytes > 0)
        echo(caller, bytes);
}

/* False once all have finished. Sleeps when nothing happens, since a partner may need this processor. */
static bool serve_callers(void)
{
    bool has_any = false;
    for (struct caller *caller = callers; caller < callers + caller_count; caller++) {
        if (caller->request != MPI_REQUEST_NULL)
            serve(caller);
        has_any |= caller->request != MPI_REQUEST_NULL;
    }
    if (clock_now() - last_activity > SPIN_MICROSECONDS * MICROSECOND)
        nanosleep(&(struct timespec){.tv_nsec = 20 * MICROSECOND}, NULL);
    return has_any;
}

static enum link_state await(struct exchange *exchange)
{
    last_activity = clock_now();
    int64_t deadline = last_activity + PATIENCE_SECONDS * SECOND;
    for (;;) {
        int are_complete = 0;
        if (MPI_Testall(2, exchange->requests, &are_complete, MPI_STATUSES_IGNORE) != MPI_SUCCESS)
            return LINK_BROKEN;
        if (are_complete)
            return LINK_WORKS;
        if (clock_now() > deadline)
            return LINK_SILENT;
        serve_callers();
    }
}

/* Returns how long it took. */
static int64_t call(struct link *link, struct exchange *exchange, int bytes)
{
    int64_t start = clock_now();
    int received = MPI_Irecv(exchange->echo, bytes, MPI_BYTE, bytes > 0 ? link->partner : MPI_PROC_NULL,
                             TAG_ECHO, MPI_COMM_WORLD, &exchange->requests[0]);
    int sent = MPI_Isend(exchange->sent, bytes, MPI_BYTE, link->partner, TAG_CALL, MPI_COMM_WORLD,
                         &exchange->requests[1]);
    link->state = received == MPI_SUCCESS && sent == MPI_SUCCESS ? await(exchange) : LINK_BROKEN;
    return larger(1, clock_now() - start);
}

static void call_small(struct link *link, struct exchange *exchange)
{
    int64_t sent_at = clocks_read(CLOCK_REALTIME);
    call(link, exchange, SMALL_BYTES);
    int64_t round_trip = clocks_read(CLOCK_REALTIME) - sent_at;
    bool is_best = round_trip > 0 && (link->round_trip == 0 || round_trip < link->round_trip);
    if (link->state == LINK_WORKS && is_best) {
        link->round_trip = round_trip;
        link->skew = exchange->echo[0] - (sent_at + round_trip / 2);
    }
}

static void call_large(struct link *link, struct exchange *exchange)
{
    uint64_t noise = (uint64_t)clock_now();
    for (int i = 0; i < LARGE_WORDS; i++) {
        noise = noise * 6364136223846793005U + 1;
        exchange->sent[i] = (int64_t)noise;
    }
    int64_t elapsed = call(link, exchange, LARGE_BYTES);
    if (link->state != LINK_WORKS)
        return;
    link->rate = larger(link->rate, 2 * SECOND * LARGE_BYTES / elapsed);
    if (memcmp(exchange->sent, exchange->echo, LARGE_BYTES) != 0)
        link->state = LINK_CORRUPTS;
}

static void repeat(void (*one_call)(struct link *, struct exchange *), int most, struct link *link,
                   struct exchange *exchange)
{
    int64_t end = clock_now() + SERIES_MILLISECONDS * MILLISECOND;
    for (int made = 0; made < most && link->state == LINK_WORKS; made++) {
        if (made >= FEWEST_CALLS && clock_now() > end)
            break;
        one_call(link, exchange);
    }
}

static struct link measure_link(int partner, struct exchange *exchange)
{
    struct link link = {.partner = partner};
    call_small(&link, exchange); /* makes the connection */
    repeat(call_small, SMALL_CALLS, &link, exchange);
    repeat(call_large, LARGE_CALLS, &link, exchange);
    if (link.state == LINK_WORKS)
        call(&link, exchange, 0);
    return link;
}

static void expect_callers(int rank, int size)
{
    for (int other = 0; other < size; other++) {
        int partners[MOST_CALLS];
        int count = exam_partners(other, size, partners);
        for (int i = 0; i < count; i++) {
            if (partners[i] != rank)
                continue;
            struct caller *caller = &callers[caller_count++];
            caller->rank = other;
            caller->request = MPI_REQUEST_NULL;
            listen_to(caller);
        }
    }
}

void fabric_measure(struct exam *exam)
{
    int rank = 0, size = 0, partners[MOST_CALLS];
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    expect_callers(rank, size);
    exam->link_count = exam_partners(rank, size, partners);
    for (int i = 0; i < exam->link_count; i++)
        exam->links[i] = measure_link(partners[i], &exchanges[i]);
}

void fabric_see_callers_off(void)
{
    while (serve_callers())
        continue;
}
