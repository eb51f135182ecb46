/* clocks.h - how this node's clocks really behave, whatever clock_getres() promises.
 *
 * A process that is preempted sees the clock jump, but never sees it stand still. So a clock counts as coarse
 * only if it gave the same reading over and over, and no load on the node can make a fine clock look so.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "doctor/check/finding.h"

enum clock_kind { MONOTONIC_CLOCK, REALTIME_CLOCK, CLOCK_KINDS };

/* Times are in nanoseconds. */
struct clock_facts {
    int64_t step;    /* the smallest advance from one reading to the next; 0 if it never advanced */
    int64_t setback; /* the largest move backwards */
    int64_t cost;    /* of one reading, at best */
    int64_t repeats; /* the percentage of readings that equalled the one before */
};

int64_t clocks_read(clockid_t clock);

typedef int64_t clock_reader(void);

/* Measures again while the clock looks faulty, and gives the best outcome. */
struct clock_facts clocks_measure_one(clock_reader *read);
void clocks_measure(struct clock_facts facts[CLOCK_KINDS]);

bool clocks_are_sound(const struct clock_facts facts[CLOCK_KINDS]);

/* Adds at most one finding: the clocks share their source, and so their faults. */
void clocks_judge(const struct clock_facts facts[CLOCK_KINDS], struct findings *findings);
