/* Takes the steps that its arguments name, in order, and prints each one that it survives. */
#include <fcntl.h>
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static MPI_Session session;

static void meet_in_session(void)
{
    MPI_Group group;
    MPI_Comm comm;
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "meeting", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    MPI_Barrier(comm);
    MPI_Comm_free(&comm);
    MPI_Group_free(&group);
}

/* By a file in the working directory, so that it needs no MPI. */
static void await_sign(void)
{
    while (access("sign", F_OK) != 0)
        usleep(1000);
}

static void take_step(const char *step)
{
    if (strcmp(step, "init") == 0)
        MPI_Init(NULL, NULL);
    else if (strcmp(step, "finalize") == 0)
        MPI_Finalize();
    else if (strcmp(step, "abort") == 0)
        MPI_Abort(MPI_COMM_SELF, 7);
    else if (strcmp(step, "open") == 0)
        MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &session);
    else if (strcmp(step, "close") == 0)
        MPI_Session_finalize(&session);
    else if (strcmp(step, "meet") == 0)
        meet_in_session();
    else if (strcmp(step, "outlast-a-proof") == 0)
        sleep(3);
    else if (strcmp(step, "give-sign") == 0)
        close(creat("sign", 0600));
    else if (strcmp(step, "await-sign") == 0)
        await_sign();
    else if (strcmp(step, "fail") == 0)
        exit(3);
    else if (strcmp(step, "vanish") == 0)
        _exit(0);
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
