/* thread.h - threads of the library's own, inside somebody else's program. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* For around a call that may start threads, such as loading another library. They inherit the mask, and so
 * never take a signal that is meant for the program. The first returns what the second takes. */
sigset_t thread_block_signals(void);
void thread_restore_signals(const sigset_t *before);

/* As pthread_create(). The thread takes no signal but those of its own faults. */
int thread_start_unsignalled(pthread_t *thread, void *(*run)(void *context), void *context);
