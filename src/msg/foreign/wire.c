#include "msg/foreign/wire.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/random_name.h"
#include "base/settings.h"
#include "msg/fate.h"
#include "msg/progress.h"
#include "msg/sketch.h"

enum { PROBES_PER_SILENCE = 4, LONGEST_PROBE_SECONDS = 32767 };
enum { CONNECT_RETRIES = 3 }; /* which take 15 s if the host is down */

struct swap {
    struct condition condition;
    int fd;
    const char *sent;
    char *received;
    int64_t sent_bytes, received_bytes; /* that are yet to go and to come */
    int64_t deadline;
    const struct team *team; /* or NULL */
    struct error *error;
    bool had_no_route;
};

static void set_option(int fd, int level, int name, int64_t value)
{
    setsockopt(fd, level, name, &(int){(int)value}, sizeof(int));
}

void wire_tune(int fd)
{
    int64_t interval = clamp(settings.silence_seconds / PROBES_PER_SILENCE, 1, LONGEST_PROBE_SECONDS);
    set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
    set_option(fd, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(fd, IPPROTO_TCP, TCP_KEEPIDLE, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPINTVL, interval);
    set_option(fd, IPPROTO_TCP, TCP_KEEPCNT, settings.silence_seconds / interval - 1);
}

static struct error *error_unless_blocked(struct swap *swap)
{
    swap->had_no_route = errno == EHOSTUNREACH;
    return errno == EAGAIN || errno == EINTR ? NULL : error_os(MPI_ERR_OTHER, errno, "the connection failed");
}

static struct error *send_more(struct swap *swap)
{
    while (swap->sent_bytes > 0) {
        ssize_t count = send(swap->fd, swap->sent, swap->sent_bytes, MSG_DONTWAIT | MSG_NOSIGNAL);
        if (count < 0)
            return error_unless_blocked(swap);
        swap->sent += count;
        swap->sent_bytes -= count;
    }
    return NULL;
}

static struct error *receive_more(struct swap *swap)
{
    while (swap->received_bytes > 0) {
        ssize_t count = recv(swap->fd, swap->received, swap->received_bytes, MSG_DONTWAIT);
        if (count == 0)
            return error_new(MPI_ERR_OTHER, "the other end closed the connection");
        if (count < 0)
            return error_unless_blocked(swap);
        swap->received += count;
        swap->received_bytes -= count;
    }
    return NULL;
}

static bool is_over(struct condition *condition)
{
    struct swap *swap = CONTAINER_OF(condition, struct swap, condition);
    if (!swap->error)
        swap->error = send_more(swap);
    if (!swap->error)
        swap->error = receive_more(swap);
    bool is_done = swap->sent_bytes == 0 && swap->received_bytes == 0;
    if (!swap->error && !is_done && clock_now() > swap->deadline)
        swap->error = error_new(MPI_ERR_OTHER, "no answer came in time");
    if (!swap->error && !is_done && swap->team)
        swap->error = fate_check(swap->team, swap->team->rank);
    return is_done || swap->error;
}

static struct error *run(struct swap *swap)
{
    struct watched socket = {.fd = swap->fd};
    struct error *error = watchlist_add(&socket);
    if (error)
        return error;
    swap->condition = (struct condition){.holds = is_over, .describe = sketch_describe_other_job};
    progress_wait(&swap->condition);
    watchlist_remove(&socket);
    return swap->error;
}

struct error *wire_swap(int fd, const void *sent, int64_t sent_bytes, void *received, int64_t received_bytes)
{
    return run(&(struct swap){.fd = fd,
                              .sent = sent,
                              .sent_bytes = sent_bytes,
                              .received = received,
                              .received_bytes = received_bytes,
                              .deadline = WIRE_NO_DEADLINE});
}

struct gate_call {
    union ip_address address;
    const struct gate_pass *pass;
    int64_t deadline;
    const struct team *team;
    bool had_no_route;
};

/* Until the connection stands, sending would block. If it cannot be made, sending says why. */
static struct error *greet(int fd, struct gate_call *call)
{
    char countersign[GATE_COUNTERSIGN_DIGITS];
    struct swap swap = {.fd = fd,
                        .sent = call->pass->password,
                        .sent_bytes = sizeof call->pass->password,
                        .received = countersign,
                        .received_bytes = sizeof countersign,
                        .deadline = call->deadline,
                        .team = call->team};
    struct error *error = run(&swap);
    call->had_no_route = swap.had_no_route;
    if (!error && !random_name_matches(countersign, call->pass->countersign, sizeof countersign))
        return error_new(MPI_ERR_OTHER, "another program listens there");
    return error;
}

static struct error *attempt(struct gate_call *call, int *fd)
{
    *fd = socket(call->address.any.sa_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (*fd < 0)
        return error_os(MPI_ERR_OTHER, errno, "cannot open a socket");
    wire_tune(*fd);
    set_option(*fd, IPPROTO_TCP, TCP_SYNCNT, CONNECT_RETRIES);
    bool has_begun = connect(*fd, &call->address.any, sizeof call->address) == 0 || errno == EINPROGRESS;
    struct error *error =
        has_begun ? greet(*fd, call) : error_os(MPI_ERR_OTHER, errno, "the connection failed");
    if (error)
        close(*fd);
    return error;
}

struct error *wire_dial(const struct site *site, const struct gate_pass *pass, int64_t deadline,
                        const struct team *team, int *fd)
{
    struct gate_call call = {.pass = pass, .deadline = deadline, .team = team};
    struct error *error = site_find_address(site, &call.address);
    if (error)
        return error;
    *interfaces_port_of(&call.address) = htons(pass->port);
    error = attempt(&call, fd);
    if (!call.had_no_route)
        return error;
    error_free(error); /* ARP gives up after 3 s, and a short partition may last 5 */
    return attempt(&call, fd);
}
