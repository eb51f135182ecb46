/* Schedules, built for teams far larger than a test could start, and only looked at. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdlib.h>

#include "base/memory.h"
#include "coll/algorithms/build.h"
#include "coll/algorithms/plan.h"
#include "datatype/typemap.h"

enum { MILLION = 1000000 };

static const enum call_kind REGULAR_KINDS[] = {
    CALL_BARRIER, CALL_BCAST,     CALL_GATHER,
    CALL_SCATTER, CALL_ALLGATHER, CALL_ALLTOALL,
    CALL_REDUCE,  CALL_ALLREDUCE, CALL_REDUCE_SCATTER_BLOCK,
    CALL_SCAN,    CALL_EXSCAN,
};

/* No step is carried out, so the data needs addresses but no memory. */
static void build(struct schedule *schedule, enum call_kind kind, int rank, int size, int64_t bytes)
{
    struct blocks send = {.first = buffer_of_bytes((void *)(1ULL << 44), bytes)};
    struct blocks recv = {.first = buffer_of_bytes((void *)(1ULL << 45), bytes)};
    int64_t count = kind == CALL_REDUCE_SCATTER_BLOCK ? bytes * size : bytes;
    struct op *op = object_find(HANDLE_BXOR, OBJECT_OP);
    struct reduction reduction = {send.first.base, recv.first.base, count, datatype_byte, op};
    struct call call = {.kind = kind,
                        .root = size / 3,
                        .send = &send,
                        .recv = &recv,
                        .reduction = kind >= CALL_REDUCE ? &reduction : NULL};
    schedule_init(schedule);
    plan_within(&(struct view){.schedule = schedule, .rank = rank, .size = size}, &call);
    assert_null(schedule->error);
}

static int64_t bytes_moved(const struct schedule *schedule, enum step_kind direction)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < schedule->count; i++)
        if (schedule->steps[i].kind == direction)
            bytes += buffer_bytes(&schedule->steps[i].data);
    return bytes;
}

/* Sums up, in an order-dependent way, the sizes that each pair sends and expects. */
static void check_pairing(enum call_kind kind, int size, int64_t bytes)
{
    uint64_t *sent = memory_zeroed(2 * (size_t)size * size, sizeof *sent);
    uint64_t *expected = sent + size * size;
    for (int rank = 0; rank < size; rank++) {
        struct schedule schedule;
        build(&schedule, kind, rank, size, bytes);
        for (const struct step *step = schedule.steps; step < schedule.steps + schedule.count; step++) {
            if (step->kind != STEP_SEND && step->kind != STEP_RECEIVE)
                continue;
            uint64_t *sum = step->kind == STEP_SEND ? &sent[rank * size + step->peer]
                                                    : &expected[step->peer * size + rank];
            *sum = *sum * 1000003 + (uint64_t)buffer_bytes(&step->data) + 1;
        }
        schedule_clear(&schedule);
    }
    assert_memory_equal(sent, expected, (size_t)size * size * sizeof *sent);
    free(sent);
}

static void every_send_has_a_receive_of_its_size(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(REGULAR_KINDS); i++)
        for (int size = 1; size < 140; size += 1 + size / 12)
            for (int64_t bytes = 1; bytes < 16 * MIB; bytes *= 13)
                check_pairing(REGULAR_KINDS[i], size, bytes);
}

static void small_data_takes_few_steps_on_a_million_ranks(void **state)
{
    enum { ROUNDS = 20, STEPS_PER_ROUND = 10, SQUARE_ROOT = 1000 };
    (void)state;
    for (size_t i = 0; i < COUNT_OF(REGULAR_KINDS); i++) {
        /* An all-to-all has megabytes by then, which are worth more messages. */
        int rounds = REGULAR_KINDS[i] == CALL_ALLTOALL ? SQUARE_ROOT : ROUNDS;
        for (int rank = 0; rank < MILLION; rank += MILLION / 3) {
            struct schedule schedule;
            build(&schedule, REGULAR_KINDS[i], rank, MILLION, 8);
            assert_in_range(schedule.count, 1, rounds * STEPS_PER_ROUND);
            schedule_clear(&schedule);
        }
    }
}

static void large_data_is_sent_no_more_than_twice(void **state)
{
    enum { BYTES = 64 * MIB };
    const enum call_kind kinds[] = {CALL_BCAST, CALL_REDUCE, CALL_ALLREDUCE};
    (void)state;
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        for (int size = 2; size <= 33; size++) {
            for (int rank = 0; rank < size; rank++) {
                struct schedule schedule;
                build(&schedule, kinds[i], rank, size, BYTES);
                assert_in_range(bytes_moved(&schedule, STEP_SEND), 0, 2 * BYTES);
                assert_in_range(bytes_moved(&schedule, STEP_RECEIVE), 0, 2 * BYTES);
                schedule_clear(&schedule);
            }
        }
    }
}

static struct datatype *type_of_bytes(int64_t bytes)
{
    struct typemap map = typemap_of(datatype_byte, bytes);
    struct member *member = memory_alloc(sizeof *member);
    *member = (struct member){datatype_byte, bytes};
    struct datatype *type = NULL;
    assert_null(datatype_new(&map, member, 1, &type));
    return type;
}

/* Rank 0 gets the whole result, also of a reduce-scatter. */
static void check_intake(enum call_kind kind, int size, int64_t count, struct datatype *type)
{
    int64_t *shares = memory_zeroed(size, sizeof *shares);
    shares[0] = count;
    struct reduction reduction = {(void *)(1ULL << 44), (void *)(1ULL << 45), count, type,
                                  object_find(HANDLE_BXOR, OBJECT_OP)};
    struct call call = {kind, .recv = &(struct blocks){.counts = shares}, .reduction = &reduction};
    for (int rank = 0; rank < size; rank++) {
        struct schedule schedule;
        schedule_init(&schedule);
        plan_within(&(struct view){.schedule = &schedule, .rank = rank, .size = size}, &call);
        assert_null(schedule.error);
        assert_in_range(bytes_moved(&schedule, STEP_RECEIVE), 0,
                        (tree_depth(size) + 1) * reduction_bytes(&reduction));
        schedule_clear(&schedule);
    }
    free(shares);
}

static void no_rank_collects_a_few_large_elements_from_all_others(void **state)
{
    const enum call_kind kinds[] = {CALL_REDUCE, CALL_ALLREDUCE, CALL_REDUCE_SCATTER};
    (void)state;
    struct datatype *type = type_of_bytes(MIB);
    for (size_t i = 0; i < COUNT_OF(kinds); i++)
        for (int size = 2; size <= 33; size++)
            for (int64_t count = 1; count <= 3; count++)
                check_intake(kinds[i], size, count, type);
    object_release(&type->object);
}

static void a_network_is_worth_fewer_messages_than_shared_memory(void **state)
{
    (void)state;
    struct view node = {.size = 64};
    struct view network = {.size = 64, .members_per_link = 1};
    assert_int_equal(choose_bcast(&node, 16 * KIB), ALGORITHM_SPLIT);
    assert_int_equal(choose_bcast(&network, 16 * KIB), ALGORITHM_TREE);
    assert_int_equal(choose_allreduce(&node, 4 * KIB, KIB), ALGORITHM_HALVING);
    assert_int_equal(choose_allreduce(&network, 4 * KIB, KIB), ALGORITHM_DOUBLING);
    assert_int_equal(choose_alltoall_radix(&node, 512), node.size);
    assert_in_range(choose_alltoall_radix(&network, 512), 2, network.size - 1);
}

static void a_small_schedule_allocates_nothing(void **state)
{
    (void)state;
    for (size_t i = 0; i < COUNT_OF(REGULAR_KINDS); i++) {
        struct schedule schedule;
        build(&schedule, REGULAR_KINDS[i], 0, 32, 8);
        assert_ptr_equal(schedule.steps, schedule.inline_steps);
        assert_null(schedule.scratch);
        schedule_clear(&schedule);
    }
}

static void a_view_of_some_members_involves_no_others(void **state)
{
    (void)state;
    struct ranks leaders = {0};
    ranks_append_run(&leaders, 5, 128, 40);
    struct schedule schedule;
    schedule_init(&schedule);
    build_barrier(
        &(struct view){.schedule = &schedule, .rank = 7, .size = leaders.size, .members = &leaders});
    assert_int_equal(schedule.steps[0].peer, 5 + 8 * 128);
    for (int64_t i = 0; i < schedule.count; i++)
        assert_true(schedule.steps[i].kind == STEP_WAIT || ranks_find(&leaders, schedule.steps[i].peer) >= 0);
    schedule_clear(&schedule);
    ranks_clear(&leaders);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_send_has_a_receive_of_its_size),
        cmocka_unit_test(small_data_takes_few_steps_on_a_million_ranks),
        cmocka_unit_test(large_data_is_sent_no_more_than_twice),
        cmocka_unit_test(no_rank_collects_a_few_large_elements_from_all_others),
        cmocka_unit_test(a_network_is_worth_fewer_messages_than_shared_memory),
        cmocka_unit_test(a_small_schedule_allocates_nothing),
        cmocka_unit_test(a_view_of_some_members_involves_no_others),
    };
    datatype_setup();
    return cmocka_run_group_tests(tests, NULL, NULL);
}
