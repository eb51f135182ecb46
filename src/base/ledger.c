#include "base/ledger.h"

#include "base/compiler.h"
#include "base/numbers.h"

enum {
    SMALLEST_LOAN = 4 * KIB,
    REPAYMENTS = 4,  /* an allowance goes back in this many parts */
    RESERVE_PART = 8 /* the pool is low under this part of the budget */
};

void ledger_init(struct ledger *ledger, int senders)
{
    ledger->pool = ledger->budget - ledger->share * senders;
    list_init(&ledger->borrowers);
}

void ledger_open(const struct ledger *ledger, struct account *account)
{
    *account = (struct account){.credit = ledger->share, .allowance = ledger->share, .share = ledger->share};
    list_init(&account->borrowers);
}

void ledger_open_guest(struct ledger *ledger, struct account *account, int64_t share)
{
    *account = (struct account){.credit = share, .allowance = share, .share = share, .is_guest = true};
    list_init(&account->borrowers);
    ledger->pool -= share;
}

static void move_to_pool(struct ledger *ledger, struct account *account, int64_t amount)
{
    account->allowance -= amount;
    ledger->pool += amount;
}

void ledger_close(struct ledger *ledger, struct account *account, int64_t held)
{
    int64_t set_aside = larger(held, account->is_guest ? 0 : account->share);
    move_to_pool(ledger, account, larger(account->allowance - set_aside, 0));
    list_remove(&account->borrowers);
}

static void give_credit(struct ledger *ledger, struct account *account, int64_t change)
{
    int64_t amount = account->owed + change;
    move_to_pool(ledger, account, -change);
    account->owed = 0;
    if (amount > 0)
        ledger->tell(account, LEDGER_CREDIT, amount);
}

/* The part of what is owed that a low pool needs back. */
static int64_t to_withhold(const struct ledger *ledger, const struct account *account)
{
    int64_t shortfall = larger(ledger->budget / RESERVE_PART - ledger->pool, 0);
    return clamp(account->allowance - account->share, 0, smaller(account->owed, shortfall));
}

/* Its loan has been recalled, and has not all come back. */
static bool is_unlisted_borrower(const struct account *account)
{
    return account->allowance > account->share && list_is_empty(&account->borrowers);
}

/* A loan that goes out again can be recalled again. */
static NOINLINE void settle(struct ledger *ledger, struct account *account)
{
    give_credit(ledger, account, -to_withhold(ledger, account));
    if (is_unlisted_borrower(account))
        list_append(&ledger->borrowers, &account->borrowers);
}

int64_t ledger_returnable(const struct ledger *ledger, const struct account *account)
{
    return to_withhold(ledger, account) > 0 || is_unlisted_borrower(account) ? 0 : account->owed;
}

void ledger_repay(struct ledger *ledger, struct account *account, int64_t cost)
{
    account->owed += cost;
    if (unlikely(account->owed * REPAYMENTS >= account->allowance))
        settle(ledger, account);
}

static void recall_oldest_loan(struct ledger *ledger)
{
    struct account *account = CONTAINER_OF(ledger->borrowers.next, struct account, borrowers);
    list_remove(&account->borrowers);
    ledger->tell(account, LEDGER_RECALL, 0);
}

void ledger_lend(struct ledger *ledger, struct account *account, int64_t cost)
{
    int64_t wanted = larger(account->allowance, larger(2 * cost, SMALLEST_LOAN));
    bool is_short = ledger->pool / 2 < cost;
    int64_t most = is_short ? 0 : smaller(ledger->pool / 2, ledger->largest_allowance - account->allowance);
    give_credit(ledger, account, smaller(wanted, most));

    list_remove(&account->borrowers);
    if (is_short && !list_is_empty(&ledger->borrowers))
        recall_oldest_loan(ledger);
    if (account->allowance > account->share)
        list_append(&ledger->borrowers, &account->borrowers);
}

/* Packets may have overtaken the refund. If their cost was withheld, some of the loan is back already. If it
 * was too little to return, it may be all of the smaller allowance. */
static void take_refund(struct ledger *ledger, struct account *account, int64_t amount)
{
    int64_t loan = clamp(account->allowance - account->share, 0, amount);
    move_to_pool(ledger, account, loan);
    ledger_repay(ledger, account, amount - loan);
}

void ledger_hear(struct ledger *ledger, struct account *account, enum ledger_word word, int64_t amount)
{
    int64_t spare = account->credit - account->share;
    if (word == LEDGER_CREDIT) {
        account->credit += amount;
    } else if (word == LEDGER_REFUND) {
        take_refund(ledger, account, amount);
    } else if (spare > 0) {
        account->credit -= spare;
        ledger->tell(account, LEDGER_REFUND, spare);
    }
}

void ledger_resize(struct ledger *ledger, int64_t budget)
{
    bool shrinks = budget < ledger->budget;
    ledger->pool += budget - ledger->budget;
    ledger->budget = budget;
    while (shrinks && !list_is_empty(&ledger->borrowers))
        recall_oldest_loan(ledger);
}
