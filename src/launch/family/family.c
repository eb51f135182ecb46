#include "launch/family/family.h"

#include <stdlib.h>
#include <string.h>

#include "base/handover.h"
#include "launch/family/members.h"
#include "launch/family/replies.h"
#include "launch/family/testament.h"
#include "launch/loop.h"
#include "launch/relay/branches.h"

static struct {
    const struct plan *plan;
    const struct family_events *events;
    bool is_member, is_starting, has_failed, is_extinct;
    struct channel head;
    int patron_fd;
    struct event *patron_watch;
} family = {.patron_fd = -1};

static void pass_reply(struct evbuffer *body)
{
    struct spawn_reply reply;
    evbuffer_copyout(body, &reply, sizeof reply);
    replies_keep(&reply);
    branches_send(FRAME_SPAWNED, &reply, sizeof reply);
}

static void on_head_frame(struct channel *head, enum frame_kind kind, struct evbuffer *body)
{
    enum ending ending = ENDING_NONE;
    evbuffer_copyout(body, &ending, sizeof ending);
    if (kind == FRAME_SPAWNED)
        pass_reply(body);
    else if (kind == FRAME_END)
        family.events->on_ending(ending, false);
    else
        family.events->on_ending(ENDING_ALL, true);
}

static void on_head_lost(struct channel *head)
{
    family.events->on_ending(ENDING_AT_ONCE, true);
}

/* A patron says nothing, and stays until the job is over. */
static void on_patron_lost(int fd, short what, void *context)
{
    event_del(family.patron_watch);
    family.events->on_ending(ENDING_ALL, true);
}

void family_open(const struct plan *plan, const struct kinship *kinship, const struct commission *legacy,
                 const struct family_events *events)
{
    family.plan = plan;
    family.events = events;
    family.is_starting = kinship != NULL;
    family.is_member = kinship && kinship->head_fd >= 0;
    if (family.is_member) {
        family.head = (struct channel){.on_frame = on_head_frame, .on_close = on_head_lost};
        channel_open(&family.head, loop, kinship->head_fd, kinship->head_fd);
        return;
    }
    members_open(plan, legacy, events);
    if (kinship) {
        family.patron_fd = kinship->patron_fd;
        family.patron_watch = loop_watch(family.patron_fd, on_patron_lost, NULL);
    }
}

static void tell_patron(struct spawn_answer answer)
{
    handover_send(family.patron_fd, &answer, sizeof answer, NULL, 0);
}

/* One rank may get through MPI_Init after another has failed, and that failure is still the answer. */
static void note_arrival(void)
{
    if (!family.is_starting || family.has_failed)
        return;
    family.is_starting = false;
    if (family.is_member)
        channel_send(&family.head, FRAME_ARRIVED, NULL, 0);
    else
        tell_patron((struct spawn_answer){.result = SPAWN_STARTED});
}

/* The reply to one that is repeated may have been lost with a relay. */
static bool admit_request(struct evbuffer *body)
{
    struct spawn_ticket ticket;
    evbuffer_copyout(body, &ticket, sizeof ticket);
    if (replies_admit(ticket, family.plan->host_count))
        return true;
    const struct spawn_reply *reply = replies_find(ticket);
    if (reply)
        branches_send(FRAME_SPAWNED, reply, sizeof *reply);
    return false;
}

void family_take_frame(enum frame_kind kind, struct evbuffer *body)
{
    if (kind == FRAME_ARRIVED) {
        note_arrival();
        return;
    }
    if (!admit_request(body))
        return;
    if (family.is_member)
        channel_pass(&family.head, kind, body);
    else
        members_start(body);
}

void family_note_failure(const struct failure *failure)
{
    family.has_failed = true;
    if (family.is_member && !family.is_starting)
        channel_send(&family.head, FRAME_FAILURE, failure, sizeof *failure);
}

void family_note_death(int rank)
{
    if (family.is_member)
        channel_send(&family.head, FRAME_SEAT_FREED, &rank, sizeof rank);
    else
        members_free_own_seat(rank);
}

void family_note_lost_host(const char *name)
{
    if (family.is_member)
        channel_send(&family.head, FRAME_HOST_LOST, name, strlen(name) + 1);
    else
        members_avoid_host(name);
}

/* A member's seats are freed when it leaves. */
void family_note_done(void)
{
    if (!family.is_member)
        members_free_own_seats();
}

bool family_is_starting(void)
{
    return family.is_starting;
}

bool family_has_heirs(void)
{
    return family.is_member || members_include_started();
}

void family_note_extinction(const struct failure *failure)
{
    family.is_extinct = true;
    if (!family.is_member)
        members_note_extinction(failure);
}

void family_close(const struct failure *failure, struct report *report)
{
    members_close();
    const struct testament *testament = failure->spawn_number != 0 ? members_testament(failure) : NULL;
    if (testament) {
        struct report own = *report;
        *report = testament_open(testament, &own);
        report_clear(&own);
    } else if (family.patron_fd >= 0 && !family.is_starting) {
        report_set(&report->headline, "the job failed: %s", report->headline);
    }
}

bool family_pass_report(const struct report *report, bool has_failed)
{
    if (!family.is_member && !family.is_starting)
        return false;
    struct testament *testament = testament_seal(report, has_failed, family.is_extinct);
    if (family.is_member) {
        channel_send(&family.head, FRAME_TESTAMENT, testament, sizeof *testament);
        channel_flush(&family.head);
    } else {
        tell_patron(testament_refusal(testament));
    }
    free(testament);
    return true;
}

void family_leave(int status)
{
    if (family.patron_fd >= 0 && !family.is_starting)
        tell_patron((struct spawn_answer){.result = SPAWN_ENDED, .status = status});
}

void family_refuse(const struct kinship *kinship, struct error *error)
{
    struct spawn_answer answer = spawn_refusal(error);
    if (kinship->head_fd < 0) {
        handover_send(kinship->patron_fd, &answer, sizeof answer, NULL, 0);
        return;
    }
    struct evbuffer *frame = evbuffer_new();
    channel_lay_aside(frame, FRAME_REFUSAL, &answer, sizeof answer);
    evbuffer_write(frame, kinship->head_fd);
    evbuffer_free(frame);
}
