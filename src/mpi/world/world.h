/* world.h - the world model: starting and ending MPI. */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"
#include "mpi/world/library.h"

enum world_state { WORLD_NOT_STARTED, WORLD_RUNNING, WORLD_FINALIZED };

/* Any thread may read it at any time. It stays WORLD_RUNNING while MPI_Finalize runs callbacks. */
extern _Atomic enum world_state world_state;

static inline bool world_is_running(void)
{
    return atomic_load_explicit(&world_state, memory_order_relaxed) == WORLD_RUNNING;
}

/* Under MPI_THREAD_MULTIPLE this returns with the lock on, and held. */
struct error *world_init_thread(int required, int *provided);
struct error *world_init(void);

/* The error for a call that comes too early or too late. */
COLD __attribute__((returns_nonnull)) struct error *world_absence(void);

/* If an attribute's delete callback fails, MPI keeps running. */
struct error *world_finalize(void);

/* Ends the whole job, whichever communicator the program named. */
_Noreturn void world_abort(int status);

void world_initialized(bool *is_initialized);
void world_finalized(bool *is_finalized);
void world_query_thread(int *provided);
void world_is_thread_main(bool *is_main);

/* MPI_Pcontrol is there for profilers to intercept. The standard has the library itself do nothing. */
static inline void world_pcontrol(void)
{
}
