#include "doctor/check/units.h"

#include <stdio.h>

enum { UNIT_COUNT = 4 };

/* Each unit is a thousand of the one before. */
static struct value_text scale(int64_t value, const char *const units[UNIT_COUNT])
{
    double scaled = (double)value;
    int unit = 0;
    for (; scaled >= 999.5 && unit < UNIT_COUNT - 1; unit++)
        scaled /= 1000;
    struct value_text result;
    snprintf(result.text, sizeof result.text, scaled < 999.5 ? "%.3g %s" : "%.0f %s", scaled, units[unit]);
    return result;
}

struct value_text units_time(int64_t nanoseconds)
{
    return scale(nanoseconds, (const char *const[]){"ns", "us", "ms", "s"});
}

struct value_text units_rate(int64_t bytes_per_second)
{
    return scale(bytes_per_second, (const char *const[]){"B/s", "kB/s", "MB/s", "GB/s"});
}
