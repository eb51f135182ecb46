/* ofi.c - the fabric's calls: starting transfers, and reading what has become of them. */
#include "transport/ofi/ofi.h"

#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/numbers.h"
#include "base/thread.h"
#include "transport/ofi/faults.h"
#include "transport/ofi/library.h"
#include "transport/ofi/offer.h"
#include "transport/ofi/peers.h"
#include "transport/ofi/port.h"
#include "transport/ofi/regions.h"
#include "transport/ofi/slabs.h"
#include "transport/ofi/wake.h"

enum {
    /* One read of a TCP socket brings about as many short packets, and each poll is a system call. */
    ENTRIES_PER_POLL = 128,
    LONGEST_READ = GIB,
    DRAINING_MILLISECONDS = 200,
};

_Static_assert(sizeof((struct operation *)0)->fabric_room >= sizeof(struct fi_context2),
               "an operation is the provider's context");

static struct fabric_needs needs;
static int64_t inject_limit;
static int operations_in_flight;
static bool is_closing;

static struct error *ofi_probe(struct uplink uplink, char description[128])
{
    struct fi_info *offer = NULL;
    struct error *error = offer_find(uplink, &offer);
    if (error)
        return error;
    snprintf(description, 128, "libfabric %u.%u, provider %s, %s", FI_MAJOR(libfabric.version()),
             FI_MINOR(libfabric.version()), offer->fabric_attr->prov_name, offer->domain_attr->name);
    libfabric.freeinfo(offer);
    return NULL;
}

static void fail(struct endpoint *endpoint, struct error *error)
{
    if (is_closing)
        error_free(error);
    else
        needs.on_failure(endpoint, error);
}

/* No peer's death explains this. */
static COLD void break_down(struct error *error)
{
    if (!is_closing)
        error_die(error->cause[0] ? error : error_cause(error, "network-failure"));
    error_free(error);
}

static void end_operation(void *context, struct error *error)
{
    struct operation *operation = CONTAINER_OF(context, struct operation, fabric_room);
    operations_in_flight--;
    if (likely(!is_closing))
        operation->on_end(operation, error);
    else
        error_free(error);
}

static void take_entry(const struct fi_cq_data_entry *entry)
{
    struct slab *slab = slabs_find(entry->op_context);
    if (!slab) {
        end_operation(entry->op_context, NULL);
        return;
    }
    if (likely(entry->flags & FI_RECV && !is_closing))
        needs.on_packet(entry->buf, (int64_t)entry->len);
    slabs_note(slab, entry);
}

static COLD void take_error_entry(void)
{
    struct fi_cq_err_entry entry = {0};
    if (fi_cq_readerr(port.queue, &entry, 0) != 1)
        return;
    struct slab *slab = slabs_find(entry.op_context);
    if (slab)
        slabs_note_loss(slab, &entry);
    /* The job's own packets always fit, so one that was cut short is a stranger's. */
    if (slab && entry.err == FI_ETRUNC)
        return;
    if (abs(entry.err) == FI_EOVERRUN)
        break_down(faults_of_entry(&entry));
    else if (slab || !entry.op_context)
        fail(NULL, faults_of_entry(&entry));
    else
        end_operation(entry.op_context, faults_of_entry(&entry));
}

static bool read_queue(void)
{
    struct fi_cq_data_entry entries[ENTRIES_PER_POLL];
    ssize_t count = fi_cq_read(port.queue, entries, ENTRIES_PER_POLL);
    for (ssize_t i = 0; i < count; i++)
        take_entry(&entries[i]);
    if (unlikely(count == -FI_EAVAIL))
        take_error_entry();
    else if (unlikely(count < 0 && count != -FI_EAGAIN && count != -FI_EINTR))
        break_down(faults_of_transfer("fi_cq_read", (int)count));
    return count > 0 || count == -FI_EAVAIL;
}

/* Most such failures follow a peer's death. But with these numbers the provider has dropped a packet that
 * had arrived, for lack of memory or because it made no sense. */
static NOINLINE bool read_events(void)
{
    struct fi_eq_err_entry event = {0};
    if (fi_eq_readerr(port.events, &event, 0) <= 0)
        return false;
    int number = abs(event.err);
    if (number == FI_ENOMEM || number == FI_ENOBUFS || number == FI_EINVAL)
        break_down(faults_of_event(&event));
    else
        fail(NULL, faults_of_event(&event));
    return true;
}

/* Senders get their windows back after the poll, so the room for that is posted before it ends. */
static bool ofi_poll(void)
{
    bool has_moved = read_queue() || (port.events && read_events());
    struct error *error = unlikely(slabs_are_lacking()) ? slabs_post() : NULL;
    if (unlikely(error))
        break_down(error);
    return has_moved;
}

static struct watch ofi_prepare_to_sleep(void)
{
    struct watch watch = wake_arm();
    watch.is_reliable &= !slabs_are_lacking();
    return watch;
}

/* Regions that are bound to the endpoint must be closed before it, and by then nothing may be using them. */
static void drain(void)
{
    slabs_cancel();
    int64_t deadline = clock_now() + DRAINING_MILLISECONDS * MILLISECOND;
    while ((operations_in_flight > 0 || !slabs_are_all_free()) && clock_now() < deadline)
        read_queue();
}

static void ofi_close(void)
{
    is_closing = true;
    if (port.endpoint && port_demands(FI_MR_ENDPOINT))
        drain();
    else
        port_close_endpoint();
    regions_close_all();
    port_teardown();
    slabs_teardown();
    peers_teardown();
}

/* A provider may take no receive until it has been polled, which must not call back yet. */
static struct error *post_first_slabs(void)
{
    struct error *error = slabs_post();
    while (!error && slabs_are_lacking()) {
        fi_cq_read(port.queue, NULL, 0);
        error = slabs_post();
    }
    return error;
}

static struct error *ofi_open(struct uplink uplink, const struct fabric_needs *wanted,
                              struct fabric_traits *traits)
{
    struct fi_info *offer = NULL;
    struct error *error = offer_find(uplink, &offer);
    if (error)
        return error;
    needs = *wanted;
    /* A packet that was injected fails without a context, and so names no peer. Over verbs, it fails without
       a word, and the next one gets a new connection. */
    bool may_inject = !needs.outlives_peers && uplink.network != NETWORK_OFI_VERBS;
    inject_limit = may_inject ? (int64_t)offer->tx_attr->inject_size : 0;
    size_t longest_message = offer->ep_attr->max_msg_size;
    traits->longest_read = longest_message < LONGEST_READ ? (int64_t)longest_message : LONGEST_READ;
    traits->longest_packet = smaller(offer_eager_limit(offer), traits->longest_read);
    traits->reads_need_region = offer->domain_attr->mr_mode & FI_MR_LOCAL;
    traits->emulates_rdma = uplink.network == NETWORK_OFI_TCP;
    traits->loses_silently = uplink.network == NETWORK_OFI_TCP;
    struct slab_plan plan = slabs_plan(uplink.network, &needs, traits->longest_packet);

    /* A slab's release may be an entry of its own. */
    int64_t entries = needs.incoming_packets + needs.operation_count + plan.count;
    sigset_t mask = thread_block_signals();
    error = port_setup(uplink.network, offer, needs.process_count, entries, traits->longest_packet);
    if (!error)
        error = slabs_setup(plan);
    thread_restore_signals(&mask);
    if (!error)
        error = post_first_slabs();
    if (!error)
        error = peers_name_self(traits);
    if (error)
        ofi_close();
    return error;
}

/* Nothing is lost when a connection cannot be made, and a route may come back. */
static bool may_be_connecting(ssize_t result)
{
    return port.network == NETWORK_OFI_TCP &&
           (result == -FI_EAGAIN || result == -FI_EHOSTUNREACH || result == -FI_ENETUNREACH);
}

static NOINLINE enum attempt put_off(struct endpoint *endpoint, const char *call, ssize_t result)
{
    struct error *error = NULL;
    if (may_be_connecting(result))
        error = knock_advance(&endpoint->knock, (const struct sockaddr *)&endpoint->name);
    else if (result != -FI_EAGAIN)
        error = faults_of_transfer(call, (int)result);
    if (error)
        fail(endpoint, error);
    return ATTEMPT_LATER;
}

static void note_start(struct endpoint *endpoint, bool has_completion)
{
    operations_in_flight += has_completion;
    if (unlikely(endpoint->knock.due != 0))
        knock_stop(&endpoint->knock);
}

/* A short packet is injected, which spares it an entry in the queue. Until a connection stands, the provider
 * itself says "not now". */
static enum attempt ofi_send(struct endpoint *endpoint, const void *packet, int64_t bytes,
                             struct region *region, struct operation *operation)
{
    bool is_short = bytes <= inject_limit;
    ssize_t result = is_short ? fi_inject(port.endpoint, packet, bytes, endpoint->address)
                              : fi_send(port.endpoint, packet, bytes, region->descriptor, endpoint->address,
                                        operation->fabric_room);
    if (unlikely(result != 0))
        return put_off(endpoint, "fi_send", result);
    note_start(endpoint, !is_short);
    return is_short ? ATTEMPT_DONE : ATTEMPT_STARTED;
}

/* A provider may map the local buffer itself, and the card may refuse that as any other. */
static enum attempt judge_rma(struct endpoint *endpoint, const char *call, ssize_t result)
{
    if (result == -FI_ENOMEM || result == -FI_ENOSPC || result == -FI_EFAULT)
        return ATTEMPT_REFUSED;
    if (result != 0)
        return put_off(endpoint, call, result);
    note_start(endpoint, true);
    return ATTEMPT_STARTED;
}

static enum attempt ofi_read(struct endpoint *endpoint, void *to, struct region *region,
                             const struct ticket *ticket, int64_t offset, int64_t bytes,
                             struct operation *operation)
{
    ssize_t result = fi_read(port.endpoint, to, bytes, region ? region->descriptor : NULL, endpoint->address,
                             ticket->address + offset, regions_key_of(ticket), operation->fabric_room);
    return judge_rma(endpoint, "fi_read", result);
}

/* At any lower level of completion, a later packet could overtake the data. */
static enum attempt ofi_write(struct endpoint *endpoint, const void *from, struct region *region,
                              const struct ticket *ticket, int64_t offset, int64_t bytes,
                              struct operation *operation)
{
    struct iovec local = {(void *)from, bytes};
    struct fi_rma_iov remote = {ticket->address + offset, bytes, regions_key_of(ticket)};
    struct fi_msg_rma message = {.msg_iov = &local,
                                 .desc = &region->descriptor,
                                 .iov_count = 1,
                                 .addr = endpoint->address,
                                 .rma_iov = &remote,
                                 .rma_iov_count = 1,
                                 .context = operation->fabric_room};
    ssize_t result = fi_writemsg(port.endpoint, &message, FI_COMPLETION | FI_DELIVERY_COMPLETE);
    return judge_rma(endpoint, "fi_writemsg", result);
}

/* Send buffers are registered even where no mode demands it: cxi then finds them in its cache, instead of
 * mapping them for each send. An efa card that cannot write has the target read instead, which before 2.2 it
 * may do only into a region for receives. */
static struct error *ofi_pin(void *start, int64_t bytes, enum access access, struct region **region)
{
    static const uint64_t rights[] = {
        [ACCESS_SEND] = FI_SEND,
        [ACCESS_READ_BY_OTHERS] = FI_REMOTE_READ,
        [ACCESS_READ_INTO] = FI_READ,
        [ACCESS_WRITE_FROM] = FI_WRITE,
        [ACCESS_STAGE] = FI_READ | FI_WRITE,
        [ACCESS_SHOW] = FI_REMOTE_READ | FI_REMOTE_WRITE | FI_RECV,
    };
    return regions_open(start, bytes, rights[access], region);
}

const struct fabric ofi_fabric = {
    .probe = ofi_probe,
    .open = ofi_open,
    .close = ofi_close,
    .connect = peers_connect,
    .disconnect = peers_disconnect,
    .send = ofi_send,
    .read = ofi_read,
    .write = ofi_write,
    .pin = ofi_pin,
    .unpin = regions_close,
    .write_ticket = regions_write_ticket,
    .poll = ofi_poll,
    .prepare_to_sleep = ofi_prepare_to_sleep,
};
