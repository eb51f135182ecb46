/* pins.h - transfers straight between the programs' buffers, and the memory that is registered for them.
 *
 * A buffer is registered for one transfer and no longer, so nothing here can go stale. When the bound is
 * reached or the fabric refuses, a transfer steps down: it waits for those in flight that are sure to end,
 * tries again, and is then refused, whereupon the engine sends the data in packets.
 *
 * libfabric cannot call a read back, and one from a dead peer may go on writing at any later time. So in a
 * job that survives deaths, reads land in a buffer of Keel's own, which can be left to the fabric.
 */
#pragma once

#include "transport/net/links.h"

enum { MOST_REGIONS = 256, MOST_READS = 32 };

struct pin {
    struct region *region; /* NULL if nothing is registered */
    int64_t bytes;
};

/* Registers memory if the bound and the fabric allow it now. */
bool pins_take(struct pin *pin, const void *start, int64_t bytes, enum access access);
void pins_release(struct pin *pin);

/* Registers memory for others to write and read until pins_conceal(), or returns NULL. */
struct ticket *pins_show(void *start, int64_t bytes);

/* The calls of struct transport. */
enum attempt pins_expose(struct link *link, const void *start, int64_t bytes, bool reader_is_ready,
                         struct ticket **ticket);
void pins_conceal(struct ticket *ticket);
enum attempt pins_read(struct link *link, void *to, const struct ticket *ticket, int64_t bytes,
                       read_handler *on_end, void *context);

/* Drops the reads from a link, without a word to their handlers. */
void pins_forget(struct net_link *link);

/* Starts the reads that can go on, and says whether any did. */
bool pins_advance(void);

/* Whether a read waits for the fabric to take it. */
bool pins_have_backlog(void);

/* After the fabric is closed. */
void pins_teardown(void);
