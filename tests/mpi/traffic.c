/* Random traffic keeps MPI's ordering rules and delivers every byte.
 *
 * In each round all ranks work out the same plan of messages. A rank starts its sends in the plan's order,
 * and receives in an order of its own, with wildcards, probes and receives posted early and late. Whatever
 * matches must be the oldest message of its sender that the receive takes. With threads, each has its own
 * communicators.
 *
 * Run: -n 1
 * Run: -n 2
 * Run: -n 2 KEEL_LARGE_COPY=pipeline KEEL_SPIN_MICROSECONDS=0
 * Run: -n 3 KEEL_UNEXPECTED_BYTES=4K
 * Run: -n 5 KEEL_UNEXPECTED_BYTES=200K KEEL_LARGE_COPY=kernel
 * Run: -n 2 -- threads
 * Run: -n 3 KEEL_UNEXPECTED_BYTES=16K KEEL_SPIN_MICROSECONDS=0 -- threads
 */
#include <pthread.h>
#include <string.h>

#include "support/check.h"

enum { ROUNDS = 24, MESSAGES = 300, COMMS = 3, TAGS = 6, THREADS = 3, LONGEST = 300000 };

struct planned {
    int comm, source, dest, tag, bytes;
    bool is_synchronous, is_strided;
    bool is_received;
};

struct posted {
    int comm, source, tag;
    bool is_strided;
    unsigned char *data;
    MPI_Request request;
    MPI_Status status;
};

struct worker {
    int number, rank, size;
    MPI_Comm comms[COMMS];
    struct random shared, own;
    struct planned plan[MESSAGES];
    unsigned char *outgoing[MESSAGES];
    MPI_Request sends[MESSAGES];
    int next_send;
};

static MPI_Datatype every_other_byte;

static int random_size(struct random *random)
{
    static const int boundaries[] = {0,    4,    8,    16,    32,    736,   1016,
                                     2048, 4096, 8192, 16384, 32768, 65536, 131072};
    int choice = random_below(random, 20);
    if (choice == 0)
        return random_below(random, LONGEST + 1);
    if (choice > 8)
        return random_below(random, 200);
    int bytes = boundaries[random_below(random, sizeof boundaries / sizeof *boundaries)];
    bytes += random_below(random, 2) ? random_between(random, -1, 1) : random_between(random, -70, 70);
    return bytes < 0 ? 0 : bytes;
}

static void make_plan(struct worker *worker)
{
    struct random *random = &worker->shared;
    for (struct planned *message = worker->plan; message < worker->plan + MESSAGES; message++) {
        message->comm = random_below(random, COMMS);
        message->source = random_below(random, worker->size);
        message->dest = random_below(random, worker->size);
        message->tag = random_below(random, TAGS);
        message->bytes = random_size(random);
        message->is_synchronous = random_below(random, 5) == 0;
        message->is_strided = random_below(random, 6) == 0;
        message->is_received = false;
    }
}

static unsigned char content(int message, int at)
{
    return (unsigned char)(message * 31 + at * 7 + (at >> 8) + (message >> 8));
}

static void start_sends(struct worker *worker, int until)
{
    for (; worker->next_send < until; worker->next_send++) {
        int i = worker->next_send;
        const struct planned *message = &worker->plan[i];
        worker->sends[i] = MPI_REQUEST_NULL;
        worker->outgoing[i] = NULL;
        if (message->source != worker->rank)
            continue;
        int stride = message->is_strided ? 2 : 1;
        worker->outgoing[i] = malloc((size_t)message->bytes * stride + 1);
        for (int at = 0; at < message->bytes; at++)
            worker->outgoing[i][at * stride] = content(i, at);
        (message->is_synchronous ? MPI_Issend : MPI_Isend)(
            worker->outgoing[i], message->bytes, message->is_strided ? every_other_byte : MPI_BYTE,
            message->dest, message->tag, worker->comms[message->comm], &worker->sends[i]);
    }
}

static bool takes(const struct worker *worker, const struct posted *receive, const struct planned *message)
{
    return message->dest == worker->rank && !message->is_received && message->comm == receive->comm &&
           (receive->source == MPI_ANY_SOURCE || receive->source == message->source) &&
           (receive->tag == MPI_ANY_TAG || receive->tag == message->tag);
}

/* The message that a receive must get if it gets one from `source`. */
static int due_message(struct worker *worker, const struct posted *receive, int source)
{
    int i = 0;
    while (i < MESSAGES && !(takes(worker, receive, &worker->plan[i]) && worker->plan[i].source == source))
        i++;
    CHECK(i < MESSAGES);
    worker->plan[i].is_received = true;
    return i;
}

static void verify(const struct worker *worker, struct posted *receive, int i)
{
    const struct planned *message = &worker->plan[i];
    int stride = receive->is_strided ? 2 : 1;
    int bytes = -1;
    MPI_Get_count(&receive->status, MPI_BYTE, &bytes);
    CHECK_EQUAL(receive->status.MPI_SOURCE, message->source);
    CHECK_EQUAL(receive->status.MPI_TAG, message->tag);
    CHECK_EQUAL(bytes, message->bytes);
    int wrong = 0;
    for (int at = 0; at < bytes; at++)
        wrong += receive->data[at * stride] != content(i, at);
    CHECK_EQUAL(wrong, 0);
    free(receive->data);
}

/* Aims a receive at some message that is still to come. False if there is none. */
static bool aim(struct worker *worker, struct posted *receive, bool may_take_any_source)
{
    int first = random_below(&worker->own, MESSAGES);
    for (int tried = 0; tried < MESSAGES; tried++) {
        const struct planned *message = &worker->plan[(first + tried) % MESSAGES];
        if (message->dest != worker->rank || message->is_received)
            continue;
        receive->comm = message->comm;
        receive->source =
            may_take_any_source && random_below(&worker->own, 2) ? MPI_ANY_SOURCE : message->source;
        receive->tag = random_below(&worker->own, 3) ? message->tag : MPI_ANY_TAG;
        receive->is_strided = random_below(&worker->own, 6) == 0;
        return true;
    }
    return false;
}

static MPI_Datatype prepare(struct posted *receive, int bytes)
{
    receive->data = malloc((size_t)bytes * (receive->is_strided ? 2 : 1) + 1);
    return receive->is_strided ? every_other_byte : MPI_BYTE;
}

static void receive_now(struct worker *worker, struct posted *receive)
{
    MPI_Comm comm = worker->comms[receive->comm];
    MPI_Datatype type = prepare(receive, LONGEST);
    MPI_Message claimed = MPI_MESSAGE_NULL;
    MPI_Status seen;
    int found = 0;
    switch (random_below(&worker->own, 4)) {
    case 0:
        MPI_Mprobe(receive->source, receive->tag, comm, &claimed, &seen);
        MPI_Mrecv(receive->data, LONGEST, type, &claimed, &receive->status);
        break;
    case 1:
        while (!found)
            MPI_Iprobe(receive->source, receive->tag, comm, &found, &seen);
        MPI_Recv(receive->data, LONGEST, type, seen.MPI_SOURCE, seen.MPI_TAG, comm, &receive->status);
        break;
    default:
        MPI_Recv(receive->data, LONGEST, type, receive->source, receive->tag, comm, &receive->status);
    }
    verify(worker, receive, due_message(worker, receive, receive->status.MPI_SOURCE));
}

/* A receive that names its source is bound to one message from the moment it is posted. */
static bool post(struct worker *worker, struct posted *receive, int *message)
{
    if (!aim(worker, receive, false))
        return false;
    *message = due_message(worker, receive, receive->source);
    int bytes = worker->plan[*message].bytes;
    MPI_Datatype type = prepare(receive, bytes);
    MPI_Irecv(receive->data, bytes, type, receive->source, receive->tag, worker->comms[receive->comm],
              &receive->request);
    return true;
}

static void run_round(struct worker *worker)
{
    struct posted posted[MESSAGES + 1];
    int due[MESSAGES + 1];
    int count = 0;
    make_plan(worker);
    worker->next_send = 0;
    start_sends(worker, random_below(&worker->own, MESSAGES));
    int early = random_below(&worker->own, MESSAGES / worker->size);
    while (count < early && post(worker, &posted[count], &due[count]))
        count++;
    start_sends(worker, MESSAGES);

    for (struct posted receive; aim(worker, &receive, true);) {
        receive_now(worker, &receive);
        if (random_below(&worker->own, 3) == 0)
            count += post(worker, &posted[count], &due[count]);
    }
    for (int i = count - 1; i >= 0; i--) {
        MPI_Wait(&posted[i].request, &posted[i].status);
        verify(worker, &posted[i], due[i]);
    }
    MPI_Waitall(MESSAGES, worker->sends, MPI_STATUSES_IGNORE);
    for (int i = 0; i < MESSAGES; i++)
        free(worker->outgoing[i]);
    MPI_Barrier(worker->comms[0]);
}

static int rounds = ROUNDS;

static void *work(void *argument)
{
    struct worker *worker = argument;
    worker->shared = (struct random){test_seed() * 1000003 + worker->number};
    worker->own = (struct random){random_next(&worker->shared) + worker->rank};
    for (int round = 0; round < rounds; round++)
        run_round(worker);
    return NULL;
}

int main(int argc, char **argv)
{
    static struct worker workers[THREADS];
    int count = argc > 1 && strcmp(argv[1], "threads") == 0 ? THREADS : 1;
    int wanted = count > 1 ? MPI_THREAD_MULTIPLE : MPI_THREAD_SINGLE;
    int provided = -1;
    MPI_Init_thread(&argc, &argv, wanted, &provided);
    CHECK_EQUAL(provided, wanted);
    MPI_Type_create_resized(MPI_BYTE, 0, 2, &every_other_byte);
    MPI_Type_commit(&every_other_byte);
    rounds /= count;
    for (int i = 0; i < count; i++) {
        workers[i] =
            (struct worker){.number = i, .rank = rank_in(MPI_COMM_WORLD), .size = size_of(MPI_COMM_WORLD)};
        for (int comm = 0; comm < COMMS; comm++)
            MPI_Comm_dup(MPI_COMM_WORLD, &workers[i].comms[comm]);
    }

    pthread_t threads[THREADS];
    for (int i = 1; i < count; i++)
        pthread_create(&threads[i], NULL, work, &workers[i]);
    work(&workers[0]);
    for (int i = 1; i < count; i++)
        pthread_join(threads[i], NULL);

    for (int i = 0; i < count * COMMS; i++)
        MPI_Comm_free(&workers[i / COMMS].comms[i % COMMS]);
    MPI_Type_free(&every_other_byte);
    MPI_Finalize();
}
