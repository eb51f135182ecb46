/* The proof of a deadlock: what completes it, and each thing that must hold it up. */
#include "launch/launcher/inquiry.h"

#include "base/clock.h"
#include "support/unit.h"

enum { RANKS = 3, MANY_SURVEYS = 20 };

/* Ranks 0 and 1 wait for each other, and rank 2 runs. */
struct job {
    struct waiter ranks[RANKS];
    struct inquiry inquiry;
};

static struct waiter waiting_for(int rank)
{
    struct waiter waiter = {.wait.kind = WAIT_BLOCKED, .quiet_for = 2 * SECOND, .is_known = true};
    wait_add_span(&waiter.wait, rank, rank);
    return waiter;
}

static struct job deadlocked_job(void)
{
    return (struct job){.ranks = {waiting_for(1), waiting_for(0), {.is_known = true}}};
}

/* `between` is what the ranks do between two surveys, after all have answered. */
static bool is_proved(struct job job, void (*between)(struct job *job))
{
    enum inquiry_state state = INQUIRY_IDLE;
    for (int i = 0; i < MANY_SURVEYS && state != INQUIRY_PROVED; i++) {
        state = inquiry_review(&job.inquiry, job.ranks, RANKS);
        for (int rank = 0; rank < RANKS; rank++)
            job.ranks[rank].answered = job.inquiry.number;
        if (between)
            between(&job);
    }
    inquiry_drop_suspects(&job.inquiry);
    return state == INQUIRY_PROVED;
}

static void stop_rank_1(struct job *job)
{
    job->ranks[1].answered = 0;
}

static void move_rank_1(struct job *job)
{
    job->ranks[1].serial += 2;
}

static void move_rank_2(struct job *job)
{
    job->ranks[2].serial += 2;
}

TEST(a_cycle_is_proved_beside_a_busy_rank)
{
    assert_true(is_proved(deadlocked_job(), move_rank_2));
}

static void expect_a_question(struct job *job)
{
    assert_int_not_equal(job->inquiry.number, 0);
}

TEST(the_numbers_of_questions_may_wrap)
{
    struct job job = deadlocked_job();
    job.inquiry.number = UINT32_MAX - 1;
    assert_true(is_proved(job, expect_a_question));
}

TEST(not_while_a_suspect_is_silent_or_moves)
{
    assert_false(is_proved(deadlocked_job(), stop_rank_1));
    assert_false(is_proved(deadlocked_job(), move_rank_1));
}

TEST(not_until_every_packet_has_arrived)
{
    struct job job = deadlocked_job();
    job.ranks[0].unsettled = 3;
    job.ranks[1].unsettled = -2U;
    assert_false(is_proved(job, NULL));
    job.ranks[1].unsettled = -3U;
    assert_true(is_proved(job, NULL));
}

TEST(not_with_a_doubt_or_a_parked_send)
{
    struct job job = deadlocked_job();
    job.ranks[1].wait.doubt = DOUBT_TIMER;
    assert_false(is_proved(job, NULL));
    job = deadlocked_job();
    job.ranks[1].wait.holds_parked_sends = true;
    assert_false(is_proved(job, NULL));
}

TEST(a_rank_that_heeds_everyone_is_stuck_only_when_all_are)
{
    struct job job = deadlocked_job();
    job.ranks[1].wait.heeds_everyone = true;
    assert_false(is_proved(job, NULL));
    job.ranks[2] = waiting_for(0);
    assert_true(is_proved(job, NULL));
}

TEST(a_rank_that_is_out_of_reach_or_has_just_died_may_yet_end_a_wait)
{
    struct job job = deadlocked_job();
    job.ranks[1] = (struct waiter){0};
    assert_false(is_proved(job, NULL));
    job.ranks[1] = waiting_for(0);
    job.ranks[1].has_exited = true;
    assert_false(is_proved(job, NULL));
}

TEST(a_rank_in_the_last_barrier_ends_no_wait_and_is_no_deadlock_itself)
{
    struct job job = deadlocked_job();
    job.ranks[1] = waiting_for(2);
    job.ranks[1].wait.subject = SUBJECT_PARTING;
    assert_true(is_proved(job, NULL));
    job.ranks[0].wait.subject = SUBJECT_PARTING;
    assert_false(is_proved(job, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_cycle_is_proved_beside_a_busy_rank),
        cmocka_unit_test(the_numbers_of_questions_may_wrap),
        cmocka_unit_test(not_while_a_suspect_is_silent_or_moves),
        cmocka_unit_test(not_until_every_packet_has_arrived),
        cmocka_unit_test(not_with_a_doubt_or_a_parked_send),
        cmocka_unit_test(a_rank_that_heeds_everyone_is_stuck_only_when_all_are),
        cmocka_unit_test(a_rank_that_is_out_of_reach_or_has_just_died_may_yet_end_a_wait),
        cmocka_unit_test(a_rank_in_the_last_barrier_ends_no_wait_and_is_no_deadlock_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
