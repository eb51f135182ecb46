#include "transport/ofi/slabs.h"

#include <errno.h>
#include <rdma/fi_errno.h>
#include <sys/mman.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "base/text.h"
#include "transport/ofi/faults.h"
#include "transport/ofi/port.h"
#include "transport/ofi/regions.h"

enum {
    USUAL_COUNT = 4,
    SMALLEST_ROOM = 64 * KIB,
    LARGEST_ROOM = 4 * MIB,
    LARGEST_ROOM_FOR_TCP = 256 * KIB, /* which has no match entries to save, and may need one for each peer */
    /* One slab is part-used, and the one before it may still wait for a late packet. */
    SPARES = 2,
};

struct slab {
    struct fi_context2 context;
    char *start;
    struct region *region;
    int64_t serial; /* of its last posting */
    bool is_posted;
    bool is_released; /* the provider puts no further packet into it */
    bool may_have_gaps;
    int64_t extent, handed_up; /* where its furthest packet ends, and the bytes of all together */
};

static struct slab_plan plan;
static struct slab *slabs;
static int count, free_count;

/* Slabs fill in the order of their posting, so those between these two serials are still empty. */
static int64_t last_used, last_posted;

struct slab_plan slabs_plan(enum network network, const struct fabric_needs *needs, int64_t longest_packet)
{
    bool is_tcp = network == NETWORK_OFI_TCP;
    int64_t room = clamp(needs->incoming_bytes / USUAL_COUNT + 1, SMALLEST_ROOM,
                         is_tcp ? LARGEST_ROOM_FOR_TCP : LARGEST_ROOM);
    int first_count = (int)((needs->incoming_bytes + room - 1) / room) + SPARES;
    return (struct slab_plan){.count = first_count,
                              .most_count = first_count + (is_tcp ? needs->process_count : 0),
                              .bytes = round_up(room + longest_packet, 4 * KIB)};
}

static struct error *explain_refusal(struct error *refusal)
{
    struct error *error = error_new(MPI_ERR_NO_MEM, "cannot register %s of receive buffers with %s",
                                    text_size(plan.count * plan.bytes).text, refusal->message);
    error_free(refusal);
    return error_cure(error_cause(error, "memlock-limit"),
                      "raise the limit on locked memory: ulimit -l unlimited");
}

static struct error *add_slab(void)
{
    char *start = mmap(NULL, plan.bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot allocate a receive buffer of %s",
                        text_size(plan.bytes).text);
    struct slab *slab = &slabs[count++];
    slab->start = start;
    free_count++;
    struct error *refusal = regions_open(start, plan.bytes, FI_RECV, &slab->region);
    return refusal ? explain_refusal(refusal) : NULL;
}

struct error *slabs_setup(struct slab_plan wanted)
{
    plan = wanted;
    slabs = memory_zeroed(plan.most_count, sizeof *slabs);
    struct error *error = NULL;
    while (!error && count < plan.count)
        error = add_slab();
    return error;
}

void slabs_teardown(void)
{
    for (int i = 0; i < count; i++)
        munmap(slabs[i].start, plan.bytes);
    free(slabs);
}

struct slab *slabs_find(void *context)
{
    return (uintptr_t)context - (uintptr_t)slabs < count * sizeof *slabs ? context : NULL;
}

/* Before 1.18.3, TCP releases a slab with the packet that was begun last, while one from another socket may
 * still be coming in. There packets lie end to end, so their sizes tell when all are in. */
static void free_if_done(struct slab *slab, uint64_t flags)
{
    slab->is_released |= (flags & FI_MULTI_RECV) != 0;
    if (slab->is_posted && slab->is_released && (slab->may_have_gaps || slab->handed_up == slab->extent)) {
        slab->is_posted = false;
        free_count++;
    }
}

void slabs_note(struct slab *slab, const struct fi_cq_data_entry *entry)
{
    if (likely(entry->flags & FI_RECV)) {
        last_used = larger(last_used, slab->serial);
        slab->handed_up += (int64_t)entry->len;
        slab->extent = larger(slab->extent, (char *)entry->buf + entry->len - slab->start);
    }
    free_if_done(slab, entry->flags);
}

/* Not every provider marks a cancelled slab as released. Keel cancels only when it closes. */
void slabs_note_loss(struct slab *slab, const struct fi_cq_err_entry *entry)
{
    slab->may_have_gaps = true;
    free_if_done(slab, entry->err == FI_ECANCELED && port.network != NETWORK_OFI_TCP ? FI_MULTI_RECV
                                                                                     : entry->flags);
}

static ssize_t post(struct slab *slab)
{
    struct iovec room = {slab->start, plan.bytes};
    struct fi_msg receive = {.msg_iov = &room,
                             .desc = &slab->region->descriptor,
                             .iov_count = 1,
                             .addr = FI_ADDR_UNSPEC,
                             .context = &slab->context};
    ssize_t result = fi_recvmsg(port.endpoint, &receive, FI_MULTI_RECV | FI_COMPLETION);
    if (result != 0)
        return result;
    slab->serial = ++last_posted;
    slab->is_posted = true;
    slab->is_released = false;
    slab->may_have_gaps = port.network != NETWORK_OFI_TCP;
    slab->extent = 0;
    slab->handed_up = 0;
    free_count--;
    return 0;
}

static bool needs_another(void)
{
    return last_posted - last_used + free_count < plan.count - SPARES && count < plan.most_count;
}

struct error *slabs_post(void)
{
    struct error *error = NULL;
    while (!error && needs_another())
        error = add_slab();
    if (error)
        return error;
    ssize_t result = 0;
    for (int i = 0; free_count > 0 && result == 0 && i < count; i++)
        if (!slabs[i].is_posted)
            result = post(&slabs[i]);
    return result == 0 || result == -FI_EAGAIN ? NULL : faults_of_transfer("fi_recvmsg", (int)result);
}

bool slabs_are_lacking(void)
{
    return free_count > 0 || needs_another();
}

void slabs_cancel(void)
{
    for (int i = 0; i < count; i++)
        if (slabs[i].is_posted && !slabs[i].is_released)
            fi_cancel(&port.endpoint->fid, &slabs[i].context);
}

bool slabs_are_all_free(void)
{
    return free_count == count;
}
