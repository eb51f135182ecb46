/* compiler.h - hints to the compiler and the processor. */
#pragma once

#include <stddef.h>

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define COLD __attribute__((cold, noinline))
#define NOINLINE __attribute__((noinline))
#define ALWAYS_INLINE inline __attribute__((always_inline))
/* For the top of a fast path: all that it calls is inlined, in whichever file, unless NOINLINE or COLD. */
#define FLATTEN __attribute__((flatten))
#define PRINTF_LIKE(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define CONTAINER_OF(pointer, type, member) ((type *)((char *)(pointer)-offsetof(type, member)))

enum { CACHE_LINE = 64 };

/* Tells the processor that the caller is spinning. */
static inline void cpu_relax(void)
{
#if defined(__x86_64__)
    __builtin_ia32_pause();
#elif defined(__aarch64__)
    __asm__ volatile("isb");
#endif
}

/* GCC drops the call of a function that does nothing but __builtin_prefetch(). */
static inline void cpu_prefetch(const void *address)
{
    __builtin_prefetch(address);
    __asm__ volatile("");
}

/* Starts to take a cache line from the cores that have read it. By default, compilers for x86-64 would only
 * fetch it for reading. */
static inline void cpu_prefetch_to_write(const void *address)
{
#if defined(__x86_64__)
    __asm__ volatile("prefetchw (%0)" : : "r"(address));
#else
    __builtin_prefetch(address, 1);
    __asm__ volatile("");
#endif
}
