#include "launch/agent/joins.h"

#include <errno.h>
#include <limits.h>
#include <string.h>

#include "base/clock.h"
#include "launch/agent/node.h"
#include "launch/loop.h"
#include "launch/random_name.h"

enum {
    REQUEST_SECONDS = 60
}; /* between connecting and asking; long, since a crowded node starves its ranks */

static struct event *listener;
static int open_connections;

/* Takes the same time wherever the keys differ. */
static bool is_job_key(const char *key)
{
    int difference = 0;
    for (int i = 0; i < JOIN_KEY_DIGITS; i++)
        difference |= key[i] ^ this_node.plan.key[i];
    return difference == 0;
}

static void send_reply(int connection, struct join_reply *reply)
{
    struct iovec part = {reply, sizeof *reply};
    struct msghdr message = {.msg_iov = &part, .msg_iovlen = 1};
    union join_control control = {.bytes = {0}};
    if (reply->verdict == JOIN_ACCEPTED) {
        control.header.cmsg_len = CMSG_LEN(sizeof(int));
        control.header.cmsg_level = SOL_SOCKET;
        control.header.cmsg_type = SCM_RIGHTS;
        memcpy(CMSG_DATA(&control.header), &this_node.memory_fd, sizeof(int));
        message.msg_control = &control;
        message.msg_controllen = sizeof control;
    }
    sendmsg(connection, &message, MSG_NOSIGNAL);
}

/* The first caller is the rank. While it lives, others are programs that it started. After it, they are a
 * wrapper's next command, which may run alone only if that is the whole job anyway. */
static enum join_verdict admit(struct local_rank *rank, pid_t caller)
{
    if (rank->mpi_pid == 0) {
        rank->mpi_pid = caller;
        node_report_conduct(rank, CONDUCT_JOINED_KEEL);
        return JOIN_ACCEPTED;
    }
    bool is_helper = caller != rank->mpi_pid && kill(rank->mpi_pid, 0) == 0;
    return is_helper || this_node.plan.size == 1 ? JOIN_ALONE : JOIN_RANK_SPENT;
}

static void answer_rank(int connection, int number, pid_t caller)
{
    const struct plan *plan = &this_node.plan;
    if (number < plan->first_rank || number - plan->first_rank >= plan->rank_count)
        return;
    struct local_rank *rank = &this_node.ranks[number - plan->first_rank];
    struct join_reply reply = {.verdict = admit(rank, caller),
                               .size = plan->size,
                               .appnum = rank->appnum,
                               .first_neighbour = plan->first_rank,
                               .neighbour_count = plan->rank_count};
    memcpy(reply.host, plan->host, sizeof reply.host);
    send_reply(connection, &reply);
}

/* False if the request has yet to arrive. */
static bool serve(int connection)
{
    struct ucred peer;
    if (!join_peer_is_own_user(connection, &peer))
        return true;
    struct join_request request = {0};
    if (recv(connection, &request, sizeof request, 0) < 0)
        return errno != EAGAIN;
    if (!is_job_key(request.key))
        return true;
    if (request.version != JOIN_VERSION)
        send_reply(connection, &(struct join_reply){.verdict = JOIN_WRONG_VERSION});
    else if (request.kind == JOIN_AS_RANK)
        answer_rank(connection, request.rank, peer.pid);
    return true;
}

static void on_late_request(int connection, short what, void *context)
{
    serve(connection);
    close(connection);
    open_connections--;
    event_add(listener, NULL);
}

static void on_callers(int fd, short what, void *context)
{
    while (open_connections < JOINS_AT_ONCE) {
        int connection = accept4(fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        if (connection < 0)
            return;
        if (serve(connection)) {
            close(connection);
            continue;
        }
        open_connections++;
        event_base_once(loop, connection, EV_READ, on_late_request, NULL,
                        &(struct timeval){.tv_sec = REQUEST_SECONDS});
    }
    event_del(listener);
}

struct error *joins_open(const char **socket_name)
{
    static char name[] = "keel-0123456789abcdef";
    random_name_fill(name + strlen("keel-"), sizeof name - sizeof "keel-");
    *socket_name = name;

    struct sockaddr_un address;
    socklen_t length = join_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, INT_MAX) != 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot open the socket on which ranks join the job");
    listener = loop_watch(fd, on_callers, NULL);
    return NULL;
}
