/* The proof that ranks are stuck: what completes it, and each thing that must hold it up. */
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
static bool comes_to(enum inquiry_state end, struct job job, void (*between)(struct job *job))
{
    enum inquiry_state state = INQUIRY_IDLE;
    for (int i = 0; i < MANY_SURVEYS && state != end; i++) {
        state = inquiry_review(&job.inquiry, job.ranks, RANKS);
        for (int rank = 0; rank < RANKS; rank++)
            job.ranks[rank].answered = job.inquiry.number;
        if (between)
            between(&job);
    }
    inquiry_drop_suspects(&job.inquiry);
    return state == end;
}

static bool is_proved(struct job job, void (*between)(struct job *job))
{
    return comes_to(INQUIRY_PROVED, job, between);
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

static struct job job_with_parked_send(void)
{
    struct job job = deadlocked_job();
    job.ranks[0].wait.holds_parked_sends = true;
    return job;
}

TEST(relief_is_due_only_when_nothing_moves_or_is_in_flight)
{
    struct job job = job_with_parked_send();
    assert_true(comes_to(INQUIRY_RELIEF, job, move_rank_2));
    assert_false(comes_to(INQUIRY_RELIEF, job, move_rank_1));
    assert_false(comes_to(INQUIRY_RELIEF, job, stop_rank_1));
    job.ranks[1].unsettled = 1;
    assert_false(comes_to(INQUIRY_RELIEF, job, NULL));
}

TEST(packets_that_wait_for_a_third_rank_hold_up_only_the_proof_of_a_deadlock)
{
    struct job job = deadlocked_job();
    job.ranks[1].has_backlog = true;
    assert_false(is_proved(job, NULL));
    job.ranks[0].wait.holds_parked_sends = true;
    assert_true(comes_to(INQUIRY_RELIEF, job, NULL));
}

static void wake_rank_1(struct job *job)
{
    job->ranks[1].is_awake = true;
}

TEST(only_its_own_question_may_wake_a_rank_before_relief)
{
    struct job job = job_with_parked_send();
    assert_true(comes_to(INQUIRY_RELIEF, job, wake_rank_1));
    wake_rank_1(&job);
    assert_false(comes_to(INQUIRY_RELIEF, job, NULL));
}

TEST(only_a_new_question_about_relief_skips_the_pause_and_never_twice_in_a_row)
{
    assert_false(comes_to(INQUIRY_PRESSING, deadlocked_job(), move_rank_1));
    struct job job = job_with_parked_send();
    assert_int_equal(inquiry_review(&job.inquiry, job.ranks, RANKS), INQUIRY_PRESSING);
    move_rank_1(&job);
    assert_false(comes_to(INQUIRY_PRESSING, job, move_rank_1));
}

TEST(a_long_stall_needs_no_proof_for_relief)
{
    struct job job = job_with_parked_send();
    job.ranks[1].unsettled = 1;
    job.ranks[0].quiet_for = STALLED_AFTER_SECONDS * SECOND;
    assert_false(comes_to(INQUIRY_RELIEF, job, NULL));
    job.ranks[1].quiet_for = STALLED_AFTER_SECONDS * SECOND;
    assert_true(comes_to(INQUIRY_RELIEF, job, NULL));
    job = job_with_parked_send();
    job.ranks[1].wait.kind = WAIT_STALLED;
    assert_true(comes_to(INQUIRY_RELIEF, job, stop_rank_1));
}

TEST(relief_goes_on_after_a_deadlock_has_been_told)
{
    struct job job = deadlocked_job();
    job.inquiry.seeks_only_relief = true;
    assert_false(is_proved(job, NULL));
    job.ranks[0].wait.holds_parked_sends = true;
    assert_true(comes_to(INQUIRY_RELIEF, job, NULL));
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
        cmocka_unit_test(relief_is_due_only_when_nothing_moves_or_is_in_flight),
        cmocka_unit_test(packets_that_wait_for_a_third_rank_hold_up_only_the_proof_of_a_deadlock),
        cmocka_unit_test(only_its_own_question_may_wake_a_rank_before_relief),
        cmocka_unit_test(only_a_new_question_about_relief_skips_the_pause_and_never_twice_in_a_row),
        cmocka_unit_test(a_long_stall_needs_no_proof_for_relief),
        cmocka_unit_test(relief_goes_on_after_a_deadlock_has_been_told),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
