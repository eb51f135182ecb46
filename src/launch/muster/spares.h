/* spares.h - choosing the best hosts, when -N asks for fewer than there are.
 *
 * The choice is made by roll calls before the job is planned. So the job itself starts once, on hosts that
 * are settled, and a host that is dropped never gets an agent.
 */
#pragma once

#include <stdint.h>

#include "launch/planner/order.h"

/* Adds the hosts to avoid to those that the order excludes, says so, and records the faults that it finds. It
 * does nothing if there is no spare, or if the order has a mistake, which planning will report. No host is
 * waited for past `deadline`, a time of clock_now(), unless that is 0. */
void spares_choose(struct order *order, int64_t deadline);

/* The same by the history alone, for a dry run. */
void spares_foresee(struct order *order);
