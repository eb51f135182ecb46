/* transport.h - what the engine asks of a way to reach other processes.
 *
 * A transport moves packets, whole and in order on each link, and reads remote memory. It never looks inside
 * a packet, and no call waits.
 *
 * Threads: under the library's lock.
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/copy.h"
#include "base/error.h"

/* The way to one process and back. A transport embeds it in a struct of its own. */
struct link {
    const struct transport *transport;
    int process;
    void *user; /* the engine's; NULL at first */
    struct store_race store_race;
};

/* Any link can, sooner or later, take a packet of this size. */
enum { PACKET_ALWAYS_FITS = 768 };

/* Where to write a packet, aligned to 8 bytes. `start` is NULL when there is no room yet. */
struct room {
    void *start;
    int64_t bytes;
};

/* Hands a packet up; it is gone when the call returns. The handler may send. It returns false to say that
 * the link's further packets had better stay where they are until the next poll. */
typedef bool packet_handler(struct link *link, const void *packet, int64_t bytes);

struct transport {
    const char *name;
    struct error *(*open)(packet_handler *handler);
    void (*close)(void);

    /* The link to a process, the same each time, or NULL if this transport does not reach it. */
    struct link *(*link_to)(int process);

    /* Room for a packet of `least` to `most` bytes. It lapses at the next call that is not commit(). */
    struct room (*reserve)(struct link *link, int64_t least, int64_t most);
    /* Sends the packet written there, which is as large as the room. */
    void (*commit)(struct link *link);

    /* Hands up the packets that have come. Says whether there were any. */
    bool (*poll)(void);

    /* Copies from the other process's memory. False if that is not allowed; packets then have to do. */
    bool (*read)(struct link *link, void *to, uint64_t address, int64_t bytes);
};

extern const struct transport shm_transport;
