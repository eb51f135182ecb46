/* deadlock.h - a deadlock in the words of a report. It reads nothing but its arguments.
 *
 * The snapshot has places, has been marked by waitgraph_mark_live(), and has a deadlocked rank.
 */
#pragma once

#include "launch/failure.h"
#include "launch/launcher/survey.h"

/* The calls that ranks disagree on if there are such, otherwise the cycle; and any near miss. */
struct failure deadlock_describe(const struct snapshot *snapshot);

/* The same, with what stands in the way of a proof. */
struct failure deadlock_describe_suspicion(const struct snapshot *snapshot);
