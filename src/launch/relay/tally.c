#include "launch/relay/tally.h"

#include "launch/relay/below.h"

static struct {
    int64_t fences_entered, fences_passed;
    struct evbuffer *order, *waits; /* NULL unless a survey is under way */
    int stopped_ranks;
} tally;

static bool is_gone(const struct branch *branch)
{
    return branch->lost_count == branch->node_count;
}

/* With no node left there is nobody to enter it, and the parent knows that. */
static void review_fence(void)
{
    bool has_entrant = false;
    for (int i = 0; i < below.count; i++) {
        if (is_gone(below.all[i]))
            continue;
        if (below.all[i]->fences <= tally.fences_entered)
            return;
        has_entrant = true;
    }
    if (!has_entrant)
        return;
    tally.fences_entered++;
    below_forward(NULL, FRAME_FENCE, NULL, 0);
}

static void review_survey(void)
{
    struct evbuffer *waits = tally.waits;
    if (!waits)
        return;
    for (int i = 0; i < below.count; i++) {
        if (below.all[i]->owes_waits && !is_gone(below.all[i]))
            return;
    }
    evbuffer_free(tally.order);
    tally.order = NULL;
    tally.waits = NULL;
    below.pass_up(FRAME_WAITS, waits);
    evbuffer_free(waits);
}

void tally_review(void)
{
    review_fence();
    review_survey();
}

void tally_pass_fence(void)
{
    tally.fences_passed++;
}

void tally_start_survey(const void *order, size_t length)
{
    if (!tally.waits) {
        tally.order = evbuffer_new();
        tally.waits = evbuffer_new();
    }
    evbuffer_drain(tally.order, evbuffer_get_length(tally.order));
    evbuffer_add(tally.order, order, length);
    for (int i = 0; i < below.count; i++)
        below.all[i]->owes_waits = true;
}

void tally_add_fence(struct branch *branch)
{
    branch->fences++;
    review_fence();
}

void tally_add_waits(struct branch *branch, struct evbuffer *waits)
{
    if (tally.waits && branch->owes_waits)
        evbuffer_add_buffer(tally.waits, waits);
    branch->owes_waits = false;
    review_survey();
}

void tally_add_done(struct branch *branch, int stopped_ranks)
{
    if (branch->is_done)
        return;
    branch->is_done = true;
    tally.stopped_ranks += stopped_ranks;
    for (int i = 0; i < below.count; i++) {
        if (!below.all[i]->is_done)
            return;
    }
    below_forward(NULL, FRAME_DONE, &tally.stopped_ranks, sizeof tally.stopped_ranks);
}

void tally_take_standing(struct branch *branch, const struct branch_standing *standing)
{
    if (tally.order && branch->owes_waits && !standing->is_surveying)
        branch_send(branch, FRAME_SURVEY, evbuffer_pullup(tally.order, -1), evbuffer_get_length(tally.order));
    branch->fences = standing->fences;
    review_fence();
}

bool tally_awaits(int node)
{
    const struct branch *branch = below_find(node);
    return tally.waits && branch->owes_waits && !is_gone(branch);
}

bool tally_has_started(void)
{
    return tally.fences_passed > 0;
}

void tally_describe(struct branch_standing *standing)
{
    standing->fences = tally.fences_entered;
    standing->is_surveying = tally.waits != NULL;
}
