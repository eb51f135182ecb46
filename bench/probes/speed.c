/* Point-to-point and collective speed of any MPI, with results checked.
 * Prints "name value unit" lines.  Usage: speed [case ...]; no argument runs every case. */
#include "timing.h"

enum { BIG = 4 << 20, WINDOW = 64, DEPTH = 10000 };
static char *out, *in;

static void exchange(int count, MPI_Datatype type)
{
    if (rank == 0)
        MPI_Send(out, count, type, 1, 0, MPI_COMM_WORLD);
    if (rank < 2)
        MPI_Recv(in, count, type, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    if (rank == 1)
        MPI_Send(in, count, type, 0, 0, MPI_COMM_WORLD);
}

/* The message is rewritten every round, as an application's is: no copy is served from a warm cache. */
static void pingpong(int bytes)
{
    static char stamp;
    stamp++;
    if (rank == 0)
        for (int i = 0; i < bytes; i += 64)
            out[i] = stamp;
    exchange(bytes, MPI_BYTE);
    if (rank == 0)
        check(in[0] == stamp && in[(bytes - 1) / 64 * 64] == stamp, "pingpong");
}

static void stream(int bytes)
{
    MPI_Request r[WINDOW];
    if (rank > 1)
        return;
    for (int i = 0; i < WINDOW; i++)
        if (rank == 0)
            MPI_Isend(out + i * bytes, bytes, MPI_BYTE, 1, 1, MPI_COMM_WORLD, &r[i]);
        else
            MPI_Irecv(in + i * bytes, bytes, MPI_BYTE, 0, 1, MPI_COMM_WORLD, &r[i]);
    MPI_Status statuses[WINDOW];
    MPI_Waitall(WINDOW, r, statuses);
    if (rank == 0)
        MPI_Recv(NULL, 0, MPI_BYTE, 1, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else
        MPI_Send(NULL, 0, MPI_BYTE, 0, 2, MPI_COMM_WORLD);
}

/* One column of a matrix of doubles: the halo of a structured grid. */
static void column(int rows)
{
    static MPI_Datatype type = MPI_DATATYPE_NULL;
    if (type == MPI_DATATYPE_NULL) {
        MPI_Type_vector(rows, 1, 16, MPI_DOUBLE, &type);
        MPI_Type_commit(&type);
    }
    double *last = (double *)out + 16 * (rows - 1);
    *last += 1;
    exchange(1, type);
    if (rank == 0)
        check(((double *)in)[16 * (rows - 1)] == *last, "column");
}

/* Receives in the opposite order of arrival: the worst case of a linear queue. */
static void deep_queue(int depth)
{
    static MPI_Request r[DEPTH];
    static MPI_Status statuses[DEPTH];
    static int value[DEPTH];
    if (rank == 0)
        for (int i = 0; i < depth; i++) {
            value[i] = i;
            MPI_Isend(&value[i], 1, MPI_INT, 1, i, MPI_COMM_WORLD, &r[i]);
        }
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank == 0)
        MPI_Waitall(depth, r, statuses);
    if (rank == 1)
        for (int i = depth - 1, got; i >= 0; i--) {
            MPI_Recv(&got, 1, MPI_INT, 0, i, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
            check(got == i, "deep_queue");
        }
    MPI_Barrier(MPI_COMM_WORLD);
}

static void empty_iprobe(int calls)
{
    for (int i = 0, found; i < calls; i++) {
        MPI_Iprobe(MPI_ANY_SOURCE, 1375, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        check(!found, "iprobe");
    }
}

static void allreduce(int bytes)
{
    int n = bytes / 8;
    ((double *)out)[n - 1] = rank + 1;
    MPI_Allreduce(out, in, n, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
    check(((double *)in)[n - 1] == size * (size + 1) / 2.0, "allreduce");
}

static void alltoall(int bytes)
{
    out[0] = (char)rank;
    MPI_Alltoall(out, bytes, MPI_BYTE, in, bytes, MPI_BYTE, MPI_COMM_WORLD);
    if (rank == 0)
        check(in[(size - 1) * bytes] == (char)(size - 1), "alltoall");
}

static void barrier(int unused)
{
    (void)unused, MPI_Barrier(MPI_COMM_WORLD);
}

static const struct {
    const char *name;
    void (*step)(int);
    int argument, operations;
} cases[] = {
    {"pingpong_8", pingpong, 8, 2},           {"pingpong_1k", pingpong, 1 << 10, 2},
    {"pingpong_26k", pingpong, 26400, 2},     {"pingpong_256k", pingpong, 256 << 10, 2},
    {"pingpong_4m", pingpong, BIG, 2},        {"stream_8", stream, 8, WINDOW},
    {"column_3300", column, 3300, 2},         {"deep_queue", deep_queue, DEPTH, DEPTH},
    {"empty_iprobe", empty_iprobe, 100, 100}, {"barrier", barrier, 0, 1},
    {"allreduce_8", allreduce, 8, 1},         {"allreduce_1m", allreduce, 1 << 20, 1},
    {"alltoall_4k", alltoall, 4 << 10, 1},
};

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    find_place();
    out = malloc(BIG);
    in = malloc(BIG);
    for (size_t c = 0; c < sizeof cases / sizeof *cases; c++) {
        if (!is_wanted(cases[c].name, argc, argv))
            continue;
        for (int i = 0; i < BIG / 8; i++)
            ((double *)out)[i] = ((double *)in)[i] = 1;
        report(cases[c].name, seconds_per_step(cases[c].step, cases[c].argument, 0.04) / cases[c].operations);
    }
    MPI_Finalize();
}
