/* messages.c - each rank sends a burst to one member and receives a burst from another. */
#include <mpi-ext.h>
#include <string.h>

#include "kills/work.h"

enum { MOST_MESSAGES = 24 };

struct message {
    int count;
    unsigned salt;
    bool is_synchronous, is_wildcard;
    int stride; /* 2 leaves a gap after each word */
    MPI_Datatype type;
    unsigned *sent, *received;
};

struct burst {
    MPI_Comm comm;
    int count, source, destination;
    struct message messages[MOST_MESSAGES];
    MPI_Request requests[2 * MOST_MESSAGES]; /* the receives come first */
};

static unsigned word_of(const struct message *message, int sender, int index)
{
    return (message->salt + (unsigned)index) * (2U * sender + 1);
}

static size_t bytes_of(const struct message *message)
{
    return sizeof(unsigned) * message->count * message->stride;
}

static struct message compose(struct random *dice, int sender, int least_words, int most_words)
{
    struct message message = {.count = random_between(dice, least_words, most_words)};
    message.salt = (unsigned)random_next(dice);
    message.is_synchronous = random_below(dice, 4) == 0;
    message.is_wildcard = random_below(dice, 4) == 0;
    message.stride = random_below(dice, 4) == 0 ? 2 : 1;
    MPI_Type_vector(message.count, 1, message.stride, MPI_UNSIGNED, &message.type);
    MPI_Type_commit(&message.type);
    message.sent = malloc(bytes_of(&message));
    message.received = calloc(1, bytes_of(&message));
    for (int i = 0; i < message.count; i++)
        message.sent[(size_t)i * message.stride] = word_of(&message, sender, i);
    return message;
}

static int tag_of(const struct message *message)
{
    return (int)(message->salt >> 1);
}

static void start_sends(struct burst *burst)
{
    for (int i = 0; i < burst->count; i++) {
        struct message *message = &burst->messages[i];
        int code = (message->is_synchronous ? MPI_Issend : MPI_Isend)(
            message->sent, 1, message->type, burst->destination, tag_of(message), burst->comm,
            &burst->requests[burst->count + i]);
        CHECK_EQUAL(code, MPI_SUCCESS);
    }
}

/* The last message is asked for first, so the earlier ones have to wait somewhere. */
static void start_receives(struct burst *burst)
{
    for (int i = burst->count - 1; i >= 0; i--) {
        struct message *message = &burst->messages[i];
        int code = MPI_Irecv(message->received, 1, message->type,
                             message->is_wildcard ? MPI_ANY_SOURCE : burst->source, tag_of(message),
                             burst->comm, &burst->requests[i]);
        CHECK_EQUAL(code, MPI_SUCCESS);
    }
}

static void check_received(const struct message *message, int sender)
{
    int right = 0;
    while (right < message->count &&
           message->received[(size_t)right * message->stride] == word_of(message, sender, right))
        right++;
    CHECK_EQUAL(right, message->count);
}

/* A send's buffer is spoilt as soon as it is the program's again, so a late reader gets wrong data. */
static int finish_one(struct burst *burst, bool *is_over)
{
    int index = MPI_UNDEFINED;
    int code = MPI_Waitany(2 * burst->count, burst->requests, &index, MPI_STATUS_IGNORE);
    *is_over = index == MPI_UNDEFINED;
    if (*is_over)
        return code;
    struct message *message = &burst->messages[index % burst->count];
    if (index >= burst->count)
        explicit_bzero(message->sent, bytes_of(message));
    else if (code == MPI_SUCCESS)
        check_received(message, burst->source);
    return code;
}

static int finish_all(struct burst *burst)
{
    int code = MPI_SUCCESS;
    for (bool is_over = false; !is_over;) {
        int outcome = finish_one(burst, &is_over);
        if (outcome != MPI_SUCCESS && code == MPI_SUCCESS)
            MPIX_Comm_revoke(burst->comm); /* which ends the other requests */
        code = first_error(code, outcome);
    }
    return code;
}

static int await_last_envelope(const struct burst *burst)
{
    return MPI_Probe(burst->source, tag_of(&burst->messages[burst->count - 1]), burst->comm,
                     MPI_STATUS_IGNORE);
}

static int exchange(MPI_Comm comm, struct random dice, int count, int least_words, int most_words)
{
    int rank = rank_in(comm), size = size_of(comm);
    int distance = size > 1 ? random_between(&dice, 1, size - 1) : 0;
    struct burst burst = {comm, count, (rank + size - distance) % size, (rank + distance) % size};
    bool is_expected = count < MOST_MESSAGES && random_below(&dice, 2);
    for (int i = 0; i < count; i++)
        burst.messages[i] = compose(&dice, rank, least_words, most_words);

    work_pass_point();
    if (is_expected)
        start_receives(&burst);
    start_sends(&burst);
    int code = is_expected ? MPI_SUCCESS : await_last_envelope(&burst);
    if (code != MPI_SUCCESS)
        MPIX_Comm_revoke(comm);
    work_pass_point();
    if (!is_expected)
        start_receives(&burst);
    code = first_error(code, finish_all(&burst));

    for (struct message *message = burst.messages; message < burst.messages + count; message++) {
        MPI_Type_free(&message->type);
        free(message->sent);
        free(message->received);
    }
    return code;
}

int work_short_messages(MPI_Comm comm, struct random dice)
{
    return exchange(comm, dice, 8, 1, random_below(&(struct random){~dice.state}, 2) ? 8 : 2000);
}

int work_long_messages(MPI_Comm comm, struct random dice)
{
    return exchange(comm, dice, 1, 2100, random_below(&(struct random){~dice.state}, 2) ? 16000 : 100000);
}

/* The test gives these jobs a budget for unexpected messages that a burst does not fit in. */
int work_parked_messages(MPI_Comm comm, struct random dice)
{
    return exchange(comm, dice, MOST_MESSAGES, 100, 2000);
}
