/* Prints what each collective's schedules take on made-up machines, beside the lower bounds. */
#include <inttypes.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/text.h"
#include "coll/tag.h"
#include "scale/experiment.h"
#include "scale/timeline.h"

enum { STEP_LIMIT = 40000000, SMALL_BYTES = 8, LARGE_BYTES = 4 * MIB, LARGE_BLOCK_BYTES = 4 * KIB };

struct machine {
    int ranks, ranks_per_node;
};

static const struct machine MACHINES[] = {{8192, 1}, {5001, 1}, {1048576, 1}, {1048576, 128}, {640037, 128}};

static const enum call_kind KINDS[] = {
    CALL_BARRIER,  CALL_BCAST,     CALL_REDUCE,     CALL_ALLREDUCE, CALL_REDUCE_SCATTER_BLOCK,
    CALL_SCAN,     CALL_EXSCAN,    CALL_GATHER,     CALL_GATHERV,   CALL_SCATTER,
    CALL_SCATTERV, CALL_ALLGATHER, CALL_ALLGATHERV, CALL_ALLTOALL,  CALL_ALLTOALLV,
};

static void print_bytes(int64_t bytes, int64_t bound)
{
    if (bytes == 0 || bound == 0)
        printf(" %19s", "-");
    else
        printf(" %11s %6.2fx", text_size(bytes).text, (double)bytes / (double)bound);
}

static bool report(struct experiment experiment)
{
    struct outcome outcome = experiment_run(&experiment, STEP_LIMIT);
    struct figures bounds = experiment_lower_bounds(&experiment);
    printf("%-21s %9s %8" PRId64, tag_call_name(tag_make(experiment.kind, 0)),
           text_size(experiment.bytes).text, outcome.figures.rounds);
    print_bytes(outcome.figures.total_bytes, bounds.total_bytes);
    print_bytes(outcome.figures.rank_bytes, bounds.rank_bytes);
    print_bytes(outcome.figures.node_bytes, bounds.node_bytes);
    if (!outcome.is_sound)
        printf(" %12s\n", "FAILED");
    else if (outcome.is_sampled)
        printf(" %12s\n", "sampled");
    else
        printf(" %12.1f\n", (double)outcome.picoseconds / 1e6);
    fflush(stdout);
    return outcome.is_sound;
}

static bool report_machine(struct machine machine)
{
    struct experiment experiment = {CALL_BARRIER, 0, machine.ranks, machine.ranks_per_node};
    printf("\n%d ranks, %d to a node: at least %" PRId64 " rounds. Bytes are also given over their bounds.\n",
           machine.ranks, machine.ranks_per_node, experiment_lower_bounds(&experiment).rounds);
    printf("%-21s %9s %8s %19s %19s %19s %12s\n", "call", "size", "rounds", "all ranks", "busiest rank",
           "busiest node", "microseconds");
    bool is_sound = true;
    for (size_t i = 0; i < COUNT_OF(KINDS); i++) {
        experiment.kind = KINDS[i];
        if (experiment.kind != CALL_BARRIER) {
            experiment.bytes = SMALL_BYTES;
            is_sound &= report(experiment);
            experiment.bytes = experiment_has_blocks(experiment.kind) ? LARGE_BLOCK_BYTES : LARGE_BYTES;
        }
        is_sound &= report(experiment);
    }
    return is_sound;
}

/* Returns 0 for anything but a number of ranks that can be simulated. */
static int read_ranks(const char *text)
{
    char *end = NULL;
    long number = strtol(text, &end, 10);
    return *end == '\0' && number > 0 && number <= TIMELINE_MOST_RANKS ? (int)number : 0;
}

int main(int argc, char **argv)
{
    struct machine given = {argc == 3 ? read_ranks(argv[1]) : 0, argc == 3 ? read_ranks(argv[2]) : 0};
    if (argc != 1 && (given.ranks < 2 || given.ranks_per_node < 1)) {
        fprintf(stderr, "usage: %s [RANKS RANKS_PER_NODE], with 2 to %d ranks\n", argv[0],
                TIMELINE_MOST_RANKS);
        return 2;
    }
    /* Every rank's scratch is allocated and freed untouched, which should take no system call. */
    mallopt(M_MMAP_THRESHOLD, 32 * MIB);
    mallopt(M_TRIM_THRESHOLD, 128 * MIB);
    datatype_setup();
    if (argc == 3)
        return report_machine(given) ? EXIT_SUCCESS : EXIT_FAILURE;
    bool is_sound = true;
    for (size_t i = 0; i < COUNT_OF(MACHINES); i++)
        is_sound &= report_machine(MACHINES[i]);
    return is_sound ? EXIT_SUCCESS : EXIT_FAILURE;
}
