/* crew.h - the lives of a node's ranks: starting them, signalling them, and judging how they end. */
#pragma once

#include "launch/protocol.h"

/* Starts the ranks, a few in each turn of the loop. `on_all_ended` is called once, when none is left. */
void crew_start(void (*on_all_ended)(void));

/* The signal goes to each rank's process group, and so to what a wrapper has started too. */
void crew_signal(int signal);

/* Ranks get a moment to finish what they are saying, then SIGTERM, then SIGKILL: under a second in all. */
void crew_end(enum ending ending);

/* Looks for MPI programs that have died under a wrapper that goes on. Call it now and then. */
void crew_check_wrapped(void);

/* Not counting a rank that had failed by itself. */
int crew_stopped_count(void);
