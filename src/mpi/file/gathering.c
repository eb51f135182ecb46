#include "mpi/file/gathering.h"

#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"

/* On one node the page cache merges what the ranks write, so gathering only saves system calls. With runs of
 * these lengths, those cost less than the extra copies. Writers also queue for the file's lock in the kernel.
 */
enum { LONG_READ_ON_ONE_NODE = 16 * KIB, LONG_WRITE_ON_ONE_NODE = 64 * KIB };

struct summary gathering_survey(const struct file_transfer *transfer)
{
    if (transfer->bytes == 0)
        return SUMMARY_EMPTY;
    const struct file_view *view = &transfer->file->view;
    struct byte_range range = file_view_range(view, transfer->position, transfer->bytes);
    return (struct summary){
        .first = range.first,
        .end = range.end,
        .spans = range.end - range.first,
        .bytes = transfer->bytes,
        .runs = file_view_runs(view, transfer->bytes),
        .members = 1,
        .disorderly_members = !file_view_ascends(view, transfer->position, transfer->bytes),
    };
}

static enum hint_choice hint_for(const struct file_transfer *transfer)
{
    const struct file_hints *hints = &transfer->file->hints;
    return transfer->is_write ? hints->gather_writes : hints->gather_reads;
}

bool gathering_pays(const struct file_transfer *transfer, const struct summary *survey)
{
    const struct file *file = transfer->file;
    if (comm_size(file->comm) == 1 || survey->members == 0 || survey->disorderly_members > 0)
        return false;
    if (hint_for(transfer) != HINT_AUTOMATIC)
        return hint_for(transfer) == HINT_ENABLE;
    /* Ranges that are longer together than the one that holds them all must overlap. */
    bool do_interleave = survey->spans > survey->end - survey->first;
    int64_t long_on_one_node = transfer->is_write ? LONG_WRITE_ON_ONE_NODE : LONG_READ_ON_ONE_NODE;
    int64_t long_run = file->node_count > 1 ? file->hints.stripe_bytes : long_on_one_node;
    /* An aggregator reads the gaps too. */
    int64_t moved = transfer->is_write ? survey->bytes : larger(survey->bytes, survey->end - survey->first);
    return do_interleave && moved / survey->runs < long_run;
}

/* Whole stripes, and no more of them than gives each aggregator work. */
static int64_t choose_block_bytes(const struct file_hints *hints, int64_t span)
{
    if (hints->buffer_bytes <= hints->stripe_bytes)
        return hints->buffer_bytes;
    int64_t stripes_each = (span - 1) / (hints->aggregators * hints->stripe_bytes) + 1;
    return smaller(stripes_each, hints->buffer_bytes / hints->stripe_bytes) * hints->stripe_bytes;
}

/* Evenly spaced ranks, which are on different nodes if those were filled in turn. */
static int rank_of_aggregator(const struct gathering *gathering, int64_t index)
{
    return (int)(index * comm_size(gathering->transfer->file->comm) / gathering->aggregators);
}

/* The last aggregator whose rank is not above this one's. */
static int nearest_aggregator(const struct gathering *gathering)
{
    const struct comm *comm = gathering->transfer->file->comm;
    return (int)((((int64_t)comm->team.rank + 1) * gathering->aggregators - 1) / comm_size(comm));
}

void gathering_init(struct gathering *gathering, const struct file_transfer *transfer,
                    const struct summary *survey)
{
    const struct file *file = transfer->file;
    int aggregators = (int)file->hints.aggregators;
    *gathering = (struct gathering){
        .transfer = transfer,
        .aggregators = aggregators,
        .block_bytes = choose_block_bytes(&file->hints, survey->end - survey->first),
        .summaries = memory_resize(NULL, aggregators + 1, sizeof(struct summary)),
        .shares = memory_resize(NULL, aggregators, sizeof(struct share)),
    };
    int nearest = nearest_aggregator(gathering);
    gathering->own_index = rank_of_aggregator(gathering, nearest) == file->comm->team.rank ? nearest : -1;
}

void gathering_destroy(struct gathering *gathering)
{
    free(gathering->summaries);
    free(gathering->shares);
}

/* Each rank begins with the aggregator after it and ends with itself, so that all have work at once. */
static int turn_of(const struct share *share, const struct comm *comm)
{
    int distance = share->rank - comm->team.rank;
    return distance > 0 ? distance : distance + comm_size(comm);
}

static int by_turn(const void *left, const void *right, void *comm)
{
    return turn_of(left, comm) - turn_of(right, comm);
}

/* Plans the data from `byte`, which comes next, to the end of its block. */
static void add_share(struct gathering *gathering, int64_t byte)
{
    const struct file_transfer *transfer = gathering->transfer;
    const struct file_view *view = &transfer->file->view;
    int64_t block = byte / gathering->block_bytes;
    int64_t block_end = (block + 1) * gathering->block_bytes;
    int64_t position = transfer->position + gathering->planned;
    int64_t most = smaller(transfer->bytes - gathering->planned, block_end - byte);
    int64_t end = file_view_find(view, block_end, position, position + most);

    int64_t index = block % gathering->aggregators;
    struct summary *summary = &gathering->summaries[1 + index];
    summary->first = byte;
    summary->end = file_view_byte_at(view, end - 1) + 1;
    summary->members = 1;
    gathering->shares[gathering->share_count++] =
        (struct share){rank_of_aggregator(gathering, index), gathering->planned, end - transfer->position};
    gathering->planned = end - transfer->position;
}

static void empty_summaries(struct summary *summaries, int count)
{
    for (int i = 0; i < count; i++)
        summaries[i] = SUMMARY_EMPTY;
}

void gathering_propose_round(struct gathering *gathering, int64_t first_byte)
{
    const struct file_transfer *transfer = gathering->transfer;
    int64_t round_end =
        (first_byte / gathering->block_bytes + gathering->aggregators) * gathering->block_bytes;
    empty_summaries(gathering->summaries, 1 + gathering->aggregators);
    gathering->share_count = 0;
    while (gathering->planned < transfer->bytes) {
        int64_t byte = file_view_byte_at(&transfer->file->view, transfer->position + gathering->planned);
        if (byte >= round_end) {
            gathering->summaries[0].first = byte;
            gathering->summaries[0].members = 1;
            break;
        }
        add_share(gathering, byte);
    }
    qsort_r(gathering->shares, gathering->share_count, sizeof(struct share), by_turn, transfer->file->comm);
}

struct round_plan gathering_plan_round(const struct gathering *gathering)
{
    const struct summary *own =
        gathering->own_index < 0 ? &SUMMARY_EMPTY : &gathering->summaries[1 + gathering->own_index];
    return (struct round_plan){
        gathering->shares, gathering->share_count, own->members, {own->first, own->end}};
}
