#include "msg/credit.h"

#include <malloc.h>
#include <unistd.h>

#include "base/cgroup.h"
#include "base/counters.h"
#include "base/numbers.h"
#include "base/settings.h"
#include "base/text.h"
#include "boot/boot.h"
#include "boot/exchange.h"
#include "transport/jobs.h"

enum { SMALLEST_SHARE = KIB }; /* below it, peers start with nothing and borrow at first contact */

static struct ledger ledger;
static int64_t normal_budget, largest_budget;

static void tell(struct account *account, enum ledger_word word, int64_t amount)
{
    struct note note = {{.kind = PACKET_LEDGER, .flags = word}, amount};
    peer_send_note(CONTAINER_OF(account, struct peer, account), note);
}

static void keep_smaller(void *own, const void *other)
{
    *(int64_t *)own = smaller(*(int64_t *)own, *(const int64_t *)other);
}

struct error *credit_setup(void)
{
    int64_t installed = sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    largest_budget =
        smaller(installed, cgroup_memory("/proc/self/cgroup", "/sys/fs/cgroup")) / job.neighbours.size;
    normal_budget = smaller(settings.unexpected_bytes, largest_budget / 4);
    counters.unexpected_budget = normal_budget;

    /* Nodes may differ in memory and in ranks, and both ends of a link must count on the same share. */
    int64_t share = normal_budget / 2 / job.size;
    struct error *error =
        job.neighbours.size < job.size ? exchange_combine(&share, sizeof share, keep_smaller) : NULL;
    ledger = (struct ledger){.budget = normal_budget,
                             .share = share < SMALLEST_SHARE ? 0 : share,
                             .largest_allowance = INT64_MAX,
                             .tell = tell};
    ledger_init(&ledger, job.size);
    return error;
}

void credit_open(struct peer *peer)
{
    if (jobs_is_foreign(peer->link->process))
        ledger_open_guest(&ledger, &peer->account, 0);
    else
        ledger_open(&ledger, &peer->account);
}

COLD void credit_close(struct peer *peer)
{
    ledger_close(&ledger, &peer->account, peer->held_cost);
}

void credit_repay(struct peer *peer, int64_t cost)
{
    ledger_repay(&ledger, &peer->account, cost);
}

void credit_lend(struct peer *peer, int64_t cost)
{
    ledger_lend(&ledger, &peer->account, cost);
}

void credit_on_note(struct peer *peer, const struct note *note)
{
    ledger_hear(&ledger, &peer->account, note->head.flags, note->amount);
}

static void hold(int64_t cost)
{
    counters.unexpected_bytes += cost;
    counters.unexpected_peak = larger(counters.unexpected_peak, counters.unexpected_bytes);
}

static COLD void shrink(void)
{
    ledger_resize(&ledger, normal_budget);
    malloc_trim(0);
}

static void let_go(int64_t cost)
{
    counters.unexpected_bytes -= cost;
    if (unlikely(ledger.budget > normal_budget) && counters.unexpected_bytes < normal_budget / 2)
        shrink();
}

void credit_hold(struct peer *peer, int64_t cost)
{
    hold(cost);
    peer->held_cost += cost;
}

void credit_release(struct peer *peer, int64_t cost)
{
    let_go(cost);
    peer->held_cost -= cost;
    if (unlikely(peer->is_dead))
        credit_close(peer);
    else
        credit_repay(peer, cost);
}

bool credit_can_take(int64_t cost)
{
    return cost <= ledger.pool;
}

void credit_take(int64_t cost)
{
    ledger.pool -= cost;
    hold(cost);
}

void credit_give_back(int64_t cost)
{
    ledger.pool += cost;
    let_go(cost);
}

bool credit_grow(void)
{
    if (ledger.budget >= largest_budget)
        return false;
    struct error *notice =
        error_new(MPI_SUCCESS,
                  "rank %d now buffers more than %s of messages that it has not asked for, "
                  "because the job could not go on otherwise",
                  job.rank, text_size(normal_budget).text);
    boot_notice(NOTICE_BUDGET_GROWN,
                error_cure(notice, "post receives before sending, or raise KEEL_UNEXPECTED_BYTES"));
    ledger_resize(&ledger, smaller(2 * ledger.budget, largest_budget));
    return true;
}
