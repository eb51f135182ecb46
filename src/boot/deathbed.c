#include "boot/deathbed.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/handover.h"
#include "base/processor.h"

enum {
    REPLY_MILLISECONDS = 3000,
    OTHER_THREAD_MILLISECONDS = 12000, /* longer than the first thread can take */
};

/* Not on the stack, of which little may be left. */
static struct join_request request;
static struct join_reply reply;

static char socket_name[sizeof(struct sockaddr_un)];
static pid_t own_pid;

/* It would report the sending of a stack as the program's use of uninitialised memory. */
static bool is_under_valgrind(void)
{
    const char *preloaded = getenv("LD_PRELOAD");
    return preloaded && strstr(preloaded, "/vgpreload_memcheck");
}

bool deathbed_prepare(void)
{
    const char *name = getenv(JOIN_SOCKET_VARIABLE);
    const char *key = getenv(JOIN_KEY_VARIABLE);
    const char *rank = getenv(JOIN_RANK_VARIABLE);
    if (!name || !key || strlen(key) != JOIN_KEY_DIGITS || !rank || is_under_valgrind())
        return false;
    snprintf(socket_name, sizeof socket_name, "%s", name);
    memcpy(request.key, key, JOIN_KEY_DIGITS);
    request.version = JOIN_VERSION;
    request.kind = JOIN_LAST_WORDS;
    request.rank = strtol(rank, NULL, 10);
    own_pid = getpid();
    return true;
}

static bool await_input(int fd, int64_t deadline)
{
    struct pollfd watched = {.fd = fd, .events = POLLIN};
    for (int64_t left = deadline - clock_now(); left > 0; left = deadline - clock_now()) {
        int ready = poll(&watched, 1, (int)(left / MILLISECOND));
        if (ready >= 0 || errno != EINTR)
            return ready > 0;
    }
    return false;
}

/* Returns the socket that comes with an acceptance, or -1. */
static int tell_agent(int connection, const struct last_words *words)
{
    request.length = sizeof *words;
    memcpy(request.value, words, sizeof *words);
    struct ucred peer;
    int line = -1;
    size_t fd_count = 1;
    if (join_peer_is_own_user(connection, &peer) &&
        handover_send(connection, &request, offsetof(struct join_request, value) + sizeof *words, NULL, 0) &&
        await_input(connection, clock_now() + REPLY_MILLISECONDS * MILLISECOND))
        handover_receive(connection, &reply, sizeof reply, &line, &fd_count);
    return line;
}

/* The kernel does the reading, so a wild address is an error and not another fault. The call is made
 * directly, since a sanitizer's send() would object to what lies between a stack's variables. */
static void serve_memory(int line, int64_t deadline)
{
    uint64_t address = 0;
    while (await_input(line, deadline) && recv(line, &address, sizeof address, 0) == sizeof address) {
        if (syscall(SYS_sendto, line, address, (size_t)LAST_WORDS_PAGE, MSG_NOSIGNAL, NULL, 0) < 0)
            send(line, "", 1, MSG_NOSIGNAL);
    }
}

void deathbed_speak(const struct last_words *words)
{
    static _Atomic pid_t speaker;
    if (getpid() != own_pid)
        return;
    pid_t first = 0;
    if (!atomic_compare_exchange_strong(&speaker, &first, gettid())) {
        if (first != gettid())
            await_input(-1, clock_now() + OTHER_THREAD_MILLISECONDS * MILLISECOND);
        return;
    }
    int connection = handover_connect(socket_name);
    if (connection < 0)
        return;
    int line = tell_agent(connection, words);
    close(connection);
    if (line < 0)
        return;
    int milliseconds = 0;
    memcpy(&milliseconds, reply.value, sizeof milliseconds);
    serve_memory(line, clock_now() + milliseconds * MILLISECOND);
    close(line);
}

/* A signal is blocked while its handler runs, and the kernel leaves no other record of which it was. Returns
 * 0 if none is, or several. */
static int guess_caught_signal(const sigset_t *blocked)
{
    static const int fatal_signals[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL,  SIGABRT,
                                        SIGTERM, SIGINT, SIGHUP, SIGQUIT, SIGXCPU};
    int caught = 0;
    for (size_t i = 0; i < COUNT_OF(fatal_signals); i++) {
        if (sigismember(blocked, fatal_signals[i]) != 1)
            continue;
        if (caught != 0)
            return 0;
        caught = fatal_signals[i];
    }
    return caught;
}

void deathbed_show_callers(void)
{
    ucontext_t context = {0};
    getcontext(&context);
    struct last_words words = {.caught = guess_caught_signal(&context.uc_sigmask)};
    processor_read_context(&context, &words.registers);
    deathbed_speak(&words);
}
