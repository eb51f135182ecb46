/* Numbers that come round while their last holder is still there, in a job of one rank that sends to itself.
 */
#include "base/wrap.h"
#include "coll/execution.h"
#include "coll/kept_tags.h"
#include "coll/tag.h"
#include "launch/family/replies.h"
#include "launch/relay/journal.h"
#include "mpi/comm/comm.h"
#include "mpi/world/world.h"
#include "msg/outgoing.h"
#include "support/unit.h"

static struct request *send_nothing(int tag)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    struct request *send = msg_isend(&comm_self.team, 0, tag, &nothing, SEND_STANDARD);
    request_wait(send);
    return send;
}

static bool can_be_received(int tag)
{
    struct buffer nothing = buffer_of_bytes(NULL, 0);
    struct request *receive = msg_irecv(&comm_self.team, 0, tag, &nothing);
    while (progress_poll())
        continue;
    bool has_come = receive->is_complete;
    if (!has_come)
        receive->type->cancel(receive);
    assert_null(request_finish(receive, NULL));
    return has_come;
}

static bool can_be_recalled(struct request *send)
{
    struct status status;
    send->type->recall(send);
    assert_null(request_finish(send, &status));
    return status.is_cancelled;
}

static void make_the_last_mark_come_again(void)
{
    outgoing_last_mark += (UINT64_C(1) << 32) - 2;
}

TEST(a_recall_takes_no_older_message_with_the_same_mark)
{
    request_free(send_nothing(1));
    make_the_last_mark_come_again();
    struct request *newer = send_nothing(2);
    assert_true(can_be_received(2));
    assert_false(can_be_recalled(newer));
    assert_true(can_be_received(1));
    assert_true(can_be_recalled(send_nothing(2)));
}

TEST(a_recall_takes_no_newer_message_with_the_same_mark)
{
    struct request *older = send_nothing(1);
    assert_true(can_be_received(1));
    make_the_last_mark_come_again();
    request_free(send_nothing(1));
    assert_false(can_be_recalled(older));
    assert_true(can_be_received(1));
}

TEST(a_collective_keeps_its_number_across_the_wrap_of_tags)
{
    for (int number = 0; number < 100; number++)
        assert_int_equal(tag_sequence(tag_make(CALL_BCAST, number)), number);
}

TEST(the_tag_of_a_persistent_collective_is_passed_over)
{
    struct kept_tags kept;
    kept_tags_init(&kept);
    uint64_t sequence = 0;
    struct execution old = {0};
    assert_null(kept_tags_choose(&kept, comm_self.coll, CALL_BCAST, &sequence, &old.tag));
    list_append(&kept.executions, &old.among_kept);

    int tag = 0;
    sequence = TAG_SEQUENCES;
    assert_null(kept_tags_choose(&kept, comm_self.coll, CALL_BCAST, &sequence, &tag));
    assert_int_not_equal(tag, old.tag);
    list_remove(&old.among_kept);
    sequence = 2 * (uint64_t)TAG_SEQUENCES;
    assert_null(kept_tags_choose(&kept, comm_self.coll, CALL_BCAST, &sequence, &tag));
    assert_int_equal(tag, old.tag);
}

static struct spawn_ticket ticket_number(uint32_t index)
{
    return (struct spawn_ticket){1, WRAP_START + index, WRAP_START + index - index % 3};
}

TEST(a_reply_to_a_spawn_is_kept_until_its_node_has_had_it)
{
    for (uint32_t i = 0; i < 20; i++) {
        assert_true(replies_admit(ticket_number(i), 2));
        assert_null(replies_find(ticket_number(i)));
        replies_keep(&(struct spawn_reply){ticket_number(i), {.status = (int)i}});
        for (uint32_t earlier = 0; earlier <= i; earlier++) {
            assert_false(replies_admit(ticket_number(earlier), 2));
            const struct spawn_reply *reply = replies_find(ticket_number(earlier));
            assert_int_equal(reply ? reply->answer.status : -1, earlier >= i - i % 3 ? (int)earlier : -1);
        }
    }
}

TEST(a_journal_drops_entries_from_any_place)
{
    struct journal journal = {0};
    for (const char *body = "abcab"; *body; body++)
        journal_add(&journal, FRAME_SPAWN, body, 1);
    journal_drop_matches(&journal, FRAME_NEWS, "c", 1);
    journal_drop_matches(&journal, FRAME_SPAWN, "a", 1);
    journal_drop_matches(&journal, FRAME_SPAWN, "b", 1);
    journal_add(&journal, FRAME_SPAWN, "d", 1);
    for (const char *body = "cd"; *body; body++) {
        assert_int_equal(journal.first->body[0], *body);
        journal_drop_first(&journal);
    }
    assert_int_equal(journal.count, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_recall_takes_no_older_message_with_the_same_mark),
        cmocka_unit_test(a_recall_takes_no_newer_message_with_the_same_mark),
        cmocka_unit_test(a_collective_keeps_its_number_across_the_wrap_of_tags),
        cmocka_unit_test(the_tag_of_a_persistent_collective_is_passed_over),
        cmocka_unit_test(a_reply_to_a_spawn_is_kept_until_its_node_has_had_it),
        cmocka_unit_test(a_journal_drops_entries_from_any_place),
    };
    if (world_init())
        return 1;
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    return world_finalize() || failures;
}
