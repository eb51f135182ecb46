/* status.h - the launcher's answer to `keel status`. */
#pragma once

#include "launch/plan.h"

/* Names the job's desks (launch/desk.h) in the plan, and opens the launcher's own. */
void status_open(struct plan *plan);

/* Somebody waits at a desk. */
void status_request(void);
