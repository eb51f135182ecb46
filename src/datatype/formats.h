/* formats.h - how predefined values are stored, and arithmetic access to the formats that C cannot name. */
#pragma once

#include <stdint.h>
#include <string.h>

enum format {
    FORMAT_NONE,
    FORMAT_INT8,
    FORMAT_INT16,
    FORMAT_INT32,
    FORMAT_INT64,
    FORMAT_INT128,
    FORMAT_UINT8,
    FORMAT_UINT16,
    FORMAT_UINT32,
    FORMAT_UINT64,
    FORMAT_HALF,   /* IEEE binary16 */
    FORMAT_BFLOAT, /* the upper half of a float */
    FORMAT_FLOAT,
    FORMAT_DOUBLE,
    FORMAT_LONG_DOUBLE,
    FORMAT_QUAD, /* IEEE binary128 */
    FORMAT_HALF_COMPLEX,
    FORMAT_FLOAT_COMPLEX,
    FORMAT_DOUBLE_COMPLEX,
    FORMAT_LONG_DOUBLE_COMPLEX,
    FORMAT_QUAD_COMPLEX,

    /* A value and its index, with no gap. */
    FORMAT_INT16_INT32,
    FORMAT_INT32_INT32,
    FORMAT_INT64_INT32,
    FORMAT_FLOAT_INT32,
    FORMAT_DOUBLE_INT32,
    FORMAT_LONG_DOUBLE_INT32,
    FORMAT_FLOAT_FLOAT,
    FORMAT_DOUBLE_DOUBLE,
};

#if defined(__x86_64__)
typedef __float128 quad;
enum { LONG_DOUBLE_USED_BYTES = 10 };
#else
typedef long double quad;
enum { LONG_DOUBLE_USED_BYTES = 16 };
#endif

/* Clears the padding, so that equal results are equal bytes. */
static inline void long_double_store(char *to, long double value)
{
    memset(to, 0, sizeof value);
    memcpy(to, &value, LONG_DOUBLE_USED_BYTES);
}

/* A float has over twice the precision of these two, so a sum or product that goes through one is still
 * correctly rounded. Storing rounds to nearest, ties to even. */
float half_load(const char *from);
void half_store(char *to, float value);
float bfloat_load(const char *from);
void bfloat_store(char *to, float value);
