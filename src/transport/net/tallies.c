#include "transport/net/tallies.h"

#include <inttypes.h>

#include "base/clock.h"
#include "transport/jobs.h"
#include "transport/net/outages.h"
#include "transport/net/words.h"

enum { ROUND_SECONDS = 3 };

/* Tallies pile up before a peer that computes, so they get ever rarer. */
static bool is_due(struct tally *tally)
{
    if (tally->confirmed == tally->sent)
        return false;
    tally->rounds_unconfirmed++;
    return (tally->rounds_unconfirmed & (tally->rounds_unconfirmed - 1)) == 0;
}

void tallies_send(void)
{
    static int64_t last_round;
    if (!fabric_traits.loses_silently)
        return;
    int64_t now = clock_now();
    if (last_round == 0)
        last_round = now;
    if (now - last_round < ROUND_SECONDS * SECOND)
        return;
    last_round = now;
    for (int process = 0; process < jobs_process_count(); process++) {
        struct net_link *link = links_peek(process);
        if (link && link->state == LINK_SOUND && is_due(&link->tally))
            words_say(link, FRAME_TALLY, link->tally.sent);
    }
}

void tallies_hear(struct net_link *link, int kind, int64_t count)
{
    if (kind == FRAME_RECEIPT) {
        link->tally.confirmed = count;
        link->tally.rounds_unconfirmed = 0;
    } else if (link->tally.heard >= count) {
        words_say(link, FRAME_RECEIPT, count);
    } else {
        outages_begin(link, error_new(MPI_ERR_OTHER,
                                      "a connection broke, and lost %" PRId64 " of %" PRId64 " packets",
                                      count - link->tally.heard, count));
    }
}
