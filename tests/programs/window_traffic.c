/* Puts and gets of many sizes under each kind of synchronisation. Every byte is checked, and so are those
 * around it.
 *
 * With "absent", rank 1 stays outside MPI until rank 0 has finished an epoch on its window.
 * With "deadlock", each rank waits for a message from the next.
 * With "die", rank 1 dies while rank 0 puts and gets.
 */
#include <string.h>
#include <unistd.h>

#include "support/deaths.h"

enum { SLOT_BYTES = 200000, SLOTS = 4, WINDOW_BYTES = SLOTS * SLOT_BYTES, MARGIN = 3, UNTOUCHED = 0x7f };
enum { FLOOD = 3000 };
enum style { FENCE, POST_AND_START, LOCK, LOCK_ALL_AND_REQUESTS, STYLES };

static const int sizes[] = {1, 8, 4097, 8192, 30000, 65536, 65537, SLOT_BYTES - 2 * MARGIN};

static int rank, next, previous;
static MPI_Group origin_group, target_group;
static char outgoing[WINDOW_BYTES], incoming[WINDOW_BYTES];

static void fill(char *bytes, int writer, int size)
{
    memset(bytes, UNTOUCHED, WINDOW_BYTES);
    for (int slot = 0; slot < SLOTS; slot++)
        for (int i = 0; i < size; i++)
            bytes[slot * SLOT_BYTES + MARGIN + i] = (char)((writer * 31 + slot * 7 + size + i) % 113);
}

static void check_bytes(const char *bytes, int writer, int size)
{
    static char wanted[WINDOW_BYTES];
    fill(wanted, writer, size);
    CHECK(memcmp(bytes, wanted, WINDOW_BYTES) == 0);
}

static void open_epoch(MPI_Win win, enum style style)
{
    if (style == FENCE) {
        MPI_Win_fence(MPI_MODE_NOPRECEDE, win);
    } else if (style == POST_AND_START) {
        MPI_Win_post(origin_group, 0, win);
        MPI_Win_start(target_group, 0, win);
    } else {
        MPI_Barrier(MPI_COMM_WORLD);
        if (style == LOCK)
            MPI_Win_lock(MPI_LOCK_EXCLUSIVE, next, 0, win);
        else
            MPI_Win_lock_all(0, win);
    }
}

static void close_epoch(MPI_Win win, enum style style)
{
    if (style == FENCE) {
        MPI_Win_fence(MPI_MODE_NOSUCCEED, win);
    } else if (style == POST_AND_START) {
        MPI_Win_complete(win);
        MPI_Win_wait(win);
    } else {
        if (style == LOCK)
            MPI_Win_unlock(next, win);
        else
            MPI_Win_unlock_all(win);
        MPI_Barrier(MPI_COMM_WORLD);
    }
}

static void transfer(MPI_Win win, enum style style, bool is_put, int at, int size)
{
    MPI_Request request = MPI_REQUEST_NULL;
    if (style != LOCK_ALL_AND_REQUESTS && is_put)
        MPI_Put(outgoing + at, size, MPI_CHAR, next, at, size, MPI_CHAR, win);
    else if (style != LOCK_ALL_AND_REQUESTS)
        MPI_Get(incoming + at, size, MPI_CHAR, next, at, size, MPI_CHAR, win);
    else if (is_put)
        MPI_Rput(outgoing + at, size, MPI_CHAR, next, at, size, MPI_CHAR, win, &request);
    else
        MPI_Rget(incoming + at, size, MPI_CHAR, next, at, size, MPI_CHAR, win, &request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
}

/* Each slot gets `size` bytes, in transfers of `piece`. */
static void put_and_get_back(MPI_Win win, char *memory, enum style style, int size, int piece)
{
    memset(memory, UNTOUCHED, WINDOW_BYTES);
    memset(incoming, UNTOUCHED, WINDOW_BYTES);
    fill(outgoing, rank, size);
    for (int is_put = 1; is_put >= 0; is_put--) {
        open_epoch(win, style);
        for (int slot = 0; slot < SLOTS; slot++)
            for (int done = 0; done < size; done += piece)
                transfer(win, style, is_put, slot * SLOT_BYTES + MARGIN + done, piece);
        close_epoch(win, style);
        check_bytes(is_put ? memory : incoming, is_put ? previous : rank, size);
    }
}

static void try_everything(MPI_Win win, char *memory)
{
    for (size_t i = 0; i < sizeof sizes / sizeof *sizes; i++)
        for (enum style style = i % 2; style < STYLES; style += 2)
            put_and_get_back(win, memory, style, sizes[i], sizes[i]);
    put_and_get_back(win, memory, LOCK, FLOOD, 1);
}

static void reach_an_absent_rank(MPI_Win win, char *memory)
{
    volatile char *last = &memory[WINDOW_BYTES - 1];
    *last = 0;
    MPI_Barrier(MPI_COMM_WORLD);
    while (rank == 1 && *last == 0)
        usleep(1000);
    if (rank == 0) {
        memset(outgoing, 1, SLOT_BYTES);
        MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
        MPI_Put(outgoing, SLOT_BYTES, MPI_CHAR, 1, 0, SLOT_BYTES, MPI_CHAR, win);
        MPI_Win_flush(1, win);
        MPI_Get(incoming, SLOT_BYTES, MPI_CHAR, 1, 0, SLOT_BYTES, MPI_CHAR, win);
        MPI_Win_flush(1, win);
        CHECK(memcmp(incoming, outgoing, SLOT_BYTES) == 0);
        MPI_Put(outgoing, 1, MPI_CHAR, 1, WINDOW_BYTES - 1, 1, MPI_CHAR, win);
        MPI_Win_unlock(1, win);
    }
}

static void outlive_the_target(MPI_Win win, volatile const char *memory)
{
    MPI_Win_set_errhandler(win, MPI_ERRORS_RETURN);
    while (rank == 1 && memory[0] != 'x')
        usleep(1000);
    die_if(rank == 1);
    memset(outgoing, 'x', SLOT_BYTES);
    int code = MPI_Win_lock(MPI_LOCK_SHARED, 1, 0, win);
    while (code == MPI_SUCCESS) {
        MPI_Put(outgoing, SLOT_BYTES, MPI_CHAR, 1, 0, SLOT_BYTES, MPI_CHAR, win);
        MPI_Get(incoming, SLOT_BYTES, MPI_CHAR, 1, SLOT_BYTES, SLOT_BYTES, MPI_CHAR, win);
        code = MPI_Win_flush(1, win);
    }
    CHECK_CLASS(code, MPIX_ERR_PROC_FAILED);
    puts("the flush failed");
    MPI_Win_unlock(1, win);
}

static MPI_Group group_of(int member)
{
    MPI_Group world, group;
    MPI_Comm_group(MPI_COMM_WORLD, &world);
    MPI_Group_incl(world, 1, &member, &group);
    MPI_Group_free(&world);
    return group;
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    rank = rank_in(MPI_COMM_WORLD);
    next = (rank + 1) % size_of(MPI_COMM_WORLD);
    previous = (rank ? rank : size_of(MPI_COMM_WORLD)) - 1;
    origin_group = group_of(previous);
    target_group = group_of(next);

    static char memory[WINDOW_BYTES];
    MPI_Win win;
    MPI_Win_create(memory, WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &win);
    const char *mode = argc > 1 ? argv[1] : "";
    if (strcmp(mode, "absent") == 0)
        reach_an_absent_rank(win, memory);
    else if (strcmp(mode, "deadlock") == 0)
        MPI_Recv(NULL, 0, MPI_CHAR, next, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    else if (strcmp(mode, "die") == 0)
        outlive_the_target(win, memory);
    else
        try_everything(win, memory);
    MPI_Win_free(&win);
    MPI_Group_free(&origin_group);
    MPI_Group_free(&target_group);
    MPI_Finalize();
    return 0;
}
