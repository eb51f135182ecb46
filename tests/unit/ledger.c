/* However words and packets are delayed, senders never spend more than the budget, and none is left stranded.
 */
#include "base/ledger.h"
#include "base/compiler.h"
#include "base/numbers.h"
#include "support/random.h"
#include "support/unit.h"

enum { SENDERS = 12, SHARE = 2048, BUDGET = SENDERS * SHARE + 64 * KIB, LARGEST_COST = 1024, QUEUE = 4096 };
enum { PACKET = -1, CRAMPED_PACKET = -2, EARLY_CREDIT = -3, MOST_WORDS = 8 };

struct item {
    int kind; /* a packet, or an enum ledger_word */
    int64_t amount;
};

/* One end of a link, with what it has sent that has not arrived. */
struct end {
    struct account account;
    struct item queue[QUEUE];
    int first, count, words;
};

static struct end near_ends[SENDERS], far_ends[SENDERS];
static struct ledger receiver, senders;
static int64_t in_flight;

static void push(struct end *end, struct item item)
{
    assert_true(end->count < QUEUE);
    end->queue[(end->first + end->count++) % QUEUE] = item;
}

static void tell(struct account *account, enum ledger_word word, int64_t amount)
{
    struct end *end = CONTAINER_OF(account, struct end, account);
    push(end, (struct item){(int)word, amount});
    end->words++;
}

static void deliver(struct end *from, struct ledger *ledger, struct end *to)
{
    if (from->count == 0)
        return;
    struct item item = from->queue[from->first];
    from->first = (from->first + 1) % QUEUE;
    from->count--;
    if (item.kind >= 0) {
        from->words--;
        ledger_hear(ledger, &to->account, item.kind, item.amount);
        return;
    }
    if (item.kind == EARLY_CREDIT) {
        ledger_hear(ledger, &to->account, LEDGER_CREDIT, item.amount);
        return;
    }
    in_flight -= item.amount;
    ledger_repay(ledger, &to->account, item.amount);
    if (item.kind == CRAMPED_PACKET)
        ledger_lend(ledger, &to->account, SHARE);
}

static void send_burst(struct end *end, struct random *random)
{
    for (int left = random_below(random, 40); left > 0; left--) {
        int64_t cost = random_between(random, 256, LARGEST_COST);
        if (cost > end->account.credit)
            return;
        end->account.credit -= cost;
        in_flight += cost;
        push(end, (struct item){end->account.credit < LARGEST_COST ? CRAMPED_PACKET : PACKET, cost});
    }
}

static void return_early(struct end *end)
{
    int64_t amount = ledger_returnable(&receiver, &end->account);
    end->account.owed -= amount;
    push(end, (struct item){EARLY_CREDIT, amount});
}

static void settle_everything(void)
{
    for (int round = 0; round < QUEUE; round++) {
        for (int i = 0; i < SENDERS; i++) {
            deliver(&far_ends[i], &receiver, &near_ends[i]);
            deliver(&near_ends[i], &senders, &far_ends[i]);
        }
    }
}

static void open_accounts(void)
{
    receiver = (struct ledger){.budget = BUDGET, .share = SHARE, .largest_allowance = 32 * KIB, .tell = tell};
    senders = receiver;
    ledger_init(&receiver, SENDERS);
    ledger_init(&senders, SENDERS);
    for (int i = 0; i < SENDERS; i++) {
        ledger_open(&receiver, &near_ends[i].account);
        ledger_open(&senders, &far_ends[i].account);
    }
}

TEST(the_budget_holds_and_every_sender_can_go_on)
{
    open_accounts();
    struct random random = {test_seed()};
    int64_t largest_allowance = 0;
    for (int step = 0; step < 400000; step++) {
        int i = (step / 20000 * 3 + random_below(&random, 5)) % SENDERS; /* the busy few keep changing */
        if (random_below(&random, 20) == 0)
            send_burst(&far_ends[i], &random);
        if (random_below(&random, 200) == 0)
            return_early(&near_ends[i]);
        i = random_below(&random, SENDERS);
        deliver(&far_ends[i], &receiver, &near_ends[i]);
        i = random_below(&random, SENDERS);
        deliver(&near_ends[i], &senders, &far_ends[i]);
        assert_true(in_flight <= BUDGET && receiver.pool >= 0);
        assert_true(near_ends[i].words + far_ends[i].words <= MOST_WORDS);
        largest_allowance = larger(largest_allowance, near_ends[i].account.allowance);
    }
    assert_true(largest_allowance > 4 * SHARE);

    settle_everything();
    int64_t total = receiver.pool;
    for (int i = 0; i < SENDERS; i++) {
        assert_true(far_ends[i].account.credit >= LARGEST_COST);
        assert_int_equal(far_ends[i].account.credit + near_ends[i].account.owed,
                         near_ends[i].account.allowance);
        total += near_ends[i].account.allowance;
    }
    assert_int_equal(total, BUDGET);
}

TEST(a_sender_whose_packets_overtake_its_refund_can_go_on)
{
    open_accounts();
    struct account *near = &near_ends[0].account;
    struct account *far = &far_ends[0].account;
    ledger_lend(&receiver, near, 4L * SHARE);
    settle_everything();

    ledger_hear(&senders, far, LEDGER_RECALL, 0);
    ledger_repay(&receiver, near, far->credit);
    far->credit = 0;
    settle_everything();
    assert_int_equal(far->credit, SHARE);
}

TEST(a_low_pool_does_not_take_a_loan_back_twice)
{
    open_accounts();
    struct account *near = &near_ends[0].account;
    struct account *far = &far_ends[0].account;
    ledger_lend(&receiver, near, SHARE);
    settle_everything();

    receiver.pool = 0;
    ledger_hear(&senders, far, LEDGER_RECALL, 0);
    ledger_repay(&receiver, near, far->credit);
    far->credit = 0;
    settle_everything();
    assert_int_equal(far->credit, SHARE);
}

TEST(a_loan_that_was_spent_at_one_recall_comes_back_at_the_next)
{
    open_accounts();
    struct account *near = &near_ends[0].account;
    struct account *far = &far_ends[0].account;
    ledger_lend(&receiver, near, 4L * SHARE);
    settle_everything();

    int64_t spent = far->credit;
    far->credit = 0;
    ledger_resize(&receiver, BUDGET - 1);
    settle_everything();
    ledger_repay(&receiver, near, spent);
    ledger_resize(&receiver, BUDGET - 2);
    settle_everything();
    assert_int_equal(far->credit, SHARE);
}

TEST(what_a_dead_senders_messages_hold_is_not_lent_again_until_they_go)
{
    open_accounts();
    struct account *near = &near_ends[0].account;
    int64_t whole_pool = receiver.pool;
    ledger_lend(&receiver, near, 4L * SHARE);

    ledger_close(&receiver, near, 5L * SHARE);
    assert_int_equal(receiver.pool, whole_pool - 4L * SHARE);
    ledger_close(&receiver, near, 2L * SHARE);
    assert_int_equal(receiver.pool, whole_pool - SHARE);
    ledger_close(&receiver, near, 0);
    assert_int_equal(receiver.pool, whole_pool);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_budget_holds_and_every_sender_can_go_on),
        cmocka_unit_test(a_sender_whose_packets_overtake_its_refund_can_go_on),
        cmocka_unit_test(a_low_pool_does_not_take_a_loan_back_twice),
        cmocka_unit_test(a_loan_that_was_spent_at_one_recall_comes_back_at_the_next),
        cmocka_unit_test(what_a_dead_senders_messages_hold_is_not_lent_again_until_they_go)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
