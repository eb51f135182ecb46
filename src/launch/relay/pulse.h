/* pulse.h - the heartbeat between a relay and its parent.
 *
 * It is a TCP connection that carries nothing, and that the kernel at each end probes once a second. So a
 * process that is stopped, starved or suspended keeps its pulse, and one that dies loses it at once. Unlike
 * the retransmission of data, probes neither back off nor wait behind output.
 *
 * When a host is cut off, with a limit of S seconds on silence:
 *
 *     S-3 to S-2   both ends notice. The parent calls the relays below the silent one
 *     + grace      a relay that nobody has called ends its ranks
 *     + skew       the parent can be sure of that, and tells the survivors
 *
 * A child of the launcher gets no grace, since there is nobody higher up to call it.
 *
 * The words that open the connection are data, which TCP may repeat only after twice the length of a break.
 * So a lenient end allows 2S until its own have been acknowledged. Only then has it settled, and keeps the
 * times above.
 */
#pragma once

#include <event2/event.h>
#include <stdbool.h>

enum {
    PULSE_SKEW_MILLISECONDS = 1600,  /* two kernels notice one cut within this, and ranks are killed */
    PULSE_GRACE_MILLISECONDS = 3000, /* the skew, and time to find that a second relay is gone too */
};

struct pulse {
    /* Called once, with the pulse closed. Without `is_silent`, the other end has hung up. */
    void (*on_stop)(struct pulse *pulse, bool is_silent);
    void (*on_settled)(struct pulse *pulse); /* or NULL */
    bool is_lenient;

    struct event *event; /* NULL unless it is watched */
    int silence_seconds;
};

/* Take over a connection, at the relay's end and at its parent's. The first three members must be set. */
void pulse_watch(struct pulse *pulse, int fd, int silence_seconds);
void pulse_watch_child(struct pulse *pulse, int fd, int silence_seconds);

/* These two do nothing to a pulse that is not watched. The second leaves the other end unaware. */
void pulse_close(struct pulse *pulse);
void pulse_abandon(struct pulse *pulse);
