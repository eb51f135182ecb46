/* gather.h - reading the ranks' output, and sending it to the launcher in whole lines.
 *
 * The start of a line waits here for its end. It goes alone only if it looks like a prompt (the rank has
 * written nothing more for a while), if it passes 1 MiB, or if its stream closes.
 *
 * Memory: while the launcher's window is full nothing is read, and the ranks block on their pipes.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Takes over the reading end of a rank's standard output or standard error. */
void gather_add(int rank, int stream, int fd);

/* Reads what a rank has just written on standard error, so that its `last_line` is up to date. */
void gather_catch_up(int rank);

/* The launcher has written out pieces of this cost. */
void gather_note_taken(int64_t cost);

/* Calls back once every stream is closed and sent, which may be at once. */
void gather_await_end(void (*on_end)(void));

/* Whether a slow reader has held a stream up since gather_await_end() or the last such question. What never
 * stops writing would keep the job for ever, so after 1 MiB for each rank the answer is no. */
bool gather_was_held_up(void);

/* Closes each stream as soon as it is empty, whoever still holds its other end. */
void gather_finish(void);
