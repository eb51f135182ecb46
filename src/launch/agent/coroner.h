/* coroner.h - the agent's end of base/last_words.h: the backtrace of the node's first rank to crash or abort.
 *
 * That rank stays alive until its backtrace is ready, so nothing that follows from its death can be reported
 * ahead of it. Ranks that crash meanwhile wait until it has been reported, so that the report is of the one
 * with the backtrace. In a job that survives deaths, the first gets little time and the others do not wait.
 */
#pragma once

#include "base/last_words.h"
#include "launch/agent/node.h"

struct hearing {
    int line;         /* the socket for the caller, which stays the coroner's; -1 if it may die at once */
    int milliseconds; /* after which it may die in any case */
};

struct hearing coroner_hear(struct local_rank *rank, pid_t caller, const struct last_words *words);

/* Whether a rank has failed and is yet to be reported, which takes a few seconds at most. */
bool coroner_is_busy(void);

/* For each failure that the node reports: adds what is known of that rank's end. */
void coroner_complete(struct failure *failure);
