/* strips.h - working through data that another core has written, a short strip at a time.
 *
 * Each strip goes through all its steps before the next begins. So the lines of later strips cross between
 * the cores while this core does its own work, and no step finds its data gone from the first-level cache.
 */
#pragma once

#include <stdint.h>

#include "base/compiler.h"
#include "base/numbers.h"

enum { STRIP_BYTES = 512, FETCH_AHEAD_BYTES = 2 * KIB };

/* Call it before each strip of the `bytes` at `shared`, in order. */
static inline void strip_fetch_ahead(const char *shared, int64_t bytes, int64_t at, int64_t length)
{
    int64_t end = smaller(at + length + FETCH_AHEAD_BYTES, bytes);
#pragma GCC unroll 4
    for (int64_t line = at == 0 ? 0 : at + FETCH_AHEAD_BYTES; line < end; line += CACHE_LINE)
        cpu_prefetch(shared + line);
}
