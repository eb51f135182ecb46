#include "msg/team.h"

#include "base/numbers.h"
#include "base/random_name.h"
#include "msg/arrival.h"
#include "msg/fate.h"
#include "msg/sketch.h"

/* Each process counts on from a random point of the 2^62, so nobody has to be asked, not even in another
 * job. The odds that two given communicators share their contexts are one in 2^62. */
uint64_t team_new_context(void)
{
    static uint64_t last;
    if (last == 0)
        last = random_name_number();
    return ++last * CONTEXTS_PER_COMM;
}

void team_discard_messages(const struct team *team)
{
    /* Senders that await an answer take their messages back. One from here would pass for a match. */
    if (fate_has_revoked(team->context)) {
        arrival_discard_revoked();
        return;
    }
    struct envelope anything = {team->context, MPI_ANY_SOURCE, MPI_ANY_TAG};
    for (struct arrival *arrival = arrival_find(anything); arrival; arrival = arrival_find(anything)) {
        arrival_claim(arrival);
        arrival_discard(arrival);
    }
}

void team_describe(const struct team *team, int source, int tag, struct wait *wait)
{
    int process = source == MPI_ANY_SOURCE ? source : ranks_at(team->targets, source);
    sketch_add_transfer(wait, SUBJECT_RECEIVE, team->context, process, tag);
    if (source != MPI_ANY_SOURCE) {
        wait_add_span(wait, process, process);
        return;
    }
    for (int i = 0; i < team->targets->run_count; i++) {
        const struct rank_run *run = &team->targets->runs[i];
        int last = run->first + (run->count - 1) * run->stride;
        wait_add_span(wait, (int)smaller(run->first, last), (int)larger(run->first, last));
    }
}
