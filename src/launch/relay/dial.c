#include "launch/relay/dial.h"

#include <errno.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/host_lookup.h"
#include "base/numbers.h"
#include "launch/loop.h"
#include "launch/relay/greeting.h"
#include "launch/relay/remote_shell.h"

enum { CONNECT_SECONDS = 10, GREETING_SECONDS = 120, LAST_WORDS_MILLISECONDS = 500, LONGEST_LINE = 64 * KIB };

static bool uses_shell(const struct dial *dial)
{
    return dial->host->contact.port[0] == '\0';
}

static void release(struct dial *dial)
{
    if (dial->event)
        loop_unwatch(dial->event);
    if (dial->addresses)
        freeaddrinfo(dial->addresses);
    if (dial->heard)
        evbuffer_free(dial->heard);
    dial->event = NULL;
    dial->addresses = NULL;
    dial->heard = NULL;
}

void dial_cancel(struct dial *dial)
{
    release(dial);
    tool_dismiss(&dial->shell);
}

static void attempt(struct dial *dial);

/* ARP gives up after 3 s, so two attempts outlast a break of 5. */
static bool deserves_repeat(const struct dial *dial)
{
    bool was_spoilt = dial->had_no_route || (dial->shell.pid == 0 && dial->shell.has_lost_message);
    return was_spoilt && !dial->is_repeat && dial->patience == 0;
}

static void fail(struct dial *dial, struct error *error)
{
    dial_cancel(dial);
    if (!deserves_repeat(dial)) {
        dial->on_outcome(dial, -1, error);
        return;
    }
    error_free(error);
    dial->is_repeat = true;
    dial->shell = (struct tool){0};
    attempt(dial);
}

/* Frees the attempt's event, and returns its descriptor. */
static int detach(struct dial *dial)
{
    int fd = event_get_fd(dial->event);
    event_free(dial->event);
    dial->event = NULL;
    return fd;
}

static struct error *explain_call(struct dial *dial, int reason)
{
    dial->was_refused = reason == ECONNREFUSED || reason == ECONNRESET;
    struct error *error = error_os(MPI_ERR_SPAWN, reason, "cannot reach the agent on %.200s at port %s",
                                   dial->host->name, dial->host->contact.port);
    return error_cure(error_cause(error, "step-launch-failed"),
                      "see whether a firewall shields the host, or leave it out with --exclude");
}

static struct error *explain_hang_up(struct dial *dial)
{
    if (!uses_shell(dial))
        return explain_call(dial, ECONNRESET);
    tool_finish(&dial->shell, clock_now() + LAST_WORDS_MILLISECONDS * MILLISECOND);
    return remote_shell_explain(&dial->shell, dial->host->name);
}

static struct error *explain_silence(struct dial *dial)
{
    if (!uses_shell(dial))
        return explain_call(dial, ETIMEDOUT);
    struct error *error =
        error_new(MPI_ERR_SPAWN, "cannot start the job on %.200s: no answer through %s in %d s",
                  dial->host->name, dial->shell.name, GREETING_SECONDS);
    return error_cure(error_cause(error, "ssh-launch-failed"),
                      "look for a shell start-up file that waits for input, or a file system that hangs");
}

static struct error *explain_release(const struct dial *dial)
{
    struct error *error = error_new(
        MPI_ERR_SPAWN, "this is Keel " KEEL_VERSION ", and %.200s has another release", dial->host->name);
    return error_cure(error_cause(error, "launcher-mismatch"), "install the same release on every host");
}

static enum greeting find_greeting(struct dial *dial)
{
    enum greeting greeting = GREETING_NONE;
    char *line = evbuffer_readln(dial->heard, NULL, EVBUFFER_EOL_LF);
    if (line)
        greeting = greeting_read(line, uses_shell(dial) ? NULL : dial->host->contact.answer);
    free(line);
    if (evbuffer_get_length(dial->heard) > LONGEST_LINE)
        evbuffer_drain(dial->heard, LONGEST_LINE / 2);
    return greeting;
}

/* Frames may follow the greeting, so it reads no further than the end of a line. */
static int read_line(struct dial *dial, int fd)
{
    char bytes[4 * KIB];
    int length = (int)recv(fd, bytes, sizeof bytes, MSG_PEEK);
    if (length <= 0)
        return length;
    const char *end = memchr(bytes, '\n', length);
    return evbuffer_read(dial->heard, fd, end ? (int)(end - bytes) + 1 : length);
}

static void on_heard(int fd, short what, void *context)
{
    struct dial *dial = context;
    if (!(what & EV_READ)) {
        fail(dial, explain_silence(dial));
        return;
    }
    int length = read_line(dial, fd);
    if (length < 0 && errno == EAGAIN)
        return;
    enum greeting greeting = find_greeting(dial);
    if (greeting == GREETING_GOOD) {
        detach(dial);
        release(dial);
        dial->on_outcome(dial, fd, NULL);
    } else if (greeting == GREETING_OF_OTHER_RELEASE) {
        fail(dial, explain_release(dial));
    } else if (greeting == GREETING_OF_STRANGER || length <= 0) {
        fail(dial, explain_hang_up(dial));
    }
}

static void await_greeting(struct dial *dial, int fd)
{
    dial->heard = evbuffer_new();
    dial->event = loop_watch(fd, on_heard, dial);
    loop_after(dial->event, GREETING_SECONDS * SECOND);
}

static void call_next_address(struct dial *dial, int last_reason);

static void on_connected(int fd, short what, void *context)
{
    struct dial *dial = context;
    detach(dial);
    char words[PASSWORD_DIGITS + 1] = {[PASSWORD_DIGITS] = (char)dial->purpose};
    memcpy(words, dial->host->contact.call, PASSWORD_DIGITS);
    if (what & EV_WRITE && send(fd, words, sizeof words, MSG_NOSIGNAL) == sizeof words) {
        setsockopt(fd, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        await_greeting(dial, fd);
        return;
    }
    int reason = what & EV_WRITE ? errno : ETIMEDOUT;
    dial->had_no_route |= reason == EHOSTUNREACH;
    close(fd);
    call_next_address(dial, reason);
}

static void call_next_address(struct dial *dial, int last_reason)
{
    while (dial->next_address) {
        const struct addrinfo *address = dial->next_address;
        dial->next_address = address->ai_next;
        int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
        if (fd >= 0 && (connect(fd, address->ai_addr, address->ai_addrlen) == 0 || errno == EINPROGRESS)) {
            dial->event = event_new(loop, fd, EV_WRITE, on_connected, dial);
            loop_after(dial->event, dial->patience ? dial->patience : CONNECT_SECONDS * SECOND);
            return;
        }
        last_reason = errno;
        if (fd >= 0)
            close(fd);
    }
    fail(dial, explain_call(dial, last_reason));
}

static void call(struct dial *dial)
{
    const struct contact *contact = &dial->host->contact;
    struct error *error = host_lookup(MPI_ERR_SPAWN, contact->address, contact->port, &dial->addresses);
    if (error) {
        fail(dial, error);
        return;
    }
    dial->next_address = dial->addresses;
    call_next_address(dial, 0);
}

static void attempt(struct dial *dial)
{
    if (!uses_shell(dial)) {
        call(dial);
        return;
    }
    struct error *error = remote_shell_start(&dial->shell, dial->start_program, dial->host, RELAY_SUBCOMMAND);
    if (error)
        fail(dial, error);
    else
        await_greeting(dial, dial->shell.talk);
}

void dial_start(struct dial *dial, const struct plan *plan, int node)
{
    dial->host = &plan->hosts[node - plan->first_host];
    dial->start_program = plan->start_program;
    attempt(dial);
}
