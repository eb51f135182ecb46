/* How near a library's ping-pong comes to the hardware: two ranks take turns with it, and with a bare
 * pipeline through shared memory that has no matching, no envelope and no checks.
 */
#include <stdatomic.h>

#include "timing.h"

enum { LINE = 64, SLOTS = 16, LONGEST_PIECE = 64 << 10, LONGEST = 4 << 20, TURNS = 15 };

struct slot {
    _Alignas(LINE) _Atomic long number; /* of the piece that it holds, from 1 */
    char data[LONGEST_PIECE];
};

struct lane {
    _Alignas(LINE) _Atomic long taken;
    struct slot slots[SLOTS];
};

static struct lane *lanes; /* by sender */
static char *out, *in;

static int piece_at(int bytes, int offset)
{
    int piece = bytes < 64 << 10 ? 8 << 10 : 32 << 10;
    if (bytes >= 1 << 20)
        piece = LONGEST_PIECE;
    return bytes - offset < piece ? bytes - offset : piece;
}

static void send_bare(const char *data, int bytes)
{
    static long sent, known_taken;
    for (int offset = 0; offset < bytes; offset += piece_at(bytes, offset)) {
        while (sent - known_taken >= SLOTS)
            known_taken = atomic_load_explicit(&lanes[rank].taken, memory_order_acquire);
        struct slot *slot = &lanes[rank].slots[sent % SLOTS];
        memcpy(slot->data, data + offset, piece_at(bytes, offset));
        atomic_store_explicit(&slot->number, ++sent, memory_order_release);
    }
}

static void receive_bare(char *data, int bytes)
{
    static long taken;
    for (int offset = 0; offset < bytes; offset += piece_at(bytes, offset)) {
        struct slot *slot = &lanes[!rank].slots[taken % SLOTS];
        while (atomic_load_explicit(&slot->number, memory_order_acquire) <= taken)
            continue;
        memcpy(data + offset, slot->data, piece_at(bytes, offset));
        if (++taken % (SLOTS / 4) == 0)
            atomic_store_explicit(&lanes[!rank].taken, taken, memory_order_release);
    }
}

static void send_by_mpi(const char *data, int bytes)
{
    MPI_Send(data, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD);
}

static void receive_by_mpi(char *data, int bytes)
{
    MPI_Recv(data, bytes, MPI_BYTE, !rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void pingpong(int bytes, void (*send)(const char *, int), void (*receive)(char *, int))
{
    static char stamp;
    stamp++;
    if (rank == 0) {
        for (int i = 0; i < bytes; i += LINE)
            out[i] = stamp;
        send(out, bytes);
    }
    receive(in, bytes);
    if (rank == 1)
        send(in, bytes);
    check(in[0] == stamp, "pingpong");
}

static void pingpong_bare(int bytes)
{
    pingpong(bytes, send_bare, receive_bare);
}

static void pingpong_by_mpi(int bytes)
{
    pingpong(bytes, send_by_mpi, receive_by_mpi);
}

static void compare(int bytes)
{
    double ratios[TURNS];
    for (int turn = 0; turn < TURNS; turn++) {
        double by_mpi = seconds_per_step(pingpong_by_mpi, bytes, 0.003);
        ratios[turn] = by_mpi / seconds_per_step(pingpong_bare, bytes, 0.003);
    }
    qsort(ratios, TURNS, sizeof *ratios, by_value);
    if (rank == 0)
        printf("%d bytes: %.2f of the bare pipeline's time\n", bytes, ratios[TURNS / 2]);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    find_place();
    check(size == 2, "the number of ranks, which must be 2");
    MPI_Win window;
    MPI_Aint shared_bytes = rank == 0 ? 2 * sizeof *lanes : 0;
    int unit = 1;
    MPI_Win_allocate_shared(shared_bytes, unit, MPI_INFO_NULL, MPI_COMM_WORLD, &lanes, &window);
    if (rank == 0)
        memset(lanes, 0, shared_bytes);
    MPI_Win_shared_query(window, 0, &shared_bytes, &unit, &lanes);
    out = calloc(1, LONGEST);
    in = calloc(1, LONGEST);
    const int sizes[] = {8, 1 << 10, 26400, 256 << 10, LONGEST};
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        compare(sizes[i]);
    MPI_Win_free(&window);
    MPI_Finalize();
}
