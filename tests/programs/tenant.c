/* Checks what joining a launcher has done to the process.
 *
 *     variable NAME   prints the value that a variable has after MPI_Init
 *     signal          blocks SIGUSR2 after MPI_Init, sends it to the process, and prints that it was taken
 */
#include <mpi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A thread that does not block the signal would get it, and the process would die. */
static void take_own_signal(void)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &wanted, NULL);
    kill(getpid(), SIGUSR2);
    if (sigwait(&wanted, &(int){0}) == 0)
        puts("taken");
}

int main(int count, char **words)
{
    MPI_Init(NULL, NULL);
    if (count == 3 && strcmp(words[1], "variable") == 0)
        puts(getenv(words[2]) ?: "unset");
    else
        take_own_signal();
    MPI_Finalize();
    return 0;
}
