#include "mpi/recovery/courier.h"

#include <limits.h>
#include <stdlib.h>

#include "base/memory.h"
#include "boot/boot.h"
#include "mpi/comm/comm.h"
#include "msg/arrival.h"
#include "msg/bulletin.h"
#include "msg/msg.h"
#include "msg/probe.h"

/* A message as it travels. */
struct letter {
    struct subject subject;
    uint64_t context;
    int word, from, to, ballot;
    int flags[SIDES];
    int failed_count, acknowledged_count;
    int members[]; /* of the one set, then of the other */
};

struct delivery {
    struct list link;
    int process;
    struct letter *letter;
    struct request *request;
};

struct posting {
    struct letter *letter;
    struct outbox *outbox;
};

static void serve(struct task *task);

static struct task service = {{&service.link, &service.link}, serve};
static struct list deliveries = {&deliveries, &deliveries};
static struct team everyone;
static courier_recipient *the_recipient;

static int *write_set(int *place, const struct member_set *set)
{
    for (int i = 0; i < set->count; i++)
        *place++ = set->members[i];
    return place;
}

static struct letter *write_letter(struct subject subject, const struct agreement_message *message,
                                   int64_t *bytes)
{
    const struct tally *tally = &message->tally;
    *bytes =
        (int64_t)(sizeof(struct letter) + (tally->failed.count + tally->acknowledged.count) * sizeof(int));
    struct letter *letter = memory_alloc(*bytes);
    *letter = (struct letter){
        .subject = subject,
        .context = tally->context,
        .word = (int)message->word,
        .from = message->from,
        .to = message->to,
        .ballot = message->ballot,
        .flags = {tally->flags[SIDE_LEADING], tally->flags[SIDE_FOLLOWING]},
        .failed_count = tally->failed.count,
        .acknowledged_count = tally->acknowledged.count,
    };
    write_set(write_set(letter->members, &tally->failed), &tally->acknowledged);
    return letter;
}

static struct agreement_message read_letter(struct letter *letter)
{
    struct tally tally = {
        .has_contributors = true,
        .flags = {letter->flags[SIDE_LEADING], letter->flags[SIDE_FOLLOWING]},
        .context = letter->context,
        .failed = {.count = letter->failed_count, .members = letter->members},
        .acknowledged = {.count = letter->acknowledged_count,
                         .members = letter->members + letter->failed_count},
    };
    return (struct agreement_message){letter->word, letter->from, letter->to, letter->ballot, tally};
}

/* A send fails only if its receiver has died, which the agreement hears of by itself. */
static void on_sent(struct request *request)
{
    struct posting *posting = request->listener;
    if (posting->outbox && --posting->outbox->count == 0)
        progress_defer(&posting->outbox->on_empty);
    free(posting->letter);
    free(posting);
    request_free(request);
}

void courier_send(struct subject subject, int process, const struct agreement_message *message,
                  struct outbox *outbox)
{
    if (bulletin_is_dead(process))
        return;
    int64_t bytes = 0;
    struct posting *posting = memory_alloc(sizeof *posting);
    *posting = (struct posting){write_letter(subject, message, &bytes), outbox};
    if (outbox)
        outbox->count++;
    struct buffer data = buffer_of_bytes(posting->letter, bytes);
    request_listen(msg_isend(&everyone, process, 0, &data, SEND_STANDARD), on_sent, posting);
}

static void on_received(struct request *request)
{
    (void)request;
    progress_defer(&service);
}

static void receive_arrivals(void)
{
    struct status status;
    struct message *claimed = NULL;
    /* A probe that finds nothing makes progress, which a task may not. */
    while (arrival_find((struct envelope){CONTEXT_AGREEMENT, MPI_ANY_SOURCE, 0})) {
        msg_probe(&everyone, MPI_ANY_SOURCE, 0, PROBE_ONCE, &status, &claimed);
        struct delivery *delivery = memory_alloc(sizeof *delivery);
        delivery->process = claimed->arrival->peer->link->process;
        delivery->letter = memory_alloc(status.bytes);
        struct buffer data = buffer_of_bytes(delivery->letter, status.bytes);
        delivery->request = msg_irecv_claimed(claimed, &data);
        list_append(&deliveries, &delivery->link);
        if (!delivery->request->is_complete)
            request_listen(delivery->request, on_received, NULL);
    }
}

static void hand_over(struct delivery *delivery)
{
    list_remove(&delivery->link);
    if (!delivery->request->error && !bulletin_is_dead(delivery->process)) {
        struct agreement_message message = read_letter(delivery->letter);
        the_recipient(delivery->letter->subject, delivery->process, &message);
    }
    request_free(delivery->request);
    free(delivery->letter);
    free(delivery);
}

static void serve(struct task *task)
{
    (void)task;
    receive_arrivals();

    /* A letter whose data is still on its way holds up the later ones of its sender, and no others. */
    struct member_set delayed = {0};
    for (struct list *at = deliveries.next, *next = NULL; at != &deliveries; at = next) {
        next = at->next;
        struct delivery *delivery = CONTAINER_OF(at, struct delivery, link);
        if (!delivery->request->is_complete)
            member_set_add(&delayed, delivery->process);
        else if (!member_set_has(&delayed, delivery->process))
            hand_over(delivery);
    }
    member_set_clear(&delayed);
}

void courier_serve(courier_recipient *recipient)
{
    static struct ranks processes; /* of this job, and of any that it may meet */
    ranks_append_run(&processes, 0, 1, INT_MAX);
    everyone = (struct team){&comm_world.object, CONTEXT_AGREEMENT, job.rank, &processes};
    the_recipient = recipient;
    arrival_serve(&service);
}
