#include "scale/timeline.h"

#include <stdlib.h>

#include "base/memory.h"
#include "coll/algorithms/cost.h"

enum { NO_RANK = -1, NO_MESSAGE = 0, RECEIVES_PER_BUCKET = 4 };

enum event_kind { EVENT_SEND, EVENT_RECEIVE, EVENT_WAIT, EVENT_WORK };

struct event {
    uint64_t kind : 2, peer : TIMELINE_RANK_BITS, bytes : 62 - TIMELINE_RANK_BITS;
};

struct message {
    int source;
    int next; /* in its bucket, among those collected, or among the unused */
    int64_t bytes;
    struct moment arrival; /* of its first byte */
};

/* The events from one wait to the next are a batch. */
struct runner {
    int next, end;     /* of its events */
    int awaited;       /* the rank whose message it needs to go on */
    int collected;     /* the batch's messages so far */
    int bucket_count;  /* of its inbox, a hash table by source */
    int *buckets;      /* each has its oldest message first */
    bool has_sent;     /* all that the batch sends */
    struct moment now; /* as far as its own work goes */
    struct moment sent;
};

/* A message at the receiver's port, on one clock. */
struct passage {
    int64_t arrival, duration;
};

struct timeline {
    int ranks, ranks_per_node, added;
    struct runner *runners;
    struct event *events;
    int event_count, event_capacity;
    struct message *messages;
    int message_count, message_capacity, unused_messages;
    int64_t messages_under_way;
    bool has_wrong_size;
    int *ready; /* a stack of the ranks that can go on */
    int ready_count;
    struct passage *passages;
    int passage_capacity;
};

struct timeline *timeline_new(int ranks, int ranks_per_node)
{
    struct timeline *timeline = memory_alloc(sizeof *timeline);
    *timeline = (struct timeline){
        .ranks = ranks,
        .ranks_per_node = ranks_per_node,
        .runners = memory_zeroed(ranks, sizeof(struct runner)),
        .message_count = NO_MESSAGE + 1,
        .ready = memory_zeroed(ranks, sizeof(int)),
    };
    return timeline;
}

void timeline_free(struct timeline *timeline)
{
    for (int rank = 0; rank < timeline->added; rank++)
        free(timeline->runners[rank].buckets);
    free(timeline->runners);
    free(timeline->events);
    free(timeline->messages);
    free(timeline->ready);
    free(timeline->passages);
    free(timeline);
}

/* Makes room for the element at `index`. */
static void *with_room(void *array, int *capacity, int index, size_t size)
{
    if (index < *capacity)
        return array;
    *capacity = 2 * index + 1;
    return memory_resize(array, *capacity, size);
}

static struct event event_of(const struct step *step)
{
    int64_t bytes = buffer_bytes(&step->data);
    switch (step->kind) {
    case STEP_SEND:
        return (struct event){EVENT_SEND, step->peer, bytes};
    case STEP_RECEIVE:
        return (struct event){EVENT_RECEIVE, step->peer, bytes};
    case STEP_WAIT:
        return (struct event){.kind = EVENT_WAIT};
    case STEP_PACK:
    case STEP_UNPACK:
        return (struct event){EVENT_WORK, .bytes = step->piece.bytes};
    case STEP_STRIDE:
        return (struct event){EVENT_WORK, .bytes = bytes * step->strides.count};
    default:
        return (struct event){EVENT_WORK, .bytes = bytes};
    }
}

void timeline_add(struct timeline *timeline, const struct schedule *schedule)
{
    int first = timeline->event_count;
    int receives = 0;
    timeline->events = with_room(timeline->events, &timeline->event_capacity, first + (int)schedule->count,
                                 sizeof(struct event));
    for (int64_t i = 0; i < schedule->count; i++) {
        timeline->events[timeline->event_count++] = event_of(&schedule->steps[i]);
        receives += schedule->steps[i].kind == STEP_RECEIVE;
    }
    int bucket_count = 1 + receives / RECEIVES_PER_BUCKET;
    timeline->runners[timeline->added++] = (struct runner){
        .next = first,
        .end = timeline->event_count,
        .awaited = NO_RANK,
        .bucket_count = bucket_count,
        .buckets = memory_zeroed(bucket_count, sizeof(int)),
    };
}

static const struct prices *prices_between(const struct timeline *timeline, int a, int b)
{
    return a / timeline->ranks_per_node == b / timeline->ranks_per_node ? &NODE_PRICES : &NETWORK_PRICES;
}

/* How long a message keeps the port at either end busy. */
static int64_t duration_of(const struct prices *prices, int64_t bytes, int clock)
{
    return clock == IN_ROUNDS ? 1 : prices->overhead + prices->gap + bytes * prices->passed_byte;
}

/* Knuth's multiplicative hash, since sources tend to be a power of two apart. */
static int *bucket_of(const struct runner *runner, int source)
{
    uint32_t hash = (uint32_t)source * 2654435761U;
    return &runner->buckets[(uint64_t)hash * runner->bucket_count >> 32];
}

static int new_message(struct timeline *timeline)
{
    int message = timeline->unused_messages;
    timeline->messages_under_way++;
    if (message != NO_MESSAGE) {
        timeline->unused_messages = timeline->messages[message].next;
        return message;
    }
    timeline->messages = with_room(timeline->messages, &timeline->message_capacity, timeline->message_count,
                                   sizeof(struct message));
    return timeline->message_count++;
}

static void send_message(struct timeline *timeline, int rank, struct event event)
{
    struct runner *sender = &timeline->runners[rank];
    struct runner *receiver = &timeline->runners[event.peer];
    const struct prices *prices = prices_between(timeline, rank, event.peer);
    int index = new_message(timeline);
    struct message *message = &timeline->messages[index];
    *message = (struct message){.source = rank, .next = NO_MESSAGE, .bytes = event.bytes};
    for (int clock = 0; clock < TIMELINE_CLOCKS; clock++) {
        int64_t start = larger(sender->now.on[clock], sender->sent.on[clock]);
        sender->sent.on[clock] = start + duration_of(prices, message->bytes, clock);
        message->arrival.on[clock] = start + (clock == IN_ROUNDS ? 0 : prices->latency);
    }
    int *link = bucket_of(receiver, rank);
    while (*link != NO_MESSAGE)
        link = &timeline->messages[*link].next;
    *link = index;
    if (receiver->awaited == rank) {
        receiver->awaited = NO_RANK;
        timeline->ready[timeline->ready_count++] = event.peer;
    }
}

static void start_batch(struct timeline *timeline, int rank)
{
    struct runner *runner = &timeline->runners[rank];
    for (int i = runner->next; i < runner->end && timeline->events[i].kind != EVENT_WAIT; i++) {
        struct event event = timeline->events[i];
        if (event.kind == EVENT_SEND)
            send_message(timeline, rank, event);
        if (event.kind == EVENT_WORK)
            runner->now.on[IN_PICOSECONDS] += (int64_t)event.bytes * HANDLED_BYTE_PRICE;
    }
    runner->has_sent = true;
}

/* Returns false if the message has not been sent yet. */
static bool collect_message(struct timeline *timeline, struct runner *runner, struct event event)
{
    int *link = bucket_of(runner, event.peer);
    while (*link != NO_MESSAGE && timeline->messages[*link].source != (int)event.peer)
        link = &timeline->messages[*link].next;
    int index = *link;
    if (index == NO_MESSAGE)
        return false;
    struct message *message = &timeline->messages[index];
    timeline->has_wrong_size |= message->bytes != (int64_t)event.bytes;
    *link = message->next;
    message->next = runner->collected;
    runner->collected = index;
    return true;
}

static int by_arrival(const void *left, const void *right)
{
    int64_t a = ((const struct passage *)left)->arrival;
    int64_t b = ((const struct passage *)right)->arrival;
    return (a > b) - (a < b);
}

/* When the rank has taken in all that it has collected. */
static int64_t end_of_receives(struct timeline *timeline, int rank, int clock)
{
    const struct runner *runner = &timeline->runners[rank];
    int count = 0;
    for (int index = runner->collected; index != NO_MESSAGE; index = timeline->messages[index].next) {
        const struct message *message = &timeline->messages[index];
        const struct prices *prices = prices_between(timeline, rank, message->source);
        timeline->passages =
            with_room(timeline->passages, &timeline->passage_capacity, count, sizeof(struct passage));
        timeline->passages[count++] =
            (struct passage){message->arrival.on[clock], duration_of(prices, message->bytes, clock)};
    }
    if (count > 1)
        qsort(timeline->passages, count, sizeof(struct passage), by_arrival);
    int64_t end = runner->now.on[clock];
    for (int i = 0; i < count; i++)
        end = larger(end, timeline->passages[i].arrival) + timeline->passages[i].duration;
    return end;
}

static void finish_batch(struct timeline *timeline, int rank)
{
    struct runner *runner = &timeline->runners[rank];
    for (int clock = 0; clock < TIMELINE_CLOCKS; clock++)
        runner->now.on[clock] = larger(runner->sent.on[clock], end_of_receives(timeline, rank, clock));
    while (runner->collected != NO_MESSAGE) {
        int index = runner->collected;
        runner->collected = timeline->messages[index].next;
        timeline->messages[index].next = timeline->unused_messages;
        timeline->unused_messages = index;
        timeline->messages_under_way--;
    }
    runner->has_sent = false;
}

static void run_until_held_up(struct timeline *timeline, int rank)
{
    struct runner *runner = &timeline->runners[rank];
    for (; runner->next < runner->end; runner->next++) {
        struct event event = timeline->events[runner->next];
        if (!runner->has_sent)
            start_batch(timeline, rank);
        if (event.kind == EVENT_WAIT) {
            finish_batch(timeline, rank);
        } else if (event.kind == EVENT_RECEIVE && !collect_message(timeline, runner, event)) {
            runner->awaited = event.peer;
            return;
        }
    }
}

bool timeline_replay(struct timeline *timeline, struct moment *end)
{
    for (int rank = 0; rank < timeline->ranks; rank++) {
        run_until_held_up(timeline, rank);
        while (timeline->ready_count > 0)
            run_until_held_up(timeline, timeline->ready[--timeline->ready_count]);
    }
    bool have_all_ended = true;
    *end = (struct moment){0};
    for (int rank = 0; rank < timeline->ranks; rank++) {
        const struct runner *runner = &timeline->runners[rank];
        have_all_ended &= runner->next == runner->end;
        for (int clock = 0; clock < TIMELINE_CLOCKS; clock++)
            end->on[clock] = larger(end->on[clock], runner->now.on[clock]);
    }
    return have_all_ended && timeline->messages_under_way == 0 && !timeline->has_wrong_size;
}
