/* outages.h - failures of the fabric, between the moment they show and the verdict on them.
 *
 * Most often the peer has died. Only its agent knows that, and why, so a rank draws no conclusion: the link
 * falls mute and all other traffic goes on. Either the job is then ended, or the death is announced and the
 * link forgotten. If neither happens in good time, the network has broken between live ranks.
 */
#pragma once

#include "transport/net/links.h"

/* These take over the error. NULL stands for a peer that the fabric does not name. */
void outages_begin(struct net_link *link, struct error *error);
void outages_begin_at(struct endpoint *endpoint, struct error *error);

/* Something that the peer sent is lost, so to drop it in silence would hang the job. */
COLD void outages_begin_on_damage(struct net_link *link);

/* The slow half of what follows. */
COLD bool outages_try_to_connect(struct net_link *link);

/* Whether the fabric may be given something for the link, which is connected on first use. */
static inline bool outages_allow(struct net_link *link)
{
    return likely(link->state == LINK_SOUND && link->endpoint) || outages_try_to_connect(link);
}

/* The fabric has not taken a link's first packet. It may say the same of a peer that computes and of one that
 * it cannot reach, so there is no verdict: if this lasts, the user is told once. */
COLD void outages_note_no_contact(struct net_link *link);

/* The link's process has died, which explains its outage and those that name no peer. */
void outages_excuse(struct net_link *link);

/* Ends the job if an outage has gone unexplained for too long. Called at each poll. */
void outages_watch(void);

void outages_teardown(void);
