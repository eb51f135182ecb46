#include "launch/planner/pool.h"

#include "base/numbers.h"
#include "launch/planner/own_host.h"

static const struct roster *narrowest(const struct sources *sources)
{
    if (sources->list->host_count)
        return sources->list;
    return sources->file->host_count ? sources->file : sources->allocation;
}

static const struct roster *source_of_slots(const struct sources *sources)
{
    if (sources->list->slot_kind != SLOTS_UNSTATED)
        return sources->list;
    return sources->file->slot_kind != SLOTS_UNSTATED ? sources->file : sources->allocation;
}

static struct error *require_within(const struct roster *named, const struct roster *wider, const char *what)
{
    struct roster strays = {0};
    for (int i = 0; wider->host_count && named != wider && i < named->host_count; i++) {
        if (!roster_find(wider, named->hosts[i]->name))
            roster_add(&strays, &(struct mention){.name = named->hosts[i]->name});
    }
    struct error *error = NULL;
    if (strays.host_count)
        error = error_cure(error_new(MPI_ERR_ARG, "%s %s not in %s", roster_text(&strays).text,
                                     strays.host_count == 1 ? "is" : "are", what),
                           "choose from %s", roster_text(wider).text);
    roster_clear(&strays);
    return error;
}

/* A scheduler knows a host only by its own spelling of the name. */
static struct mention mention_of(const struct sources *sources, const struct turn *turn)
{
    const struct roster_host *allotted = roster_find(sources->allocation, turn->host->name);
    const struct roster_host *filed = roster_find(sources->file, turn->host->name);
    const struct roster *counted = source_of_slots(sources);
    const struct roster_host *count = roster_find(counted, turn->host->name);
    int64_t slots = count && counted != narrowest(sources) ? count->slots : turn->slots;
    return (struct mention){.name = allotted ? allotted->name : turn->host->name,
                            .user = filed && !turn->host->user ? filed->user : turn->host->user,
                            .slots = (int)smaller(slots, MOST_SLOTS)};
}

static void admit(const struct order *order, const struct mention *mention, struct roster *pool)
{
    bool is_full = order->node_count && pool->host_count == order->node_count;
    bool is_spare = is_full && !roster_find(pool, mention->name);
    if (!is_spare && !roster_find(&order->excluded, mention->name))
        roster_add(pool, mention);
}

static struct error *require_enough(const struct order *order, const struct roster *named,
                                    const struct roster *pool)
{
    const char *cure = "name hosts with --hosts or --hostfile, or run inside an allocation that has enough";
    if (pool->host_count == 0)
        return error_cure(error_new(MPI_ERR_ARG, "excluding %s leaves no host of %s",
                                    roster_text(&order->excluded).text,
                                    named->host_count ? roster_text(named).text : own_host_name()),
                          "%s", cure);
    if (pool->host_count < order->node_count)
        return error_cure(error_new(MPI_ERR_ARG, "the job asks for %d nodes, and has only %d: %s",
                                    order->node_count, pool->host_count, roster_text(pool).text),
                          "%s", cure);
    return NULL;
}

struct error *pool_choose(const struct order *order, const struct sources *sources, struct roster *pool)
{
    *pool = (struct roster){0};
    const struct roster *named = narrowest(sources);
    struct error *error = require_within(named, sources->allocation, "this job's allocation");
    if (!error)
        error = require_within(named, sources->file, "the host file");
    if (error)
        return error;
    if (named->host_count == 0)
        admit(order, &(struct mention){.name = own_host_name()}, pool);
    for (int i = 0; i < named->turn_count; i++) {
        struct mention mention = mention_of(sources, &named->turns[i]);
        admit(order, &mention, pool);
    }
    pool->slot_kind = source_of_slots(sources)->slot_kind;
    return require_enough(order, named, pool);
}
