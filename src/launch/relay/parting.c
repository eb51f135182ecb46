#include "launch/relay/parting.h"

#include "base/memory.h"
#include "launch/relay/below.h"

void parting_note(struct parted_nodes nodes)
{
    static bool *has_parted; /* from the plan's first host on */
    static int parted_count;
    struct parted_nodes all = {below.plan->first_host, below.plan->host_count};
    if (!has_parted)
        has_parted = memory_zeroed(all.count, sizeof *has_parted);
    for (int node = nodes.first; node < nodes.first + nodes.count; node++) {
        if (has_parted[node - all.first])
            continue;
        has_parted[node - all.first] = true;
        if (++parted_count == all.count)
            below_forward(NULL, FRAME_PARTED, &all, sizeof all);
    }
}
