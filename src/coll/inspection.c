#include "coll/inspection.h"

#include "base/clock.h"
#include "coll/execution.h"
#include "coll/mismatch.h"
#include "coll/tag.h"
#include "msg/arrival.h"

enum { MILLISECONDS_BETWEEN_INSPECTIONS = 100 };

static bool will_receive_from(const struct execution *execution, int sender)
{
    for (int64_t i = execution->next_step; i < execution->schedule.count; i++) {
        const struct step *step = &execution->schedule.steps[i];
        if (step->kind == STEP_RECEIVE && step->peer == sender)
            return true;
    }
    return false;
}

/* What the messages that nobody has received say about the other members' calls. */
static struct error *find_mismatch(const struct execution *execution)
{
    const struct team *team = execution->team;
    int tag = execution->tag;
    if (tag & TAG_PERSISTENT) /* an early message may be for its next run */
        return NULL;
    if (execution->request.error || (tag & TAG_KIND_MASK) == TAG_SETUP ||
        !arrival_find((struct envelope){team->context, MPI_ANY_SOURCE, MPI_ANY_TAG}))
        return NULL;
    const struct arrival *early = arrival_find((struct envelope){team->context, MPI_ANY_SOURCE, tag});
    if (early && tag_has_common_root(tag) && !will_receive_from(execution, early->entry.envelope.source))
        return mismatch_of_roots(team->rank, tag, execution->root, early->entry.envelope.source);
    return mismatch_find_other_call(team, tag);
}

bool inspection_run(void)
{
    static int64_t next_inspection;
    if (list_is_empty(&execution_parked) || clock_now() < next_inspection)
        return false;
    for (struct list *link = execution_parked.next; link != &execution_parked; link = link->next) {
        struct execution *execution = CONTAINER_OF(link, struct execution, among_parked);
        struct error *error = find_mismatch(execution);
        if (error) {
            execution_abandon(execution, error);
            return true;
        }
    }
    next_inspection = clock_now() + MILLISECONDS_BETWEEN_INSPECTIONS * MILLISECOND;
    return false;
}
