/* endpoint.c - the endpoint's life, and what every post must satisfy. */
#include <rdma/fi_atomic.h>
#include <rdma/fi_collective.h>
#include <rdma/fi_tagged.h>

#include "strict.h"

struct endpoint endpoint;

static void require_enabled(bool is_wanted, const char *what)
{
    if (endpoint.is_enabled != is_wanted)
        broken("enable-order", "%s %s fi_enable", what, is_wanted ? "before" : "after");
}

static void check_post(uint64_t capability, size_t iov_count, uint64_t flags)
{
    require_enabled(true, "an operation");
    if (capability & ~endpoint.caps)
        broken("capability", "%#lx was not asked for", capability & ~endpoint.caps);
    if (iov_count > profile->iov_limit)
        broken("iov-limit", "%zu buffers, where %zu are allowed", iov_count, profile->iov_limit);
    require_modelled(iov_count == 1, "an operation on several buffers");
    require_modelled(
        !(flags & ~(FI_COMPLETION | FI_MULTI_RECV | FI_MORE | FI_INJECT_COMPLETE | FI_TRANSMIT_COMPLETE)),
        "a flag of an operation");
}

static ssize_t post_recvmsg(struct fid_ep *fid, const struct fi_msg *message, uint64_t flags)
{
    enter();
    check_post(FI_MSG | (flags & FI_MULTI_RECV), message->iov_count, flags);
    ssize_t result = receive_post(message, flags & FI_MULTI_RECV);
    leave();
    return result;
}

static ssize_t post_recv(struct fid_ep *fid, void *start, size_t bytes, void *descriptor, fi_addr_t from,
                         void *context)
{
    struct iovec buffer = {start, bytes};
    return post_recvmsg(fid, &(struct fi_msg){&buffer, &descriptor, 1, from, context, 0},
                        endpoint.receive_flags);
}

static ssize_t post_sendmsg(struct fid_ep *fid, const struct fi_msg *message, uint64_t flags)
{
    enter();
    check_post(FI_MSG, message->iov_count, flags);
    ssize_t result = transmit_message(message);
    leave();
    return result;
}

static ssize_t post_send(struct fid_ep *fid, const void *start, size_t bytes, void *descriptor, fi_addr_t to,
                         void *context)
{
    struct iovec buffer = {(void *)start, bytes};
    return post_sendmsg(fid, &(struct fi_msg){&buffer, &descriptor, 1, to, context, 0}, 0);
}

static ssize_t post_inject(struct fid_ep *fid, const void *start, size_t bytes, fi_addr_t to)
{
    enter();
    check_post(FI_MSG, 1, 0);
    ssize_t result = transmit_inject(start, bytes, to);
    leave();
    return result;
}

static ssize_t post_read(struct fid_ep *fid, void *start, size_t bytes, void *descriptor, fi_addr_t from,
                         uint64_t address, uint64_t key, void *context)
{
    struct iovec buffer = {start, bytes};
    enter();
    check_post(FI_RMA, 1, 0);
    ssize_t result = transmit_read(&(struct fi_msg){&buffer, &descriptor, 1, from, context, 0},
                                   &(struct fi_rma_iov){address, bytes, key});
    leave();
    return result;
}

static ssize_t post_writemsg(struct fid_ep *fid, const struct fi_msg_rma *write, uint64_t flags)
{
    enter();
    check_post(FI_RMA, write->iov_count, flags & ~FI_DELIVERY_COMPLETE);
    require_modelled(write->rma_iov_count == 1 && write->rma_iov->len == write->msg_iov->iov_len,
                     "a write to several places, or to one of another size");
    struct fi_msg message = {write->msg_iov, write->desc, 1, write->addr, write->context, 0};
    ssize_t result = transmit_write(&message, write->rma_iov, flags);
    leave();
    return result;
}

static int get_name(fid_t fid, void *name, size_t *bytes)
{
    require_enabled(true, "fi_getname");
    return wire_name(name, bytes);
}

/* Any provider may lack any other option. efa 1.19 to 1.22 follows a null pointer if it gets this one early,
 * and from 2.0 on ignores it if it comes late. */
static int set_option(fid_t fid, int level, int name, const void *value, size_t bytes)
{
    if (level != FI_OPT_ENDPOINT || name != FI_OPT_MIN_MULTI_RECV)
        return -FI_ENOPROTOOPT;
    require_enabled(profile->takes_minimum_late && FI_MAJOR(real.version()) < 2, "FI_OPT_MIN_MULTI_RECV");
    if (bytes != sizeof(size_t))
        return -FI_EINVAL;
    endpoint.min_multi_recv = *(const size_t *)value;
    return 0;
}

static int bind_endpoint(struct fid *fid, struct fid *to, uint64_t flags)
{
    require_enabled(false, "fi_ep_bind");
    require_modelled(!(flags & ~(FI_TRANSMIT | FI_RECV)), "a flag of fi_ep_bind");
    if (to->fclass == FI_CLASS_AV)
        endpoint.has_addresses = true;
    if (to->fclass == FI_CLASS_EQ)
        endpoint.has_events = true;
    if (to->fclass == FI_CLASS_CQ && flags & FI_TRANSMIT)
        endpoint.transmit_queue = (struct queue *)to;
    if (to->fclass == FI_CLASS_CQ && flags & FI_RECV)
        endpoint.receive_queue = (struct queue *)to;
    return 0;
}

static int control_endpoint(struct fid *fid, int command, void *argument)
{
    require_modelled(command == FI_ENABLE, "a command to the endpoint");
    if (!endpoint.has_addresses || !endpoint.transmit_queue || !endpoint.receive_queue)
        broken("endpoint-bound", "fi_enable needs an address vector and a queue for each direction");
    if (profile->needs_event_queue && !endpoint.has_events)
        broken("event-queue", "without one, the provider aborts when a packet of its own fails");
    endpoint.is_enabled = true;
    return 0;
}

static void empty(struct queue *queue)
{
    if (queue) {
        queue->count = 0;
        queue->has_error_first = false;
    }
}

static int close_endpoint(struct fid *fid)
{
    if (region_bound_count() > 0)
        broken("regions-first", "the endpoint is closed before %d regions bound to it", region_bound_count());
    empty(endpoint.transmit_queue);
    empty(endpoint.receive_queue);
    operation_discard_all();
    receive_discard_all();
    writes_discard_all();
    endpoint = (struct endpoint){0};
    domain.child_count--;
    return 0;
}

static struct fid_ep endpoint_calls(void *context)
{
    static struct fi_ops basics = {
        .close = close_endpoint, .bind = bind_endpoint, .control = control_endpoint};
    static struct fi_ops_ep options = {.cancel = receive_cancel, .setopt = set_option};
    static struct fi_ops_cm names = {.getname = get_name};
    static struct fi_ops_msg messages = {.recv = post_recv,
                                         .recvmsg = post_recvmsg,
                                         .send = post_send,
                                         .sendmsg = post_sendmsg,
                                         .inject = post_inject};
    static struct fi_ops_rma remote = {.read = post_read, .writemsg = post_writemsg};
    static struct fi_ops_tagged tagged;
    static struct fi_ops_atomic atomic;
    static struct fi_ops_collective collective;
    return (struct fid_ep){.fid = {FI_CLASS_EP, context, complete_table(&basics, sizeof basics)},
                           .ops = complete_table(&options, sizeof options),
                           .cm = complete_table(&names, sizeof names),
                           .msg = complete_table(&messages, sizeof messages),
                           .rma = complete_table(&remote, sizeof remote),
                           .tagged = complete_table(&tagged, sizeof tagged),
                           .atomic = complete_table(&atomic, sizeof atomic),
                           .collective = complete_table(&collective, sizeof collective)};
}

int endpoint_open(struct fid_domain *parent, struct fi_info *info, struct fid_ep **opened, void *context)
{
    require_modelled(!endpoint.is_open, "a second endpoint");
    endpoint = (struct endpoint){.fid = endpoint_calls(context),
                                 .is_open = true,
                                 .caps = info->caps,
                                 .mode = info->mode,
                                 .receive_flags = info->rx_attr->op_flags,
                                 .min_multi_recv = profile->min_multi_recv,
                                 .transmit_size = info->tx_attr->size,
                                 .receive_size = info->rx_attr->size};
    domain.child_count++;
    *opened = &endpoint.fid;
    return 0;
}
