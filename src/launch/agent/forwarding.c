#include "launch/agent/forwarding.h"

#include <signal.h>

#include "base/clock.h"
#include "launch/agent/crew.h"

enum { ECHO_SECONDS = 2 };

/* The last one of each number that the ranks got. */
static struct delivery {
    enum frame_kind route;
    int64_t echoes_until;
} deliveries[NSIG];

/* All signals are blocked here, so one that was sent to every process is still pending. */
static bool take_own_signal(int signal)
{
    sigset_t wanted;
    sigemptyset(&wanted);
    sigaddset(&wanted, signal);
    return sigtimedwait(&wanted, NULL, &(struct timespec){0}) == signal;
}

/* `scancel --full` signals both the launcher and its step. */
static bool is_echo(enum frame_kind route, struct delivery *last)
{
    bool is_late_twin = last->route != route && clock_now() < last->echoes_until;
    *last = (struct delivery){route, is_late_twin ? 0 : clock_now() + ECHO_SECONDS * SECOND};
    return is_late_twin;
}

void forwarding_pass_on(enum frame_kind route, int signal)
{
    if (signal <= 0 || signal >= NSIG)
        return;
    bool has_reached_ranks = route == FRAME_SITE_SIGNAL && take_own_signal(signal);
    if (!is_echo(route, &deliveries[signal]) && !has_reached_ranks)
        crew_signal(signal);
}
