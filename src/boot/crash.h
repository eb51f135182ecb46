/* crash.h - catching the signals of a crash, for just long enough to tell the agent.
 *
 * Under `keel run`, the handler is installed when the library is loaded, and only where the action is the
 * default; under another launcher, in MPI_Init. A handler that the program installs later replaces it. The
 * process still dies of its own signal.
 */
#pragma once

/* For MPI_Init, by which time a Fortran program has set its handlers and a daemon has forked. */
void crash_watch_rank(void);
