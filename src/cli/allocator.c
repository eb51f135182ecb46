/* allocator.c - in the keel program, memory that cannot be had ends the process with a report, whoever asks.
 *
 * hwloc crashes on a refusal, libevent's buffers and memory streams drop bytes, and Jansson calls a good file
 * damaged. Not all of them take an allocator, so these functions stand in front of whichever malloc() the
 * process has. The MPI library does no such thing.
 */
#include <dlfcn.h>
#include <stdbool.h>
#include <stdlib.h>

#include "base/memory.h"

#define DISPLACING __attribute__((visibility("default"), used))

static struct {
    void *(*malloc)(size_t bytes);
    void *(*calloc)(size_t count, size_t size);
    void *(*realloc)(void *old, size_t bytes);
} next;

/* False within dlsym(), which before glibc 2.34 asks for memory, and can do without. The first call comes
 * before there is a second thread. */
static bool find_next(void)
{
    static volatile bool has_begun;
    if (!has_begun) {
        has_begun = true;
        next.malloc = dlsym(RTLD_NEXT, "malloc");
        next.calloc = dlsym(RTLD_NEXT, "calloc");
        next.realloc = dlsym(RTLD_NEXT, "realloc");
    }
    return next.realloc != NULL;
}

static void *required(void *memory, size_t bytes)
{
    if (!memory && bytes > 0)
        memory_die(bytes);
    return memory;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name) */

DISPLACING void *malloc(size_t bytes)
{
    return find_next() ? required(next.malloc(bytes), bytes) : NULL;
}

DISPLACING void *calloc(size_t count, size_t size)
{
    return find_next() ? required(next.calloc(count, size), count * size) : NULL;
}

DISPLACING void *realloc(void *old, size_t bytes)
{
    return find_next() ? required(next.realloc(old, bytes), bytes) : NULL;
}

/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
