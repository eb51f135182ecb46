#include "transport/ofi/wake.h"

#include <poll.h>
#include <rdma/fi_errno.h>
#include <string.h>
#include <sys/stat.h>

#include "transport/ofi/library.h"
#include "transport/ofi/port.h"

enum { MOST_FIRST_WAITS = 4 };

static int wait_fd = -1;

/* Before 1.19, fi_trywait() may do nothing for native TCP. It does not look at the queue, and the queue's
 * descriptor stays readable for ever after the first entry. */
static bool lacks_trywait(void)
{
    bool is_layered = strchr(port.offer->fabric_attr->prov_name, ';') != NULL;
    return port.network == NETWORK_OFI_TCP && !is_layered && libfabric.version() < FI_VERSION(1, 19);
}

/* Such a queue's descriptor has parts, which can be had apart: sockets that signal, of which one is never
 * emptied, and the epoll set of all connections. The set is enough. It is listed only once the queue has been
 * waited on, and a wait of 1 ms may be over before it begins. There is no endpoint yet, so no entry is lost.
 */
static int find_connections_fd(void)
{
    struct pollfd parts[3];
    struct fi_wait_pollfd list = {.nfds = COUNT_OF(parts), .fd = parts};
    fi_cq_sread(port.queue, &(struct fi_cq_data_entry){0}, 1, NULL, 1);
    if (fi_control(&port.queue->fid, FI_GETWAIT, &list) != 0)
        return -1;
    for (size_t i = 0; i < list.nfds; i++) {
        struct stat status;
        if (fstat(parts[i].fd, &status) == 0 && !S_ISSOCK(status.st_mode))
            return parts[i].fd;
    }
    return -1;
}

int wake_open_queue(int64_t entries)
{
    struct fi_cq_attr wanted = {.size = entries,
                                .format = FI_CQ_FORMAT_DATA,
                                .wait_obj = lacks_trywait() ? FI_WAIT_POLLFD : FI_WAIT_FD};
    if (fi_cq_open(port.domain, &wanted, &port.queue, NULL) != 0) {
        wanted.wait_obj = FI_WAIT_NONE;
        return fi_cq_open(port.domain, &wanted, &port.queue, NULL);
    }
    wait_fd = -1;
    for (int tries = 0; lacks_trywait() && wait_fd < 0 && tries < MOST_FIRST_WAITS; tries++)
        wait_fd = find_connections_fd();
    if (!lacks_trywait() && fi_control(&port.queue->fid, FI_GETWAIT, &wait_fd) != 0)
        wait_fd = -1;
    return 0;
}

/* As fi_trywait(). A read of no entries still tells whether there are any. */
static int try_to_wait(void)
{
    if (wait_fd < 0)
        return -FI_ENOSYS;
    if (lacks_trywait())
        return fi_cq_read(port.queue, NULL, 0) == -FI_EAGAIN ? 0 : -FI_EAGAIN;
    struct fid *queue = &port.queue->fid;
    return fi_trywait(port.fabric, &queue, 1);
}

/* cxi's descriptor misses some of what needs a poll, and efa tries a refused packet again by a timer. */
struct watch wake_arm(void)
{
    int result = try_to_wait();
    if (result != 0)
        return (struct watch){.has_news = result == -FI_EAGAIN, .fd = -1};
    return (struct watch){.fd = wait_fd,
                          .is_reliable = port.network != NETWORK_OFI_CXI && port.network != NETWORK_OFI_EFA};
}
