/* access.c - puts, gets and accumulates: checking them, and choosing who carries them out. */
#include <inttypes.h>
#include <stdatomic.h>
#include <string.h>

#include "mpi/coll/faults.h"
#include "mpi/window/epoch.h"
#include "mpi/window/near/atomics.h"
#include "mpi/window/near/perform.h"
#include "mpi/window/regions.h"
#include "mpi/window/served/origin.h"
#include "mpi/window/window.h"

/* The kernel takes as long for each run as a copy does for some hundred bytes. */
enum { MANY_RUNS = 32, SHORT_RUN_BYTES = 512 };

/* The address here of `bytes` from `first` on behind the displacement, if they are mapped, within the window
 * and open to access. Otherwise NULL, and the general path finds out why. */
static ALWAYS_INLINE char *shortcut(const struct win *win, int rank, int64_t displacement, int64_t first,
                                    int64_t bytes)
{
    if (unlikely(rank < 0))
        return NULL;
    const struct target *target = &win->targets[rank];
    int64_t offset;
    if (unlikely(!target->mapped || !window_is_open(win, target) ||
                 __builtin_mul_overflow(displacement, target->unit, &offset) ||
                 __builtin_add_overflow(offset, first, &offset) || offset < 0 ||
                 bytes > target->bytes - offset))
        return NULL;
    return target->mapped + offset;
}

static ALWAYS_INLINE char *shortcut_to_copy(const struct win *win, const struct buffer *local,
                                            const struct spot *spot)
{
    int64_t bytes = buffer_bytes(local);
    if (unlikely(!local->type->is_dense || !spot->type->is_dense || bytes != spot->count * spot->type->size))
        return NULL;
    return shortcut(win, spot->rank, spot->displacement, spot->type->true_lb, bytes);
}

/* For one predefined value that the processor can change atomically. */
static ALWAYS_INLINE char *shortcut_to_value(const struct win *win, const struct datatype *type, int rank,
                                             int64_t displacement)
{
    if (unlikely(!win->is_near || type->depth > 0 || !type->is_dense || type->size == 0))
        return NULL;
    char *value = shortcut(win, rank, displacement, 0, type->size);
    return atomics_suit(value, type->size) ? value : NULL;
}

static COLD struct error *range_error(const struct target *target, const struct spot *spot, struct span span)
{
    struct error *error =
        error_new(MPI_ERR_RMA_RANGE,
                  "the access covers %" PRId64 " bytes from byte %" PRId64 " behind displacement %" PRId64
                  ", and rank %d has %" PRId64 " bytes in the window, with a displacement unit of %" PRId64,
                  span.bytes, span.first, spot->displacement, spot->rank, target->bytes, target->unit);
    return error_cure(error, "give the window's size in bytes, and the displacement in the target's units");
}

/* Fills in where the operation's target is. */
static struct error *locate(struct win *win, const struct spot *spot, struct operation *operation)
{
    const struct target *target = &win->targets[spot->rank];
    operation->target = (struct buffer){(void *)spot->displacement, spot->count, spot->type};
    if (win->flavor == MPI_WIN_FLAVOR_DYNAMIC)
        return target->control ? regions_locate(win, operation) : NULL;

    struct span span = datatype_span(spot->type, spot->count);
    __int128 offset = (__int128)spot->displacement * target->unit;
    if (offset + span.first < 0 || offset + span.first + span.bytes > target->bytes)
        return range_error(target, spot, span);
    operation->target.base = (void *)(target->address + (uint64_t)offset);
    operation->mapped = (char *)((uintptr_t)target->mapped + (uint64_t)offset);
    operation->is_mapped = target->mapped != NULL;
    return NULL;
}

static bool is_finely_scattered(const struct operation *operation)
{
    const struct buffer *target = &operation->target;
    int64_t runs = buffer_is_contiguous(target) ? 1 : target->count * layout_runs(target->type->layout);
    return runs >= MANY_RUNS && operation->bytes / runs < SHORT_RUN_BYTES;
}

static bool needs_target(const struct win *win, const struct operation *operation)
{
    if (operation->kind >= OPERATION_ACCUMULATE)
        return !win->is_near && operation->rank != win->rank;
    if (operation->is_mapped)
        return false;
    /* In a near window, a target only serves while it synchronises. */
    bool is_serving = !win->is_near || !window_is_passive(win);
    return !win->targets[operation->rank].pid || (is_serving && is_finely_scattered(operation));
}

static struct error *carry_out(struct win *win, const struct spot *spot, struct operation *operation,
                               struct transfer *transfer)
{
    if (spot->rank == MPI_PROC_NULL)
        return NULL;
    operation->rank = spot->rank;
    struct error *error = waits_check_alive(win, spot->rank);
    if (!error && !window_is_open(win, &win->targets[spot->rank]))
        error = passive_admit(win, spot->rank);
    if (error || operation->bytes == 0 || (error = locate(win, spot, operation)))
        return error;
    if (!needs_target(win, operation))
        return near_perform(win, operation);
    served_issue(win, operation, transfer);
    return NULL;
}

static struct error *perform(struct win *win, const struct spot *spot, struct operation *operation,
                             struct request **request)
{
    if (!request)
        return carry_out(win, spot, operation, NULL);
    waits_count_call(win);
    struct transfer *transfer = transfer_new(win, spot->rank);
    struct error *error = carry_out(win, spot, operation, transfer);
    atomic_thread_fence(memory_order_acquire); /* a get that is complete precedes any later access */
    transfer_finish_part(transfer, NULL);
    if (error)
        request_free(&transfer->request);
    else
        *request = &transfer->request;
    return error;
}

/* As with a message, the data may be shorter than the room for it. */
static struct error *check_fit(const struct spot *spot, const char *source, int64_t bytes, const char *sink,
                               int64_t room)
{
    if (likely(bytes <= room) || spot->rank == MPI_PROC_NULL)
        return NULL;
    struct error *error =
        error_new(MPI_ERR_TRUNCATE, "the %s has %" PRId64 " bytes, and the %s room for %" PRId64, source,
                  bytes, sink, room);
    return error_cure(error, "make the counts and datatypes of both agree");
}

static int64_t bytes_at(const struct spot *spot)
{
    return spot->count * spot->type->size;
}

static NOINLINE struct error *put(struct buffer origin, struct spot spot, struct win *win,
                                  struct request **request)
{
    struct operation operation = {OPERATION_PUT, .bytes = buffer_bytes(&origin), .origin = &origin};
    struct error *error = check_fit(&spot, "origin", operation.bytes, "target", bytes_at(&spot));
    return error ?: perform(win, &spot, &operation, request);
}

static NOINLINE struct error *get(struct buffer result, struct spot spot, struct win *win,
                                  struct request **request)
{
    struct operation operation = {OPERATION_GET, .bytes = bytes_at(&spot), .result = &result};
    struct error *error = check_fit(&spot, "target", operation.bytes, "origin", buffer_bytes(&result));
    return error ?: perform(win, &spot, &operation, request);
}

struct error *window_put(const struct buffer *origin, const struct spot *spot, struct win *win,
                         struct request **request)
{
    char *there = request ? NULL : shortcut_to_copy(win, origin, spot);
    if (unlikely(!there))
        return put(*origin, *spot, win, request);
    if (buffer_bytes(origin) > 0)
        memmove(there, buffer_start(origin), buffer_bytes(origin));
    return NULL;
}

struct error *window_get(const struct buffer *result, const struct spot *spot, struct win *win,
                         struct request **request)
{
    const char *there = request ? NULL : shortcut_to_copy(win, result, spot);
    if (unlikely(!there))
        return get(*result, *spot, win, request);
    if (buffer_bytes(result) > 0)
        memmove(buffer_start(result), there, buffer_bytes(result));
    return NULL;
}

static struct error *check_op(const struct op *op, const struct datatype *type)
{
    if (unlikely(op->kind == OP_USER))
        return error_new(MPI_ERR_OP, "one-sided calls take predefined operations only");
    return op->kind >= OP_REPLACE ? NULL : op_check(op, type);
}

/* Types that differ only in name or sign pass, as they do in other libraries. */
static struct error *check_values(const struct datatype *origin, const struct unit *unit)
{
    if (likely(origin->unit && origin->unit->size == unit->size && origin->unit->family == unit->family))
        return NULL;
    return error_new(MPI_ERR_TYPE, "the target's datatype is made of %s, and the origin's of %s", unit->name,
                     origin->unit ? origin->unit->name : "several types");
}

/* `origin` and `result` may be NULL. */
static struct error *accumulate(const struct buffer *origin, const struct buffer *result,
                                const struct spot *spot, const struct op *op, struct win *win,
                                struct request **request)
{
    struct operation operation = {OPERATION_ACCUMULATE,
                                  .bytes = result ? bytes_at(spot) : buffer_bytes(origin),
                                  .origin = origin,
                                  .result = result,
                                  .op = op,
                                  .unit = spot->type->unit ?: datatype_byte->unit};
    struct error *error = NULL;
    if (operation.bytes > 0 && spot->rank != MPI_PROC_NULL) {
        error = check_op(op, spot->type);
        if (!error && origin && op->kind < OP_REPLACE)
            error = check_values(origin->type, operation.unit);
        /* Any bytes may replace values, but only whole ones. */
        if (!error && op->kind >= OP_REPLACE && operation.bytes % operation.unit->size != 0)
            error = error_new(MPI_ERR_TYPE, "the origin's data ends inside one of the target's values");
    }
    return error ?: perform(win, spot, &operation, request);
}

struct error *window_accumulate(const struct buffer *origin, const struct spot *spot, struct op *op,
                                struct win *win, struct request **request)
{
    if (unlikely(op->kind == OP_NO_OP))
        return error_new(MPI_ERR_OP, "MPI_NO_OP is only for calls that fetch");
    struct error *error = check_fit(spot, "origin", buffer_bytes(origin), "target", bytes_at(spot));
    return error ?: accumulate(origin, NULL, spot, op, win, request);
}

NOINLINE struct error *window_get_accumulate(const struct buffer *origin, const struct buffer *result,
                                             const struct spot *spot, struct op *op, struct win *win,
                                             struct request **request)
{
    struct error *error = check_fit(spot, "target", bytes_at(spot), "result", buffer_bytes(result));
    if (error)
        return error;
    if (buffer_bytes(origin) == 0)
        return accumulate(NULL, result, spot, object_find(HANDLE_NO_OP, OBJECT_OP), win, request);
    if (buffer_bytes(origin) != bytes_at(spot) && spot->rank != MPI_PROC_NULL)
        return error_new(MPI_ERR_COUNT, "the origin has %" PRId64 " bytes, and the target %" PRId64,
                         buffer_bytes(origin), bytes_at(spot));
    return accumulate(origin, result, spot, op, win, request);
}

static struct error *check_value(const void *value, const struct datatype *type, const char *name)
{
    if (likely(value))
        return NULL;
    struct buffer buffer = {NULL, 1, (struct datatype *)type};
    return fault_null(name, &buffer);
}

struct error *window_fetch_and_op(const void *origin, void *result, struct datatype *type, int rank,
                                  int64_t displacement, struct op *op, struct win *win)
{
    if (unlikely(rank == MPI_PROC_NULL))
        return NULL;
    bool has_origin = op->kind != OP_NO_OP;
    struct error *error = check_op(op, type) ?: check_value(result, type, "result_addr");
    if (unlikely(error || (has_origin && (error = check_value(origin, type, "origin_addr")))))
        return error;
    char *value = shortcut_to_value(win, type, rank, displacement);
    if (likely(value && atomics_try_accumulate(win, rank, value, type->unit, op, origin, result)))
        return NULL;
    return window_get_accumulate(&(struct buffer){(void *)origin, has_origin, type},
                                 &(struct buffer){result, 1, type},
                                 &(struct spot){rank, displacement, 1, type}, op, win, NULL);
}

static struct error *check_comparable(const struct datatype *type)
{
    if (likely(type->depth == 0 && type->unit->family <= FAMILY_INTEGER))
        return NULL;
    return error_new(MPI_ERR_TYPE, "only predefined integers, logicals and bytes can be compared, not %s",
                     type->depth == 0 ? type->unit->name : "a derived datatype");
}

struct error *window_compare_and_swap(const void *origin, const void *expected, void *result,
                                      struct datatype *type, int rank, int64_t displacement, struct win *win)
{
    struct error *error = check_comparable(type);
    if (unlikely(error || rank == MPI_PROC_NULL))
        return error;
    if (unlikely((error = check_value(origin, type, "origin_addr")) ||
                 (error = check_value(expected, type, "compare_addr")) ||
                 (error = check_value(result, type, "result_addr"))))
        return error;
    char *value = shortcut_to_value(win, type, rank, displacement);
    if (likely(value && atomics_try_swap(win, rank, value, (int)type->size, origin, expected, result)))
        return NULL;
    struct operation operation = {OPERATION_SWAP,
                                  .bytes = type->size,
                                  .origin = &(struct buffer){(void *)origin, 1, type},
                                  .result = &(struct buffer){result, 1, type},
                                  .op = object_find(HANDLE_REPLACE, OBJECT_OP),
                                  .unit = type->unit,
                                  .expected = expected};
    return perform(win, &(struct spot){rank, displacement, 1, type}, &operation, NULL);
}
