#include "base/copy.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <string.h>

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
};

enum manner { FETCHING, CACHED, STREAMING };

/* Asks for a line of the shared side, which is in another core's cache. */
static ALWAYS_INLINE void look_ahead(const char *to, const char *from, enum manner manner)
{
    if (manner == FETCHING)
        __builtin_prefetch(from);
    else if (manner == CACHED)
        cpu_prefetch_to_write(to);
}

static ALWAYS_INLINE void copy_lines(char *to, const char *from, int64_t bytes, enum manner manner)
{
    int64_t head = -(intptr_t)to & (CACHE_LINE - 1);
    int64_t at = head;
    for (int64_t ahead = head; ahead < smaller(BYTES_AHEAD, bytes); ahead += CACHE_LINE)
        look_ahead(to + ahead, from + ahead, manner);
    for (; at + CACHE_LINE <= bytes; at += CACHE_LINE) {
        if (at + BYTES_AHEAD < bytes)
            look_ahead(to + at + BYTES_AHEAD, from + at + BYTES_AHEAD, manner);
#pragma GCC unroll 4
        for (int i = 0; i < VECTORS_PER_LINE; i++) {
            __m128i vector = _mm_loadu_si128((const __m128i *)(from + at) + i);
            if (manner == STREAMING)
                _mm_stream_si128((__m128i *)(to + at) + i, vector);
            else
                _mm_store_si128((__m128i *)(to + at) + i, vector);
        }
        /* Or the compiler would turn the loop back into memcpy(). */
        atomic_signal_fence(memory_order_seq_cst);
    }
    if (manner == STREAMING)
        _mm_sfence();
    /* The ragged ends come last: they wait for their lines, and the fence would wait for them. */
    memcpy(to + at, from + at, bytes - at);
    memcpy(to, from, head);
}

static void store(char *to, const char *from, int64_t bytes, bool is_streaming)
{
    if (is_streaming)
        copy_lines(to, from, bytes, STREAMING);
    else
        copy_lines(to, from, bytes, CACHED);
}

static int64_t time_of_store(char *to, const char *from, int64_t bytes, bool is_streaming)
{
    _mm_mfence();
    int64_t start = clock_now();
    store(to, from, bytes, is_streaming);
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
    int64_t streaming = streaming_goes_first ? first : second;
    int64_t cached = streaming_goes_first ? second : first;
    race->lead =
        (int8_t)clamp(race->lead + (5 * streaming < 4 * cached ? 1 : -1), 1 - GREATEST_LEAD, GREATEST_LEAD);
}

void copy_to_shared(struct store_race *race, void *shared, const void *from, int64_t bytes)
{
    bool is_sure = race->lead == GREATEST_LEAD || race->lead == 1 - GREATEST_LEAD;
    if (++race->copies % (is_sure ? COPIES_PER_RACE_WHEN_SURE : COPIES_PER_RACE) == 0)
        run_race(race, shared, from, bytes);
    else
        store(shared, from, bytes, race->lead > 0);
}

/* memcpy() would use `rep movsb`, which on some processors fetches another core's lines one at a time. */
void copy_from_shared(void *to, const void *shared, int64_t bytes)
{
    copy_lines(to, shared, bytes, FETCHING);
}

#else

void copy_to_shared(struct store_race *race, void *shared, const void *from, int64_t bytes)
{
    (void)race;
    memcpy(shared, from, bytes);
}

void copy_from_shared(void *to, const void *shared, int64_t bytes)
{
    memcpy(to, shared, bytes);
}

#endif
