#include "launch/desk.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/un.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/handover.h"
#include "base/memory.h"
#include "base/random_name.h"
#include "base/shortage.h"
#include "launch/loop.h"

enum {
    MOST_VISITORS = 4, /* more wait their turn in the socket's queue */
    PATIENCE_SECONDS = 10,
    RANDOM_DIGITS = 8,
};

/* A free one has no event. */
struct visitor {
    struct event *event;
    struct evbuffer *unsent; /* NULL until the answer is there */
};

static struct {
    struct event *listener, *retry;
    void (*on_visitor)(void);
    struct visitor visitors[MOST_VISITORS];
} desk;

void desk_make_name(const char *job, char name[DESK_NAME_BYTES])
{
    char random[RANDOM_DIGITS + 1] = "";
    random_name_fill(random, RANDOM_DIGITS);
    snprintf(name, DESK_NAME_BYTES, "keel-status.%u.%d.%s.%.*s", geteuid(), getpid(), random,
             DESK_JOB_BYTES - 1, job ?: "");
    for (char *letter = name; *letter; letter++)
        if (!isgraph((unsigned char)*letter))
            *letter = '_';
}

static void listen_again(int fd, short what, void *context)
{
    event_add(desk.listener, NULL);
}

static void hang_up(struct visitor *visitor)
{
    loop_unwatch(visitor->event);
    if (visitor->unsent)
        evbuffer_free(visitor->unsent);
    *visitor = (struct visitor){0};
    event_add(desk.listener, NULL);
}

/* Before the answer, the only news can be that the visitor has left or that the time is up. */
static void serve(int fd, short what, void *context)
{
    struct visitor *visitor = context;
    bool goes_on = what == EV_WRITE && (evbuffer_write(visitor->unsent, fd) >= 0 || errno == EAGAIN);
    if (!goes_on || evbuffer_get_length(visitor->unsent) == 0)
        hang_up(visitor);
}

static void watch(struct visitor *visitor, int fd, short what)
{
    if (visitor->event)
        event_free(visitor->event);
    visitor->event = event_new(loop, fd, (short)(what | EV_PERSIST), serve, visitor);
    memory_required(visitor->event);
    loop_after(visitor->event, PATIENCE_SECONDS * SECOND);
}

static void admit(int listener, short what, void *context)
{
    struct visitor *visitor = desk.visitors;
    while (visitor < desk.visitors + MOST_VISITORS && visitor->event)
        visitor++;
    bool has_room = visitor < desk.visitors + MOST_VISITORS;
    int fd = has_room ? accept4(listener, NULL, NULL, SOCK_NONBLOCK | SOCK_CLOEXEC) : -1;
    struct ucred peer;
    if (fd < 0) {
        event_del(desk.listener);
        loop_after(desk.retry, SECOND);
    } else if (!join_peer_is_own_user(fd, &peer)) {
        close(fd);
    } else {
        watch(visitor, fd, EV_READ);
        desk.on_visitor();
    }
}

static int give_up(int fd, int reason)
{
    close(fd);
    errno = reason;
    return -1;
}

void desk_open(const char *name, void (*on_visitor)(void))
{
    struct sockaddr_un address;
    socklen_t length = handover_make_address(name, &address);
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0 || bind(fd, (struct sockaddr *)&address, length) != 0 || listen(fd, SOMAXCONN) != 0) {
        give_up(fd, errno);
        return;
    }
    desk.on_visitor = on_visitor;
    desk.listener = loop_watch(fd, admit, NULL);
    desk.retry = loop_timer(listen_again, NULL);
}

void desk_answer(struct evbuffer *text)
{
    for (struct visitor *visitor = desk.visitors; visitor < desk.visitors + MOST_VISITORS; visitor++) {
        if (!visitor->event || visitor->unsent)
            continue;
        visitor->unsent = evbuffer_new();
        evbuffer_add(visitor->unsent, evbuffer_pullup(text, -1), evbuffer_get_length(text));
        watch(visitor, event_get_fd(visitor->event), EV_WRITE);
    }
}

/* From a line of /proc/net/unix, where an abstract name comes last, after an at sign. */
static bool read_address(char *line, struct desk_address *address)
{
    char prefix[32];
    int prefix_length = snprintf(prefix, sizeof prefix, " @keel-status.%u.", geteuid());
    line[strcspn(line, "\n")] = '\0';
    const char *start = strstr(line, prefix);
    if (!start)
        return false;
    char *rest = NULL;
    address->pid = (pid_t)strtol(start + prefix_length, &rest, 10);
    const char *job = *rest == '.' ? strchr(rest + 1, '.') : NULL;
    snprintf(address->name, sizeof address->name, "%s", start + strlen(" @"));
    snprintf(address->job, sizeof address->job, "%s", job ? job + 1 : "");
    return job != NULL;
}

static int compare_addresses(const void *left, const void *right)
{
    const struct desk_address *first = left, *second = right;
    return (first->pid > second->pid) - (first->pid < second->pid) ?: strcmp(first->name, second->name);
}

/* A connection is listed under the name of its desk. */
static int drop_repeats(struct desk_address *addresses, int count)
{
    qsort(addresses, count, sizeof *addresses, compare_addresses);
    int kept = 0;
    for (int i = 0; i < count; i++)
        if (kept == 0 || compare_addresses(&addresses[kept - 1], &addresses[i]) != 0)
            addresses[kept++] = addresses[i];
    return kept;
}

struct desk_address *desk_list(int *count)
{
    struct desk_address *addresses = memory_zeroed(1, sizeof *addresses);
    *count = 0;
    FILE *table = fopen("/proc/net/unix", "re");
    if (!table) {
        shortage_is_fatal(errno, "the list of sockets");
        return addresses;
    }
    char line[512];
    while (fgets(line, sizeof line, table))
        if (read_address(line, &addresses[*count]))
            addresses = memory_resize(addresses, ++*count + 1, sizeof *addresses);
    fclose(table);
    *count = drop_repeats(addresses, *count);
    return addresses;
}

int desk_call(const char *name, int seconds)
{
    struct sockaddr_un address;
    socklen_t length = handover_make_address(name, &address);
    struct timeval limit = {.tv_sec = seconds};
    struct ucred peer;
    /* Whose it is shows only once it is connected, and a stranger's may keep its queue full for ever. */
    int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (fd < 0)
        return -1;
    if (connect(fd, (struct sockaddr *)&address, length) != 0 || !join_peer_is_own_user(fd, &peer))
        return give_up(fd, ESRCH);
    if (fcntl(fd, F_SETFL, 0) != 0 || setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof limit) != 0)
        return give_up(fd, errno);
    return fd;
}
