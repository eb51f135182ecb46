/* The ring delivers whole records in order, whatever they hold and wherever its counters stand. */
#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "support/random.h"
#include "support/unit.h"
#include "transport/shm/ring.h"

enum { CAPACITY = 4096, RECORDS = 200000 };

struct ends {
    struct ring_tx tx;
    struct ring_rx rx;
};

static struct ends new_ring(uint64_t position)
{
    struct ring *ring = aligned_alloc(_Alignof(struct ring), sizeof *ring + CAPACITY);
    memset(ring, 0, sizeof *ring + CAPACITY);
    struct ends ends;
    ring->consumed = position;
    ring_tx_init(&ends.tx, ring, CAPACITY);
    ring_rx_init(&ends.rx, ring, CAPACITY);
    return ends;
}

static uint32_t next_length(struct random *random)
{
    return random_below(random, random_below(random, 4) ? 100 : (int)ring_longest(CAPACITY) + 1);
}

static void *write_records(void *argument)
{
    struct ring_tx *tx = argument;
    struct random random = {test_seed()};
    for (int i = 0; i < RECORDS; i++) {
        uint32_t length = next_length(&random);
        void *record = ring_reserve(tx, length);
        for (; !record; record = ring_reserve(tx, length))
            sched_yield();
        memset(record, i, length);
        ring_commit(tx, length, i % 7 == 0);
    }
    return NULL;
}

static void pass_records(uint64_t position)
{
    struct ends ends = new_ring(position);
    pthread_t writer;
    pthread_create(&writer, NULL, write_records, &ends.tx);
    struct random random = {test_seed()};
    for (int i = 0; i < RECORDS; i++) {
        struct record record = ring_peek(&ends.rx);
        for (; !record.start; record = ring_peek(&ends.rx))
            sched_yield();
        char wanted[CAPACITY];
        memset(wanted, i, record.length);
        assert_int_equal(record.length, next_length(&random));
        assert_int_equal(record.is_marked, i % 7 == 0);
        assert_int_equal(memcmp(record.start, wanted, record.length), 0);
        ring_pop(&ends.rx, record);
    }
    pthread_join(writer, NULL);
    assert_null(ring_peek(&ends.rx).start);
    free(ends.tx.end.ring);
}

TEST(records_cross_threads_whole_and_in_order)
{
    pass_records(0);
}

TEST(stamps_and_positions_may_wrap)
{
    pass_records((1ULL << 48) - 100 * CAPACITY);
    pass_records(0 - 100ULL * CAPACITY);
}

static void push_and_pop(struct ends *ends, const void *data, uint32_t length)
{
    memcpy(ring_reserve(&ends->tx, length), data, length);
    ring_commit(&ends->tx, length, false);
    ring_pop(&ends->rx, ring_peek(&ends->rx));
}

TEST(old_data_that_looks_like_a_header_is_no_record)
{
    struct ends ahead = new_ring(CAPACITY + CACHE_LINE);
    push_and_pop(&ahead, "", 0);
    uint64_t data[8] = {0};
    memcpy(&data[7], ahead.tx.end.ring->records + CACHE_LINE, sizeof data[7]);

    struct ends ends = new_ring(0);
    push_and_pop(&ends, data, sizeof data);
    while (ends.tx.end.position <= CAPACITY)
        push_and_pop(&ends, "", 0);
    assert_null(ring_peek(&ends.rx).start);
    free(ends.tx.end.ring);
    free(ahead.tx.end.ring);
}

TEST(a_record_that_was_never_committed_stays_unseen)
{
    struct ends ends = new_ring(0);
    memset(ring_reserve(&ends.tx, 500), 0xff, 500);
    assert_null(ring_peek(&ends.rx).start);
    free(ends.tx.end.ring);
}

TEST(a_stuck_writer_is_woken_when_room_comes)
{
    struct ends ends = new_ring(0);
    while (ring_reserve(&ends.tx, 8))
        ring_commit(&ends.tx, 8, false);
    while (!ring_pop(&ends.rx, ring_peek(&ends.rx)))
        assert_non_null(ring_peek(&ends.rx).start);
    assert_non_null(ring_reserve(&ends.tx, 8));
    free(ends.tx.end.ring);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(records_cross_threads_whole_and_in_order),
        cmocka_unit_test(stamps_and_positions_may_wrap),
        cmocka_unit_test(old_data_that_looks_like_a_header_is_no_record),
        cmocka_unit_test(a_record_that_was_never_committed_stays_unseen),
        cmocka_unit_test(a_stuck_writer_is_woken_when_room_comes),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
