#include "mpi/window/shared.h"

#include <unistd.h>

#include "base/memory.h"
#include "base/text.h"
#include "boot/boot.h"
#include "coll/coll.h"
#include "mpi/info/info.h"
#include "mpi/memory/alloc.h"
#include "mpi/memory/extent.h"
#include "mpi/memory/heap.h"

/* More than any node has, and little enough to add up without overflow. */
static const int64_t ABSURD_BYTES = INT64_C(1) << 60;

struct wish {
    int64_t bytes, alignment;
    int64_t allows_gaps;
};

struct plan {
    int64_t bytes, alignment;
    int64_t own_offset;
    bool has_own_address; /* between gaps, an empty part has none */
};

static struct error *check_one_node(const struct comm *comm)
{
    for (int rank = 0; rank < comm_size(comm); rank++) {
        if (ranks_find(&job.neighbours, ranks_at(&comm->group->ranks, rank)) >= 0)
            continue;
        struct error *error =
            error_new(MPI_ERR_RMA_SHARED, "rank %d shares no memory with this process", rank);
        return error_cure(error, "use a communicator from MPI_Comm_split_type with MPI_COMM_TYPE_SHARED");
    }
    return NULL;
}

/* With gaps, each part has pages of its own, which the kernel places near the rank that touches them first.
 */
static struct plan lay_out(const struct win *win, const struct wish *wishes)
{
    struct plan plan = {.alignment = CACHE_LINE};
    bool has_gaps = true;
    for (int rank = 0; rank < win->size; rank++) {
        plan.alignment = larger(plan.alignment, wishes[rank].alignment);
        has_gaps &= wishes[rank].allows_gaps != 0;
    }
    if (has_gaps)
        plan.alignment = larger(plan.alignment, getpagesize());
    for (int rank = 0; rank < win->size; rank++) {
        if (rank == win->rank)
            plan.own_offset = plan.bytes;
        int64_t end = plan.bytes + smaller(wishes[rank].bytes, ABSURD_BYTES);
        plan.bytes = smaller(round_up(end, has_gaps ? plan.alignment : 1), ABSURD_BYTES);
    }
    plan.bytes = larger(plan.bytes, 1);
    plan.has_own_address = !has_gaps || wishes[win->rank].bytes > 0;
    return plan;
}

/* Memory with no place is private, which will do for a rank that is alone. */
static char *find_block(const struct win *win, int64_t place, int64_t bytes)
{
    if (!place && win->size > 1)
        return NULL;
    return win->rank == 0 ? win->allocation : extent_view(place, bytes);
}

static struct error *share_block(struct win *win, struct comm *comm, struct plan plan, void **base)
{
    int64_t place = 0;
    if (win->rank == 0) {
        win->allocation = heap_alloc_or_private(win->size > 1, plan.bytes, plan.alignment);
        heap_clear_recycled(win->allocation, plan.bytes); /* programs count on the zeroes of other MPIs */
        place = heap_place_of(win->allocation, plan.bytes);
    }
    struct buffer message = buffer_of_bytes(&place, sizeof place);
    struct error *error = coll_bcast(comm->coll, &message, 0);
    if (error)
        return error;
    char *block = find_block(win, place, plan.bytes);
    win->block = (struct extent){block, plan.bytes, place};
    if (!block) {
        error = error_new(MPI_ERR_NO_MEM, "cannot allocate %s of memory shared by %d ranks",
                          text_size(plan.bytes).text, win->size);
        error_cause(error, "allocation-failed");
        return error_cure(error, "more memory, or a higher `ulimit -v` and `ulimit -f`");
    }
    *base = plan.has_own_address ? block + plan.own_offset : NULL;
    return NULL;
}

static struct error *read_alignment(const struct info *info, int64_t *alignment)
{
    struct error *error = alloc_raise_to_hint(info, alignment);
    if (error || *alignment <= EXTENT_ALIGNMENT)
        return error;
    *alignment = 1;
    return error_new(MPI_ERR_INFO_VALUE, "a shared window can be aligned to %s at most",
                     text_size(EXTENT_ALIGNMENT).text);
}

struct error *shared_allocate(struct win *win, struct comm *comm, int64_t bytes, const struct info *info,
                              void **base)
{
    struct error *error = check_one_node(comm);
    if (error)
        return error;
    struct wish own = {bytes, 1, info_flag(info, "alloc_shared_noncontig", false)};
    struct error *bad_hint = read_alignment(info, &own.alignment);
    struct wish *wishes = memory_zeroed(win->size, sizeof own);
    struct buffer mine = buffer_of_bytes(&own, sizeof own), each = buffer_of_bytes(wishes, sizeof own);
    error = coll_allgather(comm->coll, &mine, &each);
    if (!error)
        error = share_block(win, comm, lay_out(win, wishes), base);
    free(wishes);
    return error_first(bad_hint, error);
}
