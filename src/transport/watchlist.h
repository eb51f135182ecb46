/* watchlist.h - sockets, apart from the fabric's, whose news ends a rank's sleep.
 *
 * Only a change is news: whoever watches a socket reads or writes until it would block.
 *
 * Threads: under the library's lock.
 */
#pragma once

#include <stdbool.h>

#include "base/error.h"

struct watched {
    int fd;
    /* May be NULL. It may be called from within a poll, so it neither sends nor waits. */
    void (*on_news)(struct watched *watched);
};

/* `watched` stays in place until it is removed, which comes before its descriptor is closed. */
struct error *watchlist_add(struct watched *watched);
void watchlist_remove(struct watched *watched);

/* Readable when there is news; -1 while nothing is watched. */
int watchlist_fd(void);

/* Calls back for the news, and rings the rank's bell if there was any. */
void watchlist_serve(void);

/* The same for a rank that polls and never sleeps. It does nothing most of the time. */
void watchlist_glance(void);
