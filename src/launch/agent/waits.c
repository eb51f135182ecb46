#include "launch/agent/waits.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "launch/agent/node.h"
#include "launch/trace/locate.h"

enum {
    ABSENT_AFTER_SECONDS = 3, /* a sleeping rank looks once a second */
    MOST_SAMPLES = 16,        /* of running ranks, in one survey */
};

/* A survey that waits for its places. */
struct reply {
    struct rank_wait *waits;
    struct whereabouts *questions; /* one for each of `waits` that has a place */
    int count;
};

static bool has_asked;

static struct waiter look_at(const struct local_rank *rank, int64_t now)
{
    const struct board_slot *slot = rank->slot;
    enum rank_state state = atomic_load(&slot->state);
    struct waiter waiter = {.is_known = true,
                            .is_starting = state == RANK_STARTED,
                            .is_gone = state == RANK_FINALIZED,
                            .is_failing = rank->is_failing,
                            .was_terminated = rank->was_terminated,
                            .is_dead = rank->is_dead,
                            .has_exited = rank->has_exited || rank->is_dead};
    /* The wait is read last: if it is unchanged, the answer was given within it. */
    waiter.answered = atomic_load(&slot->answered);
    waiter.unsettled = atomic_load(&slot->unsettled);
    waiter.has_backlog = atomic_load(&slot->has_backlog);
    waiter.serial = board_read_wait(slot, &waiter.wait);
    if (waiter.wait.kind == WAIT_NONE)
        return waiter;
    waiter.age = larger(now - waiter.wait.since, 0);
    waiter.quiet_for = now - atomic_load(&slot->posted_at);
    waiter.is_awake = !board_is_armed(slot);
    waiter.is_absent = now - atomic_load(&slot->looked_at) > ABSENT_AFTER_SECONDS * SECOND;
    return waiter;
}

static bool is_long(const struct waiter *waiter)
{
    return waiter->quiet_for >= LONG_WAIT_MILLISECONDS * MILLISECOND;
}

static bool wants_survey(const struct local_rank *rank, int64_t now)
{
    if (rank->has_exited || rank->is_dead)
        return false;
    if (!rank->slot->wait.holds_parked_sends &&
        atomic_load(&rank->slot->wait_serial) == rank->surveyed_serial)
        return false;
    struct waiter waiter = look_at(rank, now);
    return waiter.wait.holds_parked_sends ? !waiter.is_awake : is_long(&waiter);
}

void waits_check(void)
{
    int64_t now = clock_now();
    for (int i = 0; i < this_node.rank_count && !has_asked; i++) {
        has_asked = wants_survey(&this_node.ranks[i], now);
        if (has_asked)
            channel_send(&this_node.channel, FRAME_SURVEY_WANTED, NULL, 0);
    }
}

static void post_inquiry(uint32_t number, struct evbuffer *suspects)
{
    struct board_inquiry *inquiry = &this_node.board->inquiry;
    if (number == atomic_load(&inquiry->number) || evbuffer_get_length(suspects) == 0)
        return;
    evbuffer_remove(suspects, inquiry->suspects, sizeof inquiry->suspects);
    atomic_store(&inquiry->number, number);
    for (int i = 0; i < this_node.rank_count; i++)
        if (board_is_suspect(inquiry->suspects, this_node.ranks[i].number))
            board_wake(this_node.ranks[i].slot);
}

static void send_reply(void *context)
{
    struct reply *reply = context;
    struct evbuffer *body = evbuffer_new();
    const struct whereabouts *answer = reply->questions;
    for (struct rank_wait *wait = reply->waits; wait < reply->waits + reply->count; wait++) {
        const struct whereabouts *own = wait->has_place ? answer++ : NULL;
        wait->has_place = own && own->is_known;
        evbuffer_add(body, wait, sizeof *wait);
        if (wait->has_place)
            evbuffer_add(body, &own->place, sizeof own->place);
    }
    has_asked = false;
    channel_pass(&this_node.channel, FRAME_WAITS, body);
    evbuffer_free(body);
    free(reply->questions);
    free(reply->waits);
    free(reply);
}

static bool is_stopped(pid_t pid)
{
    char path[32], line[128] = "";
    snprintf(path, sizeof path, "/proc/%d/stat", pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    size_t length = fread(line, 1, sizeof line - 1, file); /* the name may hold a newline */
    const char *end_of_name = memrchr(line, ')', length);
    fclose(file);
    return end_of_name && (end_of_name[2] == 'T' || end_of_name[2] == 't');
}

static void locate(struct reply *reply, int64_t nanoseconds)
{
    reply->questions = memory_zeroed(reply->count + 1, sizeof *reply->questions);
    int asked = 0, sampled = 0;
    for (int i = 0; i < reply->count; i++) {
        const struct local_rank *rank = &this_node.ranks[i];
        struct waiter *waiter = &reply->waits[i].waiter;
        pid_t pid = rank->mpi_pid ?: rank->pid;
        if (!pid || waiter->has_exited || waiter->is_gone)
            continue;
        waiter->is_stopped = is_stopped(pid);
        bool has_left_wait = waiter->wait.doubt == DOUBT_POLLING && waiter->is_absent;
        uint64_t address = has_left_wait ? 0 : waiter->wait.return_address;
        if (!address && sampled++ >= MOST_SAMPLES)
            continue;
        reply->waits[i].has_place = true;
        reply->questions[asked++] = (struct whereabouts){.pid = pid, .return_address = address};
    }
    if (asked > 0)
        locate_all(reply->questions, asked, nanoseconds, send_reply, reply);
    else
        send_reply(reply);
}

void waits_report(struct evbuffer *body)
{
    struct survey_order order = {0};
    evbuffer_remove(body, &order, sizeof order);
    struct reply *reply = memory_zeroed(1, sizeof *reply);
    reply->count = this_node.ranks ? this_node.rank_count : 0;
    reply->waits = memory_zeroed(reply->count + 1, sizeof *reply->waits);
    int64_t now = clock_now();
    for (int i = 0; i < reply->count; i++) {
        struct local_rank *rank = &this_node.ranks[i];
        struct waiter waiter = look_at(rank, now);
        reply->waits[i] = (struct rank_wait){.rank = rank->number, .waiter = waiter};
        if (is_long(&waiter))
            rank->surveyed_serial = waiter.serial;
    }
    if (reply->count > 0)
        post_inquiry(order.inquiry, body);
    if (order.time_to_locate > 0)
        locate(reply, order.time_to_locate);
    else
        send_reply(reply);
}

static void ask_for_status(void)
{
    channel_send(&this_node.channel, FRAME_STATUS_WANTED, NULL, 0);
}

void waits_open_desk(void)
{
    if (this_node.number != plan_forked_host(&this_node.plan))
        desk_open(this_node.plan.desk_name, ask_for_status);
}

void waits_relieve(int number)
{
    struct board_slot *slot = node_find_rank(number)->slot;
    atomic_fetch_add(&slot->relief, 1);
    board_wake(slot);
}
