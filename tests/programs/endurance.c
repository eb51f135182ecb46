/* Jobs that go on for long.
 *   endurance medley FILE      for each number on its input, plays that many rounds and says `rested`
 *   endurance spawns COMMAND   the same with spawns that fail, by the last rank, with a long argument
 *   endurance laps             uses up the tags of persistent collectives while it keeps the first
 */
#include <malloc.h>

#include "support/medley.h"

enum { ARGUMENT_BYTES = 100000, TAGS = 1 << 23 };

static const char *operand;

static void play_medley(void)
{
    static struct medley medley;
    if (!medley.file)
        medley = (struct medley){.random = {test_seed()}, .file = operand};
    medley_play(&medley);
    if (rank_in(MPI_COMM_WORLD) == medley.round % medley.size)
        printf("round %d\n", medley.round);
}

static void spawn_in_vain(void)
{
    static char argument[ARGUMENT_BYTES];
    if (rank_in(MPI_COMM_WORLD) != size_of(MPI_COMM_WORLD) - 1)
        return;
    memset(argument, 'a', sizeof argument - 1);
    MPI_Comm_set_errhandler(MPI_COMM_SELF, MPI_ERRORS_RETURN);
    MPI_Comm children;
    int code = MPI_Comm_spawn(operand, (char *[]){argument, NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF,
                              &children, MPI_ERRCODES_IGNORE);
    CHECK_CLASS(code, MPI_ERR_SPAWN);
    puts("refused");
}

static int read_order(void)
{
    char line[32];
    int times = rank_in(MPI_COMM_WORLD) == 0 && fgets(line, sizeof line, stdin) ? atoi(line) : 0;
    MPI_Bcast(&times, 1, MPI_INT, 0, MPI_COMM_WORLD);
    return times;
}

static void repeat_on_order(void (*step)(void))
{
    for (int times = read_order(); times > 0; times = read_order()) {
        while (times-- > 0)
            step();
        MPI_Barrier(MPI_COMM_WORLD);
        struct mallinfo2 heap = mallinfo2();
        printf("heap %zu rested\n", heap.uordblks + heap.hblkhd);
    }
}

/* With one tag for both, the ranks' different orders would swap the two broadcasts. */
static void lap_persistent_tags(void)
{
    int rank = rank_in(MPI_COMM_WORLD);
    int values[] = {rank == 0 ? 11 : 0, rank == 0 ? 22 : 0};
    MPI_Request requests[2];
    MPI_Bcast_init(&values[0], 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[0]);
    for (int i = 1; i < TAGS; i++) {
        MPI_Barrier_init(MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
        MPI_Request_free(&requests[1]);
    }
    MPI_Bcast_init(&values[1], 1, MPI_INT, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &requests[1]);
    MPI_Start(&requests[rank % 2]);
    MPI_Start(&requests[1 - rank % 2]);
    MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
    CHECK(values[0] == 11 && values[1] == 22);
    MPI_Request_free(&requests[0]);
    MPI_Request_free(&requests[1]);
    puts("lapped");
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    operand = argv[2];
    if (strcmp(argv[1], "laps") == 0)
        lap_persistent_tags();
    else
        repeat_on_order(strcmp(argv[1], "medley") == 0 ? play_medley : spawn_in_vain);
    MPI_Finalize();
}
