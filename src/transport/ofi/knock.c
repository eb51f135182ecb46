#include "transport/ofi/knock.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/net/interfaces.h"

enum {
    PAUSE_SECONDS = 3,
    MOST_DOUBLINGS = 20,
    /* A busy rank's kernel ignores connections once its backlog is full, which takes 128 on older systems.
     * In a larger job, silence therefore proves nothing. */
    MOST_RANKS_WITHIN_BACKLOG = 64,
};

/* Returns an errno value, or 0 for a connection. Calling connect() again tells how the first call fares. */
static int try_to_connect(struct knock *knock, const struct sockaddr *peer)
{
    if (!knock->is_under_way)
        knock->fd = socket(peer->sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (knock->fd < 0)
        return errno;
    int number = connect(knock->fd, peer, interfaces_size_of(peer)) == 0 ? 0 : errno;
    knock->is_under_way = number == EINPROGRESS || number == EALREADY;
    if (!knock->is_under_way)
        close(knock->fd);
    return number;
}

static struct error *explain(const struct sockaddr *peer, int number)
{
    char host[NI_MAXHOST] = "";
    char service[NI_MAXSERV] = "";
    getnameinfo(peer, interfaces_size_of(peer), host, sizeof host, service, sizeof service,
                NI_NUMERICHOST | NI_NUMERICSERV);
    struct error *error = error_os(MPI_ERR_OTHER, number, "cannot connect to port %s of %s", service, host);
    if (number == EHOSTUNREACH || number == ENETUNREACH)
        error_cause(error, "wrong-network-interface");
    return error_cure(error,
                      "look for a firewall between the nodes, or name another interface in FI_TCP_IFACE");
}

struct error *knock_advance(struct knock *knock, const struct sockaddr *peer)
{
    int64_t now = clock_now();
    if (knock->due == 0)
        knock->due = now + PAUSE_SECONDS * SECOND;
    if (now < knock->due)
        return NULL;
    int number = try_to_connect(knock, peer);
    if (knock->is_under_way)
        return NULL;
    bool has_failed = number != 0 && (number != ETIMEDOUT || job.size <= MOST_RANKS_WITHIN_BACKLOG);
    knock->failures = has_failed ? knock->failures + 1 : 0;
    /* Each connection takes a place in the peer's backlog, so they get ever rarer. */
    knock->answers += !has_failed;
    knock->due = now + (PAUSE_SECONDS * SECOND << (has_failed ? 0 : smaller(knock->answers, MOST_DOUBLINGS)));
    /* A break that the agents would sit out proves nothing. */
    bool has_lasted = knock->failures * PAUSE_SECONDS > settings.silence_seconds;
    return has_lasted ? explain(peer, number) : NULL;
}

void knock_stop(struct knock *knock)
{
    if (knock->is_under_way)
        close(knock->fd);
    *knock = (struct knock){0};
}
