#include "launch/relay/doorway.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include "base/clock.h"
#include "base/random_name.h"
#include "launch/loop.h"
#include "launch/relay/greeting.h"

enum {
    MOST_CALLERS = 256, /* one more displaces the oldest, so silent ones cannot shut the parent out */
    PARENT_MINUTES = 30 /* other hosts may still be running a site's prologue */
};

struct caller_at_door {
    struct event *readable; /* NULL for a free place */
    size_t heard;
    char words[PASSWORD_DIGITS];
};

static struct contact contact;
static struct caller_at_door callers[MOST_CALLERS];
static int parent = -1;

static void turn_away(struct caller_at_door *caller)
{
    if (caller->readable)
        loop_unwatch(caller->readable);
    *caller = (struct caller_at_door){0};
}

static void on_words(int fd, short what, void *context)
{
    struct caller_at_door *caller = context;
    ssize_t length = read(fd, caller->words + caller->heard, PASSWORD_DIGITS - caller->heard);
    if (length < 0 && errno == EAGAIN)
        return;
    caller->heard += length > 0 ? length : 0;
    if (length > 0 && caller->heard < PASSWORD_DIGITS)
        return;
    if (length <= 0 || !random_name_matches(caller->words, contact.call, PASSWORD_DIGITS)) {
        turn_away(caller);
        return;
    }
    parent = fd;
    event_free(caller->readable);
    caller->readable = NULL;
    event_base_loopbreak(loop);
}

static void on_call(int listener, short what, void *context)
{
    static int next;
    struct caller_at_door *caller = &callers[next];
    next = (next + 1) % MOST_CALLERS;
    turn_away(caller);
    int fd = accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (fd >= 0)
        caller->readable = loop_watch(fd, on_words, caller);
}

/* A socket that listens unbound gets every address and a free port. One of IPv6 can take IPv4 too. */
static int open_listener(void)
{
    int type = SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC;
    int fd = socket(AF_INET6, type, 0);
    if (fd >= 0)
        setsockopt(fd, IPPROTO_IPV6, IPV6_V6ONLY, &(int){0}, sizeof(int));
    else
        fd = socket(AF_INET, type, 0);
    struct sockaddr_storage address;
    socklen_t length = sizeof address;
    if (fd < 0 || listen(fd, SOMAXCONN) != 0 || getsockname(fd, (struct sockaddr *)&address, &length) != 0)
        error_die(error_os(MPI_ERR_OTHER, errno, "cannot open a port on %s", contact.address));
    getnameinfo((struct sockaddr *)&address, length, NULL, 0, contact.port, sizeof contact.port,
                NI_NUMERICSERV);
    return fd;
}

static void give_up(int fd, short what, void *context)
{
    error_die(
        error_new(MPI_ERR_OTHER, "no launcher has called %s in %d minutes", contact.address, PARENT_MINUTES));
}

int doorway_await_parent(const char *identity)
{
    gethostname(contact.address, sizeof contact.address - 1);
    random_name_fill(contact.call, PASSWORD_DIGITS);
    random_name_fill(contact.answer, PASSWORD_DIGITS);
    struct event *listener = loop_watch(open_listener(), on_call, NULL);
    struct event *timer = loop_timer(give_up, NULL);
    loop_after(timer, PARENT_MINUTES * (60 * SECOND));
    greeting_announce(identity, &contact);
    event_base_dispatch(loop);

    event_free(timer);
    loop_unwatch(listener);
    for (int i = 0; i < MOST_CALLERS; i++)
        turn_away(&callers[i]);
    setsockopt(parent, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    greeting_send(parent, contact.answer);
    return parent;
}
