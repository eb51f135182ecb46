/* gone.c - what becomes of transfers to a process that has died.
 *
 * The wire does not say that a peer is gone, but its port then refuses connections.
 */
#include <errno.h>
#include <unistd.h>

#include "base/clock.h"
#include "strict.h"

enum { MOST_PEERS = 4096, LATE_DATA = 0xd1 };

struct peer {
    bool is_gone;
    int64_t next_look, pause;
};

static struct peer peers[MOST_PEERS];

/* Calling connect() again tells how the first call has fared. On one machine, a refusal has come by then. */
static bool refuses(fi_addr_t peer)
{
    struct sockaddr_in name = wire_look_up(peer);
    int fd = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    int result = connect(fd, (struct sockaddr *)&name, sizeof name);
    if (result != 0 && errno == EINPROGRESS)
        result = connect(fd, (struct sockaddr *)&name, sizeof name);
    bool is_refused = result != 0 && errno == ECONNREFUSED;
    close(fd);
    return is_refused;
}

bool gone_is_certain(fi_addr_t peer)
{
    require_modelled(peer < MOST_PEERS, "so many peers");
    if (!peers[peer].is_gone && refuses(peer)) {
        peers[peer].is_gone = true;
        events_add_failure(); /* as of a handshake that was on its way there */
    }
    return peers[peer].is_gone;
}

/* Looks get rarer, since a peer that computes accepts none of these connections. */
bool gone_is_known(fi_addr_t address)
{
    require_modelled(address < MOST_PEERS, "so many peers");
    struct peer *peer = &peers[address];
    if (peer->is_gone || clock_now() < peer->next_look)
        return peer->is_gone;
    peer->pause += MILLISECOND + peer->pause / 16;
    peer->next_look = clock_now() + peer->pause;
    return gone_is_certain(address);
}

bool gone_take(struct operation *operation)
{
    if (!profile->fails_later_posts)
        return false;
    if (!operation || !profile->strands_transfers || chance_below(2) == 0)
        queue_add(endpoint.transmit_queue, (struct completion){operation, .error = profile->peer_error});
    return true;
}

void gone_end_awaiting(struct operation *operation)
{
    if (profile->strands_transfers) {
        if (operation->kind == FI_READ)
            operation->start[0] = (char)LATE_DATA;
        return;
    }
    list_remove(&operation->posted_link);
    queue_add(endpoint.transmit_queue, (struct completion){operation, .error = profile->peer_error});
}
