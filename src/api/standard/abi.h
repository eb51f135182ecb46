/* abi.h - the standard ABI's handles, statuses and error codes, which are nearly the core's own. */
#pragma once

#include <stdint.h>
#include <string.h>

#include "abi_constants.h"
#include "api/standard/types.h"
#include "msg/request.h"

#include "api/header/callbacks.h"

#define ABI_NAME "standard"

enum { ABI_TELLS_SUCCESS_IN_STATUSES = false };

/* Any handle, as an integer. An array of handles may be read as one of these. */
typedef uintptr_t __attribute__((may_alias)) abi_handle;

static inline abi_handle abi_null_handle(enum object_kind kind)
{
    static const abi_handle nulls[] = {
        [OBJECT_COMM] = HANDLE_COMM_NULL,         [OBJECT_GROUP] = HANDLE_GROUP_NULL,
        [OBJECT_DATATYPE] = HANDLE_DATATYPE_NULL, [OBJECT_OP] = HANDLE_OP_NULL,
        [OBJECT_INFO] = HANDLE_INFO_NULL,         [OBJECT_ERRHANDLER] = HANDLE_ERRHANDLER_NULL,
        [OBJECT_KEYVAL] = MPI_KEYVAL_INVALID,     [OBJECT_REQUEST] = HANDLE_REQUEST_NULL,
        [OBJECT_MESSAGE] = HANDLE_MESSAGE_NULL,   [OBJECT_WIN] = HANDLE_WIN_NULL,
        [OBJECT_FILE] = HANDLE_FILE_NULL,         [OBJECT_SESSION] = HANDLE_SESSION_NULL,
    };
    return nulls[kind];
}

/* NULL for a handle that is null, stale or of another kind. */
static inline void *handle_find(enum object_kind kind, abi_handle handle)
{
    return object_find(handle, kind);
}

static inline abi_handle abi_handle_of(enum object_kind kind, uint32_t index)
{
    (void)kind;
    return index;
}

/* The private part of a status holds the bytes in its first two ints, then whether it was cancelled. */
static inline void abi_status_store(MPI_Status *status, int64_t bytes, bool is_cancelled)
{
    memcpy(status->MPI_internal, &bytes, sizeof bytes);
    status->MPI_internal[2] = is_cancelled;
}

static inline int64_t abi_status_bytes(const MPI_Status *status)
{
    int64_t bytes;
    memcpy(&bytes, status->MPI_internal, sizeof bytes);
    return bytes;
}

static inline bool abi_status_is_cancelled(const MPI_Status *status)
{
    return status->MPI_internal[2] != 0;
}

static inline int error_code_from_abi(int code)
{
    return code;
}

static inline int error_code_to_abi(int code)
{
    return code;
}
