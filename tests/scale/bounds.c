/* The lower bounds. Each follows from what must leave or reach a rank, or a node, whatever the algorithm. */
#include "coll/tree.h"
#include "scale/experiment.h"

bool experiment_has_blocks(enum call_kind kind)
{
    return kind != CALL_BARRIER && kind != CALL_BCAST && kind != CALL_REDUCE && kind != CALL_ALLREDUCE &&
           kind != CALL_SCAN && kind != CALL_EXSCAN;
}

struct figures experiment_lower_bounds(const struct experiment *experiment)
{
    int64_t bytes = experiment->bytes;
    int64_t ranks = experiment->ranks;
    int64_t others = ranks - 1;
    int64_t on_node = smaller(experiment->ranks_per_node, ranks);
    int64_t off_node = ranks - on_node;
    int64_t nodes = (ranks + on_node - 1) / on_node;
    /* Some rank hears from all others or is heard by them, and a round at most doubles their number. */
    int64_t rounds = tree_depth(experiment->ranks);
    switch (experiment->kind) {
    case CALL_BARRIER:
        return (struct figures){.rounds = rounds};
    case CALL_BCAST:
    case CALL_REDUCE:
    case CALL_SCAN:
    case CALL_EXSCAN:
        return (struct figures){rounds, others * bytes, bytes, nodes > 1 ? bytes : 0};
    case CALL_ALLREDUCE:
        /* Each element travels n - 1 times to be combined and as often to be spread, among ranks or nodes. */
        return (struct figures){rounds, 2 * others * bytes, 2 * others * bytes / ranks,
                                2 * (nodes - 1) * bytes / nodes};
    case CALL_GATHER:
    case CALL_GATHERV:
    case CALL_SCATTER:
    case CALL_SCATTERV:
        return (struct figures){rounds, others * bytes, others * bytes, off_node * bytes};
    case CALL_ALLTOALL:
    case CALL_ALLTOALLV:
        return (struct figures){rounds, ranks * others * bytes, others * bytes, on_node * off_node * bytes};
    default: /* an allgather, or its reverse, a reduce-scatter */
        return (struct figures){rounds, ranks * others * bytes, others * bytes, off_node * bytes};
    }
}
