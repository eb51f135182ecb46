/* Rank 1 prints its process id and waits for a message, which rank 0 sends when its input has ended. A window
 * is open meanwhile, and must not change. */
#include <unistd.h>

#include "support/check.h"

enum { NEWS = 1729, WINDOW_BYTES = 1 << 20 };

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    char *exposed = calloc(1, WINDOW_BYTES);
    MPI_Win window = MPI_WIN_NULL;
    MPI_Win_create(exposed, WINDOW_BYTES, 1, MPI_INFO_NULL, MPI_COMM_WORLD, &window);
    int news = 0;
    if (rank_in(MPI_COMM_WORLD) == 0) {
        while (getchar() != EOF)
            continue;
        MPI_Send(&(int){NEWS}, 1, MPI_INT, 1, 0, MPI_COMM_WORLD);
    } else {
        printf("%d\n", getpid());
        fflush(stdout);
        MPI_Recv(&news, 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        CHECK_EQUAL(news, NEWS);
    }
    MPI_Win_free(&window);
    for (int i = 0; i < WINDOW_BYTES; i++)
        CHECK_EQUAL(exposed[i], 0);
    free(exposed);
    MPI_Finalize();
    return 0;
}
