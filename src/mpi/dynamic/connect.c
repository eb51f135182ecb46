/* connect.c - an intercommunicator between two groups whose leaders have a socket to each other. */
#include "mpi/dynamic/connect.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/settings.h"
#include "mpi/comm/construct.h"
#include "mpi/dynamic/port.h"
#include "mpi/dynamic/port_name.h"
#include "mpi/info/info.h"

struct socket_parley {
    struct parley parley;
    int fd;
};

static struct error *swap(struct parley *parley, struct buffer mine, struct buffer theirs)
{
    int fd = CONTAINER_OF(parley, struct socket_parley, parley)->fd;
    struct error *error =
        wire_swap(fd, buffer_start(&mine), buffer_bytes(&mine), buffer_start(&theirs), buffer_bytes(&theirs));
    if (!error)
        return NULL;
    error->code = MPI_ERR_PORT;
    error_within(error, "the other group broke off");
    return error_cure(error, "look for the reason in what the other job printed");
}

static struct error *bridge(struct comm *comm, int root, struct error *failure, int fd, struct comm **inter)
{
    struct socket_parley talk = {{comm, root, swap}, fd};
    return intercomm_bridge(&talk.parley, failure, inter);
}

static struct error *bridge_and_hang_up(struct comm *comm, int root, struct error *failure, int fd,
                                        struct comm **inter)
{
    struct error *error = bridge(comm, root, failure, fd, inter);
    if (fd >= 0)
        close(fd);
    return error;
}

struct error *connect_accept_unless(struct lookout *lookout, const char *port_name, int root,
                                    struct comm *comm, struct comm **inter)
{
    struct error *error = comm_check_intra(comm);
    if (error)
        return error;
    int fd = -1;
    if (comm->team.rank == root)
        error = port_await_guest(port_name, comm, lookout, &fd);
    return bridge_and_hang_up(comm, root, error, fd, inter);
}

struct error *connect_accept(const char *port_name, struct info *info, int root, struct comm *comm,
                             struct comm **inter)
{
    (void)info;
    return connect_accept_unless(NULL, port_name, root, comm, inter);
}

static struct error *read_timeout(const struct info *info, int64_t *seconds)
{
    *seconds = info_value(info, "timeout") ? info_number(info, "timeout", 10) : settings.connect_seconds;
    if (*seconds >= 1 && *seconds <= INT_MAX)
        return NULL;
    return error_new(MPI_ERR_INFO_VALUE, "the info key \"timeout\" takes whole seconds, from 1 to %d",
                     INT_MAX);
}

struct error *connect_dial(const char *port_name, struct info *info, int root, struct comm *comm,
                           struct comm **inter)
{
    struct error *error = comm_check_intra(comm);
    if (error)
        return error;
    int fd = -1;
    if (comm->team.rank == root) {
        int64_t seconds = 0;
        error = read_timeout(info, &seconds);
        if (!error)
            error = port_call(port_name, comm, seconds, &fd);
    }
    return bridge_and_hang_up(comm, root, error, fd, inter);
}

struct error *connect_dial_patiently(const char *port_name, struct comm *comm, struct comm **inter)
{
    int fd = -1;
    struct error *error = comm->team.rank == 0 ? port_call(port_name, comm, INT_MAX, &fd) : NULL;
    return bridge_and_hang_up(comm, 0, error, fd, inter);
}

static struct error *check_socket(int fd)
{
    int type = 0;
    union ip_address peer;
    if (getsockopt(fd, SOL_SOCKET, SO_TYPE, &type, &(socklen_t){sizeof type}) != 0 ||
        getpeername(fd, &peer.any, &(socklen_t){sizeof peer}) != 0)
        return error_os(MPI_ERR_ARG, errno, "descriptor %d is not a connected socket", fd);
    return type == SOCK_STREAM ? NULL : error_new(MPI_ERR_ARG, "descriptor %d is not a stream socket", fd);
}

struct error *connect_join(int fd, struct comm **inter)
{
    static const char greeting[] = PORT_NAME_SCHEME "/join";
    char heard[sizeof greeting];
    struct error *error = check_socket(fd);
    if (!error)
        error = wire_swap(fd, greeting, sizeof greeting, heard, sizeof heard);
    if (!error && memcmp(heard, greeting, sizeof greeting) != 0)
        error =
            error_cure(error_new(MPI_ERR_OTHER, "the other end of the socket is not in Keel's MPI_Comm_join"),
                       "run both programs on Keel, and read all that is on the socket before the call");
    return error ? error : bridge(&comm_self, 0, NULL, fd, inter);
}
