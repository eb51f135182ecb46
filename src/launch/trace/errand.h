/* errand.h - one run of the program lib/keel/tracer, watched from the event loop.
 *
 * Debug information can be huge, damaged, or on a file system that hangs. So it is read in a process that can
 * be killed, and libdw is not loaded by a job that goes well.
 *
 * Death: the caller's process reaps the tracer with its other children.
 */
#pragma once

#include <event2/buffer.h>
#include <stdbool.h>
#include <stdint.h>

struct errand {
    const char *task; /* see launch/trace/tasks.h */
    const void *input;
    size_t input_bytes;
    int line;            /* a descriptor to hand on, which the caller keeps; or -1 */
    int64_t nanoseconds; /* after which the tracer is killed */
    /* Called once, from the loop, with all that the tracer wrote: nothing, if it could not be started. */
    void (*on_done)(struct evbuffer *output, void *context);
    void *context;
};

void errand_start(const struct errand *errand);
