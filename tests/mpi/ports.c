/* Ports, accept, connect and disconnect between groups of one job.
 *
 * Run: -n 2
 * Run: -n 5
 */
#include <ctype.h>
#include <sys/socket.h>
#include <unistd.h>

#include "support/bridge.h"

static MPI_Comm half;
static bool is_server;

/* The root is the last rank, and only it is given the name. */
static int root(void)
{
    return size_of(half) - 1;
}

static bool is_opener(void)
{
    return is_server && rank_in(half) == root();
}

static void open_and_share(char *name)
{
    if (is_opener())
        CHECK_CLASS(MPI_Open_port(MPI_INFO_NULL, name), MPI_SUCCESS);
    MPI_Bcast(name, MPI_MAX_PORT_NAME, MPI_CHAR, (size_of(MPI_COMM_WORLD) - 1) / 2 * 2, MPI_COMM_WORLD);
}

static int meet(const char *name, MPI_Info info, MPI_Comm *inter)
{
    const char *given = rank_in(half) == root() ? name : NULL;
    return is_server ? MPI_Comm_accept(given, info, root(), half, inter)
                     : MPI_Comm_connect(given, info, root(), half, inter);
}

static void groups_meet_and_the_port_serves_again(const char *name)
{
    MPI_Comm inter;
    CHECK_CLASS(meet(name, MPI_INFO_NULL, &inter), MPI_SUCCESS);
    CHECK_EQUAL(remote_size_of(inter), size_of(MPI_COMM_WORLD) - size_of(half));
    try_everything(inter, is_server);
    CHECK_CLASS(MPI_Comm_disconnect(&inter), MPI_SUCCESS);
    CHECK(inter == MPI_COMM_NULL);
}

static void a_name_reads_as_a_file_keeps_it(const char *name)
{
    char saved[MPI_MAX_PORT_NAME + 8];
    snprintf(saved, sizeof saved, "\n %s\r\n", name);
    for (char *at = saved; *at; at++)
        *at = (char)toupper(*at);
    MPI_Comm inter;
    CHECK_CLASS(meet(saved, MPI_INFO_NULL, &inter), MPI_SUCCESS);
    MPI_Comm_free(&inter);
}

static void disconnecting_completes_freed_requests(const char *name)
{
    static int data[100000];
    MPI_Comm inter;
    CHECK_CLASS(meet(name, MPI_INFO_NULL, &inter), MPI_SUCCESS);
    MPI_Request request;
    data[99999] = is_server ? 42 : 0;
    if (rank_in(half) == 0) {
        if (is_server)
            MPI_Isend(data, 100000, MPI_INT, 0, 0, inter, &request);
        else
            MPI_Irecv(data, 100000, MPI_INT, 0, 0, inter, &request);
        MPI_Request_free(&request);
    }
    MPI_Comm_disconnect(&inter);
    CHECK(rank_in(half) != 0 || data[99999] == 42);
}

static void expect_refusal(const char *name)
{
    MPI_Comm inter = MPI_COMM_WORLD;
    CHECK_CLASS(meet(name, MPI_INFO_NULL, &inter), MPI_ERR_PORT);
    CHECK(inter == MPI_COMM_NULL);
}

static void any_changed_or_missing_letter_is_refused(const char *name)
{
    expect_refusal(NULL);
    expect_refusal("myhost:27");
    for (size_t i = 0; i < strlen(name); i++) {
        char garbled[MPI_MAX_PORT_NAME];
        snprintf(garbled, sizeof garbled, "%s", name);
        garbled[i] = name[i] == '1' ? '2' : '1';
        CHECK_CLASS(MPI_Close_port(garbled), MPI_ERR_PORT);
        garbled[i] = '\0';
        CHECK_CLASS(MPI_Close_port(garbled), MPI_ERR_PORT);
    }
}

static void a_caller_that_gave_up_is_passed_over(const char *name)
{
    MPI_Comm inter;
    if (!is_server) {
        MPI_Info info;
        MPI_Info_create(&info);
        MPI_Info_set(info, "timeout", "soon");
        CHECK_CLASS(meet(name, info, &inter), MPI_ERR_INFO_VALUE);
        MPI_Info_set(info, "timeout", "1");
        CHECK_CLASS(meet(name, info, &inter), MPI_ERR_PORT);
        MPI_Info_free(&info);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    CHECK_CLASS(meet(name, MPI_INFO_NULL, &inter), MPI_SUCCESS);
    MPI_Comm_disconnect(&inter);
}

static void a_closed_port_is_refused(const char *name)
{
    CHECK_CLASS(is_server ? MPI_SUCCESS : MPI_Close_port(name), is_server ? MPI_SUCCESS : MPI_ERR_PORT);
    if (is_opener())
        CHECK_CLASS(MPI_Close_port(name), MPI_SUCCESS);
    expect_refusal(name);
    CHECK_CLASS(MPI_Close_port(name), MPI_ERR_PORT);
}

static void bad_handles_are_refused(void)
{
    MPI_Comm comm = MPI_COMM_WORLD;
    CHECK_CLASS(MPI_Comm_disconnect(&comm), MPI_ERR_COMM);
    CHECK_CLASS(MPI_Comm_join(-1, &comm), MPI_ERR_ARG);
    int pair[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, pair) == 0);
    CHECK(write(pair[1], "GET / HTTP/1.1\r\n", 16) == 16);
    CHECK_CLASS(MPI_Comm_join(pair[0], &comm), MPI_ERR_OTHER);
    close(pair[0]);
    close(pair[1]);
}

static void a_revocation_ends_a_call_that_nobody_accepts(const char *name)
{
    MPI_Comm doomed, inter;
    MPI_Comm_dup(MPI_COMM_WORLD, &doomed);
    MPI_Barrier(MPI_COMM_WORLD);
    if (rank_in(doomed) == 0) {
        usleep(20000);
        MPIX_Comm_revoke(doomed);
    } else {
        CHECK_CLASS(MPI_Comm_connect(name, MPI_INFO_NULL, 1, doomed, &inter), MPIX_ERR_REVOKED);
    }
    MPI_Barrier(MPI_COMM_WORLD);
    MPI_Comm_free(&doomed);
}

int main(void)
{
    MPI_Init(NULL, NULL);
    MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
    is_server = rank_in(MPI_COMM_WORLD) % 2 == 0;
    MPI_Comm_split(MPI_COMM_WORLD, is_server, 0, &half);
    char name[MPI_MAX_PORT_NAME] = "";
    open_and_share(name);

    groups_meet_and_the_port_serves_again(name);
    a_name_reads_as_a_file_keeps_it(name);
    disconnecting_completes_freed_requests(name);
    any_changed_or_missing_letter_is_refused(name);
    if (size_of(MPI_COMM_WORLD) > 2)
        a_caller_that_gave_up_is_passed_over(name);
    a_revocation_ends_a_call_that_nobody_accepts(name);
    a_closed_port_is_refused(name);
    bad_handles_are_refused();

    MPI_Comm_disconnect(&half);
    return MPI_Finalize();
}
