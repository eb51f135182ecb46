/* wire.c - frames between processes, over the real library's tcp provider on STRICT_INTERFACE. */
#include <poll.h>
#include <string.h>
#include <sys/stat.h>

#include "strict.h"

enum { INBOX_COUNT = 16, QUIET_POLLS = 2 };

/* Its payload follows it. */
struct parcel {
    struct list link;
    fi_addr_t to;
    size_t bytes;
    bool is_inbox;
    struct frame frame;
};

static struct {
    struct fi_info *info;
    struct fid_fabric *fabric;
    struct fid_domain *domain;
    struct fid_av *addresses;
    struct fid_cq *queue;
    struct fid_ep *endpoint;
    struct list posted, replies;
    int fd;
} wire;

static void must(ssize_t result, const char *call)
{
    if (result < 0)
        broken("wire", "the real %s: %s", call, real.strerror((int)-result));
}

struct fi_info *wire_find(void)
{
    const char *interface = getenv("STRICT_INTERFACE");
    struct fi_info *hints = real.dupinfo(NULL);
    hints->caps = FI_MSG;
    hints->addr_format = FI_SOCKADDR_IN;
    hints->ep_attr->type = FI_EP_RDM;
    hints->domain_attr->threading = FI_THREAD_DOMAIN;
    hints->domain_attr->name = strdup(interface ? interface : "lo");
    hints->fabric_attr->prov_name = strdup(real.version() < FI_VERSION(1, 18) ? "net" : "tcp");
    struct fi_info *found = NULL;
    must(real.getinfo(FI_VERSION(1, 17), NULL, NULL, 0, hints, &found), "fi_getinfo");
    struct fi_info *first = real.dupinfo(found);
    real.freeinfo(found);
    real.freeinfo(hints);
    return first;
}

static void post_inbox(struct parcel *inbox)
{
    must(fi_recv(wire.endpoint, &inbox->frame, inbox->bytes, NULL, FI_ADDR_UNSPEC, inbox), "fi_recv");
}

static struct parcel *new_parcel(fi_addr_t to, struct frame frame, size_t payload_bytes)
{
    struct parcel *parcel = allocate(sizeof *parcel + payload_bytes);
    *parcel = (struct parcel){.to = to, .bytes = sizeof frame + payload_bytes, .frame = frame};
    list_init(&parcel->link);
    return parcel;
}

/* Before 1.19, fi_trywait() may not clear the queue's signal, and only the connections can be slept on. */
static bool has_trywait(void)
{
    return real.version() >= FI_VERSION(1, 19);
}

/* Of an older queue's descriptors, it is the epoll set. They are listed only after a wait. */
static int find_fd(void)
{
    int fd = -1;
    if (has_trywait())
        must(fi_control(&wire.queue->fid, FI_GETWAIT, &fd), "FI_GETWAIT");
    while (fd < 0) {
        struct pollfd parts[3] = {0};
        struct fi_wait_pollfd list = {.nfds = COUNT_OF(parts), .fd = parts};
        fi_cq_sread(wire.queue, &(struct fi_cq_msg_entry){0}, 1, NULL, 1);
        must(fi_control(&wire.queue->fid, FI_GETWAIT, &list), "FI_GETWAIT");
        struct stat status;
        for (size_t i = 0; i < list.nfds; i++)
            if (fstat(parts[i].fd, &status) == 0 && !S_ISSOCK(status.st_mode))
                fd = parts[i].fd;
    }
    return fd;
}

void wire_open(void)
{
    struct fi_av_attr table = {.type = FI_AV_TABLE};
    struct fi_cq_attr queue = {.format = FI_CQ_FORMAT_MSG,
                               .wait_obj = has_trywait() ? FI_WAIT_FD : FI_WAIT_POLLFD};
    wire.info = wire_find();
    must(real.fabric(wire.info->fabric_attr, &wire.fabric, NULL), "fi_fabric");
    must(fi_domain(wire.fabric, wire.info, &wire.domain, NULL), "fi_domain");
    must(fi_av_open(wire.domain, &table, &wire.addresses, NULL), "fi_av_open");
    must(fi_cq_open(wire.domain, &queue, &wire.queue, NULL), "fi_cq_open");
    wire.fd = find_fd();
    must(fi_endpoint(wire.domain, wire.info, &wire.endpoint, NULL), "fi_endpoint");
    must(fi_ep_bind(wire.endpoint, &wire.addresses->fid, 0), "fi_ep_bind");
    must(fi_ep_bind(wire.endpoint, &wire.queue->fid, FI_TRANSMIT | FI_RECV), "fi_ep_bind");
    must(fi_enable(wire.endpoint), "fi_enable");
    list_init(&wire.posted);
    list_init(&wire.replies);
    for (int i = 0; i < INBOX_COUNT; i++) {
        struct parcel *inbox = new_parcel(FI_ADDR_UNSPEC, (struct frame){0}, MAX_MSG_SIZE);
        inbox->is_inbox = true;
        list_append(&wire.posted, &inbox->link);
        post_inbox(inbox);
    }
}

void wire_close(void)
{
    fi_close(&wire.endpoint->fid);
    fi_close(&wire.queue->fid);
    fi_close(&wire.addresses->fid);
    fi_close(&wire.domain->fid);
    fi_close(&wire.fabric->fid);
    real.freeinfo(wire.info);
    list_free_items(&wire.posted);
    list_free_items(&wire.replies);
}

int wire_name(void *name, size_t *bytes)
{
    return fi_getname(&wire.endpoint->fid, name, bytes);
}

size_t wire_name_bytes(void)
{
    return wire.info->src_addrlen;
}

/* A name that is there already keeps its number. */
fi_addr_t wire_insert(const void *name)
{
    fi_addr_t address = FI_ADDR_NOTAVAIL;
    if (fi_av_insert(wire.addresses, name, 1, &address, 0, NULL) != 1)
        broken("unknown-address", "fi_av_insert is given something that fi_getname did not make");
    return address;
}

struct sockaddr_in wire_look_up(fi_addr_t address)
{
    struct sockaddr_in name = {0};
    must(fi_av_lookup(wire.addresses, address, &name, &(size_t){sizeof name}), "fi_av_lookup");
    return name;
}

int wire_fd(void)
{
    return wire.fd;
}

static bool try_send(struct parcel *parcel)
{
    ssize_t result = fi_send(wire.endpoint, &parcel->frame, parcel->bytes, NULL, parcel->to, parcel);
    if (result == -FI_EAGAIN)
        return false;
    must(result, "fi_send");
    list_remove(&parcel->link);
    list_append(&wire.posted, &parcel->link);
    return true;
}

bool wire_send(fi_addr_t to, struct frame frame, const void *payload, size_t bytes)
{
    must(wire_name(frame.reply_to, &(size_t){sizeof frame.reply_to}), "fi_getname");
    struct parcel *parcel = new_parcel(to, frame, bytes);
    memcpy(parcel + 1, payload, bytes);
    if (try_send(parcel))
        return true;
    free(parcel);
    return false;
}

void wire_reply(const struct frame *request, const void *payload, size_t bytes)
{
    struct frame frame = {.kind = FRAME_REPLY, .serial = request->serial};
    struct parcel *parcel = new_parcel(wire_insert(request->reply_to), frame, bytes);
    memcpy(parcel + 1, payload, bytes);
    list_append(&wire.replies, &parcel->link);
}

static void send_replies(void)
{
    for (struct list *at = wire.replies.next, *next = NULL; at != &wire.replies; at = next) {
        struct parcel *reply = (struct parcel *)at;
        next = at->next;
        if (!try_send(reply) && gone_is_known(reply->to)) {
            list_remove(at);
            free(reply);
        }
    }
}

static void finish(struct parcel *parcel, size_t bytes, int error)
{
    if (parcel->is_inbox) {
        if (!error)
            transmit_on_frame(&parcel->frame, bytes - sizeof parcel->frame);
        post_inbox(parcel);
        return;
    }
    transmit_on_sent(&parcel->frame, error);
    list_remove(&parcel->link);
    free(parcel);
}

static bool poll_once(void)
{
    struct fi_cq_msg_entry entries[INBOX_COUNT];
    struct fi_cq_err_entry failure = {0};
    send_replies();
    ssize_t count = fi_cq_read(wire.queue, entries, INBOX_COUNT);
    for (ssize_t i = 0; i < count; i++)
        finish(entries[i].op_context, entries[i].len, 0);
    if (count == -FI_EAVAIL && fi_cq_readerr(wire.queue, &failure, 0) == 1 && failure.op_context)
        finish(failure.op_context, 0, failure.err);
    return count != -FI_EAGAIN;
}

/* One empty poll may only have accepted a connection, or read half a frame. */
void wire_drain(void)
{
    writes_advance();
    for (int quiet = 0; endpoint.is_enabled && quiet < QUIET_POLLS;)
        quiet = poll_once() ? 0 : quiet + 1;
    transmit_watch_replies();
}

bool wire_can_sleep(void)
{
    struct fid *queue = &wire.queue->fid;
    return list_is_empty(&wire.replies) && !writes_are_held() &&
           (!has_trywait() || fi_trywait(wire.fabric, &queue, 1) == 0);
}
