/* sharing.h - finding the job's other hosts that have this host's processors, as containers on one machine
 * may.
 */
#pragma once

#include "launch/machine.h"

/* Every node calls it, and it is a fence. The callback is told how many ranks those hosts run. */
void sharing_count(const struct machine *machine, void (*on_counted)(int other_ranks));
