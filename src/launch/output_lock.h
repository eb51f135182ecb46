/* output_lock.h - taking turns at the user's output, so that the launchers of a family tear no line.
 *
 * Threads: the loop makes or adopts the lock, and the writer's thread takes it.
 * Death:   it is a lock on a file, and so goes with its holder.
 */
#pragma once

#include "base/error.h"

/* The descriptor for a member to inherit and adopt. */
struct error *output_lock_share(int *fd);
void output_lock_adopt(int fd);

/* These do nothing in a launcher that is alone. */
void output_lock_take(void);
void output_lock_release(void);
