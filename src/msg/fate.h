/* fate.h - what deaths and revocations have done to a communicator.
 *
 * A revocation ends all traffic in the communicator's contexts. A member's death ends the traffic with that
 * member, wildcard receives until it is acknowledged, and all traffic in the contexts of collectives: a
 * collective cannot know whether the rank that it waits for has given up.
 *
 * "Ends" means that what has not been matched fails, now and later. What has been matched runs to its end,
 * unless the peer is dead, so no buffer is handed back while a live rank reads it.
 */
#pragma once

#include "base/error.h"
#include "base/list.h"
#include "msg/team.h"

struct fate {
    uint64_t context;
    struct list link;
    struct ranks *local, *remote; /* `remote` is NULL but in an intercommunicator */
    bool is_revoked;
    bool is_deserted;    /* all of `remote` are of other jobs, and gone */
    struct ranks failed; /* the dead members of both groups, as processes, in the order heard */
    int acknowledged;    /* how many of those, from the first */
};

/* False for as long as no communicator here is revoked or has a dead member. Fast paths test nothing else. */
extern bool fate_is_clouded;

/* The fate and the groups stay in place until fate_close(). What has been heard already applies. */
void fate_open(struct fate *fate, uint64_t context, struct ranks *local, struct ranks *remote);
void fate_close(struct fate *fate);

/* By any of its contexts, or NULL. */
struct fate *fate_find(uint64_t context);

/* Whether the process is a member of any other communicator. */
bool fate_another_includes(const struct fate *fate, int process);

/* A process of this job that tells apart the communicators of one split, which share their context but no
 * member. */
int fate_first_member(const struct fate *fate);

/* Takes effect here at once, and at every other member that lives. */
void fate_revoke(struct fate *fate);

/* For a member that an agreement has counted as failed, which may only have finalized. */
void fate_note_failure(struct fate *fate, int process);

/* Raises `acknowledged` to `count`, or as far as there are failures. */
void fate_acknowledge(struct fate *fate, int count);

/* A new MPIX_ERR_REVOKED or MPIX_ERR_PROC_FAILED if traffic with `rank` has been ended, otherwise NULL.
 * `rank` may be MPI_ANY_SOURCE. */
COLD struct error *fate_error(uint64_t context, const struct ranks *targets, int rank);

/* The same, quickly. */
static inline struct error *fate_check(const struct team *team, int rank)
{
    return unlikely(fate_is_clouded) ? fate_error(team->context, team->targets, rank) : NULL;
}

static inline bool fate_has_ended(const struct team *team, int rank)
{
    struct error *error = fate_check(team, rank);
    if (likely(!error))
        return false;
    error_free(error);
    return true;
}

/* The rest is for the engine. */

/* As fate_error(), for a process or MPI_ANY_SOURCE. */
NOINLINE struct error *fate_process_error(uint64_t context, int process);

NOINLINE bool fate_has_revoked(uint64_t context);

/* What has arrived can still be received after its sender's death, but not after a revocation. */
static inline bool fate_hides_messages(uint64_t context)
{
    return unlikely(fate_is_clouded) && fate_has_revoked(context);
}

/* Applies what has been heard, and ends what cannot go on. `first_new_death` is a place in bulletin_dead. */
void fate_review(int first_new_death);

/* The same with no new death, from where nothing may be ended just now. */
void fate_review_soon(void);
