/* A bundle that the fabric refuses is neither lost, doubled nor overtaken, whichever thread met the refusal.
 */
#include "transport/net/bundles.h"

#include <sched.h>
#include <stdatomic.h>

#include "support/random.h"
#include "support/unit.h"
#include "transport/net/bursts.h"
#include "transport/net/minder.h"
#include "transport/net/slots.h"

enum { PEERS = 3, WINDOW = 8 * KIB, LONGEST_PACKET = 4 * KIB, PACKETS = 20000 };

static struct peer {
    struct net_link link;
    int added, arrived;
} peers[PEERS];

static _Atomic enum attempt answer;
static atomic_int refusals;

/* In place of bursts.c, whose choices go by the clock. */
bool bursts_admit(struct net_link *link, int64_t now)
{
    (void)link;
    (void)now;
    return true;
}

void bursts_note_activity(int64_t now)
{
    (void)now;
}

void bursts_end(void)
{
}

void bursts_note_gain(int64_t gain, int64_t now)
{
    (void)gain;
    (void)now;
}

static int64_t bytes_of(int number)
{
    return (int64_t)sizeof number + number % 97;
}

/* The minder may be the caller, and cmocka's checks are for the main thread. So only what is right counts. */
static bool on_packet(struct link *link, const void *packet, int64_t bytes)
{
    struct peer *peer = CONTAINER_OF(link, struct peer, link.link);
    bool is_right = *(const int *)packet == peer->arrived && bytes == bytes_of(peer->arrived);
    peer->arrived = is_right ? peer->arrived + 1 : -1;
    return true;
}

static enum attempt send_frame(struct endpoint *endpoint, const void *packet, int64_t bytes,
                               struct region *region, struct operation *operation)
{
    (void)region;
    (void)operation;
    if (answer == ATTEMPT_LATER) {
        refusals++;
        return ATTEMPT_LATER;
    }
    struct net_link *link = (struct net_link *)endpoint;
    const struct frame *frame = packet;
    if (frame->kind == FRAME_BUNDLE && frame->sequence == link->next_due++)
        bundles_unpack(link, frame + 1, bytes - (int64_t)sizeof *frame, on_packet);
    link->window.credit += frame_cost(bytes);
    return ATTEMPT_DONE;
}

static struct error *pin(void *start, int64_t bytes, enum access access, struct region **region)
{
    (void)bytes;
    (void)access;
    *region = start;
    return NULL;
}

static bool add(struct peer *peer)
{
    int *packet = bundles_reserve(&peer->link, bytes_of(peer->added));
    if (!packet)
        return false;
    *packet = peer->added++;
    bundles_commit();
    return true;
}

static void expect_all_to_arrive(void)
{
    answer = ATTEMPT_DONE;
    for (struct peer *peer = peers; peer < peers + PEERS; peer++) {
        assert_true(bundles_send(&peer->link.link));
        assert_int_equal(peer->arrived, peer->added);
        assert_int_equal(peer->link.window.credit, WINDOW);
        assert_int_equal(peer->link.tally.sent, peer->link.next_sent);
    }
    assert_false(slots_are_in_flight());
}

static int reset(void **state)
{
    (void)state;
    for (struct peer *peer = peers; peer < peers + PEERS; peer++) {
        *peer = (struct peer){.link = {.window.credit = WINDOW, .greeting.is_over = true}};
        peer->link.endpoint = (struct endpoint *)&peer->link;
        list_init(&peer->link.bundle.filling);
    }
    answer = ATTEMPT_LATER;
    refusals = 0;
    return 0;
}

TEST(a_refused_bundle_holds_back_its_own_link_only)
{
    assert_true(add(&peers[0]));
    assert_false(bundles_send(&peers[0].link.link));
    assert_false(add(&peers[0]));
    assert_true(add(&peers[1]));
    expect_all_to_arrive();
}

TEST(what_the_minder_could_not_send_leaves_with_the_next_call)
{
    assert_true(add(&peers[0]));
    while (refusals == 0)
        sched_yield();
    expect_all_to_arrive();
}

TEST(refusals_at_random_lose_nothing)
{
    struct random random = {test_seed()};
    for (int added = 0; added < PACKETS;) {
        struct peer *peer = &peers[random_below(&random, PEERS)];
        answer = random_below(&random, 2) ? ATTEMPT_LATER : ATTEMPT_DONE;
        if (add(peer))
            added++;
        else
            bundles_send(&peer->link.link);
    }
    assert_true(refusals > 0);
    expect_all_to_arrive();
}

TEST(a_refused_bundle_for_the_dead_gives_its_slot_back)
{
    assert_true(add(&peers[0]));
    bundles_forget(&peers[0].link);
    assert_false(slots_are_in_flight());
}

int main(void)
{
    static const struct fabric fake = {.send = send_frame, .pin = pin};
    fabric = &fake;
    fabric_traits.longest_packet = LONGEST_PACKET;
    if (slots_setup())
        return 1;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(a_refused_bundle_holds_back_its_own_link_only, reset),
        cmocka_unit_test_setup(what_the_minder_could_not_send_leaves_with_the_next_call, reset),
        cmocka_unit_test_setup(refusals_at_random_lose_nothing, reset),
        cmocka_unit_test_setup(a_refused_bundle_for_the_dead_gives_its_slot_back, reset),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    minder_teardown();
    slots_teardown();
    return failures;
}
