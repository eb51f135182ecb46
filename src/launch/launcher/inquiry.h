/* inquiry.h - the proof that ranks are stuck, from a series of snapshots. It reads nothing but its arguments.
 *
 * The suspects are ranks that await only each other. One snapshot proves nothing: it is not taken in an
 * instant, and cannot show a packet on its way. So each suspect is asked to look for work once more, which
 * empties its rings and reads its news, and then to say how many more packets it has sent to suspects over
 * the network than it has had from them. A rank that is stopped or starved just does not answer.
 *
 * If all have answered, none has moved since it was first seen, and the answers add up to zero, then nothing
 * is in flight among them and none can be the first to move. For a deadlock that must be found several times
 * over, because news from a suspect (base/news.h) travels the same channels as the surveys, up and down
 * again. A larger budget ends no job, so for that once is enough, and so is a long stall with no proof.
 */
#pragma once

#include "launch/waitgraph.h"

enum { INQUIRY_CONFIRMATIONS = 3 };

/* A zeroed one has no suspects. */
struct inquiry {
    uint32_t number;        /* of the latest question */
    bool seeks_only_relief; /* no deadlock is looked for any more */
    bool is_question_new;
    bool is_about_relief;
    int confirmations; /* of the present suspects */
    uint8_t *suspects; /* a bit for each rank, or NULL */
    uint32_t *serials; /* of their waits */
};

enum inquiry_state {
    INQUIRY_IDLE,
    INQUIRY_PRESSING, /* a question about relief should go out at once; never twice in a row */
    INQUIRY_ADVANCED, /* the next snapshot should follow soon */
    INQUIRY_HELD_UP,  /* by a rank that has not answered, or by a packet in flight */
    INQUIRY_RELIEF,   /* is due to the suspects that need it */
    INQUIRY_PROVED,
};

/* Marks the snapshot's live ranks, and takes the inquiry a step on. */
enum inquiry_state inquiry_review(struct inquiry *inquiry, struct waiter *snapshot, int count);

void inquiry_drop_suspects(struct inquiry *inquiry);

static inline size_t inquiry_suspects_bytes(int count)
{
    return (count + 7) / 8;
}
