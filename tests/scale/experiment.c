#include "scale/experiment.h"

#include <stdlib.h>

#include "base/memory.h"
#include "coll/algorithms/cost.h"
#include "coll/algorithms/plan.h"
#include "scale/timeline.h"

enum { WORD = sizeof(uint64_t), SENT = 0, RECEIVED = 1, DIRECTIONS = 2 };

/* What all ranks' calls have in common. */
struct job_model {
    const struct experiment *experiment;
    int nodes;
    struct node_map map;
    struct ranks world;
    struct node_layout *layout;
    int64_t *counts, *displacements;
    bool has_failed;
};

static void set_up(struct job_model *job, const struct experiment *experiment)
{
    *job = (struct job_model){
        .experiment = experiment,
        .nodes = (int)parts_for(experiment->ranks, experiment->ranks_per_node),
        .counts = memory_zeroed(experiment->ranks, sizeof(int64_t)),
        .displacements = memory_zeroed(experiment->ranks, sizeof(int64_t)),
    };
    node_map_append(&job->map, 0, job->nodes, experiment->ranks_per_node);
    ranks_append_run(&job->world, 0, 1, experiment->ranks);
    job->layout = node_layout_share(&job->map, &job->world, 0);
    for (int rank = 0; rank < experiment->ranks; rank++) {
        job->counts[rank] = experiment->bytes / WORD;
        job->displacements[rank] = rank * job->counts[rank];
    }
}

static void take_down(struct job_model *job)
{
    node_layout_release(job->layout);
    ranks_clear(&job->world);
    node_map_clear(&job->map);
    free(job->counts);
    free(job->displacements);
}

static int first_rank_on(const struct job_model *job, int node)
{
    return (int)smaller((int64_t)node * job->experiment->ranks_per_node, job->experiment->ranks);
}

/* Working the layout out afresh for each rank would take time quadratic in the job. */
static void see_layout_as(struct job_model *job, int rank)
{
    struct node_layout *layout = job->layout;
    int node = rank / job->experiment->ranks_per_node;
    int first = first_rank_on(job, node);
    if (node != layout->node) {
        ranks_clear(&layout->neighbours);
        ranks_append_run(&layout->neighbours, first, 1, first_rank_on(job, node + 1) - first);
    }
    layout->node = node;
    layout->local_rank = rank - first;
}

/* No step is carried out, so the data needs addresses but no memory. */
static struct blocks made_up_blocks(const struct job_model *job, uintptr_t address, bool is_irregular)
{
    struct datatype *type = object_find(HANDLE_UINT64_T, OBJECT_DATATYPE);
    if (is_irregular)
        return blocks_irregular((void *)address, job->counts, job->displacements, type);
    return (struct blocks){.first = {(void *)address, job->experiment->bytes / WORD, type}};
}

static void plan_rank(struct job_model *job, int rank, struct schedule *schedule)
{
    enum call_kind kind = job->experiment->kind;
    int ranks = job->experiment->ranks;
    struct blocks send = made_up_blocks(job, 1ULL << 44, kind == CALL_SCATTERV || kind == CALL_ALLTOALLV);
    struct blocks recv = made_up_blocks(
        job, 1ULL << 45, kind == CALL_GATHERV || kind == CALL_ALLGATHERV || kind == CALL_ALLTOALLV);
    int64_t count = job->experiment->bytes / WORD * (experiment_has_blocks(kind) ? ranks : 1);
    struct reduction reduction = {send.first.base, recv.first.base, count, send.first.type,
                                  object_find(HANDLE_BXOR, OBJECT_OP)};
    struct call call = {kind, .send = &send, .recv = &recv,
                        .reduction = kind >= CALL_REDUCE ? &reduction : NULL};
    struct view view = {.schedule = schedule,
                        .rank = rank,
                        .size = ranks,
                        .members_per_link = node_layout_members_per_link(job->layout)};
    schedule_init(schedule);
    if (node_layout_is_flat(job->layout)) {
        plan_within(&view, &call);
    } else {
        see_layout_as(job, rank);
        plan_across_nodes(&view, job->layout, &call, false);
    }
    job->has_failed |= schedule->error != NULL;
}

/* What a rank, or all ranks of a node, put on the network and take from it. */
struct link_load {
    int64_t bytes[DIRECTIONS], messages[DIRECTIONS];
};

struct rank_load {
    int64_t bytes[DIRECTIONS];
    int64_t rounds; /* if it never had to wait for another rank */
    struct link_load link;
};

static struct rank_load load_of(const struct job_model *job, int rank, const struct schedule *schedule)
{
    int node = rank / job->experiment->ranks_per_node;
    int first = first_rank_on(job, node);
    int end = first_rank_on(job, node + 1);
    struct rank_load load = {0};
    int64_t since_wait[DIRECTIONS] = {0};
    for (const struct step *step = schedule->steps; step < schedule->steps + schedule->count; step++) {
        if (step->kind == STEP_WAIT) {
            load.rounds += larger(since_wait[SENT], since_wait[RECEIVED]);
            since_wait[SENT] = since_wait[RECEIVED] = 0;
        }
        if (step->kind != STEP_SEND && step->kind != STEP_RECEIVE)
            continue;
        int direction = step->kind == STEP_SEND ? SENT : RECEIVED;
        since_wait[direction]++;
        load.bytes[direction] += buffer_bytes(&step->data);
        if (step->peer < first || step->peer >= end) {
            load.link.bytes[direction] += buffer_bytes(&step->data);
            load.link.messages[direction]++;
        }
    }
    return load;
}

/* The load stands for that of `copies` ranks of the node. */
static void count_rank(struct outcome *outcome, struct link_load *node, const struct rank_load *load,
                       int copies)
{
    struct figures *figures = &outcome->figures;
    figures->rounds = larger(figures->rounds, load->rounds);
    for (int direction = 0; direction < DIRECTIONS; direction++) {
        node->bytes[direction] += copies * load->link.bytes[direction];
        node->messages[direction] += copies * load->link.messages[direction];
        figures->rank_bytes = larger(figures->rank_bytes, load->bytes[direction]);
        figures->node_bytes = larger(figures->node_bytes, node->bytes[direction]);
    }
}

static int64_t time_of_link(const struct link_load *node)
{
    int64_t time = 0;
    for (int direction = 0; direction < DIRECTIONS; direction++)
        time = larger(time, node->messages[direction] * NETWORK_PRICES.gap +
                                node->bytes[direction] * NETWORK_PRICES.passed_byte);
    return time;
}

/* Gives up as soon as the steps are set to pass the limit. A root may have a few for every rank. */
static bool record_all(struct job_model *job, int64_t step_limit, struct timeline *timeline,
                       struct outcome *outcome)
{
    int ranks = job->experiment->ranks;
    int64_t allowance = 2 * (int64_t)ranks + step_limit / 64;
    for (int node = 0; node < job->nodes; node++) {
        struct link_load link = {0};
        for (int rank = first_rank_on(job, node); rank < first_rank_on(job, node + 1); rank++) {
            struct schedule schedule;
            plan_rank(job, rank, &schedule);
            struct rank_load load = load_of(job, rank, &schedule);
            count_rank(outcome, &link, &load, 1);
            outcome->figures.total_bytes += load.bytes[SENT];
            allowance += step_limit / ranks - schedule.count;
            timeline_add(timeline, &schedule);
            schedule_clear(&schedule);
            if (allowance < 0)
                return false;
        }
        outcome->picoseconds = larger(outcome->picoseconds, time_of_link(&link));
    }
    return true;
}

static bool replay_all(struct job_model *job, int64_t step_limit, struct outcome *outcome)
{
    struct timeline *timeline = timeline_new(job->experiment->ranks, job->experiment->ranks_per_node);
    bool fits = record_all(job, step_limit, timeline, outcome);
    if (fits) {
        struct moment end;
        job->has_failed |= !timeline_replay(timeline, &end);
        outcome->figures.rounds = end.on[IN_ROUNDS];
        outcome->picoseconds = larger(outcome->picoseconds, end.on[IN_PICOSECONDS]);
    }
    timeline_free(timeline);
    return fits;
}

static void sample_rank(struct job_model *job, int rank, int copies, struct outcome *outcome,
                        struct link_load *node)
{
    if (copies == 0)
        return;
    struct schedule schedule;
    plan_rank(job, rank, &schedule);
    struct rank_load load = load_of(job, rank, &schedule);
    count_rank(outcome, node, &load, copies);
    schedule_clear(&schedule);
}

/* On a node, the leader counts once. The next rank and the last each stand for half of the others. */
static struct outcome sample(struct job_model *job)
{
    struct outcome outcome = {.is_sampled = true};
    const int nodes[] = {0, job->nodes / 2, job->nodes - 1};
    for (size_t i = 0; i < COUNT_OF(nodes); i++) {
        int leader = first_rank_on(job, nodes[i]);
        int others = first_rank_on(job, nodes[i] + 1) - leader - 1;
        struct link_load link = {0};
        sample_rank(job, leader, 1, &outcome, &link);
        sample_rank(job, leader + 1, others / 2, &outcome, &link);
        sample_rank(job, leader + others, others - others / 2, &outcome, &link);
    }
    return outcome;
}

struct outcome experiment_run(const struct experiment *experiment, int64_t step_limit)
{
    struct job_model job;
    set_up(&job, experiment);
    struct outcome outcome = {0};
    if (!replay_all(&job, step_limit, &outcome))
        outcome = sample(&job);
    outcome.is_sound = !job.has_failed;
    take_down(&job);
    return outcome;
}
