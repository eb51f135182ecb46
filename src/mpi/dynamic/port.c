#include "mpi/dynamic/port.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/memory.h"
#include "boot/boot.h"
#include "mpi/comm/context.h"
#include "mpi/dynamic/port_name.h"
#include "mpi/world/world.h"
#include "msg/progress.h"
#include "msg/sketch.h"

struct guest {
    struct list link;
    struct watched socket;
};

struct port {
    struct list link;
    struct gate gate;
    struct list guests; /* that wait to be accepted, oldest first */
};

struct reception {
    struct condition condition;
    const struct gate_pass *pass; /* and not the port, which another thread may close */
    struct team team;
    struct lookout *lookout;
    int fd;
    struct error *error;
};

static void close_all(void);

static struct list ports = {&ports, &ports};
static struct finalizer finalizer = {{&finalizer.link, &finalizer.link}, close_all};

/* Returns its socket. */
static int forget(struct guest *guest)
{
    int fd = guest->socket.fd;
    watchlist_remove(&guest->socket);
    list_remove(&guest->link);
    free(guest);
    return fd;
}

/* A guest says nothing until it is answered, so all that can be read is that it has given up. */
static void on_guests_news(struct watched *socket)
{
    if (recv(socket->fd, &(char){0}, 1, MSG_PEEK) >= 0 || errno != EAGAIN)
        close(forget(CONTAINER_OF(socket, struct guest, socket)));
}

static void on_guest(struct gate *gate, int fd)
{
    struct guest *guest = memory_alloc(sizeof *guest);
    guest->socket = (struct watched){fd, on_guests_news};
    struct error *error = watchlist_add(&guest->socket);
    if (error) {
        error_free(error);
        close(fd);
        free(guest);
        return;
    }
    list_append(&CONTAINER_OF(gate, struct port, gate)->guests, &guest->link);
}

static int take_guest(struct port *port)
{
    return forget(CONTAINER_OF(list_take_first(&port->guests), struct guest, link));
}

static void destroy(struct port *port)
{
    gate_close(&port->gate);
    while (!list_is_empty(&port->guests))
        close(take_guest(port));
    list_remove(&port->link);
    free(port);
    board_wake(job.slot);
}

static void close_all(void)
{
    while (!list_is_empty(&ports))
        destroy(CONTAINER_OF(list_take_first(&ports), struct port, link));
}

struct error *port_open(char *name)
{
    struct port *port = memory_alloc(sizeof *port);
    struct error *error = gate_open(&port->gate, on_guest);
    if (error) {
        free(port);
        return error;
    }
    list_init(&port->guests);
    list_append(&ports, &port->link);
    if (list_is_empty(&finalizer.link))
        world_at_finalize(&finalizer);
    port_name_write(&(struct port_address){*site_here(), port->gate.pass}, name);
    return NULL;
}

static struct port *find(const struct gate_pass *pass)
{
    for (struct list *at = ports.next; at != &ports; at = at->next) {
        struct port *port = CONTAINER_OF(at, struct port, link);
        if (memcmp(port->gate.pass.password, pass->password, sizeof pass->password) == 0)
            return port;
    }
    return NULL;
}

static struct error *explain_absence(void)
{
    return error_new(MPI_ERR_PORT, "the port has been closed, or was opened by another process");
}

struct error *port_close(const char *name)
{
    struct port_address address;
    struct error *error = port_name_read(name, &address);
    if (error)
        return error;
    struct port *port = find(&address.pass);
    if (!port)
        return explain_absence();
    destroy(port);
    return NULL;
}

static struct error *find_obstacle(struct reception *reception, struct port *port)
{
    if (!port)
        return explain_absence();
    struct error *error = gate_check(&port->gate);
    if (!error)
        error = fate_check(&reception->team, reception->team.rank);
    return error || !reception->lookout ? error : reception->lookout->check(reception->lookout);
}

static bool is_over(struct condition *condition)
{
    struct reception *reception = CONTAINER_OF(condition, struct reception, condition);
    if (reception->fd >= 0 || reception->error)
        return true;
    watchlist_serve();
    struct port *port = find(reception->pass);
    if (port && !list_is_empty(&port->guests))
        reception->fd = take_guest(port);
    else
        reception->error = find_obstacle(reception, port);
    return reception->fd >= 0 || reception->error;
}

/* A guest may have given up while it waited. One that answers the countersign has not, and will not. */
static bool is_still_there(int fd, const struct gate_pass *pass)
{
    char answer = 0;
    struct error *error = wire_swap(fd, pass->countersign, sizeof pass->countersign, &answer, 1);
    bool has_answered = !error;
    error_free(error);
    return has_answered;
}

static struct error *receive(struct reception *reception)
{
    for (;;) {
        reception->fd = -1;
        progress_wait(&reception->condition);
        if (reception->error || is_still_there(reception->fd, reception->pass))
            return reception->error;
        close(reception->fd);
    }
}

struct error *port_await_guest(const char *name, struct comm *comm, struct lookout *lookout, int *fd)
{
    struct port_address address;
    struct watched tidings = {.fd = lookout ? lookout->fd : -1};
    struct error *error = lookout ? lookout->check(lookout) : NULL;
    if (!error)
        error = port_name_read(name, &address);
    if (!error && tidings.fd >= 0)
        error = watchlist_add(&tidings);
    if (error)
        return error;
    struct reception reception = {.condition = {.holds = is_over, .describe = sketch_describe_other_job},
                                  .pass = &address.pass,
                                  .team = context_side_channel(comm, CHANNEL_WITHIN_GROUP),
                                  .lookout = lookout};
    error = receive(&reception);
    if (tidings.fd >= 0)
        watchlist_remove(&tidings);
    *fd = reception.fd;
    return error;
}

static struct error *explain_failed_call(const struct port_address *address, const struct error *cause)
{
    struct error *error = error_new(MPI_ERR_PORT, "cannot connect to the port on %s (TCP port %d): %s",
                                    address->site.host, address->pass.port, cause->message);
    error_inherit_shortage(error, cause);
    return error_cure(error, "see whether the port has been closed or its job has ended, and get a new name");
}

static struct error *explain_timeout(const struct port_address *address, int64_t seconds)
{
    struct error *error =
        error_new(MPI_ERR_PORT, "nobody accepted within %" PRId64 " s at the port on %s (TCP port %d)",
                  seconds, address->site.host, address->pass.port);
    return error_cure(error,
                      "if its job is only busy, raise KEEL_CONNECT_SECONDS or the info key \"timeout\"");
}

struct error *port_call(const char *name, struct comm *comm, int64_t seconds, int *fd)
{
    struct port_address address;
    struct error *error = port_name_read(name, &address);
    if (error)
        return error;
    int64_t deadline = clock_now() + seconds * SECOND;
    int socket = -1;
    struct team team = context_side_channel(comm, CHANNEL_WITHIN_GROUP);
    struct error *cause = wire_dial(&address.site, &address.pass, deadline, &team, &socket);
    if (!cause) {
        *fd = socket;
        cause = wire_swap(socket, "", 1, NULL, 0);
    }
    if (cause)
        error = fate_check(&team, team.rank);
    if (cause && !error)
        error = clock_now() > deadline ? explain_timeout(&address, seconds)
                                       : explain_failed_call(&address, cause);
    error_free(cause);
    return error;
}
