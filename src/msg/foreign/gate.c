#include "msg/foreign/gate.h"

#include <errno.h>
#include <poll.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/random_name.h"
#include "base/unshared.h"
#include "msg/foreign/wire.h"

enum {
    MOST_SILENT_CALLERS = 128,
    MOST_TRIES_AT_ONCE = 2 * (SOMAXCONN + 1), /* a caller takes two if descriptors are short */
};

struct caller {
    struct list link;
    struct watched socket;
    struct gate *gate;
    char said[GATE_PASSWORD_DIGITS];
    size_t said_count;
};

/* Returns its socket. */
static int forget(struct caller *caller)
{
    int fd = caller->socket.fd;
    watchlist_remove(&caller->socket);
    list_remove(&caller->link);
    caller->gate->caller_count--;
    free(caller);
    return fd;
}

static void hang_up_on_oldest(struct gate *gate)
{
    close(forget(CONTAINER_OF(list_take_first(&gate->callers), struct caller, link)));
}

static void listen_to(struct watched *socket)
{
    struct caller *caller = CONTAINER_OF(socket, struct caller, socket);
    struct gate *gate = caller->gate;
    ssize_t count =
        recv(socket->fd, caller->said + caller->said_count, sizeof caller->said - caller->said_count, 0);
    if (count < 0 && errno == EAGAIN)
        return;
    if (count > 0) {
        caller->said_count += count;
        if (caller->said_count < sizeof caller->said)
            return;
    }
    bool is_guest = count > 0 && random_name_matches(caller->said, gate->pass.password, sizeof caller->said);
    int fd = forget(caller);
    if (is_guest)
        gate->on_guest(gate, fd);
    else
        close(fd);
}

static void add_caller(struct gate *gate, int fd)
{
    struct caller *caller = memory_alloc(sizeof *caller);
    *caller = (struct caller){.socket = {fd, listen_to}, .gate = gate};
    struct error *error = watchlist_add(&caller->socket);
    if (error) {
        error_free(error);
        close(fd);
        free(caller);
        return;
    }
    wire_tune(fd);
    list_append(&gate->callers, &caller->link);
    gate->caller_count++;
    listen_to(&caller->socket);
    if (gate->caller_count > MOST_SILENT_CALLERS)
        hang_up_on_oldest(gate);
}

static bool is_shortage(int number)
{
    return number == EMFILE || number == ENFILE || number == ENOBUFS || number == ENOMEM;
}

/* With no descriptor to spare, accept() fails even if nobody is there. */
static bool is_anyone_queued(const struct gate *gate)
{
    return poll(&(struct pollfd){.fd = gate->listener.fd, .events = POLLIN}, 1, 0) != 0;
}

static void refuse(struct gate *gate, int number)
{
    gate->refusal = number;
    if (gate->on_refusal)
        gate->on_refusal(gate);
}

/* Strangers who keep calling must not keep the rank here. It stops once it has surely taken all who were in
 * the queue when it began, and later ones are news again. */
static void take_in_callers(struct watched *listener)
{
    struct gate *gate = CONTAINER_OF(listener, struct gate, listener);
    gate->refusal = 0;
    for (int tries = 0; tries < MOST_TRIES_AT_ONCE; tries++) {
        int fd = accept4(listener->fd, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
        int number = errno;
        if (fd >= 0) {
            add_caller(gate, fd);
        } else if (number == EAGAIN || !is_anyone_queued(gate)) {
            return;
        } else if (is_shortage(number) && gate->caller_count > 0) {
            gate->loss = number;
            hang_up_on_oldest(gate);
        } else if (number != ECONNABORTED) {
            refuse(gate, number);
            return;
        }
    }
}

/* An IPv6 socket serves IPv4 too, but a kernel may have been built or booted without. */
static int new_listener(union ip_address *address)
{
    *address = (union ip_address){.v6.sin6_family = AF_INET6};
    int fd = socket(AF_INET6, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (fd >= 0) {
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
        return fd;
    }
    address->any.sa_family = AF_INET;
    return socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

struct error *gate_open(struct gate *gate, void (*on_guest)(struct gate *gate, int fd))
{
    union ip_address address;
    int fd = new_listener(&address);
    *gate = (struct gate){.listener = {fd, take_in_callers}, .on_guest = on_guest};
    list_init(&gate->callers);
    bool listens = fd >= 0 && bind(fd, &address.any, sizeof address) == 0 && listen(fd, SOMAXCONN) == 0 &&
                   getsockname(fd, &address.any, &(socklen_t){sizeof address}) == 0;
    struct error *error = listens ? watchlist_add(&gate->listener)
                                  : error_os(MPI_ERR_OTHER, errno, "cannot listen on a TCP port");
    if (error && fd >= 0)
        close(fd);
    if (error)
        return error;
    unshared_add(fd);
    gate->pass.port = ntohs(*interfaces_port_of(&address));
    random_name_fill(gate->pass.password, sizeof gate->pass.password);
    random_name_fill(gate->pass.countersign, sizeof gate->pass.countersign);
    return NULL;
}

void gate_close(struct gate *gate)
{
    while (gate->caller_count > 0)
        hang_up_on_oldest(gate);
    watchlist_remove(&gate->listener);
    shutdown(gate->listener.fd, SHUT_RDWR); /* a child may hold it until its exec() */
    unshared_close(gate->listener.fd);
}

struct error *gate_check(struct gate *gate)
{
    if (gate->refusal)
        take_in_callers(&gate->listener);
    if (!gate->refusal)
        return NULL;
    return error_os(MPI_ERR_OTHER, gate->refusal, "cannot accept a connection on TCP port %d",
                    gate->pass.port);
}
