#include "transport/transports.h"

#include "base/lock.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "transport/jobs.h"
#include "transport/net/links.h"
#include "transport/net/minder.h"
#include "transport/net/net.h"
#include "transport/shm/shm.h"
#include "transport/watchlist.h"

enum {
    BUSY_POLLS_PER_NETWORK_POLL = 8,
    /* A sleep that news would not end is cut to this part: 0.3 ms at first, and 30 ms in a long wait. */
    BLIND_SLEEP_PART = 32,
};

static packet_handler *the_handler;
static bool has_network;
static bool someone_watches_network;
static bool has_door;
static int door = -1;

bool transports_share_memory_with(int process)
{
    return process == job.rank ||
           (settings.transports & TRANSPORT_SHM && ranks_find(&job.neighbours, process) >= 0);
}

static struct error *open_door(void)
{
    struct error *error = has_door ? NULL : board_open_door(job.slot, &door);
    has_door = !error;
    return error;
}

bool transports_span_network(void)
{
    return job.size > (settings.transports & TRANSPORT_SHM ? job.neighbours.size : 1);
}

struct error *transports_open(packet_handler *handler)
{
    the_handler = handler;
    has_network = transports_span_network();
    struct error *error = shm_transport.open(handler);
    if (!error && has_network)
        error = open_door();
    if (!error && has_network)
        error = net_transport.open(handler);
    return error;
}

struct error *transports_open_late(struct uplink uplink)
{
    struct error *error = open_door();
    if (!error)
        error = net_open_late(the_handler, uplink);
    has_network = !error;
    return error;
}

void transports_part(void)
{
    if (has_network)
        links_part();
}

struct error *transports_rejoin(void)
{
    return has_network ? net_rejoin() : NULL;
}

void transports_close(void)
{
    if (has_network)
        net_transport.close();
    if (has_door)
        board_close_door(job.slot, door);
    jobs_teardown();
    shm_transport.close();
}

struct link *transports_link_to(int process)
{
    return (transports_share_memory_with(process) ? &shm_transport : &net_transport)->link_to(process);
}

/* Polling a network can cost a system call, which a message that has just come need not wait for. */
static NOINLINE bool poll_network(bool has_moved)
{
    static unsigned busy_polls;
    if (has_moved && ++busy_polls % BUSY_POLLS_PER_NETWORK_POLL != 0)
        return true;
    watchlist_glance();
    return net_transport.poll() || has_moved;
}

bool transports_poll(void)
{
    bool has_moved = shm_poll();
    return unlikely(has_network) ? poll_network(has_moved) : has_moved;
}

struct room transports_reserve(struct link *link, int64_t bytes)
{
    if (likely(link->transport == &shm_transport))
        return shm_reserve(link, bytes, bytes);
    return link->transport->reserve(link, bytes, bytes);
}

bool transports_commit(struct link *link)
{
    return likely(link->transport == &shm_transport) ? shm_commit(link) : link->transport->commit(link);
}

struct ticket *transports_show(void *start, int64_t bytes)
{
    return has_network ? net_transport.show(start, bytes) : NULL;
}

void transports_hide(struct ticket *ticket)
{
    net_transport.conceal(ticket);
}

uint32_t transports_count_unsettled(bool (*is_chosen)(int process))
{
    return has_network ? links_count_unsettled(is_chosen) : 0;
}

bool transports_have_thread(void)
{
    return minder_exists();
}

static void sleep_on_network(uint32_t armed_bell, int64_t nanoseconds, bool has_backlog)
{
    struct watch watch = has_network ? net_prepare_to_sleep() : (struct watch){.fd = -1, .is_reliable = true};
    if (watch.has_news)
        return;
    if (!watch.is_reliable || has_backlog)
        nanoseconds /= BLIND_SLEEP_PART;
    someone_watches_network = true;
    int others[BOARD_OTHER_FDS] = {watch.fd, watchlist_fd()};
    int depth = lock_suspend();
    board_sleep_by_door(job.slot, armed_bell, door, others, nanoseconds);
    lock_resume(depth);
    someone_watches_network = false;
    watchlist_serve();
}

/* Without a door, the sockets are served only as often as the sleep's time is up. */
static bool can_watch_sockets(void)
{
    if (watchlist_fd() < 0)
        return false;
    error_free(open_door());
    if (!has_door)
        watchlist_serve();
    return has_door;
}

/* Of several threads, one watches the network. Whatever it finds there rings the bell for the others. */
void transports_sleep(uint32_t armed_bell, int64_t nanoseconds, bool has_backlog)
{
    if (!someone_watches_network && (has_network || can_watch_sockets())) {
        sleep_on_network(armed_bell, nanoseconds, has_backlog);
        return;
    }
    int depth = lock_suspend();
    board_sleep(job.slot, armed_bell, nanoseconds);
    lock_resume(depth);
}
