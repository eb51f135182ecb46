/* patron.h - spawning for a rank that has no agent: it starts the new job's launcher itself.
 *
 * Threads: one for each such launcher waits for what it says. It ends this process if the job fails.
 * Death:   the launcher sees its socket close, and ends the job.
 */
#pragma once

#include "base/commission.h"

/* Takes over `answer_fd`, on which a struct spawn_answer is sent in the end. Adds to the commission. */
struct error *patron_launch(struct commission *commission, int answer_fd);

/* Returns when all those jobs have ended well. */
void patron_await_all(void);

/* Before reporting the loss of a process: if a spawned job has failed, its launcher's report is the better
 * one, and this does not return. */
void patron_defer_report(void);
