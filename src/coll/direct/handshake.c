#include "coll/direct/handshake.h"

#include "coll/direct/round.h"

enum {
    EAGER_LOOKS = 32,         /* a few microseconds' worth, in which no other progress is made */
    PAUSES_BETWEEN_LOOKS = 2, /* a look takes the line from the other, who should have time to use it */
};

struct reply {
    uint64_t digest;
    uint64_t word;
    bool has_come;
};

static bool look_for_reply(const struct handshake *handshake, struct reply *reply)
{
    /* Members that were once in different calls no longer have the same turn. */
    for (int turn = 0; turn < 2; turn++) {
        const struct greeting *greeting = &handshake->others[turn];
        if (atomic_load_explicit(&greeting->digest, memory_order_acquire) == reply->digest) {
            reply->word = greeting->word;
            reply->has_come = true;
            return true;
        }
    }
    return false;
}

struct reaching {
    struct condition condition;
    struct direct *direct;
    struct reply reply;
};

static bool is_answered(struct condition *condition)
{
    struct reaching *reaching = CONTAINER_OF(condition, struct reaching, condition);
    struct direct *direct = reaching->direct;
    /* The note is looked at first, since a greeting comes before it. */
    bool has_posted = round_has_posted(direct, !direct->rank);
    return look_for_reply(&direct->handshake, &reaching->reply) || has_posted || round_has_failed(direct);
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct direct *direct = CONTAINER_OF(condition, struct reaching, condition)->direct;
    int process = direct->members[!direct->rank].process;
    round_describe(direct, wait);
    wait_add_span(wait, process, process);
}

/* The other is late or dead, or it is in a call that has no greeting or a different one. */
static NOINLINE uint64_t await_reply(struct direct *direct, uint64_t digest)
{
    int other = !direct->rank;
    direct->round--;
    round_open(direct, 0, other);
    round_post(direct);
    round_wake(direct, other, NEWS_POSTED);
    struct reaching reaching = {{.holds = is_answered, .describe = describe}, direct, {.digest = digest}};
    round_wait(direct, &reaching.condition, NEWS_POSTED, direct->round);
    if (!reaching.reply.has_come)
        round_await(direct, &other, 1);
    return reaching.reply.word;
}

/* The factors are odd, so a difference in one number always shows. */
static uint64_t digest_of_round(const struct direct *direct)
{
    const struct terms *terms = &direct->terms;
    return direct->round * 0x9e3779b97f4a7c15 + (uint64_t)terms->tag * 0xbf58476d1ce4e5b9 +
           (uint64_t)terms->bytes * 0x94d049bb133111eb + terms->shape;
}

uint64_t handshake_trade(struct direct *direct, uint64_t word)
{
    struct handshake *handshake = &direct->handshake;
    direct->round++;
    struct reply reply = {.digest = digest_of_round(direct)};
    handshake->turn = !handshake->turn;
    struct greeting *greeting = &handshake->own[handshake->turn];
    greeting->word = word;
    atomic_store_explicit(&greeting->digest, reply.digest, memory_order_release);

    for (int looks = 0; !look_for_reply(handshake, &reply); looks++) {
        if (looks == EAGER_LOOKS) {
            reply.word = await_reply(direct, reply.digest);
            break;
        }
        for (int pause = 0; pause < PAUSES_BETWEEN_LOOKS; pause++)
            cpu_relax();
        cpu_prefetch_to_write(greeting);
    }
    direct->settled_round = direct->round - 1;
    round_close(direct);
    round_wake(direct, !direct->rank, NEWS_POSTED);
    return reply.word;
}
