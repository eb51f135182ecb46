/* universe.h - the hosts that a family may use, and how many ranks run on each. */
#pragma once

#include "base/commission.h"
#include "launch/plan.h"

/* Where a job's ranks are. A zeroed one has none. */
struct seats {
    int count;
    int *hosts; /* for each rank: a position in the universe, or NO_HOST once it has left */
};

/* Takes the universe from the head's plan, and seats that job. */
void universe_open(const struct plan *plan, struct seats *seats);

/* Seats a job's next ranks, and writes into the commission where. `hosts` is a list of them. NULL or an empty
 * list means free slots first, in the order of the hosts, and then as many again. */
struct error *universe_seat(const char *hosts, int count, struct seats *seats, struct commission *commission);

/* How many ranks are seated. */
int64_t universe_population(void);

void universe_vacate(struct seats *seats, int rank);
void universe_vacate_all(struct seats *seats);

/* It gets no more ranks, unless they ask for it. */
void universe_avoid(const char *name);

/* The same for a host that could not be reached. Ranks that run there show that this was a passing fault. */
void universe_avoid_if_vacant(const char *name);
