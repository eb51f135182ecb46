/* library.h - the life of the library, which the world model and any number of sessions share.
 *
 * The first user starts the engine. After the last it rests, and is taken down only when the process exits:
 * a session may be opened at any time, and peers go on counting on this end of each ring and link.
 */
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "base/error.h"
#include "base/list.h"

/* The world model, and each open session. Any thread may read it at any time. */
extern atomic_int library_users;

static inline bool library_is_running(void)
{
    return atomic_load_explicit(&library_users, memory_order_relaxed) > 0;
}

/* Whether this is a rank's child, which still shares its rings and sockets and must leave them alone. Exit
 * handlers often finalize MPI, and such a child runs them too. */
bool library_is_in_forked_child(void);

/* Adds a user. Across a network, the first call waits for all ranks. */
struct error *library_enter(void);
void library_leave(void);

/* What a chapter that sets itself up on first use has to do at the end. */
struct finalizer {
    struct list link;
    void (*run)(void);
};

/* Has it run once, newest first, when the last user is about to leave and messages still travel. It may be
 * registered again afterwards. */
void world_at_finalize(struct finalizer *finalizer);

/* For the last user, before it leaves: runs the finalizers, and waits for buffered sends. */
void library_wind_down(void);

/* With no user left: waits until the network has delivered everything, and tells the launcher that this
 * rank has finished. Unless someone calls it, it happens at exit. */
void library_part(void);
