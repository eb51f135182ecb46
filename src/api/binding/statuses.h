/* statuses.h - between the program's statuses and the core's.
 *
 * The core gets a blank status, and one that it leaves blank is not copied out. MPI_ERROR is written only
 * under MPI_ERR_IN_STATUS, in an empty status, and where the ABI's programs count on it after a success.
 */
#pragma once

#include "api/binding/arrays.h"

static const struct status STATUS_BLANK = {.source = NO_SUCH_CONSTANT};

/* For a status that the core reads, which cannot be ignored. */
static inline struct error *check_status(const MPI_Status *status, const char *name)
{
    if (likely(status && status != ABI_STATUS_IGNORE))
        return NULL;
    return error_new(MPI_ERR_ARG, "%s is %s", name,
                     status == ABI_STATUS_IGNORE ? "MPI_STATUS_IGNORE" : "a null pointer");
}

/* For `length` statuses that the core fills. */
static inline struct error *check_statuses_or_ignore(const MPI_Status *statuses, int length, const char *name)
{
    return statuses == ABI_STATUS_IGNORE ? NULL : check_array(statuses, length, name);
}

/* What the core's status calls use: the size and whether it was cancelled. */
static inline struct status status_in(const MPI_Status *status)
{
    return (struct status){.bytes = abi_status_bytes(status),
                           .is_cancelled = abi_status_is_cancelled(status)};
}

static ALWAYS_INLINE void status_out(MPI_Status *status, const struct status *core)
{
    if (status == ABI_STATUS_IGNORE || core->source == STATUS_BLANK.source)
        return;
    status->MPI_SOURCE = rank_out(core->source);
    status->MPI_TAG = tag_to_abi(core->tag);
    abi_status_store(status, core->bytes, core->is_cancelled);
}

static ALWAYS_INLINE bool has_empty_status(const struct request *request)
{
    return !request || !request->is_active;
}

static inline void status_clear_error(MPI_Status *status)
{
    if (status != ABI_STATUS_IGNORE)
        status->MPI_ERROR = MPI_SUCCESS;
}

static inline void statuses_clear_errors_of_empty(MPI_Status *statuses, struct request *const *requests,
                                                  int length)
{
    if (ABI_TELLS_SUCCESS_IN_STATUSES || statuses == ABI_STATUSES_IGNORE)
        return;
    for (int i = 0; i < length; i++)
        if (has_empty_status(requests[i]))
            status_clear_error(&statuses[i]);
}

/* NULL if they are ignored. */
static inline struct status *statuses_blank(struct scratch *scratch, const MPI_Status *statuses, int length)
{
    if (statuses == ABI_STATUSES_IGNORE)
        return NULL;
    struct status *core = scratch_take(scratch, length, sizeof *core);
    for (int i = 0; i < length; i++)
        core[i] = STATUS_BLANK;
    return core;
}

static inline void statuses_out(MPI_Status *statuses, const struct status *core, int length,
                                const struct error *error)
{
    bool tells_errors = error ? error->code == MPI_ERR_IN_STATUS : ABI_TELLS_SUCCESS_IN_STATUSES;
    for (int i = 0; core && i < length; i++) {
        status_out(&statuses[i], &core[i]);
        bool is_reported = core[i].source != STATUS_BLANK.source || core[i].error != MPI_SUCCESS;
        if (tells_errors && is_reported)
            statuses[i].MPI_ERROR =
                likely(core[i].error == MPI_SUCCESS) ? ABI_SUCCESS : error_code_to_abi(core[i].error);
    }
}

static inline void status_copy_field(int *to, int value)
{
    *to = value;
}
