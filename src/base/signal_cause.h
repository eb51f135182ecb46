/* signal_cause.h - the cause id and the cure for a process that died of a signal. */
#pragma once

struct signal_cause {
    int signal;
    const char *cause, *cure;
};

/* Never NULL. Safe in a signal handler. */
const struct signal_cause *signal_cause_of(int signal);
