/* What a network library does to the program that hosts it.
 *   guest         checks that signal handlers, the environment and libc's code are as before MPI_Init, passes
 * a message round, and prints the network libraries that rank 0 has loaded guest hang-up rank 1 shuts its TCP
 * connections down and lingers, while rank 0 goes on sending to it
 */
#include <dlfcn.h>
#include <netinet/in.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/check.h"

enum { CODE_BYTES = 16, MOST_DESCRIPTORS = 1024 };

static const int signals[] = {SIGHUP, SIGINT, SIGILL, SIGABRT, SIGBUS, SIGFPE, SIGSEGV, SIGTERM};
enum { SIGNAL_COUNT = sizeof signals / sizeof *signals };

static void own_handler(int number)
{
    _exit(128 + number);
}

static int count_ucx_variables(void)
{
    int count = 0;
    for (char **entry = environ; *entry; entry++)
        count += strncmp(*entry, "UCX_", 4) == 0;
    return count;
}

static bool is_loaded(const char *library)
{
    return dlopen(library, RTLD_LAZY | RTLD_NOLOAD) != NULL;
}

static void pass_round(void)
{
    int rank = rank_in(MPI_COMM_WORLD);
    int size = size_of(MPI_COMM_WORLD);
    int left = (rank + size - 1) % size;
    int got = -1;
    MPI_Sendrecv(&rank, 1, MPI_INT, (rank + 1) % size, 0, &got, 1, MPI_INT, left, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
    CHECK_EQUAL(got, left);
}

static void be_host(void)
{
    const void *code = dlsym(dlopen("libc.so.6", RTLD_LAZY), "munmap");
    char code_before[CODE_BYTES];
    memcpy(code_before, code, CODE_BYTES);
    int variables_before = count_ucx_variables();
    for (int i = 0; i < SIGNAL_COUNT; i++)
        sigaction(signals[i], &(struct sigaction){.sa_handler = own_handler}, NULL);

    MPI_Init(NULL, NULL);
    pass_round();

    for (int i = 0; i < SIGNAL_COUNT; i++) {
        struct sigaction action;
        sigaction(signals[i], NULL, &action);
        CHECK(action.sa_handler == own_handler);
    }
    CHECK_EQUAL(count_ucx_variables(), variables_before);
    bool has_ucx = is_loaded("libucp.so.0");
    if (has_ucx)
        CHECK(memcmp(code, code_before, CODE_BYTES) == 0);
    if (rank_in(MPI_COMM_WORLD) == 0)
        printf("loaded:%s%s\n", is_loaded("libfabric.so.1") ? " libfabric" : "", has_ucx ? " ucx" : "");
    MPI_Finalize();
}

static void shut_connections_down(void)
{
    for (int fd = 0; fd < MOST_DESCRIPTORS; fd++) {
        struct sockaddr_storage peer = {0};
        if (getpeername(fd, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0 &&
            peer.ss_family == AF_INET)
            shutdown(fd, SHUT_RDWR);
    }
}

static void hang_up(void)
{
    MPI_Init(NULL, NULL);
    pass_round();
    if (rank_in(MPI_COMM_WORLD) == 1) {
        shut_connections_down();
        pause();
    }
    MPI_Ssend(NULL, 0, MPI_INT, 1, 0, MPI_COMM_WORLD);
    CHECK(!"a send to a rank that has hung up ends");
}

int main(int argc, char **argv)
{
    if (argc > 1 && strcmp(argv[1], "hang-up") == 0)
        hang_up();
    else
        be_host();
    return 0;
}
