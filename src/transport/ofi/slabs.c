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
    /* One slab is part-used, and the one before it may still wait for a late packet. */
    SPARES = 2,
};

struct slab {
    struct fi_context2 context;
    char *start;
    bool is_posted;
    bool is_released; /* the provider puts no further packet into it */
    bool may_have_gaps;
    int64_t extent, handed_up; /* where its furthest packet ends, and the bytes of all together */
};

static struct slab_plan plan;
static struct slab *slabs;
static char *area;
static struct region *region;
static int free_count;

struct slab_plan slabs_plan(int64_t incoming_bytes, int64_t longest_packet)
{
    int64_t room = clamp(incoming_bytes / USUAL_COUNT + 1, SMALLEST_ROOM, LARGEST_ROOM);
    return (struct slab_plan){.count = (int)((incoming_bytes + room - 1) / room) + SPARES,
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

struct error *slabs_setup(struct slab_plan wanted)
{
    int64_t bytes = wanted.count * wanted.bytes;
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return error_os(MPI_ERR_NO_MEM, errno, "cannot allocate %s of receive buffers",
                        text_size(bytes).text);
    area = memory;
    plan = wanted;
    slabs = memory_zeroed(plan.count, sizeof *slabs);
    for (int i = 0; i < plan.count; i++)
        slabs[i].start = area + i * plan.bytes;
    free_count = plan.count;
    struct error *refusal = regions_open(area, bytes, FI_RECV, &region);
    return refusal ? explain_refusal(refusal) : NULL;
}

void slabs_teardown(void)
{
    if (area)
        munmap(area, plan.count * plan.bytes);
    free(slabs);
    area = NULL;
    slabs = NULL;
    plan = (struct slab_plan){0};
    free_count = 0;
}

struct slab *slabs_find(void *context)
{
    return (uintptr_t)context - (uintptr_t)slabs < plan.count * sizeof *slabs ? context : NULL;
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
    *slab = (struct slab){.start = slab->start, .may_have_gaps = port.network != NETWORK_OFI_TCP};
    struct iovec room = {slab->start, plan.bytes};
    struct fi_msg receive = {.msg_iov = &room,
                             .desc = &region->descriptor,
                             .iov_count = 1,
                             .addr = FI_ADDR_UNSPEC,
                             .context = &slab->context};
    ssize_t result = fi_recvmsg(port.endpoint, &receive, FI_MULTI_RECV | FI_COMPLETION);
    slab->is_posted = result == 0;
    free_count -= slab->is_posted;
    return result;
}

struct error *slabs_post(void)
{
    ssize_t result = 0;
    for (int i = 0; free_count > 0 && result == 0 && i < plan.count; i++)
        if (!slabs[i].is_posted)
            result = post(&slabs[i]);
    return result == 0 || result == -FI_EAGAIN ? NULL : faults_of_transfer("fi_recvmsg", (int)result);
}

bool slabs_are_all_posted(void)
{
    return free_count == 0;
}

void slabs_cancel(void)
{
    for (int i = 0; i < plan.count; i++)
        if (slabs[i].is_posted && !slabs[i].is_released)
            fi_cancel(&port.endpoint->fid, &slabs[i].context);
}

bool slabs_are_all_free(void)
{
    return free_count == plan.count;
}
