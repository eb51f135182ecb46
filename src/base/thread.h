/* thread.h - threads of the library's own, inside somebody else's program. */
#pragma once

#include <pthread.h>
#include <signal.h>

/* For a call in which another library starts threads, which inherit the mask. Returns the one to restore. */
sigset_t thread_block_signals(void);

/* As pthread_create(). The thread takes no signal but those of its own faults. */
int thread_start_unsignalled(pthread_t *thread, void *(*run)(void *unused));
