/* memory.h - allocation. Release with free().
 *
 * Bookkeeping that cannot be had ends the job with a report, so these never return NULL. A buffer whose
 * size the program chose comes from memory_try(), which lets the program handle the refusal.
 */
#pragma once

#include <stddef.h>

#include "base/error.h"

__attribute__((returns_nonnull, malloc)) void *memory_alloc(size_t bytes);
__attribute__((returns_nonnull, malloc)) void *memory_zeroed(size_t count, size_t size);
__attribute__((returns_nonnull)) void *memory_resize(void *old, size_t count, size_t size);
__attribute__((returns_nonnull, malloc)) char *memory_string(const char *text);

/* For what libc allocates itself, such as a node of tsearch(). */
void memory_required(void *allocated);
COLD _Noreturn void memory_die(size_t bytes);

/* `purpose` completes "cannot allocate 3 GiB for ...". */
struct error *memory_try(size_t bytes, const char *purpose, void **memory);
