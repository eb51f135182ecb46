/* arrays.h - checking and converting arrays. An empty one may be a null pointer. */
#pragma once

#include <string.h>

#include "api/binding/arguments.h"
#include "api/binding/scratch.h"

/* What the items of an array may be. */
enum item_rule { ITEMS_VALID, ITEMS_VALID_OR_NULL };

static inline struct error *check_array(const void *array, int64_t length, const char *name)
{
    return likely(array || length <= 0) ? NULL : argument_is_null(name);
}

/* Widens integers of `size` bytes. A negative one is an error of `class`, unless that is MPI_SUCCESS. */
struct error *numbers_in(struct scratch *scratch, const void *array, size_t size, int64_t length, int class,
                         const char *name, const int64_t **core);

/* Ranks with their special values translated. The core checks their range. */
const int *ranks_in(struct scratch *scratch, const int *ranks, int length);
void ranks_out(int *ranks, int length);

/* Words the failure of one item in objects_in(). */
NEW_ERROR objects_error(enum object_kind kind, abi_handle handle, const char *name, int64_t position);

/* Fills `objects`, an array of pointers to any kind of object. */
static ALWAYS_INLINE struct error *objects_in(enum object_kind kind, const void *array, int64_t length,
                                              enum item_rule rule, const char *name, void *objects)
{
    const abi_handle *handles = array;
    for (int64_t i = 0; i < length; i++) {
        void *object = handle_find(kind, handles[i]);
        if (unlikely(!object) && (rule != ITEMS_VALID_OR_NULL || handles[i] != abi_null_handle(kind)))
            return objects_error(kind, handles[i], name, i);
        memcpy((void **)objects + i, &object, sizeof object);
    }
    return NULL;
}

/* Sets the handles of the requests that the core has freed to MPI_REQUEST_NULL. */
static inline void requests_out(MPI_Request *handles, struct request *const *requests, int length)
{
    for (int i = 0; i < length; i++) {
        if (!requests[i])
            handles[i] = ABI_REQUEST_NULL;
    }
}
