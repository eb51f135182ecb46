/* fabric.h - what the network transport asks of a library that drives a network: libfabric or UCX.
 *
 * A fabric is a thin adapter. It delivers each packet once, whole, in any order, and it may say "not now" to
 * anything. Order, flow control, the job's key and the bound on pinned memory are net.c's and pins.c's.
 *
 * Threads: one at a time: the holder of the library's lock, or for a send over TCP the minder (minder.h).
 *          One fabric is open at most, once.
 * Calls:   only poll() calls back. A callback may call anything but poll() and close().
 */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/error.h"
#include "transport/net/uplink.h"
#include "transport/transport.h"

struct endpoint; /* another process, as the fabric knows it */
struct region;   /* registered memory */

/* Something that was STARTED. The caller keeps it in place until `on_end`, which takes over the error. An
 * error of class MPI_ERR_NO_MEM from a read means that nothing broke, but memory could not be registered. */
struct operation {
    void *fabric_room[8]; /* for the fabric's own use; the size of struct fi_context2 */
    void (*on_end)(struct operation *operation, struct error *error);
};

struct fabric_needs {
    int process_count;
    /* Senders are held back so that no more than this is on its way here, or waiting for a poll. The fabric
     * must have room for it in posted buffers and in its completion queue. */
    int64_t incoming_bytes, incoming_packets;
    int operation_count; /* at most so many are STARTED at once */
    /* The most that is kept registered at once. A cache of the library's own may hold as much again. */
    int64_t pinned_bytes;
    int region_count;
    bool outlives_peers; /* so every send that fails must tell to whom it went */

    /* A packet from anybody at all, of any alignment. It is gone when the call returns. */
    void (*on_packet)(const void *packet, int64_t bytes);
    /* A failure towards a peer that belongs to no operation. `endpoint` is NULL if it is not known. A failure
     * of the fabric as a whole ends the process instead. */
    void (*on_failure)(struct endpoint *endpoint, struct error *error);
};

struct fabric_traits {
    int64_t longest_packet; /* that goes eagerly: from 4 KiB to 65 KiB, and the same on every rank */
    int64_t longest_read;   /* or write. 0 if there are to be neither; likewise */
    bool reads_need_region; /* for their local side */
    bool emulates_rdma;     /* in software, whenever the other end polls */
    bool loses_silently;    /* packets, when a connection breaks. Those that arrive are then in order */
    const void *address;    /* what connect() takes; valid until close() */
    int address_bytes;
};

/* How a sleeping rank hears of the network. */
struct watch {
    bool has_news;    /* poll instead of sleeping */
    int fd;           /* readable when there may be news, or -1 */
    bool is_reliable; /* nothing needs a poll before `fd` says so */
};

enum access {
    ACCESS_SEND, /* packets are sent from it */
    ACCESS_READ_BY_OTHERS,
    ACCESS_READ_INTO,
    ACCESS_WRITE_FROM,
    ACCESS_STAGE, /* both of these */
    ACCESS_SHOW,  /* others read and write it */
};

struct fabric {
    /* Loads the library, and says why this node cannot use the network, or describes what it would use:
     * "libfabric 1.17, provider net, eth0". */
    struct error *(*probe)(struct uplink uplink, char description[128]);

    /* Ready to receive when it returns. Of several cards it takes the nearest. */
    struct error *(*open)(struct uplink uplink, const struct fabric_needs *needs,
                          struct fabric_traits *traits);

    /* No rank needs anything more. Closes what is still open, regions too, and calls nothing back. */
    void (*close)(void);

    /* Waits for nobody; the connection itself may be made by the first send. */
    struct error *(*connect)(const void *address, int bytes, struct endpoint **endpoint);

    /* The peer is dead, and the endpoint is given nothing more. What was STARTED ends as soon as the library
     * can give it up, which may be never. */
    void (*disconnect)(struct endpoint *endpoint);

    /* These three answer DONE, STARTED or LATER, and all but a send also REFUSED. A failure goes to
     * on_failure(), from within the call. A send is LATER as long as the packet could not reach its peer
     * without more polls here. */
    enum attempt (*send)(struct endpoint *endpoint, const void *packet, int64_t bytes, struct region *region,
                         struct operation *operation);
    enum attempt (*read)(struct endpoint *endpoint, void *to, struct region *region,
                         const struct ticket *ticket, int64_t offset, int64_t bytes,
                         struct operation *operation);
    /* It ends only when the data is in the peer's memory. */
    enum attempt (*write)(struct endpoint *endpoint, const void *from, struct region *region,
                          const struct ticket *ticket, int64_t offset, int64_t bytes,
                          struct operation *operation);

    /* Registers memory, which may be read-only unless the fabric is to write there. An error is a refusal,
     * and harmless. Others may get more rights than `access` gives, and keep them after unpin().
     */
    struct error *(*pin)(void *start, int64_t bytes, enum access access, struct region **region);
    void (*unpin)(struct region *region);

    /* Sets `address` and the key for the start of a region. False if the key would pass TICKET_KEY_LIMIT. */
    bool (*write_ticket)(struct region *region, struct ticket *ticket);

    /* Says whether anything happened. */
    bool (*poll)(void);
    struct watch (*prepare_to_sleep)(void);
};
