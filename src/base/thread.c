#include "base/thread.h"

#include "base/compiler.h"

/* A fault whose signal is blocked kills at once, and would get past the handler that reports it. */
static sigset_t signals_for_program(void)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS};
    sigset_t signals;
    sigfillset(&signals);
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        sigdelset(&signals, faults[i]);
    return signals;
}

sigset_t thread_block_signals(void)
{
    sigset_t blocked = signals_for_program();
    sigset_t before;
    pthread_sigmask(SIG_BLOCK, &blocked, &before);
    return before;
}

void thread_restore_signals(const sigset_t *before)
{
    pthread_sigmask(SIG_SETMASK, before, NULL);
}

int thread_start_unsignalled(pthread_t *thread, void *(*run)(void *context), void *context)
{
    sigset_t before = thread_block_signals();
    int failure = pthread_create(thread, NULL, run, context);
    thread_restore_signals(&before);
    return failure;
}
