#include "datatype/formats.h"

#include <math.h>

enum {
    HALF_SIGN = 0x8000,
    HALF_INFINITY = 0x7c00,
    HALF_QUIET_NAN = 0x7e00,
    HALF_SMALLEST_NORMAL = 0x0400,
    HALF_DROPPED_BITS = 13,         /* of a float's fraction */
    HALF_REBIAS = (127 - 15) << 23, /* the difference of the exponents' biases, in a float's bits */
    BFLOAT_QUIET_NAN = 0x7fc0,
    BFLOAT_DROPPED_BITS = 16,
};

union float_bits {
    float value;
    uint32_t bits;
};

static float float_of(uint32_t bits)
{
    return (union float_bits){.bits = bits}.value;
}

static uint32_t bits_of(float value)
{
    return (union float_bits){.value = value}.bits;
}

static uint16_t drop_rounding(uint32_t bits, int dropped)
{
    uint32_t is_odd = (bits >> dropped) & 1;
    uint32_t below_half = (1U << (dropped - 1)) - 1;
    return (bits + below_half + is_odd) >> dropped;
}

static float half_magnitude(uint32_t bits)
{
    if (bits >= HALF_INFINITY)
        return bits == HALF_INFINITY ? INFINITY : NAN;
    if (bits < HALF_SMALLEST_NORMAL)
        return (float)bits * 0x1p-24F;
    return float_of((bits << HALF_DROPPED_BITS) + HALF_REBIAS);
}

float half_load(const char *from)
{
    uint16_t bits;
    memcpy(&bits, from, sizeof bits);
    float magnitude = half_magnitude(bits & ~HALF_SIGN);
    return bits & HALF_SIGN ? -magnitude : magnitude;
}

static uint16_t half_bits(float magnitude)
{
    if (isnan(magnitude))
        return HALF_QUIET_NAN;
    if (magnitude >= 0x1p16F)
        return HALF_INFINITY;
    /* Floats just above 0.5 are as far apart as subnormal halves, so this sum does the rounding. */
    if (magnitude < 0x1p-14F)
        return bits_of(magnitude + 0.5F) - bits_of(0.5F);
    return drop_rounding(bits_of(magnitude) - HALF_REBIAS, HALF_DROPPED_BITS);
}

void half_store(char *to, float value)
{
    uint16_t bits = half_bits(fabsf(value)) | (signbit(value) ? HALF_SIGN : 0);
    memcpy(to, &bits, sizeof bits);
}

float bfloat_load(const char *from)
{
    uint16_t bits;
    memcpy(&bits, from, sizeof bits);
    return float_of((uint32_t)bits << BFLOAT_DROPPED_BITS);
}

void bfloat_store(char *to, float value)
{
    uint16_t bits = isnan(value) ? BFLOAT_QUIET_NAN : drop_rounding(bits_of(value), BFLOAT_DROPPED_BITS);
    memcpy(to, &bits, sizeof bits);
}
