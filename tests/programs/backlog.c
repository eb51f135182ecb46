/* Patterns in which sends run ahead of their receives. Rank 1 always sends COUNT messages to rank 0.
 *
 *   backlog slow-third SECONDS   rank 0 first waits for rank 2, which sleeps
 *   backlog held-up-third        rank 0 first asks rank 2 a question, which lies unread for two seconds
 *   backlog cycle                rank 0 first waits for rank 2, which waits for rank 1's last word
 *   backlog cycle-polling        the same, with rank 2 polling
 *   backlog cycle-twice          the cycle, then a sleeping rank 2; rank 1 prints how far it got meanwhile
 *   backlog spawned              a spawned process is the sender, and rank 0 first waits for its last word
 */
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "support/check.h"

enum { COUNT = 1500, WORDS = 256, DATA = 1, GO = 2, SLEEPING_AFTER_MICROSECONDS = 300000 };

static MPI_Comm comm = MPI_COMM_WORLD; /* of the data */

static void send_data(int first)
{
    for (int i = first; i < COUNT; i++)
        MPI_Send((int[WORDS]){[WORDS - 1] = i}, WORDS, MPI_INT, 0, DATA, comm);
}

static void receive_data(void)
{
    bool is_spawned = comm != MPI_COMM_WORLD;
    MPI_Recv(NULL, 0, MPI_INT, is_spawned ? 0 : 2, GO, comm, MPI_STATUS_IGNORE);
    for (int i = 0; i < COUNT; i++) {
        int words[WORDS];
        MPI_Recv(words, WORDS, MPI_INT, is_spawned ? 0 : 1, DATA, comm, MPI_STATUS_IGNORE);
        CHECK_EQUAL(words[WORDS - 1], i);
    }
}

static void cycle(int rank, bool is_polling)
{
    if (rank == 0) {
        receive_data();
    } else if (rank == 1) {
        send_data(0);
        MPI_Send(NULL, 0, MPI_INT, 2, GO, MPI_COMM_WORLD);
    } else {
        for (int found = !is_polling; !found;)
            MPI_Iprobe(1, GO, MPI_COMM_WORLD, &found, MPI_STATUS_IGNORE);
        MPI_Recv(NULL, 0, MPI_INT, 1, GO, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, GO, MPI_COMM_WORLD);
    }
}

/* Rank 2 tells rank 1 before it lets rank 0 receive, so the sends that ended earlier were buffered. */
static void slow_third(int rank, int seconds)
{
    if (rank == 0) {
        receive_data();
    } else if (rank == 1) {
        MPI_Request requests[2];
        MPI_Irecv(NULL, 0, MPI_INT, 2, GO, MPI_COMM_WORLD, &requests[0]);
        int words[WORDS] = {0};
        int buffered = 0;
        for (int index = 1; index == 1 && buffered < COUNT; buffered++) {
            words[WORDS - 1] = buffered;
            MPI_Isend(words, WORDS, MPI_INT, 0, DATA, MPI_COMM_WORLD, &requests[1]);
            MPI_Waitany(2, requests, &index, MPI_STATUS_IGNORE);
        }
        MPI_Waitall(2, requests, MPI_STATUSES_IGNORE);
        printf("buffered %d\n", (buffered - 1) * WORDS * (int)sizeof(int));
        send_data(buffered);
    } else {
        sleep(seconds);
        MPI_Ssend(NULL, 0, MPI_INT, 1, GO, MPI_COMM_WORLD);
        MPI_Send(NULL, 0, MPI_INT, 0, GO, MPI_COMM_WORLD);
    }
}

static pid_t held_up;

static void release(int signal)
{
    kill(held_up, SIGCONT);
}

/* Ranks 0 and 2 seem to wait for each other, as they would if the network were slow. */
static void held_up_third(int rank)
{
    held_up = getpid();
    MPI_Bcast(&held_up, sizeof held_up, MPI_BYTE, 2, MPI_COMM_WORLD);
    if (rank == 0) {
        usleep(SLEEPING_AFTER_MICROSECONDS);
        kill(held_up, SIGSTOP);
        signal(SIGALRM, release);
        alarm(2);
        MPI_Send(NULL, 0, MPI_INT, 2, GO, MPI_COMM_WORLD);
        receive_data();
    } else if (rank == 1) {
        send_data(0);
    } else {
        MPI_Recv(NULL, 0, MPI_INT, 0, GO, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_INT, 0, GO, MPI_COMM_WORLD);
    }
}

static void across_jobs(char **argv)
{
    MPI_Comm_get_parent(&comm);
    if (comm == MPI_COMM_NULL) {
        MPI_Comm_spawn(argv[0], argv + 1, 1, MPI_INFO_NULL, 0, MPI_COMM_SELF, &comm, MPI_ERRCODES_IGNORE);
        receive_data();
    } else {
        send_data(0);
        MPI_Send(NULL, 0, MPI_INT, 0, GO, comm);
    }
    MPI_Comm_disconnect(&comm);
}

int main(int argc, char **argv)
{
    MPI_Init(&argc, &argv);
    int rank = rank_in(MPI_COMM_WORLD);
    CHECK(argc > 1);
    if (strcmp(argv[1], "spawned") == 0)
        across_jobs(argv);
    else if (strncmp(argv[1], "cycle", strlen("cycle")) == 0)
        cycle(rank, strcmp(argv[1], "cycle-polling") == 0);
    else if (strcmp(argv[1], "held-up-third") == 0)
        held_up_third(rank);
    else
        slow_third(rank, (int)strtol(argv[2], NULL, 10));
    if (strcmp(argv[1], "cycle-twice") == 0) {
        MPI_Barrier(MPI_COMM_WORLD);
        slow_third(rank, 1);
    }
    MPI_Finalize();
}
