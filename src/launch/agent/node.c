#include "launch/agent/node.h"

#include <string.h>

#include "launch/agent/clues.h"
#include "launch/agent/coroner.h"

struct node this_node;

struct local_rank *node_find_rank(int number)
{
    int position = this_node.ranks ? ranks_find(&this_node.numbers, number) : -1;
    return position >= 0 ? &this_node.ranks[position] : NULL;
}

void node_report_failure(const struct failure *failure)
{
    static struct failure_filter filter;
    struct local_rank *rank = node_find_rank(failure->rank);
    if (rank && rank->has_failed)
        return;
    struct failure completed = *failure;
    coroner_complete(&completed);
    if (rank && !this_node.board->survives) {
        rank->was_terminated = clues_suggest_termination(&completed);
        rank->is_failing = !rank->was_terminated;
    }
    /* The board has room for one rank's reason. The others that give up just exit. */
    if (failure_is_exit(&completed) && atomic_load(&this_node.board->failure.written)) {
        completed.is_echo = true;
        completed.age = 0; /* it may have begun sooner, but has nothing to say */
    }
    if (!failure_is_news(&filter, &completed))
        return;
    if (rank) {
        rank->has_failed = true;
        clues_add(rank, &completed);
    }
    channel_send(&this_node.channel, FRAME_FAILURE, &completed, sizeof completed);
}

void node_report_posted_failure(void)
{
    struct board_failure *posted = &this_node.board->failure;
    if (!atomic_load(&posted->written))
        return;
    int rank = posted->rank; /* a broken rank may have written over it */
    struct failure failure =
        failure_of_abort(node_find_rank(rank) ? rank : NO_RANK, posted->status, &posted->error);
    node_report_failure(&failure);
}

void node_report_launch_error(int rank, int status, struct error *error)
{
    struct failure failure = failure_of_launch(status, error);
    char *message = failure.error.message;
    size_t length = strlen(message);
    if (this_node.plan.start_method != START_FORK && !strstr(message, this_node.name))
        snprintf(message + length, sizeof failure.error.message - length, " (on %.200s)", this_node.name);
    length = strlen(message);
    if (rank != NO_RANK && this_node.plan.size > 1)
        snprintf(message + length, sizeof failure.error.message - length, " (rank %d)", rank);
    failure.rank = rank;
    snprintf(failure.node, sizeof failure.node, "%s", this_node.name);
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
