#include "base/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/shortage.h"
#include "base/text.h"

/* By value: there may be no memory for an error either. */
static COLD struct error refusal(size_t bytes, const char *purpose)
{
    struct error error = {.code = MPI_ERR_NO_MEM, .dead_process = -1};
    error_from_shortage(&error, &shortages[SHORTAGE_OF_MEMORY]);
    snprintf(error.message, sizeof error.message, "cannot allocate %s for %s", text_size((int64_t)bytes).text,
             purpose);
    return error;
}

void memory_die(size_t bytes)
{
    struct error error = refusal(bytes, "Keel's own records");
    error_die(&error);
}

static void *required(void *memory, size_t bytes)
{
    if (unlikely(!memory))
        memory_die(bytes);
    return memory;
}

NOINLINE void *memory_alloc(size_t bytes)
{
    return required(malloc(bytes ? bytes : 1), bytes);
}

void *memory_zeroed(size_t count, size_t size)
{
    return required(calloc(count ? count : 1, size), count * size);
}

void *memory_resize(void *old, size_t count, size_t size)
{
    return required(reallocarray(old, count ? count : 1, size), count * size);
}

char *memory_string(const char *text)
{
    return required(strdup(text), strlen(text));
}

void memory_required(void *allocated)
{
    required(allocated, sizeof(void *));
}

struct error *memory_try(size_t bytes, const char *purpose, void **memory)
{
    *memory = malloc(bytes ? bytes : 1);
    if (*memory)
        return NULL;
    struct error error = refusal(bytes, purpose);
    return error_copy(&error);
}
