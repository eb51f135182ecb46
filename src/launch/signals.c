#include "launch/signals.h"

#include <stddef.h>

#include "base/compiler.h"

static const int ending_signals[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static const int other_signals[] = {SIGUSR1, SIGUSR2, SIGALRM, SIGURG, SIGXCPU, SIGTSTP, SIGCONT};

bool signals_is_ending(int signal)
{
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++) {
        if (ending_signals[i] == signal)
            return true;
    }
    return false;
}

/* A failed write is to be an error with a cause, not a signal. */
sigset_t signals_block(void)
{
    sigset_t passed_on;
    sigemptyset(&passed_on);
    for (size_t i = 0; i < COUNT_OF(ending_signals); i++)
        sigaddset(&passed_on, ending_signals[i]);
    for (size_t i = 0; i < COUNT_OF(other_signals); i++)
        sigaddset(&passed_on, other_signals[i]);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler == SIG_IGN)
        sigdelset(&passed_on, SIGHUP); /* under nohup */

    sigset_t blocked = passed_on;
    sigaddset(&blocked, SIGPIPE);
    sigaddset(&blocked, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &blocked, NULL);
    return passed_on;
}
