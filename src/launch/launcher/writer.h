/* writer.h - writing to the launcher's standard output and standard error without stopping the event loop.
 *
 * Those descriptors are shared with the shell, so they cannot be made non-blocking. A thread of its own
 * writes to both, in the order given, and a reader that has stalled holds up neither signals nor --timeout.
 */
#pragma once

#include <event2/buffer.h>
#include <stdbool.h>
#include <stdint.h>

/* The callback runs in the loop. `cost` adds up what has been written since its last call. `reason` is 0, or
 * the errno value of a write that failed, after which that stream's output is dropped. */
void writer_open(void (*on_written)(int64_t cost, int reason));

/* Takes over `bytes`. The cost is positive. */
void writer_put(int fd, struct evbuffer *bytes, int64_t cost);

bool writer_is_idle(void);
