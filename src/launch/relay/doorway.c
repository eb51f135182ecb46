#include "launch/relay/doorway.h"

#include <errno.h>
#include <netdb.h>
#include <netinet/tcp.h>

#include "base/random_name.h"
#include "launch/loop.h"
#include "launch/relay/greeting.h"

enum { MOST_CALLERS = 256 /* one more displaces the oldest, so silent ones cannot shut the parent out */ };

struct caller_at_door {
    struct event *readable; /* NULL for a free place */
    size_t heard;
    char words[PASSWORD_DIGITS + 1]; /* and the purpose */
};

static struct contact contact;
static struct caller_at_door callers[MOST_CALLERS];
static void (*admit)(enum call_purpose purpose, int fd);

static void turn_away(struct caller_at_door *caller)
{
    if (caller->readable)
        loop_unwatch(caller->readable);
    *caller = (struct caller_at_door){0};
}

static void on_words(int fd, short what, void *context)
{
    struct caller_at_door *caller = context;
    ssize_t length = read(fd, caller->words + caller->heard, sizeof caller->words - caller->heard);
    if (length < 0 && errno == EAGAIN)
        return;
    caller->heard += length > 0 ? length : 0;
    if (length > 0 && caller->heard < sizeof caller->words)
        return;
    if (length <= 0 || !random_name_matches(caller->words, contact.call, PASSWORD_DIGITS)) {
        turn_away(caller);
        return;
    }
    event_free(caller->readable);
    caller->readable = NULL;
    setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
    greeting_send(fd, contact.answer);
    admit(caller->words[PASSWORD_DIGITS] == CALL_FOR_PULSE ? CALL_FOR_PULSE : CALL_FOR_CHANNEL, fd);
}

static void on_knock(int listener, short what, void *context)
{
    static int next;
    struct caller_at_door *caller = &callers[next];
    next = (next + 1) % MOST_CALLERS;
    turn_away(caller);
    int fd = loop_accept(listener);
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

const struct contact *doorway_open(const char *ssh_connection,
                                   void (*on_call)(enum call_purpose purpose, int fd))
{
    /* The host's own name need not be known where the user's name for it is. */
    if (!ssh_connection || sscanf(ssh_connection, "%*s %*s %64s", contact.address) != 1)
        gethostname(contact.address, sizeof contact.address - 1);
    random_name_fill(contact.call, PASSWORD_DIGITS);
    random_name_fill(contact.answer, PASSWORD_DIGITS);
    admit = on_call;
    loop_watch(open_listener(), on_knock, NULL);
    return &contact;
}
