#include "launch/agent/node.h"

struct node this_node;

void node_report_failure(const struct failure *failure)
{
    static bool has_reported_any;
    static bool has_ended_job;
    if (has_ended_job || (has_reported_any && failure->is_after_finalize))
        return;
    has_reported_any = true;
    int64_t position = (int64_t)failure->rank - this_node.plan.first_rank;
    if (position >= 0 && position < this_node.plan.rank_count)
        this_node.ranks[position].has_failed = true;
    has_ended_job = !failure->is_after_finalize;
    channel_send(&this_node.channel, FRAME_FAILURE, failure, sizeof *failure);
}

void node_report_posted_failure(void)
{
    struct board_failure *posted = &this_node.board->failure;
    if (!atomic_load(&posted->written))
        return;
    struct failure failure = failure_of_abort(posted->rank, posted->status, &posted->error);
    node_report_failure(&failure);
}

void node_report_conduct(const struct local_rank *rank, enum conduct conduct)
{
    static bool has_reported[CONDUCT_COUNT];
    if (has_reported[conduct])
        return;
    has_reported[conduct] = true;
    struct first_rank first = {conduct, rank->number};
    channel_send(&this_node.channel, FRAME_FIRST_RANK, &first, sizeof first);
}
