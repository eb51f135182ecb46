/* Puts and gets by RDMA, over a fabric whose answers the test chooses. */
#include "transport/net/accesses.h"

#include <string.h>

#include "base/counters.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "boot/boot.h"
#include "support/unit.h"
#include "transport/net/exposures.h"
#include "transport/net/outages.h"
#include "transport/net/pins.h"

enum { BOUND = 4 * MIB, LONG = 256 * KIB };

static struct {
    enum attempt answer;
    int region_count;
    int posted_count;
    struct posted {
        struct operation *operation;
        char *local;
    } posted[MOST_ACCESSES];
} card;

static char buffer[BOUND];
static struct net_link one, other;
static int done_count, failed_count;

static enum attempt post_read(struct endpoint *endpoint, void *to, struct region *region,
                              const struct ticket *ticket, int64_t offset, int64_t bytes,
                              struct operation *operation)
{
    assert_true(endpoint && region && ticket && offset + bytes <= BOUND);
    if (card.answer == ATTEMPT_STARTED)
        card.posted[card.posted_count++] = (struct posted){operation, to};
    return card.answer;
}

static enum attempt post_write(struct endpoint *endpoint, const void *from, struct region *region,
                               const struct ticket *ticket, int64_t offset, int64_t bytes,
                               struct operation *operation)
{
    return post_read(endpoint, (void *)from, region, ticket, offset, bytes, operation);
}

static struct error *pin(void *start, int64_t bytes, enum access access, struct region **region)
{
    assert_true(bytes > 0 && access != ACCESS_SEND);
    card.region_count++;
    *region = start;
    return NULL;
}

static void unpin(struct region *region)
{
    assert_non_null(region);
    card.region_count--;
}

static bool write_ticket(struct region *region, struct ticket *ticket)
{
    ticket->address = (uintptr_t)region;
    ticket->key_bytes = 0;
    return true;
}

static void on_end(void *unused, bool is_done)
{
    (void)unused;
    ++*(is_done ? &done_count : &failed_count);
}

static enum attempt start(struct net_link *link, bool is_write, int64_t bytes)
{
    static const struct ticket ticket;
    return accesses_start(&link->link,
                          &(struct remote_access){is_write, buffer, &ticket, 0, bytes, on_end, NULL});
}

static void end_newest(struct error *error)
{
    struct operation *operation = card.posted[--card.posted_count].operation;
    operation->on_end(operation, error);
}

static int reset(void **state)
{
    static const struct fabric fake = {
        .read = post_read, .write = post_write, .pin = pin, .unpin = unpin, .write_ticket = write_ticket};
    static struct board board;
    while (card.posted_count > 0)
        end_newest(NULL);
    fabric = &fake;
    fabric_traits = (struct fabric_traits){.longest_read = GIB};
    settings.pinned_bytes = BOUND;
    board.survives = false;
    job.board = &board;
    one = other = (struct net_link){.endpoint = (struct endpoint *)state};
    card.answer = ATTEMPT_STARTED;
    done_count = failed_count = 0;
    return accesses_are_in_flight();
}

TEST(short_ones_share_one_registration_and_never_overlap)
{
    memset(buffer, 'a', LONG);
    assert_int_equal(start(&one, true, 20000), ATTEMPT_STARTED);
    memset(buffer, 'b', LONG);
    assert_int_equal(start(&one, true, 1), ATTEMPT_STARTED);
    assert_int_equal(start(&one, false, 3), ATTEMPT_STARTED);
    memcpy(card.posted[2].local, "xyz", 3);
    assert_true(card.posted[0].local[0] == 'a' && card.posted[0].local[19999] == 'a');
    assert_int_equal(card.posted[1].local[0], 'b');
    end_newest(NULL);
    assert_memory_equal(buffer, "xyzb", 4);
    assert_int_equal(card.region_count, 1);
}

TEST(windows_get_half_of_the_bound_and_long_ones_a_quarter)
{
    int regions_before = card.region_count;
    assert_null(accesses_show(buffer, BOUND / 2 + 1));
    struct ticket *ticket = accesses_show(buffer, BOUND / 4);
    assert_non_null(ticket);
    while (start(&one, true, LONG) == ATTEMPT_STARTED)
        continue;
    assert_int_equal(card.posted_count, BOUND / 4 / LONG);
    end_newest(NULL);
    assert_int_equal(start(&one, false, LONG), ATTEMPT_STARTED);
    while (card.posted_count > 0)
        end_newest(NULL);
    exposures_close(ticket);
    assert_int_equal(card.region_count, regions_before);
}

TEST(what_the_fabric_declines_keeps_nothing)
{
    int64_t pinned_before = counters.pinned_bytes;
    for (int i = 0; i < 2 * MOST_ACCESSES; i++) {
        card.answer = i % 2 ? ATTEMPT_LATER : ATTEMPT_REFUSED;
        assert_int_equal(start(&one, i % 3, i % 5 ? 8 : LONG), card.answer);
    }
    assert_false(accesses_are_in_flight());
    assert_int_equal(counters.pinned_bytes, pinned_before);
    assert_int_equal(done_count + failed_count, 0);
}

TEST(a_silent_peer_leaves_turns_to_others)
{
    while (start(&one, true, 8) == ATTEMPT_STARTED)
        continue;
    assert_int_equal(start(&other, true, 8), ATTEMPT_STARTED);
}

TEST(a_death_fails_each_access_to_that_peer_once)
{
    assert_int_equal(start(&other, true, 8), ATTEMPT_STARTED);
    assert_int_equal(start(&one, false, 8), ATTEMPT_STARTED);
    assert_int_equal(start(&one, true, LONG), ATTEMPT_STARTED);
    end_newest(error_new(MPI_ERR_OTHER, "the connection broke"));
    assert_int_equal(failed_count, 0); /* only the agent knows of deaths */

    one.state = LINK_FORGOTTEN;
    outages_excuse(&one);
    accesses_forget(&one);
    assert_int_equal(failed_count, 2);
    buffer[0] = 'p';
    card.posted[1].local[0] = 'l';
    end_newest(NULL);
    end_newest(NULL);
    assert_true(done_count == 1 && failed_count == 2 && buffer[0] == 'p');
    assert_false(accesses_are_in_flight());
}

TEST(a_job_that_survives_has_none)
{
    job.board->survives = true;
    assert_null(accesses_show(buffer, LONG));
    assert_int_equal(start(&one, true, LONG), ATTEMPT_REFUSED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(short_ones_share_one_registration_and_never_overlap, reset),
        cmocka_unit_test_setup(windows_get_half_of_the_bound_and_long_ones_a_quarter, reset),
        cmocka_unit_test_setup(what_the_fabric_declines_keeps_nothing, reset),
        cmocka_unit_test_setup(a_silent_peer_leaves_turns_to_others, reset),
        cmocka_unit_test_setup(a_death_fails_each_access_to_that_peer_once, reset),
        cmocka_unit_test_setup(a_job_that_survives_has_none, reset),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
