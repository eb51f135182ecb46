/* Patterns of traffic at every size from 1 byte to 64 MiB.  Usage: sweep [pattern ...] */
#include "timing.h"

enum { LARGEST = 64 << 20, LINE = 64, WINDOW = 16 };

static char *out, *in;
static char stamp;

/* The message is rewritten every round, as an application's is: no copy is served from a warm cache. */
static void rewrite(int bytes)
{
    for (int i = 0; i < bytes; i += LINE)
        out[i] = stamp;
}

static void check_stamps(const char *message, int bytes, const char *what)
{
    check(message[0] == stamp && message[(bytes - 1) / LINE * LINE] == stamp, what);
}

static void pingpong(int bytes)
{
    stamp++;
    if (rank == 0) {
        rewrite(bytes);
        MPI_Send(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD);
        MPI_Recv(in, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        check_stamps(in, bytes, "pingpong");
    } else if (rank == 1) {
        MPI_Recv(in, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(in, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD);
    }
}

/* Each rank sends to the next while it receives from the one before. */
static void shift(int bytes)
{
    stamp++;
    rewrite(bytes);
    MPI_Sendrecv(out, bytes, MPI_BYTE, (rank + 1) % size, 0, in, bytes, MPI_BYTE, (rank + size - 1) % size, 0,
                 MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    check_stamps(in, bytes, "shift");
}

/* Messages go one way only, and several at a time while they fit. */
static void stream(int bytes)
{
    MPI_Request requests[WINDOW];
    MPI_Status statuses[WINDOW];
    int count = bytes <= LARGEST / WINDOW ? WINDOW : 1;
    stamp++;
    if (rank == 0) {
        rewrite(bytes);
        for (int i = 0; i < count; i++)
            MPI_Isend(out, bytes, MPI_BYTE, 1, 0, MPI_COMM_WORLD, &requests[i]);
        MPI_Waitall(count, requests, statuses);
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    } else if (rank == 1) {
        for (int i = 0; i < count; i++)
            MPI_Irecv(in + i * bytes, bytes, MPI_BYTE, 0, 0, MPI_COMM_WORLD, &requests[i]);
        MPI_Waitall(count, requests, statuses);
        MPI_Send(NULL, 0, MPI_BYTE, 0, 1, MPI_COMM_WORLD);
        check_stamps(in + (count - 1) * bytes, bytes, "stream");
    }
}

static void allreduce(int bytes)
{
    int count = bytes / (int)sizeof(int);
    for (int i = 0; i < count; i += LINE / sizeof(int))
        ((int *)out)[i] = rank + 1;
    MPI_Allreduce(out, in, count, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
    check(*(int *)in == size * (size + 1) / 2, "allreduce");
}

static const struct {
    const char *name;
    void (*step)(int bytes);
    int smallest;
} patterns[] = {
    {"pingpong", pingpong, 1}, {"shift", shift, 1}, {"stream", stream, 1}, {"allreduce", allreduce, 4}};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    find_place();
    out = memset(malloc(LARGEST), 1, LARGEST);
    in = memset(malloc(LARGEST), 1, LARGEST);
    for (size_t i = 0; i < sizeof patterns / sizeof *patterns; i++) {
        if (!is_wanted(patterns[i].name, argc, argv))
            continue;
        for (int bytes = patterns[i].smallest; bytes <= LARGEST; bytes *= 4) {
            char name[64];
            snprintf(name, sizeof name, "%s/%d", patterns[i].name, bytes);
            report(name, seconds_per_step(patterns[i].step, bytes, 0.004));
        }
    }
    MPI_Finalize();
}
