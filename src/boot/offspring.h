/* offspring.h - having a job spawned, and being one. */
#pragma once

#include "base/commission.h"

/* Returns at once, with a socket on which one struct spawn_answer comes in the end; the rank's bell rings
 * then. The caller closes it. May add to the commission. */
struct error *offspring_request(struct commission *commission, int *answer_fd);

/* False while it has not come. */
bool offspring_read_answer(int answer_fd, struct spawn_answer *answer);

/* By each rank of a spawned job, once all have met the parents. From then on, a failure ends the family. */
struct error *offspring_arrive(void);
