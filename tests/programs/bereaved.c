/* Traffic between all ranks while one of them fails. Usage: bereaved HOW [VICTIM MICROSECONDS]
 *
 *   die        the victim is killed so long after MPI_Init, with messages of every size on their way
 *   stillborn  it is killed so long after it has started, so before or in MPI_Init
 *   deaf       the victim lives, but its listening sockets refuse connections, as behind a firewall
 *   reset      the victim lives, but its TCP connections are reset so long after MPI_Init, and at that pace
 *              from then on. The job does not end by itself
 *   lose       the victim's connection is reset with one short message in it, and both ends then wait
 *   await      the test does something to the job. Traffic starts when the file $BEREAVED_START exists, if
 *              that is set, and goes on until $BEREAVED_END does
 *
 * The ranks check what they receive, and that a buffer stays untouched once its receive has failed. Each
 * prints "ready" after MPI_Init, and at the end "survived" with the number of deaths that it has seen.
 */
#include <errno.h>
#include <mpi.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <time.h>
#include <unistd.h>

enum {
    MOST_RANKS = 8,
    LONGEST = 3 << 20,
    BURST = 6,
    ROUNDS_AFTER = 12,
    RETURNED = 0xee,
    MOST_DESCRIPTORS = 256
};

static const int sizes[BURST] = {8, 700, 20000, 60000, 300000, LONGEST};
static int rank, size;
static int leader; /* says which round is the last */

struct peer {
    bool is_dead;
    unsigned char *inboxes[BURST];
};

static struct peer peers[MOST_RANKS];
static unsigned char *outbox;

static void require(bool is_so, const char *what)
{
    if (is_so)
        return;
    fprintf(stderr, "rank %d: it is not so that %s\n", rank, what);
    MPI_Abort(MPI_COMM_WORLD, 2);
}

static bool is_all(const unsigned char *bytes, int count, unsigned char value)
{
    return bytes[0] == value && memcmp(bytes, bytes + 1, count - 1) == 0;
}

static void signal_every(long microseconds, int number)
{
    timer_t timer;
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = number};
    struct timespec pace = {microseconds / 1000000, microseconds % 1000000 * 1000 + 1};
    timer_create(CLOCK_MONOTONIC, &event, &timer);
    timer_settime(timer, 0, &(struct itimerspec){pace, pace}, NULL);
}

static int option_of(int fd, int name)
{
    int value = -1;
    getsockopt(fd, SOL_SOCKET, name, &value, &(socklen_t){sizeof value});
    return value;
}

static void shut_sockets_down(bool listening)
{
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++)
        if (option_of(fd, SO_DOMAIN) == AF_INET && option_of(fd, SO_ACCEPTCONN) == listening)
            shutdown(fd, SHUT_RDWR);
}

static void reset_connections(int number)
{
    (void)number;
    int saved = errno;
    shut_sockets_down(false);
    errno = saved;
}

static void begin_to_fail(const char *how, long microseconds)
{
    if (strcmp(how, "die") == 0) {
        signal_every(microseconds, SIGKILL);
    } else if (strcmp(how, "reset") == 0) {
        sigaction(SIGUSR2, &(struct sigaction){.sa_handler = reset_connections, .sa_flags = SA_RESTART},
                  NULL);
        signal_every(microseconds, SIGUSR2);
    } else if (strcmp(how, "deaf") == 0) {
        shut_sockets_down(true);
        pause();
    }
}

static unsigned char filling(int sender, int round, bool is_last)
{
    return (unsigned char)((sender * 16 + round) % 100 * 2 + is_last);
}

/* A buffer whose receive has failed is the program's again, which marks it. */
static bool finish_receive(MPI_Request *request, int from, int kind, int round)
{
    unsigned char *inbox = peers[from].inboxes[kind];
    if (MPI_Wait(request, MPI_STATUS_IGNORE) != MPI_SUCCESS) {
        memset(inbox, RETURNED, sizes[kind]);
        return false;
    }
    require(is_all(inbox, sizes[kind], filling(from, round, inbox[0] & 1)), "a message arrives whole");
    return true;
}

/* Returns whether the leader has called this round the last. */
static bool exchange(int round, bool is_last)
{
    MPI_Request sends[MOST_RANKS][BURST];
    MPI_Request receives[MOST_RANKS][BURST];
    memset(outbox, filling(rank, round, is_last), LONGEST);
    for (int other = 0; other < size; other++) {
        for (int kind = 0; kind < BURST && other != rank && !peers[other].is_dead; kind++) {
            MPI_Irecv(peers[other].inboxes[kind], sizes[kind], MPI_BYTE, other, kind, MPI_COMM_WORLD,
                      &receives[other][kind]);
            MPI_Isend(outbox, sizes[kind], MPI_BYTE, other, kind, MPI_COMM_WORLD, &sends[other][kind]);
        }
    }
    for (int other = 0; other < size; other++) {
        if (other == rank || peers[other].is_dead)
            continue;
        for (int kind = 0; kind < BURST; kind++) {
            peers[other].is_dead |= !finish_receive(&receives[other][kind], other, kind, round);
            MPI_Wait(&sends[other][kind], MPI_STATUS_IGNORE);
        }
    }
    require(!peers[leader].is_dead, "the leader lives");
    return rank == leader ? is_last : peers[leader].inboxes[0][0] & 1;
}

static void check_returned_buffers(void)
{
    for (int other = 0; other < size; other++) {
        for (int kind = 0; kind < BURST && peers[other].is_dead; kind++) {
            const unsigned char *inbox = peers[other].inboxes[kind];
            require(is_all(inbox, sizes[kind], inbox[0]),
                    "a buffer is left alone once its receive has ended");
        }
    }
}

static bool is_time_to_end(bool awaits, int rounds_since_death)
{
    const char *signal_file = getenv("BEREAVED_END");
    return awaits ? signal_file && access(signal_file, F_OK) == 0 : rounds_since_death >= ROUNDS_AFTER;
}

static int discard_input(void)
{
    int bytes = 0;
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        ssize_t taken = option_of(fd, SO_DOMAIN) == AF_INET ? recv(fd, outbox, LONGEST, MSG_DONTWAIT) : 0;
        bytes += taken > 0 ? (int)taken : 0;
    }
    return bytes;
}

/* The sender is done by then, so the fabric has no failure to tell of. */
static void lose_message(int victim)
{
    if (rank == victim) {
        MPI_Send(NULL, 0, MPI_BYTE, leader, 0, MPI_COMM_WORLD);
        while (discard_input() == 0)
            usleep(1000);
        reset_connections(0);
    } else if (rank == leader) {
        MPI_Recv(NULL, 0, MPI_BYTE, victim, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        MPI_Send(NULL, 0, MPI_BYTE, victim, 0, MPI_COMM_WORLD);
    }
    MPI_Recv(NULL, 0, MPI_BYTE, rank == leader ? victim : leader, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    require(false, "the message is lost");
}

int main(int argc, char **argv)
{
    const char *how = argv[1];
    int victim = argc > 3 ? atoi(argv[2]) : -1;
    long lifetime = argc > 3 ? atol(argv[3]) : 0;
    const char *own_rank = getenv("KEEL_JOB_RANK");
    leader = victim == 0;
    if (strcmp(how, "stillborn") == 0 && own_rank && atoi(own_rank) == victim)
        signal_every(lifetime, SIGKILL);
    MPI_Init(&argc, &argv);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    require(size <= MOST_RANKS, "the job is small");
    outbox = malloc(LONGEST);
    for (int other = 0; other < size; other++)
        for (int kind = 0; kind < BURST; kind++)
            peers[other].inboxes[kind] = calloc(1, sizes[kind]);
    if (strcmp(how, "reset") == 0)
        MPI_Barrier(MPI_COMM_WORLD); /* a link that never came up cannot be told from a peer that computes */
    if (rank == victim)
        begin_to_fail(how, lifetime);
    if (strcmp(how, "lose") == 0)
        lose_message(victim);

    bool awaits = strcmp(how, "await") == 0;
    printf("ready\n");
    fflush(stdout);
    const char *start_file = getenv("BEREAVED_START");
    while (start_file && access(start_file, F_OK) != 0)
        usleep(1000);
    int rounds_since_death = 0;
    for (int round = 0; !exchange(round, is_time_to_end(awaits, rounds_since_death)); round++)
        rounds_since_death += victim >= 0 && peers[victim].is_dead;
    check_returned_buffers();
    int dead = 0;
    for (int other = 0; other < size; other++)
        dead += peers[other].is_dead;
    printf("survived %d\n", dead);
    MPI_Finalize();
    return 0;
}
