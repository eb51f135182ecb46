#include "launch/agent/joins.h"

#include <errno.h>
#include <string.h>

#include "base/clock.h"
#include "base/handover.h"
#include "base/random_name.h"
#include "launch/agent/node.h"
#include "launch/agent/requests.h"
#include "launch/loop.h"

enum {
    REQUEST_SECONDS = 60
}; /* between connecting and asking; long, since a crowded node starves its ranks */

static struct event *listener;
static int open_connections;

void joins_hang_up(int connection)
{
    close(connection);
    if (open_connections-- == JOINS_AT_ONCE)
        event_add(listener, NULL);
}

static void serve(int connection, short what, void *context)
{
    struct ucred peer;
    struct join_request request = {0};
    if (!join_peer_is_own_user(connection, &peer)) {
        joins_hang_up(connection);
        return;
    }
    struct enclosures enclosed = {.count = JOIN_SPAWN_DESCRIPTORS};
    errno = 0;
    bool is_early = !handover_receive(connection, &request, sizeof request, enclosed.fds, &enclosed.count) &&
                    errno == EAGAIN;
    if (is_early && what != EV_TIMEOUT)
        event_base_once(loop, connection, EV_READ, serve, NULL, &(struct timeval){.tv_sec = REQUEST_SECONDS});
    else if (random_name_matches(request.key, this_node.plan.key, JOIN_KEY_DIGITS))
        requests_answer(connection, &request, peer.pid, &enclosed);
    else
        joins_hang_up(connection);
    for (size_t i = 0; i < enclosed.count; i++)
        close(enclosed.fds[i]);
}

/* Only so many in one turn, or a stranger who keeps calling would keep the agent from its other work. */
static void on_callers(int fd, short what, void *context)
{
    for (int i = 0; i < JOINS_AT_ONCE && open_connections < JOINS_AT_ONCE; i++) {
        int connection = loop_accept(fd);
        if (connection < 0)
            return;
        open_connections++;
        serve(connection, EV_READ, NULL);
    }
    if (open_connections == JOINS_AT_ONCE)
        event_del(listener);
}

struct error *joins_open(const char **socket_name)
{
    static char name[] = "keel-0123456789abcdef";
    random_name_fill(name + strlen("keel-"), sizeof name - sizeof "keel-");
    *socket_name = name;

    int fd = handover_listen(name, SOCK_NONBLOCK);
    if (fd < 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot open the socket on which ranks join the job");
    listener = loop_watch(fd, on_callers, NULL);
    return NULL;
}
