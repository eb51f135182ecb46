/* apply.h - carrying out an order on this process's memory. */
#pragma once

#include "mpi/window/served/order.h"
#include "mpi/window/state.h"

/* Whether the order stays within the window. */
bool order_is_allowed(const struct win *win, const struct order *order);

/* For an order that moves data within its parcel. Stores what it fetches, and returns how many bytes. */
int64_t order_apply(const struct order *order, char *fetched);

/* What follows the order in its parcel. */
const struct order *order_after(const struct order *order);
