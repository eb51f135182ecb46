#include "base/signal_cause.h"

#include <signal.h>

static const struct signal_cause signal_causes[] = {
    {SIGSEGV, "app-segfault",
     "check pointers and array bounds; a build with -fsanitize=address or -fcheck=bounds finds the first "
     "misuse"},
    {SIGBUS, "app-bus-error", "look for a mapped file that was cut short, or whose file system is full"},
    {SIGFPE, "app-floating-point-exception",
     "look for an integer division by zero, or an invalid operation with traps on"},
    {SIGILL, "illegal-instruction", "rebuild for this node's processor, without another machine's -march"},
    {SIGABRT, "app-abort", "read the rank's last lines of output"},
    {SIGKILL, "killed", "find out who sent it: a person, a scheduler or a watchdog"},
    {SIGXCPU, "time-limit", "raise the limit on processor time, `ulimit -t`"},
    {SIGXFSZ, "file-size-limit", "raise `ulimit -f`"},
    {0, "killed", "find out who sent the signal, or have the program handle it"},
};

const struct signal_cause *signal_cause_of(int signal)
{
    const struct signal_cause *known = signal_causes;
    while (known->signal != 0 && known->signal != signal)
        known++;
    return known;
}
