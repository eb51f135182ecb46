#include "launch/relay/site_signals.h"

#include <sys/signalfd.h>
#include <unistd.h>

#include "launch/loop.h"
#include "launch/relay/below.h"
#include "launch/signals.h"

/* For whoever signals every process to get round to the agent. */
static const struct timeval HEAD_START = {.tv_usec = 200000};

static sigset_t untold; /* as at the agent, a signal that is pending absorbs its like */

static void tell_agent(int fd, short what, void *number)
{
    int signal = (int)(intptr_t)number;
    sigdelset(&untold, signal);
    branch_send(below_find(below.plan->first_host), FRAME_SITE_SIGNAL, &signal, sizeof signal);
}

static void on_signal(int fd, short what, void *context)
{
    struct signalfd_siginfo received;
    if (read(fd, &received, sizeof received) != sizeof received || !below.plan)
        return;
    int signal = (int)received.ssi_signo;
    if (!sigismember(&untold, signal))
        event_base_once(loop, -1, EV_TIMEOUT, tell_agent, (void *)(intptr_t)signal, &HEAD_START);
    sigaddset(&untold, signal);
}

/* Slurm suspends and resumes a whole step by itself. */
void site_signals_watch(void)
{
    sigset_t signals = signals_block();
    sigdelset(&signals, SIGTSTP);
    sigdelset(&signals, SIGCONT);
    loop_watch_signals(&signals, on_signal);
}
