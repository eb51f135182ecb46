/* transport.h - what the engine asks of a way to reach other processes.
 *
 * A transport moves packets, whole and in order on each link, and reads and writes remote memory. It never
 * looks inside a packet, and no call waits for another rank.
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

enum { TICKET_KEY_LIMIT = 512 };

/* What another process needs to reach some of this one's memory. It travels in a packet. */
struct ticket {
    uint64_t address;
    int64_t bytes;
    int64_t key_bytes;
    char key[];
};

static inline int64_t ticket_size(const struct ticket *ticket)
{
    return (int64_t)sizeof *ticket + ticket->key_bytes;
}

enum attempt {
    ATTEMPT_DONE,
    ATTEMPT_STARTED, /* a callback tells the outcome */
    ATTEMPT_LATER,   /* try again after some polls */
    ATTEMPT_REFUSED, /* packets have to do */
};

typedef void read_handler(void *context, int64_t bytes, bool is_done);

/* A put or a get in memory that is on show. */
struct remote_access {
    bool is_write;
    void *local;
    const struct ticket *ticket; /* only needed to start */
    int64_t offset, bytes;
    /* The data is in place at its destination. Otherwise the call comes from forget(). */
    void (*on_end)(void *context, bool is_done);
    void *context;
};

struct transport {
    /* How much data a packet should carry. A longer message than the first is cut into a few pieces within
     * the other two. */
    int64_t longest_whole, shortest_piece, longest_piece;
    /* From which size reading may beat packets, and whether it is sure to. */
    int64_t shortest_read;
    bool reading_always_pays;

    struct error *(*open)(packet_handler *handler);
    void (*close)(void);

    /* The link to a process, the same each time, or NULL if this transport does not reach it. */
    struct link *(*link_to)(int process);

    /* The link's process is dead. Nothing more is sent to it, and from now on no handler is called for it,
     * not even for a read that had started. Its accesses fail, and its tickets are still concealed. */
    void (*forget)(struct link *link);

    /* Room for a packet of `least` to `most` bytes. It lapses at the next call that is not commit(). */
    struct room (*reserve)(struct link *link, int64_t least, int64_t most);
    /* Sends the packet written there, which is as large as the room. False if it cannot leave yet after all.
     */
    bool (*commit)(struct link *link);

    /* Only a transport whose sends are costly has these three. The first gives room for a packet that will
     * leave together with others, soon and in its order, or NULL if it had better leave by itself. The
     * second must follow once it is written. The third says whether all such packets have now left. */
    void *(*reserve_in_bundle)(struct link *link, int64_t bytes);
    void (*commit_to_bundle)(void);
    bool (*send_bundle)(struct link *link);

    /* Hands up the packets that have come, and ends reads. Says whether anything happened. */
    bool (*poll)(void);

    /* Lets the other process read `bytes` from `start`, or only the first part of them, until conceal().
     * Unless that process is known to be ready to read, the answer is DONE or REFUSED. */
    enum attempt (*expose)(struct link *link, const void *start, int64_t bytes, bool reader_is_ready,
                           struct ticket **ticket);
    void (*conceal)(struct ticket *ticket);

    /* Reads the first `bytes` that a ticket stands for. The answer is never LATER. */
    enum attempt (*read)(struct link *link, void *to, const struct ticket *ticket, int64_t bytes,
                         read_handler *on_end, void *context);

    /* Lets any process write and read the memory until conceal(), or returns NULL. A transport may lack both
     * of these calls. */
    struct ticket *(*show)(void *start, int64_t bytes);
    enum attempt (*access)(struct link *link, const struct remote_access *access);
};
