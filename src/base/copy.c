#include "base/copy.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/compiler.h"
#include "base/numbers.h"

#if defined(__x86_64__)

#include <emmintrin.h>

enum {
    COPIES_PER_RACE = 32,
    COPIES_PER_RACE_WHEN_SURE = 128,
    GREATEST_LEAD = 3,
    VECTORS_PER_LINE = CACHE_LINE / sizeof(__m128i),
    BYTES_AHEAD = 1024,
    FENCE_NANOSECONDS = 150, /* for the last streaming store to reach memory */
    CACHE_PART_FOR_A_BUFFER = 8,
};

enum manner { PLAIN, FETCHING, FETCHING_AND_STREAMING, CACHED, STREAMING };

typedef char half_line __attribute__((vector_size(CACHE_LINE / 2), aligned(1), may_alias));

/* Asks for a line of the shared side, which is in another core's cache. */
static ALWAYS_INLINE void look_ahead(const char *to, const char *from, enum manner manner)
{
    if (manner == FETCHING || manner == FETCHING_AND_STREAMING)
        cpu_prefetch(from);
    else if (manner == CACHED)
        cpu_prefetch_to_write(to);
}

static ALWAYS_INLINE void copy_line(char *to, const char *from, bool is_streaming)
{
    if (is_streaming) {
#pragma GCC unroll 4
        for (int i = 0; i < VECTORS_PER_LINE; i++)
            _mm_stream_si128((__m128i *)to + i, _mm_loadu_si128((const __m128i *)from + i));
    } else {
        ((half_line *)to)[0] = ((const half_line *)from)[0];
        ((half_line *)to)[1] = ((const half_line *)from)[1];
    }
    /* Or the compiler would turn the caller's loop back into memcpy(). */
    atomic_signal_fence(memory_order_seq_cst);
}

static ALWAYS_INLINE void copy_lines(char *to, const char *from, int64_t bytes, enum manner manner)
{
    bool is_streaming = manner == STREAMING || manner == FETCHING_AND_STREAMING;
    int64_t head = -(intptr_t)to & (CACHE_LINE - 1);
    int64_t at = head;
    for (int64_t ahead = head; ahead < smaller(BYTES_AHEAD, bytes); ahead += CACHE_LINE)
        look_ahead(to + ahead, from + ahead, manner);
    for (; at + BYTES_AHEAD < bytes; at += CACHE_LINE) {
        look_ahead(to + at + BYTES_AHEAD, from + at + BYTES_AHEAD, manner);
        copy_line(to + at, from + at, is_streaming);
    }
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE)
        copy_line(to + at, from + at, is_streaming);
    if (is_streaming)
        _mm_sfence();
    /* The ragged ends come last: they wait for their lines, and the fence would wait for them. */
    memcpy(to + at, from + at, bytes - at);
    memcpy(to, from, head);
}

static ALWAYS_INLINE void copy_in_cache(char *to, const char *from, int64_t bytes, enum manner manner)
{
    if (manner == PLAIN)
        copy_lines(to, from, bytes, PLAIN);
    else if (manner == FETCHING)
        copy_lines(to, from, bytes, FETCHING);
    else
        copy_lines(to, from, bytes, CACHED);
}

static __attribute__((target("avx2"))) void copy_widely(char *to, const char *from, int64_t bytes,
                                                        enum manner manner)
{
    copy_in_cache(to, from, bytes, manner);
}

/* memcpy() would use `rep movsb`, which on some processors fetches another core's lines one at a time, and
 * is many times slower at some distances between `to` and `from`. */
static void copy(char *to, const char *from, int64_t bytes, enum manner manner)
{
    if (manner == STREAMING)
        copy_lines(to, from, bytes, STREAMING);
    else if (manner == FETCHING_AND_STREAMING)
        copy_lines(to, from, bytes, FETCHING_AND_STREAMING);
    else if (__builtin_cpu_supports("avx2"))
        copy_widely(to, from, bytes, manner);
    else
        copy_in_cache(to, from, bytes, manner);
}

static int64_t time_of_store(char *to, const char *from, int64_t bytes, bool is_streaming)
{
    _mm_mfence();
    int64_t start = clock_now();
    copy(to, from, bytes, is_streaming ? STREAMING : CACHED);
    _mm_mfence();
    return clock_now() - start;
}

/* Each kind copies one half, and they take turns to go first. Streaming has to win by a quarter, since it
 * also sends the reader to main memory. */
static NOINLINE void run_race(struct store_race *race, char *to, const char *from, int64_t bytes)
{
    bool streaming_goes_first = race->copies / COPIES_PER_RACE_WHEN_SURE % 2;
    int64_t half = bytes / 2 - (intptr_t)(to + bytes / 2) % CACHE_LINE;
    int64_t first = time_of_store(to, from, half, streaming_goes_first);
    int64_t second = time_of_store(to + half, from + half, bytes - half, !streaming_goes_first);
    int64_t streaming = (streaming_goes_first ? first : second) - FENCE_NANOSECONDS;
    int64_t cached = streaming_goes_first ? second : first;
    race->lead =
        (int8_t)clamp(race->lead + (5 * streaming < 4 * cached ? 1 : -1), 1 - GREATEST_LEAD, GREATEST_LEAD);
}

static void store_undecided(struct store_race *race, void *shared, const void *from, int64_t bytes)
{
    bool is_sure = race->lead == GREATEST_LEAD || race->lead == 1 - GREATEST_LEAD;
    if (++race->copies % (is_sure ? COPIES_PER_RACE_WHEN_SURE : COPIES_PER_RACE) == 0)
        run_race(race, shared, from, bytes);
    else
        copy(shared, from, bytes, race->lead > 0 ? STREAMING : CACHED);
}

void copy_to_shared(struct store_race *race, void *shared, const void *from, int64_t bytes)
{
    if (race->advice == STORES_MEMCPY)
        memcpy(shared, from, bytes);
    else if (race->advice == STORES_STREAMING)
        copy(shared, from, bytes, STREAMING);
    else if (race->is_warm)
        copy(shared, from, bytes, PLAIN);
    else if (race->advice == STORES_CACHED)
        copy(shared, from, bytes, CACHED);
    else
        store_undecided(race, shared, from, bytes);
}

static int64_t most_worth_caching(void)
{
    static _Atomic int64_t bytes;
    if (unlikely(bytes == 0)) {
        int64_t cache = larger(sysconf(_SC_LEVEL3_CACHE_SIZE), sysconf(_SC_LEVEL2_CACHE_SIZE));
        bytes = cache > 0 ? cache / CACHE_PART_FOR_A_BUFFER : INT64_MAX;
    }
    return bytes;
}

void copy_from_shared(void *to, const void *shared, int64_t bytes, int64_t offset)
{
    copy(to, shared, bytes, offset < most_worth_caching() ? FETCHING : FETCHING_AND_STREAMING);
}

#else

void copy_to_shared(struct store_race *race, void *shared, const void *from, int64_t bytes)
{
    (void)race;
    memcpy(shared, from, bytes);
}

void copy_from_shared(void *to, const void *shared, int64_t bytes, int64_t offset)
{
    (void)offset;
    memcpy(to, shared, bytes);
}

#endif
