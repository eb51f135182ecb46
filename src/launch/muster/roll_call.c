#include "launch/muster/roll_call.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/list.h"
#include "base/memory.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "launch/keystore.h"
#include "launch/loop.h"
#include "launch/relay/remote_shell.h"
#include "launch/relay/step_command.h"

#define NO_ANSWER "no answer"

enum {
    MOST_CALLS_AT_ONCE = 64,
    MOST_FRUITLESS_SPLITS = 32, /* if no host answers even then, the fault is not a host's */
    MOST_SPLITS = 1024,         /* enough to single out a hundred hosts of thousands */
    FIRST_ANSWER_SECONDS = 120,
    CLOSING_SECONDS = 2,
};

/* One remote shell for one host, or one step of the site's launcher for many. */
struct call {
    struct list link;
    struct attendance **hosts;
    int count, answer_count;
    bool is_repeat;
    struct tool tool;
    struct keystore positions; /* in `hosts`, by identity */
    struct event *readable;
    struct evbuffer *heard;
};

static struct {
    const struct plan *plan;
    struct list waiting, running;
    struct list refused; /* steps for several hosts, which may yet be halved */
    int running_count, split_count;
    bool has_answer;
    struct event *silence_timer;
} roll;

static bool uses_shell(void)
{
    return roll.plan->start_method == START_SSH;
}

static void add_call(struct call model)
{
    struct call *call = memory_alloc(sizeof *call);
    *call = model;
    list_append(&roll.waiting, &call->link);
}

static struct call *first_call(const struct list *calls)
{
    return CONTAINER_OF(calls->next, struct call, link);
}

static void mark_absent(const struct call *call, const char *reason)
{
    bool is_down = strstr(reason, NO_ANSWER) || tool_words_mean_silence(reason);
    const char *cause = uses_shell() ? "ssh-launch-failed" : "step-launch-failed";
    if (is_down)
        cause = "node-failure";
    else if (strstr(reason, "Could not resolve hostname"))
        cause = "hostname-unresolved";
    for (int i = 0; i < call->count; i++) {
        if (call->hosts[i]->has_answered)
            continue;
        call->hosts[i]->is_down = is_down;
        call->hosts[i]->absence = error_cause(error_new(MPI_ERR_SPAWN, "%s", reason), cause);
    }
}

static void forget(struct call *call)
{
    list_remove(&call->link);
    keystore_clear(&call->positions);
    free(call);
}

static void hang_up(struct call *call)
{
    tool_finish(&call->tool, clock_now() + CLOSING_SECONDS * SECOND);
    loop_unwatch(call->readable);
    evbuffer_free(call->heard);
    roll.running_count--;
}

/* A short break can stall a connection for twice its length, or until srun gives it up. */
static int patience_seconds(void)
{
    return roll.has_answer ? 2 * (int)settings.silence_seconds : FIRST_ANSWER_SECONDS;
}

/* A scheduler may take as long as it likes to start a step. */
static void renew_patience(void)
{
    if (roll.has_answer || uses_shell())
        loop_after(roll.silence_timer, patience_seconds() * SECOND);
}

static void blame_hosts(struct call *call)
{
    char *account = tool_account(&call->tool);
    mark_absent(call, account);
    free(account);
    forget(call);
}

/* Slurm refuses a whole step for one node that is down, and does not say which. */
static void halve_refused(void)
{
    int most_splits = roll.has_answer ? MOST_SPLITS : MOST_FRUITLESS_SPLITS;
    for (; !list_is_empty(&roll.refused) && roll.split_count < most_splits; roll.split_count++) {
        struct call *call = first_call(&roll.refused);
        int half = call->count / 2;
        add_call((struct call){.hosts = call->hosts, .count = half, .is_repeat = call->is_repeat});
        add_call((struct call){
            .hosts = call->hosts + half, .count = call->count - half, .is_repeat = call->is_repeat});
        forget(call);
    }
}

static void repeat_for_absent(struct call *call)
{
    int absent_count = 0;
    for (int i = 0; i < call->count; i++) {
        if (!call->hosts[i]->has_answered)
            call->hosts[absent_count++] = call->hosts[i];
    }
    add_call((struct call){.hosts = call->hosts, .count = absent_count, .is_repeat = true});
    forget(call);
}

/* Refusals come sooner than answers, so a refused step is kept for as long as an answer may come. */
static void conclude(struct call *call)
{
    hang_up(call);
    if (call->answer_count < call->count && call->tool.has_lost_message && !call->is_repeat) {
        repeat_for_absent(call);
    } else if (call->answer_count == 0 && call->count > 1) {
        list_remove(&call->link);
        list_append(&roll.refused, &call->link);
    } else {
        blame_hosts(call);
    }
}

static void take_line(const char *line, void *context)
{
    struct call *call = context;
    struct answer answer;
    if (!answer_read(line, &answer))
        return;
    struct attendance *host = call->hosts[0];
    if (!uses_shell()) {
        const struct value *position = keystore_get(&call->positions, answer.identity);
        host = position ? call->hosts[*(const int *)position->bytes] : NULL;
    }
    if (!host || host->has_answered)
        return;
    host->has_answered = true;
    host->answer = answer;
    call->answer_count++;
    roll.has_answer = true;
    renew_patience();
}

static void on_readable(int fd, short what, void *context)
{
    struct call *call = context;
    if (!tool_listen(fd, call->heard, take_line, call) || call->answer_count == call->count)
        conclude(call);
    halve_refused();
}

static struct error *start_step(struct call *call)
{
    struct plan part = {.start_method = roll.plan->start_method};
    if (roll.plan->start_program)
        part.start_program = memory_string(roll.plan->start_program);
    for (int i = 0; i < call->count; i++)
        plan_add_host(&part, plan_host_name(roll.plan, call->hosts[i]->node), NULL);
    struct step_command command = step_command_make(&part, ANSWER_SUBCOMMAND);
    call->positions = step_command_list_identities(&command, &part);
    call->tool.lost_message = command.lost_message;
    struct error *error = tool_start(&call->tool, &command.arguments, &command.environment);
    words_clear(&command.arguments);
    words_clear(&command.environment);
    plan_clear(&part);
    return error;
}

static struct error *start_shell(struct call *call)
{
    const struct host *host = &roll.plan->hosts[call->hosts[0]->node];
    return remote_shell_start(&call->tool, roll.plan->start_program, host, ANSWER_SUBCOMMAND);
}

static void start_call(struct call *call)
{
    struct error *error = uses_shell() ? start_shell(call) : start_step(call);
    if (error && error->is_shortage)
        error_die(error); /* the hosts are not to blame */
    if (error) {
        mark_absent(call, error->message);
        error_free(error);
        forget(call);
        return;
    }
    list_remove(&call->link);
    list_append(&roll.running, &call->link);
    roll.running_count++;
    call->heard = evbuffer_new();
    call->readable = loop_watch(call->tool.talk, on_readable, call);
    renew_patience();
}

static void give_up_running(const char *reason)
{
    for (struct list *link = roll.running.next; link != &roll.running; link = link->next)
        tool_dismiss(&CONTAINER_OF(link, struct call, link)->tool);
    while (!list_is_empty(&roll.running)) {
        struct call *call = first_call(&roll.running);
        hang_up(call);
        mark_absent(call, reason);
        forget(call);
    }
}

static void on_silence(int fd, short what, void *context)
{
    char reason[80];
    snprintf(reason, sizeof reason, NO_ANSWER " in %d s", patience_seconds());
    give_up_running(reason);
}

static void on_deadline(int fd, short what, void *context)
{
    const char *reason = "the time limit has passed";
    give_up_running(reason);
    while (!list_is_empty(&roll.waiting)) {
        mark_absent(first_call(&roll.waiting), reason);
        forget(first_call(&roll.waiting));
    }
}

static void make_calls(int64_t deadline)
{
    loop_open(LOOP_ANY_DESCRIPTOR);
    roll.silence_timer = loop_timer(on_silence, NULL);
    struct event *deadline_timer = loop_timer(on_deadline, NULL);
    if (deadline != 0)
        loop_after(deadline_timer, larger(0, deadline - clock_now()));
    while (!list_is_empty(&roll.waiting) || roll.running_count > 0) {
        if (!list_is_empty(&roll.waiting) && roll.running_count < MOST_CALLS_AT_ONCE)
            start_call(first_call(&roll.waiting));
        else
            event_base_loop(loop, EVLOOP_ONCE);
    }
    while (!list_is_empty(&roll.refused))
        blame_hosts(first_call(&roll.refused));
    event_free(deadline_timer);
    event_free(roll.silence_timer);
    event_base_free(loop);
    loop = NULL;
}

void roll_call(const struct plan *plan, struct attendance *hosts, int count, int64_t deadline)
{
    roll.plan = plan;
    roll.has_answer &= uses_shell(); /* that a step has started says nothing of how long the next will take */
    list_init(&roll.waiting);
    list_init(&roll.running);
    list_init(&roll.refused);
    roll.split_count = 0;
    struct attendance **others = memory_zeroed(count + 1, sizeof(struct attendance *));
    int other_count = 0;
    for (struct attendance *host = hosts; host < hosts + count; host++) {
        if (host->node == plan->own_host) {
            host->answer = answer_make();
            host->has_answered = true;
            roll.has_answer |= uses_shell();
        } else {
            others[other_count++] = host;
        }
    }
    int hosts_per_call = uses_shell() ? 1 : other_count;
    for (int first = 0; first < other_count; first += hosts_per_call)
        add_call((struct call){.hosts = others + first, .count = hosts_per_call});
    if (other_count > 0)
        make_calls(deadline);
    free((void *)others);
}
