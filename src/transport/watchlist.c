#include "transport/watchlist.h"

#include <errno.h>
#include <sys/epoll.h>

#include "base/clock.h"
#include "boot/boot.h"

enum { MOST_EVENTS_AT_ONCE = 256, GLANCE_MILLISECONDS = 10 };

/* It is never closed, since another thread may be sleeping on it. */
static int poller = -1;
static int watched_count;

struct error *watchlist_add(struct watched *watched)
{
    if (poller < 0)
        poller = epoll_create1(EPOLL_CLOEXEC);
    struct epoll_event event = {.events = EPOLLIN | EPOLLOUT | EPOLLRDHUP | EPOLLET, .data.ptr = watched};
    if (poller < 0 || epoll_ctl(poller, EPOLL_CTL_ADD, watched->fd, &event) != 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot watch descriptor %d", watched->fd);
    if (watched_count++ == 0)
        board_wake(job.slot); /* a thread that sleeps already does not know of the list */
    return NULL;
}

void watchlist_remove(struct watched *watched)
{
    epoll_ctl(poller, EPOLL_CTL_DEL, watched->fd, NULL);
    watched_count--;
}

int watchlist_fd(void)
{
    return watched_count > 0 ? poller : -1;
}

/* One event at a time, since a callback may remove other sockets. */
void watchlist_serve(void)
{
    struct epoll_event event;
    for (int i = 0; i < MOST_EVENTS_AT_ONCE && watched_count > 0; i++) {
        if (epoll_wait(poller, &event, 1, 0) != 1)
            return;
        struct watched *watched = event.data.ptr;
        if (watched->on_news)
            watched->on_news(watched);
        board_wake(job.slot);
    }
}

void watchlist_glance(void)
{
    static int64_t due;
    if (likely(watched_count == 0) || clock_now() < due)
        return;
    due = clock_now() + GLANCE_MILLISECONDS * MILLISECOND;
    watchlist_serve();
}
