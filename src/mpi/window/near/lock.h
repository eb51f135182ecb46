/* lock.h - the lock of a member of a near window, in its control block.
 *
 * A writer names itself and then looks for readers; a reader lists itself and then looks for a writer. One of
 * them sees the other, and steps back. Readers give way to a waiting writer, but only for a moment, so a
 * writer rarely starves and never causes a deadlock just by waiting.
 *
 * Death: the block names every holder, so a wait that a dead one blocks ends with an error.
 */
#pragma once

#include "mpi/window/state.h"

enum { READER_PATIENCE_MILLISECONDS = 20 };

struct error *near_lock(struct win *win, int rank, bool is_exclusive);
void near_unlock(struct win *win, int rank, bool is_exclusive);
