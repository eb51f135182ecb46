/* layout.h - how many ranks each program has, and on which hosts. */
#pragma once

#include "launch/planner/allocation.h"
#include "launch/planner/deal.h"

/* Settles the plan's size and the counts that its programs' demands leave open, and seats the ranks. The
 * caller clears the seating, after an error too. */
struct error *layout_make(const struct order *order, const struct allocation *allocation, struct plan *plan,
                          struct seating *seating);

/* How many programs there are from this one up to the next that names hosts. */
int layout_party_size(const struct order *order, int first);
