#include "mpi/window/near/perform.h"

#include <errno.h>
#include <string.h>

#include "base/numbers.h"
#include "mpi/window/near/atomics.h"
#include "mpi/window/near/kernel.h"
#include "mpi/window/waits.h"

enum { PIECE_BYTES = 64 * KIB };

/* Nothing waits while it uses these, so no other thread can. */
static _Alignas(CACHE_LINE) char value_piece[PIECE_BYTES];
static _Alignas(CACHE_LINE) char origin_piece[PIECE_BYTES];

struct vigil {
    struct condition condition;
    const struct win *win;
    int rank;
};

static bool is_pronounced_dead(struct condition *condition)
{
    const struct vigil *vigil = CONTAINER_OF(condition, struct vigil, condition);
    return waits_is_dead(vigil->win, vigil->rank);
}

static void describe(struct condition *condition, struct wait *wait)
{
    const struct vigil *vigil = CONTAINER_OF(condition, struct vigil, condition);
    waits_add_server(vigil->win, vigil->rank, wait);
}

/* The kernel knows of a death before the agent does. Raising it now would make this rank the first to fail.
 */
static COLD struct error *kernel_error(const struct win *win, int rank, int number)
{
    if (number == ESRCH) {
        struct vigil vigil = {{.holds = is_pronounced_dead, .describe = describe}, win, rank};
        progress_wait(&vigil.condition);
        return waits_check_alive(win, rank);
    }
    struct error *error = error_os(number == EFAULT ? MPI_ERR_RMA_RANGE : MPI_ERR_OTHER, number,
                                   "cannot copy to or from the window's memory at rank %d", rank);
    return error_cure(error, "check that neither that memory nor the origin's buffer has been freed");
}

static struct buffer mapped_target(const struct operation *operation)
{
    return (struct buffer){operation->mapped, operation->target.count, operation->target.type};
}

/* Returns 0 or an errno value, as do the functions below that take a `pid`. */
static int move_piece(enum kernel_direction direction, int pid, const struct operation *operation,
                      int64_t offset, char *piece, int64_t bytes)
{
    if (!operation->is_mapped)
        return kernel_move(direction, pid, &operation->target, offset, piece, bytes);
    struct buffer target = mapped_target(operation);
    if (direction == KERNEL_READ)
        buffer_pack(&target, offset, piece, bytes);
    else
        buffer_unpack(&target, offset, piece, bytes);
    return 0;
}

static int copy_by_kernel(int pid, const struct operation *operation)
{
    enum kernel_direction direction = operation->origin ? KERNEL_WRITE : KERNEL_READ;
    const struct buffer *local = operation->origin ?: operation->result;
    if (buffer_is_contiguous(local))
        return kernel_move(direction, pid, &operation->target, 0, buffer_start(local), operation->bytes);
    for (int64_t offset = 0; offset < operation->bytes; offset += PIECE_BYTES) {
        int64_t bytes = smaller(operation->bytes - offset, PIECE_BYTES);
        if (direction == KERNEL_WRITE)
            buffer_pack(local, offset, value_piece, bytes);
        int number = kernel_move(direction, pid, &operation->target, offset, value_piece, bytes);
        if (number)
            return number;
        if (direction == KERNEL_READ)
            buffer_unpack(local, offset, value_piece, bytes);
    }
    return 0;
}

static const char *piece_of_origin(const struct operation *operation, int64_t offset, int64_t bytes)
{
    const struct buffer *origin = operation->origin;
    bool is_overwritten = operation->result && operation->result->base == origin->base;
    if (buffer_is_contiguous(origin) && !is_overwritten)
        return buffer_start(origin) + offset;
    buffer_pack(origin, offset, origin_piece, bytes);
    return origin_piece;
}

static int accumulate_piece(int pid, const struct operation *operation, int64_t offset, int64_t bytes)
{
    struct buffer target = mapped_target(operation);
    bool is_in_place = operation->is_mapped && buffer_is_contiguous(&target);
    char *values = is_in_place ? buffer_start(&target) + offset : value_piece;
    bool is_swap = operation->kind == OPERATION_SWAP;
    bool reads_values = !is_in_place && (operation->result || operation->op->kind != OP_REPLACE);
    int number = reads_values ? move_piece(KERNEL_READ, pid, operation, offset, values, bytes) : 0;
    if (number)
        return number;
    bool changes = is_swap ? memcmp(values, operation->expected, bytes) == 0 : operation->origin != NULL;
    const char *origin = changes ? piece_of_origin(operation, offset, bytes) : NULL;
    if (operation->result)
        buffer_unpack(operation->result, offset, values, bytes);
    if (!changes)
        return 0;
    op_combine_packed(operation->op, operation->unit, origin, values, bytes);
    return is_in_place ? 0 : move_piece(KERNEL_WRITE, pid, operation, offset, values, bytes);
}

/* In a window that is not near, only the owner gets here, and the library's lock keeps its server out. */
static struct error *accumulate(struct win *win, const struct operation *operation)
{
    int rank = operation->rank;
    int64_t piece = operation_piece(operation, PIECE_BYTES);
    for (int64_t offset = 0; offset < operation->bytes; offset += piece) {
        struct error *error = win->is_near ? atomics_take_guard(win, rank) : NULL;
        if (error)
            return error;
        int number = accumulate_piece(win->targets[rank].pid, operation, offset,
                                      smaller(operation->bytes - offset, piece));
        if (win->is_near)
            atomics_release_guard(win, rank);
        if (number)
            return kernel_error(win, rank, number);
    }
    return NULL;
}

static bool try_atomic(struct win *win, const struct operation *operation)
{
    struct buffer target = mapped_target(operation);
    const struct buffer *origin = operation->origin, *result = operation->result;
    char *value = buffer_start(&target);
    if (!win->is_near || !operation->is_mapped || operation->bytes != operation->unit->size ||
        !atomics_suit(value, operation->bytes) || !buffer_is_contiguous(&target) ||
        (origin && !buffer_is_contiguous(origin)) || (result && !buffer_is_contiguous(result)))
        return false;
    const void *from = origin ? buffer_start(origin) : NULL;
    void *to = result ? buffer_start(result) : NULL;
    if (operation->kind == OPERATION_SWAP)
        return atomics_try_swap(win, operation->rank, value, operation->unit->size, from, operation->expected,
                                to);
    return atomics_try_accumulate(win, operation->rank, value, operation->unit, operation->op, from, to);
}

struct error *near_perform(struct win *win, const struct operation *operation)
{
    if (operation->kind >= OPERATION_ACCUMULATE)
        return try_atomic(win, operation) ? NULL : accumulate(win, operation);
    if (!operation->is_mapped) {
        int number = copy_by_kernel(win->targets[operation->rank].pid, operation);
        return number ? kernel_error(win, operation->rank, number) : NULL;
    }
    struct buffer target = mapped_target(operation);
    if (operation->origin)
        buffer_copy(&target, operation->origin, operation->bytes);
    else
        buffer_copy(operation->result, &target, operation->bytes);
    return NULL;
}
