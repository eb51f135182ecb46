#include "api/binding/arrays.h"

#include <inttypes.h>
#include <stdio.h>

struct item_name {
    char text[80];
};

COLD static struct item_name item_name(const char *array, int64_t position)
{
    struct item_name name;
    snprintf(name.text, sizeof name.text, "%s[%" PRId64 "]", array, position);
    return name;
}

static const int64_t *widen(struct scratch *scratch, const int *narrow, int64_t length)
{
    int64_t *wide = scratch_take(scratch, length, sizeof *wide);
    for (int64_t i = 0; i < length; i++)
        wide[i] = narrow[i];
    return wide;
}

struct error *numbers_in(struct scratch *scratch, const void *array, size_t size, int64_t length, int class,
                         const char *name, const int64_t **core)
{
    if (!array && length > 0)
        return argument_is_null(name);
    const int64_t *numbers = size == sizeof(int64_t) ? array : widen(scratch, array, length);
    for (int64_t i = 0; class != MPI_SUCCESS && i < length; i++) {
        if (numbers[i] < 0)
            return argument_is_negative(class, numbers[i], item_name(name, i).text);
    }
    *core = numbers;
    return NULL;
}

const int *ranks_in(struct scratch *scratch, const int *ranks, int length)
{
    int *core = scratch_take(scratch, length, sizeof *core);
    for (int i = 0; i < length; i++) {
        core[i] = ranks[i];
        if (ranks[i] == ABI_PROC_NULL)
            core[i] = MPI_PROC_NULL;
        if (ranks[i] == MPI_PROC_NULL) /* a bad rank must not turn into a good one */
            core[i] = ABI_PROC_NULL;
    }
    return core;
}

void ranks_out(int *ranks, int length)
{
    for (int i = 0; i < length; i++)
        ranks[i] = rank_out(ranks[i]);
}

struct error *objects_error(enum object_kind kind, abi_handle handle, const char *name, int64_t position)
{
    return handle_error(kind, handle, item_name(name, position).text);
}
