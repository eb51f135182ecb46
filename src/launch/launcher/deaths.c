#include "launch/launcher/deaths.h"

static struct {
    const struct plan *plan;
    void (*end_job)(struct failure failure);
    bool has_started;
    struct ranks lost_nodes;
} deaths;

void deaths_open(const struct plan *plan, void (*end_job)(struct failure failure))
{
    deaths.plan = plan;
    deaths.end_job = end_job;
}

void deaths_note_start(void)
{
    deaths.has_started = true;
}

void deaths_note_lost_nodes(int first_node, int node_count, const struct failure *failure)
{
    ranks_append_run(&deaths.lost_nodes, first_node, 1, node_count);
    deaths.end_job(*failure);
}

const struct ranks *deaths_lost_nodes(void)
{
    return &deaths.lost_nodes;
}
