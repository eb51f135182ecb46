#include "launch/family/members.h"

#include <errno.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/list.h"
#include "base/memory.h"
#include "launch/family/replies.h"
#include "launch/family/universe.h"
#include "launch/loop.h"
#include "launch/output_lock.h"
#include "launch/relay/branches.h"
#include "launch/tree.h"

enum { OWN_JOB = 0 };

struct member {
    struct list link;
    int number;
    pid_t pid;
    struct channel channel;
    struct seats seats;
    int asker; /* the number of the member that spawned it, or OWN_JOB */
    struct spawn_ticket ticket;
    bool has_started, is_answered;
    struct testament *testament; /* or NULL */
};

static struct {
    const struct plan *plan;
    const struct commission *legacy;
    const struct family_events *events;
    struct list running;
    struct list failed; /* kept for their testaments */
    int last_number;
    struct seats own_seats;
    bool has_books, is_ending;
    bool is_extinct; /* the head's own job, and no member has ended well since */
    struct failure extinction;
} members = {.running = {&members.running, &members.running}, .failed = {&members.failed, &members.failed}};

static struct member *member_after(const struct list *list, const struct member *member)
{
    struct list *next = member ? member->link.next : list->next;
    return next == list ? NULL : CONTAINER_OF(next, struct member, link);
}

static struct member *next_running(const struct member *member)
{
    return member_after(&members.running, member);
}

static struct member *find_member(const struct list *list, int number)
{
    struct member *member = member_after(list, NULL);
    while (member && member->number != number)
        member = member_after(list, member);
    return member;
}

void members_open(const struct plan *plan, const struct commission *legacy,
                  const struct family_events *events)
{
    members.plan = plan;
    members.legacy = legacy;
    members.events = events;
    members.last_number = plan->spawn_number;
}

/* Most jobs never spawn, and pay nothing. */
static void open_books(void)
{
    if (!members.has_books)
        universe_open(members.plan, &members.own_seats);
    members.has_books = true;
}

static void answer(struct member *member, struct spawn_answer words)
{
    if (member->is_answered)
        return;
    member->is_answered = true;
    struct spawn_reply reply = {member->ticket, words};
    struct member *asker = find_member(&members.running, member->asker);
    if (member->asker == OWN_JOB) {
        replies_keep(&reply);
        branches_send(FRAME_SPAWNED, &reply, sizeof reply);
    } else if (asker) {
        channel_send(&asker->channel, FRAME_SPAWNED, &reply, sizeof reply);
    }
}

static void take_failure(const struct member *member, struct failure failure)
{
    failure.spawn_number = member->number;
    failure.rank = NO_RANK; /* it is none of the head's */
    members.events->on_failure(failure);
}

static void start(int asker, struct evbuffer *request);

static void on_frame(struct channel *channel, enum frame_kind kind, struct evbuffer *body)
{
    struct member *member = CONTAINER_OF(channel, struct member, channel);
    union {
        int rank;
        struct failure failure;
        struct spawn_answer refusal;
    } told;
    evbuffer_copyout(body, &told, sizeof told);
    switch (kind) {
    case FRAME_SPAWN:
        start(member->number, body);
        break;
    case FRAME_ARRIVED:
        member->has_started = true;
        answer(member, (struct spawn_answer){.result = SPAWN_STARTED});
        break;
    case FRAME_REFUSAL:
        answer(member, told.refusal);
        break;
    case FRAME_SEAT_FREED:
        universe_vacate(&member->seats, told.rank);
        break;
    case FRAME_HOST_LOST:
        members_avoid_host((const char *)evbuffer_pullup(body, -1));
        break;
    case FRAME_FAILURE:
        take_failure(member, told.failure);
        break;
    default: /* FRAME_TESTAMENT */
        member->testament = memory_alloc(sizeof *member->testament);
        evbuffer_remove(body, member->testament, sizeof *member->testament);
    }
}

static struct failure failure_of_lost_member(int number, int wait_status)
{
    bool is_killed = WIFSIGNALED(wait_status);
    int code = is_killed ? WTERMSIG(wait_status) : WEXITSTATUS(wait_status);
    struct failure failure = failure_new(NO_RANK, is_killed ? STATUS_SIGNAL_BASE + code : 1,
                                         "the launcher of spawned job %d %s %d", number,
                                         is_killed ? "was killed by signal" : "exited with status", code);
    error_cure(error_cause(&failure.error, "agent-lost"),
               "find out what ended the process `keel " COMMISSION_SUBCOMMAND
               "`; `dmesg` tells if memory ran out");
    return failure;
}

static void judge_end(struct member *member, int wait_status)
{
    const struct testament *testament = member->testament;
    struct failure loss = failure_of_lost_member(member->number, wait_status);
    if (testament && testament_blames_node(testament))
        universe_avoid_if_vacant(testament->node);
    if (!member->has_started && testament)
        answer(member, testament_refusal(testament));
    else if (!member->has_started)
        answer(member, spawn_refusal(error_new(MPI_ERR_SPAWN, "%s", loss.headline)));
    else if (!testament)
        take_failure(member, loss);
    else if (!testament->is_extinct)
        members.is_extinct = false;
    if (members.is_extinct && !members_include_started())
        members.events->on_failure(members.extinction);
}

/* Returns its wait status. */
static int see_off(struct member *member)
{
    list_remove(&member->link);
    channel_close(&member->channel);
    universe_vacate_all(&member->seats);
    int wait_status = 0;
    waitpid(member->pid, &wait_status, 0);
    return wait_status;
}

static void forget(struct member *member)
{
    free(member->testament);
    free(member);
}

static void on_close(struct channel *channel)
{
    struct member *member = CONTAINER_OF(channel, struct member, channel);
    judge_end(member, see_off(member));
    if (member->has_started && member->testament && member->testament->has_failed)
        list_append(&members.failed, &member->link);
    else
        forget(member);
    members.events->on_member_gone();
}

/* Copies what the rank asked for, with seats in the place of its hosts. */
static struct error *seat(const struct commission *asked, struct seats *seats, struct commission *seated)
{
    struct error *error = NULL;
    const char *hosts = NULL;
    for (const char *entry = commission_next(asked, NULL); entry && !error;
         entry = commission_next(asked, entry)) {
        enum clause clause = commission_clause(entry);
        if (clause == CLAUSE_HOSTS) {
            hosts = commission_text(entry);
            continue;
        }
        if (clause == CLAUSE_RANKS) {
            error = universe_seat(hosts, (int)commission_number(entry), seats, seated);
            hosts = NULL;
        }
        commission_add(seated, clause, commission_text(entry));
    }
    return error;
}

/* A process group of its own keeps the terminal's signals from reaching it twice. */
static struct error *launch(struct member *member, struct commission *commission)
{
    int lock = -1;
    struct error *error = output_lock_share(&lock);
    if (error)
        return error;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return error_os(MPI_ERR_SPAWN, errno, "cannot open a channel to the new job's launcher");
    const struct commission *legacy = members.legacy;
    for (const char *entry = commission_next(legacy, NULL); entry; entry = commission_next(legacy, entry))
        commission_add(commission, commission_clause(entry), commission_text(entry));
    commission_add_number(commission, CLAUSE_NUMBER, member->number);
    commission_add_number(commission, CLAUSE_RELATIVES, universe_population() - member->seats.count);
    commission_add_number(commission, CLAUSE_HEAD_FD, ends[1]);
    commission_add_number(commission, CLAUSE_OUTPUT_LOCK_FD, lock);
    error = commission_launch(commission, tree_program(), (int[]){ends[1], lock, -1}, POSIX_SPAWN_SETPGROUP,
                              &member->pid);
    close(ends[1]);
    if (error) {
        close(ends[0]);
        return error;
    }
    member->channel = (struct channel){.on_frame = on_frame, .on_close = on_close};
    channel_open(&member->channel, loop, ends[0], ends[0]);
    list_append(&members.running, &member->link);
    return NULL;
}

static struct error *take_number(struct member *member)
{
    if (members.last_number == INT32_MAX)
        return error_new(MPI_ERR_SPAWN, "a job may ask for %d spawns in all, and has done so", INT32_MAX);
    member->number = ++members.last_number;
    return NULL;
}

/* While the family ends a request gets no answer, since its rank is about to be stopped. */
static void start(int asker, struct evbuffer *request)
{
    if (members.is_ending)
        return;
    open_books();
    struct member *member = memory_zeroed(1, sizeof *member);
    member->asker = asker;
    evbuffer_remove(request, &member->ticket, sizeof member->ticket);
    struct commission asked = {(char *)evbuffer_pullup(request, -1), evbuffer_get_length(request)};
    struct commission seated = {0};
    struct error *error = take_number(member);
    if (!error)
        error = seat(&asked, &member->seats, &seated);
    if (!error)
        error = launch(member, &seated);
    commission_clear(&seated);
    if (error) {
        answer(member, spawn_refusal(error));
        universe_vacate_all(&member->seats);
        forget(member);
    }
}

void members_start(struct evbuffer *request)
{
    start(OWN_JOB, request);
}

void members_free_own_seat(int rank)
{
    open_books();
    universe_vacate(&members.own_seats, rank);
}

void members_free_own_seats(void)
{
    universe_vacate_all(&members.own_seats);
}

void members_avoid_host(const char *name)
{
    open_books();
    universe_avoid(name);
}

void members_note_extinction(const struct failure *failure)
{
    members.is_extinct = true;
    members.extinction = *failure;
}

void members_end(enum ending ending)
{
    members.is_ending = true;
    for (struct member *member = next_running(NULL); member; member = next_running(member))
        channel_send(&member->channel, FRAME_END, &ending, sizeof ending);
}

void members_cancel(void)
{
    for (struct member *member = next_running(NULL); member; member = next_running(member))
        channel_send(&member->channel, FRAME_DISMISSED, NULL, 0);
}

void members_signal(int signal)
{
    for (struct member *member = next_running(NULL); member; member = next_running(member))
        kill(member->pid, signal);
}

bool members_are_gone(void)
{
    return list_is_empty(&members.running);
}

bool members_include_started(void)
{
    struct member *member = next_running(NULL);
    while (member && !member->has_started)
        member = next_running(member);
    return member != NULL;
}

void members_close(void)
{
    for (struct list *at = members.running.next; at != &members.running; at = at->next)
        shutdown(event_get_fd(CONTAINER_OF(at, struct member, link)->channel.readable), SHUT_RDWR);
    members_signal(SIGCONT);
    for (struct list *at = members.running.next, *next = NULL; at != &members.running; at = next) {
        next = at->next;
        struct member *member = CONTAINER_OF(at, struct member, link);
        see_off(member);
        forget(member);
    }
}

const struct testament *members_testament(const struct failure *failure)
{
    const struct member *member = find_member(&members.failed, failure->spawn_number);
    return member ? member->testament : NULL;
}
