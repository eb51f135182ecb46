/* start_method.h - choosing how the agents get onto their hosts. */
#pragma once

#include "launch/planner/allocation.h"
#include "launch/planner/order.h"

/* For a plan that has its hosts. */
struct error *start_method_choose(const struct order *order, enum scheduler scheduler, struct plan *plan);
