/* minder.h - a thread that does one chore if the program stays out of the transport for too long.
 *
 * Unlike the engine's attendant it needs no lock on the library, which would slow every call. The network
 * transport is lent to it instead, from minder_lend() to minder_take_back(). In between, no other thread
 * may touch the fabric, the slots or the state of a link.
 *
 * Threads: under the library's lock, but the chore itself may call minder_cancel_alarm().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Has the chore done once the time, which is under a second, is up and the transport is lent. It replaces an
 * earlier alarm. False if the thread, which the first call starts, cannot be had, or the process is
 * exiting. */
bool minder_set_alarm(int64_t nanoseconds, void (*chore)(void));
void minder_cancel_alarm(void);

void minder_lend(void);

/* Waits if the chore is being done. It costs one load when nothing is lent. */
void minder_take_back(void);

bool minder_exists(void);

/* Ends the thread for good. */
void minder_teardown(void);
