/* What ranks share in a file: the shared pointer, atomic mode, and the bytes next to each other's. Without
 * shared memory, the first rank serves the others.
 *
 * Run: -n 4
 * Run: -n 2 -- threads
 * Run: -n 3 --survive -- deaths
 */
#include <pthread.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "support/deaths.h"
#include "support/files.h"

enum { RECORDS = 50, MOST_WRITERS = 16, PIECES = 64, ATOMIC_ROUNDS = 40 };

static int rank, size, threads = 1;
static MPI_File file;

/* Runs `work` in each thread, with a number that no other thread of the job has. */
static void in_threads(void *(*work)(void *writer))
{
    int writers[2] = {rank * threads, rank * threads + 1};
    pthread_t other;
    if (threads > 1)
        pthread_create(&other, NULL, work, &writers[1]);
    work(&writers[0]);
    if (threads > 1)
        pthread_join(other, NULL);
}

static void await_size_outside_mpi(long bytes)
{
    struct stat status;
    while (stat(scratch_name(), &status) == 0 && status.st_size < bytes)
        usleep(1000);
}

static void *append_records(void *writer)
{
    for (int i = 0; i < RECORDS; i++) {
        int record[2] = {*(int *)writer, i};
        MPI_Request request;
        if (i % 2) {
            CHECK_OK(MPI_File_write_shared(file, record, 2, MPI_INT, MPI_STATUS_IGNORE));
        } else {
            CHECK_OK(MPI_File_iwrite_shared(file, record, 2, MPI_INT, &request));
            CHECK_OK(MPI_Wait(&request, MPI_STATUS_IGNORE));
        }
    }
    return NULL;
}

static void records_are_neither_lost_nor_torn_while_the_first_rank_stays_away(void)
{
    file = open_scratch(MPI_INFO_NULL);
    CHECK_OK(MPI_File_set_atomicity(file, true));
    if (rank == 0)
        await_size_outside_mpi(8L * RECORDS * threads * (size - 1));
    in_threads(append_records);

    int records[MOST_WRITERS * RECORDS][2];
    int next[MOST_WRITERS] = {0};
    CHECK_EQUAL(peek_at_scratch(records, sizeof records), 8 * RECORDS * threads * size);
    for (int i = 0; i < RECORDS * threads * size; i++)
        CHECK_EQUAL(records[i][1], next[records[i][0]]++);
    CHECK_OK(MPI_File_close(&file));
}

static void ordered_calls_go_by_rank(void)
{
    file = open_scratch(MPI_INFO_NULL);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    int mine[MOST_WRITERS], back[MOST_WRITERS] = {0}, all[MOST_WRITERS * MOST_WRITERS];
    for (int i = 0; i < rank; i++)
        mine[i] = rank * (rank - 1) / 2 + i;
    int total = size * (size - 1) / 2;
    CHECK_OK(MPI_File_write_ordered(file, mine, rank, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_EQUAL(peek_at_scratch(all, sizeof all), total * sizeof(int));
    for (int i = 0; i < total; i++)
        CHECK_EQUAL(all[i], i);

    MPI_Offset offset = -1;
    CHECK_OK(MPI_File_seek_shared(file, -1, MPI_SEEK_END));
    CHECK_OK(MPI_File_seek_shared(file, 1 - total, MPI_SEEK_CUR));
    CHECK_CLASS(MPI_File_seek_shared(file, -1, MPI_SEEK_CUR), MPI_ERR_ARG);
    CHECK_OK(MPI_File_read_ordered_begin(file, back, rank, MPI_INT));
    CHECK_OK(MPI_File_read_ordered_end(file, back, MPI_STATUS_IGNORE));
    CHECK(memcmp(mine, back, rank * sizeof(int)) == 0);
    CHECK_OK(MPI_File_get_position_shared(file, &offset));
    CHECK_EQUAL(offset, total);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_get_position_shared(file, &offset));
    CHECK_EQUAL(offset, 0);
    CHECK_OK(MPI_File_close(&file));
}

/* All ranks see the same ints, so far apart that each takes a system call. */
static void view_scattered_pieces(void)
{
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 8192, &spaced);
    MPI_Type_commit(&spaced);
    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, spaced, "native", MPI_INFO_NULL));
    MPI_Type_free(&spaced);
}

static void *overwrite_and_read(void *writer)
{
    int pieces[PIECES];
    for (int round = 0; round < ATOMIC_ROUNDS; round++) {
        for (int i = 0; i < PIECES; i++)
            pieces[i] = round * MOST_WRITERS + *(int *)writer;
        CHECK_OK(MPI_File_write_at(file, 0, pieces, PIECES, MPI_INT, MPI_STATUS_IGNORE));
        CHECK_OK(MPI_File_read_at(file, 0, pieces, PIECES, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < PIECES; i++)
            CHECK_EQUAL(pieces[i], pieces[0]);
    }
    return NULL;
}

static void atomic_accesses_never_mix(void)
{
    file = open_scratch(MPI_INFO_NULL);
    view_scattered_pieces();
    CHECK_OK(MPI_File_set_atomicity(file, true));
    in_threads(overwrite_and_read);
    CHECK_OK(MPI_File_close(&file));
}

/* The last rank counts in its own ints, through a handle of its own, in the gaps of what the others write
 * collectively. */
static void a_stranger_between_the_pieces_loses_nothing(void)
{
    bool is_stranger = rank == size - 1;
    MPI_Comm part;
    MPI_Comm_split(MPI_COMM_WORLD, is_stranger, 0, &part);
    file = open_scratch(MPI_INFO_NULL);
    MPI_File own;
    CHECK_OK(MPI_File_open(part, scratch_name(), MPI_MODE_RDWR, MPI_INFO_NULL, &own));
    MPI_Datatype spaced;
    MPI_Type_create_resized(MPI_INT, 0, 4L * size, &spaced);
    MPI_Type_commit(&spaced);
    CHECK_OK(MPI_File_set_view(own, 4L * rank, MPI_INT, spaced, "native", MPI_INFO_NULL));
    int pieces[PIECES] = {0};
    for (int round = 0; round < ATOMIC_ROUNDS; round++) {
        CHECK_OK(MPI_File_read_at_all(own, 0, pieces, PIECES, MPI_INT, MPI_STATUS_IGNORE));
        for (int i = 0; i < PIECES; i++)
            CHECK_EQUAL(pieces[i]++, round);
        CHECK_OK(MPI_File_write_at_all(own, 0, pieces, PIECES, MPI_INT, MPI_STATUS_IGNORE));
    }
    MPI_Type_free(&spaced);
    MPI_Comm_free(&part);
    CHECK_OK(MPI_File_close(&own));
    CHECK_OK(MPI_File_close(&file));
}

static void large_nonblocking_accesses_go_on_while_the_program_is_away(void)
{
    enum { COUNT = 1 << 18 };
    static int sent[COUNT], back[COUNT];
    for (int i = 0; i < COUNT; i++)
        sent[i] = i * size + rank;
    file = open_scratch(MPI_INFO_NULL);
    MPI_Request requests[2];
    view_in_turns(file, MPI_INT, "native");
    CHECK_OK(MPI_File_iwrite_all(file, sent, COUNT, MPI_INT, &requests[0]));
    await_size_outside_mpi((long)sizeof sent * size);
    CHECK_OK(MPI_Wait(&requests[0], MPI_STATUS_IGNORE));

    CHECK_OK(MPI_File_set_view(file, 0, MPI_INT, MPI_INT, "native", MPI_INFO_NULL));
    CHECK_OK(MPI_File_iwrite_at(file, (long)COUNT * (size + rank), sent, COUNT, MPI_INT, &requests[0]));
    await_size_outside_mpi(2L * (long)sizeof sent * size);
    CHECK_OK(MPI_File_iread_at(file, 0, back, COUNT, MPI_INT, &requests[1]));
    CHECK_OK(MPI_File_close(&file));
    for (int i = 0; i < COUNT; i++)
        CHECK_EQUAL(back[i], i);
    MPI_Status statuses[2];
    CHECK_OK(MPI_Waitall(2, requests, statuses));
    CHECK_EQUAL(count_in(&statuses[0], MPI_INT), COUNT);
}

static void die(int signal)
{
    (void)signal;
    die_if(true);
}

/* The victim dies with its claim in hand, when the library reads a buffer that is not there. */
static void a_death_ends_the_waits_that_need_the_rank(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    file = open_scratch(MPI_INFO_NULL);
    view_scattered_pieces();
    CHECK_OK(MPI_File_set_atomicity(file, true));
    MPI_File second;
    CHECK_OK(MPI_File_open(MPI_COMM_WORLD, scratch_name(), MPI_MODE_RDWR, MPI_INFO_NULL, &second));
    view_in_turns(second, MPI_INT, "native");
    meet(MPI_COMM_WORLD);
    int data[2] = {0};
    if (rank == size - 1) {
        MPI_Datatype every_other;
        MPI_Type_vector(2, 1, 2, MPI_INT, &every_other);
        MPI_Type_commit(&every_other);
        signal(SIGSEGV, die);
        void *missing = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        MPI_File_write_at(file, 0, missing, 1, every_other, MPI_STATUS_IGNORE);
    }
    CHECK_CLASS(MPI_File_write_all(second, data, 2, MPI_INT, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_File_read_at(file, 1, data, 1, MPI_INT, MPI_STATUS_IGNORE), MPIX_ERR_PROC_FAILED);
    CHECK_OK(MPI_File_write_at(file, 2, data, 2, MPI_INT, MPI_STATUS_IGNORE));
    if (rank > 0)
        usleep(200000); /* for the first rank, which may serve the others, to reach its close */
    CHECK_OK(MPI_File_write_shared(second, data, 1, MPI_INT, MPI_STATUS_IGNORE));
    CHECK_CLASS(MPI_File_close(&second), MPIX_ERR_PROC_FAILED);
    CHECK_CLASS(MPI_File_close(&file), MPIX_ERR_PROC_FAILED);
    CHECK(file == MPI_FILE_NULL);
    check_survivors(size - 1);
}

int main(int argc, char **argv)
{
    const char *variant = argc > 1 ? argv[1] : "";
    threads = strcmp(variant, "threads") == 0 ? 2 : 1;
    int provided = 0;
    MPI_Init_thread(&argc, &argv, threads > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE, &provided);
    rank = rank_in(MPI_COMM_WORLD);
    size = size_of(MPI_COMM_WORLD);
    CHECK(size * threads <= MOST_WRITERS);
    if (strcmp(variant, "deaths") == 0) {
        a_death_ends_the_waits_that_need_the_rank();
    } else {
        records_are_neither_lost_nor_torn_while_the_first_rank_stays_away();
        ordered_calls_go_by_rank();
        atomic_accesses_never_mix();
        a_stranger_between_the_pieces_loses_nothing();
        large_nonblocking_accesses_go_on_while_the_program_is_away();
    }
    MPI_Finalize();
}
