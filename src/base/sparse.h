/* sparse.h - tables with an entry for every process, of which few are ever written. */
#pragma once

#include <stddef.h>

/* Like memory_zeroed(), but a page costs memory only once it is written. Release it with free(). */
__attribute__((returns_nonnull, malloc)) void *sparse_table(size_t count, size_t size);
