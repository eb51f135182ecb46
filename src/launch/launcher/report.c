#include "launch/launcher/report.h"

#include <string.h>

#include "base/clock.h"
#include "launch/format.h"

static void describe_duration(int64_t nanoseconds, char *text, size_t room)
{
    int seconds = (int)(nanoseconds / SECOND);
    if (seconds < 60)
        snprintf(text, room, "%.2f s", (double)nanoseconds / (double)SECOND);
    else if (seconds < 3600)
        snprintf(text, room, "%d min %d s", seconds / 60, seconds % 60);
    else
        snprintf(text, room, "%d h %d min", seconds / 3600, seconds % 3600 / 60);
}

static void print_when(const struct plan *plan, const struct outcome *outcome)
{
    char duration[32];
    describe_duration(outcome->failed_after, duration, sizeof duration);
    if (outcome->failure.rank != NO_RANK && plan->size > 1)
        format_line("  when:   after %s, first of %d ranks to fail", duration, plan->size);
    else
        format_line("  when:   after %s", duration);
}

static void print_headline(const struct plan *plan, const struct failure *failure)
{
    char who[512] = "";
    bool has_rank = failure->rank >= 0 && failure->rank < plan->size;
    const char *host = has_rank ? plan_host_name(plan, node_map_find(&plan->nodes, failure->rank)) : NULL;
    if (has_rank && plan->program_count > 1)
        snprintf(who, sizeof who, "rank %d (%.100s) on %s ", failure->rank,
                 basename(plan->programs[plan_appnum(plan, failure->rank)].path), host);
    else if (has_rank)
        snprintf(who, sizeof who, "rank %d on %s ", failure->rank, host);
    format_line("keel: the job failed: %s%s   [%s]", who, failure->headline, failure->error.cause);
}

void report_print(const struct plan *plan, const struct outcome *outcome)
{
    const struct failure *failure = &outcome->failure;
    if (failure->is_at_launch) {
        error_print(&failure->error);
        return;
    }
    print_headline(plan, failure);
    print_when(plan, outcome);
    if (failure->error.message[0])
        format_line("  detail: %s", failure->error.message);
    if (outcome->stopped_count == 1)
        format_line("  others: 1 rank was still running and was stopped");
    else if (outcome->stopped_count > 1)
        format_line("  others: %d ranks were still running and were stopped", outcome->stopped_count);
    if (failure->error.cure[0])
        format_line("  try:    %s", failure->error.cure);
}
