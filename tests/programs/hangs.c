/* Ways to wait, for the tests of deadlocks and of `keel status`. Usage: hangs MODE [SECONDS]
 *
 * The modes up to polling-pair never end. The others look much like them for SECONDS, and then finish. The
 * tests find a line by the word in its comment.
 */
#include <mpi.h>

#include <mpi-ext.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TAG = 5, LARGE_BYTES = 8 << 20 };

static int rank, size, seconds, word;

static void receive_from(int source)
{
    MPI_Recv(&word, 1, MPI_INT, source, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE); /* RECEIVE */
}

static void send_to(int dest)
{
    MPI_Send(&rank, 1, MPI_INT, dest, TAG, MPI_COMM_WORLD);
}

static void barrier(void)
{
    MPI_Barrier(MPI_COMM_WORLD); /* BARRIER */
    word = 0;
}

static void pair(void)
{
    if (rank < 2)
        receive_from(!rank);
}

static void pair_beside_work(void)
{
    pair();
    pause();
}

static void pair_under_watchdog(void)
{
    alarm(600);
    pair();
}

static void ring(void)
{
    receive_from((rank + 1) % size);
}

static void synchronous(void)
{
    MPI_Ssend(&rank, 1, MPI_INT, (rank + 1) % size, TAG, MPI_COMM_WORLD); /* SSEND */
    receive_from((rank + size - 1) % size);
}

static void wait_for_all(void)
{
    MPI_Request requests[2];
    int words[2];
    MPI_Irecv(&words[0], 1, MPI_INT, (rank + 1) % size, TAG, MPI_COMM_WORLD, &requests[0]);
    MPI_Irecv(&words[1], 1, MPI_INT, (rank + 2) % size, TAG, MPI_COMM_WORLD, &requests[1]);
    MPI_Status statuses[2];
    MPI_Waitall(2, requests, statuses); /* WAITALL */
}

static void wildcards(void)
{
    MPI_Probe(MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void wrong_tag(void)
{
    if (rank == 0)
        receive_from(1);
    if (rank == 1)
        MPI_Send(&rank, 1, MPI_INT, 0, TAG + 1, MPI_COMM_WORLD);
}

static void wrong_communicator(void)
{
    MPI_Comm other;
    MPI_Comm_dup(MPI_COMM_WORLD, &other);
    MPI_Comm_set_name(other, "halo\033[2J");
    if (rank == 1)
        MPI_Send(&rank, 1, MPI_INT, 0, TAG, other);
    pair();
}

/* Neither sends a thing, so no message can give the mismatch away. */
static void two_roots(void)
{
    MPI_Bcast(&word, 1, MPI_INT, !rank, MPI_COMM_WORLD); /* BCAST */
    word = 0;
}

static void barrier_against_receive(void)
{
    if (rank == 0)
        receive_from(1);
    barrier();
}

static void polling_pair(void)
{
    for (int has_come = 0; !has_come; usleep(100))
        MPI_Iprobe(!rank, TAG, MPI_COMM_WORLD, &has_come, MPI_STATUS_IGNORE); /* IPROBE */
}

static __attribute__((noinline)) void compute(void)
{
    for (time_t end = time(NULL) + seconds; time(NULL) <= end;)
        for (volatile int i = 0; i < 1000000; i++)
            continue;
}

/* Rank 1 waits for rank 0 in a receive, and the others in a barrier. */
static void hold_up(void (*delay)(void))
{
    if (rank == 0) {
        delay();
        send_to(1);
    }
    if (rank == 1)
        receive_from(0);
    barrier();
}

static void doze(void)
{
    sleep(seconds);
}

static void await_input(void)
{
    puts("ready");
    fflush(stdout);
    getchar();
}

static void computing(void)
{
    hold_up(compute);
}

static void sleeping(void)
{
    hold_up(doze);
}

static void reading(void)
{
    hold_up(await_input);
}

/* Rank 0 stops rank 1 in its receive, sends, and waits for the answer. The waits then form a cycle. */
static void stopped_with_message(void)
{
    int pid = getpid();
    MPI_Bcast(&pid, 1, MPI_INT, 1, MPI_COMM_WORLD);
    if (rank == 1) {
        receive_from(0);
        send_to(0);
    } else if (rank == 0) {
        char command[64];
        snprintf(command, sizeof command, "kill -STOP %d; (sleep %d; kill -CONT %d) &", pid, seconds, pid);
        usleep(300000);
        if (system(command) != 0) /* NOLINT(cert-env33-c) */
            MPI_Abort(MPI_COMM_WORLD, 2);
        usleep(100000);
        send_to(1);
        receive_from(1);
    }
}

/* The same cycle, for a test that holds the message up in the network. */
static void message_on_input(void)
{
    barrier();
    if (rank == 0) {
        await_input();
        send_to(1);
    }
    pair();
    if (rank == 1)
        send_to(0);
}

static void *send_late(void *unused)
{
    doze();
    send_to(1);
    return unused;
}

static void late_thread(void)
{
    pthread_t thread;
    bool has_thread = rank == 0 && pthread_create(&thread, NULL, send_late, NULL) == 0;
    pair();
    if (has_thread)
        pthread_join(thread, NULL);
    if (rank == 1)
        send_to(0);
}

static void leave(int signal)
{
    _exit(signal);
}

static void timer(void)
{
    signal(SIGALRM, leave);
    alarm(seconds);
    pair();
}

/* Ranks 0 and 1 wait for each other, and yet a reduction goes through them once rank 3 joins it. */
static void background(void)
{
    MPI_Request request;
    int sum = 0;
    if (rank == 3)
        doze();
    MPI_Iallreduce(&rank, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, &request);
    if (rank == 1 || rank == 2)
        receive_from(0);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
    if (rank == 0) {
        send_to(1);
        send_to(2);
    }
}

/* Both send more than the budget before they receive. */
static void head_to_head(void)
{
    static char bytes[LARGE_BYTES];
    MPI_Send(bytes, LARGE_BYTES, MPI_BYTE, !rank, TAG, MPI_COMM_WORLD);
    MPI_Recv(bytes, LARGE_BYTES, MPI_BYTE, !rank, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

/* Ranks 0 and 1 wait for each other until rank 2 revokes the communicator. */
static void revoked_late(void)
{
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    pair();
    if (rank == 2) {
        doze();
        MPIX_Comm_revoke(MPI_COMM_WORLD);
    }
}

static const struct {
    const char *name;
    void (*run)(void);
} modes[] = {
    {"pair", pair},
    {"pair-beside-work", pair_beside_work},
    {"pair-under-watchdog", pair_under_watchdog},
    {"ring", ring},
    {"synchronous", synchronous},
    {"wait-for-all", wait_for_all},
    {"wildcards", wildcards},
    {"wrong-tag", wrong_tag},
    {"wrong-communicator", wrong_communicator},
    {"two-roots", two_roots},
    {"barrier-against-receive", barrier_against_receive},
    {"polling-pair", polling_pair},
    {"computing", computing},
    {"sleeping", sleeping},
    {"reading", reading},
    {"stopped-with-message", stopped_with_message},
    {"message-on-input", message_on_input},
    {"late-thread", late_thread},
    {"timer", timer},
    {"background", background},
    {"head-to-head", head_to_head},
    {"revoked-late", revoked_late},
};

int main(int count, char **words)
{
    size_t mode = 0, mode_count = sizeof modes / sizeof *modes;
    while (count > 1 && mode < mode_count && strcmp(words[1], modes[mode].name) != 0)
        mode++;
    if (count < 2 || mode == mode_count)
        return 2;
    seconds = count > 2 ? (int)strtol(words[2], NULL, 10) : 0;
    int level = modes[mode].run == late_thread ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    MPI_Init_thread(NULL, NULL, level, &level);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    modes[mode].run();
    MPI_Finalize();
    if (rank == 0)
        puts("done");
    return 0;
}
