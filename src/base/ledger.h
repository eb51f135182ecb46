/* ledger.h - a receiver's budget, shared among its senders as credit.
 *
 * Every sender starts with an equal share, which both sides work out alone. The rest is a pool. A sender that
 * runs dry says so and is lent more; when the pool runs low, loans are withheld and recalled. Credit goes
 * back in batches, so a handful of words at most are on their way between two processes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/list.h"

enum ledger_word {
    LEDGER_CREDIT, /* this much more may be sent */
    LEDGER_RECALL, /* give back the credit beyond your share */
    LEDGER_REFUND, /* here is this much of it */
};

/* Both directions with one other process. */
struct account {
    int64_t credit;        /* what may still be sent there */
    int64_t allowance;     /* the other's credit here: unspent, spent or owed */
    int64_t owed;          /* spent on things that are gone, and not yet returned */
    int64_t share;         /* what each side starts with */
    bool is_guest;         /* the share has come out of the pool */
    struct list borrowers; /* its place among those whose allowance exceeds the share */
};

struct ledger {
    int64_t budget, share, largest_allowance;
    /* Gets a word to the other process's ledger_hear(), sooner or later. */
    void (*tell)(struct account *account, enum ledger_word word, int64_t amount);

    int64_t pool; /* negative just after the budget has shrunk, or with many guests */
    struct list borrowers;
};

/* The first four fields are set. */
void ledger_init(struct ledger *ledger, int senders);

void ledger_open(const struct ledger *ledger, struct account *account);

/* For a process that ledger_init() did not count, and that has a ledger with other numbers. Both sides name
 * the same share, which may overdraw the pool. */
void ledger_open_guest(struct ledger *ledger, struct account *account, int64_t share);

/* The other process is dead: what it had borrowed returns to the pool, but for the cost of what is still
 * `held` here. Call it again, instead of ledger_repay(), whenever that falls. */
void ledger_close(struct ledger *ledger, struct account *account, int64_t held);

/* Something that the other process paid for is gone. */
void ledger_repay(struct ledger *ledger, struct account *account, int64_t cost);

/* What may go back ahead of its batch, on something that travels there anyway. Whoever sends it takes it off
 * `owed`, and the other side hears it as LEDGER_CREDIT. */
int64_t ledger_returnable(const struct ledger *ledger, const struct account *account);

/* The other process could not pay for something. */
void ledger_lend(struct ledger *ledger, struct account *account, int64_t cost);

void ledger_hear(struct ledger *ledger, struct account *account, enum ledger_word word, int64_t amount);

/* Shrinking recalls every loan. */
void ledger_resize(struct ledger *ledger, int64_t budget);
