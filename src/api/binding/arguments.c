#include "api/binding/arguments.h"

#include <inttypes.h>
#include <string.h>

/* A negative value this far from zero was more likely a large one that wrapped around. */
static const int WRAPPED_BELOW = -(1 << 16);

struct error *argument_is_null(const char *name)
{
    return error_new(MPI_ERR_ARG, "%s is a null pointer", name);
}

struct error *argument_is_negative(int class, int64_t value, const char *name)
{
    struct error *error = error_new(class, "%s is negative (%" PRId64 ")", name, value);
    if (class == MPI_ERR_COUNT && value < WRAPPED_BELOW && value >= INT_MIN) {
        error_cause(error, "count-overflow");
        error_cure(error,
                   "if %" PRIu32
                   " was meant, which no int holds, use the call's _c variant or a larger datatype",
                   (uint32_t)value);
    }
    return error;
}

struct error *argument_is_no_choice(int value, const char *name)
{
    return error_new(MPI_ERR_ARG, "%s is %d, which is none of the constants that MPI allows there", name,
                     value);
}

struct error *argument_is_no_rank_of(const char *whole, int size, int class, int rank, const char *name)
{
    struct error *error =
        error_new(class, "%s is %d, but the %s has ranks 0 to %d", name, rank, whole, size - 1);
    error_cure(error, "check how the rank is computed, and that the input was made for this number of ranks");
    return error_cause(error, "invalid-rank");
}

struct error *argument_is_no_rank(int class, int rank, const struct comm *comm, const char *name)
{
    const char *whole = comm_is_inter(comm) ? "remote group" : "communicator";
    return argument_is_no_rank_of(whole, comm_target_count(comm), class, rank, name);
}

struct error *argument_is_no_tag(int tag, const char *name)
{
    struct error *error = error_new(MPI_ERR_TAG, "%s is %d, but tags run from 0 to %d", name, tag, INT_MAX);
    if (tag < WRAPPED_BELOW) {
        error_cause(error, "tag-too-large");
        error_cure(error, "if the tag overflowed as it was computed, keep it within MPI_TAG_UB");
    }
    return error;
}

struct error *argument_is_uncommitted(const char *name)
{
    return error_cure(error_new(MPI_ERR_TYPE, "%s is not committed", name),
                      "call MPI_Type_commit on it first");
}

struct error *argument_is_in_place(const char *name)
{
    return error_new(MPI_ERR_BUFFER, "%s may not be MPI_IN_PLACE here", name);
}

struct error *argument_is_too_long(int64_t count, const struct datatype *type, const char *name)
{
    struct error *error = error_new(
        MPI_ERR_COUNT, "%s is %" PRId64 ", and so many elements of %" PRId64 " bytes exceed 2^63 bytes", name,
        count, type->size);
    return error_cause(error, "count-overflow");
}

struct error *check_odd_base(const void *base, int64_t count, const struct datatype *type, const char *name)
{
    if (base == ABI_IN_PLACE)
        return argument_is_in_place(name);
    /* NULL is also MPI_BOTTOM, under a type that holds absolute addresses. */
    if (count == 0 || type->size == 0 || type->true_lb != 0)
        return NULL;
    return error_new(MPI_ERR_BUFFER, "%s is a null pointer, but should hold %" PRId64 " bytes", name,
                     count * type->size);
}

int string_out(char *string, size_t room, const char *core)
{
    size_t length = strnlen(core, room - 1);
    memcpy(string, core, length);
    string[length] = '\0';
    return (int)length;
}
