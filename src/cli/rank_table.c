#include "cli/rank_table.h"

#include <stdlib.h>

#include "base/memory.h"
#include "launch/placement.h"

enum { NO_RANK = -1 };

struct row {
    int node, appnum;
    int next_on_node; /* or NO_RANK */
    char *cpus;
};

/* Chains the ranks of each node, and returns the first of each chain. */
static int *chain_rows(const struct plan *plan, struct row *rows)
{
    int *first_ranks = memory_zeroed(plan->host_count, sizeof *first_ranks);
    for (int node = 0; node < plan->host_count; node++)
        first_ranks[node] = NO_RANK;
    int rank = plan->size;
    for (int appnum = plan->program_count - 1; appnum >= 0; appnum--) {
        for (int i = 0; i < plan->programs[appnum].demand.rank_count; i++) {
            int node = node_map_find(&plan->nodes, --rank);
            rows[rank] = (struct row){.node = node, .appnum = appnum, .next_on_node = first_ranks[node]};
            first_ranks[node] = rank;
        }
    }
    return first_ranks;
}

/* A node's share as a job of its own. Placing that, unlike the whole, takes no longer in a job of many nodes.
 */
static void describe_share(const struct plan *plan, const struct row *rows, int first_rank,
                           struct plan *share)
{
    int appnum = -1;
    for (int rank = first_rank; rank != NO_RANK; rank = rows[rank].next_on_node) {
        if (rows[rank].appnum != appnum) {
            appnum = rows[rank].appnum;
            share->programs[share->program_count].demand = plan->programs[appnum].demand;
            share->programs[share->program_count++].demand.rank_count = 0;
        }
        share->programs[share->program_count - 1].demand.rank_count++;
        share->size++;
    }
    node_map_append(&share->nodes, 0, 1, share->size);
}

static void place_share(const struct machine *machine, const struct plan *share, struct row *rows, int rank)
{
    struct placement placement = placement_make(machine, share, 0, 0);
    for (int i = 0; i < placement.seat_count; i++, rank = rows[rank].next_on_node) {
        hwloc_const_bitmap_t cpus = placement.seats[i].cpus;
        hwloc_bitmap_list_asprintf(&rows[rank].cpus, cpus ? cpus : machine->usable);
        memory_required(rows[rank].cpus);
    }
    placement_clear(&placement);
}

struct error *rank_table_print(const struct plan *plan, FILE *stream)
{
    const struct machine *machine = NULL;
    struct error *error = machine_get(&plan->rules, &machine);
    if (error)
        return error;
    struct row *rows = memory_zeroed(plan->size, sizeof *rows);
    int *first_ranks = chain_rows(plan, rows);
    struct program *programs = memory_zeroed(plan->program_count, sizeof *programs);
    for (int node = 0; node < plan->host_count; node++) {
        struct plan share = {.rules = plan->rules, .programs = programs};
        describe_share(plan, rows, first_ranks[node], &share);
        place_share(machine, &share, rows, first_ranks[node]);
        node_map_clear(&share.nodes);
    }
    for (int rank = 0; rank < plan->size; rank++) {
        fprintf(stream, "%d %s %s\n", rank, plan_host_name(plan, rows[rank].node), rows[rank].cpus);
        free(rows[rank].cpus);
    }
    free(programs);
    free(first_ranks);
    free(rows);
    return NULL;
}
