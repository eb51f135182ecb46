/* attendant.h - a thread that makes progress while the program is outside the library.
 *
 * It sleeps until something arrives, and stands aside while the program makes progress itself. It takes no
 * signal but those of its own faults, and posts no wait: to the agent, the rank is still running.
 *
 * Threads: the first hire switches the library's lock on for good. From then on handlers of requests and
 *          tasks may run on the attendant's thread, so they may not call the program; a task that might is
 *          given to progress_defer_to_program(). What sends on its own when a message comes must still count
 *          itself in sketch_background_operations.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

/* Counted. A hire that fails needs no dismissal. Neither waits, and a task may dismiss. */
struct error *attendant_hire(void);
void attendant_dismiss(void);

/* The rest is for the engine. */

/* The program is making progress, or has just woken to do so. */
void attendant_relieve(void);

/* Whether its thread exists, hired or not. */
bool attendant_exists(void);

/* Ends the thread, if there is one. */
void attendant_teardown(void);
