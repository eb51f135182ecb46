/* doubt.h - what else in this process could end a wait. Each question costs system calls. */
#pragma once

#include <stdbool.h>

/* Whether the program has threads that may call MPI while this one sleeps. A library's threads cannot be told
 * from the program's, and count too. */
bool doubt_of_threads(void);

/* Whether a timer is set whose signal the program handles. */
bool doubt_of_timers(void);
