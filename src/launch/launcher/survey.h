/* survey.h - snapshots of what every rank waits for, to find those whose budget holds the job up.
 *
 * They are taken only while an agent asks, so a healthy job causes no traffic, and ever more rarely while
 * they show that the job is getting on.
 */
#pragma once

#include "launch/plan.h"

void survey_open(const struct plan *plan);

/* Has one taken in due course. */
void survey_request(void);

/* Takes the body of the FRAME_WAITS that answers it, and sends relief where only that can help. */
void survey_evaluate(struct evbuffer *waits);
