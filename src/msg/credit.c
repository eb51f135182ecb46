#include "msg/credit.h"

#include <malloc.h>
#include <unistd.h>

#include "base/numbers.h"
#include "base/settings.h"
#include "base/text.h"
#include "boot/boot.h"

enum {
    SMALLEST_SHARE = KIB, /* below it, peers start with nothing and borrow at first contact */
    SMALLEST_LOAN = 4 * KIB,
    REPAYMENTS = 4,  /* an allowance goes back in this many parts */
    RESERVE_PART = 8 /* the pool is low under this part of the budget */
};

static struct {
    int64_t normal, ceiling, budget;
    int64_t share;
    int64_t pool; /* negative just after the budget has shrunk */
    int64_t held; /* what the messages here now cost */
    struct list borrowers;
} credit;

void credit_setup(void)
{
    credit.ceiling = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / job.neighbours.size;
    credit.normal = smaller(settings.unexpected_bytes, credit.ceiling / 4);
    credit.budget = credit.normal;
    credit.share = credit.budget / 2 / job.size;
    if (credit.share < SMALLEST_SHARE)
        credit.share = 0;
    credit.pool = credit.budget - credit.share * job.size;
    list_init(&credit.borrowers);
}

void credit_open(struct peer *peer)
{
    peer->credit = credit.share;
    peer->allowance = credit.share;
    list_init(&peer->borrowers);
}

static void send_amount(struct peer *peer, enum packet_kind kind, int64_t amount)
{
    peer_send_note(peer, (struct note){.head.kind = kind, .amount = amount});
}

static void move_to_pool(struct peer *peer, int64_t amount)
{
    peer->allowance -= amount;
    credit.pool += amount;
}

static int64_t shortfall(void)
{
    return larger(credit.budget / RESERVE_PART - credit.pool, 0);
}

static NOINLINE void settle(struct peer *peer)
{
    int64_t withheld = clamp(peer->allowance - credit.share, 0, smaller(peer->owed, shortfall()));
    move_to_pool(peer, withheld);
    if (peer->owed > withheld)
        send_amount(peer, PACKET_CREDIT, peer->owed - withheld);
    peer->owed = 0;
}

void credit_repay(struct peer *peer, int64_t cost)
{
    peer->owed += cost;
    if (unlikely(peer->owed * REPAYMENTS >= peer->allowance))
        settle(peer);
}

static void recall_oldest_loan(void)
{
    struct peer *peer = CONTAINER_OF(credit.borrowers.next, struct peer, borrowers);
    list_remove(&peer->borrowers);
    send_amount(peer, PACKET_RECALL, 0);
}

void credit_lend(struct peer *peer, int64_t cost)
{
    int64_t wanted = larger(peer->allowance, larger(2 * cost, SMALLEST_LOAN));
    int64_t loan = smaller(wanted, credit.pool / 2);
    if (loan < cost)
        loan = 0;
    move_to_pool(peer, -loan);
    if (loan + peer->owed > 0)
        send_amount(peer, PACKET_CREDIT, loan + peer->owed);
    peer->owed = 0;

    list_remove(&peer->borrowers);
    if (loan == 0 && !list_is_empty(&credit.borrowers))
        recall_oldest_loan();
    if (peer->allowance > credit.share)
        list_append(&credit.borrowers, &peer->borrowers);
}

static COLD void shrink(void)
{
    credit.pool -= credit.budget - credit.normal;
    credit.budget = credit.normal;
    while (!list_is_empty(&credit.borrowers))
        recall_oldest_loan();
    malloc_trim(0);
}

static void let_go(int64_t cost)
{
    credit.held -= cost;
    if (unlikely(credit.budget > credit.normal) && credit.held < credit.normal / 2)
        shrink();
}

void credit_hold(int64_t cost)
{
    credit.held += cost;
}

void credit_release(struct peer *peer, int64_t cost)
{
    let_go(cost);
    credit_repay(peer, cost);
}

bool credit_can_take(int64_t cost)
{
    return cost <= credit.pool;
}

void credit_take(int64_t cost)
{
    credit.pool -= cost;
    credit.held += cost;
}

void credit_give_back(int64_t cost)
{
    credit.pool += cost;
    let_go(cost);
}

static void say_grown(void)
{
    struct error *notice =
        error_new(MPI_SUCCESS,
                  "rank %d now buffers more than %s of messages that it has not asked for, "
                  "because the job could not go on otherwise",
                  job.rank, text_size(credit.normal).text);
    error_print(error_cure(notice, "post receives before sending, or raise KEEL_UNEXPECTED_BYTES"));
    error_free(notice);
}

bool credit_grow(void)
{
    int64_t growth = smaller(credit.budget, credit.ceiling - credit.budget);
    if (growth <= 0)
        return false;
    if (board_claim_notice(job.board, NOTICE_BUDGET_GROWN))
        say_grown();
    credit.budget += growth;
    credit.pool += growth;
    return true;
}

static void refund(struct peer *peer)
{
    int64_t spare = peer->credit - credit.share;
    if (spare <= 0)
        return;
    peer->credit -= spare;
    send_amount(peer, PACKET_REFUND, spare);
}

void credit_on_note(struct peer *peer, const struct note *note)
{
    if (note->head.kind == PACKET_CREDIT)
        peer->credit += note->amount;
    else if (note->head.kind == PACKET_RECALL)
        refund(peer);
    else
        move_to_pool(peer, note->amount);
}
