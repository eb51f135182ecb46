/* sample.h - a look at the stack of a process that goes on running.
 *
 * A signal or a stop by ptrace could make a system call fail with EINTR, so neither is used. The kernel shows
 * where a sleeping thread is, and its profiler copies the stack of a running one. Either may be forbidden.
 */
#pragma once

#include "tracer/process.h"

/* Of the main thread. The stack stays empty if no sample could be had. */
void sample_stack(Dwfl *process, pid_t pid, struct stack *stack);
