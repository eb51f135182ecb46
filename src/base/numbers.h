/* numbers.h - small arithmetic on 64-bit sizes and counts. */
#pragma once

#include <stdint.h>

enum { KIB = 1 << 10, MIB = 1 << 20, GIB = 1 << 30 };

static inline int64_t smaller(int64_t a, int64_t b)
{
    return a < b ? a : b;
}

static inline int64_t larger(int64_t a, int64_t b)
{
    return a > b ? a : b;
}

static inline int64_t clamp(int64_t value, int64_t least, int64_t most)
{
    return smaller(larger(value, least), most);
}

/* `unit` is a power of two. */
static inline int64_t round_up(int64_t value, int64_t unit)
{
    return (value + unit - 1) & -unit;
}

/* The position of the highest bit of a positive value. */
static inline int log2_floor(int64_t value)
{
    return 63 - __builtin_clzll((uint64_t)value);
}
