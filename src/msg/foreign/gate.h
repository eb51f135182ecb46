/* gate.h - a listening TCP socket that lets in only those who know its secret.
 *
 * A caller says the password. Once the owner has time for it, it is told the countersign, so that both ends
 * know whom they talk to before anything else is said. Strangers are hung up on, and only so many that keep
 * silent are waited for.
 */
#pragma once

#include <stdint.h>

#include "base/list.h"
#include "transport/watchlist.h"

enum { GATE_PASSWORD_DIGITS = 32, GATE_COUNTERSIGN_DIGITS = 16 };

/* What a caller needs besides the owner's site. Plain data that travels. */
struct gate_pass {
    char password[GATE_PASSWORD_DIGITS], countersign[GATE_COUNTERSIGN_DIGITS];
    uint16_t port;
};

struct gate {
    struct watched listener;
    struct gate_pass pass;
    /* Takes over the socket of a caller that has said the password. As `on_news` in a struct watched. */
    void (*on_guest)(struct gate *gate, int fd);
    /* May be NULL. Runs when `refusal` keeps a caller waiting, and may close the gate. */
    void (*on_refusal)(struct gate *gate);
    struct list callers; /* that have yet to say it, oldest first */
    int caller_count;
    int refusal; /* the errno value that keeps callers waiting outside, or 0 */
    int loss;    /* the errno value for which a caller was last dropped unheard, or 0 */
};

/* Listens on all interfaces, on a port that the kernel picks. The gate stays in place until it is closed. */
struct error *gate_open(struct gate *gate, void (*on_guest)(struct gate *gate, int fd));
void gate_close(struct gate *gate);

/* Tries again to take in callers, and says why it cannot. */
struct error *gate_check(struct gate *gate);
