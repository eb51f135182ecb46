/* One rank moves its own data. A write touches the view's runs and nothing between them, whatever that costs
 * in system calls. A read may take runs that lie close together in one call, and sieve them out. */
#include <stdlib.h>

#include "base/memory.h"
#include "base/numbers.h"
#include "mpi/file/arbiter.h"
#include "mpi/file/transfer.h"

enum {
    COMBS_AT_ONCE = 256,
    STAGE_BYTES = MIB, /* for data that is scattered in memory */
    SIEVE_BYTES = 256 * KIB,
    WIDEST_SIEVED_GAP = 4 * KIB, /* copying more costs about as much as another call */
};

static struct error *write_combs(struct disk *disk, const struct comb_list *list, const char *packed)
{
    for (int64_t i = 0; i < list->count; i++) {
        for (struct comb comb = list->combs[i]; comb.teeth > 0; comb_drop_teeth(&comb, 1)) {
            struct error *error = disk_write(disk, comb.offset, packed, comb.length);
            if (error)
                return error;
            packed += comb.length;
        }
    }
    return NULL;
}

struct reader {
    struct disk *disk;
    bool may_sieve;
    struct excerpt sieve; /* its memory comes on first need */
    char *packed;         /* where the next byte goes */
    bool is_at_end;
};

/* How far it pays to read in one call, from the first tooth of `combs` on. */
static int64_t reach_of(const struct comb *combs, int64_t count)
{
    int64_t limit = combs->offset + SIEVE_BYTES;
    int64_t reach = combs->offset;
    for (const struct comb *comb = combs; comb < combs + count && reach < limit; comb++) {
        if (comb->offset < reach || comb->offset - reach > WIDEST_SIEVED_GAP)
            break;
        if (comb->stride - comb->length > WIDEST_SIEVED_GAP)
            return smaller(comb->offset + comb->length, limit);
        reach = comb_end(*comb);
    }
    return smaller(reach, limit);
}

static struct error *read_tooth(struct reader *reader, struct comb *comb)
{
    int64_t got = 0;
    struct error *error = disk_read(reader->disk, comb->offset, reader->packed, comb->length, &got);
    reader->packed += got;
    reader->is_at_end = got < comb->length;
    comb_drop_teeth(comb, 1);
    return error;
}

static struct error *fill_sieve(struct reader *reader, int64_t first, int64_t end)
{
    if (!reader->sieve.data)
        reader->sieve.data = memory_alloc(SIEVE_BYTES);
    int64_t got = 0;
    struct error *error = disk_read(reader->disk, first, reader->sieve.data, end - first, &got);
    reader->sieve.first = first;
    reader->sieve.end = first + got;
    return error;
}

/* Takes the teeth that the sieve holds whole. If there are none, the file has ended. */
static void take_from_sieve(struct reader *reader, struct comb *comb)
{
    int64_t bytes = comb_gather(*comb, &reader->sieve, reader->packed);
    int64_t teeth = bytes / comb->length;
    reader->is_at_end = teeth == 0;
    reader->packed += reader->is_at_end ? bytes : teeth * comb->length;
    comb_drop_teeth(comb, teeth);
}

/* Reads some of the first comb. */
static struct error *read_some(struct reader *reader, struct comb *combs, int64_t count)
{
    int64_t tooth_end = combs->offset + combs->length;
    if (combs->offset < reader->sieve.first || tooth_end > reader->sieve.end) {
        bool is_short = combs->length <= WIDEST_SIEVED_GAP;
        int64_t reach = reader->may_sieve && is_short ? reach_of(combs, count) : tooth_end;
        if (reach <= tooth_end)
            return read_tooth(reader, combs);
        struct error *error = fill_sieve(reader, combs->offset, reach);
        if (error)
            return error;
    }
    take_from_sieve(reader, combs);
    return NULL;
}

static struct error *read_combs(struct reader *reader, struct comb_list *list)
{
    struct error *error = NULL;
    for (int64_t i = 0; i < list->count; i++)
        while (list->combs[i].teeth > 0 && !reader->is_at_end && !error)
            error = read_some(reader, &list->combs[i], list->count - i);
    return error;
}

static struct error *move(struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    const struct buffer *data = &transfer->data;
    char *stage = buffer_is_contiguous(data) ? NULL : memory_alloc(smaller(transfer->bytes, STAGE_BYTES));
    struct reader reader = {.disk = &file->disk, .may_sieve = file->hints.sieve_reads != HINT_DISABLE};
    struct comb combs[COMBS_AT_ONCE];
    struct comb_list list = {.combs = combs, .capacity = COMBS_AT_ONCE};
    struct error *error = NULL;

    while (transfer->bytes_moved < transfer->bytes && !reader.is_at_end && !error) {
        int64_t done = transfer->bytes_moved;
        int64_t left = transfer->bytes - done;
        file_view_list(&file->view, transfer->position + done, stage ? smaller(left, STAGE_BYTES) : left,
                       &list);
        char *packed = stage ?: buffer_start(data) + done;
        if (transfer->is_write) {
            if (stage)
                buffer_pack(data, done, stage, list.bytes);
            error = write_combs(&file->disk, &list, packed);
            transfer->bytes_moved += list.bytes;
        } else {
            reader.packed = packed;
            error = read_combs(&reader, &list);
            if (stage)
                buffer_unpack(data, done, stage, reader.packed - packed);
            transfer->bytes_moved += reader.packed - packed;
        }
    }
    free(reader.sieve.data);
    free(stage);
    return error;
}

struct error *transfer_move_alone(struct file_transfer *transfer)
{
    struct file *file = transfer->file;
    if (transfer->bytes == 0)
        return NULL;
    if (!file->is_atomic)
        return move(transfer);
    struct claim claim = {file_view_range(&file->view, transfer->position, transfer->bytes),
                          transfer->is_write};
    struct error *error = arbiter_claim(file->arbiter, claim);
    if (error)
        return error;
    error = move(transfer);
    return error_first(error, arbiter_release(file->arbiter));
}
