/* Takes the steps that its arguments name, in order, and prints each one that it survives. */
#include <mpi.h>
#include <stdio.h>
#include <string.h>

static void take_step(const char *step)
{
    if (strcmp(step, "init") == 0)
        MPI_Init(NULL, NULL);
    else if (strcmp(step, "finalize") == 0)
        MPI_Finalize();
    else if (strcmp(step, "abort") == 0)
        MPI_Abort(MPI_COMM_SELF, 7);
    else
        MPI_Barrier(MPI_COMM_WORLD);
}

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        take_step(argv[i]);
        puts(argv[i]);
    }
}
