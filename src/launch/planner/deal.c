#include "launch/planner/deal.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

struct dealer {
    const struct roster *pool;
    struct seating *seating;
    int64_t ranks_left;
};

static void give(struct dealer *dealer, const struct roster_host *host, int64_t count)
{
    count = smaller(count, dealer->ranks_left);
    if (count == 0)
        return;
    struct roster *nodes = &dealer->seating->nodes;
    const struct roster_host *node = roster_find(nodes, host->name);
    if (!node)
        node = roster_add(nodes, &(struct mention){.name = host->name, .user = host->user});
    node_map_append(&dealer->seating->map, node->position, 1, (int)count);
    dealer->ranks_left -= count;
}

static void fill_once(struct dealer *dealer)
{
    for (int i = 0; i < dealer->pool->turn_count; i++)
        give(dealer, dealer->pool->turns[i].host, dealer->pool->turns[i].slots);
}

static bool has_equal_slots(const struct roster *pool)
{
    for (int i = 1; i < pool->host_count; i++) {
        if (pool->hosts[i]->slots != pool->hosts[0]->slots)
            return false;
    }
    return true;
}

/* Goes round until the pattern would begin again. */
static void cycle_once(struct dealer *dealer)
{
    const struct roster *pool = dealer->pool;
    bool rounds_are_alike = has_equal_slots(pool);
    const struct roster_host **open = memory_zeroed(pool->host_count, sizeof *open);
    int open_count = pool->host_count;
    for (int i = 0; i < open_count; i++)
        open[i] = pool->hosts[i];
    for (int64_t round = 1; open_count > 0 && dealer->ranks_left > 0; round++) {
        int still_open = 0;
        for (int i = 0; i < open_count; i++) {
            give(dealer, open[i], 1);
            if (open[i]->slots > round && !rounds_are_alike)
                open[still_open++] = open[i];
        }
        open_count = still_open;
    }
    free(open);
}

static int64_t ranks_at_level(const struct roster *pool, int64_t level)
{
    int64_t ranks = 0;
    for (int i = 0; i < pool->host_count; i++)
        ranks += smaller(pool->hosts[i]->slots, level);
    return ranks;
}

/* The most ranks that every host with so many slots can have, out of fewer ranks than there are slots. */
static int64_t highest_level(const struct roster *pool, int64_t ranks)
{
    int64_t reached = 0;
    for (int64_t too_high = ranks + 1; too_high - reached > 1;) {
        int64_t middle = (reached + too_high) / 2;
        if (ranks_at_level(pool, middle) <= ranks)
            reached = middle;
        else
            too_high = middle;
    }
    return reached;
}

static void spread(struct dealer *dealer)
{
    const struct roster *pool = dealer->pool;
    int64_t laps = dealer->ranks_left / roster_slots(pool);
    int64_t rest = dealer->ranks_left % roster_slots(pool);
    int64_t level = highest_level(pool, rest);
    int64_t odd_ranks = rest - ranks_at_level(pool, level);
    for (int i = 0; i < pool->host_count; i++) {
        const struct roster_host *host = pool->hosts[i];
        bool takes_odd_rank = odd_ranks > 0 && host->slots > level;
        odd_ranks -= takes_odd_rank;
        give(dealer, host, laps * host->slots + smaller(host->slots, level) + takes_odd_rank);
    }
}

void deal_ranks(const struct roster *pool, enum distribution distribution, int count, bool is_whole_job,
                struct seating *seating)
{
    struct dealer dealer = {.pool = pool, .seating = seating, .ranks_left = count};
    do {
        if (distribution == DISTRIBUTION_SPREAD || pool->host_count == 1)
            spread(&dealer);
        else if (distribution == DISTRIBUTION_CYCLIC)
            cycle_once(&dealer);
        else
            fill_once(&dealer);
    } while (dealer.ranks_left > 0 && !is_whole_job);
}

void seating_clear(struct seating *seating)
{
    roster_clear(&seating->nodes);
    node_map_clear(&seating->map);
    roster_clear(&seating->universe);
}
