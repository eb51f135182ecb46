/* arguments.h - checking and converting single arguments. A check is inline; wording its failure is not. */
#pragma once

#include <limits.h>

#include "api/binding/handles.h"
#include "datatype/buffer.h"
#include "mpi/comm/comm.h"

/* The special values that a rank may have, as bits. */
enum { OR_PROC_NULL = 1, OR_ANY_SOURCE = 2, OR_ROOT = 4 };

NEW_ERROR argument_is_null(const char *name);
NEW_ERROR argument_is_negative(int class, int64_t value, const char *name);
NEW_ERROR argument_is_no_choice(int value, const char *name);
NEW_ERROR argument_is_no_rank_of(const char *whole, int size, int class, int rank, const char *name);
NEW_ERROR argument_is_no_rank(int class, int rank, const struct comm *comm, const char *name);
NEW_ERROR argument_is_no_tag(int tag, const char *name);
NEW_ERROR argument_is_uncommitted(const char *name);
NEW_ERROR argument_is_in_place(const char *name);
NEW_ERROR argument_is_too_long(int64_t count, const struct datatype *type, const char *name);

static inline struct error *check_pointer(const void *pointer, const char *name)
{
    return likely(pointer) ? NULL : argument_is_null(name);
}

static inline struct error *check_not_negative(int class, int64_t value, const char *name)
{
    return likely(value >= 0) ? NULL : argument_is_negative(class, value, name);
}

static inline struct error *check_choice(int translated, int value, const char *name)
{
    return likely(translated != NO_SUCH_CONSTANT) ? NULL : argument_is_no_choice(value, name);
}

static inline struct error *check_committed(const struct datatype *type, const char *name)
{
    return likely(type->is_committed) ? NULL : argument_is_uncommitted(name);
}

/* A result for an integer of `size` bytes, or MPI_UNDEFINED if it does not fit. */
static inline int64_t number_out(int64_t value, size_t size)
{
    return size == sizeof(int) && value != (int)value ? MPI_UNDEFINED : value;
}

static ALWAYS_INLINE struct error *rank_in(int rank, const struct comm *comm, int specials, const char *name,
                                           int *core)
{
    *core = rank;
    if (likely((unsigned)rank < (unsigned)comm_target_count(comm)))
        return NULL;
    if ((specials & OR_ANY_SOURCE) && rank == ABI_ANY_SOURCE)
        *core = MPI_ANY_SOURCE;
    else if ((specials & OR_PROC_NULL) && rank == ABI_PROC_NULL)
        *core = MPI_PROC_NULL;
    else if ((specials & OR_ROOT) && rank == ABI_ROOT)
        *core = MPI_ROOT;
    else
        return argument_is_no_rank(MPI_ERR_RANK, rank, comm, name);
    return NULL;
}

static inline struct error *root_in(int root, const struct comm *comm, const char *name, int *core)
{
    bool is_special = comm_is_inter(comm) && (root == ABI_ROOT || root == ABI_PROC_NULL);
    *core = is_special ? rank_from_abi(root) : root;
    if (likely(is_special || (unsigned)root < (unsigned)comm_target_count(comm)))
        return NULL;
    return argument_is_no_rank(MPI_ERR_ROOT, root, comm, name);
}

static inline int rank_out(int rank)
{
    return likely(rank >= 0) ? rank : rank_to_abi(rank);
}

static inline struct error *tag_in(int tag, bool may_be_any, const char *name, int *core)
{
    *core = tag;
    if (likely(tag >= 0))
        return NULL;
    *core = MPI_ANY_TAG;
    return may_be_any && tag == ABI_ANY_TAG ? NULL : argument_is_no_tag(tag, name);
}

/* An address that may be MPI_IN_PLACE. */
static inline void *address_in(const void *address)
{
    return address == ABI_IN_PLACE ? MPI_IN_PLACE : (void *)address;
}

/* For a buffer whose base is NULL or the program's MPI_IN_PLACE: whether that can be meant. */
struct error *check_odd_base(const void *base, int64_t count, const struct datatype *type, const char *name);

/* The names of a buffer's three parameters. */
struct buffer_names {
    const char *base, *count, *type;
};

static ALWAYS_INLINE struct error *buffer_in(const void *base, int64_t count, abi_handle datatype,
                                             struct buffer_names names, struct buffer *buffer)
{
    if (unlikely(count < 0))
        return argument_is_negative(MPI_ERR_COUNT, count, names.count);
    struct datatype *type = handle_find(OBJECT_DATATYPE, datatype);
    if (unlikely(!type)) {
        /* MPICH lets an empty buffer go without a type, and programs rely on that. */
        if (count != 0 || datatype != abi_null_handle(OBJECT_DATATYPE))
            return handle_error(OBJECT_DATATYPE, datatype, names.type);
        type = datatype_byte;
    }
    if (unlikely(!type->is_committed))
        return argument_is_uncommitted(names.type);
    int64_t bytes;
    if (unlikely(__builtin_mul_overflow(count, type->size, &bytes)))
        return argument_is_too_long(count, type, names.count);
    *buffer = (struct buffer){(void *)base, count, type};
    if (unlikely(base == NULL || base == ABI_IN_PLACE))
        return check_odd_base(base, count, type, names.base);
    return NULL;
}

/* With MPI_IN_PLACE the count and the datatype are not looked at, and the buffer is an empty one. */
static ALWAYS_INLINE struct error *buffer_or_in_place_in(const void *base, int64_t count, abi_handle datatype,
                                                         struct buffer_names names, struct buffer *buffer)
{
    if (base != ABI_IN_PLACE)
        return buffer_in(base, count, datatype, names, buffer);
    *buffer = buffer_of_bytes(MPI_IN_PLACE, 0);
    return NULL;
}

/* Copies as much as fits into `room` bytes with its terminator, and returns the length copied. */
int string_out(char *string, size_t room, const char *core);
