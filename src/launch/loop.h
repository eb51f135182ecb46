/* loop.h - the event loop of the launcher, a relay or an agent: a process has one. */
#pragma once

#include <event2/event.h>
#include <signal.h>
#include <stdint.h>

extern struct event_base *loop;

enum loop_kind {
    LOOP_MANY_DESCRIPTORS, /* at a cost that does not grow with their number */
    LOOP_ANY_DESCRIPTOR,   /* regular files too */
};

void loop_open(enum loop_kind kind);

/* Calls back for as long as there is something to read. */
struct event *loop_watch(int fd, event_callback_fn callback, void *context);

/* Frees such an event and closes its descriptor. */
void loop_unwatch(struct event *event);

/* A non-blocking connection that the job cannot do without, or -1 if there is none just now. A shortage that
 * lasts some seconds ends the process. */
int loop_accept(int listener);

/* Watches a signalfd for signals that the caller has blocked. With no handlers, nothing is interrupted. */
struct event *loop_watch_signals(const sigset_t *signals, event_callback_fn callback);

struct event *loop_timer(event_callback_fn callback, void *context);

/* Sets a timer, or the time limit of another event, replacing an earlier one. */
void loop_after(struct event *event, int64_t nanoseconds);
