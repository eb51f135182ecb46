/* abi.h - MPICH's handles, statuses and error codes, in terms of the core's.
 *
 * A handle has two bits of class, four of kind and 26 of index; a null handle is the kind alone. Predefined
 * handles go through generated tables. Some of them (MPI_DOUBLE_INT) are of the class that we give to the
 * program's objects, but their indices are below HANDLE_FIRST_DYNAMIC.
 */
#pragma once

#include <stdint.h>

#include "abi_constants.h"
#include "api/mpich/types.h"
#include "msg/request.h"

#include "api/header/callbacks.h"

#define ABI_NAME "MPICH"

/* MPICH sets MPI_ERROR in an array of statuses after a success too, and programs read it. */
enum { ABI_TELLS_SUCCESS_IN_STATUSES = true };

/* Any handle, as an integer. An array of handles may be read as one of these. */
typedef uint32_t abi_handle;

static const abi_handle DYNAMIC_CLASS = 0x80000000;

static inline abi_handle abi_null_handle(enum object_kind kind)
{
    static const abi_handle nulls[] = {
        [OBJECT_COMM] = ABI_COMM_NULL,
        [OBJECT_GROUP] = ABI_GROUP_NULL,
        [OBJECT_DATATYPE] = ABI_DATATYPE_NULL,
        [OBJECT_OP] = ABI_OP_NULL,
        [OBJECT_INFO] = ABI_INFO_NULL,
        [OBJECT_ERRHANDLER] = ABI_ERRHANDLER_NULL,
        [OBJECT_KEYVAL] = ABI_KEYVAL_INVALID,
        [OBJECT_REQUEST] = ABI_REQUEST_NULL,
        [OBJECT_MESSAGE] = ABI_MESSAGE_NULL,
        [OBJECT_FAILED_COMM] = ABI_COMM_NULL,
        [OBJECT_WIN] = ABI_WIN_NULL,
        [OBJECT_SESSION] = ABI_SESSION_NULL,
        [OBJECT_FILE] = 0,
    };
    return nulls[kind];
}

static ALWAYS_INLINE uint32_t predefined_index(enum object_kind kind, abi_handle handle)
{
    switch (kind) {
    case OBJECT_COMM:
        return comm_predefined_index(handle);
    case OBJECT_GROUP:
        return group_predefined_index(handle);
    case OBJECT_DATATYPE:
        return datatype_predefined_index(handle);
    case OBJECT_OP:
        return op_predefined_index(handle);
    case OBJECT_INFO:
        return info_predefined_index(handle);
    case OBJECT_ERRHANDLER:
        return errhandler_predefined_index(handle);
    case OBJECT_KEYVAL:
        return keyval_predefined_index(handle);
    case OBJECT_MESSAGE:
        return message_predefined_index(handle);
    default:
        return 0;
    }
}

abi_handle predefined_handle(enum object_kind kind, uint32_t index);

/* NULL for a handle that is null, stale or of another kind. */
static ALWAYS_INLINE void *handle_find(enum object_kind kind, abi_handle handle)
{
    uint32_t index = predefined_index(kind, handle);
    /* The numbers of a window's predefined keys are also those of datatypes. */
    if (likely(index != 0))
        return kind == OBJECT_KEYVAL ? object_find(index, kind) : object_table.slots[index];
    /* Wrong bits of class or kind make an index beyond the table. */
    index = handle ^ (DYNAMIC_CLASS | abi_null_handle(kind));
    bool could_alias_predefined = kind != OBJECT_REQUEST && index < HANDLE_FIRST_DYNAMIC;
    return could_alias_predefined ? NULL : object_find(index, kind);
}

static ALWAYS_INLINE abi_handle abi_handle_of(enum object_kind kind, uint32_t index)
{
    if (kind != OBJECT_REQUEST && index < HANDLE_FIRST_DYNAMIC)
        return predefined_handle(kind, index);
    return DYNAMIC_CLASS | abi_null_handle(kind) | index;
}

static inline void abi_status_store(MPI_Status *status, int64_t bytes, bool is_cancelled)
{
    status->count_lo = (int)(uint32_t)bytes;
    status->count_hi_and_cancelled = (int)((uint32_t)(bytes >> 32) << 1 | is_cancelled);
}

static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    return (int64_t)((uint32_t)status->count_hi_and_cancelled >> 1) << 32 | (uint32_t)status->count_lo;
}

static inline bool abi_status_is_cancelled(const MPI_Status *status)
{
    return status->count_hi_and_cancelled & 1;
}

/* Each undoes the other, also for a number that is no error code, since a callback may return any. */
int error_code_from_abi(int code);
int error_code_to_abi(int code);
