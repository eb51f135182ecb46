/* strict.h - a libfabric for tests that behaves as cxi, verbs or efa would, and aborts on a broken rule.
 *
 * The caller sees objects of this library alone. The real tcp provider only carries frames between processes
 * (wire.c). A read or a write is a pair of frames, so that its target can judge the key, the bounds and the
 * mapping.
 *
 * A card receives while its process computes. So each poll first takes in all that has arrived, and finds it
 * room in the posted buffers and the completion queue, before the caller is told of any of it.
 *
 * Limits: one domain and one endpoint at a time, and one buffer for each operation. What is not modelled
 * aborts.
 */
#pragma once

#include <netinet/in.h>
#include <rdma/fabric.h>
#include <rdma/fi_cm.h>
#include <rdma/fi_domain.h>
#include <rdma/fi_endpoint.h>
#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdbool.h>

#include "base/compiler.h"
#include "base/list.h"

/* Far below any card's, so that a test of ordinary size meets them. */
enum { MAX_MSG_SIZE = 200003, MATCH_ENTRIES = 64, DEFAULT_QUEUE_SIZE = 64 };

/* rules.c */

struct profile {
    const char *name, *provider, *fabric, *domain;
    int required_mr_mode, optional_mr_mode;
    size_t key_bytes, cq_data_bytes, inject_size, iov_limit, min_multi_recv;
    bool has_wait_fd;
    bool has_match_entries;
    bool maps_local_buffers; /* itself, whatever the descriptor says */
    bool needs_universe_size;
    bool lists_other_cards;
    bool has_rendezvous_threshold;
    bool pins_for_writing;  /* whatever the access, so that read-only memory is refused */
    bool writes_by_reading; /* as a card without RDMA writes does: the target reads into its region */
    bool needs_event_queue;
    bool takes_minimum_late; /* FI_OPT_MIN_MULTI_RECV after fi_enable, in libfabric 1.x */
    bool hides_failed_injects;
    /* Towards a process that has died: */
    int peer_error;
    bool fails_later_posts; /* each with an error entry. Otherwise they get -FI_EAGAIN for ever */
    bool strands_transfers; /* some sends never end, and reads go on writing instead of ending */
};

extern const struct profile *profile;

void profile_choose(void);

/* Prints "strict fabric: RULE: ..." and aborts. */
_Noreturn void broken(const char *rule, const char *format, ...) PRINTF_LIKE(2);
void require_modelled(bool is_modelled, const char *what);

/* Sets the size of a table of calls, and makes its empty entries abort. Returns the table. */
void *complete_table(void *table, size_t bytes);

/* Around each call that FI_THREAD_DOMAIN leaves to the caller's lock. */
void enter(void);
void leave(void);

/* Whether libfabric would read this variable as true. */
bool is_switched_on(const char *name);

int chance_below(int limit);
void *allocate(size_t bytes); /* zeroed */

/* library.c */

struct real_library {
    __typeof__(fi_getinfo) *getinfo;
    __typeof__(fi_dupinfo) *dupinfo;
    __typeof__(fi_freeinfo) *freeinfo;
    __typeof__(fi_fabric) *fabric;
    __typeof__(fi_strerror) *strerror;
    __typeof__(fi_version) *version;
};

extern struct real_library real;
extern size_t universe_size, eager_limit;

/* cards.c */

/* Lists, after the profile's own domain, those that a job must not use. */
void cards_list_others(struct fi_info *first);

/* events.c */

int events_open(struct fid_fabric *parent, struct fi_eq_attr *attributes, struct fid_eq **opened,
                void *context);
bool events_are_open(void);
void events_add_failure(void);

/* domain.c */

struct domain {
    struct fid_domain fid;
    bool is_open;
    int mr_mode;
    int child_count;
};

extern struct domain domain;

struct fid_fabric *fabric_open(void);

/* The wire's name for an entry of the caller's address vector. */
fi_addr_t address_on_wire(fi_addr_t address);

/* region.c */

struct region;

extern struct fi_ops_mr region_calls;

/* Judges the local side of an operation. Returns the region that it keeps in use, if any. */
struct region *region_for(const void *start, size_t bytes, void *descriptor, uint64_t access);
void region_add_users(struct region *region, int count);

/* Whether a provider that maps local buffers itself fails to. */
bool region_refuses_to_map(const void *start, size_t bytes);

bool region_has_key(uint64_t key);

/* Judges a peer's FI_REMOTE_READ or FI_REMOTE_WRITE, and returns where it begins. */
void *region_locate(const struct fi_rma_iov *span, uint64_t access);
int region_bound_count(void);

/* operation.c */

/* What the caller has posted, until it has read the last completion. */
struct operation {
    struct list link;
    uint64_t kind; /* FI_SEND, FI_RECV, FI_READ or FI_WRITE */
    char *start;
    size_t bytes;
    void *context;
    struct region *region;
    uint64_t digest;         /* of the buffer of a send or a write */
    struct list posted_link; /* among the receives that have room, or what awaits a reply */
    /* Of a read or a write: */
    fi_addr_t peer;
    uint64_t serial;
    /* Of a receive: */
    bool is_multiple, is_cancelled;
    size_t used;
    int unread_count;
};

struct operation *operation_begin(uint64_t kind, const struct fi_msg *message);
void operation_end(struct operation *operation);     /* judges what was done to it meanwhile */
void operation_discard(struct operation *operation); /* does not */
void operation_discard_all(void);
size_t operation_transmit_count(void);

/* queue.c */

struct completion {
    struct operation *operation; /* NULL for an inject that failed */
    void *start;
    size_t bytes;
    int error;
    bool is_release; /* of a receive buffer, with no message */
};

struct queue {
    struct fid_cq fid;
    struct completion *entries;
    size_t count, size, entry_bytes;
    int wait_fd;
    bool has_error_first;
};

int queue_open(struct fid_domain *parent, struct fi_cq_attr *attributes, struct fid_cq **opened,
               void *context);
void queue_add(struct queue *queue, struct completion completion);
int queue_try_wait(struct fid_fabric *fabric, struct fid **queues, int count);

/* endpoint.c */

struct endpoint {
    struct fid_ep fid;
    bool is_open, is_enabled, has_addresses, has_events;
    struct queue *transmit_queue, *receive_queue;
    uint64_t caps, mode, receive_flags;
    size_t min_multi_recv, transmit_size, receive_size;
    int refusals_since_poll;
};

extern struct endpoint endpoint;

int endpoint_open(struct fid_domain *parent, struct fi_info *info, struct fid_ep **opened, void *context);

/* transmit.c */

ssize_t transmit_message(const struct fi_msg *message);
ssize_t transmit_inject(const void *start, size_t bytes, fi_addr_t address);
ssize_t transmit_read(const struct fi_msg *message, const struct fi_rma_iov *source);
ssize_t transmit_write(const struct fi_msg *message, const struct fi_rma_iov *target, uint64_t flags);

/* Deals with the reads and writes whose peers have died. */
void transmit_watch_replies(void);

/* gone.c; a peer is an address on the wire */

bool gone_is_certain(fi_addr_t peer);
bool gone_is_known(fi_addr_t address); /* cheaper, and may lag */

/* Of an operation, or an inject (NULL), for a dead peer. False if the provider says "not now". */
bool gone_take(struct operation *operation);
void gone_end_awaiting(struct operation *operation);

/* receive.c */

ssize_t receive_post(const struct fi_msg *message, bool is_multiple);
ssize_t receive_cancel(fid_t fid, void *context);
void receive_arrival(const void *payload, size_t bytes);
void receive_discard_all(void);

/* wire.c */

enum frame_kind { FRAME_MESSAGE, FRAME_READ, FRAME_WRITE, FRAME_REPLY };

struct frame {
    enum frame_kind kind;
    struct operation *operation; /* in the process that posted it */
    struct fi_rma_iov span;      /* of a read or a write */
    uint64_t serial;             /* of the same, which may have failed and be gone when the reply comes */
    bool wants_reply;
    char reply_to[32];
};

struct fi_info *wire_find(void);
void wire_open(void);
void wire_close(void);
int wire_name(void *name, size_t *bytes);
fi_addr_t wire_insert(const void *name);
struct sockaddr_in wire_look_up(fi_addr_t address);
size_t wire_name_bytes(void);
int wire_fd(void);

/* False for "not now". The outcome goes to transmit_on_sent(). */
bool wire_send(fi_addr_t to, struct frame frame, const void *payload, size_t bytes);
void wire_reply(const struct frame *request, const void *payload, size_t bytes);

/* Hands every frame that has arrived to transmit_on_frame(). */
void wire_drain(void);
bool wire_can_sleep(void);

void transmit_on_sent(const struct frame *frame, int error);
void transmit_on_frame(const struct frame *frame, size_t payload_bytes);

/* writes.c */

void writes_hold(const struct frame *frame, size_t payload_bytes);

/* Lets some of those that were held at the last call take effect. */
void writes_advance(void);
bool writes_are_held(void);
void writes_discard_all(void);
