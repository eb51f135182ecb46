/* For a write, a parcel holds combs and their data. For a read it holds only combs, and the aggregator
 * answers with the data, which stops short at the end of the file. */
#include "mpi/file/shuffle.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "mpi/file/coverage.h"
#include "msg/msg.h"
#include "msg/progress.h"

enum {
    BAYS = 4, /* in each direction */
    PARCEL_COMBS = 2048,
    PARCEL_DATA_BYTES = 128 * KIB, /* it stays in the cache between packing and sending */
    PARCEL_TAG = 0,
    FIRST_ANSWER_TAG = 1,
};

struct parcel {
    int64_t comb_count;
    int32_t answer_tag;
    int32_t is_last;     /* of its share */
    struct comb combs[]; /* the data follows them */
};

enum { BAY_BYTES = sizeof(struct parcel) + PARCEL_COMBS * sizeof(struct comb) + PARCEL_DATA_BYTES };

/* Room for one parcel. It is vacant while it has no request. */
struct bay {
    struct parcel *parcel;
    struct request *carriage; /* sends or receives the parcel */
    struct request *answer;   /* receives or sends what was read */
    int64_t from;             /* where that goes in the transfer's data */
};

struct shuffle {
    struct request request; /* of the present round */
    struct task task;
    struct file_transfer *transfer;
    struct round_plan plan; /* what is left of it */
    struct error **outcome;
    bool has_begun;
    struct bay outgoing[BAYS], incoming[BAYS];
    int parcels_expected; /* receives that are posted */
    struct excerpt block;
    struct coverage coverage;
    void *memory;
};

static const struct team *team_of(const struct shuffle *shuffle)
{
    return &shuffle->transfer->file->parcel_team;
}

static char *data_of(struct parcel *parcel)
{
    return (char *)&parcel->combs[parcel->comb_count];
}

static bool is_vacant(const struct bay *bay)
{
    return !bay->carriage && !bay->answer;
}

static void wake(struct request *request)
{
    struct shuffle *shuffle = request->listener;
    progress_defer(&shuffle->task);
}

static struct request *follow(struct shuffle *shuffle, struct request *request)
{
    request_listen(request, wake, shuffle);
    return request;
}

static struct request *send_bytes(struct shuffle *shuffle, int rank, int tag, const void *data, int64_t bytes)
{
    struct buffer buffer = buffer_of_bytes(data, bytes);
    return follow(shuffle, msg_isend(team_of(shuffle), rank, tag, &buffer, SEND_STANDARD));
}

static struct request *receive_bytes(struct shuffle *shuffle, int rank, int tag, void *data, int64_t bytes)
{
    struct buffer buffer = buffer_of_bytes(data, bytes);
    return follow(shuffle, msg_irecv(team_of(shuffle), rank, tag, &buffer));
}

/* Frees a request that is complete. True if it was, and all has gone well so far. */
static bool collect(struct shuffle *shuffle, struct request **request, struct status *status)
{
    if (!*request || !(*request)->is_complete)
        return false;
    shuffle->request.error = error_first(shuffle->request.error, request_take_outcome(*request, status));
    request_free(*request);
    *request = NULL;
    return !shuffle->request.error;
}

/* The aggregator's side */

static void store_in_block(struct shuffle *shuffle, const struct parcel *parcel, const char *packed)
{
    for (int64_t i = 0; i < parcel->comb_count; i++) {
        comb_scatter(parcel->combs[i], &shuffle->block, packed);
        coverage_add(&shuffle->coverage, parcel->combs[i]);
        packed += comb_bytes(parcel->combs[i]);
    }
    shuffle->plan.contributors -= parcel->is_last;
}

static int64_t fetch_from_block(struct shuffle *shuffle, const struct parcel *parcel, char *packed)
{
    int64_t bytes = 0;
    for (int64_t i = 0; i < parcel->comb_count; i++)
        bytes += comb_gather(parcel->combs[i], &shuffle->block, packed + bytes);
    shuffle->plan.contributors -= parcel->is_last;
    return bytes;
}

static void serve(struct shuffle *shuffle, struct bay *bay, int rank)
{
    char *data = data_of(bay->parcel);
    if (shuffle->transfer->is_write) {
        store_in_block(shuffle, bay->parcel, data);
        return;
    }
    int64_t bytes = fetch_from_block(shuffle, bay->parcel, data);
    bay->answer = send_bytes(shuffle, rank, bay->parcel->answer_tag, data, bytes);
}

static void tend_incoming(struct shuffle *shuffle, struct bay *bay)
{
    struct status status;
    if (collect(shuffle, &bay->carriage, &status)) {
        shuffle->parcels_expected--;
        serve(shuffle, bay, status.source);
    }
    collect(shuffle, &bay->answer, NULL);
}

/* Each contributor has at least one parcel to come, so no receive is posted in vain. */
static void expect_parcel(struct shuffle *shuffle, struct bay *bay, bool has_own_share)
{
    if (shuffle->parcels_expected >= shuffle->plan.contributors - has_own_share)
        return;
    shuffle->parcels_expected++;
    bay->carriage = receive_bytes(shuffle, MPI_ANY_SOURCE, PARCEL_TAG, bay->parcel, BAY_BYTES);
}

static struct error *prepare_block(struct shuffle *shuffle)
{
    struct excerpt *block = &shuffle->block;
    block->first = shuffle->plan.block.first;
    block->end = shuffle->plan.block.end;
    if (shuffle->transfer->is_write) {
        coverage_reset(&shuffle->coverage, block->first, block->end);
        return NULL;
    }
    int64_t got = 0;
    struct disk *disk = &shuffle->transfer->file->disk;
    struct error *error = disk_read(disk, block->first, block->data, block->end - block->first, &got);
    block->end = block->first + got;
    return error;
}

/* Bytes that no rank has given may be another writer's, so they are passed over. */
static struct error *write_block(struct shuffle *shuffle)
{
    const struct excerpt *block = &shuffle->block;
    struct error *error = NULL;
    for (int64_t first = block->first; first < block->end && !error;) {
        int64_t end = coverage_find(&shuffle->coverage, first, false);
        error = disk_write(&shuffle->transfer->file->disk, first, block->data + (first - block->first),
                           end - first);
        first = coverage_find(&shuffle->coverage, end, true);
    }
    return error;
}

/* The owner's side */

/* Where a parcel's data can go without a copy, if there is such a place. */
static char *landing_of(const struct shuffle *shuffle, const struct bay *bay)
{
    const struct buffer *data = &shuffle->transfer->data;
    return buffer_is_contiguous(data) ? buffer_start(data) + bay->from : data_of(bay->parcel);
}

static void take_delivery(struct shuffle *shuffle, const struct bay *bay, int64_t bytes)
{
    struct file_transfer *transfer = shuffle->transfer;
    if (!buffer_is_contiguous(&transfer->data))
        buffer_unpack(&transfer->data, bay->from, data_of(bay->parcel), bytes);
    transfer->bytes_moved += bytes;
}

static void serve_self(struct shuffle *shuffle, struct bay *bay, int64_t bytes)
{
    const struct file_transfer *transfer = shuffle->transfer;
    char *packed = landing_of(shuffle, bay);
    if (!transfer->is_write) {
        take_delivery(shuffle, bay, fetch_from_block(shuffle, bay->parcel, packed));
        return;
    }
    if (!buffer_is_contiguous(&transfer->data))
        buffer_pack(&transfer->data, bay->from, packed, bytes);
    store_in_block(shuffle, bay->parcel, packed);
}

static void send_parcel(struct shuffle *shuffle, struct bay *bay, int rank, int64_t bytes)
{
    struct parcel *parcel = bay->parcel;
    char *end = data_of(parcel);
    /* An aggregator may answer parcels in any order. */
    parcel->answer_tag = FIRST_ANSWER_TAG + (int32_t)(bay - shuffle->outgoing);
    if (shuffle->transfer->is_write) {
        buffer_pack(&shuffle->transfer->data, bay->from, end, bytes);
        end += bytes;
    } else {
        bay->answer = receive_bytes(shuffle, rank, parcel->answer_tag, landing_of(shuffle, bay), bytes);
    }
    bay->carriage = send_bytes(shuffle, rank, PARCEL_TAG, parcel, end - (char *)parcel);
}

static void dispatch_parcel(struct shuffle *shuffle, struct bay *bay)
{
    const struct file_transfer *transfer = shuffle->transfer;
    struct share *share = shuffle->plan.shares;
    struct comb_list list = {.combs = bay->parcel->combs, .capacity = PARCEL_COMBS};
    file_view_list(&transfer->file->view, transfer->position + share->from,
                   smaller(share->to - share->from, PARCEL_DATA_BYTES), &list);
    bay->from = share->from;
    share->from += list.bytes;
    bay->parcel->comb_count = list.count;
    bay->parcel->is_last = share->from == share->to;
    if (bay->parcel->is_last) {
        shuffle->plan.shares++;
        shuffle->plan.share_count--;
    }
    if (share->rank == team_of(shuffle)->rank)
        serve_self(shuffle, bay, list.bytes);
    else
        send_parcel(shuffle, bay, share->rank, list.bytes);
}

static void tend_outgoing(struct shuffle *shuffle, struct bay *bay)
{
    struct status status;
    collect(shuffle, &bay->carriage, NULL);
    if (collect(shuffle, &bay->answer, &status))
        take_delivery(shuffle, bay, status.bytes);
    while (is_vacant(bay) && shuffle->plan.share_count > 0 && !shuffle->request.error)
        dispatch_parcel(shuffle, bay);
}

/* The round */

static bool has_own_share_left(const struct shuffle *shuffle)
{
    const struct round_plan *plan = &shuffle->plan;
    return plan->share_count > 0 && plan->shares[plan->share_count - 1].rank == team_of(shuffle)->rank;
}

static bool is_all_vacant(const struct shuffle *shuffle)
{
    for (int i = 0; i < BAYS; i++)
        if (!is_vacant(&shuffle->outgoing[i]) || !is_vacant(&shuffle->incoming[i]))
            return false;
    return true;
}

/* Other threads may make progress while the disk works, but no request is under way then to wake this task.
 */
static void run(struct task *task)
{
    struct shuffle *shuffle = CONTAINER_OF(task, struct shuffle, task);
    bool has_block = shuffle->plan.block.first < shuffle->plan.block.end;
    if (!shuffle->has_begun && has_block)
        *shuffle->outcome = error_first(*shuffle->outcome, prepare_block(shuffle));
    shuffle->has_begun = true;

    for (int i = 0; i < BAYS; i++)
        tend_incoming(shuffle, &shuffle->incoming[i]);
    for (int i = 0; i < BAYS && !shuffle->request.error; i++)
        if (is_vacant(&shuffle->incoming[i]))
            expect_parcel(shuffle, &shuffle->incoming[i], has_own_share_left(shuffle));
    for (int i = 0; i < BAYS; i++)
        tend_outgoing(shuffle, &shuffle->outgoing[i]);
    if (!is_all_vacant(shuffle))
        return;

    list_remove(&task->link);
    if (has_block && shuffle->transfer->is_write && !shuffle->request.error)
        *shuffle->outcome = error_first(*shuffle->outcome, write_block(shuffle));
    request_complete(&shuffle->request);
}

static void describe_bay(const struct bay *bay, struct wait *wait)
{
    struct request *requests[] = {bay->carriage, bay->answer};
    for (size_t i = 0; i < COUNT_OF(requests); i++)
        if (requests[i] && !requests[i]->is_complete)
            requests[i]->type->describe(requests[i], wait);
}

static void describe(struct request *request, struct wait *wait)
{
    const struct shuffle *shuffle = CONTAINER_OF(request, struct shuffle, request);
    for (int i = 0; i < BAYS; i++) {
        describe_bay(&shuffle->outgoing[i], wait);
        describe_bay(&shuffle->incoming[i], wait);
    }
}

static void keep_for_next_round(struct request *request)
{
    (void)request;
}

struct request *shuffle_start_round(struct shuffle *shuffle, const struct round_plan *plan,
                                    struct error **outcome)
{
    static const struct request_type round = {.describe = describe, .destroy = keep_for_next_round};
    request_init(&shuffle->request, &round, &shuffle->transfer->file->object);
    shuffle->plan = *plan;
    shuffle->outcome = outcome;
    shuffle->has_begun = false;
    progress_defer(&shuffle->task);
    return &shuffle->request;
}

struct error *shuffle_new(struct file_transfer *transfer, int64_t block_bytes, struct shuffle **made)
{
    int64_t bay_bytes = round_up(BAY_BYTES, CACHE_LINE);
    int64_t coverage_bytes = transfer->is_write ? round_up(coverage_bytes_for(block_bytes), CACHE_LINE) : 0;
    void *memory = NULL;
    struct error *error =
        memory_try(bay_bytes * 2 * BAYS + coverage_bytes + block_bytes, "gathering a file's data", &memory);
    if (error)
        return error_cure(error, "lower the hint cb_buffer_size");

    struct shuffle *shuffle = memory_alloc(sizeof *shuffle);
    *shuffle = (struct shuffle){.task.run = run, .transfer = transfer, .memory = memory};
    list_init(&shuffle->task.link);
    char *next = memory;
    for (int i = 0; i < BAYS; i++, next += 2 * bay_bytes) {
        shuffle->outgoing[i].parcel = (struct parcel *)next;
        shuffle->incoming[i].parcel = (struct parcel *)(next + bay_bytes);
    }
    shuffle->coverage.words = (uint64_t *)next;
    shuffle->block.data = next + coverage_bytes;
    *made = shuffle;
    return NULL;
}

void shuffle_free(struct shuffle *shuffle)
{
    free(shuffle->memory);
    free(shuffle);
}
